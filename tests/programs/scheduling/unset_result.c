// A scalar that the device only writes is not read first, which the emulator would report.
#include <stdio.h>

int main(int argc, char **argv) {
  int always, sometimes;
#pragma acc serial copyout(always, sometimes) // launch: threads=1
  {
    always = 7;
    if (argc > 0) sometimes = always + 1;
  }
  puts(always == 7 && sometimes == 8 ? "PASS" : "FAIL");
}
