#include "tests/tracer/recorder.h"

#define LIST(...) __VA_ARGS__

#define TRACE_BLOCKING(name, kind, root, parameters, arguments, afterwards) \
  int MPI_##name parameters {                                               \
    const int64_t enter = now_ns();                                         \
    const Operation operation = post_collective(kind, comm, root, enter);   \
    const int result = PMPI_##name arguments;                               \
    finish(enter, 1, &operation, NULL);                                     \
    afterwards;                                                             \
    return result;                                                          \
  }

#define TRACE_IMMEDIATE(name, kind, root, parameters, arguments, afterwards) \
  int MPI_##name(LIST parameters, MPI_Request* request) {                    \
    const int64_t enter = now_ns();                                          \
    const Operation operation = post_collective(kind, comm, root, enter);    \
    const int result = PMPI_##name(LIST arguments, request);                 \
    finish_posting(enter, *request, operation);                              \
    afterwards;                                                              \
    return result;                                                           \
  }

#define TRACE_BOTH(name, immediate_name, kind, root, parameters, arguments) \
  TRACE_BLOCKING(name, kind, root, parameters, arguments, )                 \
  TRACE_IMMEDIATE(immediate_name, kind, root, parameters, arguments, )

#define TRACE(name, immediate_name, kind, parameters, ...) \
  TRACE_BOTH(name, immediate_name, kind, -1, (LIST parameters, MPI_Comm comm), (__VA_ARGS__, comm))

#define TRACE_ROOTED(name, immediate_name, kind, parameters, ...)                          \
  TRACE_BOTH(name, immediate_name, kind, root, (LIST parameters, int root, MPI_Comm comm), \
             (__VA_ARGS__, root, comm))

// What is sent and what is received: one block, blocks of varied size, and of varied type too.
#define OUT const void *out, int out_count, MPI_Datatype out_type
#define OUT_V const void *out, const int *out_count, const int *out_at, MPI_Datatype out_type
#define OUT_W(Offset) \
  const void *out, const int *out_count, const Offset *out_at, const MPI_Datatype *out_type
#define IN void *in, int in_count, MPI_Datatype in_type
#define IN_V void *in, const int *in_count, const int *in_at, MPI_Datatype in_type
#define IN_W(Offset) void *in, const int *in_count, const Offset *in_at, const MPI_Datatype *in_type
#define SENT out, out_count, out_type
#define SENT_V out, out_count, out_at, out_type
#define RECEIVED in, in_count, in_type
#define RECEIVED_V in, in_count, in_at, in_type
#define REDUCTION(Count) (const void* out, void* in, Count count, MPI_Datatype type, MPI_Op op)
#define REDUCED out, in, count, type, op

TRACE_BOTH(Barrier, Ibarrier, kTraceBarrier, -1, (MPI_Comm comm), (comm))
TRACE(Allreduce, Iallreduce, kTraceAllToAll, REDUCTION(int), REDUCED)
TRACE(Reduce_scatter, Ireduce_scatter, kTraceAllToAll, REDUCTION(const int*), REDUCED)
TRACE(Reduce_scatter_block, Ireduce_scatter_block, kTraceAllToAll, REDUCTION(int), REDUCED)
TRACE(Allgather, Iallgather, kTraceAllToAll, (OUT, IN), SENT, RECEIVED)
TRACE(Allgatherv, Iallgatherv, kTraceAllToAll, (OUT, IN_V), SENT, RECEIVED_V)
TRACE(Alltoall, Ialltoall, kTraceAllToAll, (OUT, IN), SENT, RECEIVED)
TRACE(Alltoallv, Ialltoallv, kTraceAllToAll, (OUT_V, IN_V), SENT_V, RECEIVED_V)
TRACE(Alltoallw, Ialltoallw, kTraceAllToAll, (OUT_W(int), IN_W(int)), SENT_V, RECEIVED_V)
TRACE(Scan, Iscan, kTraceScan, REDUCTION(int), REDUCED)
TRACE(Exscan, Iexscan, kTraceScan, REDUCTION(int), REDUCED)
TRACE_ROOTED(Bcast, Ibcast, kTraceOneToAll, (IN), RECEIVED)
TRACE_ROOTED(Scatter, Iscatter, kTraceOneToAll, (OUT, IN), SENT, RECEIVED)
TRACE_ROOTED(Scatterv, Iscatterv, kTraceOneToAll, (OUT_V, IN), SENT_V, RECEIVED)
TRACE_ROOTED(Reduce, Ireduce, kTraceAllToOne, REDUCTION(int), REDUCED)
TRACE_ROOTED(Gather, Igather, kTraceAllToOne, (OUT, IN), SENT, RECEIVED)
TRACE_ROOTED(Gatherv, Igatherv, kTraceAllToOne, (OUT, IN_V), SENT, RECEIVED_V)

#define TRACE_NEIGHBOURS(name, ...) \
  TRACE(Neighbor_##name, Ineighbor_##name, kTraceNeighbourhood, __VA_ARGS__)

TRACE_NEIGHBOURS(allgather, (OUT, IN), SENT, RECEIVED)
TRACE_NEIGHBOURS(allgatherv, (OUT, IN_V), SENT, RECEIVED_V)
TRACE_NEIGHBOURS(alltoall, (OUT, IN), SENT, RECEIVED)
TRACE_NEIGHBOURS(alltoallv, (OUT_V, IN_V), SENT_V, RECEIVED_V)
TRACE_NEIGHBOURS(alltoallw, (OUT_W(MPI_Aint), IN_W(MPI_Aint)), SENT_V, RECEIVED_V)

// A constructor is a collective on its parent, in which every member needs every other.
#define TRACE_CONSTRUCTOR(name, parameters, ...)                               \
  TRACE_BLOCKING(name, kTraceAllToAll, -1, (LIST parameters, MPI_Comm * made), \
                 (__VA_ARGS__, made), name_communicator(*made, *made))

TRACE_CONSTRUCTOR(Comm_dup, (MPI_Comm comm), comm)
TRACE_CONSTRUCTOR(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info), comm, info)
TRACE_CONSTRUCTOR(Comm_create, (MPI_Comm comm, MPI_Group group), comm, group)
TRACE_CONSTRUCTOR(Comm_split, (MPI_Comm comm, int colour, int key), comm, colour, key)
TRACE_CONSTRUCTOR(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info), comm, type,
                  key, info)
TRACE_CONSTRUCTOR(Cart_create,
                  (MPI_Comm comm, int count, const int* sizes, const int* wraps, int reorder), comm,
                  count, sizes, wraps, reorder)
TRACE_CONSTRUCTOR(Cart_sub, (MPI_Comm comm, const int* kept), comm, kept)
TRACE_CONSTRUCTOR(Graph_create,
                  (MPI_Comm comm, int count, const int* ends, const int* edges, int reorder), comm,
                  count, ends, edges, reorder)
TRACE_CONSTRUCTOR(Dist_graph_create,
                  (MPI_Comm comm, int count, const int* sources, const int* degrees,
                   const int* targets, const int* weights, MPI_Info info, int reorder),
                  comm, count, sources, degrees, targets, weights, info, reorder)
TRACE_CONSTRUCTOR(Dist_graph_create_adjacent,
                  (MPI_Comm comm, int in_count, const int* sources, const int* in_weights,
                   int out_count, const int* targets, const int* out_weights, MPI_Info info,
                   int reorder),
                  comm, in_count, sources, in_weights, out_count, targets, out_weights, info,
                  reorder)
TRACE_CONSTRUCTOR(Intercomm_merge, (MPI_Comm comm, int is_high), comm, is_high)
TRACE_IMMEDIATE(Comm_idup, kTraceAllToAll, -1, (MPI_Comm comm, MPI_Comm* made), (comm, made),
                name_communicator(*made, comm))

/// For constructors that are collective over the new communicator's members instead.
static int end_construction(int result, int64_t enter, const MPI_Comm* made) {
  name_communicator(*made, *made);
  const Operation operation =
      *made == MPI_COMM_NULL ? 0 : post_collective(kTraceAllToAll, *made, -1, enter);
  finish(enter, 1, &operation, NULL);
  return result;
}

int MPI_Comm_create_group(MPI_Comm comm, MPI_Group group, int tag, MPI_Comm* made) {
  const int64_t enter = now_ns();
  return end_construction(PMPI_Comm_create_group(comm, group, tag, made), enter, made);
}

int MPI_Intercomm_create(MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag,
                         MPI_Comm* made) {
  const int64_t enter = now_ns();
  return end_construction(PMPI_Intercomm_create(comm, leader, bridge, remote_leader, tag, made),
                          enter, made);
}
