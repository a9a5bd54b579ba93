#include "agent/stacks/thread_status.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <vector>

namespace laggard {
namespace {

struct TaskFile {
  std::string text;
  bool is_forbidden = false;
};

/// Opened each time, since a full node has more threads than an agent has descriptors.
TaskFile read_task_file(pid_t pid, pid_t tid, std::string_view name) {
  const int file =
      open(fmt::format("/proc/{}/task/{}/{}", pid, tid, name).c_str(), O_RDONLY | O_CLOEXEC);
  std::array<char, 256> buffer;
  const ssize_t length = file < 0 ? -1 : read(file, buffer.data(), buffer.size());
  const bool is_forbidden = length < 0 && (errno == EACCES || errno == EPERM);
  if (file >= 0) {
    close(file);
  }
  return {{buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))}, is_forbidden};
}

bool is_asleep(pid_t pid, pid_t tid) {
  const std::string text = read_task_file(pid, tid, "stat").text;
  const std::size_t name_end = text.rfind(") ");
  return name_end != std::string::npos && text.find_first_of("SDTt", name_end) == name_end + 2;
}

bool is_within(const cpu_set_t& inner, const cpu_set_t& outer) {
  cpu_set_t both;
  CPU_AND(&both, &inner, &outer);
  return CPU_EQUAL(&both, &inner);
}

}  // namespace

ThreadStatus read_thread_status(pid_t pid, pid_t tid) {
  ThreadStatus status;
  // It reads "running", or ends in the stack pointer and the instruction pointer.
  TaskFile file = read_task_file(pid, tid, "syscall");
  if (file.is_forbidden && is_asleep(pid, tid)) {
    status.state = ThreadStatus::State::blocked_out_of_sight;
  }
  const std::size_t last = file.text.rfind(' ');
  const std::size_t before_last = last == std::string::npos ? last : file.text.rfind(' ', last - 1);
  if (before_last != std::string::npos) {
    status.stack_pointer = std::strtoull(&file.text[before_last], nullptr, 16);
    status.instruction_pointer = std::strtoull(&file.text[last], nullptr, 16);
    status.call = std::move(file.text);
    if (status.stack_pointer != 0) {
      status.state = ThreadStatus::State::blocked;
    }
  }
  return status;
}

stacks::SchedulerTimes read_scheduler_times(pid_t pid, pid_t tid) {
  return stacks::parse_scheduler_times(read_task_file(pid, tid, "schedstat").text);
}

void observe_team(std::span<const pid_t> tids, ThreadObservation& team) {
  std::vector<cpu_set_t> masks;
  for (const pid_t tid : tids) {
    if (cpu_set_t mask; sched_getaffinity(tid, sizeof mask, &mask) == 0) {
      masks.push_back(mask);
    }
  }
  team.team_size = std::max(team.team_size, static_cast<std::uint32_t>(tids.size()));
  if (masks.size() < team.team_size) {
    return;
  }
  team = {.team_size = team.team_size};
  for (const cpu_set_t& cpus : masks) {
    const auto cpu_count = static_cast<std::uint32_t>(CPU_COUNT(&cpus));
    const auto confined = static_cast<std::uint32_t>(std::ranges::count_if(
        masks, [&cpus](const cpu_set_t& mask) { return is_within(mask, cpus); }));
    if (confined > cpu_count && confined > team.crowded_threads) {
      team.crowded_threads = confined;
      team.crowded_cpus = cpu_count;
    }
  }
}

}  // namespace laggard
