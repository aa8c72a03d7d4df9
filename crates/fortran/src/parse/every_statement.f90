module shapes
  use, intrinsic :: iso_c_binding, only: c_int, long => c_long
  implicit none
  private
  public :: shape_t, operator(+), operator(/), assignment(=), write(formatted), long
  enum, bind(c)
    enumerator :: red = 1, green
    enumerator blue
  end enum
  type, abstract :: shape_t
    private
    real(kind=kind(1d0)), allocatable :: edges(:, :)
    character(len=:), allocatable :: title
    procedure(area_of), pointer, pass(self) :: hook => null()
  contains
    private
    procedure(area_of), deferred, public :: area
    procedure, non_overridable :: add, put => print_shape
    generic, public :: operator(+) => add
  end type shape_t
  type matrix(k, n)
    integer, kind :: k
    integer, len :: n
    real(k) :: values(n, n)
  end type
  abstract interface
    pure real function area_of(self) result(area)
      import :: shape_t
      class(shape_t), intent(in) :: self
    end function
  end interface
  interface operator(/)
    module procedure add
  end interface operator(/)
  interface
    module subroutine later(x)
      type(*), dimension(..), intent(in out) :: x
    end subroutine
  end interface
  integer(c_int), bind(c, name='Count'), protected, volatile :: total = 0
  real, codimension[*], save :: shared
  real :: other(2)[2, 0:*]
contains
  elemental real*8 function add(a, b)
    class(shape_t), intent(in) :: a, b
    add = a%area() + b%area()
  end function add
  recursive subroutine print_shape(self) bind(c)
    class(*), target :: self
    select type (it => self)
    type is (real(8))
    class is (shape_t)
    class default
    end select
  end subroutine
end module shapes
submodule (shapes) bodies
contains
  module procedure later
    select rank (x)
    rank (1)
    rank (*)
    rank default
    end select
  end procedure
end submodule
character*(*) function old(a, n, f)
  implicit double precision (a-h, o-z), integer*4 (i-n), character(8) (s)
  parameter (m = 3, pi = 3.14d0)
  dimension a(0:n, *), b(m)
  complex*16 z
  character*8, c, d(2)*4
  real*8 h, e(2) /1., 2./
  byte flags
  common /one/ x, y(3), /two/ k // w
  equivalence (b(1), u), (b(2), v)
  namelist /first/ x, y /second/ k
  pointer (address, cells(9))
  external f
  intrinsic sin
  save /one/, b
  data (b(i), i = 1, m) /2*0., -1./, z /(1., 2.)/ c /4h;!'a/
  square(t) = t * t
  assign 10 to jump
  go to jump, (10, 20)
  goto (10, 20), n
  if (n - 1) 10, 20, 20
10 call f(a, %val(n), *20, 2hab)
  entry older(a)
  do 20, i = 1, n
  do 20 j = 1, n, 2
20 a(i, j) = square(x)
30 format (1x, 5hit's!, 3(i4, /))
  pause 1
  return
end
block data
  common /two/ k
  data k /z'ff'/
end block data
program main
  real, pointer :: p(:, :)
  allocate (real(8) :: a(0:n), b[*], stat=i)
  p(0:, 1:) => q
  outer: do while (i < 3)
    if (i == 1) cycle outer
    check: if (i /= 2) then
      exit check
    else if (i >= 3) then check
      error stop 'bad'
    else check
      stop
    end if check
  end do outer
  do concurrent (integer :: i = 1:n, j = 1:n:2, i > j) local(t) shared(a) reduce(+:s) default(none)
  enddo
  select case (c)
  case ('a':'f', 'z', :'0')
  case default
  end select
  where (a > 0) a = 1
  where (a > 0)
  elsewhere (a < 0)
  else where
  end where
  forall (i = 1:n) a(i) = i
  forall (i = 1:n, a(i) > 0)
  end forall
  associate (x => a(1), y => b)
    block
      integer :: k
      critical
      end critical
    end block
  end associate
  open (unit=1, file='a')
  read (1, *, end=9) (a(i), i = 1, n)
  read *, a
  print '(a)', 'x'
  write (*, fmt=*) a
  inquire (iolength=n) a
  rewind 1
  backspace (1)
  endfile 1
  flush (1)
  wait (1)
  close (1)
  sync all
  sync images (*)
  lock (l)
  event post (e)
  nullify (p)
  deallocate (a)
  call object%method
9 end program main
