// Large loops take several iterations in each thread, with their loads first. The sizes leave a part of a tile over.
#include <stdio.h>
#include <stdlib.h>
enum { ROWS = 803, COLUMNS = 877, CELLS = ROWS * COLUMNS };

static int wrong;
static void expect(const char *what, long found, long wanted) {
  if (found != wanted && !wrong++) printf("%s: %ld, not %ld\n", what, found, wanted);
}

static void neighbours(int rows, int columns, int **from, int **to) {
#pragma acc parallel loop collapse(2) copyin(from[0:rows][0:columns]) copy(to[0:rows][0:columns]) // launch: gangs=689
  //^ remark: takes 4 iterations of `j` at once
  for (int j = rows - 2; j > 0; j--)
    for (int i = 0; i < columns; i++) to[j][i] += from[j - 1][i] - 2 * from[j + 1][i];
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < columns; i++)
      expect("neighbours", to[j][i], j == 0 || j == rows - 1 ? 1 : 1 + from[j - 1][i] - 2 * from[j + 1][i]);
}

// What the mask guards must not be loaded where it fails.
static void masked(int n, const int *at, const int *values) {
  long sum = 0, wanted = 0;
  int most = 0;
#pragma acc parallel loop copyin(at[0:n], values[0:n]) reduction(+ : sum) reduction(max : most) // remark: takes 4 iterations
  for (int i = 0; i < n; i++) {
    if (at[i] < n) sum += values[at[i]];
    if (values[i] > most) most = values[i];
  }
  for (int i = 0; i < n; i++) wanted += at[i] < n ? values[at[i]] : 0;
  expect("masked sum", sum, wanted);
  expect("maximum", most, 996);
}

// The sum passes through a temporary, so its steps must not be interleaved.
static void roundabout(int n, const int *values) {
  long sum = 0, wanted = 0;
#pragma acc parallel loop copyin(values[0:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    long before = sum;
    if (values[i] % 2) before += values[i];
    sum = before + 1;
  }
  for (int i = 0; i < n; i++) wanted += 1 + values[i] % 2 * values[i];
  expect("roundabout sum", sum, wanted);
}

// Both names reach one array, so the second load must follow the store.
static void aliased(int n, int *one, int *other, int *result) {
#pragma acc parallel loop copy(one[0:n]) present(other[0:n]) copyout(result[0:n]) // launch: gangs=688
  for (unsigned i = 0; i < n; i++) {
    one[i] = one[i] / 3 + i;
    result[i] = other[i];
  }
  for (int i = 0; i < n; i++) expect("aliased", result[i], one[i]);
}

int main(void) {
  static int values[CELLS], at[CELLS], ones[CELLS], result[CELLS];
  int *from[ROWS], *to[ROWS];
  for (int i = 0; i < CELLS; i++) values[i] = i * 31 % 997, at[i] = i % 5 ? CELLS - 1 - i : 1 << 30, ones[i] = 1;
  for (int j = 0; j < ROWS; j++) from[j] = values + j * COLUMNS, to[j] = ones + j * COLUMNS;
  neighbours(ROWS, COLUMNS, from, to);
  masked(CELLS, at, values);
  roundabout(CELLS, values);
  aliased(CELLS, values, values, result);
  puts(wrong ? "FAIL" : "PASS");
}
