#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/model/profile.pb.h"

namespace laggard {

/// The largest set of ranks in which none can post anything until another one of the set does, as
/// the rows of `stuck_ranks` show them at one moment.
class WaitGraph {
 public:
  /// The operation that keeps a call from ending.
  struct Obstacle {
    const StuckRank::Call* call = nullptr;
    const StuckRank::Operation* operation = nullptr;
    RankId awaited = kNoRank;  ///< a rank that would have to act, where one stands out
  };

  struct Member {
    const StuckRank* row = nullptr;
    bool has_ended = false;
    std::vector<Obstacle> obstacles{};  ///< one for each thread in MPI; none if it has ended
  };

  /// Every node must have been read at `moment` or later.
  WaitGraph(const Profile& profile, Nanos moment);

  [[nodiscard]] const std::map<RankId, Member>& members() const { return members_; }

 private:
  /// A send may be buffered, and a collective may end early for some members. Those are known to
  /// block only when nothing else could be holding up their call.
  enum class Hope { kSome, kNoneIfBlocking, kNone };

  struct Group {
    std::uint32_t size = 0;
    std::uint32_t stuck = 0;
    std::uint64_t fewest_collectives = 0;
    RankId hindmost = kNoRank;
  };

  /// Receiver, communicator, sender, lane.
  using LaneKey = std::tuple<RankId, std::uint64_t, RankId, std::uint32_t>;

  void count_unreceived();
  void count_groups();
  bool remove_hopeful();
  bool find_obstacles(Member& member) const;

  [[nodiscard]] Hope hope_of(const StuckRank& row, const StuckRank::Call& call,
                             const StuckRank::Operation& operation) const;
  [[nodiscard]] Hope hope_of_receive(const StuckRank& row, const StuckRank::Call& call,
                                     const StuckRank::Operation& receive) const;
  [[nodiscard]] Hope hope_of_send(const StuckRank& row, const StuckRank::Operation& send) const;
  [[nodiscard]] Hope hope_of_collective(const StuckRank::Operation& collective) const;
  [[nodiscard]] const StuckRank* stuck_partner(const StuckRank::Operation& operation) const;
  [[nodiscard]] Group group_of(std::uint64_t communicator) const;
  [[nodiscard]] std::int64_t unreceived(const StuckRank& receiver, RankId sender,
                                        const StuckRank::Operation& operation) const;

  std::map<RankId, Member> members_;
  std::map<LaneKey, std::int64_t> unreceived_;
  std::unordered_map<std::uint64_t, Group> groups_;
  std::set<std::tuple<std::uint64_t, std::uint64_t>> mismatched_;  ///< communicator, number
};

}  // namespace laggard
