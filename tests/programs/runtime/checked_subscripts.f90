! Every device checks subscripts under -gpu=check.
! flags: -gpu=check
! stops: checked_subscripts.f90:11: subscript 2 of `table` is 5, outside its bounds -1 to 4
program checked_subscripts
  integer :: table(3, -1:4), picks(8), found(8), i
  table = 1
  picks = 0
  picks(6) = 5
  !$acc parallel loop
  do i = 1, 8
    found(i) = table(1, picks(i))
  end do
  print *, found
end program
