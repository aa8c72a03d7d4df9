#pragma once

template <class F> void for_all(int n, F body) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) body(i);
}

template <class T> T sum_up_to(int n) {
  T sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < n; i++) sum += i;
  return sum;
}

struct Line {
  int slope;
  int at(int x) const;
};

int sum_in_other_file(int n);
