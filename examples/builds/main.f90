! Three files in two languages, which each build system of this folder builds with CC=gwcc FC=gwfc.
program main
  use, intrinsic :: iso_c_binding, only: c_double, c_float, c_int
  use gas, only: pressure
  implicit none
  interface
    real(c_double) function total(count, values) bind(c)
      import
      integer(c_int), value :: count
      real(c_float), intent(in) :: values(count)
    end function
  end interface
  real(c_float) :: pressures(100)
  integer :: i

  !$acc parallel loop copyout(pressures)
  do i = 1, 100
    pressures(i) = pressure(1.0, real(i))
  end do
  print '(i0)', nint(total(100, pressures))
end program
