! Makes the same calls through all three Fortran bindings, and checks their results.

#define HANDLE(name) integer

subroutine through_header()
  implicit none
  include 'mpif.h'
#include "bindings_body.inc"
end subroutine

subroutine through_module()
  use mpi
  implicit none
#include "bindings_body.inc"
end subroutine

#undef HANDLE
#define HANDLE(name) type(name)

subroutine through_f08()
  use mpi_f08
  implicit none
#include "bindings_body.inc"
end subroutine

program bindings
  use mpi_f08
  implicit none
  call MPI_Init()
  call through_header()
  call through_module()
  call through_f08()
  call MPI_Finalize()
end program
