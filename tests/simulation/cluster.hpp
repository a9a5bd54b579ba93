#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "reducer/node/reducer.hpp"
#include "tests/simulation/simulated_node.hpp"

namespace laggard::simulation {

struct ClusterSetup {
  int nodes = 1;
  int fan_out = 16;
  Nanos clock_offset = 0;  ///< times the node's number modulo 8, as is the drift
  double clock_drift = 0;
  /// If set, the root and its children have this many ranks each. The other nodes share the rest,
  /// with fewer samples and call paths, so that thousands of them fit one machine.
  std::uint32_t full_node_ranks = 0;
};

struct AgentUsage {
  double cpu_seconds = 0;
  std::uint64_t bytes_to_parent = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t messages = 0;  ///< sent and received
  std::uint64_t wake_ups = 0;
};

ReducerSettings settings_for(int node, int fan_out);

/// Real reducers on simulated nodes, in one process and on simulated time.
class SimulatedCluster {
 public:
  SimulatedCluster(Program program, const ClusterSetup& setup);
  ~SimulatedCluster();
  SimulatedCluster(const SimulatedCluster&) = delete;
  SimulatedCluster& operator=(const SimulatedCluster&) = delete;

  void run_for(double seconds);
  /// Ends the ranks, stops the root, or each agent, and runs until those that are awake have
  /// finished.
  void finish(bool signal_all = false);
  /// A frozen agent does nothing, and its messages wait.
  void set_frozen(int node, bool is_frozen);

  /// Frees its reducer, to tell how much memory that held.
  void remove_agent(int node);

  [[nodiscard]] SimulatedNode& node(int index);
  [[nodiscard]] AgentUsage& usage(int index);
  [[nodiscard]] const Profile& live_profile() const;
  [[nodiscard]] const WaitSeconds& true_waits(RankId rank);

 private:
  class Agent;

  void run_until(Nanos end);

  Nanos now_;
  Course course_;
  std::vector<std::unique_ptr<Agent>> agents_;
};

}  // namespace laggard::simulation
