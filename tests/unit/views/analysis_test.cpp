#include "reducer/analysis/analysis.hpp"

#include <gmock/gmock.h>

#include <csignal>

#include "reducer/findings/phrases.hpp"
#include "reducer/model/merge.hpp"
#include "reducer/model/spread.hpp"
#include "tests/synthetic/synthetic.hpp"

namespace laggard::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

constexpr double kExact = 1e-6;

std::vector<std::string> kinds_of(const Analysis& analysis) {
  std::vector<std::string> kinds;
  for (const Finding& finding : analysis.findings) {
    if (finding.severity != Severity::kNote) {
      kinds.push_back(finding.kind + ":" + format_ranks(finding.ranks));
    }
  }
  return kinds;
}

// Four nodes of two ranks. On n1, `force` and `solve` take the given factors longer.
Profile profile_with_slow_node(double force_factor, double solve_factor) {
  const auto on_node = [](double factor) {
    return [=](RankId rank) { return rank / 2 == 1 ? 4 * factor : 4.0; };
  };
  return synthetic_profile(
      {.ranks = 8,
       .ranks_per_node = 2,
       .functions = {{"force", on_node(force_factor)}, {"solve", on_node(solve_factor)}}});
}

// Every rank runs at 1 GHz.
void add_counters(Profile& profile, double slow_node_ipc, double ipc) {
  Totals& totals = *profile.mutable_totals();
  for (const char* event : {"PAPI_TOT_CYC", "PAPI_TOT_INS"}) {
    profile.mutable_job()->add_counters(event);
    totals.add_counters(0);
    totals.add_counter_ranks(totals.ranks());
  }
  const auto count = [&](auto& row) {
    row.add_counters(row.useful_seconds() * 1e9);
    row.add_counters(row.useful_seconds() * 1e9 * (row.host() == "n1" ? slow_node_ipc : ipc));
  };
  for (Rank& rank : *profile.mutable_ranks()) {
    count(rank);
    totals.set_counters(0, totals.counters(0) + rank.counters(0));
    totals.set_counters(1, totals.counters(1) + rank.counters(1));
  }
  std::ranges::for_each(*totals.mutable_busiest_nodes(), count);
}

void end_rank(Profile& profile, int rank, Rank::State state, int code, double seconds) {
  Rank& row = *profile.mutable_ranks(rank);
  row.set_state(state);
  row.set_end_code(code);
  row.set_end_ns(row.start_ns() + to_nanos(seconds));
}

TEST(Phrases, RankSetsAreRuns) {
  EXPECT_EQ(format_ranks({8, 2, 0, 1, 3, 3}), "0-3,8");
  EXPECT_EQ(format_ranks({}), "");
  EXPECT_EQ(name_ranks({5}), "rank 5");
  EXPECT_EQ(name_ranks({0, 2, 4, 6, 8, 9, 11}), "ranks 0,2,4,6 and 3 more");
}

TEST(Phrases, ShortNamesKeepClassAndFunction) {
  const std::vector<std::array<std::string, 2>> cases{
      {"LAMMPS_NS::PairLJCut::compute(int, int)", "PairLJCut::compute"},
      {"void md::Pair<3, std::pair<int, int> >::eval<1>(int) const", "Pair::eval"},
      {"(anonymous namespace)::work(double)", "work"},
      {"app::(anonymous namespace)::work(double)", "app::work"},
      {"step(int) [clone ._omp_fn.0]", "step"},
      {"a::Grid::operator()(int, int)", "Grid::operator()"},
      {"a::Grid::operator<(a::Grid const&)", "Grid::operator<"},
      {"solve(std::vector<int>&)::{lambda(int)#1}::operator()(int) const", "solve::{lambda#1}"},
      {"ns::A::f(int) const::Local::run", "Local::run"},
      {"ns::Pair::eval<1, 2>", "Pair::eval"},
      {"__solver_MOD_step", "__solver_MOD_step"},
      {"libfoo.so+0x12", "libfoo.so+0x12"},
      {"(unknown)", "(unknown)"}};
  for (const auto& [full, brief] : cases) {
    EXPECT_EQ(short_name(full), brief);
  }
}

TEST(Phrases, FiguresRoundIntoTheNextUnit) {
  EXPECT_EQ(format_seconds(0.99996), "1.0 s");
  EXPECT_EQ(format_seconds(0.31), "310 ms");
  EXPECT_EQ(format_seconds(36000), "10.0 h");
  EXPECT_EQ(format_bytes(999'960), "1.0 MB");
  EXPECT_EQ(format_percent(0.004), "0.4%");
}

TEST(Analysis, EfficienciesFollowTheirDefinitions) {
  SyntheticJob job = imbalanced_job(4);
  job.ranks_per_node = 2;
  const Profile profile = synthetic_profile(job);
  for (const Analysis& analysis : {analyse(profile), analyse(without_detail(profile))}) {
    const Efficiency& efficiency = analysis.efficiency;
    EXPECT_NEAR(efficiency.parallel.value_or(0), 6 / 9.2, kExact);
    EXPECT_NEAR(efficiency.load_balance.value_or(0), 6.0 / 9, kExact);
    EXPECT_NEAR(efficiency.communication.value_or(0), 9 / 9.2, kExact);
    EXPECT_NEAR(efficiency.load_balance_between_nodes.value_or(0), 6.0 / 7, kExact);
    EXPECT_NEAR(efficiency.load_balance_within_nodes.value_or(0), 7.0 / 9, kExact);
    EXPECT_NEAR(efficiency.transfer.value_or(0), 9 / 9.2, kExact);
    EXPECT_NEAR(efficiency.serialisation.value_or(0), 1, kExact);
    EXPECT_NEAR(analysis.time.transfer_seconds, 0.8, kExact);
  }
}

TEST(Analysis, VerdictNamesFunctionRankWaitAndGain) {
  const Analysis analysis = analyse(synthetic_profile(imbalanced_job()));
  EXPECT_EQ(analysis.verdict.headline, "22% of this job's core time is lost to waiting.");
  EXPECT_THAT(
      analysis.verdict.cause,
      ElementsAre("Pair::compute on rank 0 (n0) takes 3.0x as long as on the other ranks.",
                  "Rank 1 waits for it in MPI_Allreduce (wait at NxN), called from exchange."));
  EXPECT_EQ(analysis.verdict.prediction,
            "Balancing it would cut the run from 9.2 s to about 7.2 s.");
  EXPECT_NEAR(analysis.functions.at(0).critical_imbalance_seconds.value_or(-1), 2, kExact);
  EXPECT_NEAR(analysis.functions.at(1).critical_imbalance_seconds.value_or(-1), 0, kExact);
}

TEST(Analysis, WaitAtFinalizeIsExactAndCountsAsMpi) {
  Profile profile = synthetic_profile(imbalanced_job());
  Rank& early = *profile.mutable_ranks(1);
  early.set_end_ns(early.end_ns() - to_nanos(1));
  early.set_mpi_seconds(early.mpi_seconds() - 1);
  add_wait(*early.mutable_waits(), WAIT_AT_FINALIZE, 0.9);
  const Analysis analysis = analyse(profile);
  EXPECT_NEAR(analysis.ranks.at(1).waits.by_kind[WAIT_AT_FINALIZE], 1, kExact);
  EXPECT_NEAR(analysis.ranks.at(1).mpi_seconds, 4.2, kExact);
  EXPECT_NEAR(analysis.efficiency.parallel.value_or(0), 7 / 9.2, kExact);
}

TEST(Analysis, ShardsOfDifferentAgeAreNoImbalance) {
  const auto shard_at = [](double seconds, int node) {
    return synthetic_shard(
        {.ranks_per_node = 1, .functions = {{"work", evenly(seconds)}}, .state = Job::RUNNING},
        node);
  };
  const Analysis analysis = analyse(merge_profiles(std::array{shard_at(10, 0), shard_at(19, 1)}));
  EXPECT_NEAR(analysis.efficiency.load_balance.value_or(0), 1, kExact);
  EXPECT_THAT(kinds_of(analysis), IsEmpty());
}

TEST(Analysis, CausesAreGroupedByOwnerAndLeaveOutRanksTouchedByNoise) {
  Profile profile = synthetic_profile(imbalanced_job(4));
  CallPath& in_library = *profile.add_paths();
  in_library.set_id(99);
  in_library.set_function(98);
  in_library.set_owner(synthetic_function_id("md::Pair::compute(int, int)"));
  Cause& cause = *profile.add_causes();
  cause.set_path(99);
  cause.set_propagated_seconds(0.3);
  RankShare& touched = *cause.add_culprits();
  touched.set_rank(2);
  touched.set_seconds(0.3);
  const Blame blame = analyse(profile).blame;
  ASSERT_EQ(blame.causes.size(), 1);
  EXPECT_NEAR(blame.causes[0].caused_wait_seconds, 12.3, kExact);
  EXPECT_NEAR(blame.causes[0].propagated_seconds, 0.3, kExact);
  EXPECT_THAT(blame.causes[0].ranks, ElementsAre(0));
}

TEST(Analysis, TwoCausesComeInOrderAndBlockingIsMarked) {
  const Analysis analysis = analyse(synthetic_profile(
      {.functions = {{"small", slow_on(1, 2, 1)}, {"write_output", slow_on(1, 3, 0), true}}}));
  ASSERT_EQ(analysis.findings.size(), 2);
  EXPECT_THAT(analysis.findings[0].message, StartsWith("write_output blocks on rank 1"));
  EXPECT_THAT(analysis.findings[1].message, StartsWith("small on rank 1"));
}

TEST(Analysis, NothingWithinNoiseOrTooSmallIsBlamed) {
  const auto job_with = [](double slow_seconds) {
    return synthetic_profile({.functions = {{"work", slow_on(0, slow_seconds, 10)}}});
  };
  const Analysis small = analyse(job_with(10.2));
  EXPECT_THAT(small.blame.causes, IsEmpty());
  EXPECT_THAT(small.verdict.headline, StartsWith("This job is balanced"));

  Profile noisy = job_with(11);
  EXPECT_EQ(analyse(noisy).blame.causes.size(), 1);
  noisy.mutable_causes(0)->set_variance(0.25);
  EXPECT_THAT(analyse(noisy).blame.causes, IsEmpty());
}

TEST(Analysis, UnexplainedWaitingNamesNoRank) {
  Profile profile = synthetic_profile({.functions = {{"work", slow_on(0, 12, 10)}}});
  profile.mutable_causes(0)->set_path(0);
  const Analysis analysis = analyse(profile);
  EXPECT_THAT(kinds_of(analysis), ElementsAre("unexplained_waiting:"));
  EXPECT_NEAR(analysis.blame.unexplained_seconds, 2, kExact);
}

TEST(Analysis, ImbalanceOverManySmallFunctionsStillNamesTheRank) {
  SyntheticJob job{.ranks = 4};
  for (int function = 0; function < 40; ++function) {
    job.functions.push_back({std::to_string(function), slow_on(3, 0.2, 0.1)});
  }
  EXPECT_THAT(kinds_of(analyse(synthetic_profile(job))), ElementsAre("load_imbalance:3"));
}

TEST(Analysis, BandwidthBoundJobHasNoCulprit) {
  const Analysis analysis =
      analyse(synthetic_profile({.functions = {{"work", evenly(4)}}, .transfer_seconds = 6}));
  EXPECT_THAT(kinds_of(analysis), ElementsAre("communication_bound:"));
  EXPECT_THAT(analysis.findings.at(0).evidence, Contains(HasSubstr("bandwidth")));
  EXPECT_EQ(analysis.verdict.prediction,
            "An ideal network would cut the run from 10.0 s to about 4.0 s.");
}

TEST(Analysis, IdealNetworkNeverBeatsTheBusiestRank) {
  Profile profile = synthetic_profile(imbalanced_job());
  profile.mutable_totals()->set_critical_mpi_seconds(5);
  EXPECT_NEAR(analyse(profile).critical_path.value_or(CriticalPath{}).ideal_network_elapsed_seconds,
              9, kExact);
}

TEST(SlowNode, OneSlowFunctionIsMoreWork) {
  EXPECT_THAT(kinds_of(analyse(profile_with_slow_node(2, 1))), ElementsAre("load_imbalance:2"));
}

TEST(SlowNode, AllFunctionsSlowerIsASuspicion) {
  const Analysis analysis = analyse(profile_with_slow_node(1.5, 1.5));
  EXPECT_EQ(kinds_of(analysis).at(0), "slow_node:2-3");
  EXPECT_THAT(analysis.findings.at(0).message, StartsWith("Node n1 may be slow"));
}

TEST(SlowNode, CountersDecide) {
  Profile slow_cores = profile_with_slow_node(1.5, 1.5);
  Profile more_work = slow_cores;
  add_counters(slow_cores, 1.0, 1.5);
  add_counters(more_work, 1.5, 1.5);
  EXPECT_THAT(kinds_of(analyse(slow_cores)), ElementsAre("slow_node:2-3"));
  EXPECT_THAT(kinds_of(analyse(without_detail(slow_cores))), ElementsAre("slow_node:2"));
  EXPECT_THAT(kinds_of(analyse(more_work)), ElementsAre("load_imbalance:2", "load_imbalance:2"));
}

TEST(SlowNode, StolenCpuTimeNamesTheNodeOrTheRank) {
  const auto steal = [](Profile profile, const RankSet& ranks) {
    profile.mutable_causes(0)->set_path(0);
    for (const RankId rank : ranks) {
      profile.mutable_ranks(rank)->set_preempted_seconds(4);
    }
    profile.mutable_totals()->set_preempted_seconds(4.0 * static_cast<double>(ranks.size()));
    return kinds_of(analyse(profile));
  };
  EXPECT_THAT(steal(profile_with_slow_node(2, 1), {2, 3}), ElementsAre("slow_node:2-3"));
  EXPECT_THAT(steal(synthetic_profile(imbalanced_job()), {0}), ElementsAre("cpu_contention:0"));
}

TEST(Endings, TheRankThatWentFirstIsNamedWithItsFunction) {
  SyntheticJob job{.ranks = 3, .functions = {{"solve", slow_on(2, 9, 8)}}, .state = Job::FAILED};
  Profile profile = synthetic_profile(job);
  profile.mutable_job()->set_exit_status(139);
  end_rank(profile, 0, Rank::DIED, SIGTERM, 7.98);
  end_rank(profile, 1, Rank::ABORTED, 1, 9);
  end_rank(profile, 2, Rank::DIED, SIGSEGV, 8);
  const Analysis analysis = analyse(profile);
  EXPECT_EQ(kinds_of(analysis).at(0), "rank_died:2");
  EXPECT_EQ(analysis.verdict.headline,
            "This job failed after 9.0 s, with exit status 139. Rank 2 (n0) went first: it died of "
            "signal 11 (Segmentation fault), 8.0 s into the run, last seen in solve.");
}

TEST(Endings, RanksThatGoTogetherAreNotPutInACertainOrder) {
  Profile profile = synthetic_profile(imbalanced_job());
  end_rank(profile, 0, Rank::DIED, 0, 9.19);
  end_rank(profile, 1, Rank::DIED, 0, 9.2);
  profile.mutable_job()->set_state(Job::FAILED);
  EXPECT_THAT(analyse(profile).verdict.headline, HasSubstr("Rank 0 (n0) probably went first"));
  profile.mutable_job()->set_state(Job::KILLED);
  const Analysis killed = analyse(profile);
  EXPECT_THAT(killed.verdict.headline, HasSubstr("lost to waiting"));
  EXPECT_THAT(killed.findings.back().message, HasSubstr("The ranks were ended together"));
}

TEST(Analysis, TimeWithoutACpuIsNotBlamedOnTheNetwork) {
  Profile profile = synthetic_profile({.functions = {{"solve", evenly(5)}}, .transfer_seconds = 4});
  profile.mutable_totals()->set_preempted_seconds(2 * 7.2);
  for (Rank& rank : *profile.mutable_ranks()) {
    rank.set_preempted_seconds(7.2);
  }
  const Analysis analysis = analyse(profile);
  EXPECT_THAT(kinds_of(analysis), ElementsAre("cpu_contention:"));
  EXPECT_THAT(analysis.verdict.headline, HasSubstr("short of CPUs"));
}

TEST(Analysis, AJobIsNotCalledBalancedOnThinEvidence) {
  const Analysis brief = analyse(
      synthetic_profile({.functions = {{"solve", evenly(0.01)}}, .transfer_seconds = 0.02}));
  EXPECT_THAT(brief.findings, IsEmpty());
  EXPECT_THAT(brief.verdict.headline, HasSubstr("too short to judge"));
  Profile profile = synthetic_profile({.functions = {{"solve", evenly(6)}}, .transfer_seconds = 4});
  profile.mutable_totals()->mutable_waits()->set_unattributed_seconds(8);
  EXPECT_EQ(analyse(profile).verdict.headline,
            "No culprit stands out in this job: 60% of its core time is useful, and 0% is lost to "
            "waiting. Another 40% may be.");
}

TEST(Analysis, ASiteNeverWaitsLongerThanItTakes) {
  Profile profile = synthetic_profile(imbalanced_job());
  profile.mutable_call_sites(0)->mutable_seconds()->set_sum(3);
  const Analysis analysis = analyse(profile);
  EXPECT_DOUBLE_EQ(analysis.sites.at(0).waits.by_kind[WAIT_AT_NXN], 3);
  EXPECT_DOUBLE_EQ(analysis.calls.at(0).wait_seconds, 3);
}

TEST(Notices, WhatWasNotMeasuredIsSaidAndIsNotZero) {
  SyntheticJob job = imbalanced_job(6);
  job.ranks_per_node = 2;
  Profile profile = merge_profiles(std::array{synthetic_shard(job, 0), synthetic_shard(job, 2)});
  profile.mutable_job()->add_counters("PAPI_TOT_CYC");
  profile.mutable_totals()->add_counters(0);
  profile.mutable_totals()->add_counter_ranks(0);
  profile.mutable_totals()->mutable_waits()->set_unattributed_seconds(0.5);
  Notice& notice = *profile.add_notices();
  notice.set_text("Samples were dropped.");
  notice.set_ranks(1);
  notice.set_first_rank(4);
  notice.set_count(7);
  const Analysis analysis = analyse(profile);
  EXPECT_THAT(analysis.notices,
              ElementsAre(HasSubstr("2 of 6 ranks (ranks 2-3) and 1 of 3 nodes"),
                          HasSubstr("unattributed"), "Samples were dropped. (rank 4; 7 in all)",
                          HasSubstr("unavailable: PAPI_TOT_CYC")));
  EXPECT_THAT(analysis.counters, ElementsAre(std::nullopt));
  EXPECT_FALSE(analyse(Profile()).efficiency.parallel);
}

TEST(Regions, HaveTheirOwnEfficiencyAndCauses) {
  Profile profile = synthetic_profile(imbalanced_job());
  const auto add_region = [&](RegionId id, double elapsed, double useful_on_rank_1) {
    Region& region = *profile.add_regions();
    region.set_id(id);
    for (const RankId rank : {0, 1}) {
      add_to_spread(*region.mutable_elapsed_seconds(), rank, elapsed);
      add_to_spread(*region.mutable_useful_seconds(), rank, rank == 0 ? elapsed : useful_on_rank_1);
    }
  };
  add_region(1, 3, 3);
  add_region(2, 6, 2);
  profile.mutable_causes(0)->set_region(2);
  const std::vector<RegionSummary> regions = analyse(profile).regions;
  EXPECT_NEAR(regions.at(0).efficiency.load_balance.value_or(0), 4.0 / 6, kExact);
  EXPECT_NEAR(regions.at(0).blame.causes.at(0).balanced_elapsed_seconds, 4, kExact);
  EXPECT_NEAR(regions.at(1).efficiency.parallel.value_or(0), 1, kExact);
  EXPECT_THAT(regions.at(1).blame.causes, IsEmpty());
}

}  // namespace
}  // namespace laggard::test
