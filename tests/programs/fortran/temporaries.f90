! A variable is a temporary of a construct only if no later code can read it, and an array stands apart only if it has one name.
program temporaries
  implicit none
  integer, parameter :: n = 300
  integer :: a(n), want(n), work(3), i, m, step, t, seen, jumped, length, picked(3)
  integer :: left(n), right(n)
  equivalence (left(2), right(1))
  want = [(6 * i, i = 1, n)]
  do step = 1, 2
    !$acc kernels
    do i = 1, n  ! launch: threads>1
      t = i
      do m = 1, 3
        work(m) = t * m
      end do
      a(i) = sum(work)
    end do
    !$acc end kernels
    do m = 1, 3
      work(m) = m
    end do
    t = work(2)
    if (any(a /= want) .or. t /= 2) error stop 1
  end do

  ! Each of these is read: in the next step, after a jump, by a declaration, and as a subscript.
  seen = 0
  picked = 1
  do step = 1, 2
    if (step == 2 .and. seen /= n) error stop 2
    !$acc kernels
    do i = 1, n
      seen = i
      jumped = i
      length = i
      picked = [2, 1, 1]
    end do
    !$acc end kernels
  end do
  picked(picked(1)) = 0
  goto 10
  jumped = 0
10 if (jumped /= n .or. sized() /= n) error stop 3

  a = 1
  associate (next => a(2:))
    !$acc kernels copy(a)
    do i = 1, n - 1
      next(i) = a(i) + 1
    end do
    !$acc end kernels
  end associate
  if (a(n) /= n) error stop 4
  left = 1
  !$acc kernels copy(left)
  do i = 1, n - 1
    right(i) = left(i) + 1
  end do
  !$acc end kernels
  if (left(n) /= n) error stop 5
  print '(a)', 'PASS'
contains
  integer function sized()
    integer :: automatic(length)
    sized = size(automatic)
  end function
end program
