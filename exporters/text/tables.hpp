#pragma once

#include <cstddef>

#include "exporters/common/layout.hpp"
#include "reducer/analysis/analysis.hpp"

// Each table holds the first `rows` of its subject.
namespace laggard {

Table function_table(const Analysis& analysis, std::size_t rows);
Table cause_table(const Analysis& analysis, std::size_t rows);
Table call_table(const Analysis& analysis, std::size_t rows);
Table site_table(const Analysis& analysis, std::size_t rows);
Table region_table(const Analysis& analysis, std::size_t rows);

/// Those that caused the most waiting first, then the busiest.
Table rank_table(const Analysis& analysis, std::size_t rows);

}  // namespace laggard
