#pragma once

#include <filesystem>
#include <string>
#include <utility>

namespace laggard {

/// Where Laggard's parts are.
class Installation {
 public:
  explicit Installation(std::filesystem::path prefix) : prefix_(std::move(prefix)) {}

  /// That of the running `laggard` command, wherever it has been moved.
  static Installation of_this_command() {
    return Installation(
        std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path());
  }

  [[nodiscard]] const std::filesystem::path& prefix() const { return prefix_; }
  [[nodiscard]] std::filesystem::path command() const { return prefix_ / "bin/laggard"; }
  [[nodiscard]] std::filesystem::path sampler() const {
    return prefix_ / "lib/laggard/liblaggard.so";
  }
  [[nodiscard]] std::filesystem::path interceptor() const {
    return prefix_ / "lib/laggard/liblaggard-intercept.so";
  }
  [[nodiscard]] std::filesystem::path runtime_table() const {
    return prefix_ / "share/laggard/runtimes.toml";
  }
  /// With no flavour, the agent that needs no MPI.
  [[nodiscard]] std::filesystem::path agent(const std::string& flavour = "") const {
    return prefix_ / "libexec/laggard" / ("laggard-agent" + (flavour.empty() ? "" : "-" + flavour));
  }

 private:
  std::filesystem::path prefix_;
};

}  // namespace laggard
