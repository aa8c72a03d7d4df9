! A loop's bounds are read once, even if the loop overwrites them.
program overwritten_bound
  implicit none
  type queue
    integer :: length, items(50000)
  end type
  type(queue) :: q
  integer :: a(50000), i
  a = size(a)
  !$acc parallel loop copy(a)
  do i = 1, a(1)
    a(i) = -i
  end do
  if (any(a /= [(-i, i = 1, size(a))])) error stop 1

  q%length = size(q%items)
  !$acc parallel loop copy(q)  ! launch: gangs>1
  do i = 1, q%length
    q%items(i) = i
  end do
  if (any(q%items /= -a)) error stop 2
  print '(a)', 'PASS'
end program
