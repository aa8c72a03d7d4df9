// With unified memory, kernels follow any pointer of the host, and `map` copies nothing.
// Only some GPU drivers can do that, and with the others the program stops and says so.
// devices: emu multicore
#include <stdio.h>
#include <stdlib.h>
#pragma omp requires unified_shared_memory

struct node { int value; struct node *next; };

int main(void) {
  struct node last = {2, 0}, *first = malloc(sizeof *first);
  *first = (struct node){1, &last};
  int sum = 0;
#pragma omp target map(to : sum)
  for (struct node *at = first; at; at = at->next) {
#pragma omp atomic seq_cst
    sum += at->value++;
#pragma omp flush
  }
  puts(sum == 3 && last.value == 3 ? "PASS" : "FAIL");
}
