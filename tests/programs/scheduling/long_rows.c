// Loops with enough data that a CPU takes them in strips or tiles, at sizes that leave ragged ends.
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 1237, COLUMNS = 1013, ALL = ROWS * COLUMNS };

int main(void) {
  int *a = malloc(ALL * sizeof *a), *b = calloc(ALL, sizeof *b), wrong = 0;
#pragma acc data copy(b[0:ALL]) create(a[0:ALL])
  {
#pragma acc parallel loop  // launch: threads>1
    for (int i = ALL - 1; i >= 0; i--) a[i] = i;
#pragma acc parallel loop collapse(2)
    for (int row = 3; row < ROWS; row++)
      for (int column = COLUMNS - 1; column > 0; column--) b[column * ROWS + row] += a[row * COLUMNS + column];
#pragma acc parallel loop gang
    for (int column = 0; column < COLUMNS; column++)
#pragma acc loop vector
      for (int row = column; row < ROWS - column; row++) b[column * ROWS + row] += 2;
  }
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++) {
      int turned = row >= 3 && column > 0 ? row * COLUMNS + column : 0;
      wrong += b[column * ROWS + row] != turned + 2 * (row >= column && row < ROWS - column);
    }
  puts(wrong ? "FAIL" : "PASS");
}
