#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define EACH(o) \
  for (size_t r = 0; r < sizeof o / sizeof *o; r++) for (size_t k = 0; k < sizeof *o / sizeof **o; k++)
#define FILL(o) EACH(o) o[r][k] = 7
#define SHOW(o) \
  do { long h = 0; EACH(o) h = (h * 31 + (long)o[r][k]) % 1000003; printf(#o " %ld\n", h); } while (0)

PROCEDURES
int main(int argc, char **argv) {
  signed char a[101];
  int b[101], z = argc - 1;
  float c[101];
  double d[101], x = 5;
  for (int i = 0; i < 101; i++)
    a[i] = i * 37 % 101 - 50, b[i] = i * i % 199 - 99, c[i] = i * 53 % 151 - 70, d[i] = i * i * i % 97 - 30;
CALLS
}
