! Each kind of argument that the Fortran bindings convert, and the state that each rank must have for itself.
module state
  use mpi
  implicit none
  integer :: rank, ranks, e, deletions = 0
  integer, target :: numbers(-2:2) = 1
  integer, pointer :: middle => numbers(0)
  real(8), allocatable :: field(:)
contains
  subroutine check(holds, what)
    logical :: holds
    character(*) :: what
    if (holds) return
    print *, 'rank', rank, 'failed: ', what
    call MPI_Abort(MPI_COMM_WORLD, 1, e)
  end subroutine

  integer function ticket()
    integer, save :: last = 10
    last = last + rank
    ticket = last
  end function

  subroutine storage()
    integer :: shared, big(200000), back
    character(20) :: name
    common /block/ shared
    shared = rank; big(77) = rank; middle = middle + rank; back = ticket()
    allocate(field(3), source=dble(rank))
    write(name, '(a,i0)') 'unit', rank
    open(10, file=name); write(10, *) rank
    call MPI_Barrier(MPI_COMM_WORLD, e)
    rewind(10); read(10, *) back; close(10, status='delete')
    call check(shared == rank .and. big(77) == rank .and. sum(numbers) == 5 + rank, 'variables')
    call check(ticket() == 10 + 2 * rank .and. nint(field(2)) == rank .and. back == rank, 'SAVE and units')
  end subroutine

  subroutine messages()
    integer :: requests(100), statuses(MPI_STATUS_SIZE, 100), status(MPI_STATUS_SIZE), got(100), indices(100), i, n, type
    integer(MPI_ADDRESS_KIND) :: address(1)
    integer, volatile :: far
    do i = 1, 100
      call MPI_Irecv(got(i), 1, MPI_INTEGER, rank, i, MPI_COMM_WORLD, requests(i), e)
    end do
    call MPI_Ssend(rank, 1, MPI_INTEGER, rank, 3, MPI_COMM_WORLD, e)
    call MPI_Waitany(100, requests, i, status, e)
    call check(i == 3 .and. status(MPI_TAG) == 3 .and. requests(3) == MPI_REQUEST_NULL, 'MPI_Waitany')
    call MPI_Ssend(rank, 1, MPI_INTEGER, rank, 100, MPI_COMM_WORLD, e)
    call MPI_Waitsome(100, requests, n, indices, statuses, e)
    call check(n == 1 .and. indices(1) == 100 .and. statuses(MPI_SOURCE, 1) == rank, 'MPI_Waitsome')
    do i = 1, 100
      if (requests(i) /= MPI_REQUEST_NULL) call MPI_Cancel(requests(i), e)
    end do
    call MPI_Waitall(100, requests, MPI_STATUSES_IGNORE, e)
    call check(all(requests == MPI_REQUEST_NULL) .and. all(MPI_STATUSES_IGNORE == 0), 'MPI_Waitall')

    n = rank
    call MPI_Allreduce(MPI_IN_PLACE, n, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror=e)
    far = rank + 5
    call MPI_Get_address(far, address(1), e)
    call MPI_Type_create_struct(1, [1], address, [MPI_INTEGER], type, e)
    call MPI_Type_commit(type, e)
    call MPI_Bcast(MPI_BOTTOM, 1, type, 0, MPI_COMM_WORLD, e)
    call MPI_Type_free(type, e)
    call check(n == ranks * (ranks - 1) / 2 .and. far == 5 .and. type == MPI_DATATYPE_NULL, 'special addresses')
    call MPI_Alltoallw([(rank, i = 1, ranks)], [(1, i = 1, ranks)], [(4 * i, i = 0, ranks - 1)], &
                       [(MPI_INTEGER, i = 1, ranks)], got, [(1, i = 1, ranks)], [(4 * i, i = 0, ranks - 1)], &
                       [(MPI_INTEGER, i = 1, ranks)], MPI_COMM_WORLD, e)
    call MPI_Sizeof(field, n, e)
    call check(got(ranks) == ranks - 1 .and. n == 8, 'MPI_Alltoallw and MPI_Sizeof')
  end subroutine

  subroutine strings()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(4) :: part
    integer :: info, length
    logical :: found
    call MPI_Comm_set_name(MPI_COMM_WORLD, ' all   ', e)
    call MPI_Comm_get_name(MPI_COMM_WORLD, name, length, e)
    call check(name == ' all' .and. length == 4, 'names')
    call MPI_Info_create(info, e)
    call MPI_Info_set(info, '  key ', ' a value ', e)
    length = len(part)
    call MPI_Info_get_string(info, 'key', length, part, found, e)
    call check(found .and. part == 'a va' .and. length == 7, 'a value that is cut')
    call MPI_Info_get_string(info, 'other', length, part, found, e)
    call check(.not. found .and. part == 'a va' .and. length == 7, 'a missing key')
    call MPI_Info_free(info, e)
  end subroutine

  subroutine add_state(comm, key, extra, given, copy, flag, error)
    integer :: comm, key, error
    integer(MPI_ADDRESS_KIND) :: extra, given, copy
    logical :: flag
    copy = given + extra; flag = comm == MPI_COMM_WORLD .and. key /= MPI_KEYVAL_INVALID; error = MPI_SUCCESS
  end subroutine

  subroutine count_deletion(comm, key, given, extra, error)
    integer :: comm, key, error
    integer(MPI_ADDRESS_KIND) :: extra, given
    if (comm /= MPI_COMM_NULL .and. key /= MPI_KEYVAL_INVALID .and. given == 2_8**40 + extra) deletions = deletions + 1
    error = MPI_SUCCESS
  end subroutine

  subroutine last_digit(given, combined, count, type)
    integer :: count, type, given(count), combined(count)
    if (type == MPI_INTEGER) combined = mod(given + combined, 10)
  end subroutine

  subroutine callbacks()
    integer :: key, copy, op, total
    integer(MPI_ADDRESS_KIND) :: value
    logical :: found
    call MPI_Comm_create_keyval(add_state, count_deletion, key, int(rank + 1, 8), e)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 2_8**40, e)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, e)
    call MPI_Comm_get_attr(copy, key, value, found, e)
    call MPI_Comm_free(copy, e)
    call check(found .and. value == 2_8**40 + rank + 1 .and. deletions == 1, 'attributes')
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, e)
    call MPI_Op_create(last_digit, .true., op, e)
    call MPI_Allreduce(7, total, 1, MPI_INTEGER, op, MPI_COMM_WORLD, e)
    call check(value == huge(0) .and. total == mod(7 * ranks, 10), 'a predefined attribute and an operator')
  end subroutine
end module

program bindings
  use state
  implicit none
  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, e)
  call storage()
  call messages()
  call strings()
  call callbacks()
  if (MPI_Wtime() > 0) print '(a,i0)', 'passed ', rank
  call MPI_Finalize(e)
end program
