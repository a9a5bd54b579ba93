#include "tests/simulation/patterns.hpp"

#include <bit>
#include <numeric>
#include <stdexcept>
#include <string>

namespace laggard::simulation {
namespace {

constexpr int kFunctions = 4;
constexpr std::uint32_t kVariants = 2000;

Phase halo_3d(std::uint32_t ranks) {
  return halo([bits = std::countr_zero(ranks)](RankId rank) {
    std::vector<RankId> neighbours;
    for (int axis = 0, shift = 0; axis < 3; ++axis) {
      const int width = (bits + 2 - axis) / 3;
      const RankId mask = ((1 << width) - 1) << shift;
      for (const RankId step : {1 << shift, mask}) {
        neighbours.push_back((rank & ~mask) | ((rank + step) & mask));
      }
      shift += width;
    }
    return neighbours;
  });
}

Phase from_master(std::uint32_t ranks) {
  Phase phase{.type = Phase::Type::exchange, .name = "MPI_Recv"};
  phase.sources = [](RankId rank) { return std::vector<RankId>(rank == 0 ? 0 : 1, 0); };
  phase.targets = [ranks](RankId rank) {
    std::vector<RankId> workers(rank == 0 ? ranks - 1 : 0);
    std::iota(workers.begin(), workers.end(), 1);
    return workers;
  };
  return phase;
}

Phase along_grid(std::uint32_t ranks, bool is_row) {
  const std::uint32_t columns = 1U << (std::countr_zero(ranks) / 2);
  Phase phase = collective(ranks);
  phase.place = [=](std::uint32_t rank) {
    return is_row ? GroupPlace{rank / columns, rank % columns, columns}
                  : GroupPlace{rank % columns, rank / columns, ranks / columns};
  };
  return phase;
}

}  // namespace

PlantedProgram planted_program(std::string_view pattern, std::uint32_t ranks) {
  const auto culprit = static_cast<RankId>(pattern == "master-worker" ? 0 : ranks / 3);
  Program program{ranks, {work_on(culprit, std::string(kPlantedFunction), 0.04)}, 0.02, kVariants};
  for (int index = 0; index < kFunctions; ++index) {
    program.phases.push_back(work("balanced_" + std::to_string(index), 0.06 / kFunctions));
  }
  if (pattern == "halo") {
    program.phases.push_back(halo_3d(ranks));
  } else if (pattern == "all-to-all") {
    program.phases.push_back(collective(ranks));
  } else if (pattern == "master-worker") {
    program.phases.push_back(from_master(ranks));
  } else if (pattern == "rows-columns") {
    program.phases.push_back(along_grid(ranks, true));
    program.phases.push_back(along_grid(ranks, false));
  } else {
    throw std::invalid_argument("no pattern is called " + std::string(pattern));
  }
  return {program, culprit};
}

}  // namespace laggard::simulation
