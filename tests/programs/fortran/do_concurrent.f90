! `do concurrent` is offloaded with its mask, locality and reductions, and shares OpenACC's data.
! flags: -stdpar=emu,multicore,gpu
! parallel: all
! launches: 5
program concurrent
  implicit none
  integer, parameter :: n = 90, m = 30
  real(8) :: a(n, m), b(n, m), scratch, seed, pair(2), total
  integer :: i, j, spot, top, tally(0:2)

  a = 3
  b = 0
  !$acc data copyin(a) copy(b)
  do concurrent (i = 1:n, j = 1:m, i /= j)
    scratch = a(i, j) * i
    b(i, j) = scratch - j
  end do
  if (any(b /= 0) .and. separate_memory()) error stop 'the data did not stay on the device'
  !$acc end data
  if (any(b /= reshape([((merge(3 * i - j, 0, i /= j), i = 1, n), j = 1, m)], [n, m]))) error stop 'mask'

  seed = 5
  pair = -1
  rows: do concurrent (integer(8) :: row = 1:n:2) &
      local(pair) local_init(seed) &
      shared(a) default(none)
    seed = seed + row
    pair = [seed, 1d0]
    if (row == 3) cycle rows
    a(row, 1) = sum(pair)
  end do rows
  if (seed /= 5 .or. any(pair /= -1) .or. any(a(:5, 1) /= [7, 3, 3, 3, 11])) error stop 'locality'

  total = 1
  top = 0
  tally = 0
  do concurrent (j = 1:m, i = 1:n) reduce(+:total, tally) reduce(max:top)
    total = total + i
    top = max(top, i * j)
    tally(mod(i, 3)) = tally(mod(i, 3)) + 1
  end do
  if (total /= 1 + m * n * (n + 1) / 2 .or. top /= n * m .or. any(tally /= n * m / 3)) error stop 'reduce'

  spot = 0
  do concurrent (i = 1:n)
    if (b(i, 2) == 118) spot = i
  end do
  if (spot /= 40) error stop 'a scalar that one iteration sets'

  do concurrent (j = 1:m)
    do concurrent (i = 1:n)
      b(i, j) = ramp(i) + j
    end do
  end do
  if (b(7, 9) /= 37) error stop 'nested'
  print '(a)', 'PASS'
contains
  pure integer function ramp(k)
    integer, intent(in) :: k
    integer :: steps(k), s
    do concurrent (s = 1:k)
      steps(s) = s
    end do
    ramp = sum(steps)
  end function

  logical function separate_memory()
    use openacc
    separate_memory = all(acc_get_device_type() /= [acc_device_host, acc_device_multicore])
  end function
end program
