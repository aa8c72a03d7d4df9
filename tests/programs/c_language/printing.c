// Device code prints.
// stdout: gang 3 of "way": 1.50 x 18446744073709551615%
// stdout: done
#include <stdio.h>

int main(void) {
  float x = 1.5f;
  char letter = 'x';
#pragma acc serial
  {
    printf("gang %d of \"%s\": %.2f %c %lu%%\n", 3, "way", x, letter, -1ul);
    puts("done");
  }
}
