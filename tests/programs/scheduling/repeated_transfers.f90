! The report names the arrays that a loop of the host moves in each round, and only those.
program repeated_transfers
  implicit none
  integer :: kept(2000), moved(2000), step, part
  kept = 1
  moved = 0
  !$acc data copyin(kept)
  do step = 1, 3
    do part = 1, 2
      !$acc kernels  ! remark: loop at line 8 moves `moved` again
      moved = moved + kept  ! launch: gangs>1
      !$acc end kernels
    end do
  end do
  !$acc end data
  if (all(moved == 6)) print *, 'PASS'
end program
