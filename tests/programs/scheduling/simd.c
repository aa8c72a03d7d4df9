// The forms that CPU kernels take for SIMD: rows of every length, and row pointers that must stay where they are.
#include <stdio.h>
enum { ROWS = 5, MOST = 41 };

int main(void) {
  static int cells[ROWS][MOST], spare[MOST];
  int *rows[ROWS], wrong = 0;
  for (int j = 0; j < ROWS; j++) rows[j] = cells[j];
  for (int j = 0; j < ROWS; j++)
    for (int i = 0; i < MOST; i++) cells[j][i] = 100 * j + i;

  for (int n = 0; n <= MOST; n++) {
    long sums[3], want = 0;
#pragma acc parallel loop gang vector copyin(rows[0:ROWS][0:MOST]) copyout(sums) // launch: threads>1
    for (int k = 0; k < 3; k++) {
      long sum = k;
#pragma acc loop collapse(2) reduction(+ : sum)
      for (int j = 0; j < ROWS; j++)
        for (int i = 0; i < n; i++)
          if (i % 3) sum += rows[j][i];
      sums[k] = sum;
    }
    for (int j = 0; j < ROWS; j++)
      for (int i = 0; i < n; i++) want += i % 3 ? cells[j][i] : 0;
    wrong |= sums[0] != want || sums[2] != want + 2;
  }

  // A row far outside the table is named, but never loaded.
  long far = 1L << 40;
  for (int n = 0; n <= MOST; n += MOST) {
#pragma acc parallel loop gang copyin(rows[0:ROWS][0:MOST]) copy(spare) num_gangs(1) // launch: vector>1
    for (int j = 0; j < 1; j++) {
#pragma acc loop vector
      for (int i = 0; i < n; i++) spare[i] = rows[n ? 1 : far][i] + (n < 0 ? rows[far][i] : 0);
    }
  }
  puts(wrong || spare[MOST - 1] != 100 + MOST - 1 ? "FAIL" : "PASS");
}
