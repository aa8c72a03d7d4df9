! A parallel loop with an exit runs once, and not once in each gang.
program demoted
  implicit none
  integer :: a(100), b(100, 100), i, j
  a = 0
  b = 0
  !$acc parallel loop num_gangs(7)  ! launch: gangs=1
  do i = 1, 100  ! warning: exit-from-parallel-loop
    if (i > 50) exit
    a(i) = a(i) + 1
  end do
  !$acc parallel loop collapse(2) num_gangs(7)  ! launch: gangs>1
  do j = 1, 100
    do i = 1, 100
      if (i > j) exit
      b(i, j) = b(i, j) + 1
    end do
  end do
  if (sum(a) == 50 .and. sum(b) == 5050) print *, 'PASS'
end program
