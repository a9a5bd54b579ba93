#include "reducer/checks/wait_graph.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "reducer/checks/hang.hpp"
#include "reducer/checks/mistakes.hpp"
#include "reducer/model/check_observation.hpp"

namespace laggard {
namespace {

using Operation = StuckRank::Operation;

template <typename Range, typename Test>
bool any_row(const Range& rows, Test test) {
  return std::any_of(rows.begin(), rows.end(), test);
}

bool has_ended_by(const StuckRank& row, Nanos moment) {
  return (row.finalized_ns() != 0 && !row.has_thread_that_may_call()) ||
         (row.gone_ns() != 0 && row.gone_ns() <= moment - kRestBeforeRow);
}

bool is_blocked_at(const StuckRank& row, Nanos moment) {
  return (row.gone_ns() == 0 || row.gone_ns() >= moment) && !row.has_thread_that_may_call() &&
         !row.calls().empty() &&
         !any_row(row.calls(), [](const StuckRank::Call& call) { return call.is_polling(); });
}

/// No member can leave these before all have entered, unless they carry no data.
bool needs_every_member(std::string_view call) {
  constexpr std::array<std::string_view, 8> kCalls = {
      "MPI_Barrier",  "MPI_Allreduce",  "MPI_Allgather",  "MPI_Alltoall",
      "MPI_Ibarrier", "MPI_Iallreduce", "MPI_Iallgather", "MPI_Ialltoall"};
  return std::ranges::find(kCalls, call) != kCalls.end();
}

bool may_take(const Operation& operation, RankId sender, const Operation& send) {
  if (operation.kind() != Operation::RECEIVE && operation.kind() != Operation::PROBE) {
    return operation.kind() == Operation::OTHER;
  }
  return operation.communicator() == send.communicator() &&
         (operation.partner() == kAnySource || operation.partner() == sender) &&
         (operation.tag() == kAnyTag || operation.tag() == send.tag());
}

}  // namespace

WaitGraph::WaitGraph(const Profile& profile, Nanos moment) {
  for (const StuckRank& row : profile.stuck_ranks()) {
    // A reading after the one that made the row is the second snapshot.
    if (row.since_ns() == 0 || row.noticed_ns() >= moment || !row.is_exact()) {
      continue;
    }
    const bool has_ended = has_ended_by(row, moment);
    if (has_ended || is_blocked_at(row, moment)) {
      members_[static_cast<RankId>(row.rank())] = {.row = &row, .has_ended = has_ended};
    }
  }
  if (members_.empty()) {
    return;
  }
  for (const CheckEvidence& evidence : profile.check_evidence()) {
    const Disagreement disagreement = disagreement_in(evidence.collective());
    if (disagreement == Disagreement::kCall || disagreement == Disagreement::kRoot) {
      mismatched_.emplace(evidence.collective().communicator(), evidence.collective().number());
    }
  }
  count_unreceived();
  do {
    count_groups();
  } while (remove_hopeful());
}

void WaitGraph::count_unreceived() {
  for (const auto& [rank, member] : members_) {
    for (const StuckRank::Lane& lane : member.row->lanes()) {
      const auto partner = static_cast<RankId>(lane.partner());
      unreceived_[{partner, lane.communicator(), rank, lane.lane()}] +=
          static_cast<std::int64_t>(lane.sent());
      unreceived_[{rank, lane.communicator(), partner, lane.lane()}] -=
          static_cast<std::int64_t>(lane.received());
    }
  }
  std::erase_if(unreceived_, [](const auto& lane) { return lane.second <= 0; });
}

void WaitGraph::count_groups() {
  groups_.clear();
  for (const auto& [rank, member] : members_) {
    for (const StuckRank::Communicator& communicator : member.row->communicators()) {
      Group& group = groups_[communicator.id()];
      group.size = communicator.members();
      if (group.stuck++ == 0 || communicator.collectives() < group.fewest_collectives) {
        group.fewest_collectives = communicator.collectives();
        group.hindmost = rank;
      }
    }
  }
}

bool WaitGraph::remove_hopeful() {
  // Hope runs along a chain of named partners at once, so that a long chain takes one round.
  std::unordered_map<RankId, std::vector<RankId>> waiters_for;
  std::vector<RankId> unchecked;
  for (const auto& [rank, member] : members_) {
    unchecked.push_back(rank);
  }
  const std::size_t size_before = members_.size();
  while (!unchecked.empty()) {
    const RankId rank = unchecked.back();
    unchecked.pop_back();
    const auto member = members_.find(rank);
    if (member == members_.end() || member->second.has_ended) {
      continue;
    }
    if (find_obstacles(member->second)) {
      for (const Obstacle& obstacle : member->second.obstacles) {
        waiters_for[obstacle.awaited].push_back(rank);
      }
    } else {
      members_.erase(member);
      const std::vector<RankId>& waiters = waiters_for[rank];
      unchecked.insert(unchecked.end(), waiters.begin(), waiters.end());
    }
  }
  return members_.size() < size_before;
}

bool WaitGraph::find_obstacles(Member& member) const {
  member.obstacles.clear();
  for (const StuckRank::Call& call : member.row->calls()) {
    const Operation* hopeless = nullptr;
    bool has_hope = call.awaited().empty();
    for (const Operation& operation : call.awaited()) {
      const Hope hope = hope_of(*member.row, call, operation);
      has_hope |= hope == Hope::kSome;
      if (hope == Hope::kNone && !call.ends_with_any()) {
        hopeless = &operation;
        break;
      }
    }
    if (hopeless == nullptr && has_hope) {
      return false;
    }
    const Operation& operation = hopeless != nullptr ? *hopeless : call.awaited(0);
    RankId awaited = std::max(operation.partner(), kNoRank);
    if (operation.kind() == Operation::COLLECTIVE) {
      const Group group = group_of(operation.communicator());
      awaited = group.fewest_collectives < operation.number() ? group.hindmost : kNoRank;
    }
    member.obstacles.push_back({.call = &call, .operation = &operation, .awaited = awaited});
  }
  return true;
}

WaitGraph::Hope WaitGraph::hope_of(const StuckRank& row, const StuckRank::Call& call,
                                   const Operation& operation) const {
  switch (operation.kind()) {
    case Operation::RECEIVE:
    case Operation::PROBE:
      return hope_of_receive(row, call, operation);
    case Operation::SEND:
      return hope_of_send(row, operation);
    case Operation::COLLECTIVE:
      return hope_of_collective(operation);
    default:
      return Hope::kSome;
  }
}

WaitGraph::Hope WaitGraph::hope_of_receive(const StuckRank& row, const StuckRank::Call& call,
                                           const Operation& receive) const {
  const Group group = group_of(receive.communicator());
  const bool senders_are_stuck = receive.partner() == kAnySource
                                     ? group.size > 0 && group.stuck == group.size
                                     : stuck_partner(receive) != nullptr;
  if (!senders_are_stuck) {
    return Hope::kSome;
  }
  const std::int64_t messages = unreceived(row, receive.partner(), receive);
  if (messages == 0) {
    return Hope::kNone;
  }
  const auto alike =
      std::count_if(call.awaited().begin(), call.awaited().end(), [&](const Operation& other) {
        return other.kind() == receive.kind() && other.communicator() == receive.communicator() &&
               other.partner() == receive.partner() && other.tag() == receive.tag();
      });
  return !call.ends_with_any() && alike > messages ? Hope::kNone : Hope::kSome;
}

WaitGraph::Hope WaitGraph::hope_of_send(const StuckRank& row, const Operation& send) const {
  const StuckRank* receiver = stuck_partner(send);
  const auto sender = static_cast<RankId>(row.rank());
  if (receiver == nullptr || unreceived(*receiver, sender, send) == 0) {
    return Hope::kSome;
  }
  const auto takes_it = [&](const Operation& operation) {
    return may_take(operation, sender, send);
  };
  const bool is_posted = any_row(receiver->requests(), takes_it) ||
                         any_row(receiver->calls(), [&](const StuckRank::Call& call) {
                           return any_row(call.awaited(), takes_it);
                         });
  return is_posted && was_seen_alive(*receiver) ? Hope::kSome : Hope::kNoneIfBlocking;
}

WaitGraph::Hope WaitGraph::hope_of_collective(const Operation& collective) const {
  const Group group = group_of(collective.communicator());
  const bool all_are_stuck = group.size > 0 && group.stuck == group.size;
  if (group.stuck > 0 && group.fewest_collectives < collective.number()) {
    if (collective.place().call() == "MPI_Ibarrier") {
      return Hope::kNone;
    }
    return all_are_stuck || needs_every_member(collective.place().call()) ? Hope::kNoneIfBlocking
                                                                          : Hope::kSome;
  }
  return all_are_stuck && mismatched_.contains({collective.communicator(), collective.number()})
             ? Hope::kNoneIfBlocking
             : Hope::kSome;
}

const StuckRank* WaitGraph::stuck_partner(const Operation& operation) const {
  const auto partner = members_.find(operation.partner());
  if (partner == members_.end()) {
    return nullptr;
  }
  // Its counts may have gone with the communicator.
  const bool has_counts = any_row(
      partner->second.row->communicators(),
      [&](const StuckRank::Communicator& known) { return known.id() == operation.communicator(); });
  return has_counts ? partner->second.row : nullptr;
}

WaitGraph::Group WaitGraph::group_of(std::uint64_t communicator) const {
  const auto group = groups_.find(communicator);
  return group == groups_.end() ? Group{} : group->second;
}

std::int64_t WaitGraph::unreceived(const StuckRank& receiver, RankId sender,
                                   const Operation& operation) const {
  const auto rank = static_cast<RankId>(receiver.rank());
  const std::uint32_t wanted_lane =
      static_cast<std::uint32_t>(operation.tag()) % std::max(receiver.lane_count(), 1U);
  std::int64_t messages = 0;
  for (auto lane = unreceived_.lower_bound({rank, operation.communicator(), sender, 0});
       lane != unreceived_.end(); ++lane) {
    const auto& [to, communicator, from, index] = lane->first;
    if (to != rank || communicator != operation.communicator() ||
        (sender != kAnySource && from != sender)) {
      break;
    }
    messages += operation.tag() == kAnyTag || index == wanted_lane ? lane->second : 0;
  }
  return messages;
}

}  // namespace laggard
