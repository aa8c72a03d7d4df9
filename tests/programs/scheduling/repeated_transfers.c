// The report names the arrays that a loop of the host moves in each round, and only those.
#include <stdio.h>
static int kept[2000], moved[2000];

int main(void) {
#pragma acc data copy(kept)
  for (int step = 0; step < 3; step++) {
#pragma acc parallel loop // remark: loop at line 7 moves `moved` again ;; launch: gangs>1
    for (int i = 0; i < 2000; i++) moved[i] += ++kept[i];
  }
  puts(moved[1999] == 6 ? "PASS" : "FAIL");
}
