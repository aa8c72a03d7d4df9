! What each iteration of `do concurrent` writes before it reads is its own, with no locality clause.
! flags: -stdpar=emu,multicore,gpu
program concurrent_scratch
  implicit none
  type :: pair
    integer :: x, y
  end type
  integer, parameter :: n = 20000, m = 150
  integer :: a(n), b(n), grid(m, m), work(5), i, j
  type(pair) :: both
  a = [(i, i = 1, n)]

  do concurrent (i = 1:n)  ! launch: threads>1000
    work = a(i)
    b(i) = sum(work)
  end do
  if (any(b /= 5 * a)) error stop 'an array'

  do concurrent (i = 1:n)  ! launch: threads=1 ;; warning: shared-scratch.*`both`
    both%x = a(i)
    both%y = 2 * a(i)
    b(i) = both%x + both%y
  end do
  if (any(b /= 3 * a)) error stop 'a record'

  do concurrent (i = 1:n) local(both)  ! launch: threads>1000
    both%x = a(i)
    b(i) = 3 * both%x
  end do

  do concurrent (j = 1:m, i = 1:m)  ! launch: threads>1000
    work = i + m * j
    grid(i, j) = sum(work)
  end do
  if (grid(7, 9) /= 5 * (7 + 9 * m) .or. grid(m, m) /= 5 * (m + m * m)) error stop 'two indices'

  do concurrent (j = 1:m, i = 1:m)  ! launch: threads>1000
    if (j == 1) b(i) = b(i) + 1
  end do
  if (any(b(:m) /= 3 * a(:m) + 1)) error stop 'a boundary'
  print '(a)', 'PASS'
end program
