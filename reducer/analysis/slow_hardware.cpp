#include <fmt/format.h>

#include <string_view>

#include "reducer/analysis/diagnosis.hpp"
#include "reducer/analysis/figures.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

// A node is examined when its ranks are outside MPI for this much longer than the others.
constexpr double kSlowFactor = 1.1;
constexpr std::size_t kNodesExamined = 4;
// A symptom explains a slowdown when it accounts for at least this part of it.
constexpr double kExplainedPart = 0.6;
// Functions with less of the useful time than this are too noisy to compare.
constexpr double kMajorFunctionShare = 0.05;
constexpr double kPreemptedShare = 0.1;
// In shorter runs, one time slice given to another process is already a large share.
constexpr double kLeastPreemptedSeconds = 0.2;

// Means over the ranks of one node, or of all the others.
struct NodeMeans {
  double useful_seconds = 0;
  double preempted_seconds = 0;
  std::optional<double> ipc;
};

struct Suspect {
  std::string host;
  RankSet ranks;  ///< of a live profile's nodes, only the lowest is known
  double rank_count = 0;
  NodeMeans node;
  NodeMeans others{};

  [[nodiscard]] double slowdown() const {
    return share_of(node.useful_seconds, others.useful_seconds);
  }
};

std::vector<Suspect> list_nodes(const Profile& profile, const Analysis& analysis) {
  std::vector<Suspect> nodes;
  for (const NodeSummary& node : analysis.nodes) {
    nodes.push_back({node.host,
                     node.ranks,
                     static_cast<double>(node.ranks.size()),
                     {node.mean_useful_seconds, node.mean_preempted_seconds, node.ipc}});
  }
  if (nodes.empty()) {
    for (const Outlier& node : profile.totals().busiest_nodes()) {
      nodes.push_back({node.host(),
                       {static_cast<RankId>(node.rank())},
                       share_of(analysis.job.ranks_reporting, analysis.job.nodes_reporting),
                       {node.useful_seconds(), node.preempted_seconds(),
                        ipc_of(counters_of(node.counters(), profile), analysis.job.counters)}});
    }
  }
  return nodes;
}

NodeMeans means_without(const Suspect& suspect, const Analysis& analysis) {
  const double others = analysis.job.ranks_reporting - suspect.rank_count;
  const double node_seconds = suspect.node.useful_seconds * suspect.rank_count;
  const double all_seconds = analysis.time.useful_seconds.sum;
  NodeMeans means{
      .useful_seconds = share_of(all_seconds - node_seconds, others),
      .preempted_seconds = share_of(
          analysis.time.preempted_seconds - suspect.node.preempted_seconds * suspect.rank_count,
          others),
      .ipc = {}};
  if (analysis.ipc && suspect.node.ipc) {  // cycles go with time
    means.ipc = share_of(*analysis.ipc * all_seconds - *suspect.node.ipc * node_seconds,
                         all_seconds - node_seconds);
  }
  return means;
}

std::vector<Suspect> list_suspects(const Profile& profile, const Analysis& analysis) {
  std::vector<Suspect> suspects = list_nodes(profile, analysis);
  for (Suspect& suspect : suspects) {
    suspect.others = means_without(suspect, analysis);
  }
  std::erase_if(suspects, [](const Suspect& suspect) { return suspect.slowdown() < kSlowFactor; });
  sort_largest_first(suspects, &Suspect::slowdown);
  suspects.resize(std::min(suspects.size(), kNodesExamined));
  return suspects;
}

bool explains(double factor, const Suspect& suspect) {
  return factor - 1 >= kExplainedPart * (suspect.slowdown() - 1);
}

// How many major functions there are, if every one of them is slower on each rank of the node.
std::size_t count_uniformly_slow(const Profile& profile, const Analysis& analysis,
                                 const Suspect& suspect) {
  std::size_t slow = 0;
  for (const FunctionSummary& function : analysis.functions) {
    if (!(function.self_seconds.sum >= kMajorFunctionShare * analysis.time.useful_seconds.sum)) {
      break;
    }
    double on_node = 0;
    for (const Rank& rank : profile.ranks()) {
      if (rank.host() != suspect.host) {
        continue;
      }
      const auto row = std::ranges::find(rank.functions(), function.id, &RankFunction::function);
      on_node += row == rank.functions().end() ? 0 : row->seconds();
      if (!explains(rank.useful_seconds() / suspect.others.useful_seconds, suspect)) {
        return 0;
      }
    }
    const double elsewhere = share_of(function.self_seconds.sum - on_node,
                                      analysis.job.ranks_reporting - suspect.rank_count);
    if (!explains(share_of(on_node / suspect.rank_count, elsewhere), suspect)) {
      return 0;
    }
    ++slow;
  }
  return slow;
}

// At the same IPC, a longer time is either more instructions or a slower clock.
bool has_more_instructions(const Analysis& analysis, const Suspect& suspect) {
  const std::optional<double> all = instructions_in(analysis.counters, analysis.job.counters);
  double on_node = 0;
  for (const RankSummary& rank : analysis.ranks) {
    if (rank.host == suspect.host) {
      on_node += instructions_in(rank.counters, analysis.job.counters).value_or(0);
    }
  }
  const double elsewhere =
      share_of(all.value_or(0) - on_node, analysis.job.ranks_reporting - suspect.rank_count);
  return explains(share_of(on_node / suspect.rank_count, elsewhere), suspect);
}

Finding slow_node_finding(const Suspect& suspect, const Analysis& analysis, std::string_view how,
                          std::string evidence, std::string advice) {
  const double cost = (suspect.node.useful_seconds - suspect.others.useful_seconds) *
                      (analysis.job.ranks_reporting - suspect.rank_count);
  const WaitSeconds& waits = analysis.time.waits;
  const double lost = std::min(cost, analysis.job.waits_measured ? waits.total : cost);
  const double elapsed = analysis.job.elapsed_seconds;
  const double saved = share_of(lost, analysis.job.ranks_reporting - suspect.rank_count);
  return {.kind = "slow_node",
          .ranks = suspect.ranks,
          .message = fmt::format("Node {} {}: its ranks take {:.1f}x as long as the others.",
                                 suspect.host, how, suspect.slowdown()),
          .cost_seconds = lost,
          .error_seconds = waits.error,
          .evidence = {std::move(evidence)},
          .advice = std::move(advice),
          .prediction =
              fmt::format("A node as fast as the others would cut the run from {} to about {}.",
                          format_seconds(elapsed), format_seconds(elapsed - saved)),
          .host = suspect.host};
}

void examine_node(const Profile& profile, const Analysis& analysis, const Suspect& suspect,
                  SlowHardware& hardware) {
  const NodeMeans& node = suspect.node;
  const NodeMeans& others = suspect.others;
  const double preempted = node.preempted_seconds - others.preempted_seconds;
  if (preempted >= kLeastPreemptedSeconds &&
      explains(1 + preempted / others.useful_seconds, suspect)) {
    hardware.findings.push_back(slow_node_finding(
        suspect, analysis, "gives its CPUs to other processes",
        fmt::format("Its ranks were kept from a CPU for {} each, and the others for {}.",
                    format_seconds(node.preempted_seconds),
                    format_seconds(others.preempted_seconds)),
        "Look for stray processes on it, and check that its ranks are pinned to separate cores."));
  } else if (node.ipc && others.ipc && explains(share_of(*others.ipc, *node.ipc), suspect)) {
    hardware.findings.push_back(slow_node_finding(
        suspect, analysis, "is slow",
        fmt::format("It has no more work, but runs {:.2f} instructions a cycle against {:.2f}.",
                    *node.ipc, *others.ipc),
        "Leave the node out of the next run, and have its memory and settings checked."));
    hardware.on_slow_cores.insert(hardware.on_slow_cores.end(), suspect.ranks.begin(),
                                  suspect.ranks.end());
  } else if (const std::size_t slow = count_uniformly_slow(profile, analysis, suspect);
             slow >= 2 && !has_more_instructions(analysis, suspect)) {
    hardware.findings.push_back(slow_node_finding(
        suspect, analysis, "may be slow",
        fmt::format("All {} major functions are slower on every one of its ranks, as they would "
                    "also be if those ranks had more of all the work.",
                    slow),
        "Run again without this node: if the delay stays with the same ranks, it is their work."));
  }
}

struct Preempted {
  RankId rank = 0;
  double seconds = 0;
};

std::vector<Preempted> list_preempted(const Profile& profile, const Analysis& analysis) {
  std::vector<Preempted> ranks;
  for (const RankSummary& rank : analysis.ranks) {
    ranks.push_back({rank.rank, rank.preempted_seconds});
  }
  if (ranks.empty()) {
    for (const Outlier& rank : profile.totals().busiest_ranks()) {
      ranks.push_back({static_cast<RankId>(rank.rank()), rank.preempted_seconds()});
    }
  }
  const double limit =
      std::max(kPreemptedShare * analysis.job.elapsed_seconds, kLeastPreemptedSeconds);
  std::erase_if(ranks, [&](const Preempted& rank) { return !(rank.seconds >= limit); });
  return ranks;
}

void examine_preemption(const ProfileIndex& index, const Analysis& analysis,
                        SlowHardware& hardware) {
  std::vector<Preempted> preempted = list_preempted(index.profile(), analysis);
  for (const Finding& node : hardware.findings) {
    std::erase_if(preempted,
                  [&](const Preempted& rank) { return index.host_of(rank.rank) == node.host; });
  }
  if (preempted.empty()) {
    return;
  }
  Finding finding{.kind = "cpu_contention",
                  .advice =
                      "Run no more ranks and threads than there are cores, pin them, and look for "
                      "other processes on the node."};
  for (const Preempted& rank : preempted) {
    finding.ranks.push_back(rank.rank);
    finding.cost_seconds += rank.seconds;
  }
  const double share = share_of(finding.cost_seconds / static_cast<double>(preempted.size()),
                                analysis.job.elapsed_seconds);
  // When all suffer alike, none is at fault.
  if (2 * preempted.size() > analysis.job.ranks_reporting) {
    finding.ranks.clear();
  }
  finding.message = fmt::format(
      "{} had no CPU to run on for {} of the run.",
      finding.ranks.empty() ? "The ranks" : capitalised(name_ranks_and_hosts(index, finding.ranks)),
      format_percent(std::min(1.0, share)));
  finding.evidence = {"The kernel gave the CPU to another rank, thread or process meanwhile."};
  // Its price is the waiting that no function accounts for, since lost time has no samples, and
  // what only looks like transfer.
  double unexplained =
      analysis.time.waits.total - analysis.blame.minor_seconds + preempted_transfer(analysis.time);
  for (const CauseSummary& cause : analysis.blame.causes) {
    unexplained -= cause.caused_wait_seconds;
  }
  finding.cost_seconds =
      std::max(0.0, std::min(unexplained, finding.cost_seconds * analysis.job.ranks_reporting));
  finding.error_seconds = analysis.time.waits.error;
  if (finding.cost_seconds < kRealShare * analysis.time.core_seconds) {
    finding.severity = Severity::kNote;
  }
  hardware.findings.push_back(std::move(finding));
}

}  // namespace

SlowHardware find_slow_hardware(const ProfileIndex& index, const Analysis& analysis) {
  SlowHardware hardware;
  for (const Suspect& suspect : list_suspects(index.profile(), analysis)) {
    examine_node(index.profile(), analysis, suspect, hardware);
  }
  std::erase_if(hardware.findings, [&](const Finding& finding) {
    return !(finding.cost_seconds >= std::max(kRealShare * analysis.time.core_seconds,
                                              kErrorsBeyondNoise * finding.error_seconds));
  });
  std::ranges::sort(hardware.on_slow_cores);
  examine_preemption(index, analysis, hardware);
  return hardware;
}

}  // namespace laggard
