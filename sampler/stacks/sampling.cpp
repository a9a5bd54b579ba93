#include "sampler/stacks/sampling.hpp"

#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cstdlib>

#include "sampler/segment/environment.hpp"
#include "sampler/stacks/counters.hpp"
#include "sampler/stacks/handler/thread_areas.hpp"
#include "sampler/stacks/signals.hpp"
#include "sampler/stacks/threads.hpp"
#include "sampler/stacks/unwind/rule_finder.hpp"

namespace laggard::stacks {
namespace {

std::array<char, 64> main_schedstat_path{};
[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_blocked_for_fork = false;

/// 0 if sampling is turned off.
std::uint64_t requested_period_ns() {
  constexpr double kDefaultRateHz = 100;
  const char* text = std::getenv(environment::kSampleRate);
  static const locale_t plain_numbers = newlocale(LC_ALL_MASK, "C", nullptr);
  const double rate_hz = text == nullptr ? kDefaultRateHz : strtod_l(text, nullptr, plain_numbers);
  return rate_hz > 0 ? static_cast<std::uint64_t>(1e9 / std::clamp(rate_hz, 1e-3, 1e4)) : 0;
}

/// An emulated kernel may answer differently, and walking stacks would then not be safe.
bool can_tell_unreadable_memory(const SampledThread& thread) {
  std::uint64_t word = 0;
  return !OwnMemory().read(reinterpret_cast<std::uint64_t>(thread.guard_page.data()), word);
}

/// The agent needs these to unwind threads that block in code where no sample has fallen.
void publish_loaded_modules() {
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* /*data*/) {
        for (std::size_t index = 0; index < module->dlpi_phnum; ++index) {
          const Elf64_Phdr& segment = module->dlpi_phdr[index];
          if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0) {
            find_module(module->dlpi_addr + segment.p_vaddr);
          }
        }
        return process.area->rank.modules.count.load() < kMaxModules / 2 ? 0 : 1;
      },
      nullptr);
}

/// Returns whether the signal was blocked before.
bool change_timer_signal_mask(int how) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, kTimerSignal);
  sigset_t previous;
  pthread_sigmask(how, &signals, &previous);
  return sigismember(&previous, kTimerSignal) == 1;
}

/// A kernel that sees a signal pending starts fork over, and a large process never gets through.
void before_fork() {
  has_blocked_for_fork = !change_timer_signal_mask(SIG_BLOCK);
}

void after_fork() {
  if (has_blocked_for_fork) {
    change_timer_signal_mask(SIG_UNBLOCK);
  }
}

void after_fork_in_child() {
  process.is_sampling.store(false, std::memory_order_relaxed);
  process.area = nullptr;
  this_thread.sampled = nullptr;
  return_timer_signal();
  after_fork();
}

void start_sampling() {
  SampledThread* main_thread = allocate_thread();
  if (main_thread == nullptr || !can_tell_unreadable_memory(*main_thread)) {
    report(Trouble::no_timer);
    return;
  }
  if (!load_unwinder()) {
    report(Trouble::no_unwinder);
  }
  publish_loaded_modules();
  if (process.period_ns == 0) {
    return;
  }
  if (const char* names = std::getenv(environment::kCounters); names != nullptr && *names != '\0') {
    start_first_counters(names, main_thread->counters);
  }
  std::snprintf(main_schedstat_path.data(), main_schedstat_path.size(),
                "/proc/self/task/%d/schedstat", gettid());
  if (take_timer_signal() && sample_all_threads(*main_thread)) {
    process.area->rank.period_ns.store(process.period_ns, std::memory_order_release);
    watch_for_crashes();
  } else {
    report(Trouble::no_timer);
  }
}

}  // namespace

void start(StackArea& area, const Host& host) noexcept {
  if (process.pid != 0) {
    return;
  }
  const int saved_errno = errno;
  process.area = &area;
  process.host = host;
  process.pid = getpid();
  process.period_ns = requested_period_ns();
  pthread_atfork(before_fork, after_fork, after_fork_in_child);
  start_sampling();
  dlerror();  // The program must not take our failures for its own.
  errno = saved_errno;
}

void stop() noexcept {
  if (getpid() != process.pid || !process.is_sampling.exchange(false, std::memory_order_relaxed)) {
    return;
  }
  const int saved_errno = errno;
  // Other threads delete their timers at their next signal.
  if (this_thread.sampled != nullptr) {
    delete_timer(*this_thread.sampled);
  }
  process.area->rank.main_thread_at_stop = read_scheduler_times(main_schedstat_path.data());
  process.area->rank.has_stopped.store(1, std::memory_order_release);
  errno = saved_errno;
}

void set_paused(bool is_paused) noexcept {
  process.is_paused.store(is_paused, std::memory_order_relaxed);
  if (process.area != nullptr) {
    process.area->rank.is_paused.store(is_paused ? 1 : 0, std::memory_order_relaxed);
  }
}

void set_starting_mpi(bool is_starting) noexcept {
  this_thread.is_starting_mpi = is_starting;
}

void publish_code(std::uintptr_t address) noexcept {
  if (process.area != nullptr) {
    find_module(address);
  }
}

bool is_mpi_code(std::uintptr_t address) noexcept {
  return process.area != nullptr && find_module(address).kind == ModuleKind::mpi;
}

std::uintptr_t find_program_caller() noexcept {
  if (process.area == nullptr) {
    return 0;
  }
  Registers registers{};
  asm volatile("lea 0(%%rip), %%rax; mov %%rax, %0; mov %%rsp, %1; mov %%rbp, %2; mov %%rbx, %3"
               : "=m"(registers.values[Registers::kIp]), "=m"(registers.values[Registers::kSp]),
                 "=m"(registers.values[Registers::kBp]), "=m"(registers.values[Registers::kBx])
               :
               : "rax");
  for (const std::uint8_t number : FrameRule::kRestored) {
    registers.known |= 1U << number;
  }
  SampledThread* thread = this_thread.sampled;
  if (thread != nullptr) {
    thread->is_using_rules.store(true, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  std::uintptr_t caller = 0;
  StackWalk walk(registers, thread == nullptr ? nullptr : &thread->rules);
  for (std::size_t depth = 0; caller == 0 && depth < kMaxFrames && walk.step(); ++depth) {
    if (walk.module().kind != ModuleKind::mpi && walk.module().kind != ModuleKind::laggard) {
      caller = walk.address() + 1;
    }
  }
  if (thread != nullptr) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread->is_using_rules.store(false, std::memory_order_relaxed);
  }
  return caller;
}

}  // namespace laggard::stacks
