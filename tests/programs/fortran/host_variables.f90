! Every kind of variable reaches a kernel uncopied, and the rewritten source draws no warning.
! flags: -O2 -Wall -Wextra -Werror -fcheck=bounds,pointer
module host_kinds
  implicit none
  private
  public :: gauge, scale_by, add_optional, fill_columns, doubled, hidden
  type gauge
    integer :: level = 0
  contains
    procedure :: raise
  end type
  type secret
    integer :: code = 7
  end type
  type(secret) :: hidden
contains
  subroutine raise(self, by)
    class(gauge), intent(inout) :: self
    integer, intent(in) :: by
    !$acc serial copy(self)
    self%level = self%level + by
    !$acc end serial
  end subroutine

  subroutine scale_by(a, factor)
    integer, intent(inout) :: a(0:, :)
    integer, value :: factor
    integer :: i, j
    !$acc parallel loop collapse(2)
    do j = 1, size(a, 2)
      do i = 0, ubound(a, 1)
        a(i, j) = a(i, j) * factor
      end do
    end do
  end subroutine

  subroutine add_optional(a, plain, grown, aimed, shift)
    integer, intent(inout) :: a(4)
    integer, intent(in), optional :: plain(:), shift
    integer, allocatable, intent(in), optional :: grown(:)
    integer, pointer, intent(in), optional :: aimed(:)
    integer :: i
    !$acc parallel loop
    do i = 1, 4
      if (present(plain)) a(i) = a(i) + plain(i)
      if (present(grown)) a(i) = a(i) + grown(i - 3)
      if (present(aimed)) a(i) = a(i) + aimed(i)
      if (present(shift)) a(i) = a(i) + shift
    end do
  end subroutine

  subroutine fill_columns(a, rows, columns)
    integer, intent(in) :: rows, columns
    integer, intent(inout) :: a(rows, *)
    integer :: j
    !$acc parallel loop copy(a(:, 1:columns))
    do j = 1, columns
      a(:, j) = j
    end do
  end subroutine

  pure function doubled(a)
    integer, intent(in) :: a(:)
    integer :: doubled(size(a)), i
    !$acc parallel loop
    do i = 1, size(a)
      doubled(i) = 2 * a(i)
    end do
  end function
end module

program host_variables
  use host_kinds
  implicit none
  integer, target :: grid(6, 4), line(8)
  integer, allocatable :: never(:), grown(:)
  integer, pointer :: backwards(:), nowhere(:) => null()
  type(gauge) :: gauges(5)
  integer :: four(4), total, i

  grid = 1
  call scale_by(grid(1:5:2, 2:3), 3)
  if (sum(grid) /= 24 + 6 * 2 .or. grid(5, 3) /= 3 .or. grid(2, 2) /= 1) stop 1
  call fill_columns(grid, 6, 3)
  if (any(grid(6, :) /= [1, 2, 3, 1])) stop 2

  line = [(i, i = 1, 8)]
  backwards => line(8:2:-2)
  allocate (grown(-2:1), source=100)
  four = 0
  call add_optional(four)
  call add_optional(four, plain=line(1::2), shift=1000)
  call add_optional(four, grown=grown, aimed=backwards)
  if (any(four /= 1109)) stop 3
  if (any(doubled(line(2:4)) /= [4, 6, 8])) stop 4

  !$acc parallel loop copy(gauges)
  do i = 1, 5
    gauges(i)%level = i + hidden%code
    if (allocated(never)) gauges(i)%level = never(i)
    if (associated(nowhere)) gauges(i)%level = nowhere(i)
  end do
  call gauges(2)%raise(10)
  if (any(gauges%level /= [8, 19, 10, 11, 12])) stop 5

  !$acc serial copyout(total)
  total = sum(line)
  !$acc end serial
  if (total /= 36) stop 6
  call shadow_intrinsics
  print '(a)', 'PASS'
contains
  subroutine shadow_intrinsics
    integer, allocatable :: a(:)
    integer :: lbound, allocated, size, k
    lbound = -3
    size = 4
    allocated = 9
    allocate (a(lbound:size))
    block
      integer :: last
      last = size
      !$acc parallel loop copyout(a(lbound:size))
      do k = -3, last
        a(k) = k
      end do
    end block
    if (sum(a) + allocated /= 13) stop 7
  end subroutine
end program
