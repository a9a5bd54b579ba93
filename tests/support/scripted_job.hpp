#pragma once

#include <gmock/gmock.h>

#include "tests/support/live_job.hpp"
#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/profiled_run.hpp"

namespace laggard::test {

/// tests/programs/launch/scripted.c
inline Words scripted(const Words& script, std::string_view flavour = "openmpi") {
  return join({{program("scripted", flavour)}, script});
}

inline Words on_two_ranks(const Words& script, std::string_view flavour = "openmpi") {
  return join({mpirun(2, flavour), scripted(script, flavour)});
}

inline std::string shell_line(const Words& words) {
  std::string line;
  for (const std::string& word : words) {
    line += "'" + word + "' ";
  }
  return line;
}

inline int count_allreduces(const nlohmann::json& report) {
  for (const auto& row : report.is_null() ? report : report.at("mpi")) {
    if (row.at("call") == "MPI_Allreduce") {
      return row.at("count");
    }
  }
  return 0;
}

inline bool await_allreduces(const std::filesystem::path& result, int count) {
  return await_report(result,
                      [count](const auto& report) { return count_allreduces(report) == count; });
}

inline std::string state_of(const nlohmann::json& report) {
  return report.is_null() ? "no report" : report.at("job").at("state");
}

/// The first finding of that kind, as "RANKS: MESSAGE".
inline std::string finding_of(const nlohmann::json& report, std::string_view kind) {
  for (const auto& finding : report.is_null() ? report : report.at("findings")) {
    if (finding.at("kind") == kind) {
      return finding.at("ranks").get<std::string>() + ": " +
             finding.at("message").get<std::string>();
    }
  }
  return "";
}

}  // namespace laggard::test
