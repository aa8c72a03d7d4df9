! What NVIDIA's compilers let pass in host code: OpenMP's clock with no OpenMP flag, and a deallocated input.
program nvidia_leniencies
  use omp_lib
  implicit none
  real, allocatable :: a(:)
  real(8) :: start
  integer :: i
  start = omp_get_wtime()
  allocate (a(1000))
  !$acc parallel loop  ! launch: threads>1
  do i = 1, 1000
    a(i) = i
  end do
  if (a(1000) /= 1000) error stop 'kernel'
  call release(a)
  if (allocated(a) .or. omp_get_wtime() < start) error stop 'host'
  print '(a)', 'PASS'
contains
  subroutine release(x)
    real, Intent ( IN ), allocatable :: x(:)  ! warning: deallocated-input
    deallocate (x)
  end subroutine
end program
