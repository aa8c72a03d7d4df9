// A large array that the host has only read comes back whole, and what lies beside the section stays.
#include <stdio.h>
#include <stdlib.h>

enum { n = 5000000, edge = 1001 };

int main(void) {
  long *a = calloc(n, sizeof *a), wrong = 0;
  a[edge - 1] = a[n / 2] = a[n - edge] = -1;
#pragma acc parallel loop copy(a[edge:n - 2 * edge])
  for (int i = edge; i < n - edge; i += 100) a[i] += i;
  for (int i = 0; i < n; i++) {
    long before = i == edge - 1 || i == n / 2 || i == n - edge ? -1 : 0;
    wrong += a[i] != before + (i >= edge && i < n - edge && (i - edge) % 100 == 0 ? i : 0);
  }
  puts(wrong ? "FAIL" : "PASS");
}
