#pragma once

#include "reducer/model/window.hpp"
#include "sampler/segment/ticks.hpp"

namespace laggard {

/// Gives a window the same ticks that the ranks log at.
inline void fill_window_ticks(Window& window, unsigned level) {
  window.tick_seconds = to_seconds(Nanos{1} << (ticks::kSlotBits + level));
  for (Tick tick = ticks::first_after(window.start, level); ticks::time_of(tick) <= window.end;
       tick = ticks::first_after(ticks::time_of(tick), level)) {
    window.ticks.push_back({tick, ticks::time_of(tick)});
  }
}

}  // namespace laggard
