#pragma once

#include <unordered_map>

#include "reducer/blame/comparison.hpp"
#include "reducer/blame/spans.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// Waiting that was traced to a rank.
struct Cost {
  double direct = 0;
  double propagated = 0;

  [[nodiscard]] double total() const { return direct + propagated; }
  Cost& operator+=(const Cost& other) {
    direct += other.direct;
    propagated += other.propagated;
    return *this;
  }
};

Cost cost_of(const Span& span);

/// The waiting of a node's ranks for some culprit: how much, who and where.
class Damage {
 public:
  void add(const Span& span);
  /// With `is_passed_on`, all of it counts as propagated.
  void add(const Damage& other, double share, bool is_passed_on);

  /// The row for a share of it, without path and culprits.
  [[nodiscard]] Cause to_row(double share) const;
  [[nodiscard]] double seconds() const { return cost_.total(); }

 private:
  struct Place {
    SiteId site = 0;
    PathId path = 0;
    WaitKind kind = LATE_SENDER;
    double seconds = 0;
  };

  void add_place(const Place& place);

  Cost cost_;
  double variance_ = 0;  ///< as if the waiters were independent
  std::unordered_map<RankId, double> waiters_;
  std::unordered_map<std::uint64_t, Place> places_;
};

/// All that a node knows against one culprit in one region.
struct Account {
  RankId culprit = kNoRank;  ///< kNoRank for the many small ones together
  RegionId region = 0;
  Damage damage;
  Comparison comparison;
  Explanation explanation;
  RankId upstream = kNoRank;
  RankId witness = kNoRank;  ///< the waiter that the culprit is compared with
  Nanos compared_until = 0;

  [[nodiscard]] RankId passes_to() const { return explanation.passed_on > 0 ? upstream : kNoRank; }
};

}  // namespace laggard
