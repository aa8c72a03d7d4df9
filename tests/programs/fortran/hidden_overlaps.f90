! An array assignment reads its bounds and all its right side first, by whatever name they reach the left.
module neighbours
  implicit none
  integer, parameter :: n = 200
  type :: line
    integer :: cells(n)
  end type
  integer :: shared(n)
  !$acc declare create(shared)
contains
  pure integer function in_line(whole, i)
    !$acc routine seq
    type(line), intent(in) :: whole
    integer, intent(in) :: i
    in_line = whole%cells(i - 1) + whole%cells(i + 1)
  end function

  pure integer function in_module(i)
    !$acc routine seq
    integer, intent(in) :: i
    in_module = shared(i - 1) + shared(i + 1)
  end function

  subroutine assign(to, from)
    integer, target :: to(:), from(:)
    !$acc kernels
    to = from
    !$acc end kernels
  end subroutine
end module

program hidden_overlaps
  use neighbours
  implicit none
  integer, target :: pointed(n)
  integer :: plain(n), rising(n), i
  type(line) :: whole
  rising = [(i, i = 1, n)]

  plain = 7
  !$acc kernels
  plain(1:plain(3)) = 0
  !$acc end kernels
  if (count(plain == 0) /= 7) error stop 'a bound'

  plain = rising
  associate (later => plain(2:n))
    !$acc kernels
    later = plain(1:n-1)  ! launch: threads>1
    !$acc end kernels
  end associate
  if (any(plain(2:) /= rising(:n-1))) error stop 'an associate name'

  pointed = rising
  call assign(pointed(2:), pointed(:n-1))
  if (any(pointed(2:) /= rising(:n-1))) error stop 'arguments that are targets'

  whole%cells = rising
  shared = rising
  !$acc update device(shared)
  !$acc kernels
  forall (i = 2:n-1) whole%cells(i) = in_line(whole, i)
  forall (i = 2:n-1) shared(i) = in_module(i)
  !$acc end kernels
  !$acc update self(shared)
  if (any(whole%cells(2:n-1) /= 2 * rising(2:n-1))) error stop 'a whole record'
  if (any(shared(2:n-1) /= 2 * rising(2:n-1))) error stop 'a module array'
  print '(a)', 'PASS'
end program
