// OpenSHMEM's waits, of known answer.

#include <shmem.h>
#include <stdlib.h>

#include "tests/programs/one_sided/known.h"

enum { kWords = 1024, kFloodPuts = 100000 };

static int pe;
static int size;
static long* words;
static long step;
static long guard;
static long* flag;
static long sync_area[SHMEM_SYNC_SIZE];

static void work(void) {
  common_work();
  if (pe == 0) {
    extra_work();
  }
}

NAMED static void barrier(void) {
  work();
  start_waiting();
  shmem_barrier_all();
  stop_waiting();
}

// The last PE takes no part, if that leaves two.
NAMED static void subset(void) {
  const int members = size > 2 ? size - 1 : size;
  work();
  if (pe < members) {
    start_waiting();
    shmem_barrier(0, 0, members, sync_area);
    stop_waiting();
  }
}

NAMED static void reduce(void) {
  static long workspace[SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1];
  work();
  start_waiting();
  shmem_long_sum_to_all(words, words + 1, 1, 0, 0, size, workspace, sync_area);
  stop_waiting();
  shmem_barrier_all();
}

NAMED static void broadcast(void) {
  work();
  start_waiting();
  shmem_broadcast64(words, words + 1, 1, 0, 0, 0, size, sync_area);
  stop_waiting();
  shmem_barrier_all();
}

NAMED static void allocate(void) {
  work();
  start_waiting();
  void* const memory = shmem_malloc(8);
  stop_waiting();
  shmem_free(memory);
}

static void contend(void (*take)(void)) {
  if (pe == 0) {
    shmem_set_lock(&guard);
  }
  shmem_barrier_all();
  work();
  if (pe != 0) {
    start_waiting();
    take();
    stop_waiting();
  }
  shmem_clear_lock(&guard);
  shmem_barrier_all();
}

NAMED static void take_lock(void) {
  shmem_set_lock(&guard);
}

static void lock(void) {
  contend(take_lock);
}

static void signal_all(void (*await)(void)) {
  ++step;
  work();
  if (pe == 0) {
    for (int other = 1; other < size; ++other) {
      shmem_long_p(flag, step, other);
    }
    shmem_quiet();
  } else {
    start_waiting();
    await();
    stop_waiting();
  }
}

NAMED static void block_on_flag(void) {
  shmem_long_wait_until(flag, SHMEM_CMP_GE, step);
}

NAMED static void poll_flag(void) {
  while (!shmem_long_test(flag, SHMEM_CMP_GE, step)) {
  }
}

static void wait_until(void) {
  signal_all(block_on_flag);
}

static void test(void) {
  signal_all(poll_flag);
}

// Each step puts 800 bytes to the next PE, and gets 2,400 from the one before. Values of each way
// of passing them must survive the wrappers.
NAMED static void traffic(void) {
  static long local[kWords];
  static double real;
  static long double longer;
  shmem_long_put(words, local, 100, (pe + 1) % size);
  shmem_ctx_get64(SHMEM_CTX_DEFAULT, local + 100, words + 100, 300, (pe + size - 1) % size);
  const double value = 0.5 + (double)++step;
  shmem_double_p(&real, value, pe);
  shmem_longdouble_p(&longer, value, pe);
  shmem_barrier_all();
  if (shmem_double_g(&real, pe) != value || shmem_longdouble_g(&longer, pe) != value) {
    shmem_global_exit(3);
  }
}

NAMED static void flood(void) {
  for (int count = 0; count < kFloodPuts; ++count) {
    shmem_long_p(words + count % kWords, count, (pe + 1) % size);
  }
  shmem_barrier_all();
}

int main(int argc, char** argv) {
  static const struct Scenario kScenarios[] = {{"barrier", barrier},
                                               {"subset", subset},
                                               {"reduce", reduce},
                                               {"broadcast", broadcast},
                                               {"allocate", allocate},
                                               {"lock", lock},
                                               {"wait_until", wait_until},
                                               {"test", test},
                                               {"traffic", traffic},
                                               {"flood", flood},
                                               {NULL, NULL}};
  for (int index = 0; index < SHMEM_SYNC_SIZE; ++index) {
    sync_area[index] = SHMEM_SYNC_VALUE;
  }
  shmem_init();
  pe = shmem_my_pe();
  size = shmem_n_pes();
  words = shmem_calloc(kWords, sizeof(long));
  flag = shmem_calloc(1, sizeof(long));
  run_scenarios(argc, argv, kScenarios, pe);
  shmem_finalize();
  return 0;
}
