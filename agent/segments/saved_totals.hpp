#pragma once

#include <filesystem>
#include <functional>

#include "reducer/model/observation.hpp"

namespace laggard {

/// Passes on the totals of each rank that no agent served, and that saved them in `folder` as it
/// ended. They have no samples, ticked calls or checks. Files that are damaged are skipped.
void read_saved_totals(
    const std::filesystem::path& folder, Names& names,
    const std::function<void(const Observation&, const std::string& host)>& take);

}  // namespace laggard
