// A library in C, with a kernel of its own.
double total(int count, const float *values) {
  double sum = 0;
#pragma acc parallel loop copyin(values[0:count]) reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += values[i];
  return sum;
}
