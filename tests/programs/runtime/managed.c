// Linked data from any allocator needs no clauses, and the C library may resize or free it.
// flags: -gpu=managed,autocompare
#include <assert.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; int *values; };

int main(void) {
  struct node *list = 0;
  for (int k = 0; k < 3; k++) {
    struct node *node = malloc(sizeof *node);
    *node = (struct node){list, k ? calloc(50, sizeof(int)) : aligned_alloc(64, 256)};
    node->values[7] = k;
    node->values = realloc(node->values, 1000 * sizeof(int));
    list = node;
  }
#pragma acc parallel loop // launch: threads>1
  for (int i = 100; i < 1000; i++)
    for (struct node *node = list; node; node = node->next) node->values[i] = i + node->values[7];
  assert(list->values[999] == 1001 && list->next->next->values[100] == 100 && acc_is_present(list, sizeof *list));

  size_t room = 2;
  char *line = malloc(room);
  assert(getline(&line, &room, fmemopen("a line that outgrows its buffer", 31, "r")) == 31);
  free(line), free(list->values), free(list);
  puts("PASS");
}
