#include "agent/main/world.hpp"

namespace laggard {

std::unique_ptr<Transport> join_agents(const Plan& /*plan*/, int /*stop_signals*/) {
  return std::make_unique<LoneTransport>();
}

void leave_agents() {}

}  // namespace laggard
