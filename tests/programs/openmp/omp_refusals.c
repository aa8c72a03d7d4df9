// What no device carries out is an error on its line.
#pragma omp requires reverse_offload // error: reverse_offload.*not supported
#pragma omp declare reduction(longest : int : omp_out = omp_in > omp_out ? omp_in : omp_out)

int main(void) {
  int a[8], x = 0;
#pragma omp target teams distribute parallel for reduction(longest : x) // error: user-defined reduction
  for (int i = 0; i < 8; i++) x = i;
#pragma omp target num_threads(2) // error: not a clause of `target`
  x++;
#pragma omp target defaultmap(none) // error: `x` is in no clause
  x++;
#pragma omp target parallel map(a)
  {
#pragma omp cancel parallel // error: cancel parallel.*not supported
#pragma omp target update to(a) // error: cannot stand in device code
  }
#pragma omp metadirective default(parallel) // error: outside `target`
  x++;
  return x;
}
