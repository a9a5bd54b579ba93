#pragma once

// Ranks whose activity is drawn at random, and known exactly.

#include <array>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "reducer/timeline/timeline_recorder.hpp"

namespace laggard::test {

inline constexpr Nanos kSecond = 1'000'000'000;
inline constexpr Nanos kRunStart = 1'800'000'000 * kSecond + 123'456'789;

inline Window window_of(std::uint64_t number, int ticks, Nanos length = kSecond) {
  Window window{.number = number,
                .start = kRunStart + static_cast<Nanos>(number) * length,
                .end = kRunStart + static_cast<Nanos>(number + 1) * length,
                .ticks = {},
                .tick_seconds = ticks > 0 ? to_seconds(length) / ticks : 0};
  for (int tick = 0; tick < ticks; ++tick) {
    window.ticks.push_back({0, window.start + (2 * tick + 1) * length / (2 * ticks)});
  }
  return window;
}

inline std::vector<Bin> bins_of(const TimelineRow& row) {
  std::vector<Bin> bins(grid_of(row).count);
  add_row(row, grid_of(row), bins);
  return bins;
}

struct RowTotals {
  std::array<double, kLayers> seconds{};
  std::map<FunctionId, double> functions;
  double events = 0;
};

inline RowTotals totals_of(const TimelineRow& row) {
  RowTotals totals;
  for (const Bin& bin : bins_of(row)) {
    for (std::size_t layer = 0; layer < kLayers; ++layer) {
      totals.seconds[layer] += bin.seconds[layer];
    }
    for (const FunctionSeconds& entry : bin.functions.list()) {
      totals.functions[entry.function] += entry.seconds;
    }
    totals.events += bin.counters[0];
  }
  return totals;
}

inline std::vector<PathId> numbered_paths(Names& names, int count) {
  std::vector<PathId> paths;
  paths.reserve(count);
  for (int number = 0; number < count; ++number) {
    paths.push_back(names.add_path(0, names.add_function(std::to_string(number), "", ""), true));
  }
  return paths;
}

struct RandomRun {
  std::uint64_t seed = 1;
  RankId first_rank = 0;
  int ranks = 1;
  int windows = 3;
  Nanos window_length = kSecond;
  int ticks = 20;  ///< in each window, with a sample each
  int functions = 3;
  std::size_t counters = 1;

  std::map<RankId, RowTotals> truth{};

  /// Each slot keeps one of the first four windows.
  Timeline record() {
    TimelineRecorder recorder;
    Names names;
    const std::vector<PathId> paths = numbered_paths(names, functions);
    for (int number = 0; number < windows; ++number) {
      JudgedWindow judged{window_of(number, ticks, window_length), {}};
      for (RankId rank = first_rank; rank < first_rank + ranks; ++rank) {
        std::vector<Sample> samples;
        judged.threads.push_back(draw(judged.window, rank, names, paths, samples));
        recorder.add_samples(rank, samples, names);
      }
      recorder.add_window(judged);
      recorder.keep_episode(number, number);
    }
    Timeline timeline;
    recorder.write_to(timeline);
    return timeline;
  }

  JudgedThread draw(const Window& window, RankId rank, const Names& names,
                    const std::vector<PathId>& paths, std::vector<Sample>& samples) {
    std::minstd_rand random(combine_ids(combine_ids(seed, rank), window.number));
    const auto busy_percent = 20 + combine_ids(seed, rank) % 70;
    JudgedThread thread{.rank = rank, .moments = {}};
    RowTotals& totals = truth[rank];
    for (int tick = 0; tick < ticks; ++tick) {
      Sample sample{.time = window.start + (tick + 1) * window_length / ticks,
                    .duration = window_length / ticks};
      Moment moment;
      if (random() % 100 < busy_percent) {
        sample.path = paths[random() % paths.size()];
        for (std::size_t counter = 0; counter < counters; ++counter) {
          sample.counters[counter] = static_cast<float>(random() % 1'000'000);
        }
        totals.functions[names.path(sample.path).owner] += window.tick_seconds;
        totals.events += sample.counters[0];
      } else {
        sample.activity = IN_MPI;
        moment.state = random() % 4 == 0 ? Moment::State::transferring : Moment::State::waiting;
        moment.partner = static_cast<RankId>(random() % 64);
        moment.culprit = static_cast<RankId>(random() % 64);
        moment.site = combine_ids(1, random() % 8);
      }
      totals.seconds[layer_of(moment.state)] += window.tick_seconds;
      samples.push_back(sample);
      thread.moments.push_back(moment);
    }
    return thread;
  }
};

}  // namespace laggard::test
