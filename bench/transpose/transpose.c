/* Transposes a square matrix into another.  Arguments: rows, steps per batch. */
#include "yardstick.h"

static void transpose(int n, const double *a, double *t) {
#pragma acc parallel loop collapse(2) present(a[0:n * n], t[0:n * n])
#pragma omp target teams distribute parallel for simd collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      t[j * n + i] = a[i * n + j];
}

static void outer_product(int n, const double *u, const double *v, double *a) {
#pragma acc parallel loop collapse(2) present(u[0:n], v[0:n], a[0:n * n])
#pragma omp target teams distribute parallel for simd collapse(2)
  for (int row = 0; row < n; row++)
    for (int col = 0; col < n; col++)
      a[row * n + col] = u[row] * v[col];
}

/* The checksum: each value is weighted by the one that belongs there, so any other order gives less. */
static double overlap(int n, const double *u, const double *v, const double *t) {
  double total = 0;
#pragma acc parallel loop collapse(2) reduction(+: total) present(u[0:n], v[0:n], t[0:n * n])
#pragma omp target teams distribute parallel for simd collapse(2) reduction(+: total) map(tofrom: total)
  for (int col = 0; col < n; col++)
    for (int row = 0; row < n; row++)
      total += t[col * n + row] * u[row] * v[col];
  return total;
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 8192), steps = int_arg(argc, argv, 2, 8);
  double *u = noise_array(n, 1, 0), *v = noise_array(n, 2, 0), ms[BATCHES], total;
  double *a = malloc(sizeof *a * n * n), *t = malloc(sizeof *t * n * n);

  /* The matrices never leave the device: filling one on the host would take longer than the run. */
#pragma acc data copyin(u[0:n], v[0:n]) create(a[0:n * n], t[0:n * n])
#pragma omp target data map(to: u[0:n], v[0:n]) map(alloc: a[0:n * n], t[0:n * n])
  {
    outer_product(n, u, v, a);
    for (int batch = 0; batch < BATCHES; batch++) {
      double start = now_ms();
      for (int s = 0; s < steps; s++) transpose(n, a, t);
      ms[batch] = (now_ms() - start) / steps;
    }
    total = overlap(n, u, v, t);
  }
  report("transpose", ms, total);
}
