! A library with a routine that the main program's kernel calls.
module gas
  implicit none
contains
  real function pressure(density, temperature)
    !$acc routine seq
    real, value :: density, temperature
    pressure = 287 * density * temperature
  end function
end module
