! What `kernels` changes under one name, it reads under another.
! may-warn: yes
module clock
  implicit none
  real(8) :: time = 1
  integer :: round = 0
  !$acc declare copyin(time, round)
contains
  real(8) function now()
    !$acc routine seq
    now = time + round
  end function
end module

program second_names
  use clock
  implicit none
  type :: state
    real(8) :: age = 0, step = 1
  end type
  integer, parameter :: n = 20000
  type(state) :: s
  real(8), target :: a(n)
  real(8), pointer :: view(:)
  real(8) :: pivot
  integer :: i, k, counts(100)

  !$acc kernels
  do i = 1, 100
    time = i
    a(i) = now()
  end do
  !$acc end kernels
  if (sum(a(:100)) /= 5050) error stop 'a module scalar'

  a = 0
  !$acc kernels
  do round = 1, 3
    do i = 1, 100
      a(i) = a(i) + now()
    end do
    if (round == 3) cycle
    a(n) = 1
  end do
  !$acc end kernels
  !$acc update self(round)
  if (any(a(:100) /= 306) .or. round /= 4) error stop 'a module counter'

  associate (age => s%age)
    !$acc kernels
    age = age + s%step
    a = s%age
    !$acc end kernels
  end associate
  if (any(a /= 1)) error stop 'an associate name'

  a = 4
  view => a
  !$acc kernels
  pivot = view(1)
  do i = 1, n  ! launch: threads>1
    a(i) = a(i) / pivot
  end do
  !$acc end kernels
  if (any(a /= 1)) error stop 'a pointer'

  k = 1
  !$acc kernels
  do i = 1, 100
    counts(i) = k
    k = 2 * k
    counts(i) = counts(i) + k
    k = 3
  end do
  !$acc end kernels
  if (counts(1) /= 3 .or. counts(100) /= 9) error stop 'no counter'
  print '(a)', 'PASS'
end program
