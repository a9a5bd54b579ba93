#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "reducer/checks/checks.hpp"
#include "reducer/checks/hang.hpp"
#include "reducer/checks/wait_graph.hpp"
#include "reducer/findings/phrases.hpp"

namespace laggard {
namespace {

constexpr std::size_t kMaxDescribedRanks = 12;
constexpr int kMaxLastCalls = 4;

/// The ranks to describe. The end of the first waiter's chain is the heart of the deadlock, so a
/// long chain loses its beginning.
RankSet pick_ranks_to_describe(const WaitGraph& graph, const RankSet& waiters) {
  RankSet chain;
  std::set<RankId> seen;
  for (RankId rank = waiters.front(); graph.members().contains(rank) && seen.insert(rank).second;) {
    chain.push_back(rank);
    const auto& obstacles = graph.members().at(rank).obstacles;
    rank = obstacles.empty() ? kNoRank : obstacles.front().awaited;
  }
  if (chain.size() > kMaxDescribedRanks) {
    chain.erase(chain.begin(), chain.end() - kMaxDescribedRanks);
  }
  for (const bool has_ended : {false, true}) {
    for (const auto& [rank, member] : graph.members()) {
      if (chain.size() < kMaxDescribedRanks && member.has_ended == has_ended &&
          !seen.contains(rank)) {
        chain.push_back(rank);
      }
    }
  }
  return chain;
}

void describe_member(const WaitGraph::Member& member, std::vector<std::string>& lines) {
  const StuckRank& row = *member.row;
  if (member.has_ended) {
    lines.push_back(fmt::format(
        "Rank {} has {}.", row.rank(),
        row.finalized_ns() != 0 ? "entered MPI_Finalize" : "ended without MPI_Finalize"));
  }
  for (const WaitGraph::Obstacle& obstacle : member.obstacles) {
    std::string line = describe_wait(row, *obstacle.call, obstacle.operation);
    if (obstacle.operation->kind() == StuckRank::Operation::COLLECTIVE) {
      line += obstacle.awaited == kNoRank
                  ? " The members disagree on it."
                  : fmt::format(" Rank {} has not entered it.", obstacle.awaited);
    }
    lines.push_back(std::move(line));
  }
  std::string last_calls;
  for (int index = std::max(0, row.last_calls_size() - kMaxLastCalls);
       index < row.last_calls_size(); ++index) {
    last_calls += (last_calls.empty() ? "" : ", ") + describe(row.last_calls(index));
  }
  if (!last_calls.empty()) {
    lines.push_back(fmt::format("  Its last calls: {}.", last_calls));
  }
}

std::optional<Finding> find_deadlock_at(const Profile& profile, Nanos moment) {
  const WaitGraph graph(profile, moment);
  Finding finding{.kind = "deadlock", .severity = Severity::kError};
  for (const auto& [rank, member] : graph.members()) {
    if (!member.has_ended) {
      finding.ranks.push_back(rank);
    }
  }
  if (finding.ranks.empty()) {
    return std::nullopt;
  }
  finding.message = fmt::format("Deadlock: {} can never go on.", name_ranks(finding.ranks));
  const RankSet described = pick_ranks_to_describe(graph, finding.ranks);
  for (const RankId rank : described) {
    describe_member(graph.members().at(rank), finding.evidence);
  }
  if (const std::size_t rest = graph.members().size() - described.size(); rest > 0) {
    finding.evidence.push_back(fmt::format("Not listed: {}.", count_of(rest, "more rank")));
  }
  finding.advice =
      "Give each send and receive a counterpart with the same tag and communicator, and call "
      "collectives in one order on all members. MPI_Sendrecv or non-blocking calls break a cycle.";
  return finding;
}

}  // namespace

std::optional<Finding> find_deadlock(const Profile& profile) {
  const Totals& totals = profile.totals();
  if (profile.stuck_ranks().empty() || totals.ranks() != totals.world_size()) {
    return std::nullopt;
  }
  // Once blocked ranks have been killed, the deadlock shows as it was just before.
  Nanos first_kill = kNever;
  for (const StuckRank& row : profile.stuck_ranks()) {
    if (row.gone_ns() != 0 && was_seen_alive(row) && !row.calls().empty()) {
      first_kill = std::min(first_kill, row.gone_ns());
    }
  }
  if (first_kill <= totals.oldest_update_ns()) {
    if (std::optional<Finding> finding = find_deadlock_at(profile, first_kill)) {
      return finding;
    }
  }
  return find_deadlock_at(profile, totals.oldest_update_ns());
}

}  // namespace laggard
