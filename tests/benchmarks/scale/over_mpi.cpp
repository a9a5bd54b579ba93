// Real reducers in real time over real MPI, each with 128 simulated ranks.

#include <fmt/core.h>
#include <sys/resource.h>

#include <chrono>
#include <exception>
#include <span>
#include <string>
#include <thread>

#include "agent/transport/mpi_transport.hpp"
#include "tests/simulation/blame_share.hpp"
#include "tests/simulation/cluster.hpp"
#include "tests/simulation/patterns.hpp"

namespace laggard::simulation {
namespace {

constexpr std::uint32_t kRanksPerNode = 128;

Nanos time_of_day() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void measure(const std::string& pattern, double seconds) {
  MpiTransport transport;
  Nanos start = time_of_day() + to_nanos(3);
  MPI_Bcast(&start, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
  const PlantedProgram planted = planted_program(pattern, transport.size() * kRanksPerNode);
  Course course(planted.program, start);
  const auto first_rank = static_cast<RankId>(transport.self() * kRanksPerNode);
  course.keep_only(first_rank, kRanksPerNode);
  SimulatedNode node(course, {first_rank, kRanksPerNode}, time_of_day);
  node.ranks_end = start + to_nanos(seconds);
  course.events(first_rank, node.ranks_end);

  Reducer reducer(settings_for(transport.self(), 16), node, transport, node.names);
  double cpu_seconds = 0;
  bool is_running = false;
  while (!reducer.is_finished() || transport.is_busy()) {
    std::this_thread::sleep_for(std::chrono::nanoseconds(reducer.poll()));
    if (node.has_live_ranks() != is_running) {
      is_running = !is_running;
      cpu_seconds = thread_cpu_seconds() - node.simulating_cpu_seconds - cpu_seconds;
    }
  }
  if (node.result) {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    fmt::print(
        "{:14} {:5} x {}  root {:.2f}% of a core, {} MB;  {} nodes in the result;  culprit holds "
        "{:.0f}%\n",
        pattern, transport.size(), kRanksPerNode, 100 * cpu_seconds / seconds,
        usage.ru_maxrss / 1000, node.result->totals().nodes(),
        100 * blame_share(*node.result, kPlantedFunction, planted.culprit));
  }
}

}  // namespace
}  // namespace laggard::simulation

int main(int argc, char** argv) try {
  const std::span words(argv, argc);
  if (argc != 3) {
    fmt::print(stderr, "usage: mpirun -n AGENTS scale_over_mpi PATTERN SECONDS\n");
    return 2;
  }
  MPI_Init(nullptr, nullptr);
  laggard::simulation::measure(words[1], std::stod(words[2]));
  MPI_Finalize();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "scale_over_mpi: %s\n", error.what());
  return 1;
}
