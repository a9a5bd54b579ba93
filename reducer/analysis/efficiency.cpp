#include "reducer/analysis/efficiency.hpp"

#include <numeric>
#include <string_view>
#include <unordered_map>

#include "reducer/analysis/figures.hpp"

namespace laggard {
namespace {

struct UsefulShares {
  double mean = 0;
  double max = 0;
  double max_node = 0;
};

// All of a rank's time between the job's start and end is either useful or in MPI, so the rest of
// MPI_Init and the wait in MPI_Finalize are added to what the wrappers timed.
std::vector<PartnerSummary> summarise_partners(
    const google::protobuf::RepeatedPtrField<Partner>& rows) {
  std::vector<PartnerSummary> partners;
  partners.reserve(rows.size());
  for (const Partner& row : rows) {
    partners.push_back({row.rank(), row.messages(), row.bytes()});
  }
  return partners;
}

RankSummary summarise_rank(const Rank& rank, const Profile& profile, const JobSummary& job) {
  const Totals& totals = profile.totals();
  RankSummary summary{
      .rank = static_cast<RankId>(rank.rank()),
      .host = rank.host(),
      .state = rank.state(),
      .useful_seconds = rank.useful_seconds(),
      .mpi_seconds =
          rank.mpi_seconds() + std::max(0.0, seconds_between(totals.start_ns(), rank.start_ns())),
      .runtime_seconds = rank.runtime_seconds(),
      .waits = wait_seconds_of(rank.waits()),
      .preempted_seconds = rank.preempted_seconds(),
      .blocked_seconds = rank.blocked_seconds(),
      .counters = counters_of(rank.counters(), profile),
      .ipc = {},
      .sent_to = summarise_partners(rank.sent_to()),
      .got_from = summarise_partners(rank.got_from())};
  summary.ipc = ipc_of(summary.counters, job.counters);
  if (rank.state() == Rank::FINALIZED) {
    const double at_finalize = std::max(0.0, seconds_between(rank.end_ns(), totals.end_ns()));
    set_wait(summary.waits, WAIT_AT_FINALIZE, at_finalize);
    summary.mpi_seconds += at_finalize;
  }
  return summary;
}

std::vector<RankSummary> summarise_ranks(const Profile& profile, const JobSummary& job) {
  std::unordered_map<std::uint32_t, const Culprit*> culprits(profile.culprits_size());
  for (const Culprit& culprit : profile.culprits()) {
    culprits.emplace(culprit.rank(), &culprit);
  }
  std::vector<RankSummary> ranks;
  ranks.reserve(profile.ranks_size());
  for (const Rank& rank : profile.ranks()) {
    RankSummary& summary = ranks.emplace_back(summarise_rank(rank, profile, job));
    if (const auto found = culprits.find(rank.rank()); found != culprits.end()) {
      summary.propagated_wait_seconds = found->second->propagated_seconds();
      summary.caused_wait_seconds =
          found->second->direct_seconds() + summary.propagated_wait_seconds;
    }
  }
  return ranks;
}

// Of the time for which the rank was seen, since shards end at different times and ranks can die.
double useful_share_of(const RankSummary& rank) {
  return share_of(rank.useful_seconds,
                  rank.useful_seconds + rank.mpi_seconds + rank.runtime_seconds);
}

NodeSummary summarise_node(std::span<const RankSummary* const> ranks, const JobSummary& job) {
  NodeSummary node;
  node.host = ranks.front()->host;
  const auto count = static_cast<double>(ranks.size());
  CounterValues counters(job.counters.size());
  for (const RankSummary* rank : ranks) {
    node.ranks.push_back(rank->rank);
    node.mean_useful_seconds += rank->useful_seconds / count;
    node.useful_share += useful_share_of(*rank) / count;
    node.mean_preempted_seconds += rank->preempted_seconds / count;
    for (std::size_t at = 0; at < counters.size(); ++at) {
      if (const std::optional<double>& value = rank->counters[at]) {
        counters[at] = counters[at].value_or(0) + *value;
      }
    }
  }
  node.ipc = ipc_of(counters, job.counters);
  return node;
}

std::vector<NodeSummary> summarise_nodes(const Profile& profile, const Analysis& analysis) {
  std::unordered_map<std::string_view, std::size_t> position_of_host;
  std::vector<std::vector<const RankSummary*>> members;
  for (const RankSummary& rank : analysis.ranks) {
    const std::size_t at = position_of_host.try_emplace(rank.host, members.size()).first->second;
    members.resize(position_of_host.size());
    members[at].push_back(&rank);
  }
  std::vector<NodeSummary> nodes;
  nodes.reserve(members.size());
  for (const auto& ranks : members) {
    nodes.push_back(summarise_node(ranks, analysis.job));
  }
  for (const Node& agent : profile.nodes()) {
    if (const auto found = position_of_host.find(agent.host()); found != position_of_host.end()) {
      nodes[found->second].agent_cpu_seconds = agent.agent_cpu_seconds();
      nodes[found->second].agent_peak_bytes = agent.agent_peak_bytes();
    }
  }
  return nodes;
}

bool has_every_rank(const Analysis& analysis) {
  return !analysis.ranks.empty() && analysis.ranks.size() == analysis.job.ranks_reporting;
}

TimeSplit split_time(const Totals& totals, const Analysis& analysis) {
  TimeSplit time{.useful_seconds = range_of(totals.useful_seconds(), totals.ranks()),
                 .waits = wait_seconds_of(totals.waits()),
                 .runtime_seconds = totals.runtime_seconds(),
                 .preempted_seconds = totals.preempted_seconds()};
  if (has_every_rank(analysis)) {
    double at_finalize = 0;
    for (const RankSummary& rank : analysis.ranks) {
      time.mpi_seconds += rank.mpi_seconds;
      at_finalize += rank.waits.by_kind[WAIT_AT_FINALIZE];
    }
    set_wait(time.waits, WAIT_AT_FINALIZE, at_finalize);
  } else {
    time.mpi_seconds = totals.mpi_seconds().sum() + time.waits.by_kind[WAIT_AT_FINALIZE];
  }
  time.core_seconds = time.useful_seconds.sum + time.mpi_seconds + time.runtime_seconds;
  time.transfer_seconds =
      std::max(0.0, time.mpi_seconds - time.waits.total - time.waits.unattributed);
  return time;
}

UsefulShares useful_shares(const Totals& totals, const Analysis& analysis) {
  if (!has_every_rank(analysis)) {
    const double seen = share_of(analysis.time.core_seconds, totals.ranks());
    return {.mean = share_of(analysis.time.useful_seconds.mean, seen),
            .max = share_of(analysis.time.useful_seconds.max, seen),
            .max_node = share_of(totals.node_useful_seconds().max(), seen)};
  }
  UsefulShares shares;
  for (const RankSummary& rank : analysis.ranks) {
    shares.mean += useful_share_of(rank) / static_cast<double>(analysis.ranks.size());
    shares.max = std::max(shares.max, useful_share_of(rank));
  }
  for (const NodeSummary& node : analysis.nodes) {
    shares.max_node = std::max(shares.max_node, node.useful_share);
  }
  return shares;
}

void add_efficiency(const Totals& totals, Analysis& analysis) {
  if (!(analysis.time.core_seconds > 0)) {
    return;
  }
  const UsefulShares shares = useful_shares(totals, analysis);
  Efficiency& efficiency = analysis.efficiency;
  efficiency = efficiency_of(shares.mean, shares.max);
  if (shares.max_node > 0 && shares.max > 0) {
    efficiency.load_balance_between_nodes = std::min(1.0, shares.mean / shares.max_node);
    efficiency.load_balance_within_nodes = std::min(1.0, shares.max_node / shares.max);
  }
  if (totals.critical_seconds() > 0) {
    const double in_mpi = totals.critical_mpi_seconds() / totals.critical_seconds();
    const double ideal = std::min(1.0, std::max(1 - in_mpi, shares.max));
    efficiency.transfer = ideal;
    efficiency.serialisation = std::min(1.0, share_of(shares.max, ideal));
    const JobSummary& job = analysis.job;
    const double seconds = (1 - ideal) * (job.elapsed_seconds - job.paused_seconds);
    analysis.critical_path = CriticalPath{
        .mpi_seconds = seconds, .ideal_network_elapsed_seconds = job.elapsed_seconds - seconds};
  }
}

std::vector<Percentile> percentiles_of(const Recent& recent) {
  const auto& histogram = recent.useful_share_histogram();
  const double ranks = std::accumulate(histogram.begin(), histogram.end(), 0.0);
  std::vector<Percentile> percentiles;
  if (ranks == 0) {
    return percentiles;
  }
  for (const int percent : {0, 5, 25, 50, 75, 95, 100}) {
    const double wanted = std::max(1.0, ranks * percent / 100);
    int step = 0;
    for (double below = histogram[0]; below < wanted && step + 1 < histogram.size();) {
      below += histogram[++step];
    }
    percentiles.push_back({percent, (step + 0.5) / histogram.size()});
  }
  return percentiles;
}

std::vector<BusyPlace> busy_places(const google::protobuf::RepeatedPtrField<Outlier>& outliers) {
  std::vector<BusyPlace> places;
  for (const Outlier& outlier : outliers) {
    places.push_back({static_cast<RankId>(outlier.rank()), outlier.host(),
                      outlier.recent_useful_share(), outlier.recent_preempted_share()});
  }
  sort_largest_first(places, &BusyPlace::useful_share);
  return places;
}

RecentSummary summarise_recent(const Totals& totals) {
  const Recent& recent = totals.recent();
  RecentSummary summary;
  summary.percentiles = percentiles_of(recent);
  summary.busiest_ranks = busy_places(totals.busiest_ranks());
  summary.busiest_nodes = busy_places(totals.busiest_nodes());
  summary.seconds = recent.seconds();
  if (const Spread& shares = recent.useful_share(); shares.count() > 0) {
    summary.efficiency = efficiency_of(shares.sum() / shares.count(), shares.max());
  }
  summary.useful_share_strip.resize(std::min(recent.strip_sum_size(), recent.strip_count_size()));
  for (int at = 0; at < std::ssize(summary.useful_share_strip); ++at) {
    if (recent.strip_count(at) > 0) {
      summary.useful_share_strip[at] = share_of(recent.strip_sum(at), recent.strip_count(at));
    }
  }
  return summary;
}

}  // namespace

Efficiency efficiency_of(double mean_useful_share, double max_useful_share) {
  Efficiency efficiency;
  const double highest = std::min(1.0, max_useful_share);
  efficiency.communication = highest;
  efficiency.parallel = std::min(highest, mean_useful_share);
  if (highest > 0) {
    efficiency.load_balance = std::min(1.0, mean_useful_share / highest);
  }
  return efficiency;
}

void add_time_and_efficiency(const Profile& profile, Analysis& analysis) {
  analysis.ranks = summarise_ranks(profile, analysis.job);
  analysis.nodes = summarise_nodes(profile, analysis);
  analysis.time = split_time(profile.totals(), analysis);
  add_efficiency(profile.totals(), analysis);
  analysis.threads = thread_efficiency(profile);
  if (analysis.threads && analysis.efficiency.parallel) {
    analysis.efficiency.hybrid_parallel = *analysis.efficiency.parallel * analysis.threads->openmp;
  }
  analysis.recent = summarise_recent(profile.totals());
}

}  // namespace laggard
