#include "reducer/node/sample_totals.hpp"

#include <algorithm>
#include <functional>

#include "reducer/blame/tally.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMaxLines = 8192;

bool is_in_runtime(Activity activity) {
  return activity == RUNTIME_SYNC || activity == RUNTIME_REMOTE || activity == GPU_WAIT;
}

}  // namespace

void SampleTotals::add(std::size_t index, const Observation& observation) {
  if (index == ranks_.size()) {
    ranks_.push_back(observation.rank);
    sampled_.emplace_back();
  }
  has_counters_ = has_counters_ || std::ranges::any_of(observation.counter_runs, std::identity());
  SampledRank& rank = sampled_[index];
  for (const Sample& sample : observation.samples) {
    const double seconds = to_seconds(sample.duration);
    PathRow& row = paths_.add_seconds(combine_ids(sample.path, sample.activity), seconds);
    if (row.seconds.size() <= index) {
      row.path = sample.path;
      row.owner = names_.path(sample.path).owner;
      row.activity = sample.activity;
      row.seconds.resize(ranks_.size());
    }
    row.seconds[index] += seconds;
    add_counters(row.counters, sample);
    if (sample.activity == COMPUTING || sample.activity == BLOCKED) {
      add_own_time(index, sample, row.owner);
    }
    if (sample.thread == 0) {
      rank.last_path = sample.path;
      rank.blocked_seconds += sample.activity == BLOCKED ? seconds : 0;
      rank.runtime_seconds += is_in_runtime(sample.activity) ? seconds : 0;
    }
  }
  prune(lines_, kMaxLines, [](const LineRow& row) { return row.seconds; });
}

void SampleTotals::add_own_time(std::size_t index, const Sample& sample, FunctionId function) {
  const double seconds = to_seconds(sample.duration);
  FunctionRow& row = functions_.add_seconds(function, seconds);
  row.function = function;
  row.seconds.resize(ranks_.size());
  row.seconds[index] += seconds;
  row.blocked_seconds += sample.activity == BLOCKED ? seconds : 0;
  ++row.samples;
  if (has_counters_) {
    add_counters(row.counters, sample);
    add_counters(sampled_[index].counters, sample);
    row.rank_counters.resize(ranks_.size() * counter_count_);
    for (std::size_t counter = 0; counter < counter_count_; ++counter) {
      row.rank_counters[index * counter_count_ + counter] += sample.counters[counter];
    }
  }
  if (sample.line != 0) {
    LineRow& line = lines_[combine_ids(function, sample.line)];
    line = {function, sample.line, line.seconds + seconds};
  }
}

void SampleTotals::add_counters(Counters& totals, const Sample& sample) const {
  for (std::size_t counter = 0; has_counters_ && counter < counter_count_; ++counter) {
    totals[counter] += sample.counters[counter];
  }
}

void SampleTotals::write_to(Profile& profile, Extent extent) {
  const std::size_t counters = has_counters_ ? counter_count_ : 0;
  paths_.visit(extent, [&](const PathRow& totals) {
    PathTime& row = *profile.add_path_times();
    row.set_path(totals.path);
    row.set_activity(totals.activity);
    *row.mutable_seconds() = spread_of(totals.seconds, ranks_);
    row.mutable_counters()->Add(totals.counters.begin(), totals.counters.begin() + counters);
  });
  functions_.visit(extent, [&](const FunctionRow& totals) {
    FunctionTime& row = *profile.add_function_times();
    row.set_function(totals.function);
    *row.mutable_seconds() = spread_of(totals.seconds, ranks_);
    row.set_blocked_seconds(totals.blocked_seconds);
    row.set_samples(totals.samples);
    row.mutable_counters()->Add(totals.counters.begin(), totals.counters.begin() + counters);
  });
  if (extent == Extent::everything) {
    write_lines(profile);
  }
}

void SampleTotals::write_lines(Profile& profile) const {
  for (const auto& [key, totals] : lines_) {
    LineTime& row = *profile.add_line_times();
    row.set_function(totals.function);
    row.set_file(names_.line(totals.line).file);
    row.set_line(names_.line(totals.line).line);
    row.set_seconds(totals.seconds);
  }
}

void SampleTotals::write_functions(std::span<Rank* const> ranks, std::size_t limit) const {
  using Share = std::pair<double, const FunctionRow*>;
  std::vector<std::vector<Share>> shares(ranks.size());
  functions_.for_each([&](const FunctionRow& row) {
    for (std::size_t index = 0; index < row.seconds.size(); ++index) {
      if (row.seconds[index] > 0) {
        shares[index].emplace_back(row.seconds[index], &row);
      }
    }
  });
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    const auto end = shares[index].begin() + std::min(limit, shares[index].size());
    std::ranges::partial_sort(shares[index], end, std::greater(), &Share::first);
    for (const auto& [seconds, row] : std::span(shares[index].begin(), end)) {
      RankFunction& function = *ranks[index]->add_functions();
      function.set_function(row->function);
      function.set_seconds(static_cast<float>(seconds));
      if (row->rank_counters.size() >= (index + 1) * counter_count_) {
        const auto first = row->rank_counters.begin() + index * counter_count_;
        function.mutable_counters()->Add(first, first + counter_count_);
      }
    }
  }
}

}  // namespace laggard
