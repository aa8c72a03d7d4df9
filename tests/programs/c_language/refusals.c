// One run reports every mistake of a file, each at its line.
#include <stdlib.h>

struct flags { int low : 3; };
static int identity(int x) { return x; }
static int counted(void) {
  static int calls;  // error: static` local variable `calls`
  return 1;
}

#pragma acc parallel  // error: must stand inside a function
#pragma acc routine(missing) seq  // error: not a function

int main(void) {
  int a[10], n = 10, *p = a, (*f)(int) = identity;
  struct flags flags = {0};
  float x = 0;
#pragma acc paralel loop  // error: did you mean `parallel loop`
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc enter data copy(a)  // error: clause-not-allowed
#pragma acc enter data copyin(p)  // error: give its extent
#pragma acc update self(p[2:])  // error: needs a length
#pragma acc update self(nowhere)  // error: undeclared identifier 'nowhere'
#pragma acc update self(n[0:2])  // error: more subscripts than dimensions
  if (n)
#pragma acc wait  // error: whole body
    n++;
#pragma acc parallel loop reduction(|:x)  // error: does not take
  for (int i = 0; i < n; i++) {
    a[i] = f(i);  // error: function pointer
    a[i] = rand();  // error: call of `rand`
    a[i] = flags.low;  // error: bit-field `low`
    a[i] = counted();
#pragma acc parallel loop  // error: acc loop
    for (int j = 0; j < n; j++) a[j] = 0;
#pragma acc update self(a)  // error: inside a compute construct
#pragma acc atomic
    identity(a[i]);  // error: malformed-atomic
    if (a[i]) return 1;  // error: illegal-jump
  }
#pragma acc parallel loop
  for (int i = 1; i < n; i *= 2) a[i] = 0;  // error: must add a fixed amount
#pragma acc parallel loop
  for (int i = 0; i < n; i++) i += a[i];  // error: changes the index
#pragma acc parallel loop collapse(2)  // error: the nest has 1
  for (int i = 0; i < n; i++) a[i] = 0;
#pragma acc parallel loop  // error: must precede a `for` loop
  while (n) n--;
  return 0;
}
