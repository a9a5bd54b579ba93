! fortran_write SECONDS: rank 0 blocks in a write statement, and the others wait for it.
module checkpoints
  implicit none
  integer, parameter :: block_bytes = 262144
contains
  subroutine write_checkpoint(unit)
    integer, intent(in) :: unit
    character(len=block_bytes), save :: block = ''
    write (unit) block
    flush (unit)
  end subroutine

  subroutine common_work(milliseconds)
    integer, intent(in) :: milliseconds
    integer(8) :: start, now, rate
    call system_clock(start, rate)
    now = start
    do while (1000*(now - start) < milliseconds*rate)
      call system_clock(now)
    end do
  end subroutine
end module

program fortran_write
  use, intrinsic :: iso_c_binding
  use checkpoints
  use mpi
  implicit none
  interface
    integer(c_int) function open_slow_pipe(pause_seconds, bytes) bind(c)
      import
      real(c_double), value :: pause_seconds
      integer(c_int), value :: bytes
    end function
  end interface
  character(len=32) :: text
  real :: seconds
  integer :: descriptor, unit, rank, step, error

  call get_command_argument(1, text)
  read (text, *) seconds
  descriptor = open_slow_pipe(0.006_c_double, block_bytes)
  write (text, '(a, i0)') '/dev/fd/', descriptor
  open (newunit=unit, file=text, access='stream', action='write')

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, nint(100*seconds)
    call common_work(4)
    if (rank == 0) call write_checkpoint(unit)
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
