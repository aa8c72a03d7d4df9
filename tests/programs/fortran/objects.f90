! A `class` object is mapped at the size of its dynamic type, and members are attached and detached by hand.
! parallel: all
module shapes
  implicit none
  type, abstract :: solver
    integer :: n = 0
  contains
    procedure :: enter
  end type
  type, extends(solver) :: smoother
    real(8) :: weights(200) = 2
    real(8), pointer :: field(:) => null()
  end type
  type model
    class(solver), allocatable :: method
  end type
contains
  subroutine enter(self)
    class(solver), intent(in) :: self
    !$acc enter data copyin(self)
  end subroutine

  subroutine smooth(self)
    type(smoother), intent(inout) :: self
    integer :: i
    !$acc parallel loop present(self)
    do i = 1, self%n
      self%field(i) = self%field(i) * self%weights(i)
    end do
  end subroutine
end module

program objects
  use shapes
  implicit none
  type(smoother) :: alone
  type(model) :: whole
  real(8), target :: first(200), second(400)
  integer :: i

  first = 1
  second = 5
  alone%n = 200
  alone%field => first
  call alone%enter
  !$acc data copy(first, second)
  !$acc enter data attach(alone%field)
  call smooth(alone)
  !$acc exit data detach(alone%field)
  alone%field => second(400:2:-2)
  !$acc enter data attach(alone%field)
  call smooth(alone)
  !$acc exit data detach(alone%field) delete(alone)

  allocate (whole%method, source=alone)
  !$acc data copyin(whole, whole%method)
  select type (method => whole%method)
  type is (smoother)
    !$acc parallel loop default(present)
    do i = 1, method%n
      first(i) = first(i) + method%weights(i)
    end do
  end select
  !$acc end data
  !$acc end data
  if (any(first /= 4) .or. any(second(1::2) /= 5) .or. any(second(2::2) /= 10)) error stop 'FAIL'
  print '(a)', 'PASS'
end program
