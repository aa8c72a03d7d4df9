/* The product of two dense square matrices.  Arguments: rows, steps per batch. */
#include "yardstick.h"

static void multiply(int n, const double *a, const double *b, double *c) {
#pragma acc parallel loop collapse(2) present(a[0:n * n], b[0:n * n], c[0:n * n])
#pragma omp target teams distribute parallel for simd collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
#pragma acc loop reduction(+: sum)
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 2048), steps = int_arg(argc, argv, 2, 4);
  double *a = noise_array(n * n, 1, 0), *b = noise_array(n * n, 2, 0), *c = malloc(sizeof *c * n * n);
  double ms[BATCHES];

#pragma acc data copyin(a[0:n * n], b[0:n * n]) copyout(c[0:n * n])
#pragma omp target data map(to: a[0:n * n], b[0:n * n]) map(from: c[0:n * n])
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = now_ms();
    for (int s = 0; s < steps; s++) multiply(n, a, b, c);
    ms[batch] = (now_ms() - start) / steps;
  }
  report("matmul", ms, checksum(c, n * n));
}
