// A profiling tool that counts two calls and, as real ones do, makes MPI calls of its own.

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>

static int counts[2];
static const char* label = "none";

int MPI_Send(const void* buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm team) {
  ++counts[0];
  return PMPI_Send(buffer, count, type, to, tag, team);
}

int MPI_Barrier(MPI_Comm team) {
  const int result = PMPI_Barrier(team);
  ++counts[1];
  return result;
}

int MPI_File_open(MPI_Comm team, const char* name, int mode, MPI_Info info, MPI_File* file) {
  PMPI_Barrier(team);
  return PMPI_File_open(team, name, mode, info, file);
}

int MPI_Pcontrol(const int level, ...) {
  va_list arguments;
  va_start(arguments, level);
  label = va_arg(arguments, const char*);
  va_end(arguments);
  return MPI_SUCCESS;
}

/// Not exported, so the sampler cannot tell from its name whose call this is.
__attribute__((noinline)) static void report(MPI_Comm world, MPI_Datatype type, MPI_Op sum) {
  PMPI_Allreduce(MPI_IN_PLACE, counts, 2, type, sum, world);
  fprintf(stderr, "tool saw %d sends, %d barriers, %s\n", counts[0], counts[1], label);
}

int MPI_Finalize(void) {
  report(MPI_COMM_WORLD, MPI_INT, MPI_SUM);
  return PMPI_Finalize();
}
