! Each rank receives from the next one before it sends.
program fortran_cycle
  use mpi_f08
  implicit none
  integer :: rank, ranks, word

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Recv(word, 1, MPI_INTEGER, mod(rank + 1, ranks), 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  call MPI_Send(rank, 1, MPI_INTEGER, mod(rank + ranks - 1, ranks), 7, MPI_COMM_WORLD)
  call MPI_Finalize()
end program fortran_cycle
