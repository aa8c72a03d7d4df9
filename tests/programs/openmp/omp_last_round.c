// The index of a loop that holds a barrier tells each thread where the loop ended.
#include <omp.h>
#include <stdio.h>

int main(void) {
  int left[4], ended[4];
#pragma omp target map(from: left, ended)
#pragma omp parallel num_threads(4)
  {
    int round;
    for (round = 0; round < 50; round++) {
#pragma omp barrier
      if (round == 9) break;
    }
    left[omp_get_thread_num()] = round;
    for (round = 0; round < 5; round++) {
#pragma omp barrier
    }
    ended[omp_get_thread_num()] = round;
  }
  puts(left[3] == 9 && ended[3] == 5 ? "PASS" : "FAIL");
}
