#pragma once

#include "reducer/analysis/analysis.hpp"

namespace laggard {

/// From the share of its time that each rank spends outside MPI.
Efficiency efficiency_of(double mean_useful_share, double max_useful_share);

/// Fills `ranks`, `nodes`, `time`, `efficiency`, `threads`, `critical_path` and `recent`. Needs
/// `job`.
void add_time_and_efficiency(const Profile& profile, Analysis& analysis);

}  // namespace laggard
