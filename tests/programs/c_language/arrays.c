// Variable-length arrays, array parameters, members, pointer tables and private sections, in clauses and in kernels.
#include <stdio.h>
#include <stdlib.h>

#define CHECK(test) if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1

struct field { int n; double *values; float weights[4]; };
static double gain = 3;
static int offsets[4] = {1, 2, 3, 4};
#pragma acc declare copyin(gain, offsets)

#pragma acc routine seq
static double amplified(double x, int k) { return gain * x + offsets[k % 4]; }

#pragma acc routine vector
static void fill_row(int m, double rows[][m], int r) {
#pragma acc loop vector
  for (int c = 0; c < m; c++) rows[r][c] = 100 * r + c;
}

static void fill(int n, int m, double a[n][m]) {
#pragma acc parallel loop gang copyout(a)  // launch: threads>1
  for (int r = 0; r < n; r++) fill_row(m, a, r);
}

static int variable_lengths(int n, int m) {
  double a[n][m], (*b)[m] = calloc(n, sizeof *b);
  fill(n, m, a);
#pragma acc parallel loop collapse(2) copy(b[1:n - 2])  // launch: threads>1
  for (int r = 1; r < n - 1; r++)
    for (int c = 0; c < m; c++) b[r][c] = a[r - 1][c] + sizeof a[0];
  CHECK(b[0][0] == 0 && b[1][m - 1] == 9 * m - 1 && b[n - 2][0] == 100 * (n - 3) + 8 * m && b[n - 1][0] == 0);
  free(b);
  return 0;
}

static int members(int n) {
  struct field f = {n, calloc(n, sizeof(double)), {1, 2, 3, 4}}, *p = &f;
#pragma acc enter data copyin(f, f.values[:n])
  gain = 5;
#pragma acc update device(gain)
#pragma acc parallel loop present(p[:1])  // launch: threads>1
  for (int i = 0; i < p->n; i++) p->values[i] = amplified(p->weights[i % 4], i);
#pragma acc exit data copyout(p->values[0:p->n]) delete(f)
  for (int i = 0; i < n; i++) CHECK(f.values[i] == 6 * (i % 4 + 1));
  free(f.values);
  return 0;
}

static int ragged_table(int n, int m) {
  int **rows = malloc(n * sizeof *rows);
  for (int r = 0; r < n; r++) rows[r] = calloc(m, sizeof(int));
#pragma acc parallel loop copy(rows[1:n - 1][2:m - 2])  // launch: threads>1
  for (int r = 1; r < n; r++)
    for (int c = 2; c < m; c++) rows[r][c] += r * c;
  for (int r = 0; r < n; r++) {
    for (int c = 0; c < m; c++) CHECK(rows[r][c] == (c < 2 ? 0 : r * c));
    free(rows[r]);
  }
  free(rows);
  return 0;
}

static int private_sections(int n) {
  int *scratch = NULL, seeds[3] = {5, 6, 7}, window[8], out[50], counts[2][3] = {{1}};
#pragma acc parallel loop gang private(scratch[2:n], window) firstprivate(seeds) reduction(+:counts)
  for (int i = 0; i < 50; i++) {
    for (int k = 2; k < n + 2; k++) scratch[k] = i * k;
    for (int k = 0; k < 8; k++) window[k] = scratch[2 + k] + seeds[k % 3];
    out[i] = window[7] + scratch[n + 1];
    counts[i % 2][i % 3]++;
  }
  for (int i = 0; i < 50; i++) CHECK(out[i] == 9 * i + 6 + i * (n + 1));
  CHECK(counts[0][0] == 10 && counts[1][1] == 9 && counts[1][2] == 8);
  return 0;
}

static int long_doubles(void) {
  long double x[5] = {0, -1.5L, 1e300L, 1e-310L, 1.0L / 0.0L}, y[5], sum = 1;
#pragma acc parallel loop copyin(x) copyout(y) reduction(+:sum)  // warning: long double
  for (int i = 0; i < 5; i++) y[i] = -2 * x[i], sum += i;
  for (int i = 0; i < 5; i++) CHECK(y[i] == -2 * (double)x[i]);
  CHECK(sum == 11);
  return 0;
}

int main(void) {
  if (variable_lengths(9, 37) || members(70) || ragged_table(6, 40) || private_sections(12) || long_doubles()) return 1;
  puts("PASS");
}
