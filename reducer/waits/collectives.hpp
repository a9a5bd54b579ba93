#pragma once

#include <cstddef>
#include <set>
#include <unordered_map>
#include <vector>

#include "reducer/waits/desk.hpp"
#include "reducer/waits/progress.hpp"

namespace laggard {

/// Finds one window's progress of every group with a member in this subtree. A group's progress
/// rises only until all its members are in it, and then flows back down the way it came.
class Collectives {
 public:
  Collectives(const Network& network, const NodeRecords& records, const Window& window,
              std::set<AgentId> awaited_children);

  void receive(AgentId from, const wire::Exchange& exchange);
  /// With `is_overdue`, goes on without the children that have not spoken.
  void advance(bool is_overdue);

  /// Null until it is settled. It may then still lack members whose agents are silent.
  [[nodiscard]] const Progress* find(ChannelId channel) const;
  [[nodiscard]] std::size_t traffic() const { return traffic_; }

 private:
  struct Group {
    Progress progress;
    std::vector<AgentId> children;  ///< those with members
    bool is_settled = false;
  };

  void settle(ChannelId channel, Group& group);
  wire::Exchange& exchange_with(AgentId agent);

  const Network& network_;
  std::uint64_t window_;
  std::set<AgentId> awaited_children_;
  std::unordered_map<ChannelId, Group> groups_;
  bool has_gone_up_ = false;
  std::size_t traffic_ = 0;
};

}  // namespace laggard
