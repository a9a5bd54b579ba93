  ! The same calls for each binding, on two ranks.
  integer :: rank, peer, round, error, total, got(4)
  integer, volatile :: sent(4)
  integer(kind=MPI_ADDRESS_KIND) :: address(1)
  double precision :: amount
  HANDLE(MPI_Request) :: requests(2)
  HANDLE(MPI_Datatype) :: absolute

  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  peer = 1 - rank
  sent = 100 + rank
  call MPI_Get_address(sent, address(1), error)
  call MPI_Type_create_hindexed(1, [3], address, MPI_INTEGER, absolute, error)
  call MPI_Type_commit(absolute, error)
  do round = 1, 5
    amount = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, amount, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, &
                       error)
    if (amount /= 3) error stop "MPI_IN_PLACE"

    got = 0
    call MPI_Irecv(got, 4, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(MPI_BOTTOM, 1, absolute, peer, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    if (any(got /= [100 + peer, 100 + peer, 100 + peer, 0])) error stop "MPI_BOTTOM"

    call MPI_Sendrecv(rank, 1, MPI_INTEGER, peer, 1, total, 1, MPI_INTEGER, MPI_ANY_SOURCE, 1, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    if (total /= peer) error stop "MPI_STATUS_IGNORE"
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  call MPI_Type_free(absolute, error)
