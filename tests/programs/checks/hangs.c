// hangs GATE SCENARIO...: each pair of ranks plays one scenario. Those whose names start with
// "slow_" are correct, and go on once the file GATE exists. The others never end.

#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { kTag = 7, kLargeBytes = 1 << 22 };

static const char* gate;
static MPI_Comm pair;
static int is_first;
static int partner;        // in `pair`
static int world_partner;  // in MPI_COMM_WORLD
static int word;
static char* large;

static void await_gate(void) {
  while (access(gate, F_OK) != 0) {
    usleep(50000);
  }
}

static void send_word(void) {
  MPI_Send(&word, 1, MPI_INT, partner, kTag, pair);
}

static void receive_word(void) {
  MPI_Recv(&word, 1, MPI_INT, partner, kTag, pair, MPI_STATUS_IGNORE);
}

static void send_late(void) {
  await_gate();
  send_word();
}

static void receive_cycle(void) {
  printf("line %d\n", __LINE__ + 2);
  fflush(stdout);
  MPI_Recv(&word, 1, MPI_INT, world_partner, kTag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void send_cycle(void) {
  MPI_Send(large, kLargeBytes, MPI_BYTE, partner, kTag, pair);
}

static void wildcard(void) {
  MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, pair, MPI_STATUS_IGNORE);
}

// A message with another tag is there, and must not count.
static void wait_any(void) {
  int words[2];
  int index = 0;
  MPI_Request requests[2];
  MPI_Send(&word, 1, MPI_INT, partner, kTag + 2, pair);
  MPI_Irecv(&words[0], 1, MPI_INT, partner, kTag, pair, &requests[0]);
  MPI_Irecv(&words[1], 1, MPI_INT, partner, kTag + 1, pair, &requests[1]);
  MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
}

static void skipped_barrier(void) {
  if (is_first) {
    MPI_Barrier(pair);
  } else {
    receive_word();
  }
}

static void two_roots(void) {
  MPI_Bcast(&word, 1, MPI_INT, partner, pair);
}

static void skipped_fence(void) {
  MPI_Win window = MPI_WIN_NULL;
  void* base = NULL;
  MPI_Win_allocate(1, 1, MPI_INFO_NULL, pair, &base, &window);
  if (is_first) {
    MPI_Win_fence(0, window);
  } else {
    receive_word();
  }
}

static void finalised_partner(void) {
  if (is_first) {
    receive_word();
  }
}

static void dead_partner(void) {
  if (is_first) {
    receive_word();
  }
  _exit(0);
}

static void slow_sender(void) {
  if (is_first) {
    send_late();
  } else {
    wildcard();
  }
}

// One of the two receives can only be met by the waiting rank itself.
static void slow_wait_any(void) {
  if (is_first) {
    send_late();
    return;
  }
  int words[2];
  int index = 0;
  MPI_Request requests[2];
  MPI_Irecv(&words[0], 1, MPI_INT, 1, kTag, pair, &requests[0]);
  MPI_Irecv(&words[1], 1, MPI_INT, partner, kTag, pair, &requests[1]);
  MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
  MPI_Send(&word, 1, MPI_INT, 1, kTag, pair);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void slow_polls(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(large, 1, MPI_INT, partner, kTag, pair, &request);
  for (int is_done = 0; access(gate, F_OK) != 0; usleep(1000)) {
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  }
  send_word();
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void* send_from_thread(void* unused) {
  await_gate();
  MPI_Send(large, 1, MPI_INT, partner, kTag, pair);
  return unused;
}

// The main threads form a cycle, which threads that have never called MPI will break.
static void slow_thread(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, send_from_thread, NULL);
  receive_word();
  pthread_join(thread, NULL);
}

static void* receive_in_thread(void* unused) {
  MPI_Recv(large, 1, MPI_INT, partner, kTag + 1, pair, MPI_STATUS_IGNORE);
  return unused;
}

// Several threads may call MPI, but all of them are waiting.
static void thread_cycle(void) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, receive_in_thread, NULL);
  receive_word();
}

static int send_from_callback(MPI_Comm self, int key, void* value, void* state) {
  (void)self, (void)key, (void)value, (void)state;
  send_late();
  return MPI_SUCCESS;
}

// The partner is in MPI_Finalize, and yet it will send.
static void slow_callback(void) {
  if (is_first) {
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_from_callback, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  } else {
    receive_word();
  }
}

static void fetch_pages(int signal) {
  (void)signal;
  await_gate();
  mprotect(large, kLargeBytes, PROT_READ | PROT_WRITE);
}

// One matched message whose memory is slow to come. Its gaps make the library copy it by itself.
static void slow_transfer(void) {
  MPI_Datatype strided = MPI_DATATYPE_NULL;
  MPI_Type_vector(kLargeBytes / 16, 8, 16, MPI_BYTE, &strided);
  MPI_Type_commit(&strided);
  if (is_first) {
    MPI_Send(large, 1, strided, partner, kTag, pair);
  } else {
    signal(SIGSEGV, fetch_pages);
    mprotect(large, kLargeBytes, PROT_NONE);
    MPI_Recv(large, 1, strided, partner, kTag, pair, MPI_STATUS_IGNORE);
  }
  MPI_Type_free(&strided);
}

static void slow_computation(void) {
  while (is_first && access(gate, F_OK) != 0) {
    for (volatile int step = 0; step < 1000000; ++step) {
    }
  }
  MPI_Barrier(pair);
}

#define SCENARIO(name) \
  { #name, name }

static const struct {
  const char* name;
  void (*play)(void);
} kScenarios[] = {
    SCENARIO(receive_cycle),    SCENARIO(send_cycle),        SCENARIO(wildcard),
    SCENARIO(wait_any),         SCENARIO(skipped_barrier),   SCENARIO(two_roots),
    SCENARIO(skipped_fence),    SCENARIO(finalised_partner), SCENARIO(dead_partner),
    SCENARIO(slow_sender),      SCENARIO(slow_wait_any),     SCENARIO(slow_polls),
    SCENARIO(slow_thread),      SCENARIO(slow_callback),     SCENARIO(slow_transfer),
    SCENARIO(slow_computation), SCENARIO(thread_cycle),
};

int main(int argc, char** argv) {
  int level = MPI_THREAD_SINGLE;
  for (int index = 2; index < argc; ++index) {
    level = strstr(argv[index], "thread") != NULL ? MPI_THREAD_MULTIPLE : level;
  }
  MPI_Init_thread(&argc, &argv, level, &level);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  gate = argv[1];
  is_first = rank % 2 == 0;
  partner = is_first;
  world_partner = rank ^ 1;
  large = mmap(NULL, kLargeBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &pair);
  // Ranks that spin in MPI for seconds would starve the other jobs, above all while those start.
  sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
  for (size_t index = 0; index < sizeof kScenarios / sizeof *kScenarios; ++index) {
    if (2 + rank / 2 < argc && strcmp(argv[2 + rank / 2], kScenarios[index].name) == 0) {
      kScenarios[index].play();
      return MPI_Finalize();
    }
  }
  return MPI_Abort(MPI_COMM_WORLD, 2);
}
