#pragma once

#include <span>
#include <unordered_map>

#include "reducer/blame/spans.hpp"
#include "reducer/blame/trails.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Walks the run backwards, a window at a time, and jumps to the culprit at each wait. Each node
/// starts from a rank of its own; such walks soon join, so no node needs to hear from all others.
class CriticalWalk {
 public:
  /// Until some rank waits, nothing tells who is ahead, so the walk is put off unless `is_last`.
  void walk(std::span<const Span> spans, const JudgedWindow& judged, const Trails& trails,
            bool is_last);
  void write_to(Profile& profile, bool only_changes);

 private:
  struct FunctionSeconds {
    double seconds = 0;
    bool has_changed = false;
  };

  void walk_back(const Trails& trails, RankId rank, Nanos from);
  void add_leg(const Trail& trail, Nanos from, Nanos to);

  std::unordered_map<FunctionId, FunctionSeconds> functions_;
  Nanos walked_until_ = 0;
  double seconds_ = 0;
  double mpi_seconds_ = 0;
};

}  // namespace laggard
