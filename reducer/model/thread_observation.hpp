#pragma once

#include <cstdint>
#include <string_view>

namespace laggard {

/// The frame that stands, in call paths, between a region's body and the code that started it.
inline constexpr std::string_view kParallelRegionName = "(parallel region)";

/// A rank's OpenMP threads, the main one included.
struct ThreadObservation {
  std::uint32_t team_size = 1;
  /// The largest group of them that is pinned to fewer CPUs than it has members; 0 if none is.
  std::uint32_t crowded_threads = 0;
  std::uint32_t crowded_cpus = 0;
};

}  // namespace laggard
