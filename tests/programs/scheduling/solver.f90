! The host runs a loop around kernels, although only the device knows when it ends.
program solver
  implicit none
  integer, parameter :: n = 3000
  integer :: x(n), largest, rounds, step, skipped, i
  x = [(i, i = 1, n)]
  largest = n
  rounds = 0
  !$acc kernels async(2)
  do while (largest > 10)
    largest = 0
    do i = 1, n  ! launch: gangs>1
      x(i) = x(i) / 2
      largest = max(largest, x(i))
    end do
    rounds = rounds + 1
  end do
  !$acc end kernels
  !$acc wait(2)
  if (rounds /= 9 .or. largest /= 5 .or. x(n) /= 5) stop 1

  skipped = 0
  !$acc kernels
  do step = 1, 100
    do i = 1, n  ! launch: gangs>1
      x(i) = x(i) + 1
    end do
    if (mod(x(n), 2) == 0) then
      skipped = skipped + 1
      cycle
    end if
    if (sum(x) > 8 * n) then
      x = -x  ! launch: gangs>1
      exit
    end if
  end do
  !$acc end kernels
  if (step /= 6 .or. skipped /= 3 .or. x(n) /= -11) stop 2

  ! The host cannot know whether the loop runs at all.
  !$acc kernels
  if (x(n) > 0) then
    do while (x(1) /= 7)
      x = x * 2
    end do
  end if
  !$acc end kernels
  if (x(n) /= -11) stop 3
  print *, 'PASS'
end program
