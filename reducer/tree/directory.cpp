#include "reducer/tree/directory.hpp"

#include <algorithm>
#include <iterator>

namespace laggard {

void Directory::add_own(std::vector<RankId> ranks, std::uint32_t world_size) {
  std::ranges::sort(ranks);
  wire::Placement placement;
  placement.set_world_size(world_size);
  for (std::size_t first = 0, end = 0; first < ranks.size(); first = end) {
    for (end = first + 1; end < ranks.size() && ranks[end] == ranks[end - 1] + 1;) {
      ++end;
    }
    placement.add_first_ranks(ranks[first]);
    placement.add_counts(end - first);
    placement.add_agents(shape_.self());
  }
  receive(shape_.self(), placement);
}

void Directory::receive(AgentId from, const wire::Placement& placement) {
  world_size_ = std::max(world_size_, placement.world_size());
  for (int index = 0; index < placement.first_ranks_size(); ++index) {
    const auto first = static_cast<RankId>(placement.first_ranks(index));
    runs_.push_back({first, first + static_cast<RankId>(placement.counts(index)),
                     static_cast<AgentId>(placement.agents(index))});
  }
  is_sorted_ = false;
  std::vector<AgentId> neighbours = shape_.children();
  neighbours.push_back(shape_.parent());
  for (const AgentId neighbour : neighbours) {
    if (neighbour != from && neighbour != kNoAgent) {
      outbox_.to(neighbour).mutable_placement()->MergeFrom(placement);
    }
  }
}

AgentId Directory::agent_of(RankId rank) {
  if (!is_sorted_) {
    std::ranges::sort(runs_, {}, &Run::first);
    is_sorted_ = true;
  }
  const auto after = std::ranges::upper_bound(runs_, rank, {}, &Run::first);
  return after != runs_.begin() && rank < std::prev(after)->end ? std::prev(after)->agent
                                                                : kNoAgent;
}

}  // namespace laggard
