#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/profiled_run.hpp"

namespace laggard::test {

/// The waiting that the program timed itself, summed over its ranks.
inline double own_waiting(const ProfiledRun& run, const std::string& scenario) {
  double seconds = 0;
  std::istringstream lines(run.outcome.out);
  for (std::string line; std::getline(lines, line);) {
    const auto printed = nlohmann::json::parse(line, nullptr, false);
    if (printed.is_object() && printed.value("scenario", "") == scenario) {
      seconds += printed.value("waited_seconds", 0.0);
    }
  }
  return seconds;
}

/// Null if there is none.
inline nlohmann::json region_named(const ProfiledRun& run, const std::string& name) {
  for (const nlohmann::json& region : run.report["regions"]) {
    if (region["name"] == name) {
      return region;
    }
  }
  return {};
}

inline std::vector<std::string> column(const nlohmann::json& rows, const std::string& field) {
  std::vector<std::string> texts;
  for (const nlohmann::json& row : rows) {
    texts.push_back(row.value(field, ""));
  }
  return texts;
}

}  // namespace laggard::test
