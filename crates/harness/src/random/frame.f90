module kernels
implicit none
contains

subroutine show(name, o)
  character(*), intent(in) :: name
  integer, intent(in) :: o(:,:)
  integer :: h, r, k
  h = 0
  do r = 1, size(o, 2)
    do k = 1, size(o, 1)
      h = mod(h * 31 + o(k,r), 1000003)
    end do
  end do
  print *, name, h
end subroutine

PROCEDURES
end module

program random
  use kernels
  implicit none
  integer(1) :: a(0:100)
  integer :: b(0:100), z, i
  real :: c(0:100)
  real(8) :: d(0:100), x
  z = command_argument_count()
  x = 5
  do i = 0, 100
    a(i) = int(mod(i * 37, 101) - 50, 1)
    b(i) = mod(i * i, 199) - 99
    c(i) = mod(i * 53, 151) - 70
    d(i) = mod(i * i * i, 97) - 30
  end do
CALLS
end program
