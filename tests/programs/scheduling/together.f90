! A kernel's second version needs large, dense arrays. Sections with a stride get the first, and the same answers.
program together
  implicit none
  integer, parameter :: n = 90, levels = 19, blocks = 503
  integer, save :: field(-3:2*n-4, levels, blocks), last(blocks)
  integer :: i, k, b

  forall (i = -3:2*n-4, k = 1:levels, b = 1:blocks) field(i, k, b) = mod(7 * i + 31 * k + 57 * b, 1013)
  last = [(n - mod(3 * b, n), b = 1, blocks)]
  !$acc data copyin(field)
  call ragged_rows(field(:n-4, :, :))
  call columns(field(:n-4, :, :))
  call columns(field(::2, :, :))
  call columns(field(n-4:-3:-1, :, :))
  !$acc end data
  print '(a)', 'PASS'
contains
  subroutine ragged_rows(from)
    integer, intent(in) :: from(0:, :, :)
    integer :: to(n, levels, blocks)
    to = -1
    !$acc parallel loop gang collapse(2) copy(to) vector_length(64)  ! launch: gangs=3537 ;; remark: 4 iterations of `k`.*32-bit
    do b = 1, blocks
      do k = 1, levels
        !$acc loop vector
        do i = 1, last(b)
          to(i, k, b) = from(i - 1, k, b) + from(0, 1, b)
        end do
      end do
    end do
    do b = 1, blocks
      if (any(to(:last(b), :, b) /= from(:last(b)-1, :, b) + from(0, 1, b))) error stop 'rows'
      if (any(to(last(b)+1:, :, b) /= -1)) error stop 'beyond the rows'
    end do
  end subroutine

  subroutine columns(from)
    integer, intent(in) :: from(:, :, :)
    integer :: sums(n, 15 * blocks), total
    !$acc parallel loop collapse(2) copyout(sums)  ! launch: threads>1 ;; remark: 4 iterations of `b`.*32-bit
    do b = 1, size(sums, 2)
      do i = 1, n
        total = 0
        !$acc loop seq
        do k = 1, size(from, 2), 8
          total = 3 * mod(total, 100) + from(i, k, 1 + mod(b, blocks))
        end do
        sums(i, b) = total
      end do
    end do
    do b = 1, size(sums, 2)
      do i = 1, n
        total = 0
        do k = 1, levels, 8
          total = 3 * mod(total, 100) + from(i, k, 1 + mod(b, blocks))
        end do
        if (sums(i, b) /= total) error stop 'columns'
      end do
    end do
  end subroutine
end program
