// Every kind of loop and jump means on the device what it means on the host.
#include <assert.h>
#include <stdio.h>

enum { CASES = 41, N = 100 };

static int below(int *budget) { return (*budget)-- > 0; }
static int gcd(int a, int b) { return b ? gcd(b, a % b) : a; }

static long work(int k) {
  long sum = gcd(k, 12);
  int i, limit = k, budget = k % 7, bounds[2] = {0, k % 5 + 3};
  for (i = 0; i < limit; i++) limit -= 2, sum += i;
  sum = sum * 3 + i;
  for (i = 0; i < k; i++) i += i % 2, sum += i;
  for (i = 0; i < bounds[1]; i++) bounds[k % 2]--, sum++;
  for (i = k; i >= 0; i -= 3)
    if (i == 10) break;
  sum = sum * 3 + i;
  for (i = 5; i < 3; i += k - 20) sum = -1;
  for (unsigned u = k; u < 50; u--) sum += u;
  for (unsigned char c = 250; c != 4; c++) sum += c;
  for (int a = 0, b = k; a < b; a++, b--) {
    if (a % 2) continue;
    sum += a * b;
  }
  while (below(&budget)) {
    if (budget == 3) continue;
    sum += budget;
  }
  i = 0;
  do {
    if (++i % 3 == 0) continue;
    sum += i;
  } while (i < k % 9);
  do {
    if (k % 2) break;
    sum += 1000;
  } while (0);
  for (i = 0;; i++) {
    switch ((k + i) % 7) {
      case 0: sum += 1; /* falls through */
      case 1: { int twice = 2 * i; sum += twice; break; }
      default: sum += 3; break;
      case 2: continue;
      case 3 ... 4:
        switch (i) { case 1: sum += 50; }
        if (i > 4) goto done;
    }
    sum *= 2;
  }
done:
  assert(i > 4);
again:
  if (sum % 5) { sum++; goto again; }
  return sum;
}

static int first_limit(int n) { return n; }

int main(void) {
  long got[CASES], hits[N] = {0};
  int i, j, n = N, step = 7, bad = 0;
#pragma acc parallel loop  // launch: threads>1
  for (int k = 0; k < CASES; k++) got[k] = work(k);
  for (int k = 0; k < CASES; k++) bad += got[k] != work(k);

#pragma acc data copy(hits)
  {
#pragma acc parallel loop private(i)  // launch: threads>1
    for (i = n - 1; 0 <= i; i = i - step) hits[i] += 1;
#pragma acc parallel loop  // launch: threads>1
    for (size_t s = n; s > 0; s -= 2) hits[s - 1] += 10;
#pragma acc parallel loop  // launch: threads>1
    for (short s = 0; s != n; ++s) hits[s] += 100;
#pragma acc parallel loop  // launch: threads>1
    for (i = 0; i < n / 8.0; i = 1 + i) hits[i] += 1000;
#pragma acc parallel loop collapse(2) private(i, j)  // launch: threads>1
    for (i = 0; i < first_limit(10); i++) {
      for (j = 0; j < 10; j += step - 4) { hits[10 * i + j] += 10000; }
    }
  }
  for (i = 0; i < N; i++)
    bad += hits[i] != ((N - 1 - i) % 7 == 0) + 10 * (i % 2) + 100 + 1000 * (i < 13) + 10000 * (i % 10 % 3 == 0);
  puts(bad ? "FAIL" : "PASS");
  return bad != 0;
}
