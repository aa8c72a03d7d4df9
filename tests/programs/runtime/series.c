// Constructs that follow one another are not waited for one by one, and repeat as graphs. The results cannot tell.
#include <stdio.h>
enum { N = 1000, STEPS = 120 };
static long a[N], b[N];

static void mix(int by) {
#pragma acc parallel loop present(a, b) // launch: threads>1
  for (int i = 0; i < N; i++) b[i] = (a[(i + 1) % N] + by) % 1009;
#pragma acc parallel loop present(a, b)
  for (int i = 0; i < N; i++) a[i] += b[N - 1 - i];
}

static void mix_on_host(long *a, int by) {
  long b[N];
  for (int i = 0; i < N; i++) b[i] = (a[(i + 1) % N] + by) % 1009;
  for (int i = 0; i < N; i++) a[i] += b[N - 1 - i];
}

int main(void) {
  static long wanted[N];
  long seen = 0, wanted_seen = 0;
#pragma acc data copy(a) create(b)
  for (int step = 0;; step++) {
    mix(step < STEPS - 7 ? 3 : step);
    if (step == STEPS) break;
    if (step != 100) continue;
    // Another queue must not overtake those before it, and the host reads what this one finds.
#pragma acc parallel loop async(1)
    for (int i = 0; i < N; i++) a[i] += i;
#pragma acc parallel loop wait(1) reduction(+ : seen)
    for (int i = 0; i < N; i++) seen += a[i];
    mix(seen % 17);
  }
  for (int step = 0; step <= STEPS; step++) {
    mix_on_host(wanted, step < STEPS - 7 ? 3 : step);
    if (step != 100) continue;
    for (int i = 0; i < N; i++) wanted_seen += wanted[i] += i;
    mix_on_host(wanted, wanted_seen % 17);
  }
  int wrong = seen != wanted_seen;
  for (int i = 0; i < N; i++) wrong |= a[i] != wanted[i];
  puts(wrong ? "FAIL" : "PASS");
}
