#include <stdio.h>

static unsigned a[64][64], b[64][64], pool[2048], input[64];

static unsigned hash(const unsigned *words, int count) {
  unsigned sum = 0;
  for (int i = 0; i < count; i++) sum = 1000003 * sum + words[i];
  return sum;
}

/* nests */
/* The two pointers are apart, then the same, then one element from each other. So are the rows of the two tables. */
static void try(int number, unsigned (*nest)(int, int, int, unsigned *, unsigned *, unsigned **, unsigned **)) {
  static const int cases[][4] = {{12, 9, 0, 1024}, {7, 12, 3, 0}, {11, 11, 1, 1}, {0, 5, 2, 1024}};
  for (int c = 0; c < 4; c++) {
    for (unsigned i = 0; i < 64 * 64; i++) a[i / 64][i % 64] = i * i + 1, b[i / 64][i % 64] = 77 * i;
    for (unsigned i = 0; i < 2048; i++) pool[i] = input[i % 64] = i * 2654435761u >> 9;
    unsigned *r[64], *s[64];
    for (int j = 0; j < 64; j++) r[j] = c == 2 ? pool + j : a[j], s[j] = c == 1 ? a[j] : b[j];
    unsigned seen = nest(cases[c][0], cases[c][1], cases[c][2], pool, pool + cases[c][3], r, s);
    printf("nest %d, case %d: %u %u %u %u\n", number, c, seen, hash(*a, 64 * 64), hash(*b, 64 * 64), hash(pool, 2048));
  }
}

int main(void) {
  /* calls */
}
