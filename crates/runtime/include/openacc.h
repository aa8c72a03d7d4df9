/* OpenACC 3.3's runtime routines, as Gangway provides them. */
#ifndef GANGWAY_OPENACC_H
#define GANGWAY_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum acc_device_t {
  acc_device_current = -1,
  acc_device_none = 0,
  acc_device_default = 1,
  acc_device_host = 2,
  acc_device_not_host = 4,
  acc_device_nvidia = 5,
  acc_device_radeon = 8,
  acc_device_multicore = 16,
  acc_device_emu = 17
} acc_device_t;

typedef enum acc_device_property_t {
  acc_property_memory = 1,
  acc_property_free_memory = 2,
  acc_property_shared_memory_support = 3,
  acc_property_name = 0x10001,
  acc_property_vendor = 0x10002,
  acc_property_driver = 0x10003
} acc_device_property_t;

typedef enum acc_async_t { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 } acc_async_t;

/* GCC's libgomp defines the standard names too, and the link order would choose between the two libraries. */
#define GANGWAY_SYMBOL(name) __asm__("gangway_" #name)

/* Devices. */
int acc_get_num_devices(acc_device_t dev_type) GANGWAY_SYMBOL(acc_get_num_devices);
void acc_set_device_type(acc_device_t dev_type) GANGWAY_SYMBOL(acc_set_device_type);
acc_device_t acc_get_device_type(void) GANGWAY_SYMBOL(acc_get_device_type);
void acc_set_device_num(int dev_num, acc_device_t dev_type) GANGWAY_SYMBOL(acc_set_device_num);
int acc_get_device_num(acc_device_t dev_type) GANGWAY_SYMBOL(acc_get_device_num);
size_t acc_get_property(int dev_num, acc_device_t dev_type, acc_device_property_t property)
    GANGWAY_SYMBOL(acc_get_property);
const char *acc_get_property_string(int dev_num, acc_device_t dev_type, acc_device_property_t property)
    GANGWAY_SYMBOL(acc_get_property_string);
void acc_init(acc_device_t dev_type) GANGWAY_SYMBOL(acc_init);
void acc_init_device(int dev_num, acc_device_t dev_type) GANGWAY_SYMBOL(acc_init_device);
void acc_shutdown(acc_device_t dev_type) GANGWAY_SYMBOL(acc_shutdown);
void acc_shutdown_device(int dev_num, acc_device_t dev_type) GANGWAY_SYMBOL(acc_shutdown_device);
int acc_on_device(acc_device_t dev_type) GANGWAY_SYMBOL(acc_on_device);

/* Queues. */
int acc_async_test(int wait_arg) GANGWAY_SYMBOL(acc_async_test);
int acc_async_test_device(int wait_arg, int dev_num) GANGWAY_SYMBOL(acc_async_test_device);
int acc_async_test_all(void) GANGWAY_SYMBOL(acc_async_test_all);
int acc_async_test_all_device(int dev_num) GANGWAY_SYMBOL(acc_async_test_all_device);
void acc_wait(int wait_arg) GANGWAY_SYMBOL(acc_wait);
void acc_wait_device(int wait_arg, int dev_num) GANGWAY_SYMBOL(acc_wait_device);
void acc_wait_all(void) GANGWAY_SYMBOL(acc_wait_all);
void acc_wait_all_device(int dev_num) GANGWAY_SYMBOL(acc_wait_all_device);
void acc_wait_async(int wait_arg, int async_arg) GANGWAY_SYMBOL(acc_wait_async);
void acc_wait_device_async(int wait_arg, int async_arg, int dev_num) GANGWAY_SYMBOL(acc_wait_device_async);
void acc_wait_all_async(int async_arg) GANGWAY_SYMBOL(acc_wait_all_async);
void acc_wait_all_device_async(int async_arg, int dev_num) GANGWAY_SYMBOL(acc_wait_all_device_async);
int acc_wait_any(int count, const int wait_arg[]) GANGWAY_SYMBOL(acc_wait_any);
int acc_wait_any_device(int count, const int wait_arg[], int dev_num) GANGWAY_SYMBOL(acc_wait_any_device);
int acc_get_default_async(void) GANGWAY_SYMBOL(acc_get_default_async);
void acc_set_default_async(int async_arg) GANGWAY_SYMBOL(acc_set_default_async);

/* Present data. */
void *acc_copyin(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_copyin);
void *acc_create(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_create);
void acc_copyout(void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_copyout);
void acc_copyout_finalize(void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_copyout_finalize);
void acc_delete(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_delete);
void acc_delete_finalize(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_delete_finalize);
void acc_update_device(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_update_device);
void acc_update_self(void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_update_self);
void acc_copyin_async(const void *data_arg, size_t bytes, int async_arg) GANGWAY_SYMBOL(acc_copyin_async);
void acc_create_async(const void *data_arg, size_t bytes, int async_arg) GANGWAY_SYMBOL(acc_create_async);
void acc_copyout_async(void *data_arg, size_t bytes, int async_arg) GANGWAY_SYMBOL(acc_copyout_async);
void acc_copyout_finalize_async(void *data_arg, size_t bytes, int async_arg) GANGWAY_SYMBOL(acc_copyout_finalize_async);
void acc_delete_async(const void *data_arg, size_t bytes, int async_arg) GANGWAY_SYMBOL(acc_delete_async);
void acc_delete_finalize_async(const void *data_arg, size_t bytes, int async_arg)
    GANGWAY_SYMBOL(acc_delete_finalize_async);
void acc_update_device_async(const void *data_arg, size_t bytes, int async_arg) GANGWAY_SYMBOL(acc_update_device_async);
void acc_update_self_async(void *data_arg, size_t bytes, int async_arg) GANGWAY_SYMBOL(acc_update_self_async);
void acc_map_data(const void *data_arg, void *data_dev, size_t bytes) GANGWAY_SYMBOL(acc_map_data);
void acc_unmap_data(const void *data_arg) GANGWAY_SYMBOL(acc_unmap_data);
void *acc_deviceptr(const void *data_arg) GANGWAY_SYMBOL(acc_deviceptr);
void *acc_hostptr(const void *data_dev) GANGWAY_SYMBOL(acc_hostptr);
int acc_is_present(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_is_present);

/* Pointers in present data. `ptr_addr` is the address of a pointer of any type. */
void acc_attach(const void *ptr_addr) GANGWAY_SYMBOL(acc_attach);
void acc_detach(const void *ptr_addr) GANGWAY_SYMBOL(acc_detach);
void acc_detach_finalize(const void *ptr_addr) GANGWAY_SYMBOL(acc_detach_finalize);
void acc_attach_async(const void *ptr_addr, int async_arg) GANGWAY_SYMBOL(acc_attach_async);
void acc_detach_async(const void *ptr_addr, int async_arg) GANGWAY_SYMBOL(acc_detach_async);
void acc_detach_finalize_async(const void *ptr_addr, int async_arg) GANGWAY_SYMBOL(acc_detach_finalize_async);

/* Device memory. */
void *acc_malloc(size_t bytes) GANGWAY_SYMBOL(acc_malloc);
void acc_free(void *data_dev) GANGWAY_SYMBOL(acc_free);
void acc_memcpy_to_device(void *data_dev_dest, const void *data_host_src, size_t bytes)
    GANGWAY_SYMBOL(acc_memcpy_to_device);
void acc_memcpy_from_device(void *data_host_dest, const void *data_dev_src, size_t bytes)
    GANGWAY_SYMBOL(acc_memcpy_from_device);
void acc_memcpy_device(void *data_dev_dest, const void *data_dev_src, size_t bytes) GANGWAY_SYMBOL(acc_memcpy_device);
void acc_memcpy_d2d(void *data_arg_dest, const void *data_arg_src, size_t bytes, int dev_num_dest, int dev_num_src)
    GANGWAY_SYMBOL(acc_memcpy_d2d);
void acc_memcpy_to_device_async(void *data_dev_dest, const void *data_host_src, size_t bytes, int async_arg)
    GANGWAY_SYMBOL(acc_memcpy_to_device_async);
void acc_memcpy_from_device_async(void *data_host_dest, const void *data_dev_src, size_t bytes, int async_arg)
    GANGWAY_SYMBOL(acc_memcpy_from_device_async);
void acc_memcpy_device_async(void *data_dev_dest, const void *data_dev_src, size_t bytes, int async_arg)
    GANGWAY_SYMBOL(acc_memcpy_device_async);
void acc_memcpy_d2d_async(void *data_arg_dest, const void *data_arg_src, size_t bytes, int dev_num_dest,
                          int dev_num_src, int async_arg_src) GANGWAY_SYMBOL(acc_memcpy_d2d_async);

/* CUDA's handles. They are null on other devices. */
void *acc_get_current_cuda_device(void) GANGWAY_SYMBOL(acc_get_current_cuda_device);
void *acc_get_current_cuda_context(void) GANGWAY_SYMBOL(acc_get_current_cuda_context);
void *acc_get_cuda_stream(int async_arg) GANGWAY_SYMBOL(acc_get_cuda_stream);
void acc_set_cuda_stream(int async_arg, void *stream) GANGWAY_SYMBOL(acc_set_cuda_stream);

/* Names from older versions of OpenACC. */
void acc_async_wait(int wait_arg) GANGWAY_SYMBOL(acc_async_wait);
void acc_async_wait_all(void) GANGWAY_SYMBOL(acc_async_wait_all);
void *acc_pcopyin(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_pcopyin);
void *acc_present_or_copyin(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_present_or_copyin);
void *acc_pcreate(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_pcreate);
void *acc_present_or_create(const void *data_arg, size_t bytes) GANGWAY_SYMBOL(acc_present_or_create);

#ifdef __cplusplus
}
#endif

#endif
