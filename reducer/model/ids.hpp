#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace laggard {

// Ids are hashes of what they name, so all nodes agree on them without talking. 0 means none.
using FunctionId = std::uint64_t;
using PathId = std::uint64_t;
using SiteId = std::uint64_t;
using RegionId = std::uint64_t;
using ChannelId = std::uint64_t;
using RowKey = std::uint64_t;

/// Joins the names of nested regions.
inline constexpr std::string_view kRegionSeparator = " > ";

/// A rank in MPI_COMM_WORLD.
using RankId = std::int32_t;
inline constexpr RankId kNoRank = -1;

/// Nanoseconds since the Unix epoch on the job's clock.
using Nanos = std::int64_t;
inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();

/// The number of an instant in the sequence that all ranks share.
using Tick = std::uint64_t;

constexpr double to_seconds(Nanos nanos) {
  return static_cast<double>(nanos) * 1e-9;
}
constexpr Nanos to_nanos(double seconds) {
  return static_cast<Nanos>(seconds * 1e9);
}

// Ids are stored in results, so these two must never change.
constexpr std::uint64_t combine_ids(std::uint64_t first, std::uint64_t second) {
  std::uint64_t mixed = (first * 0x9e3779b97f4a7c15U) ^ (second + 0x632be59bd9b4e019U);
  mixed = (mixed ^ (mixed >> 32U)) * 0xd6e8feb86659fd93U;
  mixed = (mixed ^ (mixed >> 32U)) * 0xd6e8feb86659fd93U;
  return mixed ^ (mixed >> 32U);
}

constexpr std::uint64_t id_of_text(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char letter : text) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3U;
  }
  return hash;
}

}  // namespace laggard
