// MPI's one-sided waits, of known answer.

#include <mpi.h>
#include <stddef.h>

#include "tests/programs/one_sided/known.h"

enum { kWords = 1024, kFloodPuts = 20000 };

static int rank;
static int size;
static MPI_Win window;
static MPI_Group first_rank;
static MPI_Group other_ranks;
static long words[kWords];

static void work(void) {
  common_work();
  if (rank == 0) {
    extra_work();
  }
}

static void put_word(int target) {
  MPI_Put(words, 1, MPI_LONG, target, rank, 1, MPI_LONG, window);
}

static void get_word(int target) {
  MPI_Get(words, 1, MPI_LONG, target, 0, 1, MPI_LONG, window);
}

NAMED static void fence(void) {
  MPI_Win_fence(0, window);
  put_word((rank + 1) % size);
  work();
  start_waiting();
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  stop_waiting();
}

NAMED static void release(void) {
  void* base = NULL;
  MPI_Win brief = MPI_WIN_NULL;
  MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&base, &brief);
  work();
  start_waiting();
  MPI_Win_free(&brief);
  stop_waiting();
}

NAMED static void late_post(void) {
  work();
  if (rank == 0) {
    MPI_Win_post(other_ranks, 0, window);
    MPI_Win_wait(window);
  } else {
    start_waiting();
    MPI_Win_start(first_rank, 0, window);
    put_word(0);
    MPI_Win_complete(window);
    stop_waiting();
  }
}

NAMED static void early_wait(void) {
  if (rank == 0) {
    work();
    MPI_Win_start(other_ranks, 0, window);
    put_word(1);
    MPI_Win_complete(window);
  } else {
    MPI_Win_post(first_rank, 0, window);
    work();
    start_waiting();
    MPI_Win_wait(window);
    stop_waiting();
  }
}

NAMED static void lock(void) {
  const int target = size - 1;
  if (rank == 0) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    get_word(target);
    MPI_Win_flush(target, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  work();
  if (rank == 0) {
    MPI_Win_unlock(target, window);
  } else {
    start_waiting();
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
    get_word(target);
    MPI_Win_unlock(target, window);
    stop_waiting();
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

// Only a library that needs the target's help waits here; any other waits in the barrier.
NAMED static void progress(void) {
  work();
  if (rank != 0) {
    start_waiting();
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    get_word(0);
    MPI_Win_unlock(0, window);
    stop_waiting();
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

NAMED static void flush_all(void) {
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  work();
  if (rank != 0) {
    start_waiting();
    get_word(0);
    MPI_Win_flush_all(window);
    stop_waiting();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_unlock_all(window);
}

// Each step puts 800 bytes to the next rank, and gets 2,400 from the one before.
NAMED static void traffic(void) {
  MPI_Win_fence(0, window);
  MPI_Put(words, 100, MPI_LONG, (rank + 1) % size, 0, 100, MPI_LONG, window);
  MPI_Get(words + 100, 300, MPI_LONG, (rank + size - 1) % size, 100, 300, MPI_LONG, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

NAMED static void flood(void) {
  MPI_Win_lock_all(0, window);
  for (int count = 0; count < kFloodPuts; ++count) {
    put_word((rank + 1) % size);
    MPI_Win_flush((rank + 1) % size, window);
  }
  MPI_Win_unlock_all(window);
}

int main(int argc, char** argv) {
  static const struct Scenario kScenarios[] = {{"fence", fence},         {"release", release},
                                               {"late_post", late_post}, {"early_wait", early_wait},
                                               {"lock", lock},           {"progress", progress},
                                               {"flush_all", flush_all}, {"traffic", traffic},
                                               {"flood", flood},         {NULL, NULL}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  const int first = 0;
  MPI_Group_incl(world, 1, &first, &first_rank);
  MPI_Group_excl(world, 1, &first, &other_ranks);
  void* base = NULL;
  MPI_Win_allocate(sizeof words, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&base,
                   &window);
  run_scenarios(argc, argv, kScenarios, rank);
  MPI_Win_free(&window);
  MPI_Finalize();
  return 0;
}
