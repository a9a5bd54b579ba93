#include "sampler/stacks/handler/handler.hpp"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include "sampler/stacks/handler/state.hpp"
#include "sampler/stacks/handler/thread_areas.hpp"

/// The C library's sigaction, past the one that we interpose.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* previous);

extern "C" void laggard_call_on_stack(void* argument, void (*function)(void*), void* stack_top);
asm(R"(
  .pushsection .text
  .hidden laggard_call_on_stack
  .globl laggard_call_on_stack
  .type laggard_call_on_stack, @function
laggard_call_on_stack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size laggard_call_on_stack, . - laggard_call_on_stack
  .popsection
)");

namespace laggard::stacks {

constinit ProcessState process;
[[gnu::tls_model("initial-exec")]] constinit thread_local ThreadState this_thread;

namespace {

Registers registers_of(const ucontext_t& context) {
  constexpr std::array<int, Registers::kCount> kByDwarfNumber{
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  Registers registers{};
  for (std::uint8_t number = 0; number < Registers::kCount; ++number) {
    registers.set(number, context.uc_mcontext.gregs[kByDwarfNumber[number]]);
  }
  return registers;
}

struct Interruption {
  const ucontext_t& context;
  int crash_signal = 0;
};

[[gnu::noinline]] void take_sample(void* argument) {
  const auto& interruption = *static_cast<const Interruption*>(argument);
  SampledThread& thread = *this_thread.sampled;
  SampleRecord record{};
  record.crash_signal = interruption.crash_signal;
  record.time = read_cycles();
  // Timers fire on the kernel's tick, late and with overruns, so the period is no measure.
  const std::uint64_t cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  record.cpu_ns = cpu_ns - thread.sampled_until_ns;
  thread.sampled_until_ns = cpu_ns;
  record.counters = thread.counters.take_counts();
  if (process.is_paused.load(std::memory_order_relaxed)) {
    return;
  }
  if (thread.area == nullptr) {
    if (!claim_area(thread)) {
      delete_timer(thread);
      return;
    }
    record.cpu_ns += process.unsampled_ns.exchange(0, std::memory_order_relaxed);
  }
  const ThreadPlace place = process.host.current_place();
  record.site = place.site;
  record.region = place.region;
  record.thread = place.thread;

  StackWalk walk(registers_of(interruption.context),
                 thread.is_using_rules.load(std::memory_order_relaxed) ? nullptr : &thread.rules);
  record.leaf = walk.frame();
  std::array<Frame, kMaxFrames> callers;
  std::uint64_t hash = 1;
  while (record.caller_count < kMaxFrames && walk.step()) {
    callers[record.caller_count++] = walk.frame();
    hash = mix(hash, walk.module().file_hash + walk.frame().address);
  }
  record.is_incomplete = walk.is_at_outermost() ? 0 : 1;
  record.callers_hash = mix(hash, record.is_incomplete);
  write_sample(thread, record, callers.data());
}

/// Finds the memory that was set aside for a thread that ran before sampling began.
void adopt_this_thread(ucontext_t& context) {
  const pid_t tid = gettid();
  for (auto& adoption : process.adoptions) {
    if (adoption.tid.load(std::memory_order_acquire) != tid) {
      continue;
    }
    adoption.tid.store(0, std::memory_order_relaxed);
    if (this_thread.is_mpi_helper || this_thread.sampled != nullptr) {
      delete_timer(*adoption.thread);
      return;
    }
    this_thread.sampled = adoption.thread;
    if (context.uc_stack.ss_size == 0) {
      // The kernel installs this on return from the handler.
      context.uc_stack = adoption.thread->alternate_stack();
    }
    return;
  }
}

void sample_on_own_stack(SampledThread& thread, Interruption interruption) {
  // While a thread is in a blocking call, a cancellation would unwind it from wherever we are.
  int cancel_type = PTHREAD_CANCEL_DEFERRED;
  pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &cancel_type);
  std::byte* const bottom = thread.signal_stack.data();
  std::byte* const top = bottom + thread.signal_stack.size();
  auto* const here = static_cast<std::byte*>(__builtin_frame_address(0));
  constexpr std::ptrdiff_t kNeededBytes = std::ptrdiff_t{32} * 1024;
  if (here < bottom || here >= top) {
    laggard_call_on_stack(&interruption, take_sample, top);
  } else if (here - bottom > kNeededBytes) {
    take_sample(&interruption);
  }
  pthread_setcanceltype(cancel_type, nullptr);
}

[[gnu::noinline]] void pass_to_program(int signal, siginfo_t* info, ucontext_t& context) {
  if (!program_handles_signal()) {
    return;
  }
  const struct sigaction action = process.program_action;
  if ((action.sa_flags & SA_RESETHAND) != 0) {
    process.program_action.sa_handler = SIG_DFL;
  }
  sigset_t mask = action.sa_mask;
  if ((action.sa_flags & SA_NODEFER) == 0) {
    sigaddset(&mask, signal);
  }
  sigorset(&mask, &mask, &context.uc_sigmask);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, &context);
  } else {
    action.sa_handler(signal);
  }
}

}  // namespace

bool program_handles_signal() {
  const sighandler_t handler = process.program_action.sa_handler;
  return handler != SIG_DFL && handler != SIG_IGN;
}

bool is_from_our_timer(const siginfo_t& info) {
  return info.si_signo == kTimerSignal && info.si_code == SI_TIMER &&
         (info.si_value.sival_ptr == &process || info.si_value.sival_ptr == &process.adoptions);
}

void handle_timer_signal(int signal, siginfo_t* info, void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (!is_from_our_timer(*info)) {
    pass_to_program(signal, info, interrupted);
    return;
  }
  const int saved_errno = errno;
  if (info->si_value.sival_ptr == &process.adoptions) {
    adopt_this_thread(interrupted);
  }
  if (SampledThread* thread = this_thread.sampled) {
    if (process.is_sampling.load(std::memory_order_relaxed)) {
      sample_on_own_stack(*thread, {interrupted});
    } else {
      delete_timer(*thread);
    }
  }
  errno = saved_errno;
}

void handle_crash_signal(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  __sigaction(signal, &process.crash_actions[signal], nullptr);
  if (this_thread.sampled != nullptr && process.is_sampling.load(std::memory_order_relaxed) &&
      getpid() == process.pid) {
    sample_on_own_stack(*this_thread.sampled, {*static_cast<ucontext_t*>(context), signal});
  }
  // It arrives as we return, in the same context and with the same details.
  syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), signal, info);
  errno = saved_errno;
}

}  // namespace laggard::stacks
