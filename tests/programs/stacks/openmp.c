/* Two OpenMP threads that lose time in one known way. Each scenario prints "lost SECONDS", a mean
 * over the threads by their own clocks, and "elapsed SECONDS". The scale shortens the steps, and
 * the variable STEPS sets their number. */

#include <mpi.h>
#include <omp.h>
#include <sched.h>

#include "scenario.h"

DISTINCT static void even_work(void) {
  BURN(0.02);
}

DISTINCT static void uneven_work(int is_slow) {
  BURN(is_slow ? 0.06 : 0.005);
}

DISTINCT static void serial_work(void) {
  BURN(0.05);
}

DISTINCT static void guarded_work(void) {
  BURN(0.04);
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
    TIMED(BURN(0.002));
  }
}

static omp_lock_t lock;

DISTINCT static void update_under_lock(void) {
  omp_set_lock(&lock);
  TIMED(guarded_work());
  omp_unset_lock(&lock);
}

DISTINCT static void step_with_own_lock(void) {
#pragma omp parallel num_threads(2)
  for (int update = 0; update < 2; ++update) {
    update_under_lock();
    TIMED(BURN(0.002));
  }
}

DISTINCT static void step_with_uneven_loop(void) {
#pragma omp parallel for num_threads(2) schedule(static)
  for (int item = 0; item < 2; ++item) {
    TIMED(uneven_work(item));
  }
}

/* The runtime runs the task inside a barrier, and it is work all the same. */
DISTINCT static void step_with_uneven_tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int item = 0; item < 2; ++item) {
#pragma omp task
    TIMED(uneven_work(item));
  }
}

DISTINCT static void exchange(void) {
  FOR_CPU_SECONDS(0.05) {
    enum { kCount = 1 << 17 };
    static double sent[kCount];
    static double received[kCount];
    MPI_Sendrecv(sent, kCount, MPI_DOUBLE, 0, 0, received, kCount, MPI_DOUBLE, 0, 0, MPI_COMM_SELF,
                 MPI_STATUS_IGNORE);
  }
}

DISTINCT static void step_with_mpi(void) {
  TIMED(exchange());
#pragma omp parallel num_threads(2)
  TIMED(even_work());
}

DISTINCT static void step_in_balance(void) {
#pragma omp parallel num_threads(2)
  TIMED(even_work());
}

DISTINCT static void repeat(void (*step)(void)) {
  /* A thread is found by its first sample. */
#pragma omp parallel num_threads(2)
  for (const double end = cpu_seconds() + 0.02; cpu_seconds() < end;) {
  }
  const int steps = getenv("STEPS") == NULL ? 20 : atoi(getenv("STEPS"));
  const double start = omp_get_wtime();
  for (int count = 0; count < steps; ++count) {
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
static void run_own_lock(void) {
  omp_init_lock(&lock);
  repeat(step_with_own_lock);
}
static void run_loop(void) {
  repeat(step_with_uneven_loop);
}
static void run_tasks(void) {
  repeat(step_with_uneven_tasks);
}
static void run_mpi(void) {
  repeat(step_with_mpi);
}
static void run_balanced(void) {
  repeat(step_in_balance);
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
    {"own_lock", NULL, run_own_lock},
    {"loop", NULL, run_loop},
    {"tasks", NULL, run_tasks},
    {"mpi", NULL, run_mpi},
    {"balanced", NULL, run_balanced},
    {"one_cpu", NULL, run_on_one_cpu},
    {NULL, NULL, NULL},
};
