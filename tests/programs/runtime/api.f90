! The routines in Fortran, with arrays of any rank and with byte counts.
! devices: emu
! env: GANGWAY_EMU_DEVICES=2 GANGWAY_CHECK=all
program api
  use openacc
  use iso_c_binding
  implicit none
  real(8), target :: a(20, 3), b(20, 3)
  type(c_ptr) :: block
  character(40) :: name
  integer(acc_device_kind) :: kind

  kind = acc_get_device_type()
  call acc_get_property_string(0, kind, acc_property_name, name)
  if (name /= 'Emulated GPU' .or. acc_get_num_devices(kind) /= 2) error stop 1
  if (acc_get_property(0, kind, acc_property_memory) <= 0 .or. openacc_version /= 202211) error stop 2

  a = 1
  call acc_copyin(a)
  call acc_create(a(1, 2), 160)
  call add(a, acc_async_sync)
  call acc_update_self(a(:, 2))
  if (any(a(:, 1) /= 1) .or. any(a(:, 2) /= 2)) error stop 3
  a(:, 3) = 7
  call acc_update_device_async(a(:, 3), 1)
  call add(a, 1)
  call acc_wait(1)

  call acc_set_device_num(1, kind)
  if (acc_is_present(a) .or. acc_get_device_num(kind) /= 1) error stop 4
  call acc_create(b)
  call acc_memcpy_d2d(b, a, 480, 1, 0)
  call acc_copyout(b)
  call acc_set_device_num(0, kind)
  call acc_copyout_finalize_async(a, 2)
  if (acc_wait_any(2, [acc_async_sync, 2]) /= 2 .or. .not. acc_async_test_all()) error stop 5
  if (any(a /= b) .or. a(1, 1) /= 3 .or. a(20, 3) /= 8 .or. acc_is_present(a)) error stop 6

  block = acc_malloc(480)
  call acc_memcpy_to_device(block, a, 480)
  call acc_map_data(b, block, 480)
  if (.not. c_associated(acc_deviceptr(b), block) .or. .not. c_associated(acc_hostptr(block), c_loc(b))) error stop 7
  call add(b, acc_async_sync)
  call acc_unmap_data(b)
  call acc_memcpy_from_device(a, block, 480)
  call acc_free(block)
  if (a(20, 3) /= 9) error stop 8
  call acc_shutdown(kind)
  print '(a)', 'PASS'
contains
  subroutine add(values, queue)
    real(8) :: values(:, :)
    integer :: queue
    !$acc kernels present(values) async(queue)
    values = values + 1
    !$acc end kernels
  end subroutine
end program
