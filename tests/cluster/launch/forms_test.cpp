#include <fstream>

#include "tests/cluster/launch/on_cluster.hpp"

namespace laggard::test {
namespace {

using testing::HasSubstr;

class LaunchForm : public OnCluster {
 protected:
  /// Runs a command whose ranks are `pausing`.
  Outcome expect_profile(const Words& words, int ranks) {
    start(words);
    EXPECT_TRUE(await_pause(ranks)) << job_->err();
    Outcome outcome = finish();
    expect_whole(outcome, result_, nodes_, 5 * ranks);
    return outcome;
  }
};

TEST_F(LaunchForm, SrunInSallocWithATreeTwoLevelsDeep) {
  boot(4);
  const Words ranks = pausing({"steps", "2", "show", "SLURM_STEP_ID", "exit", "3"});
  const Outcome outcome = expect_profile(join({salloc(), profiled(join({srun(4, 8), ranks}))}), 8);
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.out, HasSubstr("rank 7: SLURM_STEP_ID=0,"));
  EXPECT_EQ(json_report(result_)["ranks"][7]["host"], "n4");
}

TEST_F(LaunchForm, SrunFromTheLoginNodeKeepsItsInputAndSignals) {
  boot(2);
  const Words job = profiled(
      join({srun(2, 2), scripted({"trap", "-", "echo", "-", "steps", "3", "idle", "go"})}));
  job_ = std::make_unique<BackgroundCommand>(cluster_->as_user(job),
                                             CommandOptions{.input = "the job's input\n"});
  ASSERT_TRUE(await_pause(2)) << job_->err();
  as_root({"scancel", "--signal=USR1", "1"});
  EXPECT_TRUE(eventually([this] { return job_->out().ends_with("USR1\nUSR1\n"); }));
  const Outcome outcome = finish();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "the job's input\nUSR1\nUSR1\n");
  expect_whole(outcome, result_, 2, 6);
  EXPECT_EQ(state_of(json_report(result_)), "completed");
}

TEST_F(LaunchForm, TheShippedBatchScriptWithTheShippedConfiguration) {
  boot(2);
  result_ = home() / "laggard-1";
  start(join({{"env", "PATH=/usr/bin:" + (build_dir() / "bin").string(), "SLURM_MPI_TYPE=pmix",
               "LAGGARD_SITE_CONFIG=" + (source_dir() / "configs/config.toml").string(), "sbatch",
               source_dir() / "configs/slurm/profile.sbatch"},
              pausing()}));
  ASSERT_TRUE(await_pause(8)) << read_file(home() / "slurm-1.out");
  const Outcome outcome = finish();
  EXPECT_TRUE(eventually([this] {
    return read_file(home() / "slurm-1.out").find("8 ranks on 2 nodes") != std::string::npos;
  }));
  expect_whole(outcome, result_, 2, 40);
}

TEST_F(LaunchForm, BehindSrun) {
  boot(2);
  EXPECT_EQ(expect_profile(join({srun(2, 4), profiled(pausing())}), 4).status, 0);
}

TEST_F(LaunchForm, OpenMpiInAnAllocation) {
  boot(2);
  const Words job = join({mpirun(2), {"--map-by", "node"}, pausing()});
  EXPECT_EQ(expect_profile(join({salloc(), profiled(job)}), 2).status, 0);
}

TEST_F(LaunchForm, OpenMpiWithoutSlurm) {
  boot(2);
  EXPECT_EQ(expect_profile(profiled(join({mpirun_on("n1,n2"), pausing()})), 2).status, 0);
}

// Between hosts, MPICH 4.0 often hangs in MPI_Finalize, so these jobs end with MPI_Abort.
class MpichLaunchForm : public LaunchForm {
 protected:
  static Words ranks() {
    return scripted(
        {"steps", "3", "idle", "go", "steps", "2", "nap", "200", "abort", "0", "nap", "60000"},
        "mpich");
  }
};

TEST_F(MpichLaunchForm, SrunWithMpichAgents) {
  boot(2);
  const Words job = join({srun(2, 2, "mpich"), {"--kill-on-bad-exit"}, ranks()});
  expect_profile(join({salloc(), profiled(job, {"--agent-mpi", "mpich"})}), 2);
}

TEST_F(MpichLaunchForm, InAnAllocation) {
  boot(2);
  const Words job = join({mpirun(2, "mpich"), {"-ppn", "1"}, ranks()});
  EXPECT_EQ(expect_profile(join({salloc(), profiled(job)}), 2).status, 7);
}

TEST_F(MpichLaunchForm, WithoutSlurm) {
  boot(2);
  EXPECT_EQ(expect_profile(profiled(join({mpirun_on("n1,n2", "mpich"), ranks()})), 2).status, 7);
}

TEST_F(LaunchForm, ScriptWithTwoStepsAtOnceOnTheSameNodes) {
  boot(2);
  const std::string step = "srun -N2 -n2 --exact --mpi=pmix \"$@\"";
  start(join(
      {salloc(), profiled(join({{"sh", "-c", step + " & " + step + "; wait", "-"}, pausing()}))}));
  ASSERT_TRUE(await_pause(2) && await_allreduces(result_ / "run-2", 6)) << job_->err();
  const Outcome outcome = finish();
  EXPECT_EQ(outcome.status, 0);
  expect_whole(outcome, result_, 2, 10);
  expect_whole(outcome, result_ / "run-2", 2, 10);
}

TEST_F(LaunchForm, DoctorNamesSlurmsPlugin) {
  const Outcome outcome = run(boot(1).as_user({laggard_command(), "doctor"}));
  EXPECT_THAT(outcome.out, testing::ContainsRegex("ok +Slurm +agents use openmpi with --mpi=pmix"));
  EXPECT_THAT(
      run(cluster_->as_user({"env", "LAGGARD_SLURM_MPI=absent", laggard_command(), "doctor"})).out,
      testing::ContainsRegex("warning +Slurm"));
}

TEST_F(LaunchForm, AnotherUserOfTheNodeReadsNothing) {
  boot(1);
  start(profiled(join({srun(1, 2), pausing()})));
  ASSERT_TRUE(await_pause(2)) << job_->err();
  const auto as_other = [this](const Words& words) {
    return run(cluster_->as("otheruser", words, "n1"));
  };
  EXPECT_THAT(as_other({laggard_command(), "report", result_}).err, HasSubstr("Permission denied"));
  EXPECT_THAT(as_other({"touch", result_ / "live.laggard"}).err, HasSubstr("Permission denied"));
  EXPECT_THAT(as_other({"ls", "/dev/shm"}).out, testing::Not(HasSubstr("laggard")));

  std::string url;
  std::ifstream(result_ / "metrics-url") >> url;
  const std::string server = url.substr(0, url.find('/', std::size("http://")));
  EXPECT_THAT(server, testing::StartsWith("http://127.0.0.1:"));
  const Words curl{"curl", "--silent", "--noproxy", "*", "--write-out", "%{http_code}"};
  EXPECT_THAT(as_other(join({curl, {server + "/metrics"}})).out, testing::EndsWith("404"));
  EXPECT_THAT(run(cluster_->as("jobuser", join({curl, {url}}), "n1")).out,
              HasSubstr("laggard_ranks"));

  as_other({"mkdir", "-m", "777", "/var/tmp/planted"});
  EXPECT_THAT(run(cluster_->as("jobuser", laggard_run("/var/tmp/planted", {"true"}), "n1")).err,
              HasSubstr("other users could plant"));
  finish();
}

}  // namespace
}  // namespace laggard::test
