// A member is made by a constructor that is a template, which only the implicit constructor of its owner calls.
// parallel: all
#include <cstdio>
#include <type_traits>

template <int Rank> struct Extent {
  int cells;
  template <bool IsPoint = Rank == 0, std::enable_if_t<IsPoint, int> = 0> Extent() : cells(1) {}
  template <bool IsPoint = Rank == 0, std::enable_if_t<!IsPoint, long> = 0> Extent() : cells(10 * Rank) {}
};

struct Shapes {
  Extent<0> point;
  Extent<3> boxes[2];
};

int main() {
  int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < 100; i++) {
    Shapes shapes;
    sum += shapes.point.cells + shapes.boxes[i % 2].cells;
  }
  std::puts(sum == 3100 ? "PASS" : "FAIL");
}
