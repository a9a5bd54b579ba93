#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <unordered_map>
#include <vector>

#include "reducer/model/observation.hpp"
#include "reducer/model/profile.pb.h"
#include "reducer/node/changing_rows.hpp"

namespace laggard {

using Counters = std::array<double, kMaxCounters>;

struct SampledRank {
  double blocked_seconds = 0;
  double runtime_seconds = 0;
  Counters counters{};
  PathId last_path = 0;
};

/// A node's stack samples, summed by path, by function and by line.
class SampleTotals {
 public:
  SampleTotals(const Names& names, std::size_t counter_count)
      : names_(names), counter_count_(counter_count) {}

  /// `index` is the rank's place among the node's.
  void add(std::size_t index, const Observation& observation);

  [[nodiscard]] const SampledRank& of_rank(std::size_t index) const { return sampled_[index]; }
  void write_to(Profile& profile, Extent extent);
  /// `ranks` are the node's, in order.
  void write_functions(std::span<Rank* const> ranks, std::size_t limit) const;

 private:
  struct PathRow {
    PathId path = 0;
    FunctionId owner = 0;
    Activity activity = COMPUTING;
    std::vector<double> seconds;  ///< by rank
    Counters counters{};
  };

  struct FunctionRow {
    FunctionId function = 0;
    std::vector<double> seconds;  ///< by rank
    std::vector<float> rank_counters;
    double blocked_seconds = 0;
    std::uint64_t samples = 0;
    Counters counters{};
  };

  struct LineRow {
    FunctionId function = 0;
    LineIndex line = 0;
    double seconds = 0;
  };

  void add_own_time(std::size_t index, const Sample& sample, FunctionId function);
  void add_counters(Counters& totals, const Sample& sample) const;
  void write_lines(Profile& profile) const;

  const Names& names_;
  std::size_t counter_count_;
  bool has_counters_ = false;
  std::vector<RankId> ranks_;
  std::vector<SampledRank> sampled_;
  ChangingRows<PathRow> paths_;
  ChangingRows<FunctionRow> functions_;
  std::unordered_map<RowKey, LineRow> lines_;
};

}  // namespace laggard
