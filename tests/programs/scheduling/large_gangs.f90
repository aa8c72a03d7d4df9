! Gangs with a large shared array have more lanes, and a sum of long iterations has more gangs than run at once.
program large_gangs
  implicit none
  integer, parameter :: n = 1200, m = 2000
  integer(8) :: table(m), total, part
  integer :: i, j

  total = 0
  !$acc parallel loop gang private(table, part) reduction(+: total)  ! launch: gangs>32 vector=256
  do j = 1, n
    !$acc loop vector
    do i = 1, 40
      table(i) = i * j
    end do
    part = 0
    !$acc loop vector reduction(+: part)
    do i = 1, 40
      part = part + table(41 - i)
    end do
    total = total + part
  end do
  if (total /= 820_8 * n * (n + 1) / 2) error stop 'sum'
  print '(a)', 'PASS'
end program
