#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

#include "tests/support/command.hpp"
#include "tests/support/files.hpp"

namespace laggard::test {

/// `laggard report --format json`; null if that fails, as it does before the first save.
nlohmann::json json_report(const std::filesystem::path& result);

struct ProfiledRun {
  TemporaryFolder folder;
  std::filesystem::path result;
  Outcome outcome;
  nlohmann::json report;
};

/// Runs `laggard run OPTIONS... JOB...` to its end.
ProfiledRun profile(const Words& job, const Words& options = {},
                    const CommandOptions& command_options = {});

}  // namespace laggard::test
