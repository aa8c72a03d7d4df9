! Allocatable members that vary by iteration need no deep copy.
! flags: -gpu=managed
program managed
  implicit none
  type column
    real, allocatable :: level(:)
  end type
  type(column), allocatable :: grid(:)
  integer :: i, k
  allocate (grid(40))
  do i = 1, 40
    grid(i)%level = [(real(k), k = 1, i)]
  end do
  !$acc parallel loop  ! launch: threads>1
  do i = 1, 40
    grid(i)%level(i) = sum(grid(i)%level)
  end do
  if (grid(40)%level(40) /= 820) error stop
  deallocate (grid)
  print '(a)', 'PASS'
end program
