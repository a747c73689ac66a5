! Each rank keeps its own units and random numbers while others run beside it.
program parallel
  use mpi
  implicit none
  integer :: rank, error, step, i, seed(64)
  real(8) :: value, drawn
  character(40) :: text
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  seed = rank + 1
  call random_seed(put=seed)
  value = rank
  do step = 1, 40
    call random_number(drawn)
    do i = 1, 100000
      value = value * 0.999999d0 + drawn * 1d-7
    end do
    write (text, '(f20.12)') value
    print *, rank, trim(text), MPI_Wtime()
    call MPI_Allreduce(MPI_IN_PLACE, drawn, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
