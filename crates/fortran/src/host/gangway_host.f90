! What the host source that Gangway writes needs to hand variables to a launcher. The runtime library has the bodies.
module gangway_host
  implicit none

  ! For a scope that has a variable of the same name.
  intrinsic :: allocated, associated, lbound, present

  abstract interface
    subroutine gangway_launcher(frame) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int64_t
      integer(c_int64_t) :: frame(*)
    end subroutine

    ! Only for pure procedures: elsewhere it would let gfortran infer that the caller is pure, and drop calls to it.
    pure subroutine gangway_pure_launcher(frame) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int64_t
      integer(c_int64_t), intent(inout) :: frame(*)
    end subroutine
  end interface

  ! `target` tells gfortran that the address is kept, so that it reads the variable anew after the launcher's call.
  ! A layout is the address, the bytes of an element, and then the extent and the stride of each dimension.
  interface
    pure subroutine gangway_fortran_address(address, variable) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int64_t
      integer(c_int64_t), intent(out) :: address
      type(*), target, intent(in) :: variable
    end subroutine

    pure subroutine gangway_fortran_layout(layout, variable) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int64_t
      integer(c_int64_t), intent(out) :: layout(*)
      type(*), target, intent(in) :: variable(..)
    end subroutine

    pure function gangway_omp_get_default_device() result(number) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int) :: number
    end function

    pure function gangway_omp_get_initial_device() result(number) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int) :: number
    end function

    function gangway_omp_defers() result(truth) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int) :: truth
    end function

    subroutine gw_series_begin() bind(c)
    end subroutine

    subroutine gw_series_end(guard) bind(c)
      use, intrinsic :: iso_c_binding, only: c_int
      integer(c_int), optional :: guard
    end subroutine

    ! `type(*)` refuses a type with bound procedures, and `class(*)` refuses `bind(c)`. As module procedures, these two
    ! have symbols that no underscoring flag changes.
    pure module subroutine gangway_object_address(address, variable)
      integer(8), intent(out) :: address
      class(*), target, intent(in) :: variable
    end subroutine

    pure module subroutine gangway_object_layout(layout, variable)
      integer(8), intent(out) :: layout(*)
      class(*), target, intent(in) :: variable(..)
    end subroutine
  end interface
end module
