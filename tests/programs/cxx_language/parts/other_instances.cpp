#include "for_all.hpp"

#pragma acc routine seq
int Line::at(int x) const { return slope * x; }

int sum_in_other_file(int n) { return sum_up_to<int>(n); }
