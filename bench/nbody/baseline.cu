#include "baseline.cuh"

struct Bodies { int n; double softening; const double *x, *y, *z, *mass; double *ax, *ay, *az; };

__global__ void plain(Bodies b) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= b.n) return;
  double x = b.x[i], y = b.y[i], z = b.z[i], gx = 0, gy = 0, gz = 0;
  for (int j = 0; j < b.n; j++) {
    double dx = b.x[j] - x, dy = b.y[j] - y, dz = b.z[j] - z;
    double inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + b.softening);
    double pull = b.mass[j] * inverse * inverse * inverse;
    gx += pull * dx, gy += pull * dy, gz += pull * dz;
  }
  b.ax[i] = gx, b.ay[i] = gy, b.az[i] = gz;
}

constexpr int THREADS = 256, BODIES = 2, LANES = 4;
struct alignas(16) Source { double x, y, z, mass; };

// The sources pass through shared memory in tiles, and rsqrt replaces the root and the division.  A thread
// holds BODIES bodies.  That leaves too few threads for the card, so LANES of them share each tile's sources.
__global__ void __launch_bounds__(THREADS, 4) tuned(Bodies b) {
  __shared__ Source tile[THREADS];
  int first = (blockIdx.x * THREADS + threadIdx.x) / LANES * BODIES, lane = threadIdx.x % LANES;
  double x[BODIES], y[BODIES], z[BODIES], gx[BODIES] = {}, gy[BODIES] = {}, gz[BODIES] = {};
  for (int m = 0; m < BODIES; m++) {
    int i = min(first + m, b.n - 1);
    x[m] = b.x[i], y[m] = b.y[i], z[m] = b.z[i];
  }
  for (int start = 0; start < b.n; start += THREADS) {
    int j = start + threadIdx.x;
    tile[threadIdx.x] = j < b.n ? Source{b.x[j], b.y[j], b.z[j], b.mass[j]} : Source{};  // no mass, no pull
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < THREADS; k += LANES) {
      Source s = tile[k + lane];
      for (int m = 0; m < BODIES; m++) {
        double dx = s.x - x[m], dy = s.y - y[m], dz = s.z - z[m];
        double inverse = rsqrt(b.softening + dx * dx + dy * dy + dz * dz);
        double pull = s.mass * inverse * inverse * inverse;
        gx[m] += pull * dx, gy[m] += pull * dy, gz[m] += pull * dz;
      }
    }
    __syncthreads();
  }
  for (int m = 0; m < BODIES; m++) {
    double ax = lane_sum<LANES>(gx[m]), ay = lane_sum<LANES>(gy[m]), az = lane_sum<LANES>(gz[m]);
    int i = first + m;
    if (lane == 0 && i < b.n) b.ax[i] = ax, b.ay[i] = ay, b.az[i] = az;
  }
}

__global__ void inward(Bodies b) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < b.n) b.ax[i] *= -b.x[i], b.ay[i] *= -b.y[i], b.az[i] *= -b.z[i];
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 65536), steps = int_arg(argc, argv, 2, 1);
  Bodies b{n, 1e-4, device_noise(n, 1, -0.5), device_noise(n, 2, -0.5), device_noise(n, 3, -0.5),
           device_noise(n, 4, 0.5), device_zeros(n), device_zeros(n), device_zeros(n)};
  auto result = [&] {
    inward<<<ceil_div(n, 256), 256>>>(b);
    return take_checksum(b.ax, n) + take_checksum(b.ay, n) + take_checksum(b.az, n);
  };
  measure("nbody/plain", steps, [&] { plain<<<ceil_div(n, 256), 256>>>(b); }, result);
  measure("nbody/tuned", steps, [&] { tuned<<<ceil_div(n, THREADS / LANES * BODIES), THREADS>>>(b); }, result);
}
