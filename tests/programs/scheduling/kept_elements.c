// An element that a sequential loop updates stays in a register, unless something else in the loop reaches it.
#include <stdio.h>
#include <stdlib.h>
enum { N = 9001, DEPTH = 6 };

static void gather(int n, int depth, int *sums, const int *values) {
#pragma acc parallel loop present(sums[0:n], values[0:n * DEPTH]) // remark: keeps `sums\[i\]` in registers
  for (int i = 0; i < n; i++)
#pragma acc loop seq
    for (int k = 0; k < depth + i % 2 * depth; k++) sums[i] += values[k * n + i];
}

// The second element is the first in one round, and rows with no rounds have no element at all.
static void meet(int n, int depth, int (*rows)[DEPTH], const int *at) {
#pragma acc parallel loop copy(rows[0:n]) copyin(at[0:n])
  for (int i = 0; i < n; i++) {
    int place = at[i];
#pragma acc loop seq
    for (int k = 0; k < (place < DEPTH ? depth : 0); k++) rows[i][place] += rows[i][k];
  }
}

static void by_address(int n, int *sums) {
#pragma acc parallel loop copy(sums[0:n])
  for (int i = 0; i < n; i++)
#pragma acc loop seq
    for (int k = 0; k < DEPTH; k++) sums[i] += &sums[i] == &sums[k] ? 100 : 1;
}

int main(void) {
  int *values = malloc(N * DEPTH * sizeof *values), *sums = calloc(N, sizeof *sums), wrong = 0;
  for (int i = 0; i < N * DEPTH; i++) values[i] = 1;
#pragma acc data copy(sums[0:N], values[0:N * DEPTH])
  {
    gather(N, 3, sums, values);
    gather(N, 0, sums, values);
    gather(N, 2, values + N, values);
  }
  for (int i = 0; i < N; i++) wrong += sums[i] != (i % 2 ? 6 : 3) || values[N + i] != (i % 2 ? 6 : 4);

  for (int i = 0; i < N * DEPTH; i++) values[i] = 1;
  for (int i = 0; i < N; i++) sums[i] = i % 3 ? 2 : 1 << 28;
  meet(N, DEPTH, (int (*)[DEPTH])values, sums);
  for (int i = 0; i < N; i++) wrong += values[i * DEPTH + 2] != (i % 3 ? 9 : 1);

  for (int i = 0; i < N; i++) sums[i] = 0;
  by_address(N, sums);
  for (int i = 0; i < N; i++) wrong += sums[i] != DEPTH + (i < DEPTH ? 99 : 0);
  puts(wrong ? "FAIL" : "PASS");
}
