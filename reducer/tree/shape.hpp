#pragma once

#include <vector>

#include "reducer/tree/transport.hpp"

namespace laggard {

inline constexpr AgentId kNoAgent = -1;

/// One agent's place in the k-ary tree. Every subtree is a run of consecutive agents, so a
/// communicator of neighbouring ranks is resolved low in the tree.
class TreeShape {
 public:
  TreeShape(AgentId self, int agents, int fan_out);

  [[nodiscard]] AgentId self() const { return self_; }
  [[nodiscard]] bool is_root() const { return parent_ == kNoAgent; }
  [[nodiscard]] AgentId parent() const { return parent_; }
  [[nodiscard]] const std::vector<AgentId>& children() const { return children_; }

  /// This agent's depth as a share of the tree's: 0 at the root, 1 at the deepest leaves.
  [[nodiscard]] double relative_depth() const { return relative_depth_; }

  /// The neighbour in the tree on the way to another agent.
  [[nodiscard]] AgentId toward(AgentId agent) const;

 private:
  AgentId self_;
  AgentId subtree_end_;
  AgentId parent_ = kNoAgent;
  std::vector<AgentId> children_;
  double relative_depth_ = 0;
};

}  // namespace laggard
