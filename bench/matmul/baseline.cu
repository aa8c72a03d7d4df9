#include "baseline.cuh"

__global__ void plain(int n, const double *a, const double *b, double *c) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= n || j >= n) return;
  double sum = 0;
  for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
  c[i * n + j] = sum;
}

constexpr int SIDE = 16, OWN = 8, TILE = SIDE * OWN, DEPTH = SIDE;

// A block of SIDE x SIDE threads makes a TILE x TILE piece of c, and each thread keeps OWN x OWN sums in registers.
// Slices of a and b, DEPTH deep, pass through shared memory; the next are fetched while these are used.
__global__ void __launch_bounds__(SIDE * SIDE)
tuned(int n, const double *__restrict__ a, const double *__restrict__ b, double *__restrict__ c) {
  __shared__ double a_slice[TILE][DEPTH + 1], b_slice[DEPTH][TILE];
  int x = threadIdx.x, y = threadIdx.y, i = blockIdx.y * TILE + y, j = blockIdx.x * TILE + x;
  double sum[OWN][OWN] = {}, a_next[OWN], b_next[OWN];
  auto fetch = [&](int k) {
#pragma unroll
    for (int r = 0; r < OWN; r++) {
      a_next[r] = i + r * SIDE < n && k + x < n ? a[(i + r * SIDE) * n + k + x] : 0;
      b_next[r] = k + y < n && j + r * SIDE < n ? b[(k + y) * n + j + r * SIDE] : 0;
    }
  };
  fetch(0);
  for (int start = 0; start < n; start += DEPTH) {
#pragma unroll
    for (int r = 0; r < OWN; r++) a_slice[y + r * SIDE][x] = a_next[r], b_slice[y][x + r * SIDE] = b_next[r];
    __syncthreads();
    fetch(start + DEPTH);
#pragma unroll
    for (int k = 0; k < DEPTH; k++)
#pragma unroll
      for (int r = 0; r < OWN; r++)
#pragma unroll
        for (int s = 0; s < OWN; s++) sum[r][s] += a_slice[y + r * SIDE][k] * b_slice[k][x + s * SIDE];
    __syncthreads();
  }
#pragma unroll
  for (int r = 0; r < OWN; r++)
#pragma unroll
    for (int s = 0; s < OWN; s++)
      if (i + r * SIDE < n && j + s * SIDE < n) c[(i + r * SIDE) * n + j + s * SIDE] = sum[r][s];
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 2048), steps = int_arg(argc, argv, 2, 4);
  double *a = device_noise(n * n, 1, 0), *b = device_noise(n * n, 2, 0), *c = device_zeros(n * n);
  auto run = [&](const char *name, auto kernel, dim3 block, int own) {
    dim3 grid(ceil_div(n, block.x * own), ceil_div(n, block.y * own));
    measure(name, steps, [&] { kernel<<<grid, block>>>(n, a, b, c); }, [&] { return take_checksum(c, n * n); });
  };
  run("matmul/plain", plain, dim3(32, 8), 1);
  run("matmul/tuned", tuned, dim3(SIDE, SIDE), OWN);
}
