! cuBLAS from Fortran: a product of matrices that directives fill and check.
program product
  use iso_c_binding
  use openacc
  implicit none

  interface
    integer(c_int) function cublasCreate(handle) bind(c, name='cublasCreate_v2')
      import
      type(c_ptr) :: handle
    end function
    integer(c_int) function cublasSetStream(handle, stream) bind(c, name='cublasSetStream_v2')
      import
      type(c_ptr), value :: handle
      integer(c_intptr_t), value :: stream
    end function
    integer(c_int) function cublasDgemm(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) &
        bind(c, name='cublasDgemm_v2')
      import
      type(c_ptr), value :: handle
      integer(c_int), value :: op_a, op_b, m, n, k, lda, ldb, ldc
      real(c_double) :: alpha, a(*), b(*), beta, c(*)
    end function
  end interface

  integer, parameter :: n = 512, queue = 1, as_it_is = 0
  real(c_double), allocatable :: a(:,:), b(:,:), c(:,:)
  real(c_double) :: error
  type(c_ptr) :: blas
  integer :: i, j, status

  allocate (a(n, n), b(n, n), c(n, n))
  if (cublasCreate(blas) /= 0) error stop 'cublasCreate failed'
  if (cublasSetStream(blas, acc_get_cuda_stream(queue)) /= 0) error stop 'cublasSetStream failed'

  error = 0
  !$acc data create(a, b, c)
  !$acc parallel loop collapse(2) async(queue)
  do j = 1, n
    do i = 1, n
      a(i, j) = i
      b(i, j) = j
    end do
  end do

  !$acc host_data use_device(a, b, c)
  status = cublasDgemm(blas, as_it_is, as_it_is, n, n, n, 1d0, a, n, b, n, 0d0, c, n)
  !$acc end host_data
  if (status /= 0) error stop 'cublasDgemm failed'

  !$acc parallel loop collapse(2) reduction(max: error) async(queue)
  do j = 1, n
    do i = 1, n
      error = max(error, abs(c(i, j) - n * i * j))
    end do
  end do
  !$acc wait(queue)
  !$acc end data

  print '(a, es8.1)', 'the largest error is', error
  if (error > 0) error stop 1
end program
