// The standard library in device code.
// flags: -std=c++20
// parallel: all
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <limits>
#include <memory>
#include <numeric>
#include <openacc.h>
#include <span>
#include <utility>
#include <vector>

#define CHECK(test) if (!(test)) return std::printf("line %d: %s\n", __LINE__, #test), 1
constexpr int N = 200;

static std::pair<int, double> halves(int i) { return std::make_pair(i / 2, i / 2.0); }

static double mixture(int i) {
  std::array<double, 3> weights{1, 2, double(i)};
  auto [whole, exact] = halves(i);
  double low = i, high = 3, sum = std::numeric_limits<float>::epsilon();
  if (low > high) std::swap(low, high);
  for (double weight : weights) sum += weight;
  for (int step : {-1, 4}) sum += step;
  std::pair<int, int> zero;
  return sum + whole + exact + zero.second + std::clamp(i, 5, 50) + std::min(low, 2.0) + std::max({1, i, 7}) + std::sqrt(i) +
         std::pow(high, 2) + std::abs(-i) + std::fabs(-0.5f) + std::isnan(low) + weights.size() + std::get<1>(weights);
}

static std::complex<double> wave(int i) {
  std::complex<double> z(i, 1), w = 2.0 * z * std::conj(z) - z / 2.0 + 1.0;
  w.imag(w.imag() + std::abs(z) + std::norm(z));
  return w + std::exp(std::complex<double>(0, 0.1 * i)) + std::complex<double>(std::complex<float>{1, 2});
}

static int numbers() {
  double mixed[N], largest = -1;
  std::complex<double> total, wanted;
#pragma acc parallel loop reduction(+:total)
  for (int i = 0; i < N; i++) mixed[i] = mixture(i), total += wave(i);
#pragma acc kernels
  for (int i = 0; i < N; i++) largest = std::max(largest, mixed[i]);  // remark: reduction\(max
  for (int i = 0; i < N; i++) {
    CHECK(std::abs(mixed[i] - mixture(i)) < 1e-9);
    wanted += wave(i);
  }
  CHECK(std::abs(total - wanted) < 1e-6 && largest == mixed[N - 1]);
  return 0;
}

struct Mesh {
  std::vector<int> next;
  std::vector<double> value;
  void gather(std::span<double> out) const {
#pragma acc parallel loop
    for (std::size_t i = 0; i < out.size(); i++) out[i] = value[next[i]] + value.back();
  }
};

static int containers() {
  Mesh mesh{std::vector<int>(N), std::vector<double>(N, 1)};
  std::vector<double> out(N);
  std::vector<int> bins(4), none;
#pragma acc kernels
  for (std::size_t i = 0; i < mesh.next.size(); i++) mesh.next[i] = N - 1 - i, mesh.value[i] += i;
  mesh.gather(out);
  CHECK(out[0] == 2 * N && out[N - 1] == N + 1);
#pragma acc data copy(out) copyin(mesh.next[0:N])
  {
#pragma acc parallel loop present(out)
    for (double &x : out) x = -x;
    CHECK(acc_is_present(out.data(), N * sizeof(double)));
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
#pragma acc atomic
      bins[mesh.next.at(i) % bins.size()] += none.empty();
    }
  }
  CHECK(out[0] == -2 * N && bins[3] == N / 4);
  return 0;
}

static int iterators() {
  std::vector<double> v(N, 1);
  auto owned = std::make_unique<double[]>(N);
  double sum = 0;
#pragma acc parallel loop
  for (double *p = v.data() + N - 1; p >= v.data(); p -= 2) *p = 3;
#pragma acc parallel loop reduction(+:sum)
  for (auto it = v.begin(); it != v.end(); it++) sum += *it;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    std::array<int, 3> row;
    row.fill(i);
    owned[i] = std::accumulate(row.begin(), row.end(), v[i]);
  }
  CHECK(sum == 2 * N && owned[5] == 18);
  return 0;
}

int main() {
  if (numbers() || containers() || iterators()) return 1;
  std::puts("PASS");
}
