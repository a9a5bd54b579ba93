#pragma once

#include <set>

#include "reducer/analysis/analysis.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

/// The part of a run that causes are weighed against.
struct BlameScope {
  std::set<RegionId> regions;  ///< empty for the whole run
  double elapsed_seconds = 0;
  const TimeSplit& time;
  std::uint32_t ranks = 0;
};

/// Groups the profile's causes by function, and keeps those that are real.
Blame assign_blame(const ProfileIndex& index, const BlameScope& scope);

/// The run time if `wait_seconds` of waiting, summed over the ranks, were balanced away.
double balanced_elapsed(const BlameScope& scope, double wait_seconds);

}  // namespace laggard
