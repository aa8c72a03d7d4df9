// Each gang keeps its own scalars in a loop whose end only the device knows, and later code sees their last values.
// logs: gangs=20000 workers
#include <stdio.h>

enum { n = 20000 };
static int a[n], goes_on[] = {1, 1, 1, 1, 1, 0};

int main(void) {
  int weight = 10, kept = 7;
#pragma acc parallel
  {
    int step = 0, latest;
    while (goes_on[step]) {
      latest = step + 1;
#pragma acc loop gang
      for (int i = 0; i < n; i++) a[i] += latest * weight;
      step++, weight++;
      if (step > 9) kept = 0;
    }
#pragma acc loop gang
    for (int i = 0; i < n; i++) a[i] += 1000 * step + 10000 * latest + 100000 * kept;
  }
  int wrong = weight != 10;
  for (int i = 0; i < n; i++) wrong += a[i] != 755190;
  puts(wrong ? "FAIL" : "PASS");
}
