! OpenACC takes a loop that has both models' directives, and runs it once. Other OpenMP code still has its threads.
! flags: -fopenmp
! launches: 3
program host_openmp
  !$ use omp_lib
  implicit none
  integer :: a(100), i, threads
  integer, save :: for_other_builds
  !$omp declare target(for_other_builds)

  a = 0
  !$omp parallel do &
  !$omp private(i)
  !$acc parallel loop
  do i = 1, 100
    a(i) = a(i) + 1
  end do
  !$acc end parallel loop
  !$omp end parallel do

  !$acc parallel loop
  !$omp target teams distribute parallel do
  do i = 1, 100
    a(i) = a(i) + 1
  end do

  threads = 0
  !$omp parallel num_threads(3)
  !$omp do
  !$acc parallel loop
  do i = 1, 100
    a(i) = a(i) + 1
  end do
  !$omp end do
  !$omp master
  !$ threads = omp_get_num_threads()
  !$omp end master
  !$omp end parallel

  if (any(a /= 3) .or. threads /= 3) stop 1
  print '(a)', 'PASS'
end program
