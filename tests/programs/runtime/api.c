// The routines for devices, present data, device memory and queues.
// devices: emu
// env: GANGWAY_EMU_DEVICES=2 GANGWAY_EMU_MEMORY=64M GANGWAY_CHECK=all
#include <assert.h>
#include <openacc.h>
#include <stdio.h>
#include <string.h>

enum { n = 300 };
static int a[n], b[n];

static void add(int *values, int amount, int queue) {
#pragma acc parallel loop present(values[0:n]) async(queue)
  for (int i = 0; i < n; i++) values[i] += amount;
}

static void devices(void) {
  acc_device_t type = acc_get_device_type();
  assert(type == acc_device_emu && acc_get_num_devices(acc_device_not_host) == 2 && !acc_get_num_devices(acc_device_radeon));
  assert(acc_get_property(1, type, acc_property_memory) == 64 << 20 && acc_on_device(acc_device_host));
  assert(strstr(acc_get_property_string(0, type, acc_property_name), "GPU"));
  acc_copyin(a, sizeof a);
  add(a, 5, acc_async_sync);
  acc_set_device_num(1, type);
  assert(acc_get_device_num(type) == 1 && !acc_is_present(a, sizeof a));
  acc_create(b, sizeof b);
  acc_memcpy_d2d(b, a, sizeof a, 1, 0);
  acc_copyout(b, sizeof b);
  assert(b[n - 1] == 5 && a[0] == 0);
  acc_shutdown_device(0, type);
  acc_init_device(0, type);
  acc_set_device_num(0, type);
  assert(!acc_is_present(a, sizeof a));
}

static void counts(void) {
  int *on_device = acc_copyin(a, sizeof a);
  assert(acc_create(a + 10, 4) == on_device + 10 && acc_hostptr(on_device + 3) == a + 3);
  add(a, 1, acc_async_sync);
  acc_copyout(a, sizeof a);
  assert(a[0] == 0 && acc_is_present(a, sizeof a));
  acc_update_self(a + 1, sizeof *a);
  a[2] = 9;
  acc_update_device(a + 2, sizeof *a);
  acc_copyin(a, sizeof a);
  acc_copyout_finalize(a, sizeof a);
  assert(a[0] == 1 && a[2] == 9 && !acc_deviceptr(a));
}

static void memory(void) {
  size_t before = acc_get_property(0, acc_device_current, acc_property_free_memory);
  int *block = acc_malloc(2 * sizeof a);
  assert(acc_get_property(0, acc_device_current, acc_property_free_memory) <= before - 2 * sizeof a);
  assert(!acc_malloc(65 << 20) && !acc_malloc(0));
  acc_memcpy_to_device(block, a, sizeof a);
  acc_memcpy_device(block + n, block, sizeof a);
  acc_map_data(b, block + n, sizeof b);
  add(b, 10, acc_async_sync);
  acc_unmap_data(b);
  acc_memcpy_from_device(b, block + n, sizeof b);
  assert(b[2] == 19);
  acc_free(block);
  // The pool gives up its idle blocks before it fails.
  for (int megabytes = 10; megabytes <= 60; megabytes += 10) assert(block = acc_malloc(megabytes << 20)), acc_free(block);
}

static void pointers(void) {
  struct { int *values; } holder = {a};
  int *seen, *on_device = acc_copyin(a, sizeof a);
  void *device_holder = acc_copyin(&holder, sizeof holder);
  acc_attach(&holder.values), acc_attach(&holder.values), acc_detach(&holder.values);
  acc_memcpy_from_device(&seen, device_holder, sizeof seen);
  assert(seen == on_device);
  acc_detach_finalize(&holder.values);
  acc_memcpy_from_device(&seen, device_holder, sizeof seen);
  assert(seen == a);
  acc_delete(&holder, sizeof holder), acc_delete_finalize(a, sizeof a);
}

static void queues(void) {
  acc_set_default_async(4);
  acc_copyin_async(a, sizeof a, acc_async_noval);
  add(a, 100, 4);
  acc_wait_async(4, 5);
  acc_copyout_async(a, sizeof a, 5);
  assert(a[0] == 1 && acc_get_default_async() == 4 && acc_async_test(6));
  assert(acc_wait_any(2, (int[]){acc_async_sync, 5}) == 1);
  assert(a[0] == 101 && acc_async_test_all());
}

int main(void) {
  devices(), counts(), memory(), pointers(), queues();
  puts("PASS");
}
