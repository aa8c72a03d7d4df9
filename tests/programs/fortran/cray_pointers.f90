! A routine carves its work arrays out of a pool, and moves one of them while it runs.
! flags: -fcray-pointer
program cray_pointers
  implicit none
  integer, parameter :: n = 70, blocks = 9
  real(8) :: pool(3 * n, blocks), sums(n, blocks)
  integer(8) :: top
  integer :: b, i

  !$acc parallel loop gang create(pool) copyout(sums) private(top)  ! launch: gangs>1 vector>1
  do b = 1, blocks
    top = loc(pool(1, b))
    !$acc loop vector
    do i = 1, n
      call column(top, n, i, b, sums(i, b))
    end do
  end do
  if (any(sums /= reshape([((111 * i + 10 * b, i = 1, n), b = 1, blocks)], shape(sums)))) error stop 'FAIL'
  print '(a)', 'PASS'
contains
  subroutine column(start, length, at, offset, total)
    integer(8), intent(in) :: start
    integer, intent(in) :: length, at, offset
    real(8), intent(out) :: total
    real(8) :: pair(length, 0:1), row(*)
    pointer (to_pair, pair), (to_row, row)
    to_pair = start
    to_row = start + sizeof(pair)
    pair(at, :) = [at, at + offset]
    row(at) = 100 * at
    total = row(at) + pair(at, 0)
    to_row = loc(pair(1, 1))
    total = total + 10 * row(at)
  end subroutine
end program
