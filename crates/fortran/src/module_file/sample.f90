module kinds
  integer, parameter :: dp = 8
  real :: original(3)
  type base
    integer :: id = 3
  end type
end module

module sample
  use kinds, only: parent => base, wp => dp, renamed => original
  use iso_c_binding, only: c_loc
  private :: secret

  real(wp), parameter :: table(2, 0:1) = reshape([1.5d0, -2d-10, tiny(1d0), huge(1d0)], [2, 2])
  real, parameter :: tenths(3) = 0.1
  integer, parameter :: squares(*) = [(i * i, i = 1, 3)]
  complex, parameter :: z = (1.0, -2.0)
  character(*), parameter :: text = 'it''s \ é'
  logical(1), parameter :: yes = .true.

  type point
    integer :: id
    real :: place(2)
  end type
  type(point), parameter :: origin = point(1, 2.0)

  type, extends(parent) :: node
    real, allocatable :: grid(:, :)
    class(node), pointer :: next => null()
    procedure(fill), pointer, nopass :: hook
    character(4) :: codes(2) = 'ab'
  contains
    procedure, pass(y) :: weigh => weight
    generic :: operator(+) => weigh
  end type
  class(node), allocatable :: objects(:)

  integer, bind(c, name='Label') :: bound
  real :: first(4)
  real(wp) :: second
  common /pair/ first, second
  external implied

  interface operator(.dot.)
    module procedure weight
  end interface
  interface operator(.eq.)
    module procedure weight
  end interface
  interface assignment(=)
    module procedure set
  end interface
  interface either
    module procedure weight, secret
  end interface
  interface point
    module procedure secret
  end interface
  interface
    subroutine outside()
    end subroutine
    module subroutine separate()
    end subroutine
  end interface
contains
  elemental real function weight(x, y) result(product)
    real, intent(in) :: x
    class(node), intent(in) :: y
    product = x * y%id
  end function

  type(point) function secret()
    secret = origin
  end function

  subroutine set(to, id)
    type(point), intent(out) :: to
    integer, intent(in) :: id
    to%id = id
  end subroutine

  subroutine fill(n, sized, shaped, anything, *)
    integer, value :: n
    real, optional :: sized(n + 1, *), shaped(0:)
    class(*) :: anything
  end subroutine
end module
