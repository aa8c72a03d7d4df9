// OpenMP's target constructs in a class template, and private copies of objects.
// parallel: all
#include <array>
#include <cstdio>
#include <vector>

struct Scale {
  int factor = 2;
};

template <class T> class Samples {
  std::vector<T> values;

public:
  explicit Samples(int count) : values(count, 1) {}
  T weighted_sum(std::array<T, 2> weights) {
    T sum = 0;
    Scale scale{100};
#pragma omp target teams distribute parallel for private(scale) firstprivate(weights) reduction(+ : sum) map(to : values)
    for (std::size_t i = 0; i < values.size(); i++) sum += scale.factor * weights[i % 2] * values[i];
#pragma omp target teams loop reduction(+ : sum) nowait depend(inout : sum)
    for (int i = 0; i < 64; i++) sum += 1;
#pragma omp taskwait
    return sum - 64;
  }
};

int main() {
  bool ok = Samples<int>(500).weighted_sum({1, 3}) == 2000 && Samples<double>(300).weighted_sum({0.5, 1}) == 450;
  std::puts(ok ? "PASS" : "FAIL");
}
