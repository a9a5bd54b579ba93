#include <gmock/gmock.h>

#include "tests/support/command.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;

struct Mistake {
  Words options;
  std::string message;
};

class Options : public testing::Test {
 protected:
  Outcome run_with(const Words& options, const std::map<std::string, std::string>& variables = {}) {
    CommandOptions how{.environment = variables, .directory = folder_.path()};
    how.environment.emplace("XDG_CONFIG_HOME", folder_.path());
    return run(join({{laggard_command(), "run"}, options, {"printenv", "LAGGARD_RUN_SAMPLE_RATE"}}),
               how);
  }

  std::string file(const std::string& name, std::string_view text) {
    create_directories((folder_ / name).parent_path());
    write_file(folder_ / name, text);
    return folder_ / name;
  }

  std::vector<Mistake> mistakes() {
    file("old/summary.txt", "");
    return {{{"--interval", "soon"}, "--interval: expected a number from 0.1 to 3600, not 'soon'"},
            {{"--sample-rate=nan"}, "--sample-rate: expected a number"},
            {{"--sample_rate", "5"}, "there is no option '--sample_rate'"},
            {{"--listen", "9464"}, "expected HOST:PORT"},
            {{"--listen", "localhost:70000"}, "expected HOST:PORT"},
            {{"--metrics-path", "metrics"}, "such as /metrics"},
            {{"--counters", "a,b,c,d,e,f,g"}, "at most 6 events"},
            {{"--targets-dir", "nowhere"}, "nowhere: No such file or directory"},
            {{"--targets-group", "no such group"}, "there is no group 'no such group'"},
            {{"--output", "old"}, "already holds a result"},
            {{"--output", "old/summary.txt"}, "Not a directory"},
            {{"--config", "absent.toml"}, "cannot read absent.toml"},
            {{"--config", file("a.toml", "\ninterval 2")}, "a.toml, line 2: "},
            {{"--config", file("b.toml", "rate = 2")}, "line 1: there is no option 'rate'"},
            {{"--config", file("c.toml", "[run]\ncheck = true")}, "there are no sections"},
            {{"--config", file("d.toml", "interval = 0")}, "d.toml, line 1: --interval: expected"},
            {{"--config", file("e.toml", "check = 'maybe'")}, "e.toml, line 1: "}};
  }

  TemporaryFolder folder_;
};

TEST_F(Options, MistakesAreNamedBeforeTheJobStarts) {
  for (const auto& [options, message] : mistakes()) {
    const Outcome outcome = run_with(options);
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Options, MistakesInABatchJobLeaveItUnprofiled) {
  for (const auto& [options, message] : mistakes()) {
    const Outcome outcome = run(
        join({{laggard_command(), "run"}, options, {"sh", "-c", "echo ran$LD_PRELOAD; exit 4"}}),
        {.environment = {{"PBS_JOBID", "1"}}, .directory = folder_.path()});
    EXPECT_EQ(outcome.status, 4) << outcome;
    EXPECT_EQ(outcome.out, "ran\n");
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_THAT(outcome.err, HasSubstr("the job runs unprofiled"));
  }
}

TEST_F(Options, UnknownEventIsNamed) {
  if (run({"sh", "-c", "papi_component_avail | grep -A1 'perf_event ' | grep Disabled"}).status ==
      0) {
    GTEST_SKIP() << "PAPI cannot tell which events exist on this machine";
  }
  EXPECT_THAT(run_with({"--counters", "perf::TASK-CLOCK,PAPI_TOT_CYCLES"}).err,
              HasSubstr("PAPI knows no event 'PAPI_TOT_CYCLES'"));
  EXPECT_EQ(run_with({"--counters", "perf::TASK-CLOCK,PAPI_TOT_CYC"}).status, 0);
}

TEST_F(Options, BadVariableIsNamed) {
  EXPECT_THAT(run_with({}, {{"LAGGARD_INTERVAL", "x"}}).err, HasSubstr("LAGGARD_INTERVAL: "));
}

TEST_F(Options, FlagBeatsVariableBeatsUserBeatsSite) {
  EXPECT_EQ(run_with({}).out, "100\n");
  std::map<std::string, std::string> variables{
      {"LAGGARD_SITE_CONFIG", file("site", "sample-rate = 1")}};
  EXPECT_EQ(run_with({}, variables).out, "1\n");
  file("laggard/config.toml", "sample-rate = 2");
  EXPECT_EQ(run_with({}, variables).out, "2\n");
  EXPECT_EQ(run_with({"--config", file("other", "sample-rate = 3")}, variables).out, "3\n");
  variables["LAGGARD_SAMPLE_RATE"] = "4";
  EXPECT_EQ(run_with({}, variables).out, "4\n");
  EXPECT_EQ(run_with({"--sample-rate", "5", "--"}, variables).out, "5\n");
}

TEST_F(Options, FlagTurnsOffWhatAFileTurnedOn) {
  const std::string quiet = file("quiet.toml", "quiet = true");
  EXPECT_THAT(run_with({"--config", quiet}).err, testing::Not(HasSubstr("the result goes to")));
  EXPECT_THAT(run_with({"--config", quiet, "--quiet=false"}).err, HasSubstr("the result goes to"));
}

TEST_F(Options, EndAtTheCommand) {
  EXPECT_EQ(run({laggard_command(), "run", "echo", "--output", "--", "-h", "report"}).out,
            "--output -- -h report\n");
}

TEST_F(Options, DisablingRunsTheCommandAndNothingElse) {
  const Outcome outcome = run_with({"--interval", "x"}, {{"LAGGARD_DISABLE", "1"}});
  EXPECT_EQ(outcome.status, 1) << "printenv must not find the variable";
  EXPECT_EQ(outcome.out + outcome.err, "");
  EXPECT_TRUE(is_empty(folder_.path()));
}

TEST_F(Options, ReferencePageIsCurrent) {
  run({source_dir() / "scripts/reference", laggard_command(), "markdown", folder_ / "page"});
  EXPECT_EQ(read_file(source_dir() / "docs/options.md"), read_file(folder_ / "page"))
      << "run: scripts/reference build/bin/laggard markdown docs/options.md";
}

}  // namespace
}  // namespace laggard::test
