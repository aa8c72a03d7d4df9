// Each iteration searches a table, and sorts and shifts a few values of its own.
// parallel: all
#include <algorithm>
#include <cstdio>
#include <cstring>

constexpr int N = 300, EDGES = 20, OWN = 23;

static long digest(int i, const double *edges) {
  int own[OWN];
  for (int k = 0; k < OWN; k++) own[k] = (i + 7) * (k + 3) % 41;
  std::sort(own, own + OWN);
  std::copy(own + 2, own + 9, own);
  std::memmove(own + 11, own + 10, 5 * sizeof *own);
  long sum = std::lower_bound(edges, edges + EDGES, double(i)) - edges + 50 * std::binary_search(own + 16, own + OWN, 39);
  for (int value : own) sum = (sum * 31 + value) % 1000003;
  return sum;
}

int main() {
  double edges[EDGES];
  long found[N];
  for (int k = 0; k < EDGES; k++) edges[k] = k * k;
#pragma acc parallel loop
  for (int i = 0; i < N; i++) found[i] = digest(i, edges);
  for (int i = 0; i < N; i++)
    if (found[i] != digest(i, edges)) return std::printf("iteration %d\n", i), 1;
  std::puts("PASS");
}
