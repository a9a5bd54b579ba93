#include "exporters/call_tree/call_tree.hpp"

#include <algorithm>

namespace laggard {

std::vector<const Cause*> causes_beyond_noise(const ProfileIndex& index, const Blame& blame) {
  std::vector<const Cause*> causes;
  for (const Cause& cause : index.profile().causes()) {
    if (cause.path() != 0 && std::ranges::count(blame.causes, index.owner_of(cause.path()),
                                                &CauseSummary::function_id) > 0) {
      causes.push_back(&cause);
    }
  }
  return causes;
}

CallTree::CallTree(const ProfileIndex& index) : index_(&index), nodes_(1) {
  for (const PathTime& time : index.profile().path_times()) {
    const std::size_t node = node_of(time.path());
    nodes_[node].times.push_back(&time);
  }
}

std::size_t CallTree::node_of(PathId path) {
  std::size_t node = kRoot;
  for (const FunctionId function : index_->stack_of(path)) {
    node = child_of(node, function);
  }
  return node == kRoot ? child_of(kRoot, 0) : node;
}

std::size_t CallTree::child_of(std::size_t parent, FunctionId function) {
  const auto [entry, is_new] = children_.try_emplace(combine_ids(parent, function), nodes_.size());
  if (is_new) {
    nodes_[parent].children.push_back(entry->second);
    nodes_.push_back({.parent = parent, .function = function});
  }
  return entry->second;
}

}  // namespace laggard
