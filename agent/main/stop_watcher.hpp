#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "agent/system/process.hpp"

namespace laggard {

/// Blocks the signals that end an agent, and returns a descriptor that they make readable. Call it
/// before any thread starts.
Descriptor trap_signals();

/// Waits for the launcher's goodbye, for its death, or for a signal, and then wakes the thread
/// that made it.
class StopWatcher {
 public:
  explicit StopWatcher(int stop_signals);
  StopWatcher(const StopWatcher&) = delete;
  StopWatcher& operator=(const StopWatcher&) = delete;
  ~StopWatcher();

  [[nodiscard]] const std::atomic<bool>& stop() const { return stop_; }
  [[nodiscard]] bool heard_goodbye() const { return heard_goodbye_; }
  void wait_for_stop(std::chrono::milliseconds time) const;

 private:
  void watch(int stop_signals);

  std::atomic<bool> stop_ = false;
  std::atomic<bool> heard_goodbye_ = false;
  pthread_t sleeper_ = pthread_self();
  SocketPair cancel_ = make_socket_pair();
  std::jthread thread_;
};

}  // namespace laggard
