! A tridiagonal system in each column, solved by the Thomas algorithm with a private work array.
! Arguments: columns, levels (at most 128), steps per batch.
module tridiagonal
  use yardstick, only: dp
  implicit none
  integer, parameter :: nlev_max = 128
contains
  subroutine solve(ncol, nlev, lower, diag, upper, rhs, x)
    integer, intent(in) :: ncol, nlev
    real(dp), intent(in), dimension(ncol, nlev) :: lower, diag, upper, rhs
    real(dp), intent(out) :: x(ncol, nlev)
    real(dp) :: work(nlev_max), scale
    integer :: i, k

    !$acc parallel loop private(work, scale) present(lower, diag, upper, rhs, x)
    !$omp target teams distribute parallel do simd private(work, scale)
    do i = 1, ncol
      scale = 1 / diag(i, 1)
      work(1) = upper(i, 1) * scale
      x(i, 1) = rhs(i, 1) * scale
      !$acc loop seq
      do k = 2, nlev
        scale = 1 / (diag(i, k) - lower(i, k) * work(k-1))
        work(k) = upper(i, k) * scale
        x(i, k) = (rhs(i, k) - lower(i, k) * x(i, k-1)) * scale
      end do
      !$acc loop seq
      do k = nlev - 1, 1, -1
        x(i, k) = x(i, k) - work(k) * x(i, k+1)
      end do
    end do
  end subroutine
end module

program column_solver
  use yardstick
  use tridiagonal
  implicit none
  real(dp), allocatable :: lower(:,:), diag(:,:), upper(:,:), rhs(:,:), x(:,:), p(:), q(:)
  real(dp) :: ms(batches), start, total
  integer :: ncol, nlev, steps, col, lev, k, batch, s

  ncol = int_arg(1, 500000);  nlev = int_arg(2, 80);  steps = int_arg(3, 5)
  if (nlev > nlev_max) error stop 'too many levels'
  allocate (lower(ncol, nlev), diag(ncol, nlev), upper(ncol, nlev), rhs(ncol, nlev), x(ncol, nlev), p(ncol), q(nlev))
  call fill(p, ncol, 1, 0.0_dp)
  call fill(q, nlev, 2, 0.5_dp)

  ! The systems never leave the device: filling them on the host would take longer than the run.
  !$acc data copyin(p, q) create(lower, diag, upper, rhs, x)
  !$omp target data map(to: p, q) map(alloc: lower, diag, upper, rhs, x)
  !$acc parallel loop collapse(2)
  !$omp target teams distribute parallel do simd collapse(2)
  do lev = 1, nlev
    do col = 1, ncol  ! the diagonal dominates, and the solution is positive
      lower(col, lev) = -p(col) * q(lev)
      upper(col, lev) = (p(col) - 1) * q(lev)
      diag(col, lev) = 1 + q(lev)
      rhs(col, lev) = p(col) + q(lev)
    end do
  end do

  do batch = 1, batches
    start = now_ms()
    do s = 1, steps
      call solve(ncol, nlev, lower, diag, upper, rhs, x)
    end do
    ms(batch) = (now_ms() - start) / steps
  end do

  total = 0
  !$acc parallel loop collapse(2) reduction(+: total)
  !$omp target teams distribute parallel do simd collapse(2) reduction(+: total) map(tofrom: total)
  do k = 1, nlev
    do col = 1, ncol  ! weighted by position, so that a misplaced value shows
      total = total + x(col, k) * (1 + mod(col + 3 * k, 17))
    end do
  end do
  !$omp end target data
  !$acc end data
  call report('column_solver', ms, total)
end program
