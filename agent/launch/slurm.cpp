#include "agent/launch/slurm.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <thread>
#include <utility>

#include "agent/system/process.hpp"

namespace laggard::slurm {
namespace {

// Allows for the controller's clock being behind this host's.
constexpr std::time_t kClockSlackSeconds = 120;

using Record = std::map<std::string, std::string>;

// A user's job name can imitate later fields, but only to that user's own harm.
Record show(const std::string& kind, const std::string& id, const Environment& environment) {
  Record record;
  const auto text = capture({"scontrol", "--oneliner", "show", kind, id}, environment);
  for (const std::string& field : split(text.value_or(""), " \n")) {
    if (const auto equals = field.find('='); equals != std::string::npos) {
      record.emplace(field.substr(0, equals), field.substr(equals + 1));
    }
  }
  return record;
}

int number_in(const std::string& text) {
  return std::atoi(text.c_str());
}

pid_t parent_of(pid_t pid) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string word; status >> word;) {
    if (pid_t parent = 0; word == "PPid:" && status >> parent) {
      return parent;
    }
  }
  return 0;
}

bool is_started_by(const std::string& host_and_pid, pid_t launcher) {
  const Words parts = split(host_and_pid, ":.");
  if (parts.size() < 2 || parts.front() != host_name()) {
    return false;
  }
  pid_t pid = number_in(parts.back());
  while (pid > 1 && pid != launcher) {
    pid = parent_of(pid);
  }
  return pid == launcher;
}

}  // namespace

std::optional<Nodes> allocation() {
  const Nodes nodes{.job = variable("SLURM_JOB_ID"),
                    .step = "",
                    .list = variable("SLURM_JOB_NODELIST"),
                    .count = number_in(variable("SLURM_JOB_NUM_NODES"))};
  return nodes.job.empty() || nodes.count == 0 ? std::nullopt : std::optional(nodes);
}

std::optional<Nodes> enclosing_step() {
  // The shell of `srun --pty` has a task's variables too, but is alone.
  if (number_in(variable("SLURM_STEP_NUM_TASKS")) < 2 || !variable("SLURM_PTY_PORT").empty()) {
    return std::nullopt;
  }
  return Nodes{.job = variable("SLURM_JOB_ID"),
               .step = variable("SLURM_STEP_ID"),
               .list = variable("SLURM_STEP_NODELIST"),
               .count = number_in(variable("SLURM_STEP_NUM_NODES"))};
}

StepFinder::StepFinder(pid_t launcher, Environment environment)
    : launcher_(launcher), environment_(std::move(environment)) {
  environment_["SLURM_TIME_FORMAT"] = "%s";
}

std::optional<Nodes> StepFinder::look() {
  Words query{"squeue", "--me", "--steps", "--noheader", "--format=%i %S"};
  if (const auto nodes = allocation()) {
    query.push_back("--jobs=" + nodes->job);
  }
  for (const std::string& line : split(capture(query, environment_).value_or(""), "\n")) {
    const Words fields = split(line, " ");
    if (fields.size() != 2 || others_.contains(fields[0]) ||
        std::atoll(fields[1].c_str()) < since_ - kClockSlackSeconds) {
      continue;
    }
    Record step = show("step", fields[0], environment_);
    if (step["State"] != "RUNNING") {
      continue;
    }
    if (const Words id = split(fields[0], ".");
        id.size() == 2 && is_started_by(step["SrunHost:Pid"], launcher_)) {
      // squeue calls the task of an array "ARRAY_INDEX", which srun --jobid does not take.
      const auto nodes = allocation();
      return Nodes{.job = nodes ? nodes->job : id[0],
                   .step = id[1],
                   .list = step["NodeList"],
                   .count = number_in(step["Nodes"])};
    }
    others_.insert(fields[0]);
  }
  return std::nullopt;
}

Words mpi_plugins(const Environment& environment) {
  return split(capture({"srun", "--mpi=list"}, environment).value_or(""), " \t\n");
}

std::string describe_ending(const std::string& job, const Environment& environment) {
  Record record = show("job", job, environment);
  // This state hides the cause until all is cleaned up, which waits for us if we are on a node.
  const bool is_on_node = !variable("SLURMD_NODENAME").empty();
  for (int look = 0; !is_on_node && look < 5 && record["JobState"] == "COMPLETING"; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    record = show("job", job, environment);
  }
  const std::string& state = record["JobState"];
  if (state == "TIMEOUT" || record["Reason"] == "TimeLimit") {
    return "Slurm ended it at its time limit.";
  }
  if (state == "CANCELLED" || state == "PREEMPTED" || state == "NODE_FAIL" ||
      state == "OUT_OF_MEMORY" || state == "DEADLINE") {
    return fmt::format("Slurm ended it, with the state {}.", state);
  }
  // The job of a lone srun completes whenever its step does, but a script's outlasts its steps.
  const bool is_in_script = allocation() && variable("SLURM_STEP_ID").empty();
  return state == "COMPLETING" && is_in_script ? "Slurm ended it: it was cancelled or preempted."
                                               : "";
}

}  // namespace laggard::slurm
