#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <unordered_map>
#include <vector>

#include "reducer/model/observation.hpp"
#include "reducer/waits/post_history.hpp"

namespace laggard {

struct RankRecords {
  RankId rank = kNoRank;
  Nanos start = 0;
  Nanos gone = kNever;  ///< when it ended without MPI_Finalize
  std::uint32_t mpi_threads = 1;
  PostHistory posts;
  std::vector<TickedCall> calls;  ///< not yet judged to their end
  std::vector<Need> needs;
  std::vector<Mark> marks;
  /// By thread: the time so far in a call whose needs are still open.
  std::map<std::uint32_t, double> open_seconds;
};

struct GroupMember {
  RankId rank = kNoRank;
  std::uint32_t position = 0;
  const ChannelHistory* history = nullptr;
  const Gap* gap = nullptr;
  Nanos left = kNever;
};

/// The local members of a collective channel.
struct LocalGroup {
  std::uint32_t size = 0;
  std::vector<GroupMember> members;
};

/// What a node's ranks logged at the ticks, kept until it has been judged.
class NodeRecords {
 public:
  /// `ticks_began` is when the agent first gave ranks a clock.
  void add(std::span<const Observation> observations, Nanos now, Nanos horizon, Nanos ticks_began);
  void forget_before(Nanos time);

  [[nodiscard]] std::deque<RankRecords>& ranks() { return ranks_; }
  [[nodiscard]] const RankRecords* find(RankId rank) const;
  [[nodiscard]] const std::unordered_map<ChannelId, LocalGroup>& groups() const { return groups_; }

  [[nodiscard]] std::uint32_t position_in(ChannelId group, RankId rank) const;

  /// How many records have come since this was last asked.
  std::size_t take_traffic();

 private:
  RankRecords& records_of(const Observation& observation, Nanos ticks_began);
  void add_membership(RankRecords& records, const Membership& membership, Nanos now);

  std::deque<RankRecords> ranks_;
  std::unordered_map<RankId, RankRecords*> by_rank_;
  std::unordered_map<ChannelId, LocalGroup> groups_;
  std::size_t traffic_ = 0;
};

}  // namespace laggard
