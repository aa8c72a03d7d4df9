// Operators, conversions and side effects give on the device what they give on the host.
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CASES = 23, RESULTS = 96 };
enum colour { RED = -2, GREEN, BLUE = 7 };
struct point { short tag; double x, y[2]; };
struct shape { struct point corner; struct { int sides; }; union { float length; uint32_t bits; }; };
static const int primes[2][4] = {{2, 3, 5}, [1] = {7, [3] = 11}};
static const double half = 0.5;

static int bump(int *counter) { return ++*counter; }
static struct point mirrored(struct point p) { p.x = -p.x; return p; }
#define LARGER(a, b) __extension__({ __typeof__(a) a_ = (a), b_ = (b); a_ > b_ ? a_ : b_; })

static void work(int k, double *out) {
  int i = k - 11, calls = 0, j;
  unsigned u = (unsigned)i;
  unsigned char byte = 250;
  bool flag = i;
  float f = i / 4.0f;
  *out++ = i / 4, *out++ = i % 4, *out++ = u / 4, *out++ = i >> 1, *out++ = u >> 28, *out++ = i < 1u * k;
  *out++ = byte += k, *out++ = (signed char)(k * 37), *out++ = ~byte, *out++ = -u, *out++ = flag + flag, *out++ = !f;
  j = i, j *= 1.5, *out++ = j, j <<= (j >= 0) * 2L, j ^= 5, j %= 7, *out++ = j;
  *out++ = j++, *out++ = --j, *out++ = (j = k, j + 1), *out++ = j = byte = 300 + k;
  *out++ = k % 2 && bump(&calls), *out++ = k % 3 || bump(&calls), *out++ = k % 5 ? bump(&calls) : -1, *out++ = calls;
  *out++ = LARGER(i, bump(&calls)), *out++ = RED * BLUE + GREEN, *out++ = primes[k % 2][k % 4] * half;
  *out++ = "a\tb\"\351"[k % 6], *out++ = 'a' + offsetof(struct point, y), *out++ = (int64_t)k << 40, *out++ = DBL_MAX > f;

  int grid[3][4] = {1, 2, 3, 4, 5, k}, (*row)[4] = grid + 1, *cell = &grid[2][1];
  char word[8] = "gang";
  *out++ = (*row)[1] + row[1][3] + cell[-4], *out++ = cell - *grid, *out++ = row > grid, *out++ = 2 [word] + word[6];
  memcpy(cell, grid, 2 * sizeof(int)), memset(word, k, 2);
  *out++ = grid[2][2] + word[1] + word[2], *out++ = cell == NULL ? 1 : *(cell + 1);

  struct point p = {.y = {k, 2}, .x = f}, q = mirrored(p), list[2] = {p, {1, 2, 3, 4}};
  struct shape s;
  s.corner = (struct point){3, k, {0}}, s.sides = k, s.length = f;
  *out++ = q.x + q.y[0] + q.tag, *out++ = mirrored(list[1]).x + list[k % 2].y[1], *out++ = s.corner.x + s.sides, *out++ = s.bits;

  double x = 0.25 + k, whole;
  int power;
  *out++ = sqrt(x) + powf(f, 2) + fabs(f) + abs(i) + fmin(x, 3) + fmax(f, 1) + hypot(x, f) + ldexp(x, i);
  *out++ = lround(f) + floor(f) + ceilf(f) + fmod(x, 3) + atan2(f, x) + erf(f) + exp(-x) + log(x) + copysign(1, f);
  *out++ = modf(-x, &whole), *out++ = whole, *out++ = frexp(x, &power), *out++ = power;
  *out++ = !!isnan(k ? x : NAN) + 2 * !!isinf(k == 1 ? -INFINITY : x) + 4 * !!isfinite(x) + 8 * !!signbit(f);
  *out++ = __builtin_popcount(u) + __builtin_clzl(k + 1ul);

  double complex z = x + f * I;
  float complex w = conjf(z);
  z *= w, z += 2, z = z / (1 - I) + cexp(I * x);
  *out++ = creal(z), *out++ = cimag(z), *out++ = cabs(z) + carg(z), *out++ = z == w;
}

int main(void) {
  static double got[CASES][RESULTS], want[CASES][RESULTS];
#pragma acc parallel loop copy(got)
  for (int k = 0; k < CASES; k++) work(k, got[k]);
  for (int k = 0; k < CASES; k++) {
    work(k, want[k]);
    for (int r = 0; r < RESULTS; r++)
      if (!(fabs(got[k][r] - want[k][r]) <= 1e-12 * fabs(want[k][r]) + 1e-12)) {
        printf("case %d, result %d: %.17g, want %.17g\n", k, r, got[k][r], want[k][r]);
        return 1;
      }
  }
  puts("PASS");
}
