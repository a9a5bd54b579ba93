#pragma once

// The timeline as slices of time, for formats that expect a trace. In an episode they are what the
// ticks saw. Elsewhere each bin's parts are laid end to end: their lengths are real, their order
// within the bin is not.

#include <cstdint>
#include <string>
#include <vector>

#include "reducer/model/profile.pb.h"
#include "reducer/model/timeline_bins.hpp"

namespace laggard {

// All text here is printable.

struct TraceRegion {
  std::string name;
  Layer layer = kComputingLayer;
};

struct TraceSlice {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t region = 0;
  RankId partner = kNoRank;
  RankId culprit = kNoRank;
};

/// A rank, or the mean of a group of ranks.
struct TraceLane {
  std::string name;
  std::string host;                  ///< empty for a group
  RankId rank = kNoRank;             ///< none for a group
  std::vector<TraceSlice> slices{};  ///< in order, and without overlap
  /// For each of the trace's counters, the events a second in each bin.
  std::vector<std::vector<double>> counter_rates{};
};

struct Trace {
  std::string title;
  BinGrid grid;  ///< holds every slice
  std::vector<TraceRegion> regions{};
  std::vector<std::string> counters{};
  std::vector<TraceLane> lanes{};
};

/// Throws std::runtime_error if the profile has no timeline.
Trace trace_of(const Profile& profile);

}  // namespace laggard
