#pragma once

#include <cstdint>
#include <string_view>

#include "sampler/segment/clock.hpp"

namespace laggard::stacks {

/// The kernel's totals for a thread, at one instant.
struct SchedulerTimes {
  Cycles time;  ///< 0 if they could not be read
  std::uint64_t running_ns;
  std::uint64_t runnable_ns;
};

/// From the text of a thread's `schedstat` file, just read. Safe in a signal handler.
inline SchedulerTimes parse_scheduler_times(std::string_view text) {
  const auto take_number = [&text] {
    std::uint64_t number = 0;
    while (!text.empty()) {
      const char letter = text.front();
      text.remove_prefix(1);
      if (letter == ' ') {
        break;
      }
      number = 10 * number + static_cast<std::uint64_t>(letter - '0');
    }
    return number;
  };
  if (text.empty()) {
    return {};
  }
  return {read_cycles(), take_number(), take_number()};
}

}  // namespace laggard::stacks
