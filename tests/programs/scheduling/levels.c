// Gangs, workers and lanes, with the code between their loops.
#include <stdio.h>
#include <stdlib.h>

#define CHECK(ok) ((ok) ? 0 : (printf("line %d\n", __LINE__), exit(1), 0))
enum { N = 70, M = 150 };
static int table[N][M], row_sum[N], start[N + 1], entries[N * M];

static void three_levels(void) {
#pragma acc parallel loop gang num_workers(3) copyout(row_sum) // launch: gangs=70 workers=3 vector=32
  //^ remark: \d+ registers, 0 bytes spilled, 1\d\d\d bytes of shared memory, occupancy
  for (int j = 0; j < N; j++) {
    int sum = j;
#pragma acc loop worker reduction(+: sum)
    for (int w = 0; w < 5; w++) {
      int own[M]; // remark: shared memory holds each worker's own `own`
#pragma acc loop vector
      for (int i = 0; i < M; i++) own[i] = i + w;
      own[0] = own[M - 1];
      sum++;
#pragma acc loop vector reduction(+: sum)
      for (int i = 0; i < M; i++) sum += own[M - 1 - i];
    }
    row_sum[j] = sum;
  }
  CHECK(row_sum[3] == 3 + 5 + 5 * (M * (M - 1) / 2 + M - 1) + 10 * M);
}

static void sparse_rows(void) {
  for (int j = 0; j < N; j++) start[j + 1] = start[j] + j;
  for (int k = 0; k < start[N]; k++) entries[k] = 2;
#pragma acc parallel loop // launch: workers=4 vector=32
  for (int j = 0; j < N; j++) {
    int sum = 0;
    for (int k = start[j]; k < start[j + 1]; k++) sum += entries[k]; // remark: vector\(32\), reduction
    row_sum[j] = sum;
  }
  CHECK(row_sum[0] == 0 && row_sum[N - 1] == 2 * (N - 1));
}

static void grid_of_gangs(void) {
  int visits = 0;
#pragma acc parallel num_gangs(3, 2) reduction(+: visits) // launch: gangs=6
  {
    visits++;
#pragma acc loop gang(dim: 2)
    for (int j = 0; j < N; j++)
#pragma acc loop gang(dim: 1, static: 4) vector
      for (int i = 0; i < M; i++) table[j][i] += j + i;
  }
  CHECK(visits == 6 && table[N - 1][M - 1] == N + M - 2 && table[1][5] == 6);
}

static void converging(void) {
#pragma acc parallel loop gang // launch: gangs=70 vector>1
  for (int j = 0; j < N; j++) {
    row_sum[j] = 0;
    while (table[j][M - 1] > 1) {
#pragma acc loop vector
      for (int i = 0; i < M; i++) table[j][i] /= 2;
      if (++row_sum[j] == 100) break;
    }
  }
  CHECK(row_sum[0] == 7 && table[0][M - 1] == 1);
}

static void histogram(int bins) {
  double *count = calloc(bins, sizeof *count);
#pragma acc parallel loop reduction(+: count[0:bins]) // remark: arena ;; launch: threads>1
  for (int i = 0; i < N * M; i++) count[i % bins]++;
  CHECK(count[0] == N * M / bins && count[bins - 1] == N * M / bins);
  free(count);
}

static void sized_on_device(void) {
#pragma acc parallel loop // launch: threads>1
  for (int j = 1; j < N; j++) {
    int length = start[j + 1] - start[j], work[length]; // remark: arena
    for (int k = 0; k < length; k++) work[k] = k ? work[k - 1] + 2 : 1;
    row_sum[j] = work[length - 1];
  }
  CHECK(row_sum[N - 1] == 2 * (N - 1) - 1);
}

static void normalize(void) {
  int largest = 0;
#pragma acc parallel
  {
#pragma acc loop reduction(max: largest)
    for (int j = 0; j < N; j++) largest = row_sum[j] > largest ? row_sum[j] : largest;
#pragma acc loop
    for (int j = 0; j < N; j++) row_sum[j] = largest - row_sum[j];
  }
  CHECK(largest == 2 * (N - 1) - 1 && row_sum[1] == largest - 1);
}

static void adds_nothing(double value) {
  float total = -1;
#pragma acc parallel loop gang reduction(+: total)
  for (int j = 0; j < 5; j++) {
    double own[32];
#pragma acc loop reduction(+: total)
    for (short i = 0; i > -64; i -= 2) {
      own[-i / 2] = value;
      if (i > 5) total++;
    }
    total += own[3 * j];
  }
  CHECK(total == 5 * value - 1);
}

static void out_of_order(void) {
  int running = 0;
#pragma acc parallel loop // launch: threads=1
  for (int j = 0; j < N; j++) { // warning: carried-scalar
    running = 2 * running % 1001 + j;
    row_sum[j] = running;
  }
  CHECK(row_sum[3] == 11);
}

int main(void) {
  three_levels();
  sparse_rows();
  grid_of_gangs();
  converging();
  histogram(7);
  sized_on_device();
  normalize();
  adds_nothing(5);
  out_of_order();
  puts("PASS");
}
