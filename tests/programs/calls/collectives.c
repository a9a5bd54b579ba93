// Collectives and files on two ranks, with junk in the arguments that MPI ignores.

#include <stdlib.h>

#include "tests/programs/calls/tally.h"

#define JUNK_COUNT 123456
#define NO_TYPE MPI_DATATYPE_NULL
static void* volatile junk = (void*)8;

static const int kCounts[2] = {1, 2};
static const int kOffsets[2] = {0, 1};

static void with_a_root(void) {
  int values[4] = {own_rank + 1, own_rank + 1};
  CALL(4, MPI_Bcast, values + 1, 1, MPI_INT, 1, WORLD);
  REQUIRE(values[1] == 2);
  if (own_rank == 0) {
    CALL(4, MPI_Reduce, MPI_IN_PLACE, values, 1, MPI_INT, MPI_SUM, 0, WORLD);
    CALL(4, MPI_Gather, MPI_IN_PLACE, JUNK_COUNT, NO_TYPE, values, 1, MPI_INT, 0, WORLD);
    CALL(4, MPI_Gatherv, MPI_IN_PLACE, JUNK_COUNT, NO_TYPE, values, kCounts, kOffsets, MPI_INT, 0,
         WORLD);
    REQUIRE(values[0] == 3 && values[1] == 2 && values[2] == 2);
    CALL(8, MPI_Scatter, values, 2, MPI_INT, MPI_IN_PLACE, JUNK_COUNT, NO_TYPE, 0, WORLD);
    CALL(4, MPI_Scatterv, values, kCounts, kOffsets, MPI_INT, MPI_IN_PLACE, JUNK_COUNT, NO_TYPE, 0,
         WORLD);
  } else {
    CALL(4, MPI_Reduce, values, junk, 1, MPI_INT, MPI_SUM, 0, WORLD);
    CALL(4, MPI_Gather, values, 1, MPI_INT, junk, JUNK_COUNT, NO_TYPE, 0, WORLD);
    CALL(8, MPI_Gatherv, values, 2, MPI_INT, junk, junk, junk, NO_TYPE, 0, WORLD);
    CALL(8, MPI_Scatter, junk, JUNK_COUNT, NO_TYPE, values, 2, MPI_INT, 0, WORLD);
    REQUIRE(values[0] == 2 && values[1] == 0);
    CALL(8, MPI_Scatterv, junk, junk, junk, NO_TYPE, values, 2, MPI_INT, 0, WORLD);
  }
}

static void among_all(void) {
  int values[4] = {own_rank + 1, own_rank + 1};
  int result[4] = {0};
  CALL(8, MPI_Allreduce, MPI_IN_PLACE, values, 2, MPI_INT, MPI_SUM, WORLD);
  CALL(4, MPI_Scan, values, result, 1, MPI_INT, MPI_SUM, WORLD);
  REQUIRE(result[0] == 3 * (own_rank + 1));
  CALL(4, MPI_Allgather, MPI_IN_PLACE, JUNK_COUNT, NO_TYPE, values, 1, MPI_INT, WORLD);
  CALL(4 * kCounts[own_rank], MPI_Allgatherv, MPI_IN_PLACE, JUNK_COUNT, NO_TYPE, values, kCounts,
       kOffsets, MPI_INT, WORLD);
  CALL(16, MPI_Alltoall, MPI_IN_PLACE, JUNK_COUNT, NO_TYPE, values, 2, MPI_INT, WORLD);
  const int ones[2] = {1, 1};
  CALL(8, MPI_Alltoallv, MPI_IN_PLACE, junk, junk, NO_TYPE, values, ones, kOffsets, MPI_INT, WORLD);
  const int byte_offsets[2] = {0, 4};
  const MPI_Datatype types[2] = {MPI_SHORT, MPI_SHORT};
  CALL(4, MPI_Alltoallw, values, ones, byte_offsets, types, result, ones, byte_offsets, types,
       WORLD);
  CALL(12, MPI_Reduce_scatter, values, result, kCounts, MPI_INT, MPI_SUM, WORLD);
  CALL(16, MPI_Reduce_scatter_block, values, result, 2, MPI_INT, MPI_SUM, WORLD);
  MPI_Request request;
  CALL(4, MPI_Iallreduce, &own_rank, result, 1, MPI_INT, MPI_MAX, WORLD, &request);
  CALL(0, MPI_Wait, &request, MPI_STATUS_IGNORE);
  REQUIRE(result[0] == 1);
}

static void among_neighbours(void) {
  MPI_Comm line;
  int result[4] = {-1, -1};
  CALL(0, MPI_Cart_create, WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  CALL(4, MPI_Neighbor_allgather, &own_rank, 1, MPI_INT, result, 1, MPI_INT, line);
  REQUIRE(result[peer] == peer && result[own_rank] == -1);
  CALL(0, MPI_Comm_free, &line);

  MPI_Comm pair;
  const int weight = 1;
  CALL(0, MPI_Dist_graph_create_adjacent, WORLD, 1, &peer, &weight, 1, &peer, &weight,
       MPI_INFO_NULL, 0, &pair);
  CALL(8, MPI_Neighbor_alltoall, kCounts, 2, MPI_INT, result, 2, MPI_INT, pair);
  REQUIRE(result[1] == 2);
  CALL(0, MPI_Comm_free, &pair);
}

static void between_groups(void) {
  MPI_Comm alone, bridge, merged;
  CALL(0, MPI_Comm_split, WORLD, own_rank, 0, &alone);
  CALL(0, MPI_Intercomm_create, alone, 0, WORLD, peer, 5, &bridge);
  int value = own_rank + 1;
  if (own_rank == 0) {
    CALL(0, MPI_Gather, junk, 0, MPI_INT, &value, 1, MPI_INT, MPI_ROOT, bridge);
    CALL(4, MPI_Send, &value, 1, MPI_INT, 0, 0, bridge);
  } else {
    CALL(4, MPI_Gather, &value, 1, MPI_INT, junk, JUNK_COUNT, NO_TYPE, 0, bridge);
    CALL(4, MPI_Recv, &value, 1, MPI_INT, 0, 0, bridge, MPI_STATUS_IGNORE);
  }
  REQUIRE(value == 2);
  CALL(0, MPI_Intercomm_merge, bridge, own_rank, &merged);
  CALL(0, MPI_Barrier, merged);
  CALL(0, MPI_Comm_free, &merged);
  CALL(0, MPI_Comm_free, &bridge);
  CALL(0, MPI_Comm_free, &alone);
}

/// The libraries make many MPI calls of their own in here.
static void on_a_file(void) {
  MPI_File file;
  int value = 0;
  CALL(0, MPI_File_open, WORLD, "calls.data",
       MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
  CALL(4, MPI_File_write_at_all, file, 4 * own_rank, &own_rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  CALL(0, MPI_Barrier, WORLD);
  CALL(4, MPI_File_read_at, file, 4 * peer, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  REQUIRE(value == peer);
  CALL(0, MPI_File_close, &file);
}

/// A broadcast to nobody touches no memory.
static void beyond_32_bits(void) {
  const int count = 1 << 28;
  void* const untouched = malloc(count);
  for (int round = 0; round < 20; ++round) {
    CALL(count, MPI_Bcast, untouched, count, MPI_BYTE, 0, MPI_COMM_SELF);
  }
  free(untouched);
}

void run_collectives(void) {
  with_a_root();
  among_all();
  among_neighbours();
  between_groups();
  on_a_file();
  beyond_32_bits();
}
