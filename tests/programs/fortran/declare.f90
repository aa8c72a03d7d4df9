! `declare` gives device copies to a module's variables, which follow their allocation, to a common block, and to a
! procedure's arrays.
! with: parts/declared_state.f90
! parallel: all
program declare
  use declared_state, energy => heat
  implicit none
  real(8), allocatable :: larger(:)
  real(8) :: steps(3)
  integer :: shift
  common /tuning/ steps, shift
  !$acc declare create(/tuning/)

  gain = 2
  shift = 1
  steps = [0, 10, 20]
  !$acc update device(gain, /tuning/)
  call start(-3, 60)
  call check
  deallocate (energy)
  allocate (energy(200))
  call check
  allocate (larger(5:400))
  call move_alloc(larger, energy)
  call check
  energy = [energy, energy]
  call check
  print '(a)', 'PASS'
contains
  subroutine check
    real(8) :: found(lbound(energy, 1):ubound(energy, 1))
    real(8), external :: step
    integer :: i
    !$acc declare create(found)
    !$acc parallel loop present(energy)
    do i = lbound(energy, 1), ubound(energy, 1)
      energy(i) = i
    end do
    !$acc parallel loop present(found)
    do i = lbound(found, 1), ubound(found, 1)
      found(i) = warmed(i) + step(i)
    end do
    !$acc update self(found)
    do i = lbound(found, 1), ubound(found, 1)
      if (found(i) /= 2 * i + 104 + modulo(i, 4) + 10 * modulo(i, 3)) error stop 'FAIL'
    end do
  end subroutine
end program

real(8) function step(i)
  !$acc routine seq
  real(8) :: steps(3)
  integer :: shift
  common /tuning/ steps, shift
  !$acc declare create(/tuning/)
  step = steps(shift + modulo(i, 3))
end function
