/* Two OpenMP threads that lose time in one known way. Each scenario prints "lost SECONDS", a mean
 * over the threads by their own clocks, and "elapsed SECONDS". With a scale of 0 or less the
 * work is sleep, which takes the same time on a loaded machine. */

#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include "scenario.h"

enum { kSteps = 20 };

#define WORK(seconds)                      \
  if (scale > 0) {                         \
    BURN(seconds);                         \
  } else {                                 \
    usleep((useconds_t)(1e6 * (seconds))); \
  }

DISTINCT static void even_work(void) {
  WORK(0.02);
}

DISTINCT static void uneven_work(int is_slow) {
  WORK(is_slow ? 0.06 : 0.005);
}

DISTINCT static void serial_work(void) {
  WORK(0.05);
}

DISTINCT static void guarded_work(void) {
  WORK(0.04);
}

static double working_seconds;

#define TIMED(call)                                   \
  do {                                                \
    const double start = omp_get_wtime();             \
    call;                                             \
    const double seconds = omp_get_wtime() - start;   \
    _Pragma("omp atomic") working_seconds += seconds; \
  } while (0)

DISTINCT static void step_with_slow(int slow_thread) {
#pragma omp parallel num_threads(2)
  {
    TIMED(even_work());
    TIMED(uneven_work(omp_get_thread_num() == slow_thread));
  }
}

DISTINCT static void step_with_slow_worker(void) {
  step_with_slow(1);
}

DISTINCT static void step_with_slow_leader(void) {
  step_with_slow(0);
}

DISTINCT static void step_with_inner_barrier(void) {
#pragma omp parallel num_threads(2)
  {
    TIMED(uneven_work(omp_get_thread_num() == 0));
#pragma omp barrier
    TIMED(even_work());
  }
}

DISTINCT static void step_with_serial_part(void) {
  TIMED(serial_work());
#pragma omp parallel num_threads(2)
  TIMED(even_work());
}

DISTINCT static void update_shared(void) {
#pragma omp critical
  TIMED(guarded_work());
}

DISTINCT static void step_with_lock(void) {
#pragma omp parallel num_threads(2)
  for (int update = 0; update < 2; ++update) {
    update_shared();
    TIMED(usleep(1000));
  }
}

DISTINCT static void repeat(void (*step)(void)) {
  /* A thread is found by its first sample. */
#pragma omp parallel num_threads(2)
  for (const double end = cpu_seconds() + 0.02; cpu_seconds() < end;) {
  }
  const double start = omp_get_wtime();
  for (int count = 0; count < kSteps; ++count) {
    step();
  }
  const double elapsed = omp_get_wtime() - start;
  printf("lost %f\nelapsed %f\n", elapsed - working_seconds / 2, elapsed);
}

static void run_slow_worker(void) {
  repeat(step_with_slow_worker);
}
static void run_slow_leader(void) {
  repeat(step_with_slow_leader);
}
static void run_inner_barrier(void) {
  repeat(step_with_inner_barrier);
}
static void run_serial(void) {
  repeat(step_with_serial_part);
}
static void run_lock(void) {
  repeat(step_with_lock);
}

static void run_on_one_cpu(void) {
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
#pragma omp parallel num_threads(2)
  REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
  repeat(step_with_slow_worker);
}

const struct scenario scenarios[] = {
    {"slow_worker", NULL, run_slow_worker},
    {"slow_leader", NULL, run_slow_leader},
    {"inner_barrier", NULL, run_inner_barrier},
    {"serial", NULL, run_serial},
    {"lock", NULL, run_lock},
    {"one_cpu", NULL, run_on_one_cpu},
    {NULL, NULL, NULL},
};
