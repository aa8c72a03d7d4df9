// After `kernels` the host sees the counters of its loops, as it would with the directives off.
// logs: counters.c:10 device=\w+ gangs=([2-9]|\d\d)
#include <stdio.h>
enum { N = 3000 };
static int x[N], where;

int main(void) {
  int i = -1, sweeps = 0;
#pragma acc kernels
  for (i = 0; i < N; i++) x[i] = i * i;
  int wrong = i != N;
#pragma acc kernels
  for (where = 0; where < N; where++)
    if (x[where] > 50) break;
#pragma acc kernels
  do {
    for (int k = 0; k < N; k++) x[k] /= 4; // launch: gangs>1
    sweeps++;
  } while (x[N - 1] > 0);
  puts(wrong || where != 8 || sweeps != 12 ? "FAIL" : "PASS");
}
