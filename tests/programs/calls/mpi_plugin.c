// MPI code in a library that a program without MPI loads.

#include <mpi.h>
#include <stddef.h>

int use_mpi(void) {
  int sum = 1;
  MPI_Init(NULL, NULL);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return sum == 2 ? 0 : 1;
}
