#pragma once

#include <deque>

#include "reducer/model/ids.hpp"

namespace laggard {

/// The job's clock as a straight line over a node's own.
struct ClockFit {
  Nanos anchor = 0;  ///< on the node's clock
  Nanos offset = 0;  ///< at the anchor
  double drift = 0;
  Nanos error = 0;  ///< a bound on the distance to the root's clock

  [[nodiscard]] Nanos to_job(Nanos local) const {
    return local + offset + static_cast<Nanos>(static_cast<double>(local - anchor) * drift);
  }
};

/// The result of one round trip to the parent.
struct ClockReading {
  Nanos local = 0;  ///< halfway through it
  Nanos offset = 0;
  Nanos round_trip = kNever;
  Nanos parent_error = 0;
};

/// Fits the readings, oldest first, trusting each by how quick its round trip was.
ClockFit fit_clock(const std::deque<ClockReading>& readings);

}  // namespace laggard
