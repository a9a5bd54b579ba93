#include "agent/node/node_clock.hpp"

#include <chrono>
#include <cstdlib>
#include <sstream>
#include <thread>

namespace laggard {
namespace {

struct Instant {
  Cycles cycles = 0;
  Nanos nanos = 0;
};

/// Of a few tries, the one that was least disturbed.
template <class Clock>
Instant read_both() {
  Instant best;
  Cycles shortest = ~Cycles{0};
  for (int attempt = 0; attempt < 16; ++attempt) {
    const Cycles before = read_cycles();
    const std::chrono::nanoseconds nanos = Clock::now().time_since_epoch();
    const Cycles length = read_cycles() - before;
    if (length < shortest) {
      shortest = length;
      best = {before + length / 2, nanos.count()};
    }
  }
  return best;
}

/// The nodes of a test cluster share one counter, so tests give each an offset and a drift.
void add_test_skew(ClockMap& clock, int agent) {
  const char* skew = std::getenv("LAGGARD_TEST_CLOCK_SKEW");
  if (skew == nullptr) {
    return;
  }
  Nanos offset = 0;
  char comma = 0;
  double drift_ppm = 0;
  std::istringstream(skew) >> offset >> comma >> drift_ppm;
  clock.base_ns += offset * agent;
  clock.ns_per_cycle *= 1 + drift_ppm * 1e-6 * agent;
}

}  // namespace

NodeClock::NodeClock(int agent) {
  const Instant first = read_both<std::chrono::steady_clock>();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
  const Instant second = read_both<std::chrono::steady_clock>();
  const Instant day = read_both<std::chrono::system_clock>();
  local_ = {day.cycles, day.nanos,
            static_cast<double>(second.nanos - first.nanos) /
                static_cast<double>(second.cycles - first.cycles)};
  add_test_skew(local_, agent);
}

ClockMap NodeClock::to_job_clock(const ClockFit& fit) const {
  const Cycles cycles = read_cycles();
  return {cycles, fit.to_job(local_.to_ns(cycles)), local_.ns_per_cycle * (1 + fit.drift)};
}

}  // namespace laggard
