/* Unsorted particles deposit their charge in the bins of a grid, with atomic updates.
   Arguments: particles, bins, steps per batch. */
#include "yardstick.h"

static void deposit(int n, int bins, const double *x, const double *charge, double *grid) {
#pragma acc parallel loop present(grid[0:bins])
#pragma omp target teams distribute parallel for simd
  for (int b = 0; b < bins; b++) grid[b] = 0;

#pragma acc parallel loop present(x[0:n], charge[0:n], grid[0:bins])
#pragma omp target teams distribute parallel for
  for (int p = 0; p < n; p++) {
    int bin = (int)(x[p] * bins);
#pragma acc atomic update
#pragma omp atomic update
    grid[bin] += charge[p];
  }
}

/* The next value in [0, 1) of a linear congruential sequence, which is much cheaper than noise(). */
static double draw(unsigned long *state) {
  *state = *state * 6364136223846793005UL + 1;
  return (*state >> 32) / 4294967296.0;
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 20000000), bins = int_arg(argc, argv, 2, 4096), steps = int_arg(argc, argv, 3, 20);
  double *x = malloc(n * sizeof *x), *charge = malloc(n * sizeof *charge), *grid = malloc(bins * sizeof *grid);
  double ms[BATCHES];
  unsigned long state = 1;
  for (int i = 0; i < n; i++) {
    x[i] = draw(&state);
    charge[i] = 0.5 + draw(&state);
  }

#pragma acc data copyin(x[0:n], charge[0:n]) copyout(grid[0:bins])
#pragma omp target data map(to: x[0:n], charge[0:n]) map(from: grid[0:bins])
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = now_ms();
    for (int s = 0; s < steps; s++) deposit(n, bins, x, charge, grid);
    ms[batch] = (now_ms() - start) / steps;
  }
  report("scatter", ms, checksum(grid, bins));
}
