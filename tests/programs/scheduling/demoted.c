// A gang loop that must run in order runs once, and not once in each gang.
#include <stdio.h>
enum { N = 300 };
static int a[N], b[N][N];

int main(int argc, char **argv) {
  int carried = 1, count = 0, any = 0;
#pragma acc parallel loop num_gangs(7) reduction(+ : count) // launch: gangs=1
  for (int i = 0; i < N; i++) { // warning: carried-scalar
    carried = (3 * carried + 1) % 1000;
    a[i] += carried;
    count++;
  }
  int wrong = a[0] != 4 || a[2] != 40 || count != N;

#pragma acc parallel loop // launch: gangs=1 vector>1
  for (int i = 0; i < N; i++) { // warning: exit-from-parallel-loop
    if (i == argc + 4) break;
    a[i]++;
#pragma acc loop
    for (int j = 0; j < N; j++) b[i][j] += a[i];
  }
  wrong |= a[0] != 5 || b[2][N - 1] != 41 || b[5][0] != 0;

  // An update that the compiler folds away leaves the others a reduction.
#pragma acc parallel loop // launch: gangs>1
  for (int i = 0; i < N; i++) {
    any = any || a[i] == 41;
    any = any || 0;
  }
  puts(wrong || !any ? "FAIL" : "PASS");
}
