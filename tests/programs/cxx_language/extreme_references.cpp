// A reference to the result of `std::min` is one to an argument, and sees it change.
#include <algorithm>
#include <cstdio>

static int follow(int i) {
  int low = 10, high = 20, value = i;
  const int &least = std::min(value, low), &greatest = std::max(value, high), &within = std::clamp(value, low, high);
  const double &converted = std::min(value, low);
  low = 1, high = 2, value = 3;
  return least + 4 * greatest + 16 * within + 64 * int(converted);
}

int main() {
  int got[30];
#pragma acc parallel loop  // launch: threads>1
  for (int i = 0; i < 30; i++) got[i] = follow(i);
  for (int i = 0; i < 30; i++)
    if (got[i] != follow(i)) return std::printf("%d at %d\n", got[i], i);
  std::puts("PASS");
}
