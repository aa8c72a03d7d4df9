// Right constructs of several kinds agree with the CPU. The first message is for the one that does not.
// flags: -gpu=autocompare
// devices: emu
// env: GANGWAY_CHECK=none
// warns: (?s)^(?:(?!warning).)*warning: \S*autocompare.c:46: `sums` differs.*element offset \d+: \d+ on the GPU, \d+ on the CPU
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { n = 500 };

int main(void) {
  static int sums[n];
  double total = 0, *rows[3], *raw = acc_malloc(n * sizeof *raw), weights[2] = {0.1, 0.3};
  struct { int count; double *values; } holder = {n, calloc(n, sizeof(double))};
  for (int j = 0; j < 3; j++) rows[j] = calloc(n, sizeof(double));

#pragma acc data copy(rows[0:3][0:n], holder, holder.values[0:n])
  {
#pragma acc parallel loop deviceptr(raw) firstprivate(weights) async
    for (int i = 0; i < n; i++) raw[i] = weights[i % 2] * i;
#pragma acc parallel loop collapse(2) deviceptr(raw) present(rows[0:3][0:n]) wait
    for (int j = 0; j < 3; j++)
      for (int i = 0; i < n; i++) rows[j][i] += raw[i] + j;
#pragma acc parallel loop reduction(+: total) present(rows[0:3][0:n])
    for (int i = 0; i < n; i++) {
      holder.values[i] += rows[2][i];
      total += rows[1][i] / 3;
    }
  }
  if (holder.values[10] != 3 || rows[0][10] != 1 || total < 8000 || total > 9000) return 1;

  double *stored[2];
#pragma acc data create(stored)
  {
#pragma acc parallel loop deviceptr(raw)
    for (int j = 0; j < 2; j++) stored[j] = raw + 100 * j;
#pragma acc parallel loop
    for (int i = 0; i < 100; i++) stored[1][i] += stored[0][i];
  }
  acc_memcpy_from_device(&total, raw + 110, sizeof total);
  if (total < 11.9 || total > 12.1) return 1;

  for (int i = 0; i < n; i++) sums[i] = 1;
  // The iterations are not independent.
#pragma acc parallel loop
  for (int i = 1; i < n; i++) sums[i] += sums[i - 1];
  puts("PASS");
}
