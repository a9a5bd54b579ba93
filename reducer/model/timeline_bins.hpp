#pragma once

// The timeline's rows in a form to compute with, and the way to and from their stored form.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/model/observation.hpp"
#include "reducer/model/timeline.pb.h"

namespace laggard {

/// What a rank's time divides into. The values are stored.
enum Layer : std::uint8_t {
  kComputingLayer,  ///< outside MPI, on the CPU or blocked
  kRuntimeLayer,    ///< waiting in OpenMP or another runtime
  kTransferLayer,
  kWaitingLayer,
  kUnsplitLayer,  ///< in MPI, and it is not known whether waiting
};
inline constexpr std::size_t kLayers = 5;

/// Consecutive bins of 2^bits ns, of which bin 0 would start at the epoch.
struct BinGrid {
  static constexpr unsigned kMinBits = 24;
  static constexpr unsigned kMaxBits = 53;
  static constexpr std::size_t kMaxBins = 512;
  static constexpr Nanos kLatest = Nanos{1} << 62U;

  unsigned bits = kMinBits;
  std::int64_t first = 0;
  std::size_t count = 0;

  [[nodiscard]] Nanos width() const { return Nanos{1} << bits; }
  [[nodiscard]] Nanos start_of(std::size_t bin) const {
    return (first + static_cast<std::int64_t>(bin)) << bits;
  }
  [[nodiscard]] Nanos start() const { return start_of(0); }
  [[nodiscard]] Nanos end() const { return start_of(count); }
  [[nodiscard]] std::size_t bin_at(Nanos time) const {
    return static_cast<std::size_t>((time >> bits) - first);
  }

  /// The finest grid, no finer than this, that also holds [from, to). Needs
  /// 0 <= from < to <= kLatest.
  [[nodiscard]] BinGrid covering(Nanos from, Nanos to) const;
  [[nodiscard]] BinGrid covering(const BinGrid& other) const;

  bool operator==(const BinGrid&) const = default;
};

struct FunctionSeconds {
  FunctionId function = 0;
  float seconds = 0;
};

/// The largest functions of a bin, largest first. What does not fit is dropped, so a function's
/// time here can be too low, but never too high.
class LargestFunctions {
 public:
  static constexpr std::size_t kCapacity = 6;

  /// `more` names each function once.
  void add(std::span<const FunctionSeconds> more);
  void scale(float factor);
  [[nodiscard]] std::span<const FunctionSeconds> list() const { return {entries_.data(), size_}; }

 private:
  std::array<FunctionSeconds, kCapacity> entries_{};
  std::size_t size_ = 0;
};

/// Sums over a row's ranks.
struct Bin {
  std::array<float, kLayers> seconds{};
  LargestFunctions functions;
  std::array<float, kMaxCounters> counters{};

  void add(const Bin& other);
};

/// How many of a bin's functions are stored.
inline constexpr std::size_t kStoredFunctions = 4;

/// Empty for a row whose numbers make no sense, as in a corrupt result.
BinGrid grid_of(const TimelineRow& row);

/// The grid that holds all rows.
BinGrid grid_of(const Timeline& timeline);

/// Adds the row to `bins`, which lie on `grid`. That must cover the row's own grid.
void add_row(const TimelineRow& row, const BinGrid& grid, std::span<Bin> bins);

/// Stores `bins`, which lie on `grid`, in a row that has its ranks set and nothing else.
void store_bins(std::span<const Bin> bins, const BinGrid& grid, TimelineRow& row);

}  // namespace laggard
