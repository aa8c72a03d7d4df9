// Solves a tridiagonal system by conjugate gradients.
// The vectors enter the device once, and the small functions find them there through `present`.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// y = A x, where A has 4 on its diagonal and -1 beside it.
static void multiply(int n, const double *x, double *y) {
#pragma acc parallel loop present(x[0:n], y[0:n])
  for (int i = 0; i < n; i++)
    y[i] = 4 * x[i] - (i > 0 ? x[i - 1] : 0) - (i < n - 1 ? x[i + 1] : 0);
}

static double dot(int n, const double *x, const double *y) {
  double sum = 0;
#pragma acc parallel loop present(x[0:n], y[0:n]) reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += x[i] * y[i];
  return sum;
}

// y = a x + b y
static void combine(int n, double a, const double *x, double b, double *y) {
#pragma acc parallel loop present(x[0:n], y[0:n])
  for (int i = 0; i < n; i++)
    y[i] = a * x[i] + b * y[i];
}

int main(void) {
  int n = 20000, steps = 0;
  double *x = calloc(n, sizeof *x), *residual = malloc(n * sizeof *residual);
  double *direction = malloc(n * sizeof *direction), *product = malloc(n * sizeof *product);
  if (!x || !residual || !direction || !product)
    return 1;
  for (int i = 0; i < n; i++)
    residual[i] = direction[i] = 1;

#pragma acc enter data copyin(x[0:n], residual[0:n], direction[0:n]) create(product[0:n])
  for (double norm = dot(n, residual, residual); sqrt(norm) > 1e-9; steps++) {
    multiply(n, direction, product);
    double length = norm / dot(n, direction, product), previous = norm;
    combine(n, length, direction, 1, x);
    combine(n, -length, product, 1, residual);
    norm = dot(n, residual, residual);
    combine(n, 1, residual, norm / previous, direction);
  }
#pragma acc exit data copyout(x[0:n]) delete(residual[0:n], direction[0:n], product[0:n])

  printf("%d steps: x[0] = %.6f, x[n/2] = %.6f\n", steps, x[0], x[n / 2]);
  free(x), free(residual), free(direction), free(product);
  return 0;
}
