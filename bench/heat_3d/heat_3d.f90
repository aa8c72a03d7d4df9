! Heat conduction in a cube: a seven-point stencil on assumed-shape arrays, there and back each step.
! Arguments: points per side (boundary included), steps per batch.
module heat
  use yardstick, only: dp
  implicit none
contains
  subroutine sweep(old, new, rate)
    real(dp), intent(in) :: old(:,:,:), rate
    real(dp), intent(inout) :: new(:,:,:)
    integer :: i, j, k
    !$acc parallel loop collapse(3) present(old, new)
    !$omp target teams distribute parallel do simd collapse(3)
    do k = 2, size(old, 3) - 1
      do j = 2, size(old, 2) - 1
        do i = 2, size(old, 1) - 1
          new(i, j, k) = old(i, j, k) + rate * (old(i-1, j, k) + old(i+1, j, k) + old(i, j-1, k) + old(i, j+1, k) &
                                                + old(i, j, k-1) + old(i, j, k+1) - 6 * old(i, j, k))
        end do
      end do
    end do
  end subroutine

  ! The checksum: weighted by the first state, so that a misplaced value shows.
  real(dp) function overlap(a, x, y, z)
    real(dp), intent(in) :: a(:,:,:), x(:), y(:), z(:)
    real(dp) :: total
    integer :: i, j, k
    total = 0
    !$acc parallel loop collapse(3) reduction(+: total) present(a, x, y, z)
    !$omp target teams distribute parallel do simd collapse(3) reduction(+: total) map(tofrom: total)
    do k = 1, size(z)
      do j = 1, size(y)
        do i = 1, size(x)
          total = total + a(i, j, k) * x(i) * y(j) * z(k)
        end do
      end do
    end do
    overlap = total
  end function
end module

program heat_3d
  use yardstick
  use heat
  implicit none
  real(dp), allocatable :: a(:,:,:), b(:,:,:), x(:), y(:), z(:)
  real(dp) :: ms(batches), start, total
  integer :: n, steps, i, j, k, batch, s

  n = int_arg(1, 384);  steps = int_arg(2, 4)
  allocate (a(n, n, n), b(n, n, n), x(n), y(n), z(n))
  call fill(x, n, 1, 0.0_dp)
  call fill(y, n, 2, 0.0_dp)
  call fill(z, n, 3, 0.0_dp)

  ! The cubes never leave the device: filling them on the host would take longer than the run.
  !$acc data copyin(x, y, z) create(a, b)
  !$omp target data map(to: x, y, z) map(alloc: a, b)
  !$acc parallel loop collapse(3)
  !$omp target teams distribute parallel do simd collapse(3)
  do k = 1, n
    do j = 1, n
      do i = 1, n
        a(i, j, k) = x(i) * y(j) * z(k)
        b(i, j, k) = a(i, j, k)
      end do
    end do
  end do

  do batch = 1, batches
    start = now_ms()
    do s = 1, steps
      call sweep(a, b, 0.02_dp)
      call sweep(b, a, 0.02_dp)
    end do
    ms(batch) = (now_ms() - start) / steps
  end do
  total = overlap(a, x, y, z)
  !$omp end target data
  !$acc end data
  call report('heat_3d', ms, total)
end program
