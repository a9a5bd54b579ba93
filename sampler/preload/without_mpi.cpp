// Ranks of runtimes such as GASNet never call MPI_Init, so they are measured from their start.

#include "sampler/runtime/rank.hpp"
#include "sampler/stacks/rank_without_mpi.hpp"

namespace laggard::preload {
namespace {

[[gnu::constructor]] void start_rank_without_mpi() {
  if (!runtime::is_requested()) {
    return;
  }
  if (const auto found = stacks::rank_without_mpi(); found && runtime::prepare_rank()) {
    runtime::expect_exit_as(segment::Life::finalized);
    runtime::start_rank(
        {.rank = found->rank, .world_size = found->world_size, .library = "no MPI"});
  }
}

}  // namespace
}  // namespace laggard::preload
