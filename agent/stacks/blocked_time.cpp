#include "agent/stacks/blocked_time.hpp"

#include <algorithm>

namespace laggard {

void BlockedTime::note_running(Nanos now) {
  last_look_ = now;
  ++looks_in_vain_;
}

void BlockedTime::note_blocked(RawSample sample) {
  sample.duration = std::max<Nanos>(sample.time - last_look_, 1);
  last_look_ = sample.time;
  looks_in_vain_ = 0;
  is_blocking_ = true;
  caught_.push_back(sample);
}

Nanos BlockedTime::caught_time() const {
  Nanos total = 0;
  for (const RawSample& sample : caught_) {
    total += sample.duration;
  }
  return total;
}

void BlockedTime::settle(Nanos blocked, Nanos elapsed, bool is_last,
                         std::vector<RawSample>& samples) {
  constexpr double kShareWorthWatching = 0.03;
  constexpr Nanos kLagOfKernelTotals = 20'000'000;
  constexpr int kLooksBeforeDoubt = 30;
  constexpr Nanos kMostStretch = 3;

  is_blocking_ =
      static_cast<double>(blocked) > kShareWorthWatching * static_cast<double>(elapsed) ||
      (!caught_.empty() && looks_in_vain_ == 0);
  unplaced_ = std::max(unplaced_ + blocked, -kLagOfKernelTotals);
  if (caught_.empty() && looks_in_vain_ >= kLooksBeforeDoubt) {
    // Time that a hypervisor took looks just like blocked time in the totals.
    unplaced_ /= 2;
    looks_in_vain_ = 1;
  }
  if (!caught_.empty() && unplaced_ > 0) {
    const Nanos caught = caught_time();
    const Nanos placed = is_last ? unplaced_ : std::min(unplaced_, kMostStretch * caught);
    unplaced_ -= placed;
    const double scale = static_cast<double>(placed) / static_cast<double>(caught);
    for (RawSample& sample : caught_) {
      sample.duration = static_cast<Nanos>(scale * static_cast<double>(sample.duration));
      if (!sample.is_paused) {
        samples.push_back(sample);
      }
    }
  }
  caught_.clear();
}

void BlockedTime::settle_by_looks(std::vector<RawSample>& samples) {
  unplaced_ = 0;
  settle(caught_time(), 0, true, samples);
  is_blocking_ = false;
}

}  // namespace laggard
