#include <gtest/gtest.h>

#include <algorithm>

#include "tests/synthetic_timeline/random_run.hpp"

namespace laggard::test {
namespace {

struct RandomJob {
  std::vector<Timeline> nodes;
  std::map<RankId, RowTotals> truth;
};

// Nodes end at different times, so their bins differ in width.
RandomJob random_job(std::uint64_t seed, int nodes, int ranks_per_node) {
  RandomJob job;
  for (int node = 0; node < nodes; ++node) {
    RandomRun run{.seed = seed,
                  .first_rank = node * ranks_per_node,
                  .ranks = ranks_per_node,
                  .windows = 4 + 7 * (node % 3),
                  .ticks = 10};
    job.nodes.push_back(run.record());
    job.truth.merge(run.truth);
  }
  return job;
}

Timeline merge_at_random(std::vector<Timeline> parts, std::mt19937& random) {
  while (parts.size() > 1) {
    std::ranges::shuffle(parts, random);
    merge_timeline(parts.front(), parts.back());
    parts.pop_back();
  }
  return parts.front();
}

TEST(TimelineMerge, IsExactInAnyOrderUpToTheLimit) {
  std::mt19937 random(1);
  const RandomJob job = random_job(1, 8, kMaxTimelineRanks / 8);
  const Timeline first = merge_at_random(job.nodes, random);
  ASSERT_EQ(first.rows_size(), kMaxTimelineRanks);
  for (int rank = 0; rank < first.rows_size(); ++rank) {
    EXPECT_EQ(first.rows(rank).first_rank(), rank);
  }
  for (int attempt = 0; attempt < 5; ++attempt) {
    EXPECT_TRUE(merge_at_random(job.nodes, random).SerializeAsString() ==
                first.SerializeAsString());
  }
}

TEST(TimelineMerge, ALargeJobKeepsTheSameRowsAndAllItsTimeInAnyOrder) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    std::mt19937 random(seed);
    const int nodes = 9 + 5 * static_cast<int>(seed);
    const RandomJob job = random_job(seed, nodes, 37);
    const Timeline one = merge_at_random(job.nodes, random);
    const Timeline other = merge_at_random(job.nodes, random);
    EXPECT_LE(one.rows_size(), 2 * kTimelineOutliers + kMaxTimelineGroups);
    ASSERT_EQ(one.rows_size(), other.rows_size());

    std::uint32_t ranks = 0;
    double waiting = 0;
    for (int index = 0; index < one.rows_size(); ++index) {
      const TimelineRow& row = one.rows(index);
      EXPECT_EQ(row.first_rank(), other.rows(index).first_rank());
      EXPECT_EQ(row.last_rank(), other.rows(index).last_rank());
      EXPECT_EQ(grid_of(row), grid_of(other.rows(index)));
      const double row_waiting = totals_of(row).seconds[kWaitingLayer];
      EXPECT_NEAR(totals_of(other.rows(index)).seconds[kWaitingLayer], row_waiting,
                  0.01 * row_waiting);
      ranks += row.ranks();
      waiting += row_waiting;
    }
    EXPECT_EQ(ranks, job.truth.size());
    double true_waiting = 0;
    for (const auto& [rank, totals] : job.truth) {
      true_waiting += totals.seconds[kWaitingLayer];
    }
    EXPECT_NEAR(waiting, true_waiting, 0.005 * true_waiting);
    ASSERT_EQ(one.episodes_size(), 4);
    EXPECT_EQ(one.episodes(0).ranks(), ranks);
    EXPECT_EQ(one.episodes(0).rows_size(), kMaxEpisodeRanks);
    EXPECT_TRUE(one.episodes(0).SerializeAsString() == other.episodes(0).SerializeAsString());
  }
}

TEST(TimelineMerge, TheOneRankThatNeverWaitsKeepsItsRow) {
  constexpr std::uint32_t kSlowRank = 1000;
  RandomJob job = random_job(5, 6, 64);
  TimelineRecorder recorder;
  recorder.add_window(
      {window_of(0, 10), {{.rank = kSlowRank, .moments = std::vector<Moment>(10)}}});
  recorder.keep_episode(0, 0);
  recorder.write_to(job.nodes.emplace_back());
  std::mt19937 random(5);
  const Timeline merged = merge_at_random(job.nodes, random);
  EXPECT_EQ(merged.rows().rbegin()->first_rank(), kSlowRank);
  EXPECT_EQ(merged.episodes(0).rows().rbegin()->rank(), kSlowRank);
}

TEST(TimelineMerge, TheNewerEpisodeOfASlotWins) {
  Timeline older = RandomRun{.windows = 1}.record();
  Timeline newer = RandomRun{.first_rank = 1, .windows = 1}.record();
  newer.mutable_episodes(0)->set_window(9);
  const Timeline older_copy = older;
  merge_timeline(older, newer);
  merge_timeline(newer, older_copy);
  for (const Timeline& merged : {older, newer}) {
    ASSERT_EQ(merged.episodes(0).rows_size(), 1);
    EXPECT_EQ(merged.episodes(0).rows(0).rank(), 1U);
  }
}

TEST(TimelineMerge, RowsWithImpossibleBinsCountAsEmpty) {
  Timeline timeline = RandomRun{.ranks = 3}.record();
  timeline.mutable_rows(0)->set_bin_bits(200);
  timeline.mutable_rows(1)->set_first_bin(std::numeric_limits<std::int64_t>::max());
  timeline.mutable_rows(2)->set_bins(1'000'000);
  timeline.mutable_rows(2)->set_ranks(1'000'000);
  apply_timeline_limits(timeline);
  EXPECT_EQ(grid_of(timeline).count, 0U);
}

}  // namespace
}  // namespace laggard::test
