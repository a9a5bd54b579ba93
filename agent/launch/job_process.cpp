#include "agent/launch/job_process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <system_error>
#include <thread>

namespace laggard {
namespace {

// Slurm signals a step's processes one after another.
constexpr std::chrono::milliseconds kSweepTime{20};
constexpr int kWitnessDeadlineMs = 2000;
// A job that exits with 0 this long after a signal was not ended by it: srun survives a Ctrl-C.
constexpr std::chrono::seconds kEndingTime{10};

sigset_t set_of(std::initializer_list<int> numbers) {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : numbers) {
    sigaddset(&signals, number);
  }
  return signals;
}

pid_t fork_or_throw() {
  const pid_t pid = fork();
  if (pid < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start a process");
  }
  return pid;
}

// Answers, for each signal number that it is sent, whether that signal has reached it too.
[[noreturn]] void serve_as_witness(int socket) {
  prctl(PR_SET_NAME, "signal-witness");
  dup2(socket, STDIN_FILENO);
  close(STDOUT_FILENO);
  close(STDERR_FILENO);
  for (const int number : open_descriptors()) {
    close(number);
  }
  for (char number = 0; read(STDIN_FILENO, &number, 1) == 1;) {
    const sigset_t asked = set_of({number});
    const timespec at_once{};
    const bool has_come = sigtimedwait(&asked, nullptr, &at_once) == number;
    send(STDIN_FILENO, &has_come, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

}  // namespace

JobProcess::JobProcess(const Words& command, const Environment& environment)
    : signals_(set_of({SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGURG,
                       SIGXCPU, SIGXFSZ, SIGPIPE})) {
  for (int number = SIGRTMIN; number <= SIGRTMAX; ++number) {
    sigaddset(&signals_, number);
  }
  sigset_t inherited_mask;
  sigprocmask(SIG_BLOCK, &signals_, &inherited_mask);
  const auto inherited_child_handler = std::signal(SIGCHLD, SIG_DFL);
  const auto restore_signals = [&] {
    std::signal(SIGCHLD, inherited_child_handler);
    sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
  };
  try {
    start_witness();
    pid_ = fork_or_throw();
  } catch (...) {
    restore_signals();
    throw;
  }
  if (pid_ == 0) {
    // SIGKILL is the one signal that cannot be passed on by hand.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    restore_signals();
    execute(command, environment);
  }
}

// A signal does not say whether it went to one process or to a whole group, as Ctrl-C and Slurm's
// do. Passing on one of those would deliver it twice, which launchers take as an order to abort.
// An idle third member of the group tells them apart.
void JobProcess::start_witness() {
  SocketPair sockets = make_socket_pair();
  witness_pid_ = fork_or_throw();
  if (witness_pid_ == 0) {
    serve_as_witness(sockets.far.get());
  }
  witness_ = std::move(sockets.near);
}

bool JobProcess::was_sent_to_all(int signal) {
  std::this_thread::sleep_for(kSweepTime);
  const auto number = static_cast<char>(signal);
  pollfd answer{.fd = witness_.get(), .events = POLLIN, .revents = 0};
  bool has_come = false;
  return send(witness_.get(), &number, 1, MSG_NOSIGNAL) == 1 &&
         poll(&answer, 1, kWitnessDeadlineMs) == 1 && read(witness_.get(), &has_come, 1) == 1 &&
         has_come && getpgid(pid_) == getpgrp();
}

JobExit JobProcess::wait() {
  JobExit exit;
  std::chrono::steady_clock::time_point stopped_at;
  const auto note = [&](int signal) {
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) {
      exit.stopped_by = signal;
      stopped_at = std::chrono::steady_clock::now();
    }
  };
  int status = 0;
  while (waitpid(pid_, &status, WNOHANG) == 0) {
    const int signal = sigwaitinfo(&signals_, nullptr);
    note(signal);
    if (signal > 0 && signal != SIGCHLD && signal != SIGPIPE && !was_sent_to_all(signal)) {
      kill(pid_, signal);
    }
  }
  exit.time = std::chrono::system_clock::now();
  const timespec at_once{};
  for (int signal = 0; (signal = sigtimedwait(&signals_, nullptr, &at_once)) > 0;) {
    note(signal);
  }
  kill(witness_pid_, SIGKILL);
  waitpid(witness_pid_, nullptr, 0);

  exit.died_of = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  exit.status = WIFSIGNALED(status) ? 128 + exit.died_of : WEXITSTATUS(status);
  if (exit.status == 0 && std::chrono::steady_clock::now() - stopped_at > kEndingTime) {
    exit.stopped_by = 0;
  }
  return exit;
}

void exit_like(const JobExit& exit) {
  std::fflush(nullptr);
  if (exit.died_of != 0) {
    // A core of this process would overwrite the job's.
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(exit.died_of, SIG_DFL);
    const sigset_t fatal = set_of({exit.died_of});
    sigprocmask(SIG_UNBLOCK, &fatal, nullptr);
    raise(exit.died_of);
  }
  _exit(exit.status);
}

}  // namespace laggard
