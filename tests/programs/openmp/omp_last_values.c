// What is left after triangular and collapsed loops, and in a thread's part of a reduction.
#include <omp.h>
#include <stdio.h>

static int wrong;
static void expect(const char *what, int got, int wanted) {
  if (got != wanted) wrong = printf("%s: %d, not %d\n", what, got, wanted);
}

static void empty_last_rows(int n, int short_by) {
  int last = -1, wanted = -1;
#pragma omp target teams distribute parallel for collapse(2) lastprivate(last) map(tofrom: last)  // launch: threads>1
  for (int i = 0; i < n; i++)
    for (int j = i + short_by; j < n; j++) last = 1000 * i + j;
  for (int i = 0; i < n; i++)
    for (int j = i + short_by; j < n; j++) wanted = 1000 * i + j;
  expect("triangle", last, wanted);

  last = wanted = -1;
#pragma omp target teams distribute parallel for collapse(3) lastprivate(last) map(tofrom: last)
  for (int i = n; i > 0; i -= 2)
    for (int j = 0; j < 3; j++)
      for (int k = short_by; k < i; k++) last = 10000 * i + 1000 * j + k;
  for (int i = n; i > 0; i -= 2)
    for (int j = 0; j < 3; j++)
      for (int k = short_by; k < i; k++) wanted = 10000 * i + 1000 * j + k;
  expect("prism", last, wanted);
}

static void indices(int rows) {
  int a[5][7], ends[2];
#pragma omp target map(from: a, ends)
  {
    int i = -1, j = -1;
#pragma omp simd collapse(2)
    for (i = 0; i < rows; i++)
      for (j = 1; j < 7; j += 2) a[i][j] = i + j;
    ends[0] = i;
    ends[1] = j;
  }
  expect("outer index", ends[0], rows);
  expect("inner index", ends[1], 7);
}

static void own_parts(void) {
  int sums[6] = {1, 1, 1, 1, 1, 1}, seen[8], threads;
#pragma omp target parallel num_threads(8) reduction(+: sums[2:3]) map(from: seen, threads)
  {
    int me = omp_get_thread_num();
    sums[3] += me + 1;
#pragma omp barrier
    seen[me] = sums[3];
    sums[4] += 2;
    if (me == 0) threads = omp_get_num_threads();
  }
  for (int t = 0; t < threads; t++) expect("own part", seen[t], t + 1);
  expect("untouched", sums[2], 1);
  expect("first total", sums[3], 1 + threads * (threads + 1) / 2);
  expect("second total", sums[4], 1 + 2 * threads);
}

int main(void) {
  for (int short_by = 0; short_by < 42; short_by += 3) empty_last_rows(40, short_by);
  indices(5);
  own_parts();
  puts(wrong ? "FAIL" : "PASS");
}
