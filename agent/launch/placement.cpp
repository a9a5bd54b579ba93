#include "agent/launch/placement.hpp"

#include <algorithm>
#include <utility>

#include "agent/system/segments.hpp"

namespace laggard {
namespace {

// An mpirun that has made no step by then is not going to.
constexpr std::chrono::seconds kStepPatience{3};

bool is_only_this_node(const slurm::Nodes& nodes) {
  return nodes.count == 1 && nodes.list == variable("SLURMD_NODENAME");
}

}  // namespace

int Placement::count_nodes() const {
  return slurm ? slurm->count : std::max(1, static_cast<int>(hosts.size()));
}

Placement place_on(const slurm::Nodes& nodes) {
  return is_only_this_node(nodes) ? Placement{} : Placement{.slurm = nodes, .hosts = {}};
}

PlacementFinder::PlacementFinder(LaunchLine line, pid_t launcher, std::string run_id,
                                 Environment environment)
    : line_(std::move(line)),
      run_id_(std::move(run_id)),
      environment_(std::move(environment)),
      steps_(launcher, environment_) {}

std::optional<Placement> PlacementFinder::look() {
  const std::optional<slurm::Nodes> allocation = slurm::allocation();
  if (allocation && is_only_this_node(*allocation)) {
    return Placement{};
  }
  if (line_.launcher == Launcher::kSrun) {
    const std::optional<slurm::Nodes> step = steps_.look();
    return step ? std::optional(place_on(*step)) : std::nullopt;
  }
  if (!allocation) {
    return Placement{.slurm = std::nullopt, .hosts = remote_hosts(line_, environment_)};
  }
  // The job's step comes first, so that it has the number that it would have without Laggard.
  const bool has_started = has_segments(run_id_) || steps_.look() ||
                           std::chrono::steady_clock::now() - started_ > kStepPatience;
  return has_started ? std::optional(place_on(*allocation)) : std::nullopt;
}

}  // namespace laggard
