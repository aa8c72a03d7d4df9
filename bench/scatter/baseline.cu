#include <algorithm>
#include "baseline.cuh"

__global__ void plain(int n, int bins, const double *x, const double *charge, double *grid) {
  int p = blockIdx.x * blockDim.x + threadIdx.x;
  if (p < n) atomicAdd(&grid[(int)(x[p] * bins)], charge[p]);
}

constexpr int THREADS = 1024, SHARED_BYTES = 96 * 1024;

// Two resident blocks on each multiprocessor; each fills a grid of its own in shared memory, and adds it at the end.
__global__ void __launch_bounds__(THREADS, 2)
tuned(int n, int bins, const double *__restrict__ x, const double *__restrict__ charge, double *__restrict__ grid) {
  extern __shared__ double own[];
  for (int b = threadIdx.x; b < bins; b += THREADS) own[b] = 0;
  __syncthreads();
  int first = blockIdx.x * THREADS + threadIdx.x;
  for (int pair = first; pair < n / 2; pair += gridDim.x * THREADS) {
    double2 at = ((const double2 *)x)[pair], q = ((const double2 *)charge)[pair];
    atomicAdd(&own[(int)(at.x * bins)], q.x);
    atomicAdd(&own[(int)(at.y * bins)], q.y);
  }
  if (first == 0 && n % 2) atomicAdd(&own[(int)(x[n - 1] * bins)], charge[n - 1]);
  __syncthreads();
  for (int b = threadIdx.x; b < bins; b += THREADS) atomicAdd(&grid[b], own[b]);
}

double draw(unsigned long &state) {
  state = state * 6364136223846793005UL + 1;
  return (state >> 32) / 4294967296.0;
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 20000000), bins = int_arg(argc, argv, 2, 4096), steps = int_arg(argc, argv, 3, 20);
  std::vector<double> host_x(n), host_charge(n);
  unsigned long state = 1;
  for (int i = 0; i < n; i++) host_x[i] = draw(state), host_charge[i] = 0.5 + draw(state);
  double *x = upload(host_x), *charge = upload(host_charge), *grid = device_zeros(bins);
  auto run = [&](const char *name, auto kernel, int blocks, int threads, size_t shared) {
    measure(name, steps, [&] {
      CHECK(cudaMemsetAsync(grid, 0, bins * sizeof *grid));
      kernel<<<blocks, threads, shared>>>(n, bins, x, charge, grid);
    }, [&] { return take_checksum(grid, bins); });
  };
  run("scatter/plain", plain, ceil_div(n, 256), 256, 0);

  CHECK(cudaFuncSetAttribute(tuned, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED_BYTES));
  size_t bytes = bins * sizeof *grid;
  int blocks = std::min(2 * multiprocessors(), ceil_div(n, 2 * THREADS));
  if (bytes <= SHARED_BYTES) run("scatter/tuned", tuned, blocks, THREADS, bytes);
  else run("scatter/tuned", plain, ceil_div(n, 256), 256, 0);  // the grid does not fit
}
