#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>

#include "agent/system/environment.hpp"
#include "agent/system/process.hpp"

namespace laggard {

struct JobExit {
  int status = 0;      ///< as a shell gives it
  int died_of = 0;     ///< the signal that killed the command itself, if any
  int stopped_by = 0;  ///< the signal by which someone asked it to end, if any
  std::chrono::system_clock::time_point time{};
};

/// The user's command as a child that gets each signal exactly as often as it would have in this
/// process's place. Signals stay blocked from construction on, so make it before any thread.
class JobProcess {
 public:
  JobProcess(const Words& command, const Environment& environment);

  [[nodiscard]] pid_t pid() const { return pid_; }
  JobExit wait();

 private:
  void start_witness();
  bool was_sent_to_all(int signal);

  sigset_t signals_{};
  Descriptor witness_;
  pid_t witness_pid_ = 0;
  pid_t pid_ = 0;
};

/// Ends this process in the way that the job ended.
[[noreturn]] void exit_like(const JobExit& exit);

}  // namespace laggard
