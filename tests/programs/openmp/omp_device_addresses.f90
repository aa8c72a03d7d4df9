! The host never reads a scalar that `is_device_ptr` names, and an atomic may update a thread's own variable.
program omp_device_addresses
  implicit none
  integer :: total, addend, last, i, squares(2000)
  total = 1
  addend = 41
  call add(total, addend)
  if (total /= 42) error stop 'scalar'

  last = -1
  !$omp target teams distribute parallel do  ! launch: threads>1
  do i = 1, size(squares)
    squares(i) = i * i
    !$omp atomic write
    last = i
  end do
  if (squares(2000) /= 4000000) error stop 'atomic'
  print '(a)', 'PASS'
contains
  subroutine add(total, addend)
    integer :: total, addend
    !$omp target data map(to: addend) use_device_ptr(addend)
    !$omp target is_device_ptr(addend) map(tofrom: total)
    total = total + addend
    !$omp end target
    !$omp end target data
  end subroutine
end program
