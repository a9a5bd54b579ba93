#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <csignal>

#include "tests/support/scripted_job.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;

/// A job of two ranks that steps until it is told to go on with `rest`.
class LiveJob : public testing::TestWithParam<std::string> {
 protected:
  void start(const Words& rest, const Words& options = {}) {
    job_.emplace(
        laggard_run(result_, on_two_ranks(join({{"until", folder_ / "go"}, rest}), GetParam()),
                    join({{"--interval", "0.2"}, options})),
        CommandOptions{.environment = {{"MARK", folder_.path()}}});
    ASSERT_TRUE(await_ranks(result_, 2)) << job_->err();
    ASSERT_TRUE(await_report(result_, [](const auto& now) { return count_allreduces(now) > 0; }));
    run_id_ = variable_of(find("scripted-" + GetParam()), "LAGGARD_RUN_ID");
  }

  Outcome finish() {
    write_file(folder_ / "go", "");
    return job_->wait();
  }

  std::vector<pid_t> processes() { return processes_with("MARK=" + folder_.path().string()); }

  pid_t find(const std::string& name) {
    for (const pid_t pid : processes()) {
      if (program_of(pid) == name) {
        return pid;
      }
    }
    throw std::runtime_error("the job has no process " + name);
  }

  void TearDown() override {
    EXPECT_TRUE(eventually([this] { return processes().empty(); }));
    for (const auto& entry : std::filesystem::directory_iterator("/dev/shm")) {
      EXPECT_THAT(entry.path().string(), testing::Not(HasSubstr(run_id_)));
    }
  }

  TemporaryFolder folder_;
  std::filesystem::path result_ = folder_ / "result";
  std::optional<BackgroundCommand> job_;
  std::string run_id_ = "unknown";
};

class Ending : public LiveJob {
 protected:
  void expect_rank_one_to_go_first(const std::string& verb) {
    ASSERT_NO_FATAL_FAILURE(start({verb, "1", "steps", "1"}));
    const Outcome outcome = finish();
    EXPECT_NE(outcome.status, 0);
    const nlohmann::json report = json_report(result_);
    EXPECT_EQ(state_of(report), "failed") << outcome;
    EXPECT_THAT(finding_of(report, "rank_died"), testing::StartsWith("1: ")) << outcome;
    EXPECT_TRUE(exists(result_ / "summary.txt"));
  }
};
INSTANTIATE_TEST_SUITE_P(Launch, Ending, testing::ValuesIn(flavours()));

TEST_P(Ending, Crash) {
  expect_rank_one_to_go_first("crash");
  EXPECT_THAT(finding_of(json_report(result_), "rank_died"),
              testing::ContainsRegex("signal 11.*meet_an_end"));
}

TEST_P(Ending, KilledRank) {
  if (GetParam() == "mpich") {
    GTEST_SKIP() << "Hydra kills the others so fast that, on a busy machine, they can end first";
  }
  expect_rank_one_to_go_first("kill");
}

TEST_P(Ending, Abort) {
  expect_rank_one_to_go_first("abort");
}

TEST_P(Ending, ControlC) {
  ASSERT_NO_FATAL_FAILURE(start({}));
  kill(-job_->pid(), SIGINT);
  const Outcome outcome = job_->wait();
  EXPECT_EQ(state_of(json_report(result_)), "killed") << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("signal 2"));
}

TEST_P(Ending, KilledLauncherLeavesTheReportToTheAgent) {
  ASSERT_NO_FATAL_FAILURE(start({}));
  job_->signal(SIGKILL);
  EXPECT_TRUE(eventually([this] { return exists(result_ / "summary.txt"); }));
  EXPECT_EQ(state_of(json_report(result_)), "killed");
  finish();
}

TEST_P(Ending, EverythingKilledAtOnce) {
  ASSERT_NO_FATAL_FAILURE(start({}));
  const std::vector<pid_t> all = processes();
  for (const int signal : {SIGSTOP, SIGKILL}) {
    for (const pid_t pid : all) {
      kill(pid, signal);
    }
  }
  EXPECT_GT(count_allreduces(json_report(result_)), 0);
}

TEST_P(Ending, DeadlockIsToldAndEnded) {
  ASSERT_NO_FATAL_FAILURE(start({"deadlock", "-"}, {"--kill-on-deadlock", "--quiet"}));
  const Outcome outcome = finish();
  EXPECT_EQ(outcome.status, 35) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("MPI_Recv"));
  EXPECT_EQ(state_of(json_report(result_)), "killed");
}

class OwnFailure : public LiveJob {};
INSTANTIATE_TEST_SUITE_P(Launch, OwnFailure, testing::Values(flavours().front()));

TEST_P(OwnFailure, KilledAgentLeavesTheJobAlone) {
  ASSERT_NO_FATAL_FAILURE(start({"steps", "5"}));
  kill(find("laggard-agent"), SIGKILL);
  const Outcome outcome = finish();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("An agent ended before its ranks"));
  EXPECT_EQ(state_of(json_report(result_)), "completed");
  EXPECT_FALSE(exists(result_ / "metrics-url"));
}

TEST_P(OwnFailure, StoppedAgentIsWokenAtTheEnd) {
  ASSERT_NO_FATAL_FAILURE(start({"steps", "5"}));
  kill(find("laggard-agent"), SIGSTOP);
  const Outcome outcome = finish();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(state_of(json_report(result_)), "completed");
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("missing")));
}

TEST_P(OwnFailure, AgentAtItsMemoryLimitKeepsExactTotals) {
  const auto job = profile(on_two_ranks({"steps", "20"}, GetParam()), {"--agent-memory", "1"});
  ASSERT_EQ(count_allreduces(job.report), 40) << job.outcome;
  EXPECT_THAT(job.report.at("notices").dump(), HasSubstr("memory limit"));
}

TEST_P(OwnFailure, WriteThatIsCutShortLeavesTheEarlierResult) {
  ASSERT_NO_FATAL_FAILURE(start({}));
  const rlimit few_bytes{.rlim_cur = 200, .rlim_max = 200};
  for (const pid_t pid : {job_->pid(), find("laggard-agent")}) {
    ASSERT_EQ(prlimit(pid, RLIMIT_FSIZE, &few_bytes, nullptr), 0);
  }
  EXPECT_EQ(finish().status, 0);
  EXPECT_GT(count_allreduces(json_report(result_)), 0);
  EXPECT_FALSE(exists(result_ / "report.html"));
}

TEST_P(OwnFailure, PortInUse) {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(listener, reinterpret_cast<sockaddr*>(&address), size), 0);
  listen(listener, 1);
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  const std::string taken = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  ASSERT_NO_FATAL_FAILURE(start({}, {"--listen", taken}));
  const Outcome outcome = finish();
  close(listener);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr(std::to_string(ntohs(address.sin_port)) + " is in use"));
  EXPECT_EQ(state_of(json_report(result_)), "completed");
}

TEST_P(OwnFailure, ResultFolderDeleted) {
  ASSERT_NO_FATAL_FAILURE(start({}));
  rename(result_, folder_ / "elsewhere");
  const Outcome outcome = finish();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("could not be saved"));
}

TEST_P(OwnFailure, NoSecretIsInAnyCommandLine) {
  ASSERT_NO_FATAL_FAILURE(start({}));
  const std::string url = read_file(result_ / "metrics-url");
  const std::string secret = url.substr(url.find('/', 8) + 1, 16);
  for (const pid_t pid : processes()) {
    EXPECT_THAT(read_file("/proc/" + std::to_string(pid) + "/cmdline"),
                testing::Not(testing::AnyOf(HasSubstr(secret), HasSubstr(run_id_))));
  }
  finish();
}

}  // namespace
}  // namespace laggard::test
