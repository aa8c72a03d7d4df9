! Kernels call procedures of every kind with no `routine` directive, and jump as the host does.
! parallel: all
module vectors
  implicit none
  private
  public :: vector, operator(+), operator(.dot.), assignment(=), cross, clip, euclid, describe, weights
  type vector
    real(8) :: x(3) = [1, 0, 0]
  contains
    procedure :: length
    procedure, private :: stretch_all, stretch_each
    generic :: stretch => stretch_all, stretch_each
  end type
  interface operator(+)
    module procedure add
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface assignment(=)
    module procedure fill
  end interface
  real(8), parameter :: weights(-1:1) = [0.25d0, 0.5d0, 0.25d0]
contains
  elemental type(vector) function add(a, b)
    type(vector), intent(in) :: a, b
    add = vector(a%x + b%x)
  end function

  pure real(8) function dot(a, b)
    type(vector), intent(in) :: a, b
    dot = dot_product(a%x, b%x)
  end function

  pure subroutine fill(a, value)
    type(vector), intent(out) :: a
    integer, intent(in) :: value
    a%x(2:) = value
  end subroutine

  pure real(8) function length(self)
    class(vector), intent(in) :: self
    length = sum(abs(self%x))
  end function

  pure subroutine stretch_all(self, by)
    class(vector), intent(inout) :: self
    integer, value :: by
    by = by + 1
    self%x = self%x * by
  end subroutine

  pure subroutine stretch_each(self, by)
    class(vector), intent(inout) :: self
    real(8), intent(in) :: by(:)
    self%x = self%x * by
  end subroutine

  pure function cross(a, b) result(c)
    real(8), intent(in) :: a(:), b(3)
    real(8) :: c(size(a))
    c = cshift(a, 1) * cshift(b, -1) - cshift(a, -1) * cshift(b, 1)
  end function

  elemental real(8) function clip(x, low, high)
    real(8), intent(in) :: x
    real(8), intent(in), optional :: low, high
    clip = x
    if (present(low)) clip = max(clip, low)
    if (present(high)) clip = min(clip, high)
  end function

  recursive integer function euclid(a, b) result(divisor)
    integer, intent(in) :: a, b
    divisor = a
    if (b /= 0) divisor = euclid(b, mod(a, b))
  end function

  pure character(4) function describe(label, k)
    character(*), intent(in) :: label
    integer, intent(in) :: k
    describe = label(k:)
  end function
end module

integer function jumps(k)
  implicit integer (a-z)
  dimension primes(4)
  data primes /2, 3, 5, 7/
  twice(x) = 2 * x + k
  jumps = 0
  outer: do i = 1, 4
    do j = i, 1, -1
      if (mod(k, primes(j)) == 0) cycle outer
      if (i + j + k > 40) exit outer
      jumps = jumps + twice(j)
    end do
  end do outer
  jumps = jumps + 100 * i
  go to (10, 20), mod(k, 3)
  do while (jumps > 150)
    jumps = jumps / 2
  end do
10 jumps = jumps + 1
  if (mod(jumps, 4) /= 0) go to 10
  return
20 select case (k)
  case (:10, 17)
    jumps = -jumps
  case (30:)
    jumps = 0
  end select
end function

subroutine reverse(values, n)
  integer :: n
  real(8) :: values(*), copy(n)
  copy = values(:n)
  values(:n) = copy(n:1:-1)
end subroutine

program procedures
  use vectors
  implicit none
  integer, parameter :: n = 48
  integer, external :: jumps
  real(8), target :: found(9, n), expected(9, n)
  real(8), pointer :: column(:)
  real(8) :: offset
  integer :: k

  offset = 0.5d0
  !$acc parallel loop copyout(found)
  do k = 1, n
    column => found(:, k)
    call work(k, column)
  end do
  do k = 1, n
    call work(k, expected(:, k))
  end do
  if (any(found /= expected)) error stop 'FAIL'
  print '(a)', 'PASS'
contains
  subroutine work(k, out)
    integer, intent(in) :: k
    real(8), intent(out) :: out(0:)
    type(vector) :: u, v(2)
    u = k
    v = v + u
    call v(1)%stretch(k)
    call v(2)%stretch(by=weights)
    associate (first => v(1), middle => v(2)%x(2), both => v(1) .dot. v(2))
      out(:2) = clip(cross(first%x, u%x + offset), high=100d0)
      out(3) = first%length() + middle + both
    end associate
    block
      real(8) :: ramp(mod(k, 5) + 1)
      integer :: i
      ramp = [(i * weights(mod(i, 3) - 1), i = 1, size(ramp))]
      call reverse(ramp(1), size(ramp))
      out(4) = ramp(1) - sum(ramp(2:))
    end block
    out(5:) = [euclid(k, 36), jumps(k), index(describe('abcdefgh', 1 + mod(k, 8)), 'e'), k]
    call reverse(out(8:4:-2), 3)
  end subroutine
end program
