#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>

#include "agent/launch/launch_line.hpp"
#include "agent/launch/slurm.hpp"

namespace laggard {

/// Where agents are needed. With neither Slurm's nodes nor hosts, that is here alone.
struct Placement {
  std::optional<slurm::Nodes> slurm;
  Words hosts;

  [[nodiscard]] int count_nodes() const;
};

/// Finds out where a launcher that has been started puts its ranks.
class PlacementFinder {
 public:
  PlacementFinder(LaunchLine line, pid_t launcher, std::string run_id, Environment environment);

  /// Nothing as long as it is too early to tell, or to start agents.
  std::optional<Placement> look();

 private:
  LaunchLine line_;
  std::string run_id_;
  Environment environment_;
  slurm::StepFinder steps_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
};

/// Here, if these nodes are just this one.
Placement place_on(const slurm::Nodes& nodes);

}  // namespace laggard
