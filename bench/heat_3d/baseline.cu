#include "baseline.cuh"

__global__ void plain(int n, double rate, const double *old, double *next) {
  int i = 1 + blockIdx.x * blockDim.x + threadIdx.x, j = 1 + blockIdx.y * blockDim.y + threadIdx.y, k = 1 + blockIdx.z;
  if (i >= n - 1 || j >= n - 1) return;
  int plane = n * n, at = k * plane + j * n + i;
  const double *p = old + at;
  next[at] = *p + rate * (p[-1] + p[1] + p[-n] + p[n] + p[-plane] + p[plane] - 6 * *p);
}

constexpr int LEVELS = 8;

// Each thread climbs LEVELS planes and keeps its column in registers.  Warps start on aligned addresses.
__global__ void tuned(int n, double rate, const double *__restrict__ old, double *__restrict__ next) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, j = 1 + blockIdx.y * blockDim.y + threadIdx.y;
  if (i < 1 || i >= n - 1 || j >= n - 1) return;
  int k = 1 + blockIdx.z * LEVELS, plane = n * n, at = j * n + i;
  double column[LEVELS + 2];
#pragma unroll
  for (int l = 0; l < LEVELS + 2; l++) column[l] = old[min(k + l - 1, n - 1) * plane + at];
#pragma unroll
  for (int l = 0; l < LEVELS; l++) {
    const double *p = old + min(k + l, n - 1) * plane + at;
    double around = p[-1] + p[1] + p[-n] + p[n] + column[l] + column[l + 2];
    if (k + l < n - 1) next[(k + l) * plane + at] = column[l + 1] + rate * (around - 6 * column[l + 1]);
  }
}

struct Profiles { int n; const double *x, *y, *z; };

// This and overlap take a block for each plane.
__global__ void first_state(Profiles p, double *a, double *b) {
  int n = p.n, k = blockIdx.x;
  for (int at = threadIdx.x; at < n * n; at += blockDim.x)
    a[k * n * n + at] = b[k * n * n + at] = p.x[at % n] * p.y[at / n] * p.z[k];
}

__global__ void overlap(Profiles p, const double *a, double *total) {
  int n = p.n, k = blockIdx.x;
  double mine = 0;
  for (int at = threadIdx.x; at < n * n; at += blockDim.x)
    mine += a[k * n * n + at] * p.x[at % n] * p.y[at / n] * p.z[k];
  atomicAdd(total, mine);
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 384), steps = int_arg(argc, argv, 2, 4);
  Profiles profiles{n, device_noise(n, 1, 0), device_noise(n, 2, 0), device_noise(n, 3, 0)};
  double *a = device_zeros(n * n * n), *b = device_zeros(n * n * n), *total = device_zeros(1);
  auto run = [&](const char *name, auto kernel, dim3 grid, dim3 block) {
    first_state<<<n, 256>>>(profiles, a, b);
    measure(name, steps, [&] {
      kernel<<<grid, block>>>(n, 0.02, a, b);
      kernel<<<grid, block>>>(n, 0.02, b, a);
    }, [&] {
      overlap<<<n, 256>>>(profiles, a, total);
      return take_checksum(total, 1);
    });
  };
  run("heat_3d/plain", plain, dim3(ceil_div(n - 2, 32), ceil_div(n - 2, 8), n - 2), dim3(32, 8));
  run("heat_3d/tuned", tuned, dim3(ceil_div(n - 1, 64), ceil_div(n - 2, 4), ceil_div(n - 2, LEVELS)), dim3(64, 4));
}
