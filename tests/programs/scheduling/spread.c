// A row is spread over many gangs only if its threads need not meet.
#include <stdio.h>

enum { rows = 3, width = 3000 };
static double a[rows][width], b[rows][width];
static int last[rows] = {width, 0, 1234};

static int differs(double (*expected)(int, int)) {
  for (int j = 0; j < rows; j++)
    for (int i = 0; i < width; i++)
      if (a[j][i] != expected(j, i)) return printf("a[%d][%d] is %g\n", j, i, a[j][i]);
  return 0;
}

static double scaled(int j, int i) { return (j + 2) * i + 1; }
static double cut(int j, int i) { return i < last[j] ? -i : scaled(j, i); }
static double shifted(int j, int i) { return cut(j, i) + cut(j, 7); }
static double marked(int j, int i) { return i ? j + 5 : -1; }

int main(void) {
#pragma acc parallel loop gang  // launch: gangs>3
  for (int j = 0; j < rows; j++) {
    int scale = j + 2;
#pragma acc loop vector
    for (int i = 0; i < width; i++) a[j][i] = scale * i + 1;
  }
  if (differs(scaled)) return 1;

#pragma acc parallel loop gang  // launch: gangs>3
  for (int j = 0; j < rows; j++) {
#pragma acc loop vector
    for (int i = 0; i < last[j]; i++) a[j][i] = -i;  // remark: spread over
  }
  if (differs(cut)) return 1;

  // Each thread would read the element again, after another had changed it.
#pragma acc parallel loop gang  // launch: gangs=3
  for (int j = 0; j < rows; j++) {
    double seventh = a[j][7];
#pragma acc loop vector
    for (int i = 0; i < width; i++) a[j][i] += seventh;
  }
  if (differs(shifted)) return 1;

  // The row needs what the gang stored.
#pragma acc parallel loop gang  // launch: gangs=3
  for (int j = 0; j < rows; j++) {
    b[j][0] += j + 5;
#pragma acc loop vector
    for (int i = 0; i < width; i++) a[j][i] = i ? b[j][0] : -1;
  }
  if (differs(marked)) return 1;
  puts("PASS");
}
