// One kernel for each instantiation, with lambdas and functors as arguments.
// with: parts/other_instances.cpp
// flags: -Wall -Wextra -Werror
// parallel: all
#include <cstdio>
#include <type_traits>

#include "parts/for_all.hpp"

#define CHECK(test) if (!(test)) return std::printf("line %d: %s\n", __LINE__, #test), 1
constexpr int N = 200;

template <class T, int Power, bool = true, bool Adds = true, short Sign = -1> T sum_of_powers(int n, T extra) {
  T sum = 0;
#pragma acc data copy(sum) if(Power > 1)
#pragma acc parallel loop reduction(+:sum) vector_length(32 * Power)
  for (int i = 0; i < n; i++) {
    if constexpr (std::is_integral_v<T>) sum += Power == 1 ? i : i * i;
    else sum += extra;
  }
  return Adds ? -Sign * sum : 0;
}

template <class T> void never_instantiated(T *a) {
#pragma acc data copy(a[0:1])
#pragma acc serial
  a->whatever();
}

template <class T> struct Table {
  T cells[N];
  template <class U> void fill(U value);
};
template <class V> template <class W> void Table<V>::fill(W value) {
#pragma acc parallel loop
  for (auto &cell : cells) cell = value / 2;
}
template struct Table<short>;

namespace {
struct Negate {
  double *a;
  void operator()(int i) const { a[i] = -a[i]; }
};
}  // namespace

template <class T> int lambdas_in_a_template(T step) {
  T storage[N], *a = storage;
  char small = 2;
  // These two differ in nothing but their code.
  for_all(N, [=](int i) { a[i] = small + step * i; });
  for_all(N, [=](int i) { a[i] += small * step * i; });
  for_all(N, [&, twice = 2 * step](auto i) { a[i] += twice + small; });
  for (int i = 0; i < N; i++) CHECK(a[i] == 4 + 3 * step * i + 2 * step);
  return 0;
}

template <class... Terms> void add_all(double *a, Terms... terms) {
  for_all(N, [a, terms...](int i) { a[i] += (terms + ...); });
}

template <class... Terms> void multiply_all(double *a, Terms... terms) {
#pragma acc parallel loop
  for (int i = 0; i < N; i++) a[i] *= (terms * ...);
}

struct Shifter {
  double by;
  void shift(double *a) {
    for_all(N, [=](int i) { a[i] += by; });
  }
};

template <class F> static double twice(F f, double x) { return f(f(x)); }

static int functors() {
  double storage[N] = {}, *a = storage, sum = 0;
  struct Local {
    double *a;
    void operator()(int i) const { a[i] = i; }
  };
  for_all(N, Local{a});
  for_all(N, Negate{a});
  add_all(a, 1, 0.5f, 2.0);
  multiply_all(a, 2), multiply_all(a, 2, 0.25);
  Shifter{0.5}.shift(a);
  auto scale = [&](auto factor) {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] *= factor;
  };
  scale(4), scale(0.25);
  auto square = [](double x) { return x * x; };
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < N; i++) {
    auto add = [&](double x) { sum += x; };
    auto count = [calls = 0]() mutable { return ++calls; };
    count();
    add(twice([=](double x) { return x + a[i]; }, square(count())));
  }
  for (int i = 0; i < N; i++) CHECK(a[i] == 4 - i);
  CHECK(sum == 12 * N - N * (N - 1));
  return 0;
}

class Ranges {
  struct Range { int first, last; };
  template <class> friend class Runner;
};

template <class F> class Runner {
  template <class R> void over(R range) {
#pragma acc parallel loop
    for (int i = range.first; i < range.last; i++) body(i);
  }

public:
  F body;
  void run() { over(Ranges::Range{0, N}); }
};

template <class T> struct Sizes;
template <class T> struct Sizes<T *> {
  static void fill(int *a) {
#pragma acc data copy(a[0:N])
#pragma acc host_data use_device(a)
#pragma acc parallel loop deviceptr(a)
    for (int i = 0; i < N; i++) a[i] += sizeof(T);
  }
};

static int class_templates() {
  int a[N];
  auto count = [&](int i) { a[i] = i; };
  Runner<decltype(count)>{count}.run();
  Sizes<char *>::fill(a), Sizes<double *>::fill(a);
  CHECK(a[N - 1] == N + 8);
  return 0;
}

int main() {
  CHECK((sum_of_powers<int, 1>(N, 0) == N * (N - 1) / 2 && sum_of_powers<long, 2>(100, 0) == 328350));
  CHECK((sum_of_powers<double, 2>(N, 0.5) == N / 2));
  Table<float> table;
  table.fill(5);
  CHECK(table.cells[N - 1] == 2);
  table.fill(5.0);
  CHECK(table.cells[0] == 2.5);
  CHECK(sum_up_to<int>(N) == sum_in_other_file(N));
  int heights[N];
  for_all(N, [&heights](int i) { heights[i] = Line{3}.at(i); });
  CHECK(heights[N - 1] == 3 * (N - 1));
  if (lambdas_in_a_template(3) || lambdas_in_a_template(0.5) || functors() || class_templates()) return 1;
  std::puts("PASS");
}
