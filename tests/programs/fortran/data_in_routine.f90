! Data directives in a routine act when the host calls it, and do nothing on a device.
module doubling
contains
  subroutine twice(a, i)
    !$acc routine seq
    real :: a(800)
    integer :: i
    !$acc data present(a)  ! warning: idle-directive.*`data` has no effect when a device runs
    a(i) = 2 * a(i)
    !$acc end data
    !$acc update device(a(i:i))  ! warning: idle-directive.*`update` has no effect
  end subroutine
end module

program data_in_routine
  use doubling
  real :: a(800)
  a = 1
  !$acc data copy(a)
  call twice(a, 3)
  !$acc parallel loop  ! launch: threads>1
  do i = 1, 800
    call twice(a, i)
  end do
  !$acc end data
  if (a(3) /= 4 .or. sum(a) /= 1602) error stop
  print '(a)', 'PASS'
end program
