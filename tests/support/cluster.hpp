#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "tests/support/command.hpp"
#include "tests/support/files.hpp"

namespace laggard::test {

/// A Slurm cluster of its own (tests/cluster/cluster) with the login node "head" and the nodes n1,
/// n2, ... of 4 CPUs each. All that runs on it ends with it.
class Cluster {
 public:
  /// The reason to skip a test, if there is one.
  static std::optional<std::string> why_unavailable();

  /// `configuration` holds more lines for slurm.conf. Throws if the cluster does not come up.
  explicit Cluster(int nodes = 4, const std::string& configuration = "");
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  ~Cluster();

  /// The working folder of all commands, which "jobuser" owns and all nodes share.
  [[nodiscard]] std::filesystem::path home() const { return state_ / "home"; }

  /// The words that run a command on the cluster, as "jobuser", "otheruser" or "root".
  [[nodiscard]] Words as(const std::string& user, const Words& command,
                         const std::string& node = "head") const;
  [[nodiscard]] Words as_user(const Words& command) const { return as("jobuser", command); }

 private:
  TemporaryFolder state_;
  BackgroundCommand server_;
};

/// srun's words, up to the program.
Words srun(int nodes, int ranks, std::string_view flavour = "openmpi");

/// The words of an mpirun that starts a rank for each entry of "n1,n2", as if by ssh.
Words mpirun_on(const std::string& hosts, std::string_view flavour = "openmpi");

}  // namespace laggard::test

#define LAGGARD_SKIP_WITHOUT_CLUSTER()                                 \
  if (const auto reason = laggard::test::Cluster::why_unavailable()) { \
    GTEST_SKIP() << *reason;                                           \
  }
