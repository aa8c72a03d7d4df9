! Heat on a ring, cut into one strip of columns for each MPI rank. Each rank takes its own GPU.
! The halos travel from device to device while a kernel computes the interior.
!
!   OMPI_FC=gwfc mpif90 -O2 -acc halo_exchange.f90 -o halo   (add -stage-mpi if your MPI is not CUDA-aware)
!   mpirun -n 4 ./halo
program halo_exchange
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use mpi_f08
  implicit none
  integer, parameter :: rows = 64, all_columns = 96, steps = 20, queue = 1
  real(real64), allocatable, asynchronous :: even(:, :), odd(:, :)
  integer(int64) :: checksum
  integer :: rank, ranks, first, last, i, j, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  if (2 * ranks > all_columns) error stop 'each rank needs two columns'
  first = rank * all_columns / ranks + 1
  last = (rank + 1) * all_columns / ranks

  allocate (even(0:rows + 1, first - 1:last + 1), source=0.0_real64)
  do j = first, last
    even(1:rows, j) = [(mod(i * j, 17), i=1, rows)]
  end do
  allocate (odd, source=even)

  !$acc data copy(even) copyin(odd)
  do step = 1, steps, 2
    call advance(even, odd)
    call advance(odd, even)
  end do
  !$acc end data

  ! Whole numbers add up to the same in any order.
  checksum = sum(int(even(1:rows, first:last)**2 * 1e6_real64, int64))
  call MPI_Allreduce(MPI_IN_PLACE, checksum, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(a, i0)', 'checksum: ', checksum
  call MPI_Finalize()

contains

  subroutine advance(old, new)
    real(real64), asynchronous :: old(0:rows + 1, first - 1:last + 1), new(0:rows + 1, first - 1:last + 1)
    type(MPI_Request) :: requests(4)
    integer :: left, right

    call smooth(old, new, first + 1, last - 1, 1)

    left = modulo(rank - 1, ranks)
    right = modulo(rank + 1, ranks)
    !$acc host_data use_device(old)
    call MPI_Irecv(old(1, first - 1), rows, MPI_REAL8, left, 1, MPI_COMM_WORLD, requests(1))
    call MPI_Irecv(old(1, last + 1), rows, MPI_REAL8, right, 2, MPI_COMM_WORLD, requests(2))
    call MPI_Isend(old(1, last), rows, MPI_REAL8, right, 1, MPI_COMM_WORLD, requests(3))
    call MPI_Isend(old(1, first), rows, MPI_REAL8, left, 2, MPI_COMM_WORLD, requests(4))
    !$acc end host_data
    call MPI_Waitall(4, requests, MPI_STATUSES_IGNORE)

    call smooth(old, new, first, last, last - first)
    !$acc wait(queue)
  end subroutine

  ! Only queues the kernel, so the caller goes on at once.
  subroutine smooth(old, new, from, to, stride)
    real(real64), intent(in) :: old(0:rows + 1, first - 1:last + 1)
    real(real64), intent(inout) :: new(0:rows + 1, first - 1:last + 1)
    integer, value :: from, to, stride
    integer :: i, j

    !$acc parallel loop collapse(2) present(old, new) async(queue)
    do j = from, to, stride
      do i = 1, rows
        new(i, j) = (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)) / 4
      end do
    end do
  end subroutine
end program
