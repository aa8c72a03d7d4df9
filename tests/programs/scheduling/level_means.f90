! A few long sums get large gangs, and an atomic maximum still finds the one greatest value.
program level_means
  implicit none
  integer, parameter :: levels = 7
  real(8) :: a(90, 53, levels), sums(levels), again(levels), peak
  integer :: i
  a = reshape([(mod(37 * i, 1009), i = 1, size(a))], shape(a))
  a(17, 31, 4) = 2000
  call by_level(90, 53, levels)
  if (any(sums /= sum(sum(a, 1), 1)) .or. any(again /= 1 + sums)) error stop 'sums'
  if (peak /= 2000) error stop 'peak'
  print '(a)', 'PASS'
contains
  subroutine by_level(nx, ny, nz)
    integer :: nx, ny, nz, i, j, k
    real(8) :: total
    peak = -1
    !$acc parallel loop copy(peak)  ! launch: gangs=7 vector=1024
    do k = 1, nz
      total = 0
      !$acc loop collapse(2) reduction(+: total)
      do j = 1, ny
        do i = 1, nx
          total = total + a(i, j, k)
          !$acc atomic
          peak = max(peak, a(i, j, k))
        end do
      end do
      sums(k) = total
    end do
    again = 1
    !$acc parallel loop collapse(3) reduction(+: again)  ! launch: vector=1024
    do k = 1, nz
      do j = 1, ny
        do i = 1, nx
          again(k) = again(k) + a(i, j, k)
        end do
      end do
    end do
  end subroutine
end program
