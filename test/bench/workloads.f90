! Three of the workloads of workloads.c, with the same arguments and output.
program workloads
  implicit none
  include 'mpif.h'
  character(32) :: name, word
  character, allocatable :: out(:), in(:)
  integer :: bytes, rounds, round, rank, ranks, e, status(MPI_STATUS_SIZE)
  double precision :: start, own, slowest

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call get_command_argument(1, name)
  call get_command_argument(2, word)
  read(word, *) bytes
  call get_command_argument(3, word)
  read(word, *) rounds
  allocate(out(bytes), in(bytes), source=char(0))

  start = MPI_Wtime()
  do round = 1, rounds
    if (name == 'pingpong') then
      if (rank == 0) call MPI_Send(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, e)
      call MPI_Recv(in, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, status, e)
      if (rank == 1) call MPI_Send(out, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, e)
    else if (name == 'ring') then
      call MPI_Sendrecv(out, bytes, MPI_BYTE, mod(rank + 1, ranks), 0, in, bytes, MPI_BYTE, &
                        mod(rank + ranks - 1, ranks), 0, MPI_COMM_WORLD, status, e)
    else
      call MPI_Allreduce(out, in, bytes / 8, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, e)
    end if
  end do
  own = MPI_Wtime() - start
  call MPI_Reduce(own, slowest, 1, MPI_DOUBLE_PRECISION, MPI_MAX, 0, MPI_COMM_WORLD, e)
  if (rank == 0) print '(a,es20.12)', 'simulated ', slowest
  call MPI_Finalize(e)
end program workloads
