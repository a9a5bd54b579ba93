#pragma once

#include <cstdint>
#include <vector>

#include "reducer/model/ids.hpp"
#include "reducer/tree/outbox.hpp"
#include "reducer/tree/shape.hpp"

namespace laggard {

/// Which agent serves which rank. News spreads along the tree's edges, once.
class Directory {
 public:
  Directory(const TreeShape& shape, Outbox& outbox) : shape_(shape), outbox_(outbox) {}

  void add_own(std::vector<RankId> ranks, std::uint32_t world_size);
  void receive(AgentId from, const wire::Placement& placement);

  /// kNoAgent if no agent has announced the rank.
  [[nodiscard]] AgentId agent_of(RankId rank);
  [[nodiscard]] std::uint32_t world_size() const { return world_size_; }
  /// False for a rank that no other agent can ever speak for.
  [[nodiscard]] bool may_be_elsewhere(RankId rank) const {
    const bool is_alone = shape_.is_root() && shape_.children().empty();
    return !is_alone && rank >= 0 && static_cast<std::uint32_t>(rank) < world_size_;
  }

 private:
  struct Run {
    RankId first = 0;
    RankId end = 0;
    AgentId agent = 0;
  };

  const TreeShape& shape_;
  Outbox& outbox_;
  std::vector<Run> runs_;
  bool is_sorted_ = true;
  std::uint32_t world_size_ = 0;
};

}  // namespace laggard
