#include <csignal>

#include "tests/support/scripted_job.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;

std::string signal_counter(const std::string& suffix = "") {
  return build_dir() / "programs" / ("signal_counter" + suffix);
}

class EachLibrary : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Launch, EachLibrary, testing::ValuesIn(flavours()));

TEST_P(EachLibrary, JobKeepsItsInputOutputAndStatus) {
  const auto job = profile(on_two_ranks({"steps", "5", "echo", "-", "exit", "3"}, GetParam()), {},
                           {.input = "the job's input\n"});
  EXPECT_EQ(job.outcome.status, 3) << job.outcome;
  EXPECT_THAT(job.outcome.out, testing::StartsWith("the job's input\n"));
  EXPECT_THAT(job.outcome.out, testing::Not(HasSubstr("laggard")));
  EXPECT_EQ(state_of(job.report), "failed");
  EXPECT_EQ(count_allreduces(job.report), 10);
  EXPECT_THAT(job.outcome.err, testing::EndsWith(read_file(job.result / "summary.txt")));
  EXPECT_TRUE(exists(job.result / "report.html"));
}

TEST_P(EachLibrary, ProgramWithoutLauncherIsProfiled) {
  const auto job = profile(scripted({"steps", "3"}, GetParam()));
  EXPECT_EQ(state_of(job.report), "completed") << job.outcome;
  EXPECT_EQ(count_allreduces(job.report), 3);
}

TEST_P(EachLibrary, LauncherAndShellsThatInheritThePreloadAreNotMeasured) {
  const std::string look = "\"$@\"; ! grep /dev/shm/laggard /proc/$$/maps /proc/$PPID/maps";
  const auto job = profile(
      join({mpirun(2, GetParam()), {"sh", "-c", look, "-"}, scripted({"steps", "3"}, GetParam())}));
  EXPECT_EQ(job.outcome.status, 0) << job.outcome;
  ASSERT_EQ(count_allreduces(job.report), 6);
  EXPECT_EQ(job.report.at("ranks").size(), 2U);
}

TEST(Transparency, PinningAndOwnPreloadStay) {
  const Words job =
      join({{"taskset", "-c", "0"}, laggard_run("result", on_two_ranks({"show", "LD_PRELOAD"}))});
  const Outcome outcome = run(job, {.environment = {{"LD_PRELOAD", "libm.so.6"}}});
  EXPECT_THAT(outcome.out,
              HasSubstr("rank 1: LD_PRELOAD=" + sampler_library() + ":libm.so.6, cpus 0\n"));
}

TEST(Transparency, JobGetsTheSameDescriptorsAndSignalState) {
  const std::string probe = "ls /proc/self/fd/; exec grep -E 'SigBlk|SigIgn' /proc/self/status";
  const Words outer{"sh", "-c", "trap '' HUP; exec \"$@\" 7</dev/null", "-"};
  EXPECT_EQ(run(join({outer, laggard_run("result", {"sh", "-c", probe})})).out,
            run(join({outer, {"sh", "-c", probe}})).out);
}

TEST(Transparency, EachSignalArrivesOnce) {
  BackgroundCommand job(laggard_run("result", {signal_counter(), "count"}));
  ASSERT_TRUE(eventually([&] { return job.out().ends_with("\n"); }));
  kill(-job.pid(), SIGRTMIN);
  job.signal(SIGRTMIN);
  job.signal(SIGRTMIN + 1);
  EXPECT_THAT(job.wait().out, HasSubstr("received 2\n"));
}

TEST(Transparency, DeathBySignalIsPassedOn) {
  const Words report_signal{"python3", "-c",
                            "import subprocess, sys; print(subprocess.call(sys.argv[1:]))"};
  EXPECT_EQ(run(join({report_signal, laggard_run("result", {"sh", "-c", "kill -USR1 $$"})})).out,
            "-10\n");
}

TEST(Transparency, MissingCommandIsTreatedAsByAShell) {
  const auto job = profile({"no-such-program"});
  EXPECT_EQ(job.outcome.status, 127);
  EXPECT_FALSE(exists(job.result));
}

TEST(Transparency, NoRankGivesOneClearLine) {
  for (const Words& command :
       {Words{signal_counter()}, join({mpirun(2), {signal_counter("-static")}})}) {
    const Outcome outcome = profile(command, {"--quiet"}).outcome;
    EXPECT_EQ(outcome.status, 0);
    EXPECT_THAT(outcome.err,
                testing::MatchesRegex("laggard: there is no report[^\n]*MPI_Init[^\n]*\n"));
  }
}

TEST(Transparency, BehindMpirunItSaysWhereItBelongs) {
  const Outcome outcome = run(join({mpirun(1), laggard_run("result", scripted({}))}));
  EXPECT_THAT(outcome.err, HasSubstr("in front of mpirun"));
}

TEST(Transparency, ContainerIsLeftAloneUnlessAskedFor) {
  const TemporaryFolder folder;
  std::filesystem::create_symlink("/usr/bin/printenv", folder / "apptainer");
  const Words job = join({mpirun(2), {folder / "apptainer"}});
  const Outcome outcome = profile(job).outcome;
  EXPECT_THAT(outcome.out, testing::Not(HasSubstr("liblaggard")));
  EXPECT_THAT(outcome.err, testing::MatchesRegex("laggard: [^\n]*--containers\n"));
  EXPECT_THAT(profile(job, {"--containers"}).outcome.out, HasSubstr("liblaggard"));
}

TEST(Script, EachRunIsReportedByItself) {
  const std::string script = "/usr/bin/env " + shell_line(on_two_ranks({"steps", "2"})) + "\n" +
                             shell_line(on_two_ranks({"steps", "3"}, flavours().back())) + "\n" +
                             shell_line(scripted({"steps", "1"})) + "\nexit 5";
  const auto job = profile({"sh", "-c", script});
  EXPECT_EQ(job.outcome.status, 5) << job.outcome;
  EXPECT_EQ(count_allreduces(job.report), 4);
  EXPECT_EQ(count_allreduces(json_report(job.result / "run-2")), 6);
  EXPECT_EQ(count_allreduces(json_report(job.result / "run-3")), 1);
}

TEST(SharedNode, JobsAtOnceGetTheirOwnFoldersAndRanks) {
  const TemporaryFolder folder;
  const auto start = [&](const std::string& steps) {
    return BackgroundCommand(join({{laggard_command(), "run"}, on_two_ranks({"steps", steps})}),
                             {.environment = {{"LAGGARD_RESULTS_DIR", folder / "results"}}});
  };
  BackgroundCommand first = start("20");
  BackgroundCommand second = start("21");
  EXPECT_EQ(first.wait().status + second.wait().status, 0);
  std::vector<int> counts;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "results")) {
    counts.push_back(count_allreduces(json_report(entry.path())));
  }
  EXPECT_THAT(counts, testing::UnorderedElementsAre(40, 42));
}

}  // namespace
}  // namespace laggard::test
