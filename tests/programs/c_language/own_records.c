// Each gang changes its own copy of a firstprivate struct, and a private array of structs may be read as one row.
#include <stdio.h>

struct pair { double v[2]; };
struct point { double x, y; };
enum { N = 400, LEVELS = 4, POINTS = 300 };
static double in[LEVELS][N], out[LEVELS][N];

int main(void) {
  struct pair z = {{1, 2}};
  double sums[4];
  int wrong = 0;
#pragma acc parallel loop gang num_gangs(4) firstprivate(z) copyout(sums) // launch: gangs=4
  for (int g = 0; g < 4; g++) {
    z.v[g & 1] += 10;
    sums[g] = z.v[0] + z.v[1];
  }
  for (int g = 0; g < 4; g++) wrong += sums[g] != 13;
  wrong += z.v[0] != 1 || z.v[1] != 2;

  for (int k = 0; k < LEVELS; k++)
    for (int i = 0; i < N; i++) in[k][i] = 1000 * k + i;
#pragma acc parallel loop gang vector // launch: threads>1
  for (int i = 0; i < N; i++) {
    struct point w[POINTS];
    for (int k = 0; k < LEVELS; k++) w[k] = (struct point){in[k][i], -1};
    const double *flat = &w[0].x;
    for (int k = 0; k < LEVELS; k++) out[k][i] = flat[2 * k];
  }
  for (int k = 0; k < LEVELS; k++)
    for (int i = 0; i < N; i++) wrong += out[k][i] != in[k][i];
  puts(wrong ? "FAIL" : "PASS");
}
