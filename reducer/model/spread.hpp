#pragma once

#include <cstdint>
#include <span>

#include "reducer/model/common.pb.h"
#include "reducer/model/ids.hpp"

namespace laggard {

void add_to_spread(Spread& spread, RankId rank, double value);
/// Ranks beyond the end of `values` had 0.
Spread spread_of(std::span<const double> values, std::span<const RankId> ranks);
void merge_spread(Spread& into, const Spread& from);

// Over `ranks` ranks, of which those that the spread does not count had 0.
double mean_of(const Spread& spread, std::uint32_t ranks);
double min_of(const Spread& spread, std::uint32_t ranks);
double deviation_of(const Spread& spread, std::uint32_t ranks);

/// Ranks share their ticks, so their sampling errors are taken to add up in full.
double variance_of_sum(double first, double second);

void add_wait(Waits& waits, WaitKind kind, double seconds);
void merge_waits(Waits& into, const Waits& from);
double wait_of(const Waits& waits, WaitKind kind);
double total_of(const Waits& waits);

}  // namespace laggard
