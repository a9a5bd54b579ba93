#pragma once

#include <vector>

#include "reducer/analysis/analysis.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

/// Longest first, and without those whose figures a fault in their nesting may have bent.
std::vector<RegionSummary> summarise_regions(const ProfileIndex& index);

}  // namespace laggard
