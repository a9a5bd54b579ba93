#pragma once

#include <cstdlib>
#include <deque>

#include "reducer/model/ids.hpp"

namespace laggard {

/// Another clock, in the end the job's, as a straight line over a node's own.
struct ClockFit {
  Nanos anchor = 0;  ///< on the node's clock
  Nanos offset = 0;  ///< at the anchor
  double drift = 0;
  Nanos error = 0;  ///< a bound, at the anchor
  double drift_error = 0;

  [[nodiscard]] Nanos error_at(Nanos local) const {
    return error + static_cast<Nanos>(static_cast<double>(std::abs(local - anchor)) * drift_error);
  }

  [[nodiscard]] Nanos to_job(Nanos local) const {
    return local + offset + static_cast<Nanos>(static_cast<double>(local - anchor) * drift);
  }
};

/// The result of one round trip to the parent.
struct ClockReading {
  Nanos local = 0;  ///< halfway through it
  Nanos offset = 0;
  Nanos round_trip = kNever;
};

/// Fits the readings, oldest first, trusting each by how quick its round trip was.
ClockFit fit_clock(const std::deque<ClockReading>& readings);

/// From a node's clock to its parent's, and on from there.
ClockFit chain_fits(const ClockFit& to_parent, const ClockFit& from_parent);

}  // namespace laggard
