#include "tests/tracer/recorder.h"

#define SEND_PARAMETERS \
  const void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm
#define RECEIVE_PARAMETERS \
  void *buffer, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm
#define MESSAGE buffer, count, type, rank, tag, comm

#define TRACE_POSTING(name, persistent_name, kind, parameters)      \
  int MPI_##name(parameters, MPI_Request* request) {                \
    const int64_t enter = now_ns();                                 \
    const Operation operation = post(kind, comm, rank, tag, enter); \
    const int result = PMPI_##name(MESSAGE, request);               \
    finish_posting(enter, *request, operation);                     \
    return result;                                                  \
  }                                                                 \
  int MPI_##persistent_name(parameters, MPI_Request* request) {     \
    const int result = PMPI_##persistent_name(MESSAGE, request);    \
    define_persistent(*request, kind, comm, rank, tag);             \
    return result;                                                  \
  }

#define TRACE_SEND(name, immediate_name)                             \
  int MPI_##name(SEND_PARAMETERS) {                                  \
    const int64_t enter = now_ns();                                  \
    const Operation send = post(kTraceSend, comm, rank, tag, enter); \
    const int result = PMPI_##name(MESSAGE);                         \
    finish(enter, 1, &send, NULL);                                   \
    return result;                                                   \
  }                                                                  \
  TRACE_POSTING(immediate_name, name##_init, kTraceSend, SEND_PARAMETERS)

TRACE_SEND(Send, Isend)
TRACE_SEND(Ssend, Issend)
TRACE_SEND(Bsend, Ibsend)
TRACE_SEND(Rsend, Irsend)
TRACE_POSTING(Irecv, Recv_init, kTraceReceive, RECEIVE_PARAMETERS)

/// Wildcards need a status, even when the program ignores it.
#define KEEP_STATUS(status) \
  MPI_Status own_status;    \
  (status) = (status) == MPI_STATUS_IGNORE ? &own_status : (status)

#define KEEP_STATUSES(statuses, count)  \
  MPI_Status own_statuses[(count) + 1]; \
  (statuses) = (statuses) == MPI_STATUSES_IGNORE ? own_statuses : (statuses)

#define TRACE_RECEIVING(name, kind, arguments)                    \
  KEEP_STATUS(status);                                            \
  const int64_t enter = now_ns();                                 \
  const Operation operation = post(kind, comm, rank, tag, enter); \
  const int result = PMPI_##name arguments;                       \
  finish(enter, 1, &operation, status);                           \
  return result

int MPI_Recv(RECEIVE_PARAMETERS, MPI_Status* status) {
  TRACE_RECEIVING(Recv, kTraceReceive, (MESSAGE, status));
}

int MPI_Probe(int rank, int tag, MPI_Comm comm, MPI_Status* status) {
  TRACE_RECEIVING(Probe, kTraceProbe, (rank, tag, comm, status));
}

int MPI_Mprobe(int rank, int tag, MPI_Comm comm, MPI_Message* message, MPI_Status* status) {
  TRACE_RECEIVING(Mprobe, kTraceReceive, (rank, tag, comm, message, status));
}

#define TRACE_EXCHANGE(name, arguments)                                      \
  KEEP_STATUS(status);                                                       \
  const int64_t enter = now_ns();                                            \
  const Operation both[] = {post(kTraceSend, comm, target, send_tag, enter), \
                            post(kTraceReceive, comm, rank, tag, enter)};    \
  const int result = PMPI_##name arguments;                                  \
  finish(enter, 2, both, (MPI_Status[]){*status, *status});                  \
  return result

int MPI_Sendrecv(const void* data, int send_count, MPI_Datatype send_type, int target, int send_tag,
                 RECEIVE_PARAMETERS, MPI_Status* status) {
  TRACE_EXCHANGE(Sendrecv, (data, send_count, send_type, target, send_tag, MESSAGE, status));
}

int MPI_Sendrecv_replace(void* buffer, int count, MPI_Datatype type, int target, int send_tag,
                         int rank, int tag, MPI_Comm comm, MPI_Status* status) {
  TRACE_EXCHANGE(Sendrecv_replace,
                 (buffer, count, type, target, send_tag, rank, tag, comm, status));
}

int MPI_Iprobe(int rank, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
  // A loop of equal probes is one operation.
  static _Thread_local struct {
    Operation operation;
    int rank;
    int tag;
    MPI_Comm comm;
  } open;
  KEEP_STATUS(status);
  const int64_t enter = now_ns();
  if (open.operation == 0 || open.rank != rank || open.tag != tag || open.comm != comm) {
    open = (__typeof__(open)){post(kTraceProbe, comm, rank, tag, enter), rank, tag, comm};
  }
  const int result = PMPI_Iprobe(rank, tag, comm, found, status);
  if (*found) {
    finish(enter, 1, &open.operation, status);
    open.operation = 0;
  } else {
    finish_failed_poll(enter, 1, &open.operation, false);
  }
  return result;
}

int MPI_Startall(int count, MPI_Request* requests) {
  const int64_t enter = now_ns();
  for (int index = 0; index < count; ++index) {
    start_persistent(requests[index], enter);
  }
  const int result = PMPI_Startall(count, requests);
  finish(enter, 0, NULL, NULL);
  return result;
}

int MPI_Start(MPI_Request* request) {
  const int64_t enter = now_ns();
  start_persistent(*request, enter);
  const int result = PMPI_Start(request);
  finish(enter, 0, NULL, NULL);
  return result;
}

/// MPI overwrites the handles of requests that complete, so they are looked up first.
#define BEGIN_COMPLETION(count, requests)           \
  const int64_t enter = now_ns();                   \
  Operation awaited[(count) + 1];                   \
  for (int each = 0; each < (count); ++each) {      \
    awaited[each] = operation_of((requests)[each]); \
  }

static int end_all(int result, int64_t enter, bool is_done, int count, const Operation* awaited,
                   const MPI_Status* statuses) {
  if (is_done) {
    finish(enter, count, awaited, statuses);
  } else {
    finish_failed_poll(enter, count, awaited, count > 1);
  }
  return result;
}

static int end_some(int result, int64_t enter, int done_count, const int* indices, int count,
                    const Operation* awaited, const MPI_Status* statuses) {
  if (done_count == 0) {
    finish_failed_poll(enter, count, awaited, false);
    return result;
  }
  done_count = done_count == MPI_UNDEFINED || indices[0] == MPI_UNDEFINED ? 0 : done_count;
  Operation done[done_count + 1];
  done[0] = 0;
  for (int each = 0; each < done_count; ++each) {
    done[each] = awaited[indices[each]];
  }
  finish(enter, done_count, done, statuses);
  return result;
}

int MPI_Wait(MPI_Request* request, MPI_Status* status) {
  KEEP_STATUS(status);
  BEGIN_COMPLETION(1, request)
  return end_all(PMPI_Wait(request, status), enter, true, 1, awaited, status);
}

int MPI_Waitall(int count, MPI_Request* requests, MPI_Status* statuses) {
  KEEP_STATUSES(statuses, count);
  BEGIN_COMPLETION(count, requests)
  return end_all(PMPI_Waitall(count, requests, statuses), enter, true, count, awaited, statuses);
}

int MPI_Test(MPI_Request* request, int* is_done, MPI_Status* status) {
  KEEP_STATUS(status);
  BEGIN_COMPLETION(1, request)
  const int result = PMPI_Test(request, is_done, status);
  return end_all(result, enter, *is_done, 1, awaited, status);
}

int MPI_Testall(int count, MPI_Request* requests, int* is_done, MPI_Status* statuses) {
  KEEP_STATUSES(statuses, count);
  BEGIN_COMPLETION(count, requests)
  const int result = PMPI_Testall(count, requests, is_done, statuses);
  return end_all(result, enter, *is_done, count, awaited, statuses);
}

int MPI_Waitany(int count, MPI_Request* requests, int* index, MPI_Status* status) {
  KEEP_STATUS(status);
  BEGIN_COMPLETION(count, requests)
  const int result = PMPI_Waitany(count, requests, index, status);
  return end_some(result, enter, 1, index, count, awaited, status);
}

int MPI_Testany(int count, MPI_Request* requests, int* index, int* is_done, MPI_Status* status) {
  KEEP_STATUS(status);
  BEGIN_COMPLETION(count, requests)
  const int result = PMPI_Testany(count, requests, index, is_done, status);
  return end_some(result, enter, *is_done ? 1 : 0, index, count, awaited, status);
}

#define TRACE_SOME(name)                                                      \
  int MPI_##name(int count, MPI_Request* requests, int* done, int* indices,   \
                 MPI_Status* statuses) {                                      \
    KEEP_STATUSES(statuses, count);                                           \
    BEGIN_COMPLETION(count, requests)                                         \
    const int result = PMPI_##name(count, requests, done, indices, statuses); \
    return end_some(result, enter, *done, indices, count, awaited, statuses); \
  }

TRACE_SOME(Waitsome)
TRACE_SOME(Testsome)
