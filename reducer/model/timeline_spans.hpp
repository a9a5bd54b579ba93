#pragma once

// An episode's rows as stretches of ticks.

#include <cstdint>
#include <vector>

#include "reducer/model/timeline_bins.hpp"

namespace laggard {

struct Doing {
  Layer layer = kComputingLayer;
  FunctionId function = 0;  ///< while computing: that of the nearest stack sample, if any
  WaitKind kind = LATE_SENDER;
  SiteId site = 0;
  RankId partner = kNoRank;
  RankId culprit = kNoRank;

  bool operator==(const Doing&) const = default;
};

struct TickSpan {
  std::uint32_t first_tick = 0;
  std::uint32_t end_tick = 0;
  Doing doing;
};

/// False for one whose numbers make no sense, as in a corrupt result. The rest needs a sound one.
bool is_sound(const Episode& episode);

Nanos start_of_tick(const Episode& episode, std::uint32_t tick);

/// Without gaps from tick 0. They stop early if the rank did.
std::vector<TickSpan> spans_of(const Episode& episode, const EpisodeRow& row);

}  // namespace laggard
