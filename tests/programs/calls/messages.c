// Point-to-point calls between two ranks, with the odd arguments that MPI allows.

#include <stdlib.h>

#include "tests/programs/calls/tally.h"

// GCC takes MPICH's ignored statuses for arrays that are too short.
#pragma GCC diagnostic ignored "-Wstringop-overflow"

static int sent[8];
static int got[8];

static void require_message(void) {
  REQUIRE(got[0] == 100 + peer);
  got[0] = 0;
}

static void in_every_mode(void) {
  static char buffer[1024];
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Request requests[8];
  int inboxes[4][8];
  for (int mode = 0; mode < 4; ++mode) {  // A receive counts what came, not what would fit.
    CALL(4 * (mode + 1), MPI_Irecv, inboxes[mode], 8, MPI_INT, peer, mode, WORLD, &requests[mode]);
  }
  CALL(0, MPI_Barrier, WORLD);
  CALL(4, MPI_Send, sent, 1, MPI_INT, peer, 0, WORLD);
  CALL(8, MPI_Ssend, sent, 2, MPI_INT, peer, 1, WORLD);
  CALL(12, MPI_Rsend, sent, 3, MPI_INT, peer, 2, WORLD);
  CALL(16, MPI_Ibsend, sent, 4, MPI_INT, peer, 3, WORLD, &requests[4]);
  CALL(0, MPI_Waitall, 5, requests, MPI_STATUSES_IGNORE);
  REQUIRE(inboxes[3][0] == 100 + peer);
  void* detached = NULL;
  int size = 0;
  CALL(0, MPI_Buffer_detach, &detached, &size);

  CALL(24, MPI_Sendrecv, sent, 3, MPI_INT, peer, 0, got, 8, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG,
       WORLD, MPI_STATUS_IGNORE);
  require_message();
  got[0] = sent[0];
  CALL(8, MPI_Sendrecv_replace, got, 1, MPI_INT, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE);
  require_message();
}

static void start_exchange(MPI_Request requests[2]) {
  CALL(8, MPI_Irecv, got, 8, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, &requests[0]);
  CALL(8, MPI_Issend, sent, 2, MPI_INT, peer, 7, WORLD, &requests[1]);
}

static void with_every_completion(void) {
  MPI_Request requests[2];
  int indexes[2];
  int count = 0;
  int flag = 0;
  for (start_exchange(requests); indexes[0] = 0, flag == 0;) {
    CALL(0, MPI_Testall, 2, requests, &flag, MPI_STATUSES_IGNORE);
  }
  for (start_exchange(requests); indexes[0] != MPI_UNDEFINED;) {
    CALL(0, MPI_Waitany, 2, requests, indexes, MPI_STATUS_IGNORE);
  }
  for (start_exchange(requests), flag = 0; flag == 0 || indexes[0] != MPI_UNDEFINED;) {
    CALL(0, MPI_Testany, 2, requests, indexes, &flag, MPI_STATUS_IGNORE);
  }
  for (start_exchange(requests); count != MPI_UNDEFINED;) {
    CALL(0, MPI_Waitsome, 2, requests, &count, indexes, MPI_STATUSES_IGNORE);
  }
  for (start_exchange(requests), count = 0; count != MPI_UNDEFINED;) {
    CALL(0, MPI_Testsome, 2, requests, &count, indexes, MPI_STATUSES_IGNORE);
  }
  MPI_Status status;
  for (start_exchange(requests), flag = 0; flag == 0;) {
    CALL(0, MPI_Test, &requests[0], &flag, &status);
  }
  MPI_Get_count(&status, MPI_INT, &count);
  REQUIRE(status.MPI_SOURCE == peer && status.MPI_TAG == 7 && count == 2);
  CALL(0, MPI_Wait, &requests[1], MPI_STATUS_IGNORE);
  require_message();
}

static void through_probes(void) {
  MPI_Request requests[3];
  for (int tag = 0; tag < 3; ++tag) {
    CALL(12, MPI_Isend, sent, 3, MPI_INT, peer, tag, WORLD, &requests[tag]);
  }
  CALL(0, MPI_Probe, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  CALL(12, MPI_Recv, got, 8, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Message message;
  CALL(0, MPI_Mprobe, peer, 1, WORLD, &message, MPI_STATUS_IGNORE);
  CALL(12, MPI_Mrecv, got, 8, MPI_INT, &message, MPI_STATUS_IGNORE);
  for (int flag = 0; flag == 0;) {
    CALL(0, MPI_Improbe, MPI_ANY_SOURCE, 2, WORLD, &flag, &message, MPI_STATUS_IGNORE);
  }
  CALL(0, MPI_Waitall, 3, requests, MPI_STATUSES_IGNORE);
  CALL(12, MPI_Imrecv, got, 8, MPI_INT, &message, requests);
  CALL(0, MPI_Wait, requests, MPI_STATUS_IGNORE);
  require_message();
}

static void with_persistent_requests(void) {
  MPI_Request requests[2];
  CALL(0, MPI_Recv_init, got, 8, MPI_INT, peer, 0, WORLD, &requests[0]);
  CALL(0, MPI_Send_init, sent, 5, MPI_INT, peer, 0, WORLD, &requests[1]);
  CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
  for (int round = 0; round < 3; ++round) {
    CALL(40, MPI_Startall, 2, requests);
    CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
    require_message();
  }
  CALL(0, MPI_Request_free, &requests[0]);
  CALL(0, MPI_Request_free, &requests[1]);
}

/// MPI hands out a freed type's handle again, for a type of another size.
static void from_the_bottom(void) {
  for (int length = 1; length <= 3; ++length) {
    MPI_Aint address = 0;
    MPI_Datatype type;
    MPI_Get_address(sent, &address);
    MPI_Type_create_hindexed(1, &length, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    CALL(8 * length, MPI_Sendrecv, MPI_BOTTOM, 1, type, peer, 0, got, 8, MPI_INT, peer, 0, WORLD,
         MPI_STATUS_IGNORE);
    MPI_Type_free(&type);
    require_message();
  }
}

static void with_nobody(void) {
  MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
  MPI_Status status;
  int flag = 0;
  CALL(0, MPI_Wait, requests, &status);
  CALL(0, MPI_Waitall, 0, NULL, MPI_STATUSES_IGNORE);
  CALL(0, MPI_Send, sent, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  CALL(0, MPI_Recv, got, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
  REQUIRE(status.MPI_SOURCE == MPI_PROC_NULL);
  CALL(0, MPI_Iprobe, MPI_PROC_NULL, 0, WORLD, &flag, MPI_STATUS_IGNORE);
  CALL(0, MPI_Isend, sent, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
  CALL(0, MPI_Irecv, got, 8, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[2]);
  CALL(0, MPI_Waitall, 3, requests, MPI_STATUSES_IGNORE);

  CALL(0, MPI_Irecv, got, 8, MPI_INT, peer, 99, WORLD, requests);
  CALL(0, MPI_Cancel, requests);
  CALL(0, MPI_Wait, requests, &status);
  MPI_Test_cancelled(&status, &flag);
  REQUIRE(flag != 0);
}

static void with_errors_returned(void) {
  MPI_Comm forgiving;
  CALL(0, MPI_Comm_dup, WORLD, &forgiving);
  MPI_Comm_set_errhandler(forgiving, MPI_ERRORS_RETURN);
  int error_class = 0;
  MPI_Error_class(MPI_Send(sent, 1, MPI_INT, 77, 0, forgiving), &error_class);
  tally("MPI_Send", 0);
  REQUIRE(error_class == MPI_ERR_RANK);
  MPI_Error_class(MPI_Bcast(sent, 1, MPI_DATATYPE_NULL, 0, forgiving), &error_class);
  tally("MPI_Bcast", 0);
  REQUIRE(error_class == MPI_ERR_TYPE);
  CALL(0, MPI_Comm_free, &forgiving);
}

#if MPI_VERSION >= 4
static void with_new_calls(void) {
  MPI_Request requests[2];
  CALL(8, MPI_Isend_c, sent, 2, MPI_INT, peer, 0, WORLD, requests);
  CALL(8, MPI_Recv_c, got, 8, MPI_INT, peer, 0, WORLD, MPI_STATUS_IGNORE);
  CALL(0, MPI_Wait, requests, MPI_STATUS_IGNORE);
  require_message();

  CALL(0, MPI_Psend_init, sent, 2, 4, MPI_INT, peer, 0, WORLD, MPI_INFO_NULL, &requests[0]);
  CALL(0, MPI_Precv_init, got, 2, 4, MPI_INT, peer, 0, WORLD, MPI_INFO_NULL, &requests[1]);
  CALL(64, MPI_Startall, 2, requests);
  CALL(0, MPI_Pready, 0, requests[0]);
  CALL(0, MPI_Pready_range, 1, 1, requests[0]);
  CALL(0, MPI_Waitall, 2, requests, MPI_STATUSES_IGNORE);
  CALL(0, MPI_Request_free, &requests[0]);
  CALL(0, MPI_Request_free, &requests[1]);
  require_message();

  CALL(0, MPI_Allreduce_init, sent, got, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, requests);
  for (int round = 0; round < 2; ++round) {
    CALL(12, MPI_Start, requests);
    CALL(0, MPI_Wait, requests, MPI_STATUS_IGNORE);
    REQUIRE(got[0] == 201);
  }
  CALL(0, MPI_Request_free, requests);
}
#endif

void exchange_messages(void) {
  sent[0] = 100 + own_rank;
  in_every_mode();
  with_every_completion();
  through_probes();
  with_persistent_requests();
  from_the_bottom();
  with_nobody();
  with_errors_returned();
#if MPI_VERSION >= 4
  with_new_calls();
#endif
}
