#pragma once

#include <vector>

#include "reducer/findings/finding.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

/// About the sampled time in the runtime table's functions: of the kinds runtime_wait,
/// remote_access and gpu_wait, and load_imbalance for the functions that explain the first.
std::vector<Finding> runtime_findings(const ProfileIndex& index);

}  // namespace laggard
