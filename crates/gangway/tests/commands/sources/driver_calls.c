/* Uses the GPU in the way that its argument names. No result depends on a kernel, since the mock runs none. */
#include <assert.h>
#include <openacc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { n = 1000 };

static int *counting(long count) {
  int *values = malloc(count * sizeof *values);
  for (long i = 0; i < count; i++) values[i] = i;
  return values;
}

static void touch(int *values, int queue) {
#pragma acc parallel loop present(values[0:n]) async(queue)
  for (int i = 0; i < n; i++) values[i] += 0 * i;
}

static void round_trip(long count, int queue) {
  int *values = counting(count);
#pragma acc enter data copyin(values[0:count]) async(queue)
  memset(values, 0, count * sizeof *values);
#pragma acc exit data copyout(values[0:count]) async(queue)
#pragma acc wait(queue)
  for (long i = 0; i < count; i++) assert(values[i] == i);
  free(values);
}

static void queues(void) {
  int *from = counting(n), *to = calloc(n, sizeof *to);
#pragma acc enter data copyin(from[0:n]) create(to[0:n]) async(1)
  touch(from, 1);
  acc_wait_async(1, 2);
  acc_memcpy_device_async(acc_deviceptr(to), acc_deviceptr(from), n * sizeof *to, 2);
#pragma acc update self(to[0:n]) async(2)
  assert(to[7] == 0);
  while (!acc_async_test(2)) continue;
  assert(to[7] == 7 && acc_get_cuda_stream(1) != acc_get_cuda_stream(2) && acc_get_current_cuda_context());
}

static void face(void) {
  static int grid[5][8];
#pragma acc enter data create(zero: grid)
  memset(grid, 1, sizeof grid);
#pragma acc update device(grid[0:2][2:1])
#pragma acc update self(grid[1:3][2:2])
  assert(grid[0][0] && grid[1][2] && !grid[1][3] && !grid[3][2] && grid[3][4] && grid[4][2]);
}

static void rows(void) {
  int *row[100];
  for (int k = 0; k < 100; k++) row[k] = counting(n), row[k][0] = k;
#pragma acc enter data copyin(row[0:100][0:9])
  for (int k = 0; k < 100; k++) memset(row[k], 0, n * sizeof **row);
  fputs("updating\n", stderr);
#pragma acc update self(row[0:100][0:9])
  for (int k = 0; k < 100; k++) assert(row[k][0] == k && row[k][8] == 8 && row[k][9] == 0);
}

static void *on_own_gpu(void *number) {
  acc_set_device_num((long)number % 2, acc_device_nvidia);
  int *values = counting(n);
  for (int step = 0; step < 20; step++) {
#pragma acc data copy(values[0:n])
    touch(values, acc_async_sync);
    round_trip(n, (long)number);
  }
  return 0;
}

static void threads(void) {
  pthread_t all[4];
  for (long k = 0; k < 4; k++) pthread_create(&all[k], 0, on_own_gpu, (void *)k);
  for (long k = 0; k < 4; k++) pthread_join(all[k], 0);
}

static void stale(int is_mended) {
  int *values = counting(n);
#pragma acc data copy(values[0:n])
  {
    touch(values, acc_async_sync);
#pragma acc update self(values[0:n])
    values[3] = -1;
#pragma acc update device(values[3:1]) if(is_mended)
    touch(values, acc_async_sync);
  }
}

int main(int argc, char **argv) {
  if (!strcmp(argv[1], "small")) round_trip(n, acc_async_sync);
  if (!strcmp(argv[1], "large")) round_trip(9000001, acc_async_sync);
  if (!strcmp(argv[1], "larger")) round_trip(30000001, acc_async_sync);
  if (!strcmp(argv[1], "queues")) round_trip(n, 1), queues();
  if (!strcmp(argv[1], "face")) face();
  if (!strcmp(argv[1], "rows")) rows();
  if (!strcmp(argv[1], "threads")) threads();
  if (!strcmp(argv[1], "stale")) stale(0);
  if (!strcmp(argv[1], "mended")) stale(1);
  if (!strcmp(argv[1], "huge")) acc_create(malloc(1 << 30), 1 << 30);
}
