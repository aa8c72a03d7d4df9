! Columns that a CPU takes abreast: private scalars and arrays, branches, ragged loops, and steps other than one.
module physics
  implicit none
  type pair
    integer :: low, high
  end type
contains
  subroutine column(i, ncol, nlev, mode, top, a, b)
    !$acc routine seq
    integer, intent(in) :: i, ncol, nlev, mode, top(ncol), a(ncol, nlev)
    integer, intent(inout) :: b(ncol, nlev)
    integer :: work(0:nlev, 2), carried, k, round
    type(pair) :: span(2)
    carried = i
    work(0, :) = [1, 2]
    span = pair(0, 1)
    do k = 1, nlev
      carried = mod(3 * carried + a(i, k), 101)
      work(k, 1) = work(k - 1, 2) + carried
      work(k, 2) = merge(k, carried, carried > 50)
      span(1 + mod(carried, 2))%high = span(2)%high + 1
    end do
    do k = 1, top(i)
      if (work(k, 1) > 180) exit
      carried = carried + work(k, 2)
    end do
    if (mode > 0) then
      do round = 1, mode
        do k = nlev, 1, -1
          b(i, k) = b(i, k) + work(k, 1) * round + carried + span(1)%high
        end do
      end do
    else
      b(i, 1) = carried
    end if
  end subroutine
end module

program columns
  use physics
  implicit none
  integer, parameter :: ncol = 1237, nlev = 19
  integer :: a(ncol, nlev), b(ncol, nlev), wanted(ncol, nlev), top(ncol), i, mode, first
  a = reshape([(mod(7 * i, 89), i = 1, size(a))], shape(a))
  top = [(mod(i, nlev + 1), i = 1, ncol)]
  b = 0
  wanted = 0
  do mode = 0, 2
    first = 1 + 600 * mode
    !$acc parallel loop copy(b)  ! launch: threads>1
    do i = first, ncol
      call column(i, ncol, nlev, mode, top, a, b)
    end do
    !$acc parallel loop copy(b)
    do i = ncol, first, -2
      call column(i, ncol, nlev, mode, top, a, b)
    end do
    do i = first, ncol
      call column(i, ncol, nlev, mode, top, a, wanted)
      if (mod(ncol - i, 2) == 0) call column(i, ncol, nlev, mode, top, a, wanted)
    end do
    if (any(b /= wanted)) error stop
  end do
  print '(a)', 'PASS'
end program
