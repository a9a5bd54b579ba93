#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "tests/integration/stacks/sampled_run.hpp"

namespace laggard::test {
namespace {

SampledRun run_hostile(const std::string& scenario) {
  return SampledRun({stacks_program("hostile"), scenario, "0.7"},
                    {"--sample-rate", "10000", "--counters", "perf::TASK-CLOCK,perf::PAGE-FAULTS"});
}

class Hostile : public testing::TestWithParam<const char*> {};

TEST_P(Hostile, RunsAsItWouldAloneAndIsStillSampled) {
  const SampledRun run = run_hostile(GetParam());
  EXPECT_TRUE(run.has_finished() && run.outcome.status == 0) << run;
  EXPECT_GT(run.seconds_of("survivor"), 0) << run;
}

INSTANTIATE_TEST_SUITE_P(Scenarios, Hostile,
                         testing::Values("loader", "destructors", "papi_late", "unwind_data",
                                         "no_retry", "signal_waits", "fork", "reset_handlers",
                                         "own_signals", "own_faults"),
                         [](const auto& scenario) { return std::string(scenario.param); });

// The next two cannot finalize MPI, so their status is the launcher's business.

TEST(HostileProgram, KeepsItsFilesAfterClosingAllDescriptors) {
  const SampledRun run = run_hostile("descriptors");
  EXPECT_NE(run.outcome.out.find("finished\n"), std::string::npos) << run;
}

TEST(HostileProgram, SurvivesExec) {
  const SampledRun run = run_hostile("exec");
  EXPECT_NE(run.outcome.out.find("finished\n"), std::string::npos) << run;
}

TEST(HostileProgram, KeepsPapiToItself) {
  const SampledRun run = run_hostile("papi_linked");
  EXPECT_TRUE(run.has_finished()) << run;
  EXPECT_TRUE(run.has_notice("left to the program")) << run;
}

TEST(HostileProgram, IsSampledWhenTheKernelRefusesCounters) {
  const SampledRun run = run_hostile("refused_counters");
  EXPECT_GT(run.seconds_of("survivor"), 0) << run;
  EXPECT_FALSE(run.is_counted(0) || run.is_counted(1)) << run;
  EXPECT_NE(run.outcome.err.find("unavailable"), std::string::npos) << run;
}

TEST(HostileProgram, IsUnwoundOnOddStacks) {
  const SampledRun run = run_hostile("odd_stacks");
  EXPECT_TRUE(run.has_finished()) << run;
  for (const char* path : {"in_coroutine", "^on_full_stack", "^\\(incomplete stack\\) > recurse$",
                           "^main > .*raise_signal > .*in_signal_handler",
                           "^main > use_odd_stacks > with_small_signal_stack"}) {
    EXPECT_GT(run.seconds_on(path), 0) << path << '\n' << run;
  }
}

std::set<std::string> symbols_of_handler(const std::string& which) {
  std::istringstream names(run({"nm", which, "--format=just-symbols", HANDLER_ARCHIVE}).out);
  std::set<std::string> symbols;
  for (std::string name; names >> name;) {
    symbols.insert(name);
  }
  return symbols;
}

/// It also calls, through pointers, libunwind's remote interface, PAPI_read, and the wrappers'
/// `current_place`.
TEST(SignalHandler, ImportsOnlyWhatIsSafeThere) {
  const std::set<std::string> safe{
      // POSIX lists these as async-signal-safe.
      "__sigaction", "clock_gettime", "getpid", "memchr", "memcmp", "memcpy", "memmove", "memset",
      "pthread_sigmask", "readlink", "sigaddset", "strchr", "strlen",
      // Bare system calls, and what glibc does without a lock.
      "gettid", "ioctl", "madvise", "syscall", "timer_delete", "_dl_find_object", "getauxval",
      "pthread_setcanceltype", "sigorset", "__errno_location", "__stack_chk_fail",
      "_GLOBAL_OFFSET_TABLE_"};
  const auto defined = symbols_of_handler("--defined-only");
  const auto imported = symbols_of_handler("--undefined-only");
  EXPECT_TRUE(imported.contains("_dl_find_object"));
  for (const std::string& symbol : imported) {
    EXPECT_TRUE(defined.contains(symbol) || safe.contains(symbol)) << symbol;
  }
}

}  // namespace
}  // namespace laggard::test
