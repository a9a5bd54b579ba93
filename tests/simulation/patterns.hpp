#pragma once

#include <cstdint>
#include <string_view>

#include "tests/simulation/program.hpp"

namespace laggard::simulation {

inline constexpr std::string_view kPlantedFunction = "planted";

struct PlantedProgram {
  Program program;
  RankId culprit = 0;
};

/// A program of steps of about 0.1 s over 10,000 call paths, with one rank that is slow in one
/// function. The pattern is halo, all-to-all, master-worker or rows-columns; `ranks` is a power
/// of 2.
PlantedProgram planted_program(std::string_view pattern, std::uint32_t ranks);

}  // namespace laggard::simulation
