#pragma once

#include <memory>

#include "agent/config/plan.pb.h"
#include "reducer/tree/transport.hpp"

// Each agent program links one of lone_world.cpp and mpi_world.cpp.
namespace laggard {

/// `stop_signals` becomes readable when the agent is told to end.
std::unique_ptr<Transport> join_agents(const Plan& plan, int stop_signals);

/// May end the process, with success.
void leave_agents();

}  // namespace laggard
