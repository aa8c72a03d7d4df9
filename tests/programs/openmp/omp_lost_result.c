// A scalar that no clause maps is a copy, and the user is told so.
#include <stdio.h>

int main(void) {
  int lost = 0, mapped = 0;
#pragma omp target map(mapped) // launch: threads=1
  {
    lost = 1; // warning: lost-assignment.*lost
    mapped = 1;
  }
  puts(!lost && mapped ? "PASS" : "FAIL");
}
