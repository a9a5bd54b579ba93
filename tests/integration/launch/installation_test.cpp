#include "tests/support/scripted_job.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;

/// An installation that has been moved since it was made.
class Installed : public testing::Test {
 protected:
  void SetUp() override {
    const Outcome outcome = run({"cmake", "--install", build_dir(), "--prefix", folder_ / "first"});
    ASSERT_EQ(outcome.status, 0) << outcome;
    rename(folder_ / "first", prefix_);
  }

  Outcome run_job(const Words& script) {
    return run(join({{command_, "run", "--output", folder_ / "result"}, on_two_ranks(script)}));
  }

  // Without a PATH, it finds no srun, which would look for a controller.
  Outcome run_doctor() { return run({command_, "doctor"}, {.environment = {{"PATH", ""}}}); }

  TemporaryFolder folder_;
  std::filesystem::path prefix_ = folder_ / "moved";
  std::string command_ = prefix_ / "bin/laggard";
};

TEST_F(Installed, ProfilesAJobWithItsOwnParts) {
  const Outcome outcome = run_job({"steps", "4", "show", "LD_PRELOAD"});
  EXPECT_THAT(outcome.out, HasSubstr("=" + (prefix_ / "lib/laggard").string()));
  EXPECT_EQ(count_allreduces(json_report(folder_ / "result")), 8) << outcome;
  EXPECT_EQ(run({"sh", "-c", "readelf -d \"$0\"/bin/* \"$0\"/lib*/laggard/* | grep -F \"$1\"",
                 prefix_, build_dir()})
                .out,
            "");
  EXPECT_THAT(read_file(prefix_ / "share/man/man1/laggard.1"), HasSubstr("sample\\-rate HZ"));
}

TEST_F(Installed, ReadsTheSitesConfigurationWithEveryLineEnabled) {
  create_directories(prefix_ / "etc/laggard");
  const Outcome edit = run({"sed", "-e", "s/^#\\([a-z]\\)/\\1/", "-e",
                            "s|/var/lib/laggard/targets|/tmp|", "-e", "s/prometheus\"/root\"/",
                            "-e", "s/= 100/= 77/", prefix_ / "share/laggard/configs/config.toml"});
  write_file(prefix_ / "etc/laggard/config.toml", edit.out);
  const Outcome outcome = run({command_, "run", "printenv", "LAGGARD_RUN_SAMPLE_RATE"});
  EXPECT_EQ(outcome.out, "77\n") << outcome;
}

TEST_F(Installed, CompletesCommandsOptionsAndFormats) {
  const auto complete = [&](const Words& words) {
    const std::string script =
        R"sh(. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _laggard; echo ${COMPREPLY[*]})sh";
    return run(join({{"bash", "-c", script, prefix_ / "share/bash-completion/completions/laggard",
                      command_},
                     words}))
        .out;
  };
  EXPECT_EQ(complete({"d"}), "diff doctor\n");
  EXPECT_EQ(complete({"run", "--targets"}), "--targets-dir --targets-group\n");
  EXPECT_EQ(complete({"report", "--format", "j"}), "json\n");
}

TEST_F(Installed, ModulefilePutsTheCommandOnThePath) {
  const Outcome outcome =
      run({"sh", "-c", "eval \"$(modulecmd sh load laggard)\"; command -v laggard"},
          {.environment = {{"MODULEPATH", prefix_ / "share/laggard/modulefiles"}}});
  EXPECT_EQ(outcome.out, command_ + "\n") << outcome;
}

TEST_F(Installed, DoctorFindsWhatIsBroken) {
  EXPECT_THAT(run_doctor().out, testing::ContainsRegex("ok +installation"));
  create_directories(prefix_ / "etc/laggard");
  write_file(prefix_ / "etc/laggard/config.toml", "interval = -1");
  remove(prefix_ / "libexec/laggard/laggard-agent");
  const Outcome outcome = run_doctor();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("problem +installation .*laggard-agent is missing"));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("problem +configuration .*line 1: --interval"));
}

TEST_F(Installed, WithoutAnyAgentRanksSaveTheirOwnTotals) {
  remove_all(prefix_ / "libexec");
  const Outcome outcome = run_job({"steps", "4"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("cannot start the agents"));
  const nlohmann::json report = json_report(folder_ / "result");
  ASSERT_EQ(count_allreduces(report), 8) << outcome;
  EXPECT_GT(report["ranks"][1]["useful_seconds"], 0.05);
  EXPECT_GT(report["efficiency"]["parallel"], 0);
}

}  // namespace
}  // namespace laggard::test
