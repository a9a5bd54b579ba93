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
  fit.drift = (sum_xy - sum_x * sum_y / weights) / (sum_xx - sum_x * sum_x / weights);
  fit.offset = latest.offset + std::llround((sum_y - fit.drift * sum_x) / weights);

  // The truth lies within half a round trip of each reading. Old ones say little about now.
  fit.error = kNever;
  const std::size_t recent = std::min<std::size_t>(readings.size(), 3);
  for (auto reading = readings.end() - recent; reading != readings.end(); ++reading) {
    const Nanos miss = std::abs(fit.to_job(reading->local) - reading->local - reading->offset);
    fit.error = std::min(fit.error, miss + reading->round_trip / 2 + reading->parent_error);
  }
  return fit;
}

}  // namespace laggard
