#pragma once

#include <span>
#include <string>

#include "reducer/analysis/comparison.hpp"

// Both take what compare_runs returns for two or more runs.
namespace laggard {

std::string diff_to_text(std::span<const RunComparison> runs);
std::string diff_to_json(std::span<const RunComparison> runs);

}  // namespace laggard
