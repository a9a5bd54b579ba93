#include "reducer/waits/node_records.hpp"

#include <algorithm>
#include <utility>

namespace laggard {
namespace {

constexpr std::size_t kMaxChannels = 100'000;

void append_call(std::vector<TickedCall>& calls, std::vector<Need>& needs, TickedCall call,
                 const std::vector<Need>& from) {
  const auto first = from.begin() + call.first_need;
  call.first_need = needs.size();
  needs.insert(needs.end(), first, first + call.need_count);
  calls.push_back(call);
}

}  // namespace

void NodeRecords::add(std::span<const Observation> observations, Nanos now, Nanos horizon,
                      Nanos ticks_began) {
  std::size_t channels = 0;
  for (const Observation& observation : observations) {
    RankRecords& records = records_of(observation, ticks_began);
    records.mpi_threads = std::max(observation.mpi_threads, 1U);
    if (observation.state != RankState::running && observation.state != RankState::finalized) {
      records.gone = observation.end;
    }
    for (const Membership& membership : observation.memberships) {
      add_membership(records, membership, now);
    }
    records.posts.add(observation, now, horizon);
    channels += records.posts.channel_count();
    std::erase_if(records.calls, [](const TickedCall& call) { return call.exit == kNever; });
    for (const TickedCall& call : observation.calls) {
      append_call(records.calls, records.needs, call, observation.needs);
    }
    std::erase_if(records.marks, [](const Mark& mark) { return mark.to == kNever; });
    records.marks.insert(records.marks.end(), observation.marks.begin(), observation.marks.end());
    traffic_ += observation.marks.size();
    traffic_ += observation.posts.size() + observation.calls.size() + observation.needs.size();
  }
  if (channels > kMaxChannels) {
    for (RankRecords& records : ranks_) {
      records.posts.limit_channels(kMaxChannels / ranks_.size());
    }
  }
}

void NodeRecords::forget_before(Nanos time) {
  for (RankRecords& records : ranks_) {
    std::vector<TickedCall> calls;
    std::vector<Need> needs;
    for (const TickedCall& call : records.calls) {
      if (call.exit != kNever && call.exit > time) {
        append_call(calls, needs, call, records.needs);
      }
    }
    records.calls.assign(calls.begin(), calls.end());
    records.needs.assign(needs.begin(), needs.end());
    std::erase_if(records.marks, [time](const Mark& mark) { return mark.to < time; });
  }
  // Members on other nodes may be in the group's last collectives for a little longer.
  std::erase_if(groups_, [&](const auto& entry) {
    const std::vector<GroupMember>& members = entry.second.members;
    if (!std::ranges::all_of(members, [time](const auto& one) { return one.left < time; })) {
      return false;
    }
    for (const GroupMember& member : members) {
      by_rank_[member.rank]->posts.forget(entry.first);
    }
    return true;
  });
}

const RankRecords* NodeRecords::find(RankId rank) const {
  const auto entry = by_rank_.find(rank);
  return entry == by_rank_.end() ? nullptr : entry->second;
}

std::uint32_t NodeRecords::position_in(ChannelId group, RankId rank) const {
  const auto entry = groups_.find(group);
  if (entry == groups_.end()) {
    return 0;
  }
  const auto member = std::ranges::find(entry->second.members, rank, &GroupMember::rank);
  return member == entry->second.members.end() ? 0 : member->position;
}

std::size_t NodeRecords::take_traffic() {
  return std::exchange(traffic_, 0);
}

RankRecords& NodeRecords::records_of(const Observation& observation, Nanos ticks_began) {
  RankRecords*& records = by_rank_[observation.rank];
  if (records == nullptr) {
    records = &ranks_.emplace_back();
    records->rank = observation.rank;
    records->start = observation.start;
    if (observation.start < ticks_began) {
      records->posts.add_gap(observation.start, ticks_began);
    }
  }
  return *records;
}

void NodeRecords::add_membership(RankRecords& records, const Membership& membership, Nanos now) {
  LocalGroup& group = groups_[membership.channel];
  auto member = std::ranges::find(group.members, records.rank, &GroupMember::rank);
  if (member == group.members.end()) {
    ChannelHistory& history = records.posts.channel(membership.channel);
    history.is_group = true;
    group.size = std::max(group.size, membership.size);
    member = group.members.insert(
        member, {records.rank, membership.position, &history, &records.posts.gap()});
  }
  member->left = membership.left ? now : kNever;
}

}  // namespace laggard
