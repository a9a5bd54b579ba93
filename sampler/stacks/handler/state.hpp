#pragma once

// What the signal handler shares with the rest of the sampler. Nothing here has a constructor or a
// destructor to run, since the program's own may come before or after ours.

#include <sys/types.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <ctime>

#include "sampler/stacks/handler/counter_set.hpp"
#include "sampler/stacks/handler/stack_walk.hpp"
#include "sampler/stacks/sampling.hpp"

namespace laggard::stacks {

/// Ignored by default, so it cannot kill a program that resets its handlers or calls exec.
inline constexpr int kTimerSignal = SIGURG;

inline constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/// A thread's private memory. It comes zeroed from mmap, and only what is used gets touched.
struct SampledThread {
  alignas(kPageBytes) std::array<std::byte, kPageBytes> guard_page;
  /// Roomy, because the program's own handlers run here too if they ask for a signal stack.
  std::array<std::byte, std::size_t{256} * 1024> signal_stack;
  RuleCache rules;
  std::array<std::uint64_t, 1024> sent_hashes;
  ThreadArea* area;  ///< claimed at its first sample, so that idle threads cost no shared memory
  timer_t timer;
  std::uint64_t sampled_until_ns;  ///< on its CPU clock
  std::atomic<bool> is_using_rules;
  std::atomic<bool> has_timer;
  bool is_main;
  CounterSet counters;

  [[nodiscard]] stack_t alternate_stack() {
    return {.ss_sp = signal_stack.data(), .ss_flags = 0, .ss_size = signal_stack.size()};
  }
};

struct ProcessState {
  StackArea* area = nullptr;
  Host host{};
  pid_t pid = 0;
  std::uint64_t period_ns = 0;
  std::atomic<bool> is_sampling = false;
  std::atomic<bool> is_paused = false;
  /// CPU time of threads that have ended, which the next new thread's first sample stands for.
  /// Without it, threads that live less than a period would vanish from the profile.
  std::atomic<std::uint64_t> unsampled_ns = 0;
  /// Threads that were running before sampling began, each waiting for its first signal.
  struct Adoption {
    std::atomic<pid_t> tid = 0;
    SampledThread* thread = nullptr;
  };
  std::array<Adoption, kMaxThreads> adoptions{};
  std::array<std::atomic<bool>, kMaxThreads> is_area_taken{};
  /// What the program believes to be installed for the timer's signal.
  struct sigaction program_action {};
  /// The same for the crash signals, by their numbers.
  std::array<struct sigaction, SIGSEGV + 1> crash_actions{};
};

struct ThreadState {
  SampledThread* sampled = nullptr;
  bool is_mpi_helper = false;
  bool is_starting_mpi = false;
};

extern constinit ProcessState process;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local ThreadState this_thread;

inline void report(Trouble trouble) {
  process.area->rank.troubles.fetch_or(1U << static_cast<unsigned>(trouble),
                                       std::memory_order_relaxed);
}

inline void raise_to(std::atomic<std::uint32_t>& count, std::uint32_t least) {
  std::uint32_t seen = count.load(std::memory_order_relaxed);
  while (seen < least && !count.compare_exchange_weak(seen, least, std::memory_order_release)) {
  }
}

inline std::uint64_t read_clock_ns(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

inline void delete_timer(SampledThread& thread) {
  if (thread.has_timer.exchange(false, std::memory_order_relaxed)) {
    timer_delete(thread.timer);
  }
}

}  // namespace laggard::stacks
