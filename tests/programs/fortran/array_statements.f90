! Array statements read their right side first, as on the host, and `kernels` still runs them in parallel.
! parallel: first
program array_statements
  implicit none
  integer, parameter :: n = 600, m = 40
  type cell
    integer :: heat, wind(2)
  end type
  integer, target :: a(n)
  integer, pointer :: p(:)
  integer, allocatable :: g(:, :), expected(:)
  type(cell) :: cells(m)
  integer :: order(m), total, i, j

  allocate (g(m, m))
  p => a(1:n:2)
  order = [(1 + mod(7 * i, m), i = 1, m)]
  call reset
  include 'parts/array_statements.inc'
  expected = state()

  call reset
  !$acc kernels copy(a)
  include 'parts/array_statements.inc'
  !$acc end kernels
  if (any(state() /= expected)) error stop 'kernels'

  call reset
  !$acc serial copy(a, total)
  include 'parts/array_statements.inc'
  !$acc end serial
  if (any(state() /= expected)) error stop 'serial'
  print '(a)', 'PASS'
contains
  subroutine reset
    a = [(mod(i * i, 31), i = 1, n)]
    g = reshape([(mod(i, 17), i = 1, m * m)], [m, m])
    cells = [(cell(i, [2 * i, -i]), i = 1, m)]
    total = 0
  end subroutine

  function state()
    integer, allocatable :: state(:)
    state = [a, g, cells%heat, cells%wind(1), cells%wind(2), total]
  end function
end program
