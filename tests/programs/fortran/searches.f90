! The searches run in parallel, and still find the first or the last of equals.
program searches
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: n = 300, m = 70, folded(2) = maxloc(reshape([1, 5, 5, 2], [2, 2]), back=.true.)
  real(8) :: a(n, m), odd(5), nan
  integer :: found(2), lines(m), small(15), i, rows
  a = reshape([(mod(37 * i, 1009), i = 1, n * m)], [n, m])

  !$acc kernels copyout(found)
  found = maxloc(a)  ! remark: loop gang, vector.*reduction\(min
  !$acc end kernels
  if (any(found /= maxloc(a))) error stop 'first maximum'
  !$acc kernels copyout(found)
  found = minloc(a, mask=a > 500, back=.true.)
  !$acc end kernels
  if (any(found /= findloc(a, 501d0, back=.true.))) error stop 'last minimum'
  !$acc kernels copyout(lines)
  lines = findloc(a, 74d0, dim=1)
  !$acc end kernels
  if (any(lines /= findloc(a, 74d0, dim=1)) .or. all(lines > 0)) error stop 'by lines'

  !$acc kernels copyout(found)
  found = maxloc(abs(a - 700))  ! remark: loop gang, vector.*reduction\(min
  !$acc end kernels
  if (any(found /= findloc(a, 0d0))) error stop 'one rounding'
  ! A second pass might round this in another way.
  !$acc kernels copyout(found)
  found = minloc(a * a - 6 * a, mask=a > 3, back=.true.)  ! launch: threads<300
  !$acc end kernels
  if (any(found /= findloc(a, 4d0, back=.true.))) error stop 'several roundings'

  nan = ieee_value(nan, ieee_quiet_nan)
  odd = [nan, nan, ieee_value(nan, ieee_negative_inf), nan, ieee_value(nan, ieee_negative_inf)]
  rows = command_argument_count()
  !$acc kernels copyout(small)
  small(1:3) = [maxloc(odd), maxloc(odd, back=.true.), minloc(odd)]
  small(4:6) = [maxloc(odd(:2)), minloc(odd, mask=odd > 0), findloc(odd, nan)]
  small(7:8) = maxloc(a(:rows, :))
  small(9:10) = findloc(a(:, :rows), 0d0)
  small(11:12) = folded
  small(13:15) = [maxloc(odd * 2 + 1), maxloc(odd * 2 + 1, back=.true.), minloc(odd * 2 + 1, mask=odd > 0)]
  !$acc end kernels
  if (any(small /= [3, 5, 3, 1, 0, 0, 0, 0, 0, 0, 1, 2, 3, 5, 0])) error stop 'edges'
  print '(a)', 'PASS'
end program
