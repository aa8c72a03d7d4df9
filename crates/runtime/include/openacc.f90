! The modules hold only parameters and interfaces, so a program needs no object for them.
module openacc
  implicit none
  include 'openacc_lib.h'
end module openacc

! PGI's name for the same module.
module accel_lib
  use openacc
  implicit none
end module accel_lib
