#pragma once

#include <sys/types.h>

#include <ctime>
#include <optional>
#include <set>
#include <string>

#include "agent/system/environment.hpp"

namespace laggard::slurm {

struct Nodes {
  std::string job;
  std::string step;  ///< empty for a whole allocation
  std::string list;  ///< as Slurm writes it: "n[1-4]"
  int count = 0;
};

/// The allocation that this process runs in.
std::optional<Nodes> allocation();

/// The step of which this process is one of several tasks, as in `srun laggard run ./app`.
std::optional<Nodes> enclosing_step();

/// Asks the controller for the step that a process or one of its descendants has started.
class StepFinder {
 public:
  StepFinder(pid_t launcher, Environment environment);
  std::optional<Nodes> look();

 private:
  pid_t launcher_;
  Environment environment_;
  std::time_t since_ = std::time(nullptr);
  std::set<std::string> others_;
};

/// The values that `srun --mpi` takes; none if srun does not answer.
Words mpi_plugins(const Environment& environment);

/// Why Slurm ended the job, as a sentence; empty if it has not.
std::string describe_ending(const std::string& job, const Environment& environment);

}  // namespace laggard::slurm
