#include "baseline.cuh"

__global__ void plain(int n, const int *first, const int *column, const double *value, const double *x, double *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  double sum = 0;
  for (int k = first[i]; k < first[i + 1]; k++) sum += value[k] * x[column[k]];
  y[i] = sum;
}

constexpr int LANES = 8;

// LANES threads share a row, so they read its entries side by side.
__global__ void tuned(int n, const int *__restrict__ first, const int *__restrict__ column,
                      const double *__restrict__ value, const double *__restrict__ x, double *__restrict__ y) {
  int i = (blockIdx.x * blockDim.x + threadIdx.x) / LANES, lane = threadIdx.x % LANES;
  int end = first[min(i + 1, n)];  // a row past the last is empty: its threads stay for the sum
  double sum = 0;
  for (int k = first[min(i, n)] + lane; k < end; k += LANES) sum += value[k] * x[column[k]];
  sum = lane_sum<LANES>(sum);
  if (lane == 0 && i < n) y[i] = sum;
}

__global__ void assemble(int n, const int *first, int *column, double *value) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  int middle = first[row] + (first[row + 1] - first[row]) / 2;
  for (int e = first[row]; e < first[row + 1]; e++) {
    unsigned hash = e * 2654435761u;
    hash = (hash ^ hash >> 15) * 2654435761u;
    column[e] = ((row + 32 * (e - middle) + (int)(hash >> 27)) % n + n) % n;
    value[e] = 0.5 + hash % 1009 / 1009.0;
  }
}

int main(int argc, char **argv) {
  int n = int_arg(argc, argv, 1, 2000000), steps = int_arg(argc, argv, 2, 8);
  std::vector<int> starts(n + 1);
  for (int r = 0; r < n; r++) starts[r + 1] = starts[r] + 5 + (int)(56 * noise(r, 1));
  int *first = upload(starts), *column = device_zeros<int>(starts[n]);
  double *value = device_zeros(starts[n]), *x = device_noise(n, 2, 0), *y = device_zeros(n);
  assemble<<<ceil_div(n, 256), 256>>>(n, first, column, value);
  auto run = [&](const char *name, auto kernel, int lanes) {
    measure(name, steps, [&] { kernel<<<ceil_div(n, 256 / lanes), 256>>>(n, first, column, value, x, y); },
            [&] { return take_checksum(y, n); });
  };
  run("spmv/plain", plain, 1);
  run("spmv/tuned", tuned, LANES);
}
