#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tests/tracer/trace_format.h"

#pragma GCC visibility push(hidden)

/// Indexes the rank's operations; 0 is none.
typedef uint32_t Operation;

int64_t now_ns(void);

/// Every member must name its new communicators in the order of their creation.
void name_communicator(MPI_Comm handle, MPI_Comm same_members);

/// `rank` and `tag` are as the program gave them. A receive or probe learns its own in `finish`.
Operation post(enum TraceType type, MPI_Comm communicator, int rank, int tag, int64_t time_ns);
Operation post_collective(enum TraceType type, MPI_Comm communicator, int root, int64_t time_ns);

/// Ends a call that completed these operations. `statuses` may be null if none is a receive.
void finish(int64_t enter_ns, int count, const Operation* operations, const MPI_Status* statuses);

/// Ends a test or probe that found nothing.
void finish_failed_poll(int64_t enter_ns, int count, const Operation* operations, bool needs_all);

/// Ends a call that made a request for an operation.
void finish_posting(int64_t enter_ns, MPI_Request request, Operation operation);

void define_persistent(MPI_Request request, enum TraceType type, MPI_Comm communicator, int rank,
                       int tag);
void start_persistent(MPI_Request request, int64_t time_ns);

/// 0 unless the request is active.
Operation operation_of(MPI_Request request);

#pragma GCC visibility pop
