#include "tests/support/mpi_job.hpp"

#include <string>

#include "tests/support/paths.hpp"

namespace laggard::test {

Words mpirun(int ranks, std::string_view flavour) {
  const Words size{"-n", std::to_string(ranks)};
  if (flavour == "mpich") {
    return join({{"mpiexec.mpich"}, size});
  }
  // Naming the transports saves a quarter of a second of probing for networks in each run.
  return join({{"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"},
               {"--mca", "mpi_yield_when_idle", "1", "--mca", "pml", "ob1"},
               size});
}

Words laggard_run(const std::filesystem::path& output, const Words& job, const Words& options) {
  return join({{laggard_command(), "run", "--output", output}, options, job});
}

}  // namespace laggard::test
