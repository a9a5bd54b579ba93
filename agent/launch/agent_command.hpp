#pragma once

#include <optional>
#include <string>

#include "agent/config/plan.pb.h"
#include "agent/launch/launch_line.hpp"
#include "agent/launch/placement.hpp"
#include "agent/launch/preload.hpp"

namespace laggard {

/// For Laggard's own processes: without what would tie them to the job's step or its MPI.
Environment helper_environment(Environment environment);

struct SlurmMpi {
  std::string flavour;
  std::string plugin;
};

/// An MPI library that agents were built for and that this Slurm can start.
std::optional<SlurmMpi> choose_slurm_mpi(const Plan& plan, const Environment& environment);

/// Starts an agent on each node. Without MPI, each saves only its own node's share.
Command agent_command(const Plan& plan, const Placement& placement, const LaunchLine& line,
                      const Environment& environment, bool use_mpi);

}  // namespace laggard
