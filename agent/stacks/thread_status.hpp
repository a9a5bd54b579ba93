#pragma once

// What the kernel tells about a thread of another process.

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <string>

#include "reducer/model/thread_observation.hpp"
#include "sampler/stacks/scheduler_times.hpp"

namespace laggard {

struct ThreadStatus {
  enum class State : std::uint8_t {
    not_blocked,  ///< running, waiting for a CPU, or gone
    blocked,
    blocked_out_of_sight  ///< the system does not let us trace the process
  };
  State state = State::not_blocked;
  std::uint64_t stack_pointer = 0;
  std::uint64_t instruction_pointer = 0;
  std::string call;  ///< the system call with its arguments

  bool operator==(const ThreadStatus&) const = default;
};

ThreadStatus read_thread_status(pid_t pid, pid_t tid);
stacks::SchedulerTimes read_scheduler_times(pid_t pid, pid_t tid);

/// Brings `team` up to date with how the threads are pinned. Threads that have ended change only
/// its size, which never shrinks.
void observe_team(std::span<const pid_t> tids, ThreadObservation& team);

}  // namespace laggard
