/* Softened gravity between all pairs of bodies.  Arguments: bodies, steps per batch. */
#include <math.h>
#include "yardstick.h"

static void gravity(int n, double softening, const double *x, const double *y, const double *z, const double *mass,
                    double *ax, double *ay, double *az) {
#pragma acc parallel loop present(x[0:n], y[0:n], z[0:n], mass[0:n], ax[0:n], ay[0:n], az[0:n])
#pragma omp target teams distribute parallel for simd
  for (int i = 0; i < n; i++) {
    double gx = 0, gy = 0, gz = 0;
#pragma acc loop reduction(+: gx, gy, gz)
    for (int j = 0; j < n; j++) {
      double dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
      double inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + softening);
      double pull = mass[j] * inverse * inverse * inverse;
      gx += pull * dx;
      gy += pull * dy;
      gz += pull * dz;
    }
    ax[i] = gx;
    ay[i] = gy;
    az[i] = gz;
  }
}

/* The pulls cancel, so each is measured along the body's position, where nearly all point inwards. */
static double inward_checksum(int n, const double *position, double *accel) {
  for (int i = 0; i < n; i++) accel[i] *= -position[i];
  return checksum(accel, n);
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 65536), steps = int_arg(argc, argv, 2, 1);
  double *x = noise_array(n, 1, -0.5), *y = noise_array(n, 2, -0.5), *z = noise_array(n, 3, -0.5);
  double *mass = noise_array(n, 4, 0.5), ms[BATCHES];
  double *ax = malloc(n * sizeof *ax), *ay = malloc(n * sizeof *ay), *az = malloc(n * sizeof *az);

#pragma acc data copyin(x[0:n], y[0:n], z[0:n], mass[0:n]) copyout(ax[0:n], ay[0:n], az[0:n])
#pragma omp target data map(to: x[0:n], y[0:n], z[0:n], mass[0:n]) map(from: ax[0:n], ay[0:n], az[0:n])
  for (int batch = 0; batch < BATCHES; batch++) {
    double start = now_ms();
    for (int s = 0; s < steps; s++) gravity(n, 1e-4, x, y, z, mass, ax, ay, az);
    ms[batch] = (now_ms() - start) / steps;
  }
  report("nbody", ms, inward_checksum(n, x, ax) + inward_checksum(n, y, ay) + inward_checksum(n, z, az));
}
