// A hand-written kernel, and the C function that launches it on a stream.
__global__ static void reverse_kernel(int n, const int *from, int *to) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) to[n - 1 - i] = from[i];
}

extern "C" int reverse(int n, const int *from, int *to, void *stream) {
  reverse_kernel<<<(n + 255) / 256, 256, 0, (cudaStream_t)stream>>>(n, from, to);
  return cudaGetLastError();
}
