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

inline int count_allreduces(const nlohmann::json& report) {
  for (const auto& row : report.is_null() ? report : report.at("mpi")) {
    if (row.at("call") == "MPI_Allreduce") {
      return row.at("count");
    }
  }
  return 0;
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
