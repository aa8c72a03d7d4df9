#include "baseline.cuh"

constexpr int TILE = 32, ROWS = 8;

// Reads along rows and writes down columns.
__global__ void plain(int n, const double *a, double *t) {
  int j = blockIdx.x * blockDim.x + threadIdx.x, i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i < n && j < n) t[j * n + i] = a[i * n + j];
}

// A tile turns in shared memory, so that the writes also run along rows.  Its padding avoids bank conflicts.
__global__ void tuned(int n, const double *__restrict__ a, double *__restrict__ t) {
  __shared__ double tile[TILE][TILE + 1];
  int i = blockIdx.x * TILE, j = blockIdx.y * TILE, x = threadIdx.x;
#pragma unroll
  for (int r = 0; r < TILE; r += ROWS) {
    int y = threadIdx.y + r;
    tile[y][x] = a[min(i + y, n - 1) * n + min(j + x, n - 1)];
  }
  __syncthreads();
#pragma unroll
  for (int r = 0; r < TILE; r += ROWS) {
    int y = threadIdx.y + r;
    if (j + y < n && i + x < n) t[(j + y) * n + i + x] = tile[x][y];
  }
}

// This and overlap take a block for each row of their matrix.
__global__ void outer_product(int n, const double *u, const double *v, double *a) {
  int row = blockIdx.x;
  for (int col = threadIdx.x; col < n; col += blockDim.x) a[row * n + col] = u[row] * v[col];
}

__global__ void overlap(int n, const double *u, const double *v, const double *t, double *total) {
  int col = blockIdx.x;
  double mine = 0;
  for (int row = threadIdx.x; row < n; row += blockDim.x) mine += t[col * n + row] * u[row] * v[col];
  atomicAdd(total, mine);
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 8192), steps = int_arg(argc, argv, 2, 8);
  double *u = device_noise(n, 1, 0), *v = device_noise(n, 2, 0);
  double *a = device_zeros(n * n), *t = device_zeros(n * n), *total = device_zeros(1);
  outer_product<<<n, 256>>>(n, u, v, a);
  auto run = [&](const char *name, auto kernel, int rows) {
    dim3 block(TILE, ROWS), grid(ceil_div(n, TILE), ceil_div(n, rows));
    clear(t, n * n);
    measure(name, steps, [&] { kernel<<<grid, block>>>(n, a, t); }, [&] {
      overlap<<<n, 32>>>(n, u, v, t, total);
      return take_checksum(total, 1);
    });
  };
  run("transpose/plain", plain, ROWS);
  run("transpose/tuned", tuned, TILE);
}
