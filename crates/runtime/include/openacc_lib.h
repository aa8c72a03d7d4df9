! OpenACC 3.3's runtime routines, as Gangway provides them. This file
! is both fixed and free form, and the body of the module `openacc`.

      integer, parameter :: openacc_version = 202211
      integer, parameter :: acc_device_kind = 4
      integer, parameter :: acc_device_property_kind = 4
      integer, parameter :: acc_handle_kind = 4
      integer, parameter :: acc_device_property = 4

      integer(4), parameter :: acc_device_current = -1
      integer(4), parameter :: acc_device_none = 0
      integer(4), parameter :: acc_device_default = 1
      integer(4), parameter :: acc_device_host = 2
      integer(4), parameter :: acc_device_not_host = 4
      integer(4), parameter :: acc_device_nvidia = 5
      integer(4), parameter :: acc_device_radeon = 8
      integer(4), parameter :: acc_device_multicore = 16
      integer(4), parameter :: acc_device_emu = 17

      integer(4), parameter :: acc_property_memory = 1
      integer(4), parameter :: acc_property_free_memory = 2
      integer(4), parameter :: acc_property_shared_memory_support = 3
      integer(4), parameter :: acc_property_name = 65537
      integer(4), parameter :: acc_property_vendor = 65538
      integer(4), parameter :: acc_property_driver = 65539

      integer(4), parameter :: acc_async_noval = -1
      integer(4), parameter :: acc_async_sync = -2
      integer(4), parameter :: acc_async_default = -3

! Devices.
      interface
        function acc_get_num_devices(dev_type)                          &
     &    bind(c, name='gangway_acc_get_num_devices')
          integer(4), value :: dev_type
          integer(4) :: acc_get_num_devices
        end function
        subroutine acc_set_device_type(dev_type)                        &
     &    bind(c, name='gangway_acc_set_device_type')
          integer(4), value :: dev_type
        end subroutine
        function acc_get_device_type()                                  &
     &    bind(c, name='gangway_acc_get_device_type')
          integer(4) :: acc_get_device_type
        end function
        subroutine acc_set_device_num(dev_num, dev_type)                &
     &    bind(c, name='gangway_acc_set_device_num')
          integer(4), value :: dev_num, dev_type
        end subroutine
        function acc_get_device_num(dev_type)                           &
     &    bind(c, name='gangway_acc_get_device_num')
          integer(4), value :: dev_type
          integer(4) :: acc_get_device_num
        end function
        function acc_get_property(dev_num, dev_type, property)          &
     &    bind(c, name='gangway_acc_get_property')
          use, intrinsic :: iso_c_binding, only: c_size_t
          integer(4), value :: dev_num, dev_type, property
          integer(c_size_t) :: acc_get_property
        end function
        subroutine acc_get_property_string(dev_num, dev_type, property, &
     &    string) bind(c, name='gangway_f_get_property_string')
          use, intrinsic :: iso_c_binding, only: c_char
          integer(4), value :: dev_num, dev_type, property
          character(*, c_char), intent(out) :: string
        end subroutine
        subroutine acc_init(dev_type) bind(c, name='gangway_acc_init')
          integer(4), value :: dev_type
        end subroutine
        subroutine acc_init_device(dev_num, dev_type)                   &
     &    bind(c, name='gangway_acc_init_device')
          integer(4), value :: dev_num, dev_type
        end subroutine
        subroutine acc_shutdown(dev_type)                               &
     &    bind(c, name='gangway_acc_shutdown')
          integer(4), value :: dev_type
        end subroutine
        subroutine acc_shutdown_device(dev_num, dev_type)               &
     &    bind(c, name='gangway_acc_shutdown_device')
          integer(4), value :: dev_num, dev_type
        end subroutine
        pure function acc_on_device(dev_type)                           &
     &    bind(c, name='gangway_acc_on_device')
          integer(4), value :: dev_type
          logical(4) :: acc_on_device
        end function
      end interface

! Queues.
      interface
        function acc_async_test(wait_arg)                               &
     &    bind(c, name='gangway_acc_async_test')
          integer(4), value :: wait_arg
          logical(4) :: acc_async_test
        end function
        function acc_async_test_device(wait_arg, dev_num)               &
     &    bind(c, name='gangway_acc_async_test_device')
          integer(4), value :: wait_arg, dev_num
          logical(4) :: acc_async_test_device
        end function
        function acc_async_test_all()                                   &
     &    bind(c, name='gangway_acc_async_test_all')
          logical(4) :: acc_async_test_all
        end function
        function acc_async_test_all_device(dev_num)                     &
     &    bind(c, name='gangway_acc_async_test_all_device')
          integer(4), value :: dev_num
          logical(4) :: acc_async_test_all_device
        end function
        subroutine acc_wait(wait_arg) bind(c, name='gangway_acc_wait')
          integer(4), value :: wait_arg
        end subroutine
        subroutine acc_wait_device(wait_arg, dev_num)                   &
     &    bind(c, name='gangway_acc_wait_device')
          integer(4), value :: wait_arg, dev_num
        end subroutine
        subroutine acc_wait_all() bind(c, name='gangway_acc_wait_all')
        end subroutine
        subroutine acc_wait_all_device(dev_num)                         &
     &    bind(c, name='gangway_acc_wait_all_device')
          integer(4), value :: dev_num
        end subroutine
        subroutine acc_wait_async(wait_arg, async_arg)                  &
     &    bind(c, name='gangway_acc_wait_async')
          integer(4), value :: wait_arg, async_arg
        end subroutine
        subroutine acc_wait_device_async(wait_arg, async_arg, dev_num)  &
     &    bind(c, name='gangway_acc_wait_device_async')
          integer(4), value :: wait_arg, async_arg, dev_num
        end subroutine
        subroutine acc_wait_all_async(async_arg)                        &
     &    bind(c, name='gangway_acc_wait_all_async')
          integer(4), value :: async_arg
        end subroutine
        subroutine acc_wait_all_device_async(async_arg, dev_num)        &
     &    bind(c, name='gangway_acc_wait_all_device_async')
          integer(4), value :: async_arg, dev_num
        end subroutine
        subroutine acc_async_wait(wait_arg)                             &
     &    bind(c, name='gangway_acc_async_wait')
          integer(4), value :: wait_arg
        end subroutine
        subroutine acc_async_wait_all()                                 &
     &    bind(c, name='gangway_acc_async_wait_all')
        end subroutine
        subroutine acc_set_default_async(async_arg)                     &
     &    bind(c, name='gangway_acc_set_default_async')
          integer(4), value :: async_arg
        end subroutine
        function acc_get_default_async()                                &
     &    bind(c, name='gangway_acc_get_default_async')
          integer(4) :: acc_get_default_async
        end function
        function acc_wait_any(count, wait_arg)                          &
     &    bind(c, name='gangway_f_wait_any')
          integer(4), value :: count
          integer(4), intent(in) :: wait_arg(*)
          integer(4) :: acc_wait_any
        end function
        function acc_wait_any_device(count, wait_arg, dev_num)          &
     &    bind(c, name='gangway_f_wait_any_device')
          integer(4), value :: count, dev_num
          integer(4), intent(in) :: wait_arg(*)
          integer(4) :: acc_wait_any_device
        end function
        function acc_get_cuda_stream(async_arg)                         &
     &    bind(c, name='gangway_acc_get_cuda_stream')
          use, intrinsic :: iso_c_binding, only: c_intptr_t
          integer(4), value :: async_arg
          integer(c_intptr_t) :: acc_get_cuda_stream
        end function
        subroutine acc_set_cuda_stream(async_arg, stream)               &
     &    bind(c, name='gangway_acc_set_cuda_stream')
          use, intrinsic :: iso_c_binding, only: c_intptr_t
          integer(4), value :: async_arg
          integer(c_intptr_t), value :: stream
        end subroutine
      end interface

! Present data. Here and below, `bytes` is an integer of any kind.
! Without `target`, the compiler would take the data to be unchanged by
! a later wait.
      interface
        subroutine acc_copyin(data_arg, bytes)                          &
     &    bind(c, name='gangway_f_copyin')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_create(data_arg, bytes)                          &
     &    bind(c, name='gangway_f_create')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_copyout(data_arg, bytes)                         &
     &    bind(c, name='gangway_f_copyout')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_copyout_finalize(data_arg, bytes)                &
     &    bind(c, name='gangway_f_copyout_finalize')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_delete(data_arg, bytes)                          &
     &    bind(c, name='gangway_f_delete')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_delete_finalize(data_arg, bytes)                 &
     &    bind(c, name='gangway_f_delete_finalize')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_update_device(data_arg, bytes)                   &
     &    bind(c, name='gangway_f_update_device')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_update_self(data_arg, bytes)                     &
     &    bind(c, name='gangway_f_update_self')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_pcopyin(data_arg, bytes)                         &
     &    bind(c, name='gangway_f_pcopyin')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_present_or_copyin(data_arg, bytes)               &
     &    bind(c, name='gangway_f_present_or_copyin')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_pcreate(data_arg, bytes)                         &
     &    bind(c, name='gangway_f_pcreate')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        subroutine acc_present_or_create(data_arg, bytes)               &
     &    bind(c, name='gangway_f_present_or_create')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
        end subroutine
        function acc_is_present(data_arg, bytes)                        &
     &    bind(c, name='gangway_f_is_present')
          type(*), target :: data_arg(..)
          type(*), intent(in), optional :: bytes(..)
          logical(4) :: acc_is_present
        end function
        subroutine acc_map_data(data_arg, data_dev, bytes)              &
     &    bind(c, name='gangway_f_map_data')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), target :: data_arg(..)
          type(c_ptr), value :: data_dev
          type(*), intent(in) :: bytes(..)
        end subroutine
        subroutine acc_unmap_data(data_arg)                             &
     &    bind(c, name='gangway_f_unmap_data')
          type(*), target :: data_arg(..)
        end subroutine
        function acc_deviceptr(data_arg)                                &
     &    bind(c, name='gangway_f_deviceptr')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), target :: data_arg(..)
          type(c_ptr) :: acc_deviceptr
        end function
        function acc_hostptr(data_dev)                                  &
     &    bind(c, name='gangway_acc_hostptr')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev
          type(c_ptr) :: acc_hostptr
        end function
      end interface

      interface acc_copyin_async
        subroutine gangway_f_copyin_async(data_arg, async_arg) bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_copyin_bytes_async(data_arg, bytes,        &
     &    async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

      interface acc_create_async
        subroutine gangway_f_create_async(data_arg, async_arg) bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_create_bytes_async(data_arg, bytes,        &
     &    async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

      interface acc_copyout_async
        subroutine gangway_f_copyout_async(data_arg, async_arg) bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_copyout_bytes_async(data_arg, bytes,       &
     &    async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

      interface acc_copyout_finalize_async
        subroutine gangway_f_copyout_finalize_async(data_arg, async_arg)&
     &    bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_copyout_finalize_bytes_async(data_arg,     &
     &    bytes, async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

      interface acc_delete_async
        subroutine gangway_f_delete_async(data_arg, async_arg) bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_delete_bytes_async(data_arg, bytes,        &
     &    async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

      interface acc_delete_finalize_async
        subroutine gangway_f_delete_finalize_async(data_arg, async_arg) &
     &    bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_delete_finalize_bytes_async(data_arg,      &
     &    bytes, async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

      interface acc_update_device_async
        subroutine gangway_f_update_device_async(data_arg, async_arg)   &
     &    bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_update_device_bytes_async(data_arg, bytes, &
     &    async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

      interface acc_update_self_async
        subroutine gangway_f_update_self_async(data_arg, async_arg)     &
     &    bind(c)
          type(*), target :: data_arg(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine gangway_f_update_self_bytes_async(data_arg, bytes,   &
     &    async_arg) bind(c)
          type(*), target :: data_arg(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
      end interface

! Device memory.
      interface
        function acc_malloc(bytes) bind(c, name='gangway_f_malloc')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), intent(in) :: bytes(..)
          type(c_ptr) :: acc_malloc
        end function
        subroutine acc_free(data_dev) bind(c, name='gangway_acc_free')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev
        end subroutine
        subroutine acc_memcpy_to_device(data_dev_dest, data_host_src,   &
     &    bytes) bind(c, name='gangway_f_memcpy_to_device')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest
          type(*), target :: data_host_src(..)
          type(*), intent(in) :: bytes(..)
        end subroutine
        subroutine acc_memcpy_to_device_async(data_dev_dest,            &
     &    data_host_src, bytes, async_arg)                              &
     &    bind(c, name='gangway_f_memcpy_to_device_async')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest
          type(*), target :: data_host_src(..)
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine acc_memcpy_from_device(data_host_dest, data_dev_src, &
     &    bytes) bind(c, name='gangway_f_memcpy_from_device')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), target :: data_host_dest(..)
          type(c_ptr), value :: data_dev_src
          type(*), intent(in) :: bytes(..)
        end subroutine
        subroutine acc_memcpy_from_device_async(data_host_dest,         &
     &    data_dev_src, bytes, async_arg)                               &
     &    bind(c, name='gangway_f_memcpy_from_device_async')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(*), target :: data_host_dest(..)
          type(c_ptr), value :: data_dev_src
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine acc_memcpy_device(data_dev_dest, data_dev_src, bytes)&
     &    bind(c, name='gangway_f_memcpy_device')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest, data_dev_src
          type(*), intent(in) :: bytes(..)
        end subroutine
        subroutine acc_memcpy_device_async(data_dev_dest, data_dev_src, &
     &    bytes, async_arg)                                             &
     &    bind(c, name='gangway_f_memcpy_device_async')
          use, intrinsic :: iso_c_binding, only: c_ptr
          type(c_ptr), value :: data_dev_dest, data_dev_src
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg
        end subroutine
        subroutine acc_memcpy_d2d(data_arg_dest, data_arg_src, bytes,   &
     &    dev_num_dest, dev_num_src)                                    &
     &    bind(c, name='gangway_f_memcpy_d2d')
          type(*), target :: data_arg_dest(..), data_arg_src(..)
          integer(4), value :: dev_num_dest, dev_num_src
          type(*), intent(in) :: bytes(..)
        end subroutine
        subroutine acc_memcpy_d2d_async(data_arg_dest, data_arg_src,    &
     &    bytes, dev_num_dest, dev_num_src, async_arg_src)              &
     &    bind(c, name='gangway_f_memcpy_d2d_async')
          type(*), target :: data_arg_dest(..), data_arg_src(..)
          integer(4), value :: dev_num_dest, dev_num_src
          type(*), intent(in) :: bytes(..)
          integer(4), value :: async_arg_src
        end subroutine
      end interface
