#include "agent/launch/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iomanip>
#include <sstream>
#include <thread>

#include "agent/launch/agent_command.hpp"
#include "agent/launch/agents.hpp"
#include "agent/launch/ending.hpp"
#include "agent/launch/gaps.hpp"
#include "agent/launch/job_process.hpp"
#include "agent/launch/launcher_names.hpp"
#include "agent/launch/preload.hpp"
#include "agent/launch/result_folder.hpp"
#include "agent/system/segments.hpp"
#include "exporters/metrics/announcement.hpp"
#include "exporters/store/store.hpp"
#include "sampler/segment/environment.hpp"

namespace laggard {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// The plan travels in one environment variable, which holds at most 128 kB.
constexpr std::size_t kRecordedCommandBytes = 16384;
constexpr auto kSlurmPause = 2000ms;
constexpr auto kSegmentPause = 100ms;
// Task 0 may leave MPI_Finalize a little before the others.
constexpr auto kOtherTasksTime = 200ms;

Environment job_environment() {
  return without_laggard(current_environment());
}

void describe_job(Plan& plan, const LaunchLine& line) {
  plan.set_run_id(random_token());
  plan.set_slurm_job(variable("SLURM_JOB_ID"));
  Job& job = *plan.mutable_job();
  job.set_id(
      fmt::format("{}-{}", plan.slurm_job().empty() ? host_name() : plan.slurm_job(), getpid()));
  if (job.name().empty()) {
    job.set_name(line.program);
  }
  for (std::size_t bytes = 0; const std::string& word : line.words) {
    if (bytes += word.size() + 1; bytes > kRecordedCommandBytes) {
      job.add_command("...");
      break;
    }
    job.add_command(word);
  }
}

fs::path default_folder(const Plan& plan, const std::string& slurm_id) {
  const std::time_t now = std::time(nullptr);
  std::string name =
      (std::ostringstream() << std::put_time(std::localtime(&now), "laggard-%Y%m%d-%H%M%S")).str();
  if (!slurm_id.empty()) {
    const std::string restarts = variable("SLURM_RESTART_COUNT");
    name = "laggard-" + slurm_id + (restarts.empty() ? "" : "-restart" + restarts);
  }
  return fs::absolute(fs::path(plan.results_dir()) / name);
}

[[noreturn]] void refuse_taken_folder(const Plan& plan) {
  throw std::runtime_error(
      fmt::format("{} already holds a result, which Laggard never overwrites; name another folder",
                  plan.output()));
}

void announce(const Plan& plan) {
  if (!plan.quiet()) {
    tell("the result goes to " + plan.output());
  }
}

void explain_missing_result(const Plan& plan, const JobExit& exit) {
  const fs::path log = fs::path(plan.output()) / "agents.log";
  std::error_code ignored;
  if (!is_directory(fs::path(plan.output()), ignored) ||
      fs::space(plan.output(), ignored).available == 0) {
    tell("there is no report, as the result folder is gone or its disk is full");
    return;
  }
  if (exit.status != 0) {
    tell("there is no report, as the job failed before any rank was seen");
    return;
  }
  tell(
      "there is no report, as no rank was seen: the program is static, never calls MPI_Init (see "
      "--rank-program), or runs where the sampler cannot be loaded" +
      (exists(log, ignored) ? "; or else the agents failed, see " + log.string() : ""));
}

void remove_totals_folder(const Plan& plan) {
  if (plan.totals_folder() != plan.output()) {
    rmdir(plan.totals_folder().c_str());
  }
}

enum class IfNoResult { kExplain, kStaySilent };

// The job has run, so from here on nothing may change its status.
[[noreturn]] void finish(const Plan& plan, JobExit exit, IfNoResult if_no_result) {
  try {
    remove_segments(plan.run_id());
    add_saved_totals(plan);
    if (has_result(plan.output())) {
      conclude(plan, exit);
    } else if (if_no_result == IfNoResult::kExplain) {
      explain_missing_result(plan, exit);
    }
  } catch (const std::exception& error) {
    tell(fmt::format("there is no report: {}", error.what()));
  }
  withdraw_metrics(plan.output());
  release_folder(plan.output());
  remove_totals_folder(plan);
  if (was_killed_on_deadlock(plan)) {
    exit = {.status = kDeadlockStatus};
  }
  exit_like(exit);
}

JobExit wait_with_agents(JobProcess& job, Plan& plan, const LaunchLine& line,
                         const Agents::Locate& locate, std::chrono::milliseconds longest_pause) {
  std::optional<Agents> agents;
  try {
    agents.emplace(plan, line, helper_environment(job_environment()), locate, longest_pause);
  } catch (const std::exception& error) {
    tell(fmt::format("cannot start the agents: {}", error.what()));
  }
  const JobExit exit = job.wait();
  if (plan.runs_in_task()) {
    std::this_thread::sleep_for(kOtherTasksTime);
  }
  return exit;
}

[[noreturn]] void run_launcher(Plan& plan, const LaunchLine& line, IfNoResult if_no_result) {
  const Environment environment = job_environment();
  plan.set_totals_folder(plan.output());
  const Command command = with_sampler(line, plan, environment);
  JobProcess job(command.words, command.environment);
  PlacementFinder finder(line, job.pid(), plan.run_id(), helper_environment(environment));
  const auto locate = [&finder](Plan& /*plan*/) { return finder.look(); };
  finish(plan, wait_with_agents(job, plan, line, locate, kSlurmPause), if_no_result);
}

// Each launcher that the script starts becomes a run of its own. Ranks that it starts in any other
// way get an agent when the first appears, so that no idle agent takes the folder or the port.
[[noreturn]] void run_script(Plan& plan, const LaunchLine& line, const Plan& settings) {
  const fs::path folder = plan.output();
  // The folder itself belongs to the script's first run, which may be another.
  plan.set_totals_folder(make_unique_folder(folder / ".totals"));
  Command command = with_sampler(line, plan, job_environment());
  add_interceptor(command, settings);
  JobProcess job(command.words, command.environment);
  bool has_ranks = false;
  const auto claim = [&](Plan& own) {
    own.set_output(claim_next_run(folder, own.run_id()));
    has_ranks = true;
  };
  const auto locate = [&](Plan& own) -> std::optional<Placement> {
    if (!has_segments(own.run_id())) {
      return std::nullopt;
    }
    claim(own);
    return Placement{};
  };
  const JobExit exit = wait_with_agents(job, plan, line, locate, kSegmentPause);
  if (!has_ranks && has_saved_totals(plan)) {
    try {
      claim(plan);
    } catch (const std::exception& error) {
      tell(error.what());
    }
  }
  if (has_ranks) {
    finish(plan, exit, IfNoResult::kExplain);
  }
  remove_segments(plan.run_id());
  remove_totals_folder(plan);
  if (!is_taken(folder)) {
    explain_missing_result(plan, exit);
  }
  exit_like(exit);
}

// Every task of the step comes here. Only task 0 stays between Slurm and the program.
[[noreturn]] void run_as_task(Plan& plan, const LaunchLine& line, const slurm::Nodes& step) {
  const std::string id = step.job + "." + step.step;
  if (plan.output().empty()) {
    plan.set_output(default_folder(plan, id));
  }
  prepare_folder(plan.output());
  const auto run_id =
      claim_folder(plan.output(), id + "." + variable("SLURM_RESTART_COUNT"), plan.run_id());
  if (!run_id) {
    refuse_taken_folder(plan);
  }
  plan.set_run_id(*run_id);
  plan.set_runs_in_task(true);
  plan.set_totals_folder(plan.output());
  plan.mutable_job()->set_id(id);
  const Command command = with_sampler(line, plan, job_environment());
  if (variable("SLURM_PROCID") != "0") {
    execute(command.words, command.environment);
  }
  announce(plan);
  JobProcess job(command.words, command.environment);
  const auto locate = [&step](Plan& /*plan*/) { return place_on(step); };
  finish(plan, wait_with_agents(job, plan, line, locate, kSlurmPause), IfNoResult::kExplain);
}

// The ranks of an mpirun share nothing by which they could agree on a run.
void refuse_to_be_a_rank_of_mpirun() {
  for (const char* size : {"OMPI_COMM_WORLD_SIZE", "MPI_LOCALNRANKS"}) {
    if (!variable(size).empty()) {
      throw std::runtime_error("put `laggard run` in front of mpirun, not behind it");
    }
  }
}

// A preloaded library that needs a newer C library than the container's ends the program.
void stay_out_of_containers(const Plan& plan, const LaunchLine& line) {
  if (!plan.containers() && starts_container(line)) {
    if (is_first_rank()) {
      tell("the job runs unprofiled, as its container may not load the sampler; see --containers");
    }
    run_unprofiled(line.words);
  }
}

}  // namespace

void run_job(Plan plan, const Words& command) {
  const bool is_profiled_rank =
      !variable(environment::kRun).empty() && variable(kCommandVariable).empty();
  if (is_profiled_rank || !find_program(command.front())) {
    execute(command, current_environment());
  }
  refuse_to_be_a_rank_of_mpirun();
  Plan settings = plan;
  const LaunchLine line = read_launch_line(identify_launcher(command.front()), command);
  stay_out_of_containers(plan, line);
  describe_job(plan, line);
  if (const auto step = slurm::enclosing_step(); step && line.launcher == Launcher::kNone) {
    run_as_task(plan, line, *step);
  }

  if (plan.output().empty()) {
    plan.set_output(make_unique_folder(default_folder(plan, plan.slurm_job())));
  }
  prepare_folder(plan.output());
  const bool is_script = line.launcher == Launcher::kNone;
  if (is_script ? is_taken(plan.output())
                : !claim_folder(plan.output(), plan.run_id(), plan.run_id())) {
    refuse_taken_folder(plan);
  }
  announce(plan);
  if (is_script) {
    settings.set_output(plan.output());
    run_script(plan, line, settings);
  }
  run_launcher(plan, line, IfNoResult::kExplain);
}

void run_job_of_script(Plan plan, const Words& command) {
  const LaunchLine line = read_launch_line(identify_launcher(command.front()), command);
  stay_out_of_containers(plan, line);
  describe_job(plan, line);
  plan.set_output(claim_next_run(plan.output(), plan.run_id()));
  run_launcher(plan, line, IfNoResult::kStaySilent);
}

void run_unprofiled(const Words& command) {
  execute(command, job_environment());
}

}  // namespace laggard
