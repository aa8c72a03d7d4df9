! Nothing comes between a directive for gfortran and its loop.
program gcc_directives
  integer :: a(1000), i, k
  a = 0
  !GCC$ unroll 2
  do k = 1, 4
    !$acc parallel loop  ! launch: threads>1
    do i = 1, 1000
      a(i) = a(i) + k
    end do
  end do
  if (any(a /= 10)) error stop
  print '(a)', 'PASS'
end program
