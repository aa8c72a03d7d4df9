// Mappers, variants, metadirectives, device numbers and deferred tasks.
// env: GANGWAY_EMU_DEVICES=2
// devices: emu nvidia
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static int bad;
#define EXPECT(truth) (void)((truth) || (printf("line %d\n", __LINE__), bad++))

typedef struct { int n, *in, *out; } pair;
#pragma omp declare mapper(pair p) map(to : p, p.in[0:p.n]) map(from : p.out[0:p.n])
#pragma omp declare mapper(input : pair p) map(p.in[0:p.n])

static int on_device(void) { return 1; }
static int in_team(void) { return 2; }
#pragma omp declare variant(on_device) match(construct = {target})
#pragma omp declare variant(in_team) match(construct = {parallel})
static int where(void) { return 0; }

static int *table, count = 3;
#pragma omp declare target(table, count)
static int entry(int i) { return table[i] + count; }

static void mappers(void) {
  int in[4] = {1, 2, 3, 4}, out[4];
  pair p = {4, in, out};
#pragma omp target
  for (int i = 0; i < p.n; i++) p.out[i] = p.in[i] * 2;
  EXPECT(out[3] == 8);
#pragma omp target enter data map(mapper(input), to : p)
  EXPECT(omp_target_is_present(in, 0) && !omp_target_is_present(out, 0));
  in[0] = in[1] = in[3] = 0;
#pragma omp target update from(in[1 : 2 : 2])
  EXPECT(in[0] == 0 && in[1] == 2 && in[3] == 4);
#pragma omp target exit data map(mapper(input), delete : p)
  EXPECT(!omp_target_is_present(in, 0));
}

static void choices(void) {
  int seen[2], a[500];
#pragma omp target map(from : seen)
  {
    seen[0] = where();
#pragma omp parallel
    seen[1] = where();
  }
#pragma omp target map(from : a) // launch: threads>1
#pragma omp metadirective when(device = {kind(host)} : simd) when(device = {arch("nvptx")} : teams distribute parallel for)
  for (int i = 0; i < 500; i++) a[i] = i;
  EXPECT(where() == 0 && seen[0] == 1 && seen[1] == 2 && a[499] == 499);
}

static void devices(void) {
  int last = omp_get_num_devices() - 1, number = -1, got = 0, grid[3][4] = {{0}, {0, 5, 6}, {0, 7, 8}}, block[2][2];
#pragma omp target device(last) map(from : number)
  number = omp_get_device_num(), table = malloc(2 * sizeof *table), table[1] = 40;
  count = 4;
#pragma omp target update to(count) device(last)
#pragma omp target exit data map(delete : count) device(last)
#pragma omp target device(last) map(from : got)
  got = entry(1);
  EXPECT(number == last && got == 44 && !table && omp_get_default_device() == 0);

  int host = omp_get_initial_device(), *copy = omp_target_alloc(sizeof block, last);
  size_t volume[] = {2, 2}, none[] = {0, 0}, corner[] = {1, 1}, whole[] = {3, 4};
  omp_target_memcpy_rect(copy, grid, sizeof(int), 2, volume, none, corner, volume, whole, last, host);
  int *second = NULL;
#pragma omp target device(last) is_device_ptr(copy) map(from : second)
  second = copy + 1;
  EXPECT(second == copy + 1);
  omp_target_memcpy(block, copy, sizeof block, 0, 0, host, last);
  omp_target_free(copy, last);
  EXPECT(block[0][0] == 5 && block[1][1] == 8);
}

// The emulator holds queued work back until something waits for it.
static void tasks(void) {
  int x = 1, seen = 0;
#pragma omp target enter data map(to : x) nowait depend(out : x)
#pragma omp target map(x) nowait depend(inout : x)
  x *= 5;
#pragma omp target exit data map(from : x) nowait depend(inout : x)
#pragma omp task shared(x, seen) depend(in : x)
  seen = x;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : x)
    x += 1;
#pragma omp target map(x) nowait depend(inout : x)
    x *= 2;
  }
#pragma omp target map(x) nowait
  x += 100;
#pragma omp taskwait
  EXPECT(seen == 5 && x == 112);
#pragma omp target data map(x)
  {
#pragma omp target map(x) nowait
    x = 7;
  }
#pragma omp taskwait
  EXPECT(x == 7);
}

int main(void) {
  mappers(), choices(), devices(), tasks();
  puts(bad ? "FAIL" : "PASS");
  return bad;
}
