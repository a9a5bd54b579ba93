#include "reducer/tree/clock_fit.hpp"

#include <algorithm>
#include <cmath>

namespace laggard {

ClockFit fit_clock(const std::deque<ClockReading>& readings) {
  // Keeps two poor readings close in time from making up a wild drift.
  constexpr double kLikelyDrift = 200e-6;
  const ClockReading& latest = readings.back();
  double weights = 0;
  double sum_x = 0;
  double sum_y = 0;
  double sum_xx = 1 / (kLikelyDrift * kLikelyDrift);
  double sum_xy = 0;
  for (const ClockReading& reading : readings) {
    const double error = static_cast<double>(reading.round_trip) / 2 + 1;
    const double weight = 1 / (error * error);
    const auto x = static_cast<double>(reading.local - latest.local);
    const auto y = static_cast<double>(reading.offset - latest.offset);
    weights += weight;
    sum_x += weight * x;
    sum_y += weight * y;
    sum_xx += weight * x * x;
    sum_xy += weight * x * y;
  }
  ClockFit fit;
  fit.anchor = latest.local;
  const double leverage = sum_xx - sum_x * sum_x / weights;
  fit.drift = (sum_xy - sum_x * sum_y / weights) / leverage;
  fit.drift_error = 1 / std::sqrt(leverage);
  fit.offset = latest.offset + std::llround((sum_y - fit.drift * sum_x) / weights);

  // The truth lies within half a round trip of each reading.
  fit.error = kNever;
  for (const ClockReading& reading : readings) {
    const Nanos miss = std::abs(fit.to_job(reading.local) - reading.local - reading.offset);
    const auto since = static_cast<double>(latest.local - reading.local);
    fit.error = std::min(
        fit.error, miss + reading.round_trip / 2 + static_cast<Nanos>(since * fit.drift_error));
  }
  return fit;
}

ClockFit chain_fits(const ClockFit& to_parent, const ClockFit& from_parent) {
  const Nanos at_parent = to_parent.to_job(to_parent.anchor);
  return {to_parent.anchor, from_parent.to_job(at_parent) - to_parent.anchor,
          (1 + to_parent.drift) * (1 + from_parent.drift) - 1,
          to_parent.error + from_parent.error_at(at_parent),
          to_parent.drift_error + from_parent.drift_error};
}

}  // namespace laggard
