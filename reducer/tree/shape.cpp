#include "reducer/tree/shape.hpp"

#include <algorithm>
#include <iterator>

namespace laggard {
namespace {

int child_subtree_size(int subtree_size, int fan_out) {
  return (subtree_size - 1 + fan_out - 1) / fan_out;
}

}  // namespace

TreeShape::TreeShape(AgentId self, int agents, int fan_out) : self_(self), subtree_end_(agents) {
  int depth = 0;
  for (AgentId top = 0; top != self; ++depth) {
    const int size = child_subtree_size(subtree_end_ - top, fan_out);
    parent_ = top;
    top += 1 + (self - top - 1) / size * size;
    subtree_end_ = std::min(subtree_end_, top + size);
  }
  const int size = child_subtree_size(subtree_end_ - self, fan_out);
  for (AgentId child = self + 1; child < subtree_end_; child += size) {
    children_.push_back(child);
  }
  int height = 0;
  for (int rest = agents; rest > 1; rest = child_subtree_size(rest, fan_out)) {
    ++height;
  }
  relative_depth_ = static_cast<double>(depth) / std::max(height, 1);
}

AgentId TreeShape::toward(AgentId agent) const {
  if (agent <= self_ || agent >= subtree_end_) {
    return parent_;
  }
  return *std::prev(std::ranges::upper_bound(children_, agent));
}

}  // namespace laggard
