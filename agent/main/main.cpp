#include <sys/stat.h>
#include <unistd.h>

#include <exception>
#include <fstream>

#include "agent/config/plan.hpp"
#include "agent/main/stop_watcher.hpp"
#include "agent/main/world.hpp"
#include "agent/node/node_agent.hpp"
#include "agent/system/installation.hpp"
#include "agent/system/segments.hpp"

namespace laggard {
namespace {

using namespace std::chrono_literals;

AgentOptions options_of(const Plan& plan) {
  return {.run_id = plan.run_id(),
          .output = plan.output(),
          .job = plan.job(),
          .listen = plan.listen(),
          .metrics_path = plan.metrics_path(),
          .targets_dir = plan.targets_dir(),
          .targets_group = plan.targets_group(),
          .runtime_table = plan.runtime_table(),
          .kill_on_deadlock = plan.kill_on_deadlock(),
          .fan_out = plan.fan_out(),
          .memory_limit_mb = plan.agent_memory_mb()};
}

bool has_outlived_launcher(const Plan& plan, const StopWatcher& watcher) {
  // A launcher that is killed with its step takes along the srun that would have ended our input.
  if (plan.runs_in_task()) {
    watcher.wait_for_stop(2s);
  }
  return !watcher.heard_goodbye() && (watcher.stop() || plan.runs_in_task());
}

void serve(const Plan& plan) {
  umask(S_IRWXG | S_IRWXO);
  // When the job reaches its memory limit, the kernel is to take the agent and not a rank.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const Descriptor stop_signals = trap_signals();
  const std::unique_ptr<Transport> transport = join_agents(plan, stop_signals.get());
  const StopWatcher watcher(stop_signals.get());
  run_node_agent(options_of(plan), *transport, watcher.stop());
  remove_segments(plan.run_id());

  const bool is_root =
      transport->self() == 0 && transport->size() == static_cast<int>(plan.job().expected_nodes());
  if (is_root && has_outlived_launcher(plan, watcher)) {
    Helper({Installation(plan.prefix()).command(), kConcludeCommand}, current_environment(),
           {.err = STDERR_FILENO})
        .wait_for(20s);
  }
}

}  // namespace
}  // namespace laggard

int main() {
  try {
    laggard::serve(laggard::inherited_plan());
    laggard::leave_agents();
    return 0;
  } catch (const std::exception& error) {
    laggard::tell(error.what());
    return 1;
  }
}
