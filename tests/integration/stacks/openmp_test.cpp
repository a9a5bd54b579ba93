#include <gtest/gtest.h>

#include <algorithm>

#include "reducer/threads/thread_analysis.hpp"
#include "tests/integration/stacks/sampled_run.hpp"

namespace laggard::test {
namespace {

/// Waiting threads spin without yielding, so that all is CPU time even on a loaded machine.
SampledRun run_threads(const std::string& program, const std::string& scenario) {
  return SampledRun(
      {program, scenario, "0.6"}, {"--sample-rate", "250", "--interval", "0.2"}, 1,
      {.environment = {{"OMP_WAIT_POLICY", "active"}, {"KMP_USE_YIELD", "0"}, {"STEPS", "10"}}});
}

/// The function of the costliest such row.
std::string blamed_for(const SampledRun& run, ThreadTime::Kind kind) {
  const ThreadTime* worst = &ThreadTime::default_instance();
  for (const ThreadTime& row : run.profile.thread_times()) {
    if (row.kind() == kind && row.seconds().sum() > worst->seconds().sum()) {
      worst = &row;
    }
  }
  return ProfileIndex(run.profile).function_name(worst->function());
}

class OpenMp : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(stacks_program(GetParam()))) {
      GTEST_SKIP() << "Clang is not installed";
    }
  }

  static SampledRun run_scenario(const std::string& scenario) {
    return run_threads(stacks_program(GetParam()), scenario);
  }
};

TEST_P(OpenMp, BlamesTheUnevenFunctionUnderTheCodeThatStartedTheRegion) {
  const SampledRun run = run_scenario("slow_worker");
  ASSERT_TRUE(run.has_finished()) << run;
  EXPECT_EQ(blamed_for(run, ThreadTime::IMBALANCE), "uneven_work") << run;
  EXPECT_NEAR(run.seconds_on("^main > .*step_with_slow > \\(parallel region\\) > uneven_work"),
              0.39, 0.15)
      << run;
  EXPECT_LT(run.seconds_of("step_with_slow"), 0.1) << "spinning counted as work\n" << run;
}

TEST_P(OpenMp, SeesWaitingAtABarrierInsideARegion) {
  const SampledRun run = run_scenario("inner_barrier");
  EXPECT_EQ(blamed_for(run, ThreadTime::IMBALANCE), "uneven_work") << run;
  EXPECT_GT(run.seconds_on("> (GOMP|__kmpc)_barrier$", THREAD_BARRIER), 0) << run;
}

TEST_P(OpenMp, ChargesIdleThreadsToSerialCode) {
  const SampledRun run = run_scenario("serial");
  EXPECT_EQ(blamed_for(run, ThreadTime::SERIAL), "serial_work") << run;
  EXPECT_GT(run.seconds_on("serial_work", THREAD_IDLE), 0) << run;
}

TEST_P(OpenMp, SeesWaitingForALock) {
  const SampledRun run = run_scenario("lock");
  EXPECT_EQ(blamed_for(run, ThreadTime::LOCK), "update_shared") << run;
}

INSTANTIATE_TEST_SUITE_P(Runtimes, OpenMp, testing::Values("openmp_gcc", "openmp_clang"),
                         [](const auto& program) { return std::string(program.param); });

TEST(OpenMpThreads, AreIdleWhileTheirLeaderIsInMpi) {
  const SampledRun run = run_threads(stacks_program("openmp_gcc"), "mpi");
  EXPECT_EQ(blamed_for(run, ThreadTime::IDLE_IN_MPI), "exchange") << run;
}

TEST(OpenMpThreads, PinnedToOneCpuAreAFinding) {
  const SampledRun run = run_threads(stacks_program("openmp_gcc"), "one_cpu");
  const auto findings = thread_findings(ProfileIndex(run.profile));
  EXPECT_EQ(std::ranges::count(findings, "thread_pinning", &Finding::kind), 1) << run;
}

TEST(OpenMpThreads, WorkInTheFunctionThatHoldsTheRegionThoughItsBodyHasNoSymbol) {
  const TemporaryFolder folder;
  ASSERT_EQ(run({"objcopy", "--strip-debug", "--wildcard", "--strip-symbol=*._omp_fn.*",
                 stacks_program("openmp_gcc"), folder / "bare"})
                .status,
            0);
  const SampledRun run = run_threads(folder / "bare", "balanced");
  EXPECT_GT(run.seconds_on("step_in_balance > \\(parallel region\\) > even_work"), 0.1) << run;
  EXPECT_EQ(run.seconds_on("bare\\+0x"), 0) << run;
}

}  // namespace
}  // namespace laggard::test
