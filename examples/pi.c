// Pi as the integral of 4 / (1 + x^2) from 0 to 1: one loop with a reduction.
// The optional argument is the number of intervals.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  long intervals = argc > 1 ? atol(argv[1]) : 1000000;
  if (intervals < 1) {
    fprintf(stderr, "usage: %s [INTERVALS]\n", argv[0]);
    return 1;
  }
  double width = 1.0 / intervals, sum = 0;

#pragma acc parallel loop reduction(+ : sum)
  for (long i = 0; i < intervals; i++) {
    double x = (i + 0.5) * width;
    sum += 4 / (1 + x * x);
  }

  printf("pi is about %.9f\n", sum * width);
  return 0;
}
