#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "reducer/analysis/analysis.hpp"
#include "reducer/findings/profile_index.hpp"

namespace laggard {

constexpr bool is_mpi_activity(Activity activity) {
  return activity == IN_MPI || activity == IN_MPI_IO;
}

constexpr bool is_own_activity(Activity activity) {
  return activity == COMPUTING || activity == BLOCKED;
}

/// The profile's rows for the causes that the analysis lists: one or more call paths for each.
std::vector<const Cause*> causes_beyond_noise(const ProfileIndex& index, const Blame& blame);

/// A profile's sampled stacks under one root. The profile must outlive it.
class CallTree {
 public:
  static constexpr std::size_t kRoot = 0;

  struct Node {
    std::size_t parent = kRoot;
    FunctionId function = 0;
    std::vector<const PathTime*> times{};  ///< with this node as the whole stack
    std::vector<std::size_t> children{};
  };

  explicit CallTree(const ProfileIndex& index);

  // These add what is missing.
  std::size_t node_of(PathId path);
  std::size_t child_of(std::size_t parent, FunctionId function);

  /// Parents come before their children.
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

 private:
  const ProfileIndex* index_;
  std::vector<Node> nodes_;
  std::unordered_map<std::uint64_t, std::size_t> children_;
};

}  // namespace laggard
