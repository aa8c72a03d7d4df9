// Each form of `atomic`, on several types, from many threads at once.
// parallel: all
#include <stdio.h>

enum { N = 1000 };

int main(void) {
  int tickets[4] = {0}, seen[4][N] = {{0}}, last[1] = {-1}, total = 0, bad = 0;
  struct { double sum; float flip; unsigned char wraps; long bits; } s = {0.5, 1, 0, 0};
#pragma acc parallel loop copy(tickets, seen, last, s, total)
  for (int i = 0; i < N; i++) {
    int a, b, c, latest;
    long d;
#pragma acc atomic
    s.sum += i;
#pragma acc atomic update
    s.flip = 3 - s.flip;
#pragma acc atomic
    s.wraps++;
#pragma acc atomic
    s.bits |= 1L << i % 40;
#pragma acc atomic capture
    a = tickets[0]++;
#pragma acc atomic capture
    b = tickets[1] += 2;
#pragma acc atomic capture
    { c = tickets[2]; tickets[2] = tickets[2] - 1; }
#pragma acc atomic capture
    { ++tickets[3]; d = tickets[3]; }
    seen[0][a] = seen[1][b / 2 - 1] = seen[2][-c] = seen[3][d - 1] = 1;
#pragma acc atomic write
    last[0] = i;
#pragma acc atomic read
    latest = last[0];
#pragma acc atomic
    total += latest >= 0;
  }
  for (int k = 0; k < 4; k++)
    for (int i = 0; i < N; i++) bad += !seen[k][i];
  bad += s.sum != 0.5 + N * (N - 1) / 2 || s.flip != 1 || s.wraps != N % 256 || s.bits != (1L << 40) - 1 || total != N;
  int rows[N] = {0};
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
#pragma acc loop  // remark: in order
    for (int j = 0; j < 5; j++) {
#pragma acc atomic
      rows[i] += j;
    }
  bad += rows[N - 1] != 10;
  puts(bad ? "FAIL" : "PASS");
  return bad != 0;
}
