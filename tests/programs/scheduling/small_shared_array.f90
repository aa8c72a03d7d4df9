! However many iterations there are, a small array of the gang stays one array for all its lanes.
program small_shared_array
  implicit none
  integer, parameter :: n = 70, m = 600
  integer :: from(n, m), to(n, m), first(8), i, j
  forall (i = 1:n, j = 1:m) from(i, j) = i + 100 * j
  !$acc parallel loop gang private(first)  ! launch: gangs=600 vector>1
  do j = 1, m
    !$acc loop vector
    do i = 1, 8
      first(i) = from(i, j)
    end do
    !$acc loop vector
    do i = 1, n
      to(i, j) = first(8 - mod(i, 8))
    end do
  end do
  if (any(to /= from([(8 - mod(i, 8), i = 1, n)], :))) error stop
  print '(a)', 'PASS'
end program
