! Fortran's spelling of what the C tests cover, and its own kinds of variable.
module parts
  implicit none
  type vector
    integer :: n
    integer, pointer :: at(:)
  end type
  !$omp declare mapper(vector :: v) map(v, v%at(1:v%n))
  integer :: offset = 10
  !$omp declare target(offset)
contains
  subroutine fill(owner)
    use omp_lib
    !$omp declare target
    integer :: owner(12), i
    !$omp do schedule(static)
    do i = 1, 12
      owner(i) = omp_get_thread_num() + offset
    end do
  end subroutine
end module

program clauses
  use parts
  use omp_lib
  implicit none
  type(vector) :: v
  integer :: owner(12), scratch(2), seed(2), i, j, last, total, turns
  integer, allocatable, target :: a(:, :)

  !$omp target parallel num_threads(3) map(from: owner)
  call fill(owner)
  !$omp end target parallel
  if (any(owner /= [(10 + i / 4, i = 0, 11)])) error stop 1

  allocate(a(0:40, 50))
  seed = [3, 4]
  total = 0
  !$omp target teams distribute parallel do collapse(2) private(scratch) firstprivate(seed) &
  !$omp lastprivate(last) reduction(+: total) map(from: a)
  do j = 1, 50 ! launch: gangs>1
    do i = 0, 40
      scratch = seed * [i, j]
      last = sum(scratch)
      a(i, j) = last
      total = total + 1
    end do
  end do
  if (last /= 320 .or. a(1, 2) /= 11 .or. total /= 2050) error stop 2

  v%n = 30
  allocate(v%at(30), source=1)
  turns = 0
  !$omp target data map(v)
  !$omp target map(turns)
  !$omp begin metadirective when(device={kind(nohost)}: parallel num_threads(30)) default(nothing)
  v%at(omp_get_thread_num() + 1) = omp_get_num_threads()
  !$omp barrier
  !$omp critical
  turns = turns + v%at(30 - omp_get_thread_num())
  !$omp end critical
  !$omp end metadirective
  !$omp end target
  !$omp end target data
  if (any(v%at /= 30) .or. turns /= 900) error stop 3

  !$omp target data map(a) use_device_addr(a)
  !$omp target teams loop has_device_addr(a)
  do j = 1, 50
    a(:, j) = j
  end do
  !$omp end target data
  if (a(7, 9) /= 9) error stop 4
  print '(a)', 'PASS'
end program
