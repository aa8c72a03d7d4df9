// Maxima and minima with no clause, through conversions and as macros write them.
#include <math.h>
#include <stdio.h>
#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { N = 5000 };

int main(void) {
  static double x[N];
  static int k[N];
  for (int i = 0; i < N; i++) k[i] = i * 37 % 4001 - 1000, x[i] = k[i] + 0.25;

  long wide = 7;
  float low = -4, high = 0;
  double peak = 0;
  short narrow = 0;
#pragma acc parallel loop // launch: gangs>1
  for (int i = 0; i < N; i++) {
    wide = fmax(wide, x[i]);
    low = low < x[i] ? low : x[i];
    if (fabs(x[i]) > high) high = fabs(x[i]);
    peak = MAX(peak, x[i]);
    narrow = MAX(narrow, k[i]);
  }
  int wrong = wide != 3000 || low != -999.75f || high != 3000.25f || peak != 3000.25 || narrow != 3000;

  int whole = 0;
  high = 0;
#pragma acc kernels
  for (int i = 0; i < N; i++) { // launch: gangs>1
    whole = fmin(whole, x[i]);
    if (x[i] > high) high = x[i];
  }
  wrong |= whole != -999 || high != 3000.25f;

  // Here the order shows: a NaN forgets what came before it, and a wrapped value is no longer the largest.
  x[N - 2] = NAN, k[N - 2] = 65536, peak = 0, narrow = 0;
#pragma acc kernels
  for (int i = 0; i < N; i++) peak = MAX(peak, x[i]); // launch: threads=1
#pragma acc kernels
  for (int i = 0; i < N; i++) // launch: threads=1
    if (k[i] > narrow) narrow = k[i];
  wrong |= peak != x[N - 1] || narrow != (k[N - 1] > 0 ? k[N - 1] : 0);
  puts(wrong ? "FAIL" : "PASS");
}
