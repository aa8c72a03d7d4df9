// Each gang adds up its own atomic updates, unless something reads what they change.
#include <stdio.h>
#include <stdlib.h>

enum { n = 400000, bins = 37 };
static int key[n], tickets[n];

// The keys reach beyond the section that the clause names.
static void deposit(double *sum, int *count, int named) {
#pragma acc parallel loop present(sum[2:named], count[0:bins])  // launch: vector=1024 ;; remark: own atomic updates of `(sum`, `count|count`, `sum)`
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    sum[key[i]] += 0.5 * i;
    if (i % 2) continue;
#pragma acc atomic
    count[key[i]]--;
  }
}

// `seen` is part of `count`.
static int count_and_read(int *count, const int *seen) {
  int wrong = 0;
#pragma acc parallel loop copy(count[0:bins]) present(seen[0:1]) reduction(+: wrong)  // launch: vector=256
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    count[i ? 1 + i % 5 : 0] += 9;
    if (i == 0) wrong += seen[0] != 9;
  }
  return wrong;
}

// Only the data region knows how long `wide` is, and its last elements lie beyond what a gang tallies.
static void deposit_unseen(int *wide) {
#pragma acc parallel loop  // launch: vector=1024 ;; remark: own atomic updates of `wide`
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    wide[key[i] * 1000] += 2;
  }
}

static void reduce(int *count, int length) {
#pragma acc parallel loop reduction(+: count[0:length])  // launch: vector=1024
  for (int i = 0; i < n; i++) count[key[i]] += i % 2 == 0;  // remark: reduction\(\+:count\), by atomic
}

int main(void) {
  static double sum[bins], expected_sum[bins];
  static int count[bins], expected_count[bins], zeros[bins];
  for (int i = 0; i < n; i++) {
    key[i] = i * 7 % bins;
    expected_sum[key[i]] += 0.5 * i;
    expected_count[key[i]] -= i % 2 == 0;
  }
#pragma acc data copy(sum, count)
  deposit(sum, count, 20);
  for (int b = 0; b < bins; b++)
    if (sum[b] != expected_sum[b] || count[b] != expected_count[b]) return printf("bin %d\n", b);

  reduce(count, bins);
  static int wide[bins * 1000];
#pragma acc data copy(wide)
  deposit_unseen(wide);
  for (int b = 0; b < bins; b++)
    if (count[b] || wide[key[b] * 1000] != 2 * ((n - b + bins - 1) / bins)) return printf("wide bin %d\n", b);

#pragma acc data copy(zeros)
  if (count_and_read(zeros, zeros)) return puts("a read missed its own update");

  long hits = 5;
#pragma acc parallel loop copy(hits)  // launch: vector=1024 ;; remark: own atomic updates of `hits`
  for (int i = 0; i < n; i++)
    if (i % 4 == 0) {
#pragma acc atomic
      hits += 2;
    }
  if (hits != 5 + n / 2) return printf("%ld hits\n", hits);

  int next = 0;
#pragma acc parallel loop copy(next, tickets)  // launch: vector=256
  for (int i = 0; i < n; i++) {
    int ticket;
#pragma acc atomic capture
    ticket = next++;
    tickets[ticket] = 1;
  }
  for (int i = 0; i < n; i++)
    if (!tickets[i]) return printf("ticket %d\n", i);
  puts("PASS");
}
