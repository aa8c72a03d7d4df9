#include "baseline.cuh"

constexpr int NLEV_MAX = 128, THREADS = 32, AHEAD = 8;
struct Systems { int ncol, nlev; double *lower, *diag, *upper, *rhs, *x; };

__global__ void plain(Systems s) {
  int at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= s.ncol) return;
  double work[NLEV_MAX], w = 0, x = 0;
  for (int k = 0; k < s.nlev; k++, at += s.ncol) {
    double scale = 1 / (s.diag[at] - s.lower[at] * w);
    work[k] = w = s.upper[at] * scale;
    s.x[at] = x = (s.rhs[at] - s.lower[at] * x) * scale;
  }
  at -= 2 * s.ncol;
  for (int k = s.nlev - 2; k >= 0; k--, at -= s.ncol) s.x[at] = x = s.x[at] - work[k] * x;
}

struct Level { double lower, diag, upper, rhs; };

// The downward sweep leaves its results in shared memory, so each array crosses the bus once.  That has room
// for few threads, so each hides the latency itself: it fetches AHEAD levels while it works on those before.
__global__ void __launch_bounds__(THREADS) tuned(Systems s) {
  extern __shared__ double2 swept[];
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= s.ncol) return;
  Level now[AHEAD], next[AHEAD];
  auto fetch = [&](int start) {
#pragma unroll
    for (int l = 0; l < AHEAD; l++) {
      int at = min(start + l, s.nlev - 1) * s.ncol + i;
      next[l] = {__ldg(s.lower + at), __ldg(s.diag + at), __ldg(s.upper + at), __ldg(s.rhs + at)};
    }
  };
  double w = 0, x = 0;
  fetch(0);
  for (int start = 0; start < s.nlev; start += AHEAD) {
#pragma unroll
    for (int l = 0; l < AHEAD; l++) now[l] = next[l];
    if (start + AHEAD < s.nlev) fetch(start + AHEAD);
#pragma unroll
    for (int l = 0; l < AHEAD; l++) {
      double scale = 1 / (now[l].diag - now[l].lower * w);
      w = now[l].upper * scale;
      x = (now[l].rhs - now[l].lower * x) * scale;
      if (start + l < s.nlev) swept[(start + l) * THREADS + threadIdx.x] = {w, x};
    }
  }
  x = 0;
#pragma unroll 8
  for (int k = s.nlev - 1; k >= 0; k--) {
    double2 level = swept[k * THREADS + threadIdx.x];
    s.x[k * s.ncol + i] = x = level.y - level.x * x;
  }
}

__global__ void assemble(Systems s, const double *p, const double *q) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= s.ncol) return;
  for (int k = 0, at = i; k < s.nlev; k++, at += s.ncol)
    s.lower[at] = -p[i] * q[k], s.upper[at] = (p[i] - 1) * q[k], s.diag[at] = 1 + q[k], s.rhs[at] = p[i] + q[k];
}

// The weights are the program's, which counts from 1.
__global__ void weigh(Systems s, double *total) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= s.ncol) return;
  double mine = 0;
  for (int k = 0; k < s.nlev; k++) mine += s.x[k * s.ncol + i] * (1 + (i + 1 + 3 * (k + 1)) % 17);
  atomicAdd(total, mine);
}

int main(int argc, char **argv) {
  int ncol = int_arg(argc, argv, 1, 500000), nlev = int_arg(argc, argv, 2, 80), steps = int_arg(argc, argv, 3, 5);
  if (nlev > NLEV_MAX) return fputs("too many levels\n", stderr), 1;
  int size = ncol * nlev, blocks = ceil_div(ncol, 256), shared = nlev * THREADS * sizeof(double2);
  Systems s{ncol, nlev, device_zeros(size), device_zeros(size), device_zeros(size), device_zeros(size), device_zeros(size)};
  double *p = device_noise(ncol, 1, 0), *q = device_noise(nlev, 2, 0.5), *total = device_zeros(1);
  assemble<<<blocks, 256>>>(s, p, q);
  auto result = [&] {
    weigh<<<blocks, 256>>>(s, total);
    clear(s.x, size);
    return take_checksum(total, 1);
  };
  measure("column_solver/plain", steps, [&] { plain<<<blocks, 256>>>(s); }, result);
  CHECK(cudaFuncSetAttribute(tuned, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
  measure("column_solver/tuned", steps, [&] { tuned<<<ceil_div(ncol, THREADS), THREADS, shared>>>(s); }, result);
}
