// Many short rows get a quarter of a warp or a thread each, and few or long ones a whole warp.
#include <stdio.h>
#include <stdlib.h>
enum { MANY = 34003, FEW = 90 };

static int wrong;
static void expect(const char *what, long found, long wanted) {
  if (found != wanted && !wrong++) printf("%s: %ld, not %ld\n", what, found, wanted);
}

static long row_sum(const int *first, const int *value, int row) {
  long sum = 0;
  for (int k = first[row]; k < first[row + 1]; k++) sum += value[k];
  return sum;
}

// The rows of one warp end at different times, and then all its threads join in the total.
static void many(int n, const int *first, const int *value, long *y) {
  long total = 0, wanted = 0;
#pragma acc parallel loop copyin(first[0:n + 1], value[0:first[n]]) copyout(y[0:n]) reduction(+: total) // launch: workers=16 vector=8
  for (int i = 0; i < n; i++) { // remark: many short rows
    long sum = 0;
#pragma acc loop reduction(+: sum)
    for (int k = first[i]; k < first[i + 1]; k++) sum += value[k];
    y[i] = sum;
    total += sum % 7;
  }
  for (int i = 0; i < n; i++) expect("row", y[i], row_sum(first, value, i)), wanted += y[i] % 7;
  expect("total", total, wanted);
}

// One lane takes a ticket for its row, and the row's lanes see each other's stores.
static void in_steps(int n, const int *first, int *value, long *y) {
  for (int i = 0; i < n; i++) y[i] = i % 5;
#pragma acc parallel loop copyin(first[0:n + 1]) copyout(value[0:first[n]]) copy(y[0:n]) // launch: vector=8
  for (int i = 0; i < n; i++) {
    long ticket, sum = 0;
#pragma acc atomic capture
    ticket = y[i]++;
#pragma acc loop
    for (int k = first[i]; k < first[i + 1]; k++) value[k] = ticket + k % 3;
#pragma acc loop reduction(+: sum)
    for (int k = first[i]; k < first[i + 1]; k++) sum += value[first[i] + first[i + 1] - 1 - k];
    y[i] += sum;
  }
  for (int i = 0; i < n; i++) {
    for (int k = first[i]; k < first[i + 1]; k++) expect("entry", value[k], i % 5 + k % 3);
    expect("steps", y[i], i % 5 + 1 + row_sum(first, value, i));
  }
}

static void few(int n, const int *first, const int *value, long *y) {
#pragma acc parallel loop copyin(first[0:n + 1], value[0:first[n]]) copyout(y[0:n]) // launch: vector=32
  for (int i = 0; i < n; i++) {
    long sum = 0;
#pragma acc loop reduction(+: sum)
    for (int k = first[i]; k < first[i + 1]; k++) sum += value[k];
    y[i] = sum;
  }
  for (int i = 0; i < n; i++) expect("few", y[i], row_sum(first, value, i));
}

static void tiny(int n, const int *first, const int *value, long *y) {
#pragma acc parallel loop copyin(first[0:n + 1], value[0:first[n]]) copyout(y[0:n]) // launch: workers=1 vector=256
  for (int i = 0; i < n; i++) {
    y[i] = 0;
#pragma acc loop reduction(+: y[i])
    for (int k = first[i]; k < first[i + 1]; k++) y[i] += value[k];
  }
  for (int i = 0; i < n; i++) expect("tiny", y[i], row_sum(first, value, i));
}

int main(void) {
  int *first = calloc(MANY + 1, sizeof *first);
  for (int i = 0; i < MANY; i++) first[i + 1] = first[i] + i * 7 % 23;
  int *value = malloc(first[MANY] * sizeof *value);
  long *y = malloc(MANY * sizeof *y);
  for (int k = 0; k < first[MANY]; k++) value[k] = k % 101;
  many(MANY, first, value, y);
  few(FEW, first, value, y);
  in_steps(MANY, first, value, y);
  for (int i = 0; i < MANY; i++) first[i + 1] = first[i] + i % 9;
  tiny(MANY, first, value, y);
  puts(wrong ? "FAIL" : "PASS");
}
