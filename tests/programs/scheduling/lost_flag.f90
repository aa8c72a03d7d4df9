! A flag that no clause names is a copy, and the user is told so.
program lost_flag
  implicit none
  integer :: a(1000), i, status, unused, kept
  a = 1
  status = 0
  kept = 0
  !$acc parallel loop reduction(max:kept)  ! launch: gangs>1
  do i = 1, 1000
    unused = i
    if (a(i) > 0) kept = 1
    if (a(i) > 0) status = 1  ! warning: lost-assignment.*status
  end do
  if (status /= 0 .or. kept /= 1) stop 1
  call check(status)
  print *, 'PASS'
contains
  subroutine check(code)
    integer, intent(out) :: code
    !$acc serial
    code = a(1)  ! warning: lost-assignment.*code
    !$acc end serial
  end subroutine
end program
