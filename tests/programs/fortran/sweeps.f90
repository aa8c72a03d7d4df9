! Habits of hydrodynamics codes: a choice around whole nests, a loop over a cell's corners, an outer index in `private`.
! parallel: all
module hydro
  implicit none
contains
  subroutine sweep(cells, nodes, n, direction)
    integer :: n, direction, j, k, jv, kv
    real(8) :: cells(n, n), nodes(n + 1, n + 1), total
    !$acc kernels
    if (direction == 1) then
      !$acc loop independent
      do k = 1, n  ! launch: gangs>1 ;; remark: gang, vector.*collapse\(2\)
        !$acc loop independent private(j, k, total)
        do j = 1, n
          total = 0
          do kv = k, k + 1
            do jv = j, j + 1
              total = total + nodes(jv, kv)
            end do
          end do
          cells(j, k) = total
        end do
      end do
    else
      do k = 1, n  ! launch: gangs>1
        do j = 1, n
          cells(j, k) = cells(j, k) - 4 * nodes(j, k)
        end do
      end do
    end if
    !$acc end kernels
  end subroutine

  ! As in a weather model's physics: each option that a run can choose sets `share`.
  subroutine columns(cells, n, option)
    !$acc routine vector
    integer :: n, option, j, k
    real(8) :: cells(n, n), share
    !$acc loop vector
    do j = 1, n  ! remark: loop vector
      do k = 1, n
        if (option == 1) share = cells(j, k)
        if (option == 2) share = 0
        cells(j, k) = cells(j, k) + share
        share = cells(j, k) / 4
        cells(j, k) = share + share
      end do
    end do
  end subroutine
end module

program sweeps
  use hydro
  implicit none
  integer, parameter :: n = 40
  real(8) :: cells(n, n), nodes(n + 1, n + 1)
  integer :: i
  nodes = reshape([(i, i = 1, size(nodes))], shape(nodes))
  call sweep(cells, nodes, n, 1)
  call sweep(cells, nodes, n, 2)
  !$acc parallel loop gang
  do i = 1, 1
    call columns(cells, n, nint(nodes(i, i)))
  end do
  if (any(cells /= 2 + 2 * (n + 1))) error stop 'FAIL'
  print '(a)', 'PASS'
end program
