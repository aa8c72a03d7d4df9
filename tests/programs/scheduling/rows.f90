! A ragged sum of short vectors gets a warp for each row, and an absent result is left alone.
program rows
  implicit none
  integer, parameter :: n = 90, most = 70
  integer :: length(n), pull(3, most, n), force(3, n), count, i, k
  length = [(mod(7 * i, most), i = 1, n)]
  pull = reshape([(mod(i, 11), i = 1, size(pull))], shape(pull))
  !$acc parallel loop gang vector  ! launch: workers=4 vector=32
  do i = 1, n
    force(:, i) = 1
    do k = 1, length(i)  ! remark: vector\(32\), reduction\(\+:force\(1,i\)\).*force\(3,i\)
      force(:, i) = force(:, i) - k * pull(:, k, i)
    end do
  end do
  do i = 1, n
    if (force(2, i) /= 1 - sum([(k * pull(2, k, i), k = 1, length(i))])) error stop 'force'
  end do
  call longest()
  call longest(count)
  if (count /= maxval(length)) error stop 'count'
  print '(a)', 'PASS'
contains
  subroutine longest(found)
    integer, optional, intent(out) :: found
    !$acc kernels
    if (present(found)) found = length(9)
    !$acc end kernels
  end subroutine
end program
