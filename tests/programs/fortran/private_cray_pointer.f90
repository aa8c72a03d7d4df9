! The host has given the pointee its address, which would not follow a private pointer.
! flags: -fcray-pointer
program private_cray_pointer
  real :: a(100, 8), row(100)
  pointer (address, row)
  !$acc parallel loop private(address)
  do j = 1, 8
    address = loc(a(1, j))
    row(1) = j  ! error: Cray pointer is private
  end do
end program
