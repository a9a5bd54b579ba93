#include "agent/node/node_agent.hpp"

#include <poll.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "agent/node/node_host.hpp"
#include "exporters/metrics/metrics_server.hpp"
#include "reducer/node/reducer.hpp"
#include "sampler/segment/ticks.hpp"

namespace laggard {
namespace {

/// Returns whether the descriptor woke it. A signal ends the sleep too.
bool sleep_on(int descriptor, Nanos duration) {
  constexpr Nanos kNanosPerSecond = 1'000'000'000;
  pollfd watched{descriptor, POLLIN, 0};
  const timespec timeout{duration / kNanosPerSecond, duration % kNanosPerSecond};
  return ppoll(&watched, 1, &timeout, nullptr) > 0;
}

// While it waits for a clock probe, the other agent may need this very core.
constexpr Nanos kLongestSpin = 100'000;

}  // namespace

void run_node_agent(const AgentOptions& options, Transport& transport,
                    const std::atomic<bool>& stop) {
  Names names;
  NodeReader reader(options.run_id, names, options.runtime_table);
  NodeHost host(options, transport, reader);
  Reducer reducer({options.job, host.name(), options.fan_out, ticks::kMaxLevel}, host, transport,
                  names);
  reducer.poll();
  reader.discover();

  std::mutex reducer_mutex;
  std::optional<MetricsServer> metrics;
  if (transport.self() == 0 && host.is_in_whole_tree()) {
    metrics.emplace(
        MetricsOptions{options.output, options.job.id(), options.listen, options.metrics_path,
                       options.targets_dir, options.targets_group},
        [&](const auto& visit) {
          const std::scoped_lock lock(reducer_mutex);
          if (reducer.live_profile().totals().ranks() > 0) {
            visit(reducer.live_profile());
          }
        });
    std::ranges::for_each(metrics->problems(), print_for_user);
  }

  Nanos awake_since = 0;
  Nanos next_look = 0;
  for (;;) {
    std::unique_lock lock(reducer_mutex);
    if (stop) {
      reducer.request_stop();
    }
    const Nanos pause = reducer.poll();
    if (reducer.is_finished() && !transport.is_busy()) {
      return;
    }
    lock.unlock();
    const Nanos now = host.local_time();
    if (pause == 0 && now - awake_since < kLongestSpin) {
      continue;
    }
    if (pause > 0 && now >= next_look) {
      next_look = now + reader.look_at_blocked_threads();
    }
    const Nanos wake_at = std::min(now + pause, next_look);
    if (sleep_on(reader.wake_descriptor(), std::max<Nanos>(wake_at - host.local_time(), 1))) {
      reader.discover();
    }
    awake_since = host.local_time();
  }
}

}  // namespace laggard
