! A construct and the routines that it calls see one array, and one scalar, under their two names.
module gas
  implicit none
  integer, parameter :: n = 20000
  real(8) :: density(n), pressure(n)
  integer :: chain(0:n), calls
  !$acc declare create(density, pressure, chain, calls)
contains
  subroutine set_pressure(i)
    !$acc routine seq
    integer, value :: i
    pressure(i) = 2 * density(i)
  end subroutine

  integer function previous(i)
    !$acc routine seq
    integer, value :: i
    previous = chain(i - 1)
  end function

  subroutine count_call
    !$acc routine seq
    calls = calls + 1
  end subroutine
end module

program statics_in_routines
  use gas
  implicit none
  real(8) :: ratio(n)
  integer :: i, seen(1)
  density = 1
  pressure = 0
  chain = 0
  !$acc update device(density, pressure, chain)
  !$acc parallel loop  ! launch: threads>1
  do i = 1, n
    density(i) = density(i) + 1
    call set_pressure(i)
    ratio(i) = pressure(i) / density(i)
  end do
  if (any(ratio /= 2)) error stop 'arrays'

  !$acc kernels
  do i = 1, 1000
    chain(i) = previous(i) + 1
  end do
  !$acc end kernels
  !$acc update self(chain)
  if (chain(1000) /= 1000) error stop 'recurrence'

  !$acc serial
  calls = 5
  call count_call
  seen = calls
  !$acc end serial
  if (seen(1) /= 6) error stop 'scalar'
  print '(a)', 'PASS'
end program
