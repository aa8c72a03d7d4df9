! A row that may overwrite what its gang read, under another name, stays with that gang.
program spread_aliases
  implicit none
  integer, parameter :: n = 1000, m = 8
  real :: a(n, m), reals(n, m), pivot
  integer :: words(n, m), order(m), i, j, k
  equivalence (reals, words)

  a = 4
  order = [(m + 1 - j, j = 1, m)]
  !$acc parallel loop gang private(pivot)  ! launch: gangs=8
  do j = 1, m
    pivot = a(1, order(j))
    call divide(a(:, order(j)), pivot)
  end do
  if (any(a /= 1)) error stop 'through a dummy argument'

  words(1, :) = order
  !$acc parallel loop gang private(k)  ! launch: gangs=8
  do j = 1, m
    k = words(1, j)
    !$acc loop vector
    do i = 1, n
      reals(i, j) = k
    end do
  end do
  if (any(reals /= spread(order, 1, n))) error stop 'through an equivalence'
  print '(a)', 'PASS'
contains
  subroutine divide(row, by)
    !$acc routine vector
    real :: row(:), by
    integer :: i
    !$acc loop vector
    do i = 1, size(row)
      row(i) = row(i) / by
    end do
  end subroutine
end program
