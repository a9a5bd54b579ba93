#include <gtest/gtest.h>

#include <limits>

#include "reducer/model/timeline_spans.hpp"
#include "tests/synthetic_timeline/random_run.hpp"

namespace laggard::test {
namespace {

using State = Moment::State;

JudgedWindow steady_window(std::uint64_t number, int ticks, const Moment& moment) {
  return {window_of(number, ticks), {{.rank = 0, .moments = std::vector<Moment>(ticks, moment)}}};
}

std::vector<Sample> samples_over(Nanos from, Nanos to, PathId path, Activity activity) {
  constexpr Nanos kPeriod = kSecond / 100;
  std::vector<Sample> samples;
  for (Nanos time = from + kPeriod; time <= to; time += kPeriod) {
    samples.push_back(
        {.time = kRunStart + time, .duration = kPeriod, .path = path, .activity = activity});
  }
  return samples;
}

class TimelineRecording : public testing::Test {
 protected:
  PathId path_of(const std::string& function) {
    return names.add_path(0, names.add_function(function, "", ""), true);
  }

  Timeline written() {
    Timeline timeline;
    recorder.write_to(timeline);
    return timeline;
  }

  Names names;
  TimelineRecorder recorder;
};

TEST(TimelineCoarsening, KeepsTotalsHoweverLongTheRun) {
  std::mt19937 random(7);
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    RandomRun run{.seed = seed,
                  .windows = static_cast<int>(1 + random() % 300),
                  .window_length = kSecond << (random() % 12),
                  .ticks = 50};
    const Timeline timeline = run.record();
    SCOPED_TRACE(seed);
    const BinGrid grid = grid_of(timeline);
    const double elapsed = run.windows * to_seconds(run.window_length);
    EXPECT_LE(grid.count, BinGrid::kMaxBins);
    EXPECT_TRUE(grid.bits == BinGrid::kMinBits || grid.count > BinGrid::kMaxBins / 2);
    const RowTotals found = totals_of(timeline.rows(0));
    for (std::size_t layer = 0; layer < kLayers; ++layer) {
      EXPECT_NEAR(found.seconds[layer], run.truth[0].seconds[layer], 0.002 * elapsed);
    }
    for (const auto& [function, seconds] : run.truth[0].functions) {
      EXPECT_NEAR(found.functions.at(function), seconds, 0.002 * elapsed);
    }
    EXPECT_NEAR(found.events, run.truth[0].events, 0.001 * found.events);
  }
}

TEST(TimelineCoarsening, NeverOverstatesAFunctionOfAFlatProfile) {
  RandomRun run{.windows = 200, .ticks = 100, .functions = 40};
  const RowTotals found = totals_of(run.record().rows(0));
  EXPECT_GT(found.functions.size(), 10U);
  for (const auto& [function, seconds] : found.functions) {
    EXPECT_LE(seconds, run.truth[0].functions[function]);
  }
}

TEST_F(TimelineRecording, AChangeOfPhaseStaysWhereItHappened) {
  for (int second = 0; second < 100; ++second) {
    recorder.add_window(
        steady_window(second, 10, {.state = second < 70 ? State::outside_mpi : State::waiting}));
  }
  const TimelineRow row = written().rows(0);
  const BinGrid grid = grid_of(row);
  const std::vector<Bin> bins = bins_of(row);
  const std::size_t change = grid.bin_at(kRunStart + 70 * kSecond);
  EXPECT_NEAR(bins[change - 1].seconds[kComputingLayer], to_seconds(grid.width()), 1e-6);
  EXPECT_NEAR(bins[change + 1].seconds[kWaitingLayer], to_seconds(grid.width()), 1e-6);
}

TEST_F(TimelineRecording, AFunctionThatStartsLateInAWideBinStillLeadsIt) {
  const Nanos late = 100'000 * kSecond;
  recorder.add_samples(0, samples_over(0, kSecond, path_of("start"), COMPUTING), names);
  recorder.add_samples(0, samples_over(late, late + kSecond, path_of("x"), COMPUTING), names);
  Nanos time = grid_of(written()).end() - kRunStart;
  for (int function = 0; function < 10; ++function, time += 3 * kSecond) {
    recorder.add_samples(
        0, samples_over(time, time + 3 * kSecond, path_of(std::to_string(function)), COMPUTING),
        names);
  }
  for (int second = 0; second < 20; ++second, time += kSecond) {
    recorder.add_samples(0, samples_over(time, time + kSecond, path_of("late"), COMPUTING), names);
    written();
  }
  const Bin last = bins_of(written().rows(0)).back();
  EXPECT_EQ(last.functions.list().front().function, id_of_text("late"));
}

TEST_F(TimelineRecording, WithoutTicksMpiTimeIsNotSplit) {
  recorder.add_samples(0, samples_over(0, kSecond, path_of("work"), COMPUTING), names);
  recorder.add_samples(0, samples_over(kSecond, 3 * kSecond, 0, IN_MPI), names);
  recorder.add_samples(0, samples_over(3 * kSecond, 4 * kSecond, 0, THREAD_BARRIER), names);
  recorder.add_window(steady_window(0, 0, {}));
  const RowTotals found = totals_of(written().rows(0));
  EXPECT_NEAR(found.seconds[kComputingLayer], 1, 0.01);
  EXPECT_NEAR(found.seconds[kUnsplitLayer], 2, 0.01);
  EXPECT_NEAR(found.seconds[kRuntimeLayer], 1, 0.01);
  EXPECT_EQ(found.seconds[kWaitingLayer] + found.seconds[kTransferLayer], 0);
}

TEST_F(TimelineRecording, ThinnedTicksOnlySplitTheMpiTimeThatSamplesFound) {
  recorder.add_samples(0, samples_over(0, kSecond / 4, path_of("work"), COMPUTING), names);
  recorder.add_samples(0, samples_over(kSecond / 4, kSecond, 0, IN_MPI), names);
  recorder.add_window(steady_window(0, 1, {.state = State::waiting}));
  const RowTotals found = totals_of(written().rows(0));
  EXPECT_NEAR(found.seconds[kComputingLayer], 0.25, 0.01);
  EXPECT_NEAR(found.seconds[kWaitingLayer], 0.75, 0.01);
}

TEST_F(TimelineRecording, ARankComputesOnlyWhileItLives) {
  recorder.set_lifetime(0, kRunStart + kSecond / 2, kRunStart + 3 * kSecond / 2);
  for (int second = 0; second < 3; ++second) {
    recorder.add_window(steady_window(second, 100, {}));
  }
  recorder.keep_episode(1, 0);
  const Timeline timeline = written();
  EXPECT_NEAR(totals_of(timeline.rows(0)).seconds[kComputingLayer], 1, 0.01);
  EXPECT_EQ(timeline.episodes(0).rows(0).tick_labels_size(), 50);
}

TEST_F(TimelineRecording, OnlyWaitingCountsInFinalize) {
  recorder.set_lifetime(0, kRunStart, kRunStart + kSecond);
  recorder.add_window(steady_window(0, 100, {}));
  recorder.add_window(steady_window(1, 100, {.state = State::waiting}));
  recorder.add_window(steady_window(2, 100, {.state = State::transferring}));
  const RowTotals found = totals_of(written().rows(0));
  EXPECT_NEAR(found.seconds[kWaitingLayer], 1, 0.01);
  EXPECT_EQ(found.seconds[kTransferLayer], 0);
}

TEST_F(TimelineRecording, ABinThatCaughtNoSampleTakesARecentOne) {
  recorder.add_samples(0, samples_over(0, kSecond / 10, path_of("work"), COMPUTING), names);
  recorder.add_window(steady_window(0, 1000, {}));
  const double named = totals_of(written().rows(0)).functions.at(id_of_text("work"));
  EXPECT_NEAR(named, 0.4, 0.04);
}

TEST_F(TimelineRecording, AnEpisodeSaysWhoWaitedForWhomAndWhatRan) {
  JudgedWindow judged = steady_window(0, 4, {});
  judged.threads[0].moments[2] = {
      .state = State::waiting, .kind = LATE_RECEIVER, .partner = 5, .culprit = 9, .site = 77};
  judged.threads.push_back(
      {.rank = 0, .thread = 1, .moments = std::vector<Moment>(4, {.state = State::waiting})});
  recorder.add_samples(0, samples_over(0, kSecond / 100, path_of("work"), COMPUTING), names);
  recorder.add_window(judged);
  for (std::size_t later = 1; later < TimelineRecorder::kRecentWindows; ++later) {
    recorder.add_window(steady_window(later, 4, {}));
  }
  recorder.keep_episode(0, 2);

  const Episode episode = written().episodes(0);
  EXPECT_EQ(episode.slot(), 2U);
  EXPECT_EQ(episode.ticks(), 4U);
  ASSERT_EQ(episode.rows_size(), 1);
  const std::vector<TickSpan> spans = spans_of(episode, episode.rows(0));
  ASSERT_EQ(spans.size(), 3U);
  EXPECT_EQ(spans[0].doing, (Doing{.function = id_of_text("work")}));
  EXPECT_EQ(
      spans[1].doing,
      (Doing{
          .layer = kWaitingLayer, .kind = LATE_RECEIVER, .site = 77, .partner = 5, .culprit = 9}));
  EXPECT_EQ(start_of_tick(episode, spans[1].first_tick), kRunStart + kSecond / 2);
  EXPECT_EQ(spans[1].end_tick, 3U);
}

TEST_F(TimelineRecording, AWindowThatIsGoneIsNotKept) {
  for (std::size_t number = 0; number <= TimelineRecorder::kRecentWindows; ++number) {
    recorder.add_window(steady_window(number, 4, {}));
  }
  recorder.keep_episode(0, 0);
  EXPECT_EQ(written().episodes_size(), 0);
}

TEST_F(TimelineRecording, ALongWindowIsKeptFromItsStart) {
  recorder.add_window(steady_window(0, 4096, {}));
  recorder.keep_episode(0, 0);
  const Episode episode = written().episodes(0);
  EXPECT_EQ(episode.ticks(), kMaxEpisodeTicks);
  EXPECT_NEAR(to_seconds(episode.end_ns() - episode.start_ns()), 0.25, 0.001);
}

TEST_F(TimelineRecording, WildSamplesLeaveItBounded) {
  std::mt19937_64 random(3);
  std::vector<Sample> samples(2000);
  for (Sample& sample : samples) {
    sample.time = static_cast<Nanos>(random()) >> (random() % 64);
    sample.duration = static_cast<Nanos>(random()) >> (random() % 64);
    sample.path = path_of(std::to_string(random() % 1000));
    sample.counters[0] = std::numeric_limits<float>::quiet_NaN();
  }
  recorder.add_samples(0, samples, names);
  const BinGrid grid = grid_of(written());
  EXPECT_GT(grid.count, 0U);
  EXPECT_LE(grid.count, BinGrid::kMaxBins);
}

}  // namespace
}  // namespace laggard::test
