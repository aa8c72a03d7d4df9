// Reductions of a struct with an array in it, and of parts of arrays whose other parts are used too.
// parallel: all
#include <stdio.h>

enum { n = 6400 };
struct counts { int by_class[64], all; };

static void any_equal(int *found, int used) {
#pragma acc parallel loop reduction(||: found[0:64])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < used; j++) found[j] = found[j] || i == j;
}

static void halves(double *both) {
#pragma acc parallel loop reduction(+: both[0:64]) reduction(max: both[64:64])
  for (int i = 0; i < n; i++) {
    both[i % 64] += 1;
    if (i > both[64 + i % 64]) both[64 + i % 64] = i;
  }
}

int main(void) {
  struct counts counts = {0};
#pragma acc parallel loop reduction(+: counts)
  for (int i = 0; i < n; i++) counts.by_class[i % 64]++, counts.all++;
  if (counts.by_class[7] != n / 64 || counts.all != n) return puts("struct");

  // With so many iterations a thread would take several at once, and they update one element.
#pragma acc parallel loop reduction(+: counts)
  for (int i = 0; i < 8 * n; i++) counts.by_class[i % 2]++;
  if (counts.by_class[1] != n / 64 + 4 * n) return puts("struct, many times");

  double table[6] = {2, 3, 4};
#pragma acc parallel loop gang reduction(+: table[3:3])
  for (int i = 0; i < n / 64; i++) {
#pragma acc loop vector reduction(+: table[3:3])
    for (int j = 0; j < 96; j++) table[3 + j % 3] += table[j % 3];
    table[3] += 1;
  }
  if (table[0] != 2 || table[3] != n + n / 64 || table[5] != 4 * n / 2) return puts("a section that reads another");

  double both[128] = {0};
  halves(both);
  if (both[7] != n / 64 || both[127] != n - 1) return puts("two sections");

  int found[64] = {0};
  any_equal(found, 8);
  if (!found[7] || found[8]) return puts("a section larger than its use");
  puts("PASS");
}
