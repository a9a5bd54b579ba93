// Many threads, and more of everything than the sampler's tables hold.

#include <pthread.h>
#include <stdint.h>

#include "tests/programs/calls/tally.h"

enum { kWorkers = 4, kRounds = 300, kCrowd = 270, kRequests = 20000, kTeams = 250, kTags = 31 };

static MPI_Request handed_over[kWorkers];
static int inboxes[kRequests];
static pthread_barrier_t meeting;

static void run_threads(int count, void* (*work)(void*)) {
  pthread_t threads[kCrowd];
  pthread_barrier_init(&meeting, NULL, count);
  for (intptr_t index = 0; index < count; ++index) {
    REQUIRE(pthread_create(&threads[index], NULL, work, (void*)index) == 0);
  }
  for (int index = 0; index < count; ++index) {
    pthread_join(threads[index], NULL);
  }
  pthread_barrier_destroy(&meeting);
}

/// All threads race on one channel, and each completes the receive that another has posted.
static void* pass_requests_on(void* argument) {
  const intptr_t worker = (intptr_t)argument;
  for (int round = 0; round < kRounds; ++round) {
    CALL(4, MPI_Irecv, &inboxes[worker], 1, MPI_INT, own_rank, 0, WORLD, &handed_over[worker]);
    CALL(4, MPI_Send, &round, 1, MPI_INT, own_rank, 0, WORLD);
    pthread_barrier_wait(&meeting);
    CALL(0, MPI_Wait, &handed_over[(worker + 1) % kWorkers], MPI_STATUS_IGNORE);
    pthread_barrier_wait(&meeting);
    REQUIRE(inboxes[worker] == round);
  }
  return NULL;
}

static void* call_and_stay(void* argument) {
  const int tag = (int)(intptr_t)argument;
  CALL(8, MPI_Sendrecv, &tag, 1, MPI_INT, 0, tag, &inboxes[tag], 1, MPI_INT, 0, tag, MPI_COMM_SELF,
       MPI_STATUS_IGNORE);
  pthread_barrier_wait(&meeting);
  return NULL;
}

void share_between_threads(void) {
  run_threads(kWorkers, pass_requests_on);
  run_threads(kCrowd, call_and_stay);
}

static void with_many_requests(void) {
  static MPI_Request requests[kRequests];
  static MPI_Status statuses[kRequests];
  for (int index = 0; index < kRequests; ++index) {
    CALL(4, MPI_Irecv, &inboxes[index], 1, MPI_INT, 0, 0, WORLD, &requests[index]);
  }
  for (int index = 0; index < kRequests; ++index) {
    CALL(4, MPI_Send, &index, 1, MPI_INT, 0, 0, WORLD);
  }
  CALL(0, MPI_Waitall, kRequests, requests, statuses);
}

static void talk_to_self(MPI_Comm team, int tag) {
  CALL(8, MPI_Sendrecv, &tag, 1, MPI_INT, 0, tag, inboxes, 1, MPI_INT, 0, tag, team,
       MPI_STATUS_IGNORE);
}

static void with_many_communicators(void) {
#ifdef OPEN_MPI
  enum { kAllTeams = 2100 };
#else
  enum { kAllTeams = kTeams };  // MPICH itself has no more than the sampler.
#endif
  static MPI_Comm teams[kAllTeams];
  for (int team = 0; team < kAllTeams; ++team) {
    CALL(0, MPI_Comm_dup, WORLD, &teams[team]);
    CALL(4, MPI_Bcast, inboxes, 1, MPI_INT, 0, teams[team]);
    for (int tag = 0; tag < (team < kTeams ? kTags : 1); ++tag) {
      talk_to_self(teams[team], tag);
    }
  }
  for (int team = 0; team < kAllTeams; ++team) {
    CALL(0, MPI_Comm_free, &teams[team]);
  }
}

#define FOUR_TIMES(code) code code code code
#define SIXTY_FOUR_TIMES(code) FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(code)))

static void from_many_places(MPI_Comm team) {
  SIXTY_FOUR_TIMES(SIXTY_FOUR_TIMES(MPI_Barrier(team);))
  for (int call = 0; call < 64 * 64; ++call) {
    tally("MPI_Barrier", 0);
  }
}

void pass_limits(void) {
  with_many_requests();
  with_many_communicators();
  from_many_places(WORLD);
}
