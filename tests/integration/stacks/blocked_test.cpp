#include <gtest/gtest.h>

#include <algorithm>
#include <csignal>

#include "exporters/store/store.hpp"
#include "tests/integration/stacks/sampled_run.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

// On a loaded machine the agent comes late, and some of a program's timed wait is for a CPU.
void expect_about(double seconds, double truth, const SampledRun& run) {
  EXPECT_GT(seconds, 0.3 * truth) << run;
  EXPECT_LT(seconds, 2 * truth) << run;
}

class BlockedThreads : public testing::Test {
 protected:
  void SetUp() override {
    const std::filesystem::path yama = "/proc/sys/kernel/yama/ptrace_scope";
    if (std::filesystem::exists(yama) && read_file(yama) != "0\n") {
      GTEST_SKIP() << "Yama forbids reading the stacks of other processes";
    }
  }
};

TEST_F(BlockedThreads, BelongToTheProgramsFunction) {
  const SampledRun run({stacks_program("profiled"), "block"});
  ASSERT_TRUE(run.has_finished()) << run;
  for (const std::string path : {"sleeps > usleep", "sleeps_in_sized_frame > poll",
                                 "writes > fwrite", "locks > pthread_mutex_lock"}) {
    const std::string function = path.substr(0, path.find(' '));
    expect_about(run.seconds_on("^main > block_in_turn > " + path + "$", BLOCKED),
                 run.printed(function), run);
    expect_about(run.function(function).blocked_seconds(), run.printed(function), run);
  }
}

TEST_F(BlockedThreads, BelongToTheFortranProcedureThatWrites) {
  const SampledRun run({stacks_program("fortran_write-" + flavours().back()), "0.7"});
  EXPECT_GT(run.function("checkpoints::write_checkpoint").blocked_seconds(), 0.1) << run;
  EXPECT_GT(run.seconds_on("write_checkpoint > _gfortran_[a-z_]+$", BLOCKED), 0.1) << run;
}

TEST_F(BlockedThreads, AreFoundBetweenShortSteps) {
  const SampledRun run({stacks_program("profiled"), "nap"});
  expect_about(run.function("naps").blocked_seconds(), 0.6, run);
}

TEST_F(BlockedThreads, ShowWhereAStuckRankIs) {
  const TemporaryFolder folder;
  BackgroundCommand job(sampled_job(folder / "result", {stacks_program("profiled"), "stuck"}));
  const auto shows_stack = [](const Profile& profile) {
    return std::ranges::any_of(profile.path_times(), [&](const PathTime& row) {
      return text_of_path(profile, row.path()) == "main > is_stuck > pause";
    });
  };
  EXPECT_TRUE(eventually(
      [&] { return has_result(folder / "result") && shows_stack(load_live(folder / "result")); }));
  job.signal(SIGTERM);
  job.wait();
  const Profile profile = load_result(folder / "result");
  ASSERT_EQ(profile.ranks_size(), 1);
  EXPECT_EQ(text_of_path(profile, profile.ranks(0).last_path()), "main > is_stuck > pause");
}

TEST(CpuTakenByOthers, IsNeitherWorkNorBlocking) {
  const SampledRun run({stacks_program("profiled"), "shared_cpu"}, {}, 2);
  expect_about(run.profile.totals().preempted_seconds(), run.printed("without_cpu"), run);
  EXPECT_NEAR(run.seconds_of("compute_on_shared_cpu"), 0.6, 0.2) << run;
}

TEST(BlockedThreadsOutOfSight, AreStillTimed) {
  const SampledRun run({stacks_program("profiled"), "hide"});
  expect_about(run.seconds_on("stack unreadable", BLOCKED), run.printed("sleeps"), run);
  EXPECT_TRUE(run.has_notice("forbids reading")) << run;
}

}  // namespace
}  // namespace laggard::test
