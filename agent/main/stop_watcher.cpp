#include "agent/main/stop_watcher.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "agent/config/plan.hpp"

namespace laggard {

Descriptor trap_signals() {
  // Users send these to all of a job's steps, to ask the program for a checkpoint.
  for (const int number : {SIGUSR1, SIGUSR2, SIGALRM, SIGHUP, SIGINT, SIGXCPU, SIGPIPE, SIGXFSZ}) {
    std::signal(number, SIG_IGN);
  }
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  return {signalfd(-1, &signals, SFD_CLOEXEC), "signalfd"};
}

StopWatcher::StopWatcher(int stop_signals) : thread_(&StopWatcher::watch, this, stop_signals) {}

StopWatcher::~StopWatcher() {
  cancel_.near = {};
}

void StopWatcher::wait_for_stop(std::chrono::milliseconds time) const {
  const auto end = std::chrono::steady_clock::now() + time;
  while (!stop_ && std::chrono::steady_clock::now() < end) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void StopWatcher::watch(int stop_signals) {
  std::array<pollfd, 3> events{
      {{STDIN_FILENO, POLLIN, 0}, {stop_signals, POLLIN, 0}, {cancel_.far.get(), POLLIN, 0}}};
  auto& [input, signals, cancel] = events;
  bool heard_hello = false;
  // Slurm signals ranks and agents together, and the report should say how the ranks took it.
  constexpr int kSignalGraceMs = 500;
  while (!stop_ && cancel.revents == 0) {
    if (poll(events.data(), events.size(), signals.fd < 0 ? kSignalGraceMs : -1) == 0) {
      stop_ = true;
    } else if (char word = 0; input.revents == 0) {
      signals.fd = signals.revents != 0 ? -1 : signals.fd;
    } else if (read(input.fd, &word, 1) == 1) {
      heard_hello = true;
      heard_goodbye_ = word == kGoodbye;
      stop_ = word == kGoodbye;
    } else {
      // Some launchers give only the first agent any input.
      stop_ = heard_hello;
      input.fd = -1;
    }
  }
  // One signal could come just before the sleep that it is to end.
  constexpr int kWakePeriodMs = 50;
  std::signal(SIGURG, [](int /*number*/) {});
  while (stop_ && pthread_kill(sleeper_, SIGURG) == 0 && poll(&cancel, 1, kWakePeriodMs) == 0) {
  }
}

}  // namespace laggard
