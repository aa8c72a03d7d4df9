// Old C builds cleanly, and PGI's spellings work, with their sections of lower and upper bound.
// flags: -std=gnu89 -Wall -Wextra -Wdeclaration-after-statement -Werror
#include <stdio.h>

#define N 50

static void twice(a, n) float *a; int n; {
  int i;
#pragma acc region for copy(a[1:n - 2]) parallel, vector(32) independent
  for (i = 1; i <= n - 2; i++) a[i] *= 2;
}

int main(void) {
  float a[N], b[N], *p = b;
  int i, bad = 0;
  for (i = 0; i < N; i++) a[i] = (float)i, b[i] = -1;
  twice(a, N);
#pragma acc data region copyin(a) local(p[0:N - 1])
  {
#pragma acc region
    {
#pragma acc for independent
      for (i = 0; i < N; i++) p[i] = a[i] + 1;
    }
#pragma acc update host(p[0:N - 1])
  }
  for (i = 0; i < N; i++) bad += b[i] != (i == N - 1 ? i : 2 * i) + 1;
  puts(bad ? "FAIL" : "PASS");
  return bad != 0;
}
