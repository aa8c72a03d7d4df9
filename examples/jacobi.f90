! Heat in a square plate whose top edge is held at 100 degrees, by Jacobi's method.
! The `data` region keeps both grids on the device, so that only one number comes back in each step.
program jacobi
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  integer, parameter :: n = 256, steps = 200
  real(real64), allocatable :: old(:, :), new(:, :)
  real(real64) :: change
  integer :: i, j, step

  allocate (old(0:n + 1, 0:n + 1), new(n, n))
  old = 0
  old(:, n + 1) = 100

  !$acc data copy(old) create(new)
  do step = 1, steps
    change = 0
    !$acc parallel loop collapse(2) reduction(max:change)
    do j = 1, n
      do i = 1, n
        new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4
        change = max(change, abs(new(i, j) - old(i, j)))
      end do
    end do

    !$acc parallel loop collapse(2)
    do j = 1, n
      do i = 1, n
        old(i, j) = new(i, j)
      end do
    end do
    if (mod(step, 50) == 0) print '(a, i4, a, f9.6)', 'step', step, ': largest change', change
  end do
  !$acc end data

  print '(a, f9.6)', 'mean temperature: ', sum(old(1:n, 1:n)) / n**2
end program
