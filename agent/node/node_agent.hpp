#pragma once

#include <atomic>
#include <filesystem>
#include <string>

#include "reducer/model/profile.pb.h"

namespace laggard {

class Transport;

struct AgentOptions {
  std::string run_id;
  std::filesystem::path output;
  Job job;             ///< with the interval, the sample rate and the counters
  std::string listen;  ///< HOST:PORT; empty for the default
  std::string metrics_path;
  std::filesystem::path targets_dir;
  std::string targets_group;
  std::filesystem::path runtime_table;
  bool kill_on_deadlock = false;
  int fan_out = 16;
  long memory_limit_mb = 400;
};

/// Serves one node until the job's ranks are gone, or until `stop` is set on this agent or on one
/// above it. By then it has saved its shard and removed the node's segments, and the root has
/// saved the merged result. It never blocks on another agent.
void run_node_agent(const AgentOptions& options, Transport& transport,
                    const std::atomic<bool>& stop);

}  // namespace laggard
