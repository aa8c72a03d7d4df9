// What a kernel has allocated is device memory.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int *cell, value = 0;
#pragma omp target map(from: cell)
  *(cell = malloc(sizeof *cell)) = 7;
#pragma omp target is_device_ptr(cell) map(from: value)
  {
    value = *cell;
    free(cell);
  }
  puts(value == 7 ? "PASS" : "FAIL");
}
