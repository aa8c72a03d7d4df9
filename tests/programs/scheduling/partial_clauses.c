// The tests for overlap neither trust a clause that names one element, nor read what the loops leave alone.
#include <stdio.h>
#include <stdlib.h>

enum { n = 50, m = 40, many = 50000 };

static double **table(void) {
  double **rows = malloc(n * sizeof *rows), *all = calloc(n * m, sizeof *all);
  for (int j = 0; j < n; j++) rows[j] = all + j * m;
  return rows;
}

static void add_if_given(double **x, double **extra, int is_given) {
#pragma acc kernels copy(x[0:n][0:m])
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) x[j][i] += is_given ? extra[j][i] : 1;
}

static void add_next(double **x, double **y, const int *has_next) {
#pragma acc kernels copy(x[0:n][0:m]) copyin(y[0:n][0:m], has_next[0:n])
  for (int j = 0; j < n; j++)  // launch: threads>1
    for (int i = 0; i < m; i++)
      if (has_next[j]) x[j][i] += y[j + 1][i] + 1;
}

static void carry(int *to, const int *from) {
#pragma acc kernels present(to[0:1], from[0:1])
  for (int i = 0; i < 999; i++) to[i] = from[i] + 1;
}

static int unseen_updates(int *count, int *same) {
  int unseen = 0;
#pragma acc parallel loop present(count[0:4], same[0:0]) reduction(+: unseen)
  for (int i = 0; i < many; i++) {
    int seen;
#pragma acc atomic
    count[i % 4]++;
#pragma acc atomic read
    seen = same[i % 4];
    unseen += !seen;
  }
  return unseen;
}

int main(void) {
  double **x = table(), **y = table();
  static int has_next[n], chain[1000], count[4];
  for (int j = 0; j < n - 1; j++) has_next[j] = 1;
  add_if_given(x, NULL, 0);
  add_next(x, y, has_next);
  if (x[3][4] != 2 || x[n - 1][4] != 1) return puts("tables");
#pragma acc data copy(chain)
  carry(chain + 1, chain);
  if (chain[999] != 999) return puts("chain");
#pragma acc data copy(count)
  if (unseen_updates(count, count)) return puts("counts");
  puts("PASS");
}
