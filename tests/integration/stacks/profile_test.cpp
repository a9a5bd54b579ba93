#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

#include "agent/config/counters.hpp"
#include "tests/integration/stacks/sampled_run.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

// The programs count CPU time, but on a loaded machine the kernel may miss a few ticks in a row.
constexpr double kToleranceSeconds = 0.1;

std::uint32_t marked_line() {
  const std::string source = read_file(source_dir() / "tests/programs/stacks/profiled.c");
  const std::string before = source.substr(0, source.find("the marked line"));
  return 1 + static_cast<std::uint32_t>(std::ranges::count(before, '\n'));
}

TEST(Profile, HasOneRowForAFunctionOnAllRanks) {
  const SampledRun run({stacks_program("profiled"), "compute"}, {}, 2);
  ASSERT_EQ(run.outcome.status, 0) << run;
  const Spread& larger = run.function("larger_part").seconds();
  EXPECT_EQ(larger.count(), 2U) << run;
  EXPECT_NEAR(larger.min(), 0.4, kToleranceSeconds) << run;
  EXPECT_NEAR(larger.max(), 0.4, kToleranceSeconds) << run;
  EXPECT_NEAR(run.seconds_on("^main > compute > larger_part > inlined_part"), 0.4,
              2 * kToleranceSeconds)
      << run;

  EXPECT_NEAR(run.seconds_of("calls_libm"), 0.4, 2 * kToleranceSeconds) << run;
  EXPECT_GT(run.seconds_on("calls_libm > sin$"), 0.1) << run;
  EXPECT_GT(run.seconds_on("^main > compute > communicate > MPI_Sendrecv$", IN_MPI), 0.1) << run;
  EXPECT_EQ(run.seconds_on("laggard"), 0) << run;
  EXPECT_EQ(run.seconds_on("in_early_thread", BLOCKED), 0) << run;

  EXPECT_TRUE(std::ranges::any_of(run.profile.line_times(), [](const LineTime& row) {
    return row.function() == id_of_text("inlined_part") && row.file().ends_with("profiled.c") &&
           row.line() == marked_line();
  }));
}

TEST(Profile, NamesStrippedFunctionsByTheirStart) {
  const TemporaryFolder folder;
  ASSERT_EQ(run({"strip", "-o", folder / "bare", stacks_program("profiled")}).status, 0);
  const std::string symbols = run({"nm", stacks_program("profiled")}).out;
  const std::string address = symbols.substr(symbols.find(" t larger_part\n") - 16, 16);

  const SampledRun run({folder / "bare", "compute", "0.5"}, {}, 2);
  const std::string name = "bare+0x" + address.substr(address.find_first_not_of('0'));
  EXPECT_NEAR(run.seconds_of(name), 0.6, 2 * kToleranceSeconds) << run;
}

TEST(Profile, NamesTheCodeOfARankThatDied) {
  const SampledRun run({stacks_program("profiled"), "die", "0.5"}, {"--interval", "10"});
  EXPECT_NE(run.outcome.status, 0);
  EXPECT_NEAR(run.seconds_on("^main > compute_and_die > larger_part"), 0.3, kToleranceSeconds)
      << run;
}

TEST(Profile, EndsWithTheSignalAndTheStackOfACrash) {
  const SampledRun run({stacks_program("profiled"), "crash"});
  ASSERT_EQ(run.profile.ranks_size(), 1) << run;
  EXPECT_EQ(run.profile.ranks(0).end_code(), SIGSEGV) << run;
  EXPECT_EQ(text_of_path(run.profile, run.profile.ranks(0).last_path()),
            "crash_in_thread > write_to");
}

TEST(Profile, LeavesOutMpisOwnThreads) {
  const SampledRun run({stacks_program("profiled"), "plugins", "0.3"}, {}, 1,
                       {.environment = {{"MPIR_CVAR_ASYNC_PROGRESS", "1"}}});
  EXPECT_GT(run.seconds_on("^main"), 0.1) << run;
  EXPECT_EQ(run.seconds_on("."), run.seconds_on("^main")) << run;
}

TEST(Profile, TellsApartLibrariesLoadedInTurn) {
  const SampledRun run({stacks_program("profiled"), "plugins"});
  EXPECT_NEAR(run.seconds_on("run_plugins_in_turn > busy_in_first$"), 0.2, kToleranceSeconds)
      << run;
  EXPECT_NEAR(run.seconds_on("run_plugins_in_turn > busy_in_second$"), 0.4, kToleranceSeconds)
      << run;
}

TEST(Profile, CoversThreadsFromConstructorsAndThousandsOfShortOnes) {
  const SampledRun run({stacks_program("profiled"), "threads"}, {"--counters", "perf::TASK-CLOCK"});
  ASSERT_TRUE(run.has_finished()) << run;
  EXPECT_NEAR(run.seconds_on("^in_early_thread"), 0.3, kToleranceSeconds) << run;
  const double truth = run.printed("in_short_thread");
  EXPECT_NEAR(run.seconds_on("^in_short_thread"), truth, 0.4 * truth) << run;
}

TEST(Profile, SaysWhenTheProgramBlocksTheSignal) {
  const SampledRun run({stacks_program("profiled"), "deaf"}, {"--interval", "0.2"});
  EXPECT_TRUE(run.has_notice("blocks SIGURG")) << run;
}

TEST(Counters, AreChargedToTheFunctionThatCausedThem) {
  if (const auto reason = why_not_countable("perf::PAGE-FAULTS")) {
    GTEST_SKIP() << "PAPI cannot count the kernel's software events here: " << *reason;
  }
  const SampledRun run({stacks_program("profiled"), "faults"},
                       {"--counters", "perf::PAGE-FAULTS,perf::TASK-CLOCK"});
  ASSERT_TRUE(run.is_counted(0) && run.is_counted(1)) << run;
  ASSERT_EQ(run.profile.ranks(0).counters_size(), 2) << run;
  EXPECT_NEAR(run.profile.ranks(0).counters(0), 100'000, 10'000) << run;
  ASSERT_EQ(run.function("touch_pages").counters_size(), 2) << run;
  ASSERT_EQ(run.function("inlined_part").counters_size(), 2) << run;
  EXPECT_NEAR(run.function("touch_pages").counters(0), 100'000, 40'000) << run;
  EXPECT_LT(run.function("inlined_part").counters(0), 1000) << run;
  EXPECT_GT(run.function("inlined_part").counters(1), 0.8e9 * run.seconds_of("inlined_part"));
}

TEST(Counters, OfHardwareRunWhereTheyExistAndAreElsewhereUnavailable) {
  const SampledRun run({stacks_program("profiled"), "faults", "0.3"});
  ASSERT_TRUE(run.has_finished()) << run;
  EXPECT_EQ(run.is_counted(1), !why_not_countable("PAPI_TOT_INS"));
  if (run.is_counted(1)) {
    EXPECT_GT(run.function("larger_part").counters(1), 1e7);
  }
}

class OtherRuntime : public testing::TestWithParam<const char*> {};

TEST_P(OtherRuntime, IsProfiledWithoutMpiAndItsWaitingIsNotUseful) {
  const SampledRun run({stacks_program(GetParam())}, {}, 2);
  ASSERT_EQ(run.outcome.status, 0) << run;
  ASSERT_EQ(run.profile.ranks_size(), 2) << run;
  EXPECT_EQ(run.profile.ranks(0).state(), Rank::FINALIZED) << run;
  EXPECT_NEAR(run.seconds_of("solve"), 0.4, 2 * kToleranceSeconds) << run;
  EXPECT_NEAR(run.seconds_on("solve > _upcr_wait$", RUNTIME_SYNC), 0.6, 2 * kToleranceSeconds)
      << run;
  EXPECT_NEAR(run.seconds_on("solve > upc_memget$", RUNTIME_REMOTE), 0.4, 2 * kToleranceSeconds)
      << run;
  EXPECT_GT(run.seconds_on("solve > cudaDeviceSynchronize$", GPU_WAIT), 0.2) << run;
}

INSTANTIATE_TEST_SUITE_P(Programs, OtherRuntime, testing::Values("without_mpi", "like_gasnet"),
                         [](const auto& program) { return std::string(program.param); });

class UnseenProgram : public testing::TestWithParam<const char*> {};

TEST_P(UnseenProgram, RunsAndIsToldWhyThereIsNoReport) {
  const SampledRun run({stacks_program(GetParam()), "0"});
  EXPECT_TRUE(run.has_finished() && run.outcome.status == 0) << run;
  EXPECT_NE(run.outcome.err.find("no rank was seen"), std::string::npos) << run;
}

INSTANTIATE_TEST_SUITE_P(Programs, UnseenProgram,
                         testing::Values("may_reach_mpi", "linked_statically"),
                         [](const auto& program) { return std::string(program.param); });

TEST(NamedRankProgram, IsProfiledThoughAScriptStartsItAndItCouldReachMpi) {
  const SampledRun run({"sh", "-c", R"("$0" 0.3; true)", stacks_program("may_reach_mpi")},
                       {"--rank-program", "may_reach_mpi"}, 2);
  EXPECT_EQ(run.profile.totals().ranks(), 2U) << run;
  EXPECT_GT(run.seconds_on("solve > _upcr_wait$", RUNTIME_SYNC), 0) << run;
}

TEST(HelperOfARankScript, DoesNotTakeTheRank) {
  const SampledRun run({"sh", "-c", R"("$0" 0.1; "$1" plugins 0.3)", stacks_program("without_mpi"),
                        stacks_program("profiled")});
  EXPECT_EQ(run.seconds_of("solve"), 0) << run;
  EXPECT_GT(run.seconds_of("busy_in_second"), 0) << run;
}

}  // namespace
}  // namespace laggard::test
