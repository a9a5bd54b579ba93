#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace laggard::test {

std::filesystem::path source_dir();
std::filesystem::path build_dir();

std::string laggard_command();
std::string sampler_library();

/// The MPI libraries of this build: "openmpi", "mpich" or both.
std::vector<std::string> flavours();

/// A program that `laggard_mpi_program` built.
std::string program(std::string_view name, std::string_view flavour = "openmpi");

}  // namespace laggard::test
