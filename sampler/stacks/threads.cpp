// Gives each of the program's threads a timer on its own CPU clock.

#include "sampler/stacks/threads.hpp"

#include <dirent.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "sampler/stacks/counters.hpp"
#include "sampler/stacks/handler/thread_areas.hpp"
#include "sampler/stacks/next_function.hpp"

namespace laggard::stacks {
namespace {

using ThreadRoutine = void*(void*);
constinit NextFunction<int(pthread_t*, const pthread_attr_t*, ThreadRoutine*, void*)>
    next_pthread_create{"pthread_create"};

pthread_key_t exit_key;

/// The kernel's name for a thread's CPU clock; pthread_getcpuclockid would need a pthread_t.
clockid_t cpu_clock_of(pid_t tid) {
  constexpr unsigned kSchedulerClockOfThread = 6;
  return static_cast<clockid_t>((~static_cast<unsigned>(tid) << 3U) | kSchedulerClockOfThread);
}

bool create_timer(SampledThread& thread, pid_t tid, void* mark) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kTimerSignal;
  event.sigev_value.sival_ptr = mark;
  event._sigev_un._tid = tid;
  thread.sampled_until_ns = read_clock_ns(cpu_clock_of(tid));
  thread.has_timer = timer_create(cpu_clock_of(tid), &event, &thread.timer) == 0;
  return thread.has_timer;
}

void arm_timer(SampledThread& thread) {
  // Early, so that short threads are seen, yet not so early that it finds them still in here.
  constexpr long kFirstSampleNs = 100'000;
  const itimerspec schedule{
      .it_interval = {.tv_sec = static_cast<time_t>(process.period_ns / 1'000'000'000),
                      .tv_nsec = static_cast<long>(process.period_ns % 1'000'000'000)},
      .it_value = {.tv_sec = 0, .tv_nsec = kFirstSampleNs}};
  timer_settime(thread.timer, 0, &schedule, nullptr);
}

void finish_thread(void* argument) {
  auto& thread = *static_cast<SampledThread*>(argument);
  if (getpid() != process.pid) {
    return;  // In a forked child, the timer's id and the area are not ours.
  }
  this_thread.sampled = nullptr;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  if (thread.has_timer && !process.is_paused.load(std::memory_order_relaxed)) {
    process.unsampled_ns.fetch_add(read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - thread.sampled_until_ns,
                                   std::memory_order_relaxed);
  }
  delete_timer(thread);
  stop_counters(thread.counters);
  if (!thread.is_main) {
    release_area(thread);
  }
  stack_t installed{};
  sigaltstack(nullptr, &installed);
  const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  if (installed.ss_sp != thread.signal_stack.data() || sigaltstack(&none, nullptr) == 0) {
    munmap(&thread, sizeof thread);
  }
  pthread_setcancelstate(cancel_state, nullptr);
}

bool sample_this_thread(SampledThread& thread) {
  if (stack_t installed{}; sigaltstack(nullptr, &installed) == 0 && installed.ss_size == 0) {
    const stack_t own = thread.alternate_stack();
    sigaltstack(&own, nullptr);
  }
  pthread_setspecific(exit_key, &thread);
  if (!create_timer(thread, gettid(), &process)) {
    report(Trouble::no_timer);
    return false;
  }
  this_thread.sampled = &thread;
  arm_timer(thread);
  return true;
}

/// MPI's helpers are among these; each deletes its timer at its first signal.
void adopt_running_threads() {
  DIR* tasks = opendir("/proc/self/task");
  if (tasks == nullptr) {
    return;
  }
  auto* adoption = process.adoptions.begin();
  while (const dirent* task = readdir(tasks)) {
    const auto tid = static_cast<pid_t>(std::strtol(task->d_name, nullptr, 10));
    if (tid <= 0 || tid == gettid()) {
      continue;
    }
    SampledThread* thread = adoption == process.adoptions.end() ? nullptr : allocate_thread();
    if (thread == nullptr) {
      report(Trouble::too_many_threads);
      break;
    }
    if (!create_timer(*thread, tid, &process.adoptions)) {
      munmap(thread, sizeof *thread);  // It has ended meanwhile.
      continue;
    }
    adoption->thread = thread;
    adoption->tid.store(tid, std::memory_order_release);
    ++adoption;
    arm_timer(*thread);
  }
  closedir(tasks);
}

struct Launch {
  ThreadRoutine* routine;
  void* argument;
  bool is_mpi_helper;
};

void* run_thread(void* allocated) {
  const Launch launch = *static_cast<Launch*>(allocated);
  this_thread.is_mpi_helper = launch.is_mpi_helper;
  std::free(allocated);
  if (!launch.is_mpi_helper && this_thread.sampled == nullptr) {
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (SampledThread* thread = allocate_thread()) {
      start_counters(thread->counters);
      sample_this_thread(*thread);
    }
    pthread_setcancelstate(cancel_state, nullptr);
    errno = 0;
  }
  return launch.routine(launch.argument);
}

}  // namespace

SampledThread* allocate_thread() {
  void* memory = mmap(nullptr, sizeof(SampledThread), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) {
    return nullptr;
  }
  auto* thread = static_cast<SampledThread*>(memory);
  mprotect(thread->guard_page.data(), thread->guard_page.size(), PROT_NONE);
  return thread;
}

bool sample_all_threads(SampledThread& main_thread) {
  main_thread.is_main = true;
  if (pthread_key_create(&exit_key, finish_thread) != 0 || !claim_area(main_thread)) {
    return false;
  }
  process.is_sampling.store(true, std::memory_order_release);
  adopt_running_threads();
  return sample_this_thread(main_thread);
}

LAGGARD_INTERPOSED int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                      ThreadRoutine* routine, void* argument) noexcept {
  const bool is_sampling = process.is_sampling.load(std::memory_order_acquire);
  const bool is_mpi_helper = this_thread.is_mpi_helper || this_thread.is_starting_mpi ||
                             (is_sampling && process.host.current_place().site != 0);
  auto* launch =
      is_sampling || is_mpi_helper ? static_cast<Launch*>(std::malloc(sizeof(Launch))) : nullptr;
  if (launch == nullptr) {
    return next_pthread_create.get()(thread, attributes, routine, argument);
  }
  *launch = {routine, argument, is_mpi_helper};
  const int error = next_pthread_create.get()(thread, attributes, run_thread, launch);
  if (error != 0) {
    std::free(launch);
  }
  return error;
}

}  // namespace laggard::stacks
