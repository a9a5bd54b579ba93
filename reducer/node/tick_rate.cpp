#include "reducer/node/tick_rate.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace laggard {

TickRate first_tick_rate(std::uint32_t world_size, int agents) {
  constexpr std::uint32_t kRanksAtFullRate = 8;
  const std::uint32_t ranks_per_node = std::max(world_size / agents, 1U);
  return {static_cast<unsigned>(std::bit_width((ranks_per_node - 1) / kRanksAtFullRate)), 0};
}

TickRate next_tick_rate(TickRate rate, std::uint64_t window, double load, unsigned max_level) {
  constexpr double kRoomToDouble = 0.35;
  if (load > 1) {
    const auto halvings = static_cast<unsigned>(std::ceil(std::log2(load)));
    return {std::min(rate.level_in(window) + halvings, max_level), 0};
  }
  if (load < kRoomToDouble && rate.level > 0 && window >= rate.from_window) {
    return {rate.level - 1, window + 2};
  }
  return rate;
}

}  // namespace laggard
