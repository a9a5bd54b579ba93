#include "reducer/model/rows.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "reducer/model/spread.hpp"

namespace laggard {
namespace {

template <class Number>
void add_each(google::protobuf::RepeatedField<Number>& into,
              const google::protobuf::RepeatedField<Number>& from) {
  if (into.size() < from.size()) {
    into.Resize(from.size(), 0);
  }
  for (int index = 0; index < from.size(); ++index) {
    into[index] += from[index];
  }
}

/// The lesser of two values, where 0 means that there is none.
template <class Number>
Number least_known(Number first, Number second) {
  return first == 0 || second == 0 ? first + second : std::min(first, second);
}

void merge_recent(Recent& into, const Recent& from) {
  merge_spread(*into.mutable_useful_share(), from.useful_share());
  into.set_seconds(std::max(into.seconds(), from.seconds()));
  add_each(*into.mutable_useful_share_histogram(), from.useful_share_histogram());
  add_each(*into.mutable_strip_sum(), from.strip_sum());
  add_each(*into.mutable_strip_count(), from.strip_count());
}

}  // namespace

void keep_largest(Rows<RankShare>& shares, std::size_t limit) {
  std::map<std::uint32_t, double> by_rank;
  for (const RankShare& share : shares) {
    by_rank[share.rank()] += share.seconds();
  }
  std::vector<std::pair<std::uint32_t, double>> sorted(by_rank.begin(), by_rank.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  sorted.resize(std::min(limit, sorted.size()));
  shares.Clear();
  for (const auto& [rank, seconds] : sorted) {
    RankShare& share = *shares.Add();
    share.set_rank(rank);
    share.set_seconds(seconds);
  }
}

void keep_busiest(Rows<Outlier>& outliers) {
  std::sort(outliers.pointer_begin(), outliers.pointer_end(),
            [](const Outlier* first, const Outlier* second) {
              return std::pair(-first->recent_useful_share(), first->rank()) <
                     std::pair(-second->recent_useful_share(), second->rank());
            });
  while (static_cast<std::size_t>(outliers.size()) > kMaxOutliers) {
    outliers.RemoveLast();
  }
}

void merge_row(Totals& into, const Totals& from) {
  into.set_world_size(std::max(into.world_size(), from.world_size()));
  into.set_ranks(into.ranks() + from.ranks());
  into.set_nodes(into.nodes() + from.nodes());
  into.set_ranks_finalized(into.ranks_finalized() + from.ranks_finalized());
  into.set_start_ns(least_known(into.start_ns(), from.start_ns()));
  into.set_end_ns(std::max(into.end_ns(), from.end_ns()));
  merge_spread(*into.mutable_useful_seconds(), from.useful_seconds());
  merge_spread(*into.mutable_mpi_seconds(), from.mpi_seconds());
  merge_spread(*into.mutable_node_useful_seconds(), from.node_useful_seconds());
  merge_waits(*into.mutable_waits(), from.waits());
  merge_recent(*into.mutable_recent(), from.recent());
  into.mutable_busiest_ranks()->MergeFrom(from.busiest_ranks());
  keep_busiest(*into.mutable_busiest_ranks());
  into.mutable_busiest_nodes()->MergeFrom(from.busiest_nodes());
  keep_busiest(*into.mutable_busiest_nodes());
  add_each(*into.mutable_counters(), from.counters());
  add_each(*into.mutable_counter_ranks(), from.counter_ranks());
  into.set_preempted_seconds(into.preempted_seconds() + from.preempted_seconds());
  into.set_clock_error_seconds(std::max(into.clock_error_seconds(), from.clock_error_seconds()));
  into.set_ticks_per_second(least_known(into.ticks_per_second(), from.ticks_per_second()));
  into.set_critical_walks(into.critical_walks() + from.critical_walks());
  into.set_critical_seconds(into.critical_seconds() + from.critical_seconds());
  into.set_critical_mpi_seconds(into.critical_mpi_seconds() + from.critical_mpi_seconds());
  if (from.mpi_library() > into.mpi_library()) {
    into.set_mpi_library(from.mpi_library());
  }
  into.set_oldest_update_ns(least_known(into.oldest_update_ns(), from.oldest_update_ns()));
  into.set_paused_seconds(into.paused_seconds() + from.paused_seconds());
  into.set_runtime_seconds(into.runtime_seconds() + from.runtime_seconds());
}

// Nodes may know different things about one name; any rule will do that ignores their order.
void merge_row(Function& into, const Function& from) {
  if (std::tie(from.file(), from.module()) > std::tie(into.file(), into.module())) {
    into = from;
  }
}

void merge_row(CallPath& into, const CallPath& from) {
  into.set_owner(std::max(into.owner(), from.owner()));
}

void merge_row(PathTime& into, const PathTime& from) {
  merge_spread(*into.mutable_seconds(), from.seconds());
  add_each(*into.mutable_counters(), from.counters());
}

void merge_row(FunctionTime& into, const FunctionTime& from) {
  merge_spread(*into.mutable_seconds(), from.seconds());
  into.set_blocked_seconds(into.blocked_seconds() + from.blocked_seconds());
  into.set_samples(into.samples() + from.samples());
  add_each(*into.mutable_counters(), from.counters());
}

void merge_row(CallSite& into, const CallSite& from) {
  into.set_count(into.count() + from.count());
  into.set_bytes(into.bytes() + from.bytes());
  merge_spread(*into.mutable_seconds(), from.seconds());
  into.set_seconds_estimated(into.seconds_estimated() || from.seconds_estimated());
}

void merge_row(WaitSite& into, const WaitSite& from) {
  merge_waits(*into.mutable_waits(), from.waits());
}

void merge_row(Cause& into, const Cause& from) {
  into.set_direct_seconds(into.direct_seconds() + from.direct_seconds());
  into.set_propagated_seconds(into.propagated_seconds() + from.propagated_seconds());
  into.set_variance(variance_of_sum(into.variance(), from.variance()));
  into.mutable_culprits()->MergeFrom(from.culprits());
  keep_largest(*into.mutable_culprits(), kMaxCulprits);
  into.mutable_waiters()->MergeFrom(from.waiters());
  keep_largest(*into.mutable_waiters(), kMaxWaiters);
  into.set_culprit_seconds(into.culprit_seconds() + from.culprit_seconds());
  into.set_waiter_seconds(into.waiter_seconds() + from.waiter_seconds());
  const auto site_of = [](const Cause& cause) {
    return std::tuple(cause.wait_site_seconds(), cause.wait_site(), cause.wait_path());
  };
  if (site_of(from) > site_of(into)) {
    into.set_wait_site(from.wait_site());
    into.set_wait_path(from.wait_path());
    into.set_wait_kind(from.wait_kind());
    into.set_wait_site_seconds(from.wait_site_seconds());
  }
}

void merge_row(CriticalTime& into, const CriticalTime& from) {
  into.set_seconds(into.seconds() + from.seconds());
}

void merge_row(Region& into, const Region& from) {
  into.set_visits(into.visits() + from.visits());
  into.set_is_spoilt(into.is_spoilt() || from.is_spoilt());
  merge_spread(*into.mutable_elapsed_seconds(), from.elapsed_seconds());
  merge_spread(*into.mutable_useful_seconds(), from.useful_seconds());
  merge_waits(*into.mutable_waits(), from.waits());
}

void merge_row(MessageSizes& into, const MessageSizes& from) {
  into.set_count(into.count() + from.count());
}

void merge_row(Notice& into, const Notice& from) {
  into.set_ranks(into.ranks() + from.ranks());
  into.set_first_rank(std::min(into.first_rank(), from.first_rank()));
  into.set_count(into.count() + from.count());
}

// A rank or a node is described once. Should it come twice, the later account is the fuller one.
void merge_row(Rank& into, const Rank& from) {
  if (from.end_ns() > into.end_ns()) {
    into = from;
  }
}

void merge_row(Node& into, const Node& from) {
  if (from.updated_ns() > into.updated_ns()) {
    into = from;
  }
}

void merge_row(Culprit& into, const Culprit& from) {
  into.set_direct_seconds(into.direct_seconds() + from.direct_seconds());
  into.set_propagated_seconds(into.propagated_seconds() + from.propagated_seconds());
}

void merge_row(LineTime& into, const LineTime& from) {
  into.set_seconds(into.seconds() + from.seconds());
}

}  // namespace laggard
