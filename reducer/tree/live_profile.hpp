#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "reducer/model/profile.pb.h"
#include "reducer/tree/transport.hpp"

namespace laggard {

class LiveTable;

/// How many rows of a table of times go along an edge of the tree in one interval.
inline constexpr std::size_t kTimedRowsPerInterval = 256;

/// A subtree's live tables: the latest row of each key from this node and from each child. Rows
/// are cumulative, so one that is late or skipped loses nothing.
class LiveProfile {
 public:
  LiveProfile();
  ~LiveProfile();
  LiveProfile(const LiveProfile&) = delete;
  LiveProfile& operator=(const LiveProfile&) = delete;

  /// Takes the rows out of `changes`.
  void update(AgentId source, Profile& changes);

  /// The totals and the merged rows that changed. If there are more than an edge of the tree
  /// should carry, those that changed most; the others follow later.
  [[nodiscard]] Profile take_changes();

  /// Marks changes that could not be sent, so that they are taken again.
  void put_back(const Profile& changes);

  /// Brings the root's profile up to date. Always pass the same one.
  void apply_changes(Profile& merged);

 private:
  [[nodiscard]] Totals merged_totals() const;

  std::map<AgentId, Totals> totals_;
  std::vector<std::unique_ptr<LiveTable>> tables_;
};

}  // namespace laggard
