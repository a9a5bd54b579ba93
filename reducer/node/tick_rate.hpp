#pragma once

#include <cstdint>

namespace laggard {

/// How many records, questions and answers an agent handles a second, at about 0.2 µs each.
inline constexpr double kTrafficPerSecond = 24'000;

/// The level of ticks that all agents use: each level halves their rate.
struct TickRate {
  unsigned level = 0;
  /// Ranks must hear of finer ticks before they log them, so those start a window later.
  std::uint64_t from_window = 0;

  [[nodiscard]] unsigned level_in(std::uint64_t window) const {
    return window < from_window ? level + 1 : level;
  }
};

/// The rate to start with, which all agents can work out alone.
TickRate first_tick_rate(std::uint32_t world_size, int agents);

/// The rate after a window in which the busiest agent had `load` times its budget.
TickRate next_tick_rate(TickRate rate, std::uint64_t window, double load, unsigned max_level);

}  // namespace laggard
