#include "reducer/blame/trail.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>
#include <unordered_map>

namespace laggard {
namespace {

constexpr std::size_t kMaxSamples = 3072;
constexpr std::size_t kExactSamples = 1024;
constexpr std::size_t kCoarseSamples = 1024;
constexpr std::size_t kMaxSpans = 4096;
constexpr Nanos kMicrosecond = 1000;

/// Bins grow with age, so the error of a sample's time stays a small part of any stretch that
/// reaches back to it.
void merge_by_age(std::vector<TrailSample>& samples, Nanos now, Nanos age_per_bin) {
  std::vector<TrailSample> merged;
  std::unordered_map<PathId, std::size_t> in_bin;
  for (auto first = samples.begin(), end = first; first != samples.end(); first = end) {
    const Nanos bin_end = first->time + (now - first->time) / age_per_bin;
    end = std::ranges::upper_bound(first, samples.end(), bin_end, {}, &TrailSample::time);
    const Nanos middle = first->time + (std::prev(end)->time - first->time) / 2;
    in_bin.clear();
    for (const TrailSample& sample : std::span(first, end)) {
      const auto [entry, is_new] =
          in_bin.try_emplace(sample.path + (sample.blocked ? 1 : 0), merged.size());
      if (is_new) {
        merged.push_back(sample);
        merged.back().time = middle;
      } else {
        merged[entry->second].seconds += sample.seconds;
        merged[entry->second].variance += sample.variance;
      }
    }
  }
  samples = std::move(merged);
}

template <class Entry, class Time>
std::span<const Entry> between(const std::vector<Entry>& entries, Nanos from, Nanos to, Time time) {
  const auto first = std::ranges::upper_bound(entries, from, {}, time);
  return {first, std::ranges::upper_bound(first, entries.end(), to, {}, time)};
}

}  // namespace

void Trail::add(const TrailSample& sample) {
  auto place = samples_.end();
  while (place != samples_.begin() && std::prev(place)->time > sample.time) {
    --place;
  }
  samples_.insert(place, sample);
  if (samples_.size() >= kMaxSamples) {
    coarsen();
  }
}

void Trail::add(const TrailSpan& span) {
  if (spans_.size() >= kMaxSpans) {
    spans_.erase(spans_.begin(), spans_.begin() + kMaxSpans / 2);
  }
  spans_.push_back(span);
}

void Trail::coarsen() {
  const auto first_exact = samples_.end() - kExactSamples;
  std::vector<TrailSample> old(samples_.begin(), first_exact);
  for (Nanos age_per_bin = 32; age_per_bin >= 4 && old.size() > kCoarseSamples; age_per_bin /= 2) {
    merge_by_age(old, samples_.back().time, age_per_bin);
  }
  if (old.size() > kCoarseSamples) {
    known_from = old[old.size() - kCoarseSamples - 1].time;
    std::erase_if(old, [this](const TrailSample& sample) { return sample.time <= known_from; });
  }
  samples_.insert(samples_.erase(samples_.begin(), first_exact), old.begin(), old.end());
}

std::span<const TrailSample> Trail::samples(Nanos from, Nanos to) const {
  return between(samples_, from, to, &TrailSample::time);
}

std::span<const TrailSpan> Trail::spans(Nanos from, Nanos to) const {
  return between(spans_, from, to, &TrailSpan::last);
}

wire::TrailAnswer Trail::encode(Nanos from, Nanos to) const {
  wire::TrailAnswer message;
  from = std::max(from, known_from);
  message.set_from(from);
  message.set_upstream(upstream);
  std::unordered_map<PathId, std::uint32_t> indexes;
  Nanos before = from / kMicrosecond;
  for (const TrailSample& sample : samples(from, to)) {
    const auto [entry, is_new] = indexes.try_emplace(sample.path, indexes.size());
    if (is_new) {
      message.add_paths(sample.path);
      message.add_functions(sample.function);
    }
    message.add_sample_times(sample.time / kMicrosecond - before);
    before = sample.time / kMicrosecond;
    message.add_sample_paths(2 * entry->second + (sample.blocked ? 1 : 0));
    message.add_sample_seconds(sample.seconds);
    message.add_sample_variances(sample.variance);
  }
  before = from / kMicrosecond;
  for (const TrailSpan& span : spans(from, to)) {
    message.add_span_starts(span.first / kMicrosecond - before);
    before = span.first / kMicrosecond;
    message.add_span_lengths(span.last / kMicrosecond - before);
    message.add_span_tails(std::max<Nanos>(span.exit - span.last, 0) / kMicrosecond);
    message.add_span_seconds(span.seconds);
    message.add_span_culprits(span.culprit);
  }
  return message;
}

void Trail::take(const wire::TrailAnswer& message, Nanos to) {
  if (message.from() != known_to) {
    samples_.clear();
    spans_.clear();
    known_from = message.from();
  }
  known_to = to;
  upstream = message.upstream();
  Nanos time = message.from() / kMicrosecond * kMicrosecond;
  for (int index = 0; index < message.sample_times_size(); ++index) {
    time += message.sample_times(index) * kMicrosecond;
    const int path = static_cast<int>(message.sample_paths(index) / 2);
    add(TrailSample{time, message.paths(path), message.functions(path),
                    message.sample_seconds(index), message.sample_variances(index),
                    message.sample_paths(index) % 2 == 1});
  }
  time = message.from() / kMicrosecond * kMicrosecond;
  for (int index = 0; index < message.span_starts_size(); ++index) {
    time += message.span_starts(index) * kMicrosecond;
    const Nanos last = time + message.span_lengths(index) * kMicrosecond;
    add(TrailSpan{time, last, last + message.span_tails(index) * kMicrosecond,
                  message.span_seconds(index), message.span_culprits(index)});
  }
}

}  // namespace laggard
