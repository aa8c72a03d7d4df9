// What `kernels` finds by itself, and what it says of the rest.
#include <stdio.h>
#include <stdlib.h>

#define CHECK(ok) ((ok) ? 0 : (printf("line %d\n", __LINE__), exit(1), 0))
enum { N = 300, M = 40 };
static int grid[M][N], packed[M * N], order[N];

static void counter(int rows, int columns) {
  int next = 0;
#pragma acc kernels
  for (int j = 0; j < rows; j++) // remark: loop gang, vector.*collapse\(2\)
    for (int i = 0; i < columns; i++) packed[next++] = 1000 * j + i;
  CHECK(next == rows * columns && packed[columns + 2] == 1002);
}

static void recurrence(void) {
#pragma acc kernels
  for (int k = 1; k < M; k++) // remark: `k` moves inside.*`i` ;; launch: gangs=2 vector=256
    for (int i = 0; i < N; i++) grid[k][i] = grid[k - 1][i] + i;
  CHECK(grid[M - 1][7] == 7 * (M - 1));
}

static void time_steps(void) {
#pragma acc kernels
  for (int k = 1; k < M; k++) // remark: in order.*`grid\[k\]\[i\]`.*`grid\[k-1\]\[i\+1\]`.*second array
    for (int i = 0; i < N - 1; i++) grid[k][i] = grid[k - 1][i + 1] + 1; // launch: gangs=2 vector=256
  CHECK(grid[M - 1][0] == M - 1);
}

static int last_match(const int *values, int n) {
  int found = -1;
#pragma acc kernels
  for (int i = 0; i < n; i++) // remark: gang, vector.*lastprivate\(found\)
    if (values[i] % 7 == 3) found = i;
  return found;
}

static long triangle(int n) {
  long total = 0;
#pragma acc kernels
  for (int j = 0; j < n; j++) // remark: short at run time ;; launch: gangs>7 vector=128
    for (int i = 0; i <= j; i++) total += i ^ j;
  return total;
}

static void scatter(int *to, int n) {
#pragma acc kernels copy(to[0:n])
  for (int i = 0; i < n; i++) to[order[i]] += i; // remark: in order.*no subscript repeats ;; launch: threads=1
}

static void scale(double *to, const double *from, int n) {
#pragma acc kernels // remark: implicit copyout\(to\[0:n\]\) ;; remark: implicit copyin\(from\[0:n\]\)
  for (int i = 0; i < n; i++) to[i] = 2 * from[i]; // remark: tested at run time
}

static void fill(int n) {
  int part[N];
  for (int i = 0; i < N; i++) part[i] = -1;
#pragma acc kernels // remark: copyout\(part\) instead
  for (int i = 0; i < n; i++) part[i] = i;
  CHECK(part[n - 1] == n - 1 && (n == N || part[n] == -1));
}

static void through_rows(int n) {
  int *rows[M];
  int **table = rows;
  for (int j = 0; j < M; j++) rows[j] = grid[M - 1 - j];
#pragma acc parallel loop // remark: implicit copy\(table\[0:40\]\[0:n\]\)
  for (int j = 0; j < M; j++) {
    int *row = table[j];
    for (int i = 0; i < n; i++) row[i] = j + i;
  }
  CHECK(grid[0][n - 1] == M + n - 2);
}

static void periodic(int *to, const int *from, int n) {
#pragma acc parallel loop // remark: implicit copyin\(from\[0:n\]\)
  for (int i = 0; i < n; i++) to[i] = (i == 0 ? from[n - 1] : from[i - 1]) + (i != n - 1 ? from[i + 1] : from[0]);
  CHECK(to[0] == from[n - 1] + from[1]);
}

static void smooth(int **to, int **from, int rows, int n) {
#pragma acc kernels
  for (int j = 1; j < rows; j++) // remark: tested at run time ;; remark: gang, vector\(256\), collapse\(2\)
    for (int i = 0; i < n; i++) to[j][i] = from[j - 1][i] + 1;
}

static void tables(void) {
  int *low[M / 2], *high[M / 2];
  for (int j = 0; j < M / 2; j++) low[j] = grid[2 * j], high[j] = grid[2 * j + 1], low[j][9] = 100 * j;
#pragma acc data copy(grid)
  {
    smooth(high, low, M / 2, N);
    smooth(low, low, 4, N);
  }
  CHECK(high[7][9] == 601 && low[3][9] == 3);
}

static void decided_on_device(int n) {
#pragma acc kernels
  if (order[n] > 5)
    for (int i = 0; i < N; i++) packed[i] = 1; // launch: gangs=2 vector=256
  else
    for (int i = 0; i < N; i++) packed[i] = 2; // launch: gangs=2 vector=256
  CHECK(packed[N - 1] == (order[n] > 5 ? 1 : 2));
}

static void transposed(void) {
#pragma acc kernels
  for (int j = 0; j < M; j++) grid[j][0] = j; // remark: `grid\[j\]\[0\]` is strided ;; remark: too little parallelism
  CHECK(grid[5][0] == 5);
}

int main(void) {
  counter(M, N);
  recurrence();
  time_steps();
  for (int i = 0; i < N; i++) order[i] = i / 2;
  CHECK(last_match(order, N) == 287 && last_match(order, 3) == -1);
  long want = 0;
  for (int j = 0; j < 50; j++)
    for (int i = 0; i <= j; i++) want += i ^ j;
  CHECK(triangle(50) == want);
  int sums[N] = {0};
  scatter(sums, N);
  CHECK(sums[10] == 41);

  double line[2 * N];
  for (int i = 0; i < 2 * N; i++) line[i] = i;
  scale(line + N, line, N);
  scale(line, line, N);
  CHECK(line[N + 5] == 10 && line[5] == 10);
  scale(line + 2, line + 1, 4);
  CHECK(line[1] == 2 && line[5] == 32 && line[6] == 12);
  fill(N);
  fill(N / 2);
  through_rows(N);
  tables();
  decided_on_device(0);
  decided_on_device(N - 1);
  periodic(sums, order, N);
  transposed();
  puts("PASS");
}
