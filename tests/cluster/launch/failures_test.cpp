#include <csignal>

#include "tests/cluster/launch/on_cluster.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;

class SlurmEnding : public OnCluster {
 protected:
  void expect_batch_job_to_be_ended_by(const Words& order, const std::string& words) {
    boot(2);
    start(
        {"sbatch", "-N2", "--wrap", "exec " + shell_line(profiled(join({srun(2, 2), pausing()})))});
    ASSERT_TRUE(await_pause(2)) << read_file(home() / "slurm-1.out");
    as_root(order);
    ASSERT_TRUE(eventually([this] { return as_root({"squeue", "--noheader"}).out.empty(); }));
    const nlohmann::json report = json_report(result_);
    EXPECT_EQ(state_of(report), "killed");
    EXPECT_EQ(count_allreduces(report), 6);
    EXPECT_THAT(report["job"].dump(), HasSubstr(words));
    EXPECT_THAT(read_file(home() / "slurm-1.out"), HasSubstr("2 ranks on 2 nodes"));
    EXPECT_TRUE(exists(result_ / "report.html"));
  }

  void expect_crash_of(const std::string& rank, const Words& words) {
    start(words);
    ASSERT_TRUE(await_pause(2)) << job_->err();
    const Outcome outcome = finish();
    EXPECT_NE(outcome.status, 0);
    EXPECT_TRUE(eventually([this] { return exists(result_ / "summary.txt"); })) << outcome;
    EXPECT_THAT(finding_of(json_report(result_), "rank_died"), testing::StartsWith(rank + ": "))
        << outcome;
  }
};

TEST_F(SlurmEnding, Scancel) {
  expect_batch_job_to_be_ended_by({"scancel", "1"}, "cancelled");
}

TEST_F(SlurmEnding, ScancelOfAJobFromTheLoginNode) {
  boot(2);
  start(profiled(join({srun(2, 2), pausing()})));
  ASSERT_TRUE(await_pause(2)) << job_->err();
  as_root({"scancel", "1"});
  const Outcome outcome = job_->wait();
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_EQ(count_allreduces(json_report(result_)), 6) << outcome;
}

// Slurm looks at time limits every 30 s.
TEST_F(SlurmEnding, TimeLimit) {
  expect_batch_job_to_be_ended_by({"scontrol", "update", "JobId=1", "EndTime=now+1"}, "time limit");
}

TEST_F(SlurmEnding, CrashOnAnotherNode) {
  boot(2);
  expect_crash_of(
      "1", profiled(join(
               {srun(2, 2), {"--kill-on-bad-exit"}, pausing({"crash", "1", "nap", "60000"})})));
}

TEST_F(SlurmEnding, CrashOfTheTaskThatStartedTheAgents) {
  boot(2);
  expect_crash_of("0", join({salloc(),
                             srun(2, 2),
                             {"--kill-on-bad-exit"},
                             profiled(pausing({"crash", "0", "nap", "60000"}))}));
}

/// Four ranks on four nodes, of which the third node's is rank 2.
class AgentFailure : public OnCluster {
 protected:
  void start_job() {
    boot(4);
    start(join({salloc(), profiled(join({srun(4, 4), pausing()}))}));
  }

  /// Starts the job from an installation whose agent on n3 first runs this shell command.
  void start_job_with_prelude(const std::string& prelude) {
    boot(4);
    const std::string agent = "libexec/laggard/laggard-agent-openmpi";
    run({"sh", "-c", R"(cp -r "$0/bin" . && cp -rs "$0/lib" "$0/libexec" "$0/share" .)",
         build_dir()},
        {.directory = home()});
    remove(home() / agent);
    write_file(home() / agent, "#!/bin/sh\nif [ $SLURMD_NODENAME = n3 ]; then " + prelude +
                                   "; fi\nexec " + shell_line({build_dir() / agent}));
    permissions(home() / agent, std::filesystem::perms::all);
    Words words = profiled(join({srun(4, 4), pausing()}));
    words.front() = home() / "bin/laggard";
    start(join({salloc(), words}));
  }

  /// Returns the report's notices.
  std::string expect_unharmed_job(int allreduces) {
    const Outcome outcome = finish();
    EXPECT_EQ(outcome.status, 0) << outcome;
    nlohmann::json report = json_report(result_);
    EXPECT_EQ(state_of(report), "completed") << outcome;
    EXPECT_EQ(count_allreduces(report), allreduces) << outcome << read_file(result_ / "agents.log");
    return report["notices"].dump();
  }

  void expect_only_its_own_rank_to_suffer(const std::string& node, int signal,
                                          const std::string& rank) {
    start_job();
    ASSERT_TRUE(await_pause(4)) << job_->err();
    kill(agent_on(node), signal);
    EXPECT_THAT(expect_unharmed_job(3 * 5 + 3),
                HasSubstr("at their end are missing. (rank " + rank));
  }
};

TEST_F(AgentFailure, RootKilled) {
  expect_only_its_own_rank_to_suffer("n1", SIGKILL, "0");
}

TEST_F(AgentFailure, InnerOneKilled) {
  expect_only_its_own_rank_to_suffer("n2", SIGKILL, "1");
}

TEST_F(AgentFailure, Stopped) {
  expect_only_its_own_rank_to_suffer("n4", SIGSTOP, "3");
}

TEST_F(AgentFailure, KilledBeforeItsMpiInit) {
  start_job_with_prelude("touch dying; kill -9 $$");
  ASSERT_TRUE(eventually([this] { return exists(home() / "dying"); }));
  EXPECT_THAT(expect_unharmed_job(20), HasSubstr("No agent reached"));
}

TEST_F(AgentFailure, Late) {
  start_job_with_prelude("sleep 3");
  ASSERT_TRUE(await_pause(4)) << job_->err();
  expect_whole(finish(), result_, 4, 20);
}

TEST_F(AgentFailure, LinkCutAndMended) {
  start_job();
  ASSERT_TRUE(await_pause(4)) << job_->err();
  const auto live_seconds = [this] {
    return last_write_time(result_ / "live.laggard").time_since_epoch() / std::chrono::seconds(1);
  };
  ASSERT_TRUE(eventually([this] { return exists(result_ / "live.laggard"); }));
  as_root({"ip", "link", "set", "v2", "nomaster"});
  const auto cut = live_seconds();
  EXPECT_TRUE(eventually([&] { return live_seconds() > cut + 3; }));
  as_root({"ip", "link", "set", "v2", "master", "br0"});
  EXPECT_THAT(expect_unharmed_job(20), testing::Not(HasSubstr("missing")));
}

TEST_F(AgentFailure, SiteRefusesASecondStep) {
  boot(2);
  write_file(home() / "srun",
             "#!/bin/sh\necho 'srun: error: error configuring interconnect' >&2; exit 1");
  permissions(home() / "srun", std::filesystem::perms::all);
  Words job = join({srun(2, 4), pausing()});
  job.front() = "/usr/bin/srun";
  start(join({salloc(), {"env", "PATH=" + home().string() + ":/usr/bin"}, profiled(job)}));
  EXPECT_TRUE(eventually([this] { return !read_file(result_ / "agents.log").empty(); }));
  EXPECT_THAT(expect_unharmed_job(20), HasSubstr("No agent reached"));
  nlohmann::json report = json_report(result_);
  EXPECT_EQ(report["job"]["nodes"], 2);
  EXPECT_GT(report["ranks"][3]["useful_seconds"], 5 * 0.015);
  EXPECT_GT(report["efficiency"]["load_balance"], 0);
}

TEST_F(AgentFailure, SharedMemoryFullOnOneNode) {
  boot(2);
  as_root({"mount", "-o", "remount,size=64k", "/dev/shm"}, "n2");
  start(join({salloc(), profiled(join({srun(2, 2), pausing()}))}));
  ASSERT_TRUE(await_pause(1)) << job_->err();
  EXPECT_THAT(expect_unharmed_job(5), HasSubstr("missing for 1 of 2 ranks"));
  EXPECT_THAT(job_->err(), HasSubstr("cannot create shared memory"));
}

TEST_F(AgentFailure, DiskFull) {
  const std::string script =
      "mkdir /var/tmp/disk; mount -t tmpfs -o size=4k tmpfs /var/tmp/disk; echo "
      ">/var/tmp/disk/filler";
  boot(1);
  as_root({"sh", "-c", script});
  const Outcome outcome =
      run(cluster_->as_user(laggard_run("/var/tmp/disk/result", on_two_ranks({"steps", "5"}))));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.err, HasSubstr("No space left on device"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("no rank was seen")));
}

}  // namespace
}  // namespace laggard::test
