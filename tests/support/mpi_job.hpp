#pragma once

#include <filesystem>
#include <string_view>

#include "tests/support/command.hpp"

namespace laggard::test {

/// The launcher's words, up to the program. They work as root and with more ranks than cores.
Words mpirun(int ranks, std::string_view flavour = "openmpi");

/// `laggard run --output OUTPUT OPTIONS... JOB...`
Words laggard_run(const std::filesystem::path& output, const Words& job, const Words& options = {});

}  // namespace laggard::test
