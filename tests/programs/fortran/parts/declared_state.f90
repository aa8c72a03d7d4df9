module declared_state
  implicit none
  private
  public :: heat, gain, start, warmed
  real(8), allocatable :: heat(:)
  real(8) :: gain = 1
  integer :: table(0:3) = [4, 5, 6, 7]
  !$acc declare create(heat, gain) copyin(table)
  interface
    real(8) module function warmed(i)
      !$acc routine seq
      integer, intent(in) :: i
    end function
  end interface
contains
  subroutine start(first, last)
    integer, intent(in) :: first, last
    allocate (heat(first:last))
  end subroutine
end module

submodule (declared_state) warming
  integer :: bias = 100
  !$acc declare copyin(bias)
contains
  module procedure warmed
    warmed = gain * heat(i) + table(modulo(i, 4)) + bias
  end procedure
end submodule
