// A CUDA kernel between two directives, on their data and their queue.
#include <openacc.h>
#include <stdio.h>

enum { N = 100000, QUEUE = 1 };

int reverse(int n, const int *from, int *to, void *stream);

int main(void) {
  static int forward[N], backward[N];
  int status, wrong = 0;

#pragma acc data create(forward, backward)
  {
#pragma acc parallel loop async(QUEUE)
    for (int i = 0; i < N; i++) forward[i] = i;

#pragma acc host_data use_device(forward, backward)
    status = reverse(N, forward, backward, acc_get_cuda_stream(QUEUE));

#pragma acc parallel loop reduction(+ : wrong) async(QUEUE)
    for (int i = 0; i < N; i++) wrong += backward[i] != N - 1 - i;
#pragma acc wait(QUEUE)
  }

  printf("CUDA's status is %d, and %d elements are wrong\n", status, wrong);
  return status || wrong;
}
