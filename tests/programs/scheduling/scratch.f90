! Scratch arrays that `kernels` makes private, keeps or removes, and reductions with no clause.
! parallel: all
program scratch
  implicit none
  integer, parameter :: n = 150, m = 130
  integer :: field(n, m, 8), total(n, m), kept(4), variables, i, j, v
  logical :: parity
  field = reshape([(mod(i, 17), i = 1, size(field))], shape(field))
  variables = command_argument_count() + 6
  call fused(variables)
  if (any(total /= sum(field(:, :, :variables)**2, dim=3))) error stop 'fused'

  !$acc kernels
  do j = 1, m  ! remark: `kept` is made private ;; remark: collapse\(2\) ;; launch: gangs=77 vector=256
    do i = 1, n
      do v = 1, 4
        kept(v) = field(i, j, v)
      end do
      total(i, j) = kept(4) - kept(1)
    end do
  end do
  !$acc end kernels
  if (any(kept /= field(n, m, :4)) .or. any(total /= field(:, :, 4) - field(:, :, 1))) error stop 'kept'

  parity = .false.
  !$acc parallel loop
  do i = 1, n  ! remark: reduction\(\.neqv\.:parity\)
    parity = (i == 7 .or. i > 100) .neqv. parity
  end do
  if (.not. parity) error stop 'parity'
  print '(a)', 'PASS'
contains
  subroutine fused(count)
    integer, intent(in) :: count
    integer :: jump(8), i, j, v, sum
    !$acc kernels
    do j = 1, m  ! remark: `jump` becomes a scalar ;; launch: gangs>19 vector=256
      do i = 1, n
        do v = 1, count
          jump(v) = field(i, j, v)
        end do
        sum = 0
        do v = 1, count
          sum = sum + jump(v)**2
        end do
        total(i, j) = sum
      end do
    end do
    !$acc end kernels
  end subroutine
end program
