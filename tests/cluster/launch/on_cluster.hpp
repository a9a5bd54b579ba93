#pragma once

#include <optional>

#include "tests/support/cluster.hpp"
#include "tests/support/scripted_job.hpp"

namespace laggard::test {

/// A cluster for one test, on which the test's jobs must leave no process and no segment.
class OnCluster : public testing::Test {
 protected:
  void SetUp() override { LAGGARD_SKIP_WITHOUT_CLUSTER(); }

  void TearDown() override {
    if (!cluster_) {
      return;
    }
    EXPECT_TRUE(eventually([this] {
      return as_root({"pgrep", "-u", "jobuser"}).status == 1;
    })) << as_root({"ps", "-fu", "jobuser"});
    for (int node = 1; node <= nodes_; ++node) {
      EXPECT_THAT(as_root({"ls", "/dev/shm"}, "n" + std::to_string(node)).out,
                  testing::Not(testing::HasSubstr("laggard")));
    }
  }

  const Cluster& boot(int nodes) {
    nodes_ = nodes;
    cluster_ = std::make_unique<Cluster>(nodes);
    result_ = home() / "result";
    return *cluster_;
  }

  [[nodiscard]] std::filesystem::path home() const { return cluster_->home(); }

  Outcome as_root(const Words& words, const std::string& node = "head") {
    return run(cluster_->as("root", words, node));
  }

  /// An allocation of every CPU.
  [[nodiscard]] Words salloc() const {
    return {"salloc", "--quiet", "--exclusive", "--nodes", std::to_string(nodes_)};
  }

  /// With four nodes, the tree is n1 above n2 and n3, and n2 above n4.
  [[nodiscard]] Words profiled(const Words& job, const Words& options = {}) const {
    return laggard_run(result_, job, join({{"--fan-out", "2", "--interval", "0.3"}, options}));
  }

  /// Three steps, a sleep until `finish`, and then `rest`.
  [[nodiscard]] Words pausing(const Words& rest = {"steps", "2"}) const {
    return scripted(join({{"steps", "3", "idle", home() / "go"}, rest}));
  }

  void start(const Words& words) {
    job_ = std::make_unique<BackgroundCommand>(cluster_->as_user(words));
  }

  /// Until the first steps of so many ranks have been saved.
  bool await_pause(int ranks) { return await_allreduces(result_, 3 * ranks); }

  Outcome finish() {
    write_file(home() / "go", "");
    return job_->wait();
  }

  pid_t agent_on(const std::string& node) {
    for (const pid_t pid : processes_with("HOME=" + home().string())) {
      if (program_of(pid).starts_with("laggard-agent") &&
          variable_of(pid, "SLURMD_NODENAME") == node) {
        return pid;
      }
    }
    throw std::runtime_error("there is no agent on " + node);
  }

  /// Checks a finished job of which every rank was served, by a tree that worked.
  static void expect_whole(const Outcome& outcome, const std::filesystem::path& result, int nodes,
                           int allreduces) {
    const nlohmann::json report = json_report(result);
    ASSERT_EQ(count_allreduces(report), allreduces) << outcome;
    EXPECT_EQ(report["job"]["nodes"], nodes);
    EXPECT_THAT(report["notices"].dump(), testing::Not(testing::ContainsRegex("missing|agent")));
    EXPECT_THAT(read_file(result / "agents.log") + outcome.err,
                testing::Not(testing::ContainsRegex("alone|by itself")));
  }

  int nodes_ = 0;
  std::unique_ptr<Cluster> cluster_;
  std::filesystem::path result_;
  std::unique_ptr<BackgroundCommand> job_;
};

}  // namespace laggard::test
