#pragma once

#include "reducer/tree/clock_fit.hpp"
#include "sampler/segment/clock.hpp"

namespace laggard {

/// The ranks' cycle counter in nanoseconds. It starts at the time of day, and then keeps its own
/// rate whatever is done to the system's clock.
class NodeClock {
 public:
  explicit NodeClock(int agent);

  [[nodiscard]] Nanos now() const { return local_.to_ns(read_cycles()); }
  [[nodiscard]] ClockMap to_job_clock(const ClockFit& fit) const;

 private:
  ClockMap local_;
};

}  // namespace laggard
