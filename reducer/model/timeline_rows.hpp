#pragma once

#include <cstddef>
#include <cstdint>

#include "reducer/model/timeline.pb.h"

namespace laggard {

/// Up to this many ranks, each has a row. A larger job keeps rows for its `kTimelineOutliers`
/// busiest and as many idlest ranks, and sums the rest in at most `kMaxTimelineGroups` runs of
/// ranks.
inline constexpr std::size_t kMaxTimelineRanks = 256;
inline constexpr std::size_t kTimelineOutliers = 32;
inline constexpr std::size_t kMaxTimelineGroups = 128;

/// An episode of more ranks keeps those that waited least and those that waited most.
inline constexpr std::size_t kMaxEpisodeRanks = 128;

/// An episode is the start of its window, if that has more ticks.
inline constexpr std::size_t kMaxEpisodeTicks = 1024;

/// The slots before the typical episode's hold the worst ones.
inline constexpr std::uint32_t kTypicalEpisodeSlot = 3;

/// Merges the timelines of disjoint sets of ranks. Order and grouping change nothing but the
/// rounding and the lesser functions of group rows.
void merge_timeline(Timeline& into, const Timeline& from);

/// Puts rows and episodes in order, and within the limits above.
void apply_timeline_limits(Timeline& timeline);

}  // namespace laggard
