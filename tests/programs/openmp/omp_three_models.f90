! OpenMP, OpenACC and `do concurrent` share one present table, and OpenACC takes a loop that both claim.
! flags: -acc=emu,multicore,gpu -stdpar=emu,multicore,gpu
! launches: 3
! parallel: all
program three_models
  implicit none
  integer :: a(1000), i
  !$omp target enter data map(alloc: a)
  !$omp target teams loop
  do i = 1, 1000
    a(i) = i
  end do
  !$omp target teams distribute parallel do
  !$acc parallel loop present(a)
  do i = 1, 1000
    a(i) = 2 * a(i)
  end do
  !$omp end target teams distribute parallel do
  do concurrent (i = 1:1000)
    a(i) = a(i) + 1
  end do
  !$acc exit data copyout(a)
  if (any(a /= [(2 * i + 1, i = 1, 1000)])) error stop
  print '(a)', 'PASS'
end program
