#pragma once

// Each rank writes TRACER_OUTPUT/RANK.trace: a header, its operations in posting order, and its
// spans. Times are nanoseconds of CLOCK_REALTIME, and ranks are those of MPI_COMM_WORLD.

#include <stdint.h>

enum TraceType {
  kTraceNothing,  // cancelled, addressed to MPI_PROC_NULL, or a receive that never completed
  kTraceSend,
  kTraceReceive,
  kTraceProbe,
  kTraceBarrier,  // collectives from here on
  kTraceAllToAll,
  kTraceOneToAll,
  kTraceAllToOne,
  kTraceScan,
  kTraceNeighbourhood,
  kTraceNeighbour,  // one source of the neighbourhood collective before it
};

struct TraceHeader {
  int64_t start_ns;
  int64_t finalize_ns;
  int64_t mpi_ns;  // summed over threads, with loops that only poll
  uint64_t operations;
  uint64_t spans;
  int32_t world_size;
  int32_t threads;
};

struct TraceOperation {
  int64_t posted_ns;
  int64_t done_ns;
  uint64_t communicator;
  int32_t peer;  // the partner, or the root
  int32_t tag;   // for a collective, this rank's place in the communicator
  int32_t type;
};

// A call that waited for an operation, or a loop that polled it. One call's spans are adjacent.
struct TraceSpan {
  int64_t enter_ns;
  int64_t exit_ns;
  uint32_t operation;
  uint16_t starts_call;
  uint16_t ends_with_any;
};
