/* Programs whose profile is known. */

#include <alloca.h>
#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "scenario.h"

INLINED void inlined_part(void) {
  BURN(0.2); /* the marked line */
}

DISTINCT static void larger_part(void) {
  BURN(0.4);
  inlined_part();
}

DISTINCT static void calls_libm(void) {
  volatile double angle = 1e22;
  FOR_CPU_SECONDS(0.2) {
    for (int step = 0; step < 2000; ++step) {
      angle += sin(angle);
    }
  }
}

DISTINCT static void communicate(void) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  FOR_CPU_SECONDS(0.2) {
    static double sent[1 << 16];
    static double received[1 << 16];
    MPI_Sendrecv(sent, 1 << 16, MPI_DOUBLE, rank, 0, received, 1 << 16, MPI_DOUBLE, rank, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

DISTINCT static void compute(void) {
  larger_part();
  calls_libm();
  communicate();
}

DISTINCT static void compute_and_die(void) {
  larger_part();
  raise(SIGKILL);
}

DISTINCT static void write_to(volatile int* nowhere) {
  *nowhere = 0;
}

DISTINCT static void* crash_in_thread(void* nowhere) {
  write_to(nowhere);
  return NULL;
}

static void crash_while_computing(void) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, crash_in_thread, NULL) == 0);
  BURN(60);
}

/* All ranks share the first CPU that they may use. */
static void compute_on_shared_cpu(void) {
  cpu_set_t cpus;
  REQUIRE(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
  for (int cpu = CPU_SETSIZE - 1; CPU_COUNT(&cpus) > 1; --cpu) {
    CPU_CLR(cpu, &cpus);
  }
  REQUIRE(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
  const double start = seconds_on(CLOCK_MONOTONIC) - cpu_seconds();
  MPI_Barrier(MPI_COMM_WORLD);
  BURN(0.3);
  const double lost = seconds_on(CLOCK_MONOTONIC) - cpu_seconds() - start;
  double total = 0;
  MPI_Allreduce(&lost, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  printf("without_cpu %f\n", total);
}

DISTINCT static void touch_pages(void) {
  enum { kBytes = 500 * 4096 };
  for (int round = 0; round < 200; ++round) {
    char* memory = mmap(NULL, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int offset = 0; offset < kBytes; offset += 4096) {
      memory[offset] = 1;
    }
    munmap(memory, kBytes);
  }
}

static void fault_then_compute(void) {
  touch_pages();
  larger_part();
}

static void run_plugins_in_turn(void) {
  const char* const plugins[][2] = {{FIRST_PLUGIN, "busy_in_first"},
                                    {SECOND_PLUGIN, "busy_in_second"}};
  for (int round = 0; round < 4; ++round) {
    void* plugin = dlopen(plugins[round % 2][0], RTLD_NOW);
    void (*busy)(void) = dlsym(plugin, plugins[round % 2][1]);
    FOR_CPU_SECONDS(round % 2 == 0 ? 0.1 : 0.2) {
      busy();
    }
    dlclose(plugin);
  }
}

static pthread_barrier_t mpi_has_started;
static pthread_t early_thread;

DISTINCT static void* in_early_thread(void* unused) {
  pthread_barrier_wait(&mpi_has_started);
  BURN(0.3);
  return unused;
}

/* It idles for good in the other scenarios, and must not show in their profiles. */
__attribute__((constructor)) static void start_early_thread(void) {
  pthread_barrier_init(&mpi_has_started, NULL, 2);
  REQUIRE(pthread_create(&early_thread, NULL, in_early_thread, NULL) == 0);
}

static double short_threads_seconds;

DISTINCT static void* in_short_thread(void* unused) {
  BURN(0.0003);
  short_threads_seconds += cpu_seconds();
  return unused;
}

static void run_unknown_threads(void) {
  pthread_barrier_wait(&mpi_has_started);
  pthread_join(early_thread, NULL);
  for (int count = 0; count < 2000; ++count) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, in_short_thread, NULL) == 0);
    pthread_join(thread, NULL);
  }
  printf("in_short_thread %f\n", short_threads_seconds);
}

DISTINCT static void sleeps(void) {
  usleep((useconds_t)(4e5 * scale));
}

DISTINCT static void leave_stale_frames(int depth) {
  if (depth > 0) {
    leave_stale_frames(depth - 1);
  }
}

/* Only the frame pointer leads out of this frame, and old return addresses lie inside it. */
DISTINCT static void sleeps_in_sized_frame(size_t bytes) {
  volatile char* room = alloca(bytes);
  *room = 0;
  poll(NULL, 0, (int)(400 * scale));
}

static void* drain_slowly(void* pipe_end) {
  static char buffer[1 << 16];
  while (read(*(int*)pipe_end, buffer, sizeof buffer) > 0) {
    usleep(20000);
  }
  return NULL;
}

DISTINCT static void writes(void) {
  int ends[2];
  pthread_t reader;
  REQUIRE(pipe(ends) == 0 && pthread_create(&reader, NULL, drain_slowly, &ends[0]) == 0);
  FILE* stream = fdopen(ends[1], "w");
  static char block[1 << 16];
  for (int count = 0; count < 20 * scale; ++count) {
    REQUIRE(fwrite(block, sizeof block, 1, stream) == 1);
  }
  fclose(stream);
  pthread_join(reader, NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t mutex_is_held;

static void* hold_mutex(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_barrier_wait(&mutex_is_held);
  usleep((useconds_t)(4e5 * scale));
  pthread_mutex_unlock(&mutex);
  return unused;
}

DISTINCT static void locks(void) {
  pthread_t holder;
  pthread_barrier_init(&mutex_is_held, NULL, 2);
  REQUIRE(pthread_create(&holder, NULL, hold_mutex, NULL) == 0);
  pthread_barrier_wait(&mutex_is_held);
  pthread_mutex_lock(&mutex);
  pthread_join(holder, NULL);
}

#define TIMED(function, ...)                                        \
  do {                                                              \
    const double start = seconds_on(CLOCK_MONOTONIC);               \
    function(__VA_ARGS__);                                          \
    printf(#function " %f\n", seconds_on(CLOCK_MONOTONIC) - start); \
  } while (0)

DISTINCT static void block_in_turn(void) {
  TIMED(sleeps);
  leave_stale_frames(100);
  TIMED(sleeps_in_sized_frame, 2000);
  TIMED(writes);
  TIMED(locks);
}

DISTINCT static void naps(void) {
  usleep(2000);
}

static void nap_between_steps(void) {
  double asleep = 0;
  for (int round = 0; round < 300 * scale; ++round) {
    BURN(0.001 / scale);
    const double start = seconds_on(CLOCK_MONOTONIC);
    naps();
    asleep += seconds_on(CLOCK_MONOTONIC) - start;
  }
  printf("naps %f\n", asleep);
}

DISTINCT static void is_stuck(void) {
  pause();
}

static void hide_from_tracers(void) {
  prctl(PR_SET_DUMPABLE, 0);
  TIMED(sleeps);
}

static void block_all_signals(void) {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  BURN(1.3);
}

static int by_falling_size(const void* left, const void* right) {
  return (*(const double*)left < *(const double*)right) -
         (*(const double*)left > *(const double*)right);
}

/* Prints how long the kernel's tick keeps this thread from its work, below `depth` frames. */
DISTINCT static void time_interruptions(int depth) {
  if (depth > 0) {
    time_interruptions(depth - 1);
    return;
  }
  enum { kMostGaps = 100000 };
  static double gaps[kMostGaps];
  size_t count = 0;
  double before = seconds_on(CLOCK_MONOTONIC);
  for (const double end = before + scale; before < end && count < kMostGaps;) {
    const double now = seconds_on(CLOCK_MONOTONIC);
    gaps[count] = now - before;
    count += now - before > 1e-6;
    before = now;
  }
  qsort(gaps, count, sizeof *gaps, by_falling_size);
  struct timespec tick;
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  const size_t ticks = (size_t)(1e9 * scale / (double)tick.tv_nsec);
  printf("median_tick_microseconds %.1f\n", 1e6 * gaps[ticks / 2]);
}

static void time_interruptions_in_deep_stack(void) {
  time_interruptions(30);
}

const struct scenario scenarios[] = {
    {"compute", NULL, compute},
    {"die", NULL, compute_and_die},
    {"crash", NULL, crash_while_computing},
    {"shared_cpu", NULL, compute_on_shared_cpu},
    {"faults", NULL, fault_then_compute},
    {"plugins", NULL, run_plugins_in_turn},
    {"threads", NULL, run_unknown_threads},
    {"block", NULL, block_in_turn},
    {"nap", NULL, nap_between_steps},
    {"stuck", NULL, is_stuck},
    {"hide", NULL, hide_from_tracers},
    {"interruptions", NULL, time_interruptions_in_deep_stack},
    {"deaf", NULL, block_all_signals},
    {NULL, NULL, NULL},
};
