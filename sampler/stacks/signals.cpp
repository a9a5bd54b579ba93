// Keeps our signal handlers out of the program's sight.

#include "sampler/stacks/signals.hpp"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "sampler/stacks/handler/handler.hpp"
#include "sampler/stacks/handler/state.hpp"
#include "sampler/stacks/next_function.hpp"

namespace laggard::stacks {
namespace {

using SetHandler = sighandler_t(int, sighandler_t);
constinit NextFunction<int(int, const struct sigaction*, struct sigaction*)> next_sigaction{
    "sigaction"};
constinit NextFunction<SetHandler> next_signal{"signal"};
constinit NextFunction<SetHandler> next_sysv_signal{"sysv_signal"};
constinit NextFunction<int(const sigset_t*)> next_sigsuspend{"sigsuspend"};
constinit NextFunction<int(const sigset_t*, siginfo_t*, const timespec*)> next_sigtimedwait{
    "sigtimedwait"};
constinit NextFunction<int(int, const sigset_t*, int)> next_signalfd{"signalfd"};
constinit NextFunction<int(pollfd*, nfds_t, const timespec*, const sigset_t*)> next_ppoll{"ppoll"};
constinit NextFunction<int(int, fd_set*, fd_set*, fd_set*, const timespec*, const sigset_t*)>
    next_pselect{"pselect"};
constinit NextFunction<int(int, epoll_event*, int, int, const sigset_t*)> next_epoll_pwait{
    "epoll_pwait"};

std::atomic<bool> has_taken_signal = false;

/// Programs call these in signal handlers, where dlsym is not safe.
[[gnu::constructor]] void find_next_functions() {
  next_sigaction.get();
  next_signal.get();
  next_sysv_signal.get();
  next_sigsuspend.get();
  next_pselect.get();
}

/// A child of vfork shares our memory, but has its own handlers.
bool is_ours(int signal) {
  return signal == kTimerSignal && has_taken_signal.load(std::memory_order_acquire) &&
         getpid() == process.pid;
}

int install(int signal, void (*handler)(int, siginfo_t*, void*), int restart_flag) {
  struct sigaction action {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | restart_flag;
  // sigfillset would leave out the signal that cancels threads.
  std::memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
  return next_sigaction.get()(signal, &action, nullptr);
}

int install_timer_handler() {
  return install(
      kTimerSignal, handle_timer_signal,
      program_handles_signal() ? process.program_action.sa_flags & SA_RESTART : SA_RESTART);
}

void install_crash_handler(int signal) {
  struct sigaction& hidden = process.crash_actions[signal];
  if (next_sigaction.get()(signal, nullptr, &hidden) == 0 && hidden.sa_handler != SIG_IGN) {
    install(signal, handle_crash_signal, SA_RESTART);
  }
}

/// Takes our handler of a crash signal away while the program reads or sets its own. Runtimes that
/// handle faults chain to the handler that they find, or stay away if there is one.
class CrashHandlerAside {
 public:
  explicit CrashHandlerAside(int signal) {
    struct sigaction installed {};
    if (process.pid != 0 && std::ranges::count(kCrashSignals, signal) > 0 &&
        next_sigaction.get()(signal, nullptr, &installed) == 0 &&
        installed.sa_sigaction == handle_crash_signal) {
      next_sigaction.get()(signal, &process.crash_actions[signal], nullptr);
      signal_ = signal;
    }
  }
  ~CrashHandlerAside() {
    if (signal_ != 0 && getpid() == process.pid) {
      install_crash_handler(signal_);
    }
  }

 private:
  int signal_ = 0;
};

void exchange_program_action(const struct sigaction* action, struct sigaction* previous) {
  const struct sigaction replaced = process.program_action;
  if (action != nullptr) {
    process.program_action = *action;
    install_timer_handler();
  }
  if (previous != nullptr) {
    *previous = replaced;
  }
}

sighandler_t exchange_program_handler(sighandler_t handler, unsigned flags) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = static_cast<int>(flags);
  exchange_program_action(&action, &action);
  return action.sa_handler;
}

/// The mask for a call that unblocks signals while it waits. A sample that came due while they
/// were blocked would end the wait at once.
class WaitingMask {
 public:
  explicit WaitingMask(const sigset_t* requested) : mask_(requested) {
    if (requested != nullptr && has_taken_signal.load(std::memory_order_relaxed) &&
        !program_handles_signal()) {
      widened_ = *requested;
      sigaddset(&widened_, kTimerSignal);
      mask_ = &widened_;
    }
  }
  [[nodiscard]] const sigset_t* get() const { return mask_; }

 private:
  sigset_t widened_;
  const sigset_t* mask_;
};

int wait_for_program_signal(const sigset_t* signals, siginfo_t* info, const timespec* timeout) {
  siginfo_t received{};
  int signal = 0;
  // Ours can only be pending from before the wait, so starting over does not stretch the timeout.
  do {
    signal = next_sigtimedwait.get()(signals, &received, timeout);
  } while (signal > 0 && is_from_our_timer(received));
  if (signal > 0 && info != nullptr) {
    *info = received;
  }
  return signal;
}

}  // namespace

bool take_timer_signal() {
  if (next_sigaction.get()(kTimerSignal, nullptr, &process.program_action) != 0 ||
      install_timer_handler() != 0) {
    return false;
  }
  has_taken_signal.store(true, std::memory_order_release);
  return true;
}

void watch_for_crashes() {
  std::ranges::for_each(kCrashSignals, install_crash_handler);
}

void return_timer_signal() {
  if (has_taken_signal.exchange(false, std::memory_order_relaxed)) {
    next_sigaction.get()(kTimerSignal, &process.program_action, nullptr);
  }
}

LAGGARD_INTERPOSED int sigaction(int signal, const struct sigaction* action,
                                 struct sigaction* previous) noexcept {
  if (!is_ours(signal)) {
    const CrashHandlerAside aside(signal);
    return next_sigaction.get()(signal, action, previous);
  }
  exchange_program_action(action, previous);
  return 0;
}

LAGGARD_INTERPOSED sighandler_t signal(int number, sighandler_t handler) noexcept {
  const CrashHandlerAside aside(number);
  return is_ours(number) && handler != SIG_ERR ? exchange_program_handler(handler, SA_RESTART)
                                               : next_signal.get()(number, handler);
}

LAGGARD_INTERPOSED sighandler_t sysv_signal(int number, sighandler_t handler) noexcept {
  const CrashHandlerAside aside(number);
  return is_ours(number) && handler != SIG_ERR
             ? exchange_program_handler(handler, SA_RESETHAND | SA_NODEFER)
             : next_sysv_signal.get()(number, handler);
}

/// What `signal` means in a program compiled as strict ISO C.
LAGGARD_INTERPOSED sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return sysv_signal(number, handler);
}

LAGGARD_INTERPOSED int sigsuspend(const sigset_t* mask) {
  return next_sigsuspend.get()(WaitingMask(mask).get());
}

LAGGARD_INTERPOSED int ppoll(pollfd* files, nfds_t count, const timespec* timeout,
                             const sigset_t* mask) {
  return next_ppoll.get()(files, count, timeout, WaitingMask(mask).get());
}

LAGGARD_INTERPOSED int pselect(int count, fd_set* readable, fd_set* writable, fd_set* failed,
                               const timespec* timeout, const sigset_t* mask) {
  return next_pselect.get()(count, readable, writable, failed, timeout, WaitingMask(mask).get());
}

LAGGARD_INTERPOSED int epoll_pwait(int poller, epoll_event* events, int count, int timeout_ms,
                                   const sigset_t* mask) {
  return next_epoll_pwait.get()(poller, events, count, timeout_ms, WaitingMask(mask).get());
}

LAGGARD_INTERPOSED int sigtimedwait(const sigset_t* signals, siginfo_t* info,
                                    const timespec* timeout) {
  return wait_for_program_signal(signals, info, timeout);
}

LAGGARD_INTERPOSED int sigwaitinfo(const sigset_t* signals, siginfo_t* info) {
  return wait_for_program_signal(signals, info, nullptr);
}

LAGGARD_INTERPOSED int sigwait(const sigset_t* signals, int* received) {
  int number = 0;
  do {
    number = wait_for_program_signal(signals, nullptr, nullptr);
  } while (number < 0 && errno == EINTR);
  if (number < 0) {
    return errno;
  }
  *received = number;
  return 0;
}

/// Reads from the descriptor cannot be filtered, so a thread that asks for the signal keeps it.
LAGGARD_INTERPOSED int signalfd(int file, const sigset_t* signals, int flags) noexcept {
  if (is_ours(kTimerSignal) && sigismember(signals, kTimerSignal) == 1 &&
      this_thread.sampled != nullptr) {
    delete_timer(*this_thread.sampled);
  }
  return next_signalfd.get()(file, signals, flags);
}

}  // namespace laggard::stacks
