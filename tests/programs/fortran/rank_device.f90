! An MPI rank chooses the GPU of its own number. With no GPU, that is the CPU.
! devices: multicore
program rank_device
  implicit none
  integer :: i, total
  total = 0
  !$acc set device_num(3)
  !$acc parallel loop reduction(+:total)
  do i = 1, 100
    total = total + i
  end do
  if (total /= 5050) error stop 'FAIL'
  print '(a)', 'PASS'
end program
