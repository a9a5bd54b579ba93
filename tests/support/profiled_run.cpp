#include "tests/support/profiled_run.hpp"

#include "tests/support/mpi_job.hpp"
#include "tests/support/paths.hpp"

namespace laggard::test {

nlohmann::json json_report(const std::filesystem::path& result) {
  const Outcome outcome = run({laggard_command(), "report", result, "--format", "json"});
  return outcome.status == 0 ? nlohmann::json::parse(outcome.out) : nlohmann::json();
}

ProfiledRun profile(const Words& job, const Words& options, const CommandOptions& command_options) {
  ProfiledRun profiled;
  profiled.result = profiled.folder / "result";
  profiled.outcome = run(laggard_run(profiled.result, job, options), command_options);
  profiled.report = json_report(profiled.result);
  return profiled;
}

}  // namespace laggard::test
