! With `-gpu=deepcopy` a clause moves an object's members at any depth, and a kernel may index them as it likes.
! flags: -gpu=deepcopy
! parallel: all
program deep_copy
  implicit none
  type row
    integer, allocatable :: values(:)
    integer, pointer :: bonus => null()
  end type
  type table
    type(row), allocatable :: rows(:)
  end type
  type(table) :: t
  integer :: i, j

  allocate (t%rows(20))
  do j = 1, 20
    allocate (t%rows(j)%values(-j:j), source=j)
    if (mod(j, 2) == 0) allocate (t%rows(j)%bonus, source=100)
  end do
  !$acc data copy(t)
  !$acc parallel loop gang
  do j = 1, size(t%rows)
    !$acc loop vector
    do i = lbound(t%rows(j)%values, 1), ubound(t%rows(j)%values, 1)
      t%rows(j)%values(i) = t%rows(j)%values(i) + i
    end do
  end do
  !$acc end data
  !$acc parallel loop
  do j = 1, 20
    if (associated(t%rows(j)%bonus)) t%rows(j)%values = t%rows(j)%values + t%rows(j)%bonus
  end do
  do j = 1, 20
    if (any(t%rows(j)%values /= [(i + merge(100, 0, mod(j, 2) == 0), i = 0, 2 * j)])) error stop 'FAIL'
  end do
  print '(a)', 'PASS'
end program
