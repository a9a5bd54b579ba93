#pragma once

#include <optional>

namespace laggard::stacks {

struct LaunchedRank {
  int rank;
  int world_size;
};

/// For a process that a launcher has just started as a rank, and that will never call MPI_Init:
/// the user has named it, its runtime is GASNet, or it has no way to reach MPI. Shells,
/// interpreters and tools that start other programs inherit a rank's variables too, and must leave
/// the rank to the real program.
std::optional<LaunchedRank> rank_without_mpi() noexcept;

}  // namespace laggard::stacks
