// The host's code keeps its meaning, and stays free of warnings, around the directives.
// flags: -O2 -Wall -Wextra -Wshadow -Wpedantic -Werror -fopenmp
#include <openacc.h>
#include <signal.h>
#include <stdio.h>

#define CHECK(test) if (!(test)) return printf("line %d: %s\n", __LINE__, #test), 1
#define FIRST_QUEUE 3
enum { N = 64 };

static int leave_early(int *a, int how) {
  for (;;) {
#pragma acc data copy(a[0:N])
    {
#pragma acc parallel loop
      for (int i = 0; i < N; i++) a[i]++;
      if (how == 0) return 0;
      if (how == 1) break;
      if (how == 2) goto out;
    }
    break;
  }
out:
  return 0;
}

static void declared(int *a) {
#pragma acc declare copy(a[0:N])
#pragma acc parallel loop default(none)
  for (int i = 0; i < N; i++) a[i] += 10;
}

static void add_on_device(int *a, int amount) {
#pragma acc data deviceptr(a)
#pragma acc parallel loop
  for (int i = 0; i < N; i++) a[i] += amount;
}

int main(void) {
  int a[N] = {0}, *p = a, *nothing = NULL, took_else = 0;
  register int i, step = 100;
  struct sigaction action;
  struct { int *cells; } grid = {a};
  action.sa_handler = SIG_IGN;
  CHECK(action.sa_handler == SIG_IGN);

  for (i = 0; i < 4; i++) leave_early(a, i);
  declared(a);
  CHECK(a[N - 1] == 14);

  if (a[0] < 0)
#pragma acc parallel loop
    for (i = 0; i < N; i++) a[i] = 0;
  else
    took_else = 1;
  CHECK(took_else);

#pragma omp parallel for
#pragma acc parallel loop  // launch: threads>1
  for (i = 0; i < N; i++) a[i] += step;
#pragma acc kernels loop
#pragma omp target teams distribute parallel for
  for (i = 0; i < N; i++) a[i] += step;  // launch: threads>1
#pragma GCC unroll 2
#pragma acc parallel loop if(a[0] < 0)  // launch: host
  for (i = 0; i < N; i++) a[i] += acc_on_device(acc_device_host) ? step : 0;
  CHECK(a[N - 1] == 314);

#pragma acc update self(nothing[0:nothing[0]]) if(nothing)
#pragma acc data copy(a) if(took_else)
#pragma acc host_data use_device(a, p, grid.cells)
  {
    _Static_assert(sizeof a == N * sizeof(int), "an array stays one");
    add_on_device(a, 1000), add_on_device(p, 1000), add_on_device(grid.cells, 1000);
#pragma acc parallel loop deviceptr(p)
    for (i = 0; i < N; i++) p[i] += 1000;
  }
  CHECK(a[N - 1] == 4314);

#pragma acc set default_async(FIRST_QUEUE)
  CHECK(acc_get_default_async() == 3 && __builtin_LINE() == __LINE__);
  puts("PASS");
  return 0;
}
