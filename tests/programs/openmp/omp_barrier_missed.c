// Threads that disagree about a barrier would hang a GPU.
// stops: omp_barrier_missed.c:10.*take different ways
#include <omp.h>

int main(void) {
  int seen[8];
#pragma omp target parallel num_threads(8) map(from : seen)
  {
    int me = seen[omp_get_thread_num()] = omp_get_thread_num();
    if (me < 4) {
#pragma omp barrier
    }
  }
  return seen[0];
}
