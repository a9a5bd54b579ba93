// Ways to communicate, in each of which the other ranks come to wait for rank 0.

#include <pthread.h>
#include <stddef.h>

#include "tests/programs/waits/scenario.h"

enum { kMaxRanks = 64, kLargeBytes = 1 << 18, kHugeBytes = 1 << 25 };

static int out[kMaxRanks];
static int in[kMaxRanks];
static MPI_Status statuses[kMaxRanks];

static int left(void) {
  return (run.rank + run.size - 1) % run.size;
}

static int right(void) {
  return (run.rank + 1) % run.size;
}

static bool is_last_step(void) {
  return run.step + 1 == run.steps;
}

/// Rank 0 sends to all others; true on those.
static bool fan_out(MPI_Comm comm, int tag) {
  for (int rank = 1; run.rank == 0 && rank < run.size; ++rank) {
    MPI_Send(out, 1, MPI_INT, rank, tag, comm);
  }
  return run.rank != 0;
}

static void receive(MPI_Comm comm, int rank, int tag) {
  MPI_Recv(in, 1, MPI_INT, rank, tag, comm, MPI_STATUS_IGNORE);
}

static void send_and_receive(MPI_Comm comm, int tag) {
  if (fan_out(comm, tag)) {
    receive(comm, 0, tag);
  }
}

static void no_exchange(void) {}

static void late_sender(void) {
  send_and_receive(MPI_COMM_WORLD, 0);
}

static void late_receiver(void) {
  static char large[kLargeBytes];
  if (run.rank != 0) {
    MPI_Send(large, kLargeBytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
  }
  for (int rank = 1; run.rank == 0 && rank < run.size; ++rank) {
    MPI_Recv(large, kLargeBytes, MPI_CHAR, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

/// The message with tag 1 leaves a step earlier than the one that is received before it.
static void wrong_order(void) {
  send_and_receive(MPI_COMM_WORLD, 0);
  if (run.rank != 0 && run.step > 0) {
    receive(MPI_COMM_WORLD, 0, 1);
  } else if (run.rank == 0 && !is_last_step()) {
    fan_out(MPI_COMM_WORLD, 1);
  }
}

static void post_ring(MPI_Request* requests) {
  MPI_Irecv(&in[0], 1, MPI_INT, left(), 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(&in[1], 1, MPI_INT, right(), 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(out, 1, MPI_INT, right(), 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(out, 1, MPI_INT, left(), 1, MPI_COMM_WORLD, &requests[3]);
}

static void waitall(void) {
  MPI_Request requests[4];
  post_ring(requests);
  MPI_Waitall(4, requests, statuses);
}

static void waitany(void) {
  MPI_Request requests[4];
  post_ring(requests);
  for (int done = 0, index = 0; done < 4; ++done) {
    MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
  }
}

static void sendrecv(void) {
  MPI_Sendrecv(out, 1, MPI_INT, right(), 0, in, 1, MPI_INT, left(), 0, MPI_COMM_WORLD, statuses);
}

static void probe(void) {
  if (fan_out(MPI_COMM_WORLD, 0)) {
    MPI_Probe(0, 0, MPI_COMM_WORLD, statuses);
    receive(MPI_COMM_WORLD, 0, 0);
  }
}

static void wildcard(void) {
  if (fan_out(MPI_COMM_WORLD, run.step % 3)) {
    receive(MPI_COMM_WORLD, MPI_ANY_SOURCE, MPI_ANY_TAG);
  }
}

static void persistent(void) {
  static MPI_Request requests[2];
  if (run.step == 0) {
    MPI_Recv_init(in, 1, MPI_INT, left(), 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 1, MPI_INT, right(), 0, MPI_COMM_WORLD, &requests[1]);
  }
  MPI_Startall(2, requests);
  MPI_Waitall(2, requests, statuses);
  for (int index = 0; is_last_step() && index < 2; ++index) {
    MPI_Request_free(&requests[index]);
  }
}

static void poll_for_message(bool works_between_polls) {
  if (fan_out(MPI_COMM_WORLD, 0)) {
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (int is_done = 0; !is_done;) {
      if (works_between_polls) {
        common_work(0.005);
      }
      MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    }
  }
}

static void polling(void) {
  poll_for_message(false);
}

static void work_between_polls(void) {
  poll_for_message(true);
}

static void polling_probe(void) {
  if (fan_out(MPI_COMM_WORLD, 0)) {
    for (int found = 0; !found;) {
      MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
    receive(MPI_COMM_WORLD, 0, 0);
  }
}

/// Polls for a message from anyone, and now and then tests something else, with success.
static void interrupted_polling(void) {
  if (fan_out(MPI_COMM_WORLD, 0)) {
    MPI_Request request;
    MPI_Request finished = MPI_REQUEST_NULL;
    MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    for (int is_done = 0, index = 0, polls = 1; !is_done; ++polls) {
      MPI_Testany(1, &request, &index, &is_done, MPI_STATUS_IGNORE);
      if (polls % 2000 == 0) {
        MPI_Test(&finished, &index, MPI_STATUS_IGNORE);
      }
    }
  }
}

static void* receive_every_step(void* unused) {
  for (int step = 0; step < run.steps; ++step) {
    receive(MPI_COMM_WORLD, 0, 0);
  }
  return unused;
}

/// A second thread does all the receiving, while the main one only joins it.
static void threads(void) {
  if (fan_out(MPI_COMM_WORLD, 0) && run.step == 0) {
    pthread_t receiver;
    pthread_create(&receiver, NULL, receive_every_step, NULL);
    pthread_join(receiver, NULL);
    run.step = run.steps;
  }
}

static void barrier(void) {
  MPI_Barrier(MPI_COMM_WORLD);
}

static void allreduce(void) {
  MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void broadcast(void) {
  MPI_Bcast(in, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static void reduce(void) {
  MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, run.size - 1, MPI_COMM_WORLD);
}

static void scan(void) {
  MPI_Scan(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void nonblocking_collective(void) {
  MPI_Request request;
  MPI_Iallreduce(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void free_at_end(MPI_Comm* comm) {
  if (is_last_step()) {
    MPI_Comm_free(comm);
  }
}

static void neighbourhood(void) {
  static MPI_Comm line;
  if (run.step == 0) {
    MPI_Cart_create(MPI_COMM_WORLD, 1, &run.size, (int[]){0}, 0, &line);
  }
  MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line);
  free_at_end(&line);
}

static void step_tags(void) {
  send_and_receive(MPI_COMM_WORLD, run.step);
}

static void tags_out_of_order(void) {
  enum { kTags = 40 };
  for (int tag = 0; tag < kTags; ++tag) {
    if (fan_out(MPI_COMM_WORLD, tag)) {
      receive(MPI_COMM_WORLD, 0, kTags - 1 - tag);
    }
  }
}

/// A wildcard is pending while a named receive of the same tag waits.
static void mixed_wildcards(void) {
  fan_out(MPI_COMM_WORLD, 0);
  if (fan_out(MPI_COMM_WORLD, 0)) {
    MPI_Request request;
    MPI_Irecv(&in[1], 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
    receive(MPI_COMM_WORLD, 0, 0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

/// Rank 0 runs a message ahead on the first twin, which misleads a tool that confuses the two.
static void use_twins(MPI_Comm* twins) {
  if (run.rank == 0 && run.step == 0) {
    fan_out(twins[0], 0);
  }
  send_and_receive(twins[1], 0);
  if (run.rank != 0 || !is_last_step()) {
    send_and_receive(twins[0], 0);
  }
  free_at_end(&twins[0]);
  free_at_end(&twins[1]);
}

#define DEFINE_TWINS(name, construction)                                      \
  static void name(void) {                                                    \
    static MPI_Comm twins[2];                                                 \
    for (MPI_Comm* made = twins; run.step == 0 && made < twins + 2; ++made) { \
      construction;                                                           \
    }                                                                         \
    use_twins(twins);                                                         \
  }

static void duplicate_without_blocking(MPI_Comm* made) {
  MPI_Request request;
  MPI_Comm_idup(MPI_COMM_WORLD, made, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void create_from_group(MPI_Comm* made) {
  MPI_Group group;
  MPI_Comm_group(MPI_COMM_WORLD, &group);
  MPI_Comm_create_group(MPI_COMM_WORLD, group, 5, made);
  MPI_Group_free(&group);
}

DEFINE_TWINS(dup_twice, MPI_Comm_dup(MPI_COMM_WORLD, made))
DEFINE_TWINS(idup, duplicate_without_blocking(made))
DEFINE_TWINS(create_group, create_from_group(made))

/// The order is reversed, so the slow rank is the communicator's last.
static void split(void) {
  static MPI_Comm reversed;
  if (run.step == 0) {
    MPI_Comm_split(MPI_COMM_WORLD, 0, -run.rank, &reversed);
  }
  MPI_Bcast(in, 1, MPI_INT, run.size - 1, reversed);
  free_at_end(&reversed);
}

static void intercommunicator(void) {
  static MPI_Comm side;
  static MPI_Comm bridge;
  if (run.step == 0) {
    MPI_Comm_split(MPI_COMM_WORLD, run.rank != 0, 0, &side);
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, run.rank == 0, 9, &bridge);
  }
  for (int rank = 0; run.rank == 0 && rank < run.size - 1; ++rank) {
    MPI_Send(out, 1, MPI_INT, rank, 0, bridge);
  }
  if (run.rank != 0) {
    receive(bridge, 0, 0);
  }
  free_at_end(&bridge);
  free_at_end(&side);
}

/// Each step has a new communicator, in alternating order, which MPI gives the last one's handle.
static void reused_handles(void) {
  static MPI_Comm comm;
  if (run.step > 0) {
    MPI_Bcast(in, 1, MPI_INT, run.step % 2 == 1 ? 0 : run.size - 1, comm);
    MPI_Comm_free(&comm);
  }
  if (!is_last_step()) {
    MPI_Comm_split(MPI_COMM_WORLD, 0, run.step % 2 == 0 ? run.rank : -run.rank, &comm);
  }
}

/// Each rank waits only for the one before it.
static void chain(void) {
  if (run.rank > 0) {
    receive(MPI_COMM_WORLD, left(), 0);
  }
  if (run.rank < run.size - 1) {
    MPI_Send(out, 1, MPI_INT, right(), 0, MPI_COMM_WORLD);
  }
}

static void bandwidth(void) {
  static char sent[kHugeBytes];
  static char received[kHugeBytes];
  MPI_Sendrecv(sent, kHugeBytes, MPI_CHAR, right(), 0, received, kHugeBytes, MPI_CHAR, left(), 0,
               MPI_COMM_WORLD, statuses);
}

#define PART(name) \
  { #name, name }

const struct Part kExchanges[] = {
    {"none", no_exchange},
    PART(late_sender),
    PART(late_receiver),
    PART(wrong_order),
    PART(waitall),
    PART(waitany),
    PART(sendrecv),
    PART(probe),
    PART(wildcard),
    PART(persistent),
    PART(polling),
    PART(work_between_polls),
    PART(polling_probe),
    PART(interrupted_polling),
    PART(threads),
    PART(barrier),
    PART(allreduce),
    PART(broadcast),
    PART(reduce),
    PART(scan),
    PART(nonblocking_collective),
    PART(neighbourhood),
    PART(step_tags),
    PART(tags_out_of_order),
    PART(mixed_wildcards),
    PART(dup_twice),
    PART(idup),
    PART(create_group),
    PART(split),
    PART(intercommunicator),
    PART(reused_handles),
    PART(chain),
    PART(bandwidth),
    {NULL, NULL},
};
