#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "sampler/segment/clock.hpp"
#include "sampler/segment/shared.hpp"
#include "sampler/segment/ticks.hpp"

namespace laggard::segment {

/// Which ticks are in use, and when they fall on this node's clock.
struct Schedule {
  ClockMap clock;
  std::int64_t since_ns = 0;  ///< there were no ticks before
  std::uint64_t from_tick = 0;
  std::uint32_t level_before = 0;
  std::uint32_t level = 0;

  [[nodiscard]] bool is_set() const { return clock.ns_per_cycle > 0; }

  void update(const ClockMap& new_clock, std::uint32_t new_level, std::uint64_t new_from_tick) {
    if (!is_set()) {
      since_ns = new_clock.to_ns(read_cycles());
      level_before = new_level;
    } else if (new_level != level) {
      level_before = level;
      from_tick = new_from_tick;
    }
    level = new_level;
    clock = new_clock;
  }

  [[nodiscard]] std::uint64_t first_tick_after(std::int64_t job_ns) const {
    job_ns = std::max(job_ns, since_ns);
    const std::int64_t change_ns = ticks::time_of(from_tick) - 1;
    if (job_ns < change_ns) {
      const std::uint64_t tick = ticks::first_after(job_ns, level_before);
      if (tick < from_tick) {
        return tick;
      }
    }
    return ticks::first_after(std::max(job_ns, change_ns), level);
  }
};

/// The agent writes the copy that is not current, so a rank never waits for it.
struct PublishedSchedule {
  std::uint64_t version;
  std::array<Schedule, 2> copies;

  void write(const Schedule& schedule) {
    const std::uint64_t next = peek(version) + 1;
    copies[next % 2] = schedule;
    publish(version, next);
  }

  [[nodiscard]] Schedule read() const {
    for (;;) {
      const std::uint64_t seen = peek(version);
      const Schedule schedule = copies[seen % 2];
      std::atomic_thread_fence(std::memory_order_acquire);
      if (peek(version) == seen) {
        return schedule;
      }
    }
  }
};

}  // namespace laggard::segment
