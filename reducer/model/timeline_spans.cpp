#include "reducer/model/timeline_spans.hpp"

#include <algorithm>
#include <cstdlib>

#include "reducer/model/timeline_rows.hpp"

namespace laggard {
namespace {

/// Must be asked about ticks in rising order.
class NearestSample {
 public:
  explicit NearestSample(const EpisodeRow& row)
      : row_(&row), samples_(std::min(row.sample_ticks_size(), row.sample_functions_size())) {}

  FunctionId function_at(std::int64_t tick) {
    const auto distance = [&](int sample) { return std::abs(row_->sample_ticks(sample) - tick); };
    while (nearest_ + 1 < samples_ && distance(nearest_ + 1) <= distance(nearest_)) {
      ++nearest_;
    }
    if (samples_ == 0 ||
        row_->sample_functions(nearest_) >= static_cast<std::uint32_t>(row_->functions_size())) {
      return 0;
    }
    return row_->functions(static_cast<int>(row_->sample_functions(nearest_)));
  }

 private:
  const EpisodeRow* row_;
  int samples_;
  int nearest_ = 0;
};

}  // namespace

bool is_sound(const Episode& episode) {
  return episode.ticks() > 0 && episode.ticks() <= kMaxEpisodeTicks && episode.start_ns() > 0 &&
         episode.start_ns() < episode.end_ns() && episode.end_ns() <= BinGrid::kLatest;
}

Nanos start_of_tick(const Episode& episode, std::uint32_t tick) {
  const Nanos length = episode.end_ns() - episode.start_ns();
  return episode.start_ns() + length / episode.ticks() * tick +
         length % episode.ticks() * tick / episode.ticks();
}

std::vector<TickSpan> spans_of(const Episode& episode, const EpisodeRow& row) {
  std::vector<TickSpan> spans;
  NearestSample samples(row);
  const int waits = std::min(row.partners_size(), row.culprits_size());
  int wait = 0;
  const auto ticks = std::min<std::uint32_t>(episode.ticks(), row.tick_labels_size());
  for (std::uint32_t tick = 0; tick < ticks; ++tick) {
    const std::uint32_t index = row.tick_labels(static_cast<int>(tick));
    if (index >= static_cast<std::uint32_t>(row.labels_size())) {
      break;
    }
    const TickLabel& label = row.labels(static_cast<int>(index));
    if (label.layer() >= kLayers || label.wait_kind() > WaitKind_MAX) {
      break;
    }
    Doing doing{.layer = static_cast<Layer>(label.layer()),
                .kind = static_cast<WaitKind>(label.wait_kind()),
                .site = label.site()};
    if (doing.layer == kComputingLayer) {
      doing.function = samples.function_at(tick);
    } else if (doing.layer == kWaitingLayer && wait < waits) {
      doing.partner = row.partners(wait);
      doing.culprit = row.culprits(wait++);
    }
    if (spans.empty() || spans.back().doing != doing) {
      spans.push_back({tick, tick, doing});
    }
    spans.back().end_tick = tick + 1;
  }
  return spans;
}

}  // namespace laggard
