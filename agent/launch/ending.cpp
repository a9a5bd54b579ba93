#include "agent/launch/ending.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstring>

#include "agent/launch/agent_command.hpp"
#include "agent/launch/gaps.hpp"
#include "agent/launch/slurm.hpp"
#include "agent/views/views.hpp"

namespace laggard {
namespace {

std::string ask_slurm(const Plan& plan) {
  return plan.slurm_job().empty()
             ? ""
             : slurm::describe_ending(plan.slurm_job(), helper_environment(current_environment()));
}

JobEnding ending_of(const Plan& plan, const JobExit& exit) {
  if (was_killed_on_deadlock(plan)) {
    return {Job::KILLED, kDeadlockStatus, "Laggard ended it, because it was deadlocked."};
  }
  if (exit.status == 0 && exit.stopped_by == 0) {
    return {Job::COMPLETED, exit.status, ""};
  }
  if (const std::string words = ask_slurm(plan); !words.empty()) {
    return {Job::KILLED, exit.status, words};
  }
  const int signal = exit.stopped_by == 0 && (exit.died_of == SIGKILL || exit.died_of == SIGTERM)
                         ? exit.died_of
                         : exit.stopped_by;
  if (signal != 0) {
    return {Job::KILLED, exit.status,
            fmt::format("It was ended by signal {} ({}).", signal, strsignal(signal))};
  }
  return {Job::FAILED, exit.status, ""};
}

}  // namespace

bool was_killed_on_deadlock(const Plan& plan) {
  std::error_code ignored;
  return plan.kill_on_deadlock() &&
         exists(std::filesystem::path(plan.output()) / "killed-on-deadlock", ignored);
}

void conclude(const Plan& plan, const JobExit& exit) {
  try {
    note_unseen_ends(plan, exit.time);
  } catch (const std::runtime_error&) {
    // The next step meets the same full disk or damaged file, and tells the user.
  }
  const std::string summary = finish_result(plan.output(), ending_of(plan, exit));
  if (!plan.quiet()) {
    std::fputs(summary.c_str(), stderr);
  }
}

void conclude_for_launcher(const Plan& plan) {
  const std::string words = ask_slurm(plan);
  finish_result(plan.output(),
                {Job::KILLED, std::nullopt,
                 words.empty() ? "It was killed, and `laggard run` with it." : words});
}

}  // namespace laggard
