#include "tests/tracer/recorder.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
  kMaxRecords = 1 << 25,
  kMaxCommunicators = 1 << 16,
  kRequestSlots = 1 << 18,
  kMaxPolled = 64,
  kLongestPollGapNs = 1000,  // more than this between two polls is work
};

struct Communicator {
  MPI_Comm handle;
  uint64_t members_hash;
  uint64_t id;
  int place;
  int peer_count;
  int* peers;  // of the remote group, for an intercommunicator
};

struct Request {
  uintptr_t handle;
  Operation active;
  enum TraceType type;  // this and the rest describe a persistent request
  MPI_Comm communicator;
  int rank;
  int tag;
};

struct PollLoop {
  int64_t enter_ns;
  int64_t exit_ns;
  int64_t polls;
  bool needs_all;
  int count;
  Operation operations[kMaxPolled];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct TraceHeader header;
static struct TraceOperation* operations;
static const struct Communicator** communicator_of;  // by operation
static struct TraceSpan* spans;
static struct Communicator communicators[kMaxCommunicators];
static int communicator_count;
static struct Request request_table[kRequestSlots];
static _Thread_local struct PollLoop poll_loop;
static _Thread_local bool thread_is_counted;

static void require(bool condition, const char* problem) {
  if (!condition) {
    fprintf(stderr, "tracer: %s\n", problem);
    abort();
  }
}

int64_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static uint64_t stir(uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9U + 1;
  return (value ^ (value >> 27)) * 0x94d049bb133111ebU;
}

/// Frees the group, and adds its members to a hash that ignores their order.
static int* world_ranks_of(MPI_Group group, int* count, uint64_t* hash) {
  MPI_Group world;
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Group_size(group, count);
  int* ranks = calloc(*count, sizeof(int));
  for (int rank = 0; rank < *count; ++rank) {
    PMPI_Group_translate_ranks(group, 1, &rank, world, &ranks[rank]);
    *hash += stir(stir(ranks[rank]));
  }
  PMPI_Group_free(&world);
  PMPI_Group_free(&group);
  return ranks;
}

void name_communicator(MPI_Comm handle, MPI_Comm same_members) {
  if (handle == MPI_COMM_NULL) {
    return;
  }
  struct Communicator named = {.handle = handle};
  MPI_Group group;
  int is_inter = 0;
  PMPI_Comm_rank(same_members, &named.place);
  PMPI_Comm_group(same_members, &group);
  named.peers = world_ranks_of(group, &named.peer_count, &named.members_hash);
  PMPI_Comm_test_inter(same_members, &is_inter);
  if (is_inter) {
    free(named.peers);
    PMPI_Comm_remote_group(same_members, &group);
    named.peers = world_ranks_of(group, &named.peer_count, &named.members_hash);
  }
  pthread_mutex_lock(&lock);
  require(communicator_count < kMaxCommunicators, "too many communicators");
  named.id = named.members_hash;
  for (int index = 0; index < communicator_count; ++index) {
    named.id += communicators[index].members_hash == named.members_hash;
  }
  communicators[communicator_count++] = named;
  pthread_mutex_unlock(&lock);
}

/// The newest of that handle, since handles are reused.
static const struct Communicator* find_communicator(MPI_Comm handle) {
  int index = communicator_count - 1;
  while (communicators[index].handle != handle) {
    require(index-- > 0, "a communicator comes from a constructor that is not traced");
  }
  return &communicators[index];
}

static int peer_of(const struct Communicator* communicator, int rank) {
  return rank >= 0 && rank < communicator->peer_count ? communicator->peers[rank] : -1;
}

static Operation add_operation(enum TraceType type, MPI_Comm handle, int rank, int tag,
                               int64_t time_ns) {
  require(header.operations < kMaxRecords, "too many operations");
  const struct Communicator* communicator = find_communicator(handle);
  communicator_of[header.operations] = communicator;
  operations[header.operations] = (struct TraceOperation){
      .posted_ns = time_ns,
      .communicator = communicator->id,
      .peer = peer_of(communicator, rank),
      .tag = type >= kTraceBarrier ? communicator->place : tag,
      .type = type,
  };
  return header.operations++;
}

Operation post(enum TraceType type, MPI_Comm communicator, int rank, int tag, int64_t time_ns) {
  if (rank == MPI_PROC_NULL) {
    return 0;
  }
  pthread_mutex_lock(&lock);
  const Operation operation = add_operation(type, communicator, rank, tag, time_ns);
  pthread_mutex_unlock(&lock);
  return operation;
}

/// The caller frees the list.
static int* list_sources(MPI_Comm communicator, int* count) {
  int topology = 0;
  int rank = 0;
  int destinations = 0;
  int is_weighted = 0;
  int* sources = NULL;
  PMPI_Topo_test(communicator, &topology);
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(communicator, count);
    *count *= 2;
    sources = calloc(*count + 1, sizeof(int));
    for (int side = 0; side < *count; side += 2) {
      PMPI_Cart_shift(communicator, side / 2, 1, &sources[side], &sources[side + 1]);
    }
  } else if (topology == MPI_GRAPH) {
    PMPI_Comm_rank(communicator, &rank);
    PMPI_Graph_neighbors_count(communicator, rank, count);
    sources = calloc(*count + 1, sizeof(int));
    PMPI_Graph_neighbors(communicator, rank, *count, sources);
  } else {
    PMPI_Dist_graph_neighbors_count(communicator, count, &destinations, &is_weighted);
    const int room = *count + destinations + 1;
    sources = calloc(4 * room, sizeof(int));
    PMPI_Dist_graph_neighbors(communicator, *count, sources, sources + room, destinations,
                              sources + 2 * room, sources + 3 * room);
  }
  return sources;
}

Operation post_collective(enum TraceType type, MPI_Comm communicator, int root, int64_t time_ns) {
  int count = 0;
  int* sources = type == kTraceNeighbourhood ? list_sources(communicator, &count) : NULL;
  pthread_mutex_lock(&lock);
  const Operation operation = add_operation(type, communicator, root, 0, time_ns);
  for (int index = 0; index < count; ++index) {
    add_operation(kTraceNeighbour, communicator, sources[index], 0, time_ns);
  }
  pthread_mutex_unlock(&lock);
  free(sources);
  return operation;
}

static void add_spans(int64_t enter_ns, int64_t exit_ns, int count, const Operation* awaited,
                      bool ends_with_any) {
  bool is_first = true;
  for (int index = 0; index < count; ++index) {
    if (awaited[index] != 0) {
      require(header.spans < kMaxRecords, "too many spans");
      spans[header.spans++] =
          (struct TraceSpan){enter_ns, exit_ns, awaited[index], is_first, ends_with_any};
      is_first = false;
    }
  }
}

static void close_poll_loop(void) {
  if (poll_loop.polls > 1) {
    add_spans(poll_loop.enter_ns, poll_loop.exit_ns, poll_loop.count, poll_loop.operations,
              !poll_loop.needs_all);
  }
  header.mpi_ns += poll_loop.exit_ns - poll_loop.enter_ns;
  poll_loop.enter_ns = poll_loop.exit_ns = poll_loop.polls = poll_loop.count = 0;
}

static void learn_from_status(Operation index, const MPI_Status* status) {
  struct TraceOperation* operation = &operations[index];
  int is_cancelled = 0;
  if (operation->type == kTraceReceive) {
    PMPI_Test_cancelled(status, &is_cancelled);
  }
  if (is_cancelled) {
    operation->type = kTraceNothing;
  } else if (operation->type == kTraceReceive || operation->type == kTraceProbe) {
    operation->peer = peer_of(communicator_of[index], status->MPI_SOURCE);
    operation->tag = status->MPI_TAG;
  }
}

void finish(int64_t enter_ns, int count, const Operation* done, const MPI_Status* statuses) {
  const int64_t exit_ns = now_ns();
  pthread_mutex_lock(&lock);
  header.threads += !thread_is_counted;
  thread_is_counted = true;
  close_poll_loop();
  for (int index = 0; index < count; ++index) {
    if (done[index] != 0) {
      operations[done[index]].done_ns = exit_ns;
      if (statuses != NULL) {
        learn_from_status(done[index], &statuses[index]);
      }
    }
  }
  add_spans(enter_ns, exit_ns, count, done, false);
  header.mpi_ns += exit_ns - enter_ns;
  pthread_mutex_unlock(&lock);
}

void finish_failed_poll(int64_t enter_ns, int count, const Operation* polled, bool needs_all) {
  if (enter_ns - poll_loop.exit_ns > kLongestPollGapNs) {
    pthread_mutex_lock(&lock);
    close_poll_loop();
    pthread_mutex_unlock(&lock);
    poll_loop.enter_ns = enter_ns;
  }
  for (int index = 0; index < count && poll_loop.count < kMaxPolled; ++index) {
    int known = 0;
    while (known < poll_loop.count && poll_loop.operations[known] != polled[index]) {
      ++known;
    }
    poll_loop.operations[known] = polled[index];
    poll_loop.count += known == poll_loop.count;
  }
  poll_loop.needs_all = needs_all;
  ++poll_loop.polls;
  poll_loop.exit_ns = now_ns();
}

/// Entries are never removed: both libraries reuse their handles.
static struct Request* find_request(MPI_Request request) {
  const uintptr_t handle = (uintptr_t)request;
  size_t slot = stir(handle) >> 32;
  for (int probes = 0;; ++probes, ++slot) {
    require(probes < kRequestSlots, "too many requests");
    struct Request* entry = &request_table[slot % kRequestSlots];
    if (entry->handle == handle || entry->handle == 0) {
      entry->handle = handle;
      return entry;
    }
  }
}

void finish_posting(int64_t enter_ns, MPI_Request request, Operation operation) {
  pthread_mutex_lock(&lock);
  find_request(request)->active = operation;
  pthread_mutex_unlock(&lock);
  finish(enter_ns, 0, NULL, NULL);
}

void define_persistent(MPI_Request request, enum TraceType type, MPI_Comm communicator, int rank,
                       int tag) {
  pthread_mutex_lock(&lock);
  struct Request* entry = find_request(request);
  *entry = (struct Request){entry->handle, 0, type, communicator, rank, tag};
  pthread_mutex_unlock(&lock);
}

void start_persistent(MPI_Request request, int64_t time_ns) {
  pthread_mutex_lock(&lock);
  struct Request* entry = find_request(request);
  if (entry->type != kTraceNothing && entry->rank != MPI_PROC_NULL) {
    entry->active =
        add_operation(entry->type, entry->communicator, entry->rank, entry->tag, time_ns);
  }
  pthread_mutex_unlock(&lock);
}

Operation operation_of(MPI_Request request) {
  pthread_mutex_lock(&lock);
  const Operation active = find_request(request)->active;
  const bool is_done = operations[active].done_ns != 0;
  pthread_mutex_unlock(&lock);
  return is_done ? 0 : active;
}

static int begin_trace(int result) {
  operations = calloc(kMaxRecords, sizeof(*operations));
  communicator_of = calloc(kMaxRecords, sizeof(*communicator_of));
  spans = calloc(kMaxRecords, sizeof(*spans));
  require(operations != NULL && communicator_of != NULL && spans != NULL, "out of memory");
  header.operations = 1;
  PMPI_Comm_size(MPI_COMM_WORLD, &header.world_size);
  name_communicator(MPI_COMM_SELF, MPI_COMM_SELF);
  name_communicator(MPI_COMM_WORLD, MPI_COMM_WORLD);
  header.start_ns = now_ns();
  return result;
}

int MPI_Init(int* argc, char*** argv) {
  return begin_trace(PMPI_Init(argc, argv));
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return begin_trace(PMPI_Init_thread(argc, argv, required, provided));
}

int MPI_Finalize(void) {
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  close_poll_loop();
  header.finalize_ns = now_ns();
  const int result = PMPI_Finalize();

  const char* folder = getenv("TRACER_OUTPUT");
  require(folder != NULL, "TRACER_OUTPUT is not set");
  char path[4096];
  snprintf(path, sizeof(path), "%s/%d.trace", folder, rank);
  FILE* file = fopen(path, "wb");
  require(file != NULL, "cannot create the trace");
  fwrite(&header, sizeof(header), 1, file);
  fwrite(operations, sizeof(*operations), header.operations, file);
  fwrite(spans, sizeof(*spans), header.spans, file);
  require(!ferror(file) && fclose(file) == 0, "cannot write the trace");
  return result;
}
