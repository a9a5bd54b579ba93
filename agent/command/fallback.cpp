#include "agent/command/fallback.hpp"

#include <unistd.h>

#include <algorithm>

#include "agent/launch/run.hpp"

namespace laggard {
namespace {

Words from_first_program(const Words& words) {
  const auto program = std::ranges::find_if(
      words, [](const std::string& word) { return find_program(word).has_value(); });
  const bool starts_with_option = words.front().starts_with('-');
  return starts_with_option && program != words.end() ? Words(program, words.end()) : words;
}

bool is_any_set(std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [](const char* name) { return !variable(name).empty(); });
}

}  // namespace

void obey_disabling(const Words& words) {
  const std::string value = variable("LAGGARD_DISABLE");
  if (!value.empty() && value != "0" && value != "false") {
    run_unprofiled(from_first_program(words));
  }
}

bool is_unattended() {
  const bool is_at_terminal = isatty(STDIN_FILENO) != 0 || isatty(STDERR_FILENO) != 0;
  return !is_at_terminal &&
         is_any_set({"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PE_HOSTFILE", "FLUX_JOB_ID"});
}

void fall_back(const std::string& reason, const Words& words) {
  if (is_first_rank()) {
    tell("warning: " + reason + "; the job runs unprofiled");
  }
  run_unprofiled(from_first_program(words));
}

}  // namespace laggard
