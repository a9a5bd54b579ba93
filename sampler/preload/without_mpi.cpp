// Ranks of runtimes such as GASNet never call MPI_Init, so they are measured from their start.

#include <unistd.h>

#include "sampler/runtime/rank.hpp"
#include "sampler/stacks/next_function.hpp"
#include "sampler/stacks/rank_without_mpi.hpp"

namespace laggard::preload {
namespace {

constinit stacks::NextFunction<void(int)> next_exit{"_exit"};
pid_t pid_without_mpi = 0;

[[gnu::constructor]] void start_rank_without_mpi() {
  next_exit.get();  // It is called in signal handlers, where dlsym is not safe.
  if (!runtime::is_requested()) {
    return;
  }
  if (const auto found = stacks::rank_without_mpi(); found && runtime::prepare_rank()) {
    pid_without_mpi = getpid();
    runtime::expect_exit_as(segment::Life::finalized);
    runtime::start_rank(
        {.rank = found->rank, .world_size = found->world_size, .library = "no MPI"});
  }
}

}  // namespace

/// GASNet ends every rank this way, which would otherwise pass for a crash.
LAGGARD_INTERPOSED void _exit(int status) {
  if (pid_without_mpi != 0 && getpid() == pid_without_mpi) {
    runtime::end_rank(segment::Life::finalized, status);
  }
  next_exit.get()(status);
  __builtin_unreachable();
}

}  // namespace laggard::preload
