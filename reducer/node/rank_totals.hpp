#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "reducer/model/observation.hpp"
#include "reducer/model/profile.pb.h"
#include "reducer/node/sample_totals.hpp"
#include "reducer/node/wait_totals.hpp"

namespace laggard {

struct UsefulShares {
  double latest = 0;
  double least = 1;  ///< of the recent intervals
};

/// Each rank's times, and the node's part of the job's totals.
class RankTotals {
 public:
  RankTotals(std::string host, std::size_t counter_count, const SampleTotals& samples,
             const WaitTotals& waits);

  /// Marks the end of an interval, for the recent figures.
  void mark(std::span<const Observation> observations, Nanos now);
  [[nodiscard]] UsefulShares useful_shares(std::size_t index) const;

  [[nodiscard]] Totals totals(std::span<const Observation> observations) const;
  [[nodiscard]] Rank row(std::size_t index, const Observation& observation) const;

 private:
  struct Mark {
    Nanos time = 0;
    double useful_seconds = 0;
    double preempted_seconds = 0;
    double paused_seconds = 0;
  };

  [[nodiscard]] double useful_seconds(std::size_t index, const Observation& observation) const;
  [[nodiscard]] Outlier outlier(std::size_t index, const Rank& row) const;
  static double share(const Mark& from, const Mark& to, double Mark::*seconds);

  std::string host_;
  std::size_t counter_count_;
  const SampleTotals& samples_;
  const WaitTotals& waits_;
  std::vector<std::deque<Mark>> marks_;  ///< by rank, oldest first
};

}  // namespace laggard
