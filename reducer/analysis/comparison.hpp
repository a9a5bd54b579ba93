#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reducer/analysis/analysis.hpp"

namespace laggard {

struct NamedRun {
  std::string name;
  Analysis analysis;
};

/// A function, MPI call or region whose time differs beyond noise.
struct Change {
  std::string kind;  ///< function, mpi or region
  std::string name;
  /// Means over ranks if the runs are of one size, and otherwise sums.
  double baseline_seconds = 0;
  double seconds = 0;
  double error_seconds = 0;  ///< of the difference
};

struct RunComparison {
  const NamedRun* run = nullptr;
  bool has_baseline_size = true;
  bool is_within_noise = true;
  std::optional<double> speedup;
  std::optional<double> scaling_efficiency;   ///< the speedup over the growth in ranks
  std::optional<double> computation_scaling;  ///< the baseline's summed useful time over this one's
  std::vector<Change> changes;                ///< largest first
  bool is_regression = false;
};

/// Compares each run, the first included, with the first. A run is a regression if it takes more
/// than `tolerated_percent` longer, or if it or the baseline did not complete.
std::vector<RunComparison> compare_runs(std::span<const NamedRun> runs,
                                        std::optional<double> tolerated_percent);

}  // namespace laggard
