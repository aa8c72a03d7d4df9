// Code that can tell its teams and threads apart gets as many as it asks for, and barriers hold.
#include <omp.h>
#include <stdio.h>

static int bad;
#define EXPECT(truth) (void)((truth) || (printf("line %d\n", __LINE__), bad++))

static void share_out(int *owner, int n) {
#pragma omp for schedule(static, 3)
  for (int i = 0; i < n; i++) owner[i] = omp_get_thread_num();
}

static void barriers(void) {
  int ring[40], seen[40], rounds = 3;
#pragma omp target parallel num_threads(40) map(from : ring, seen) // launch: vector>1
  {
    int me = omp_get_thread_num(), kept[2] = {me, 0};
    ring[me] = me;
    for (int round = me; round < me + rounds; round++) {
#pragma omp barrier
      kept[1] = ring[(me + 1) % omp_get_num_threads()];
#pragma omp barrier
      ring[me] = kept[1];
    }
    seen[me] = kept[0] * 100 + kept[1];
  }
  for (int i = 0; i < 40; i++) EXPECT(ring[i] == (i + 3) % 40 && seen[i] == i * 100 + ring[i]);
}

static void schedules(void) {
  int owner[50], team[10][7], thread[10][7];
#pragma omp target parallel num_threads(4) map(from : owner)
  share_out(owner, 50);
  for (int i = 0; i < 50; i++) EXPECT(owner[i] == i / 3 % 4);
#pragma omp target teams distribute parallel for collapse(2) num_teams(3) num_threads(2) dist_schedule(static, 8) schedule(static, 1) // launch: gangs=3
  for (int j = 9; j >= 0; j--)
    for (int i = 0; i < 7; i++) team[j][i] = omp_get_team_num(), thread[j][i] = omp_get_thread_num();
  for (int k = 0; k < 70; k++) EXPECT(team[9 - k / 7][k % 7] == k / 8 % 3 && thread[9 - k / 7][k % 7] == k % 2);
}

static void one_at_a_time(void) {
  int once = 1, turns = 1, parts = 0, each = 5, sum = 1, last = 0;
#pragma omp target parallel num_threads(6) map(once, turns, parts, sum, last) reduction(+ : each)
  {
    each = 2;
    if (omp_get_thread_num() == 3) once = once * once + 1;
#pragma omp barrier
#pragma omp single
    once = once * 3 + 1;
#pragma omp critical
    turns = turns * 2 + 1;
#pragma omp sections reduction(+ : parts)
    {
      parts += 10;
#pragma omp section
      parts += 200;
    }
#pragma omp for reduction(+ : sum) lastprivate(last)
    for (int i = 0; i < 100; i++) sum += i, last = i * 2;
  }
  EXPECT(once == 7 && turns == 127 && parts == 210 && each == 17 && sum == 4951 && last == 198);
}

static void teams_and_tasks(void) {
  int teams = 0, kept = 0, host = 1, stale = 1, got = 0;
#pragma omp target teams num_teams(5) reduction(+ : teams) // launch: gangs=5
  teams = 1;
#pragma omp target map(kept, host)
  {
    int own = 7, common = 0;
#pragma omp task shared(common)
    own++, common = own;
#pragma omp taskwait
    kept = own * 10 + common, host = omp_is_initial_device();
  }
#pragma omp target data map(to : stale)
  {
    stale = 2;
#pragma omp target map(from : got)
    got = stale;
  }
  EXPECT(teams == 5 && kept == 78 && !host && got == 2);
}

static void serial_parts(void) {
  int a[3000], visits = 0, total = 0;
#pragma omp target map(from : a) map(visits, total)
  {
    visits++;
#pragma omp parallel for
    for (int i = 0; i < 3000; i++) a[i] = i + visits; // remark: gang, vector
#pragma omp parallel
    {
      int part = 0;
#pragma omp for
      for (int i = 0; i < 3000; i++) part += a[2999 - i];
#pragma omp atomic
      total += part;
    }
    visits++;
  }
  EXPECT(visits == 2 && total == 3000 * 3001 / 2);
}

static void scans(void) {
  static int a[9001], sums[9001], peaks[9001];
  int sum = 5, peak = 0;
  for (int i = 0; i < 9001; i++) a[i] = i * 7 % 1001;
#pragma omp target parallel for reduction(inscan, + : sum) reduction(inscan, max : peak)
  for (int i = 9000; i >= 0; i--) { // remark: loop gang
    sum += a[i], peak = a[i] > peak ? a[i] : peak;
#pragma omp scan inclusive(sum, peak)
    sums[i] = sum, peaks[i] = peak;
  }
  int wrong = 0, want = 5, highest = 0;
  for (int i = 9000; i >= 0; i--) wrong += sums[i] != (want += a[i]) || peaks[i] != (highest = a[i] > highest ? a[i] : highest);
  EXPECT(!wrong && sum == want && peak == 1001 - 7);
}

static void last_values(void) {
  int index = 0, found = -1, a[300];
#pragma omp target map(from : a) map(index)
  {
    int i;
#pragma omp loop
    for (i = 0; i < 300; i += 7) a[i] = i;
    index = i;
  }
#pragma omp target teams distribute parallel for lastprivate(conditional : found) map(to : a)
  for (int i = 0; i < 300; i += 7)
    if (a[i] % 10 == 1) found = i;
  EXPECT(index == 301 && found == 231);
}

int main(void) {
  barriers(), schedules(), one_at_a_time(), teams_and_tasks(), serial_parts(), scans(), last_values();
  puts(bad ? "FAIL" : "PASS");
  return bad;
}
