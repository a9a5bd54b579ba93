// The real reducer on many simulated nodes: what the root and an edge of the tree have to bear.

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <exception>
#include <span>
#include <string>

#include "tests/simulation/blame_share.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/simulation/patterns.hpp"

namespace laggard::simulation {
namespace {

double heap_megabytes() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / 1e6;
}

void measure(const std::string& pattern, int nodes, int ranks, double seconds) {
  const PlantedProgram planted = planted_program(pattern, ranks);
  SimulatedCluster cluster(planted.program, {.nodes = nodes, .full_node_ranks = 128});
  for (int node = 0; node < nodes; ++node) {
    cluster.node(node).keeps_shard = false;
  }
  // The first half lets the tick rate settle and the names spread.
  cluster.run_for(seconds / 2);
  for (int node = 0; node < nodes; ++node) {
    cluster.usage(node) = {};
  }
  cluster.run_for(seconds / 2);

  std::uint64_t edge_bytes = 0;
  for (int node = 1; node < nodes; ++node) {
    edge_bytes = std::max(edge_bytes, cluster.usage(node).bytes_to_parent);
  }
  const double per_second = 2 / seconds;
  const Profile& live = cluster.live_profile();
  const AgentUsage& root = cluster.usage(0);
  fmt::print(
      "{:14} {:4} nodes, {} ranks:  root {:.2f}% of a core, {:.0f} messages/s, {:.0f} wake-ups/s;  "
      "busiest "
      "edge {:.0f} kB/s;  live within {:.2f} s;  {:.0f} ticks/s;  culprit holds "
      "{:.0f}%",
      pattern, nodes, ranks, 100 * root.cpu_seconds * per_second, root.messages * per_second,
      root.wake_ups * per_second, edge_bytes * per_second / 1e3,
      1 + to_seconds(cluster.node(0).longest_live_delay), live.totals().ticks_per_second(),
      100 * blame_share(live, kPlantedFunction, planted.culprit));
  const double with_root = heap_megabytes();
  cluster.remove_agent(0);
  fmt::print(";  root {:.0f} MB\n", with_root - heap_megabytes());
}

}  // namespace
}  // namespace laggard::simulation

int main(int argc, char** argv) try {
  const std::span words(argv, argc);
  if (argc != 5) {
    fmt::print(stderr, "usage: scale_simulated PATTERN NODES RANKS SECONDS\n");
    return 2;
  }
  laggard::simulation::measure(words[1], std::stoi(words[2]), std::stoi(words[3]),
                               std::stod(words[4]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "scale_simulated: %s\n", error.what());
  return 1;
}
