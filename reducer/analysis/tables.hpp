#pragma once

#include "reducer/analysis/analysis.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

/// Fills `functions`, `sites`, `calls` and `regions`. Needs `job` and `time`.
void add_tables(const ProfileIndex& index, Analysis& analysis);

}  // namespace laggard
