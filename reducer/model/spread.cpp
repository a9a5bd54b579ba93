#include "reducer/model/spread.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace laggard {

void add_to_spread(Spread& spread, RankId rank, double value) {
  Spread single;
  single.set_count(1);
  single.set_sum(value);
  single.set_sum_of_squares(value * value);
  single.set_min(value);
  single.set_max(value);
  single.set_min_rank(rank);
  single.set_max_rank(rank);
  merge_spread(spread, single);
}

Spread spread_of(std::span<const double> values, std::span<const RankId> ranks) {
  double sum = 0;
  double sum_of_squares = 0;
  std::pair<double, RankId> least(HUGE_VAL, 0);
  std::pair<double, RankId> most(-HUGE_VAL, 0);
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const double value = index < values.size() ? values[index] : 0;
    sum += value;
    sum_of_squares += value * value;
    if (value <= least.first) {
      least = std::min(least, {value, ranks[index]});
    }
    if (value >= most.first) {
      most = std::max(most, {value, -ranks[index]});
    }
  }
  Spread spread;
  if (!ranks.empty()) {
    spread.set_count(ranks.size());
    spread.set_sum(sum);
    spread.set_sum_of_squares(sum_of_squares);
    spread.set_min(least.first);
    spread.set_min_rank(least.second);
    spread.set_max(most.first);
    spread.set_max_rank(-most.second);
  }
  return spread;
}

void merge_spread(Spread& into, const Spread& from) {
  if (from.count() == 0) {
    return;
  }
  const bool is_first = into.count() == 0;
  if (is_first || from.min() < into.min() ||
      (from.min() == into.min() && from.min_rank() < into.min_rank())) {
    into.set_min(from.min());
    into.set_min_rank(from.min_rank());
  }
  if (is_first || from.max() > into.max() ||
      (from.max() == into.max() && from.max_rank() < into.max_rank())) {
    into.set_max(from.max());
    into.set_max_rank(from.max_rank());
  }
  into.set_count(into.count() + from.count());
  into.set_sum(into.sum() + from.sum());
  into.set_sum_of_squares(into.sum_of_squares() + from.sum_of_squares());
}

double mean_of(const Spread& spread, std::uint32_t ranks) {
  return spread.sum() / std::max({ranks, spread.count(), 1U});
}

double min_of(const Spread& spread, std::uint32_t ranks) {
  return spread.count() < ranks ? 0 : spread.min();
}

double deviation_of(const Spread& spread, std::uint32_t ranks) {
  const double mean = mean_of(spread, ranks);
  const double mean_square = spread.sum_of_squares() / std::max({ranks, spread.count(), 1U});
  return std::sqrt(std::max(0.0, mean_square - mean * mean));
}

double variance_of_sum(double first, double second) {
  return first + second + 2 * std::sqrt(first * second);
}

void add_wait(Waits& waits, WaitKind kind, double seconds) {
  if (waits.seconds_size() <= kind) {
    waits.mutable_seconds()->Resize(kind + 1, 0);
  }
  waits.set_seconds(kind, waits.seconds(kind) + seconds);
}

void merge_waits(Waits& into, const Waits& from) {
  for (int kind = std::min(from.seconds_size(), WaitKind_ARRAYSIZE) - 1; kind >= 0; --kind) {
    add_wait(into, static_cast<WaitKind>(kind), from.seconds(kind));
  }
  into.set_wrong_order_seconds(into.wrong_order_seconds() + from.wrong_order_seconds());
  into.set_unattributed_seconds(into.unattributed_seconds() + from.unattributed_seconds());
  into.set_variance(variance_of_sum(into.variance(), from.variance()));
}

double wait_of(const Waits& waits, WaitKind kind) {
  return kind < waits.seconds_size() ? waits.seconds(kind) : 0;
}

double total_of(const Waits& waits) {
  return std::accumulate(waits.seconds().begin(), waits.seconds().end(), 0.0);
}

}  // namespace laggard
