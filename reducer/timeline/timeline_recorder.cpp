#include "reducer/timeline/timeline_recorder.hpp"

#include <algorithm>
#include <vector>

namespace laggard {
namespace {

constexpr std::size_t kMaxRecentSamples = 1024;
// Samples closer than this add little to an episode, and would shorten the recent past.
constexpr Nanos kMinSampleGap = 7'000'000;
constexpr std::size_t kMaxTickLabels = 128;

struct LabelKey {
  Layer layer = kComputingLayer;
  WaitKind kind = LATE_SENDER;
  SiteId site = 0;

  bool operator==(const LabelKey&) const = default;
};

void write_moments(std::span<const Moment> moments, EpisodeRow& row) {
  std::vector<LabelKey> labels;
  std::size_t label = 0;
  row.mutable_tick_labels()->Reserve(static_cast<int>(moments.size()));
  for (const Moment& moment : moments) {
    const Layer layer = layer_of(moment.state);
    LabelKey key{layer, layer == kWaitingLayer ? moment.kind : LATE_SENDER,
                 layer == kComputingLayer ? 0 : moment.site};
    if (label == labels.size() || labels[label] != key) {
      auto known = std::ranges::find(labels, key);
      if (known == labels.end() && labels.size() >= kMaxTickLabels) {
        key.site = 0;
        known = std::ranges::find(labels, key);
      }
      label = known - labels.begin();
      if (label == labels.size()) {
        labels.push_back(key);
      }
    }
    row.add_tick_labels(static_cast<std::uint32_t>(label));
    if (layer == kWaitingLayer) {
      row.add_partners(moment.partner);
      row.add_culprits(moment.culprit);
    }
  }
  row.set_waiting_ticks(row.partners_size());
  for (const LabelKey& key : labels) {
    TickLabel& stored = *row.add_labels();
    stored.set_layer(key.layer);
    stored.set_wait_kind(key.kind);
    stored.set_site(key.site);
  }
}

void start_episode(const Window& window, Episode& episode) {
  episode.Clear();
  episode.set_window(window.number);
  episode.set_start_ns(window.start);
  episode.set_ticks(std::min(window.ticks.size(), kMaxEpisodeTicks));
  episode.set_end_ns(window.ticks.size() > kMaxEpisodeTicks ? window.ticks[kMaxEpisodeTicks].time
                                                            : window.end);
}

}  // namespace

void TimelineRecorder::set_lifetime(RankId rank, Nanos start, Nanos end) {
  ranks_[rank].track.set_lifetime(start, end);
}

void TimelineRecorder::add_samples(RankId rank, std::span<const Sample> samples,
                                   const Names& names) {
  RankRecord& record = ranks_[rank];
  auto& recent = record.recent_samples;
  for (const Sample& sample : samples) {
    const bool is_named = sample.thread == 0 && layer_of(sample.activity) == kComputingLayer;
    const FunctionId owner = is_named ? names.path(sample.path).owner : 0;
    record.track.add_sample(sample, owner);
    if (owner != 0 && sample.time > 0 &&
        (recent.empty() || std::abs(sample.time - recent.back().time) >= kMinSampleGap)) {
      if (recent.size() == kMaxRecentSamples) {
        recent.pop_front();
      }
      recent.push_back({sample.time, owner});
    }
  }
}

void TimelineRecorder::add_window(const JudgedWindow& judged) {
  const Window& window = judged.window;
  Episode& episode = recent_[windows_seen_++ % kRecentWindows];
  start_episode(window, episode);
  const auto ticks = std::size_t{episode.ticks()};

  std::vector<RankId> seen;
  for (const JudgedThread& thread : judged.threads) {
    if (thread.moments.size() < ticks || std::ranges::find(seen, thread.rank) != seen.end()) {
      continue;
    }
    seen.push_back(thread.rank);
    RankTrack& track = ranks_[thread.rank].track;
    track.add_moments(window, thread.moments);

    auto moments = std::span(thread.moments).first(ticks);
    while (!moments.empty() && moments.back().state != Moment::State::waiting &&
           !track.is_alive_at(window.ticks[moments.size() - 1].time)) {
      moments = moments.first(moments.size() - 1);
    }
    if (!moments.empty()) {
      EpisodeRow& row = *episode.add_rows();
      row.set_rank(thread.rank);
      write_moments(moments, row);
    }
  }
  episode.set_ranks(episode.rows_size());
}

void TimelineRecorder::keep_episode(std::uint64_t window_number, std::uint32_t slot) {
  const auto* const found = std::ranges::find_if(recent_, [&](const Episode& episode) {
    return episode.window() == window_number && !episode.rows().empty();
  });
  if (found == recent_.end() || slot > kTypicalEpisodeSlot) {
    return;
  }
  Episode& episode = kept_[slot] = *found;
  episode.set_slot(slot);
  for (EpisodeRow& row : *episode.mutable_rows()) {
    add_recent_samples(ranks_[static_cast<RankId>(row.rank())], episode, row);
  }
}

void TimelineRecorder::add_recent_samples(const RankRecord& record, const Episode& episode,
                                          EpisodeRow& row) {
  for (const FunctionSample& sample : record.recent_samples) {
    if (sample.time < episode.start_ns() || sample.time >= episode.end_ns()) {
      continue;
    }
    const auto function =
        std::ranges::find(row.functions(), sample.function) - row.functions().begin();
    if (function == row.functions_size()) {
      row.add_functions(sample.function);
    }
    row.add_sample_ticks((sample.time - episode.start_ns()) * episode.ticks() /
                         (episode.end_ns() - episode.start_ns()));
    row.add_sample_functions(function);
  }
}

void TimelineRecorder::write_to(Timeline& timeline) const {
  timeline.Clear();
  for (const auto& [rank, record] : ranks_) {
    if (record.track.empty()) {
      continue;
    }
    TimelineRow& row = *timeline.add_rows();
    row.set_first_rank(rank);
    row.set_last_rank(rank);
    row.set_ranks(1);
    record.track.store(row);
  }
  for (const auto& [slot, episode] : kept_) {
    *timeline.add_episodes() = episode;
  }
  apply_timeline_limits(timeline);
}

}  // namespace laggard
