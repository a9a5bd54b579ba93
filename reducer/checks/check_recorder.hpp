#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <vector>

#include "reducer/checks/ledger.hpp"
#include "reducer/model/observation.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Turns one node's observations into the tables `mistakes`, `stuck_ranks` and `check_evidence`.
/// In a healthy job its rows soon stop changing.
class CheckRecorder {
 public:
  /// Takes every rank of the node, once each interval.
  void add(std::span<const Observation> observations, const Names& names, Nanos now);

  /// Replaces the three tables.
  void write_to(Profile& profile) const;

 private:
  struct Watch {
    std::uint64_t progress = 0;
    Nanos since = 0;
    Nanos finalized = 0;
    Nanos gone = 0;
    Nanos next_refresh = 0;
    PathId path = 0;
    bool is_settled = false;  ///< its part of the ledger has been added
    std::vector<Mistake> mistakes;
    std::vector<Mistake> open_requests;
    OrderEvidence order;
  };

  void watch_progress(const Observation& observation, Watch& watch, const Names& names, Nanos now);
  void settle(const Observation& observation, Watch& watch, const Names& names);
  void add_collectives(const Observation& observation, bool is_whole_job, const Names& names);
  void add_types(const Observation& observation, const Names& names);

  std::vector<Watch> watches_;  ///< in the order of the observations
  std::map<RankId, StuckRank> stuck_;
  std::map<RowKey, CheckEvidence> shared_collectives_;  ///< sent up the tree
  std::map<RowKey, CheckEvidence> own_collectives_;     ///< compared on this node alone
  std::deque<RowKey> own_order_;
  std::map<RowKey, CheckEvidence> types_;
  LedgerEvidence messages_;
  LedgerEvidence holders_;
};

}  // namespace laggard
