/* A sparse matrix in compressed rows, of 5 to 60 entries each, times a vector.
   Arguments: rows, steps per batch. */
#include "yardstick.h"

static void multiply(int n, const int *first, const int *column, const double *value, const double *x, double *y) {
#pragma acc parallel loop present(first[0:n + 1], column[0:first[n]], value[0:first[n]], x[0:n], y[0:n])
#pragma omp target teams distribute parallel for simd
  for (int i = 0; i < n; i++) {
    double sum = 0;
#pragma acc loop reduction(+: sum)
    for (int k = first[i]; k < first[i + 1]; k++) sum += value[k] * x[column[k]];
    y[i] = sum;
  }
}

/* A band that wraps round: each entry of a row lies at random within 32 columns of its own. */
static void assemble(int n, const int *first, int *column, double *value) {
#pragma acc parallel loop present(first[0:n + 1], column[0:first[n]], value[0:first[n]])
#pragma omp target teams distribute parallel for
  for (int row = 0; row < n; row++) {
    int middle = first[row] + (first[row + 1] - first[row]) / 2;
    for (int e = first[row]; e < first[row + 1]; e++) {
      unsigned hash = e * 2654435761u;
      hash = (hash ^ hash >> 15) * 2654435761u;
      column[e] = ((row + 32 * (e - middle) + (int)(hash >> 27)) % n + n) % n;
      value[e] = 0.5 + hash % 1009 / 1009.0;
    }
  }
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 2000000), steps = int_arg(argc, argv, 2, 8);
  int *first = calloc(n + 1, sizeof *first);
  for (int r = 0; r < n; r++) first[r + 1] = first[r] + 5 + (int)(56 * noise(r, 1));
  int entries = first[n], *column = malloc(entries * sizeof *column);
  double *value = malloc(entries * sizeof *value), *x = noise_array(n, 2, 0), *y = malloc(n * sizeof *y);
  double ms[BATCHES];

  /* The entries never leave the device: making them on the host would take longer than the run. */
#pragma acc data copyin(first[0:n + 1], x[0:n]) create(column[0:entries], value[0:entries]) copyout(y[0:n])
#pragma omp target data map(to: first[0:n + 1], x[0:n]) map(alloc: column[0:entries], value[0:entries]) map(from: y[0:n])
  {
    assemble(n, first, column, value);
    for (int batch = 0; batch < BATCHES; batch++) {
      double start = now_ms();
      for (int s = 0; s < steps; s++) multiply(n, first, column, value, x, y);
      ms[batch] = (now_ms() - start) / steps;
    }
  }
  report("spmv", ms, checksum(y, n));
}
