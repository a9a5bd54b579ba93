// Keeps its own count of its MPI calls, and checks their results: calls SCENARIO [ARGUMENT...]

#include <stdlib.h>
#include <string.h>

#include "tests/programs/calls/tally.h"

static void spawn_child(char* program) {
  MPI_Comm child;
  CALL(0, MPI_Comm_spawn, program, (char*[]){"child", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &child,
       MPI_ERRCODES_IGNORE);
  int value = 0;
  CALL(4, MPI_Recv, &value, 1, MPI_INT, 0, 0, child, MPI_STATUS_IGNORE);
  REQUIRE(value == 42);
  CALL(0, MPI_Comm_disconnect, &child);
}

static void answer_parent(void) {
  MPI_Comm parent;
  MPI_Comm_get_parent(&parent);
  MPI_Send((int[]){42}, 1, MPI_INT, 0, 0, parent);
  MPI_Comm_disconnect(&parent);
}

static void use_session(void) {
#if MPI_VERSION >= 4
  MPI_Session session;
  MPI_Group group;
  MPI_Comm team;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  CALL(0, MPI_Comm_create_from_group, group, "calls", MPI_INFO_NULL, MPI_ERRORS_RETURN, &team);
  int sum = 1;
  CALL(4, MPI_Allreduce, MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, team);
  REQUIRE(sum == 2);
  MPI_Group_free(&group);
  CALL(0, MPI_Comm_free, &team);
  CALL(0, MPI_Session_finalize, &session);
  print_tally();
#endif
}

int main(int argc, char** argv) {
  REQUIRE(argc > 1);
  const char* const scenario = argv[1];
  if (strcmp(scenario, "session") == 0) {
    use_session();
    return 0;
  }
  const bool has_threads = strcmp(scenario, "threads") == 0;
  int level = 0;
  MPI_Init_thread(&argc, &argv, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
  MPI_Comm_rank(WORLD, &own_rank);
  peer = 1 - own_rank;
  if (has_threads) {
    share_between_threads();
  } else if (strcmp(scenario, "limits") == 0) {
    pass_limits();
  } else if (strcmp(scenario, "spawn") == 0) {
    spawn_child(argv[0]);
  } else if (strcmp(scenario, "child") == 0) {
    answer_parent();
    return MPI_Finalize();
  } else {
    MPI_Pcontrol(2, "for another tool");
    exchange_messages();
    run_collectives();
  }
  if (strcmp(scenario, "scribble") == 0) {
    REQUIRE(argc == 4);
    scribble(atoi(argv[2]), atoi(argv[3]));
  }
  tally("MPI_Finalize", 0);
  print_tally();
  return MPI_Finalize();
}
