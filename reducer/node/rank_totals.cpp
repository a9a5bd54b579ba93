#include "reducer/node/rank_totals.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reducer/model/rows.hpp"
#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

constexpr std::size_t kRecentIntervals = 3;
constexpr int kHistogramSteps = 50;
constexpr std::uint32_t kMaxStripCells = 256;

Rank::State stored_state(RankState state) {
  switch (state) {
    case RankState::running:
      return Rank::RUNNING;
    case RankState::finalized:
      return Rank::FINALIZED;
    case RankState::exited:
      return Rank::EXITED;
    case RankState::aborted:
      return Rank::ABORTED;
    case RankState::died:
      break;
  }
  return Rank::DIED;
}

void add_recent(Recent& recent, const Outlier& rank, std::uint32_t world_size) {
  const double share = rank.recent_useful_share();
  add_to_spread(*recent.mutable_useful_share(), static_cast<RankId>(rank.rank()), share);
  recent.mutable_useful_share_histogram()->Resize(kHistogramSteps, 0);
  ++(*recent.mutable_useful_share_histogram())[std::min(static_cast<int>(share * kHistogramSteps),
                                                        kHistogramSteps - 1)];
  const std::uint32_t cells = std::min(world_size, kMaxStripCells);
  if (rank.rank() < world_size) {
    const auto cell = static_cast<int>(std::uint64_t{rank.rank()} * cells / world_size);
    recent.mutable_strip_sum()->Resize(static_cast<int>(cells), 0);
    recent.mutable_strip_count()->Resize(static_cast<int>(cells), 0);
    (*recent.mutable_strip_sum())[cell] += static_cast<float>(share);
    ++(*recent.mutable_strip_count())[cell];
  }
}

void add_rank(Totals& totals, const Rank& rank) {
  const auto id = static_cast<RankId>(rank.rank());
  totals.set_start_ns(totals.ranks() == 0 ? rank.start_ns()
                                          : std::min(totals.start_ns(), rank.start_ns()));
  totals.set_end_ns(std::max(totals.end_ns(), rank.end_ns()));
  totals.set_ranks(totals.ranks() + 1);
  totals.set_ranks_finalized(totals.ranks_finalized() + (rank.state() == Rank::FINALIZED ? 1 : 0));
  add_to_spread(*totals.mutable_useful_seconds(), id, rank.useful_seconds());
  add_to_spread(*totals.mutable_mpi_seconds(), id, rank.mpi_seconds());
  merge_waits(*totals.mutable_waits(), rank.waits());
  totals.set_preempted_seconds(totals.preempted_seconds() + rank.preempted_seconds());
  totals.set_paused_seconds(totals.paused_seconds() + rank.paused_seconds());
  totals.set_runtime_seconds(totals.runtime_seconds() + rank.runtime_seconds());
  totals.mutable_counters()->Resize(rank.counters_size(), 0);
  totals.mutable_counter_ranks()->Resize(rank.counters_size(), 0);
  for (int counter = 0; counter < rank.counters_size(); ++counter) {
    if (!std::isnan(rank.counters(counter))) {
      (*totals.mutable_counters())[counter] += rank.counters(counter);
      ++(*totals.mutable_counter_ranks())[counter];
    }
  }
}

Outlier mean_of_ranks(const Rows<Outlier>& ranks) {
  const double part = 1.0 / ranks.size();
  Outlier node;
  node.set_rank(ranks[0].rank());
  node.set_host(ranks[0].host());
  node.mutable_counters()->Resize(ranks[0].counters_size(), 0);
  for (const Outlier& rank : ranks) {
    node.set_rank(std::min(node.rank(), rank.rank()));
    node.set_useful_seconds(node.useful_seconds() + part * rank.useful_seconds());
    node.set_recent_useful_share(node.recent_useful_share() + part * rank.recent_useful_share());
    node.set_preempted_seconds(node.preempted_seconds() + part * rank.preempted_seconds());
    node.set_recent_preempted_share(node.recent_preempted_share() +
                                    part * rank.recent_preempted_share());
    for (int counter = 0; counter < rank.counters_size(); ++counter) {
      (*node.mutable_counters())[counter] += part * rank.counters(counter);
    }
  }
  return node;
}

}  // namespace

RankTotals::RankTotals(std::string host, std::size_t counter_count, const SampleTotals& samples,
                       const WaitTotals& waits)
    : host_(std::move(host)), counter_count_(counter_count), samples_(samples), waits_(waits) {}

double RankTotals::useful_seconds(std::size_t index, const Observation& observation) const {
  return std::max(to_seconds(observation.end - observation.start) - observation.paused_seconds -
                      observation.mpi_seconds - samples_.of_rank(index).runtime_seconds,
                  0.0);
}

void RankTotals::mark(std::span<const Observation> observations, Nanos now) {
  for (std::size_t index = 0; index < observations.size(); ++index) {
    const Observation& observation = observations[index];
    if (index == marks_.size()) {
      marks_.push_back({Mark{observation.start}});
    }
    const Nanos time = observation.state == RankState::running ? observation.end : now;
    marks_[index].push_back({time, useful_seconds(index, observation),
                             observation.preempted_seconds, observation.paused_seconds});
    if (marks_[index].size() > kRecentIntervals + 1) {
      marks_[index].pop_front();
    }
  }
}

double RankTotals::share(const Mark& from, const Mark& to, double Mark::*seconds) {
  const double elapsed =
      to_seconds(to.time - from.time) - (to.paused_seconds - from.paused_seconds);
  return elapsed > 0 ? std::clamp((to.*seconds - from.*seconds) / elapsed, 0.0, 1.0) : 0;
}

UsefulShares RankTotals::useful_shares(std::size_t index) const {
  const std::deque<Mark>& marks = marks_[index];
  UsefulShares shares;
  for (std::size_t mark = 1; mark < marks.size(); ++mark) {
    shares.latest = share(marks[mark - 1], marks[mark], &Mark::useful_seconds);
    shares.least = std::min(shares.least, shares.latest);
  }
  return shares;
}

Rank RankTotals::row(std::size_t index, const Observation& observation) const {
  const SampledRank& sampled = samples_.of_rank(index);
  Rank rank;
  rank.set_rank(observation.rank);
  rank.set_host(host_);
  rank.set_state(stored_state(observation.state));
  rank.set_end_code(observation.end_code);
  rank.set_start_ns(observation.start);
  rank.set_end_ns(observation.end);
  rank.set_useful_seconds(useful_seconds(index, observation));
  rank.set_mpi_seconds(observation.mpi_seconds);
  rank.set_paused_seconds(observation.paused_seconds);
  rank.set_runtime_seconds(sampled.runtime_seconds);
  *rank.mutable_waits() = waits_.of_rank(observation);
  rank.set_preempted_seconds(observation.preempted_seconds);
  rank.set_blocked_seconds(sampled.blocked_seconds);
  for (std::size_t counter = 0; counter < counter_count_; ++counter) {
    rank.add_counters(observation.counter_runs[counter] ? sampled.counters[counter] : NAN);
  }
  rank.set_last_path(sampled.last_path);
  return rank;
}

Outlier RankTotals::outlier(std::size_t index, const Rank& row) const {
  const std::deque<Mark>& marks = marks_[index];
  Outlier outlier;
  outlier.set_rank(row.rank());
  outlier.set_host(host_);
  outlier.set_useful_seconds(row.useful_seconds());
  outlier.set_recent_useful_share(share(marks.front(), marks.back(), &Mark::useful_seconds));
  outlier.set_preempted_seconds(row.preempted_seconds());
  outlier.set_recent_preempted_share(share(marks.front(), marks.back(), &Mark::preempted_seconds));
  *outlier.mutable_counters() = row.counters();
  return outlier;
}

Totals RankTotals::totals(std::span<const Observation> observations) const {
  Totals totals;
  if (marks_.empty()) {
    return totals;
  }
  totals.set_nodes(1);
  totals.set_world_size(observations.front().world_size);
  totals.set_mpi_library(observations.front().mpi_library);
  for (std::size_t index = 0; index < marks_.size(); ++index) {
    const Rank rank = row(index, observations[index]);
    add_rank(totals, rank);
    add_recent(*totals.mutable_recent(), *totals.add_busiest_ranks() = outlier(index, rank),
               totals.world_size());
  }
  totals.mutable_recent()->set_seconds(to_seconds(marks_[0].back().time - marks_[0].front().time));
  const Outlier& node = *totals.add_busiest_nodes() = mean_of_ranks(totals.busiest_ranks());
  add_to_spread(*totals.mutable_node_useful_seconds(), static_cast<RankId>(node.rank()),
                node.useful_seconds());
  keep_busiest(*totals.mutable_busiest_ranks());
  return totals;
}

}  // namespace laggard
