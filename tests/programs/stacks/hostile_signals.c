#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hostile.h"

static const struct timespec kMillisecond = {.tv_nsec = 1000000};

void wait_without_retry(void) {
  const int poller = epoll_create1(0);
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  FOR_CPU_SECONDS(0.06) {
    errno = EDOM;
    for (volatile int step = 0; step < 1000000; ++step) {
    }
    REQUIRE(*(volatile int*)&errno == EDOM);
    REQUIRE(nanosleep(&kMillisecond, NULL) == 0);
    REQUIRE(poll(NULL, 0, 1) == 0);
    REQUIRE(select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 100}) == 0);
    REQUIRE(epoll_wait(poller, &(struct epoll_event){0}, 1, 1) == 0);
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec = deadline.tv_nsec / 1000000 * 1000000 + 999999;
    REQUIRE(sem_timedwait(&semaphore, &deadline) == -1 && errno == ETIMEDOUT);
  }
  REQUIRE(usleep((useconds_t)(1e5 * scale)) == 0);
  survivor();
}

/* With all signals blocked, a sample comes due before each wait. */
static void* wait_with_signals_blocked(void* unused) {
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  BURN(0.02);
  REQUIRE(ppoll(NULL, 0, &kMillisecond, &none) == 0);
  REQUIRE(pselect(0, NULL, NULL, NULL, &kMillisecond, &none) == 0);
  REQUIRE(epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, 1, &none) == 0);
  REQUIRE(sigtimedwait(&all, NULL, &kMillisecond) == -1 && errno == EAGAIN);
  BURN(0.02);
  int received = 0;
  raise(SIGRTMAX);
  REQUIRE(sigwait(&all, &received) == 0 && received == SIGRTMAX);
  BURN(0.02);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  BURN(0.02);
  struct signalfd_siginfo info;
  REQUIRE(read(signals, &info, sizeof info) == -1 && errno == EAGAIN);
  return unused;
}

void wait_for_signals(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, wait_with_signals_blocked, NULL) == 0);
  pthread_join(thread, NULL);
  survivor();
}

static void* burn_briefly(void* unused) {
  BURN(0.01);
  return unused;
}

static void run_child(void) {
  struct sigaction action;
  sigset_t blocked;
  REQUIRE(sigaction(SIGURG, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
  REQUIRE(sigprocmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGURG));
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, burn_briefly, NULL) == 0);
  pthread_join(thread, NULL);
  _exit(7);
}

void fork_large_process(void) {
  /* What slows fork is the page tables, so all pages but one can be the zero page. */
  const size_t bytes = (size_t)4 << 30;
  char* memory =
      mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  memory[0] = 1;
  REQUIRE(madvise(memory, bytes, MADV_POPULATE_READ) == 0);
  for (int round = 0; round < 2 * scale; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      run_child();
    }
    int status = 0;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7);
    status = system("exit 3");
    REQUIRE(WEXITSTATUS(status) == 3);
    FILE* output = popen("echo x", "r");
    REQUIRE(output != NULL && fgetc(output) == 'x' && pclose(output) == 0);
  }
  survivor();
}

void exec_other_program(void) {
  survivor();
  execl("/bin/sh", "sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; echo finished",
        (char*)NULL);
  REQUIRE(!"exec returned");
}

static void complain(int number) {
  _exit(100 + number);
}

void reset_all_handlers(void) {
  for (int number = 1; number < NSIG; ++number) {
    signal(number, number == SIGCHLD ? SIG_DFL : complain);
  }
  BURN(0.05);
  for (int number = 1; number < NSIG; ++number) {
    sysv_signal(number, SIG_DFL);
  }
  survivor();
}

static volatile sig_atomic_t profiling_signals;
static volatile sig_atomic_t urgent_value;

static void count_profiling_signal(int number) {
  profiling_signals += number == SIGPROF;
}

static void note_urgent_signal(int number, siginfo_t* info, void* context) {
  urgent_value += number == SIGURG && context != NULL && info->si_code == SI_QUEUE
                      ? info->si_value.sival_int
                      : 1000;
}

void use_own_signals(void) {
  signal(SIGPROF, count_profiling_signal);
  const struct timeval period = {.tv_usec = 5000};
  setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
  while (profiling_signals < 10) {
  }
  setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL);

  struct sigaction action = {.sa_sigaction = note_urgent_signal,
                             .sa_flags = SA_SIGINFO | (int)SA_RESETHAND};
  struct sigaction previous;
  REQUIRE(sigaction(SIGURG, &action, &previous) == 0 && previous.sa_handler == SIG_DFL);
  BURN(0.05);
  REQUIRE(sigaction(SIGURG, NULL, &previous) == 0 && previous.sa_sigaction == note_urgent_signal);
  for (int time = 0; time < 2; ++time) {
    pthread_sigqueue(pthread_self(), SIGURG, (union sigval){.sival_int = 42});
    REQUIRE(urgent_value == 42);
  }
  survivor();
}

static char* guarded_page;
static volatile sig_atomic_t faults;

static void open_guarded_page(int number, siginfo_t* info, void* context) {
  REQUIRE(number == SIGSEGV && context != NULL);
  REQUIRE(info->si_code == SEGV_ACCERR && info->si_addr == guarded_page);
  mprotect(guarded_page, 4096, PROT_READ | PROT_WRITE);
  ++faults;
}

/* As garbage collectors and checkpointing libraries do. */
void recover_from_faults(void) {
  guarded_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, SIG_DFL);
  const struct sigaction action = {.sa_sigaction = open_guarded_page, .sa_flags = SA_SIGINFO};
  struct sigaction previous;
  REQUIRE(sigaction(SIGSEGV, &action, &previous) == 0 && previous.sa_handler == SIG_DFL);
  REQUIRE(sigaction(SIGSEGV, NULL, &previous) == 0 && previous.sa_sigaction == open_guarded_page);
  for (int round = 1; round <= 100; ++round) {
    *(volatile char*)guarded_page = 1;
    REQUIRE(faults == round && mprotect(guarded_page, 4096, PROT_NONE) == 0);
  }
  survivor();
}
