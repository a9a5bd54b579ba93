// Stands for an MPI library that is neither Open MPI nor MPICH.

int MPI_Init(void* count, void* words) {
  return count == words ? 0 : 1;
}

int MPI_Barrier(int team) {
  return team + 1;
}

int MPI_Finalize(void) {
  return 0;
}

int use_mpi(void) {
  return MPI_Init(0, 0) == 0 && MPI_Barrier(41) == 42 && MPI_Finalize() == 0 ? 0 : 1;
}
