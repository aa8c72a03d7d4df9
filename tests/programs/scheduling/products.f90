! Dense products run in tiles. The sizes leave a part of a tile over along both loops.
program products
  implicit none
  integer, parameter :: m = 1187, n = 709, depth = 5, batches = 3
  integer, allocatable :: a(:,:), b(:,:,:), c(:,:,:)
  integer :: i, batch
  allocate (a(m, depth), b(depth, n, batches), c(m, n, batches))
  a = reshape([(mod(7 * i, 13), i = 1, size(a))], shape(a))
  b = reshape([(mod(5 * i, 17), i = 1, size(b))], shape(b))

  c = -1
  call through_a_scalar(a, b(:, :, 1), c(:, :, 1))
  if (any(c(:, :, 1) /= matmul(a, b(:, :, 1))) .or. any(c(:, :, 2) /= -1)) error stop 'through a scalar'
  call through_a_scalar(a(:9, :), b(:, :, 1), c(:9, :, 2))
  if (any(c(:9, :, 2) /= c(:9, :, 1)) .or. any(c(10:, :, 2) /= -1)) error stop 'too narrow for tiles'
  c = 2
  call in_place(m, n, a, b, c)
  do batch = 1, batches
    if (any(c(2::2, :, batch) /= 2)) error stop 'skipped rows'
    if (any(c(1::2, :, batch) /= 2 + matmul(a(1::2, :), b(:, :, batch)))) error stop 'in place'
  end do
  print '(a)', 'PASS'
contains
  subroutine through_a_scalar(a, b, c)
    integer :: a(:,:), b(:,:), c(:,:), total, i, j, k
    !$acc parallel loop collapse(2) copyin(a, b) copy(c)  ! remark: `j` and `i` run in tiles that share their loads
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        total = 0
        !$acc loop seq
        do k = 1, size(a, 2)
          total = total + a(i, k) * b(k, j)
        end do
        c(i, j) = total
      end do
    end do
  end subroutine

  subroutine in_place(m, n, a, b, c)
    integer :: m, n, a(m, depth), b(depth, n, batches), c(m, n, batches), i, j, k, batch
    !$acc parallel loop collapse(3)  ! launch: gangs=345 vector=256
    do batch = 1, batches
      do j = n, 1, -1
        do i = 1, m, 2
          !$acc loop seq
          do k = 1, size(a, 2) + min(n, 0)
            c(i, j, batch) = c(i, j, batch) + a(i, k) * b(k, j, batch)
          end do
        end do
      end do
    end do
  end subroutine
end program
