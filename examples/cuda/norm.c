// cuBLAS from C: a directive fills a vector, cuBLAS scales it on the same queue, and a directive sums it.
#include <cublas_v2.h>
#include <math.h>
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 20, QUEUE = 1 };

static void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fprintf(stderr, "cuBLAS: %s\n", cublasGetStatusString(status));
  exit(1);
}

int main(void) {
  double *x = malloc(N * sizeof *x), length, squares = 0;
  cublasHandle_t blas;
  check(cublasCreate(&blas));
  check(cublasSetStream(blas, acc_get_cuda_stream(QUEUE)));

#pragma acc data create(x[0:N])
  {
#pragma acc parallel loop async(QUEUE)
    for (int i = 0; i < N; i++) x[i] = i % 7;

#pragma acc host_data use_device(x)
    {
      check(cublasDnrm2(blas, N, x, 1, &length));
      double factor = 1 / length;
      check(cublasDscal(blas, N, &factor, x, 1));
    }

#pragma acc parallel loop reduction(+ : squares) async(QUEUE)
    for (int i = 0; i < N; i++) squares += x[i] * x[i];
#pragma acc wait(QUEUE)
  }

  printf("the length was %.3f, and is now %.9f\n", length, sqrt(squares));
  check(cublasDestroy(blas));
  free(x);
  return fabs(squares - 1) < 1e-9 ? 0 : 1;
}
