! A kernel for work.c.
function kernel(steps) bind(c) result(total)
  use iso_c_binding
  integer(c_long), value :: steps
  integer(c_long) :: total, i
  integer(c_long), save :: state = 1
  total = 0
  do i = 1, steps
    state = mod(state * 48271, 2147483647_c_long)
    select case (mod(state, 3_c_long))
    case (0)
      total = total + state
    case (1)
      total = ieor(total, i)
    case default
      total = total - min(state, i)
    end select
  end do
  total = abs(total)
end function
