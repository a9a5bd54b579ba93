// The reducer against made-up programs, whose every wait is known exactly.

#include <gtest/gtest.h>

#include <cmath>

#include "reducer/model/merge.hpp"
#include "tests/simulation/blame_share.hpp"
#include "tests/simulation/cluster.hpp"

namespace laggard::simulation {
namespace {

constexpr ClusterSetup kFourNodes{4, 2, 37'000'000, 40e-6};

Profile run_to_end(SimulatedCluster& cluster, double seconds) {
  cluster.run_for(seconds);
  cluster.finish();
  return cluster.node(0).result.value();
}

Profile result_of(const Program& program, double seconds = 10,
                  const ClusterSetup& setup = kFourNodes) {
  SimulatedCluster cluster(program, setup);
  return run_to_end(cluster, seconds);
}

void expect_true_waits(SimulatedCluster& cluster, const Profile& result, double tolerance) {
  for (const Rank& rank : result.ranks()) {
    for (int kind = 0; kind < WaitKind_ARRAYSIZE; ++kind) {
      EXPECT_NEAR(wait_of(rank.waits(), static_cast<WaitKind>(kind)),
                  cluster.true_waits(static_cast<RankId>(rank.rank()))[kind], tolerance)
          << "rank " << rank.rank() << ", kind " << kind;
    }
  }
}

Partners ring_of(RankId ranks) {
  return [ranks](RankId rank) {
    return std::vector{(rank + 1) % ranks, (rank + ranks - 1) % ranks};
  };
}

class EachStepLength : public testing::TestWithParam<double> {};

TEST_P(EachStepLength, WaitsOfEveryKindMatchTheTruth) {
  const double step = GetParam();
  const std::vector<Phase> calls = {message(5, 2),
                                    message(2, 5, true),
                                    halo(ring_of(8)),
                                    collective(8, WAIT_AT_NXN),
                                    collective(8, EARLY_REDUCE),
                                    collective(8, EARLY_SCAN),
                                    collective(8, LATE_BROADCAST)};
  for (const Phase& call : calls) {
    const RankId slow = call.kind == LATE_BROADCAST ? 0 : 5;
    SimulatedCluster cluster({8,
                              {work("even", step / 2), work_on(slow, "slow", step / 2), call,
                               work("even", step / 10), collective(8, WAIT_AT_BARRIER)}},
                             kFourNodes);
    const Profile result = run_to_end(cluster, 5);
    SCOPED_TRACE(call.name + " " + std::to_string(call.kind));
    ASSERT_EQ(result.ranks_size(), 8);
    expect_true_waits(cluster, result, 0.02 * 5);
  }
}

TEST_P(EachStepLength, SlowFunctionIsBlamedAndNotTheLongerOneAfterIt) {
  const double step = GetParam();
  const Profile result =
      result_of({8, {work_on(3, "slow", step * 0.3), work("balanced", step * 0.7), collective(8)}});
  EXPECT_GT(blame_share(result, "slow", 3), 0.9);
}

INSTANTIATE_TEST_SUITE_P(Reducer, EachStepLength, testing::Values(2e-4, 0.011, 1.7));

TEST(Blame, ReachesBackThroughStepsOfAMinute) {
  const Profile result =
      result_of({4, {work_on(3, "slow", 20), work("balanced", 40), collective(4)}, 0.001}, 125);
  EXPECT_GT(blame_share(result, "slow", 3), 0.9);
  EXPECT_LT(blame_share(result, "balanced"), 0.05);
}

TEST(Blame, PassesThroughInnocentRanksOnOtherNodes) {
  for (const double own_work : {0.001, 0.01}) {
    Program pipeline{5, {work_on(0, "slow", 0.02), work_on(0, "stage", own_work)}};
    for (RankId rank = 1; rank < 5; ++rank) {
      pipeline.phases.push_back(message(rank - 1, rank));
      pipeline.phases.push_back(work_on(rank, "stage", own_work));
    }
    const Profile result = result_of(pipeline, 10, {5, 2});
    EXPECT_GT(blame_share(result, "slow", 0), 0.85) << own_work;
    const Culprit& first = result.culprits(0);
    EXPECT_GT(first.propagated_seconds(), 2 * first.direct_seconds());
  }
}

TEST(Blame, CrossesAHaloOfManyRanksAndStaysInsideEachEnsembleMember) {
  const auto two_rings = [](RankId rank) {
    const RankId first = rank / 64 * 64;
    return std::vector{first + (rank + 1) % 64, first + (rank + 63) % 64};
  };
  const Profile result = result_of({128,
                                    {work_on(9, "slow", 0.01), work_on(100, "other", 0.01),
                                     work("balanced", 0.015), halo(two_rings)}},
                                   20, {8, 4});
  EXPECT_NEAR(blame_share(result, "slow", 9), 0.47, 0.04);
  EXPECT_NEAR(blame_share(result, "other", 100), 0.47, 0.04);
}

TEST(Blame, MovesOnWhenAnotherRankStartsToSetThePace) {
  const auto slow_while = [](RankId slow, bool is_early) {
    return [=](RankId rank, std::uint64_t step) {
      return rank == slow && (step < 400) == is_early ? 0.01 : 0;
    };
  };
  const Profile result =
      result_of({16,
                 {work("early", slow_while(2, true)), work("late", slow_while(11, false)),
                  work("balanced", 0.015), halo(ring_of(16))}},
                30);
  EXPECT_NEAR(blame_share(result, "early", 2), 1.0 / 3, 0.07);
  EXPECT_NEAR(blame_share(result, "late", 11), 2.0 / 3, 0.1);
}

TEST(Blame, FindsTheFunctionWhenTheSlowRankChangesEveryStep) {
  for (const std::uint32_t ranks : {4, 256}) {
    const auto turn = [ranks](RankId rank, std::uint64_t step) {
      return step % ranks == static_cast<std::uint64_t>(rank) ? 0.01 : 0;
    };
    const Profile result =
        result_of({ranks, {work("slow", turn), work("balanced", 0.02), collective(ranks)}});
    EXPECT_GT(blame_share(result, "slow"), 0.8) << ranks;
  }
}

TEST(Blame, RanksTwoCausesByTheirCost) {
  const Profile result =
      result_of({8,
                 {work_on(1, "large", 0.02), work("balanced", 0.01), collective(8),
                  work_on(6, "small", 0.01), halo(ring_of(8)), collective(8)}});
  EXPECT_NEAR(blame_share(result, "large", 1), 2.0 / 3, 0.07);
  EXPECT_NEAR(blame_share(result, "small", 6), 1.0 / 3, 0.07);
}

TEST(Blame, NamesNoFunctionInABalancedJob) {
  const Profile result = result_of(
      {8, {work("first", 0.004), halo(ring_of(8)), work("second", 0.003), collective(8)}});
  EXPECT_GT(total_of(result.totals().waits()), 0);
  EXPECT_EQ(blame_share(result, "first") + blame_share(result, "second"), 0);
}

TEST(CriticalPath, HoldsTheSlowFunctionsOfBothRanksAndTheTransfer) {
  Phase slow_network = collective(4);
  slow_network.transfer_seconds = 0.005;
  const Profile result = result_of(
      {4, {work_on(0, "first", 0.02), collective(4), work_on(3, "second", 0.025), slow_network}});
  const Totals& totals = result.totals();
  const auto share_of = [&](std::string_view function) {
    return std::ranges::find(result.critical_times(), id_of_text(function), &CriticalTime::function)
               ->seconds() /
           totals.critical_seconds();
  };
  EXPECT_NEAR(share_of("first"), 0.4, 0.04);
  EXPECT_NEAR(share_of("second"), 0.5, 0.04);
  EXPECT_NEAR(totals.critical_mpi_seconds() / totals.critical_seconds(), 0.1, 0.02);
}

Program imbalanced(std::uint32_t ranks) {
  return {
      ranks,
      {work_on(5, "slow", 0.01), work("balanced", 0.01), halo(ring_of(ranks)), collective(ranks)}};
}

TEST(Tree, CulpritIsFoundLiveWhateverTheShape) {
  for (const int fan_out : {2, 3, 16}) {
    SimulatedCluster cluster(imbalanced(24), {12, fan_out});
    cluster.run_for(3);
    EXPECT_EQ(cluster.live_profile().totals().ranks(), 24);
    EXPECT_GT(blame_share(cluster.live_profile(), "slow", 5), 0.9) << fan_out;
    EXPECT_LT(to_seconds(cluster.node(0).longest_live_delay), 0.3);
  }
}

TEST(Tree, ClocksFollowOffsetAndDrift) {
  SimulatedCluster cluster(imbalanced(8), {8, 2, 900'000'000, 50e-6});
  cluster.run_for(60);
  for (int node = 0; node < 8; ++node) {
    EXPECT_LT(std::abs(cluster.node(node).clock_error()), 15'000) << node;
  }
  EXPECT_GT(cluster.live_profile().totals().clock_error_seconds(), 0);
  EXPECT_LT(cluster.live_profile().totals().clock_error_seconds(), 1e-3);
}

TEST(Tree, DeadInnerAgentLeavesTheOthersReportingAndNoWrongBlame) {
  SimulatedCluster cluster(imbalanced(16), {8, 2});
  cluster.run_for(3);
  cluster.set_frozen(1, true);
  cluster.run_for(17);
  EXPECT_GT(to_seconds(cluster.live_profile().totals().end_ns() -
                       cluster.live_profile().totals().start_ns()),
            18);
  cluster.finish(true);
  EXPECT_EQ(cluster.node(0).result.value().totals().nodes(), 4);

  std::vector<Profile> shards;
  shards.reserve(8);
  for (int node = 0; node < 8; ++node) {
    shards.push_back(cluster.node(node).shard);
  }
  const Profile merged = merge_profiles(shards);
  ASSERT_EQ(merged.ranks_size(), 16);
  EXPECT_NEAR(to_seconds(merged.ranks(5).end_ns() - merged.ranks(5).start_ns()), 20, 0.01);
  EXPECT_GT(merged.totals().waits().unattributed_seconds(), 10);
  EXPECT_LT(blame_share(merged, "balanced"), 0.02);
}

TEST(Tree, StoppedAgentCatchesUpAndLosesNoTotals) {
  SimulatedCluster cluster(imbalanced(8), kFourNodes);
  cluster.run_for(3);
  cluster.set_frozen(1, true);
  cluster.run_for(6);
  cluster.set_frozen(1, false);
  const Profile result = run_to_end(cluster, 6);
  ASSERT_EQ(result.ranks_size(), 8);
  for (const Rank& rank : result.ranks()) {
    const WaitSeconds& truth = cluster.true_waits(static_cast<RankId>(rank.rank()));
    const double waited = truth[LATE_SENDER] + truth[WAIT_AT_NXN];
    EXPECT_LT(total_of(rank.waits()), waited + 0.2);
    EXPECT_GT(total_of(rank.waits()) + rank.waits().unattributed_seconds(), waited - 0.4);
  }
}

TEST(Tree, TicksAreThinnedToTheBudgetOnFullNodes) {
  Program program = imbalanced(256);
  program.phases[0] = work_on(5, "slow", 0.001);
  program.phases[1] = work("balanced", 0.001);
  const Profile result = result_of(program, 10, {2, 2});
  EXPECT_LT(result.totals().ticks_per_second(), 100);
  EXPECT_GT(blame_share(result, "slow", 5), 0.8);
}

}  // namespace
}  // namespace laggard::simulation
