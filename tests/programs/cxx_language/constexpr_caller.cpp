// A `constexpr` function may call one with a construct, and stays usable when compiling.
#include <cstdio>

static int cells[1000];

static void add(int value) {
#pragma acc parallel loop  // launch: threads>1
  for (int i = 0; i < 1000; i++) cells[i] += value;
}

constexpr int steps(bool runs) {
  if (runs) {
    add(1);
    add(2);
  }
  return 3;
}

int main() {
  static_assert(steps(false) == 3);
  steps(true);
  std::puts(cells[999] == 3 ? "PASS" : "FAIL");
}
