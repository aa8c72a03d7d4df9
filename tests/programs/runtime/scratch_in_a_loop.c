// Each launch of a loop inside one construct reuses the private arrays and partial results of the launch before.
// env: GANGWAY_EMU_MEMORY=4M
#include <stdio.h>

enum { n = 64, steps = 300 };

int main(int argc, char **argv) {
  int width = 1500 * argc;
  long a[n] = {0}, total = 0;
#pragma acc kernels copy(a, total)
  for (int step = 0; step < steps; step++) {
#pragma acc loop independent reduction(+: total)
    for (int i = 0; i < n; i++) {
      long own[width];
      own[(i * step) % width] = a[i] + 1;
      own[(i * step + 7) % width] = i;
      a[i] = own[(i * step + width) % width];
      total += a[i];
    }
  }
  int is_right = a[5] == steps && total == n * steps * (steps + 1) / 2;
  puts(is_right ? "PASS" : "FAIL");
}
