// The host uses a result that it has not waited for.
// devices: emu
// warns: never_awaited.c:9: a wait is missing(?s).*wait\(2\)
// stdout: 0
#include <stdio.h>

int main(void) {
  static int squares[100];
#pragma acc parallel loop copyout(squares) async(2)
  for (int i = 0; i < 100; i++) squares[i] = i * i;
  printf("%d\n", squares[9]);
}
