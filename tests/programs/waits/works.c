// What ranks do between exchanges. Unless a comment says otherwise, rank 0 is the slow one.

#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "tests/programs/waits/scenario.h"

static const double kCommonShare = 0.4;
static const double kExtraShare = 0.6;

// Macros, so that all time is the named function's own.
#define SECONDS_NOW()                        \
  ({                                         \
    struct timespec now;                     \
    clock_gettime(CLOCK_MONOTONIC, &now);    \
    (double)now.tv_sec + 1e-9 * now.tv_nsec; \
  })

#define DEFINE_WORK(name, may_compute)                           \
  NAMED void name(double share) {                                \
    const double end = SECONDS_NOW() + share * run.step_seconds; \
    if (share > 0 && (run.sleeps || !(may_compute))) {           \
      usleep((useconds_t)(share * run.step_seconds * 1e6));      \
    }                                                            \
    for (volatile double sum = 0; SECONDS_NOW() < end;) {        \
      for (int term = 0; term < 200; ++term) {                   \
        sum = sum + term;                                        \
      }                                                          \
    }                                                            \
  }

DEFINE_WORK(common_work, true)
DEFINE_WORK(extra_work, true)
DEFINE_WORK(lesser_work, true)
DEFINE_WORK(take_a_nap, false)
DEFINE_WORK(hold_lock, false)

static double share_of(int slow_rank, double share) {
  if (run.is_balanced) {
    return share / run.size;
  }
  return run.rank == slow_rank ? share : 0;
}

static void imbalanced(void) {
  common_work(kCommonShare);
  extra_work(share_of(0, kExtraShare));
}

static void even(void) {
  common_work(1);
}

static void none(void) {}

static void followed_by_balanced(void) {
  extra_work(share_of(0, 0.3));
  common_work(0.7);
}

static void rotating(void) {
  common_work(kCommonShare);
  extra_work(share_of(run.step % run.size, kExtraShare));
}

/// The last rank causes a second, smaller delay.
static void two_causes(void) {
  common_work(0.25);
  extra_work(share_of(0, 0.5));
  MPI_Barrier(MPI_COMM_WORLD);
  lesser_work(share_of(run.size - 1, 0.25));
}

static void from_midway(void) {
  if (run.step == run.steps / 2 && run.rank == 0) {
    puts("imbalance starts");
    fflush(stdout);
  }
  (run.step < run.steps / 2 ? even : imbalanced)();
}

static void sleeping(void) {
  common_work(kCommonShare);
  take_a_nap(share_of(0, kExtraShare));
}

NAMED void write_checkpoint(void) {
  static char block[kPipeBlockBytes];
  static FILE* file;
  file = file != NULL ? file : fdopen(run.slow_pipe, "w");
  fwrite(block, 1, sizeof(block), file);
  fflush(file);
  block[0] ^= 1;
}

static void writing(void) {
  common_work(kCommonShare);
  if (run.rank == 0) {
    write_checkpoint();
  }
}

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t lock_wanted;
static sem_t lock_taken;
static long table_updates;

static void* keep_taking_lock(void* unused) {
  for (int step = 0; step < run.steps; ++step) {
    sem_wait(&lock_wanted);
    pthread_mutex_lock(&table_lock);
    sem_post(&lock_taken);
    hold_lock(kExtraShare);
    pthread_mutex_unlock(&table_lock);
  }
  return unused;
}

NAMED void update_table(void) {
  sem_post(&lock_wanted);
  sem_wait(&lock_taken);
  pthread_mutex_lock(&table_lock);
  pthread_mutex_unlock(&table_lock);
  ++table_updates;
}

static void locking(void) {
  if (run.rank == 0 && run.step == 0) {
    pthread_t holder;
    sem_init(&lock_wanted, 0, 0);
    sem_init(&lock_taken, 0, 0);
    pthread_create(&holder, NULL, keep_taking_lock, NULL);
    pthread_detach(holder);
  }
  common_work(kCommonShare);
  if (run.rank == 0) {
    update_table();
  }
}

const struct Part kWorks[] = {
    {"imbalanced", imbalanced},
    {"even", even},
    {"none", none},
    {"followed_by_balanced", followed_by_balanced},
    {"rotating", rotating},
    {"two_causes", two_causes},
    {"from_midway", from_midway},
    {"sleeping", sleeping},
    {"writing", writing},
    {"locking", locking},
    {NULL, NULL},
};
