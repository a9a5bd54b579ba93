#pragma once

#include "agent/config/plan.pb.h"
#include "agent/launch/launch_line.hpp"
#include "agent/system/environment.hpp"

namespace laggard {

struct Command {
  Words words;
  Environment environment;
};

/// LD_PRELOAD has no way to quote its separators.
bool can_be_preloaded(const std::filesystem::path& library);

/// Takes out what an enclosing `laggard run` put in.
Environment without_laggard(Environment environment);

/// The user's command, changed just enough for the sampler and its instructions to reach each rank.
Command with_sampler(const LaunchLine& line, const Plan& plan, const Environment& environment);

/// Makes each launcher that the command starts a run of its own, under this plan.
void add_interceptor(Command& command, const Plan& plan);

/// Makes Open MPI's mpirun pass these variables to other hosts.
void export_through_open_mpi(Command& command, const Words& names);

}  // namespace laggard
