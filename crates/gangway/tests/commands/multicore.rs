//! How loops are run on the CPU's threads.

use crate::project::Project;

const LOOPS: &str = "\
#include <math.h>
#include <stdlib.h>
static double x[100000];
int main(int argc, char **argv) {
  int n = atoi(argv[1]);
#pragma acc parallel loop
  for (int i = 0; i < n; i++) x[i] = 2 * x[i] + 1;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) x[i] = exp(x[i]);
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    while (x[i] < 9) x[i] *= 2;
  return fabs(x[n - 1] - 4 * exp(1)) > 1e-9;
}
";

#[test]
fn only_little_work_stays_on_one_thread() {
    let project = Project::new(&[("loops.c", LOOPS)]);
    project.run("gwcc -acc=multicore loops.c -lm").succeeds_quietly();
    for (iterations, gangs) in [(10, [1, 1, 3]), (4000, [1, 3, 3]), (100_000, [3, 3, 3])] {
        let run = project.run(&format!("ACC_NUM_CORES=3 GANGWAY_NOTIFY=1 ./a.out {iterations}"));
        for (line, gangs) in [6, 8, 10].into_iter().zip(gangs) {
            run.succeeds().says(&format!("loops.c:{line} device=multicore gangs={gangs} "));
        }
    }
}

const NESTS: &str = "\
void product(int n, double *a, double *b, double *c) {
#pragma acc parallel loop collapse(2) present(a, b, c)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double sum = 0;
#pragma acc loop reduction(+: sum)
      for (int k = 0; k < n; k++) sum += a[i * n + k] * b[ROW_OR_COLUMN];
      c[i * n + j] = sum;
    }
}
void copy(int n, double *a, double *b) {
#pragma acc parallel loop collapse(2) present(a, b)
  for (int k = 0; k < n; k++)
    for (int j = 0; j < n; j++) a[j * n + k] = b[ROW_OR_COLUMN];
}
";

#[test]
fn nests_are_reordered_only_if_they_stride_through_memory() {
    let project = Project::new(&[("nests.c", NESTS)]);
    let across = project.run("gwcc -c -acc=multicore -Minfo -DROW_OR_COLUMN=k*n+j nests.c");
    across.succeeds().says("nests.c:3: SIMD lanes run along `j`").says("nests.c:13: `j` and `k` run in tiles");
    let along = project.run("gwcc -c -acc=multicore -Minfo -DROW_OR_COLUMN=j*n+k nests.c");
    along.succeeds().never_says("SIMD lanes").never_says("tiles");
}

#[test]
fn only_kernels_for_multicore_prefetch() {
    let project = Project::new(&[("loops.c", LOOPS)]);
    for (target, prefetches) in [("multicore", true), ("host", false)] {
        project.run(&format!("gwcc -c -acc={target} -gpu=keep loops.c")).succeeds();
        assert_eq!(project.read("loops.gw.host.c").contains("__builtin_prefetch"), prefetches);
    }
}

#[test]
fn what_a_mask_guards_is_fetched_only_under_a_mask_that_can_be_tested_early() {
    let source = "int printf(const char *, ...);\nstatic int wet[300007], at[300007];\nstatic double depth[300007];\n\
        int main(void) {\nfor (int i = 0; i < 300007; i++) wet[i] = i % 3, depth[i] = i % 2, at[i] = 1 << 30;\n\
        double sum = 0;\n#pragma acc parallel loop reduction(+: sum)\nfor (int i = 0; i < 300007; i++) {\n\
        #ifdef LATE\n  at[i] = i;\n  if (wet[at[i]])\n#else\n  if (wet[i])\n#endif\n    sum += depth[i];\n}\n\
        printf(\"%.0f\\n\", sum);\n}\n";
    let project = Project::new(&[("mask.c", source)]);
    for (flag, is_fetched) in [("-ULATE", true), ("-DLATE", false)] {
        project.run(&format!("gwcc -O2 -acc=multicore -gpu=keep {flag} mask.c")).succeeds();
        let kernels = project.read("mask.gw.scheduled.ir");
        let lines: Vec<_> = kernels.lines().map(str::trim).collect();
        let before_request = lines.windows(2).find(|pair| pair[1].starts_with("prefetch depth")).map(|pair| pair[0]);
        assert_eq!(before_request.map(|line| line.starts_with("if wet[")), is_fetched.then_some(true));
        project.run("./a.out").prints("100002\n");
    }
}

#[test]
fn fetching_ahead_does_not_divide_by_zero_where_the_loop_does_not() {
    let source = "static double a[300000], b[300100];\nint main(int argc, char **argv) {\n  int parts = argc - 1;\n\
        #pragma acc parallel loop\nfor (int i = 0; i < 300000; i++) {\n  a[i] = 1;\n\
        while (a[i] < parts) a[i] += 1 + b[i + 100 / parts];\n}\nreturn a[77] != 1;\n}\n";
    let project = Project::new(&[("parts.c", source)]);
    project.run("gwcc -acc=multicore -gpu=keep parts.c").succeeds();
    assert!(project.read("parts.gw.scheduled.ir").contains("prefetch b["));
    project.run("./a.out").succeeds_quietly();
}

#[test]
fn a_histogram_s_loop_is_unrolled_and_leaves_the_first_cache_to_its_bins() {
    let source = "int printf(const char *, ...);\nstatic int bin[1000003];\nstatic float sums[7];\nint main(void) {\n\
        for (int i = 0; i < 1000003; i++) bin[i] = i % 7;\n#pragma acc parallel loop copy(sums[0:6])\n\
        for (int i = 0; i < 1000003; i++) {\n#pragma acc atomic\n  sums[bin[i]] -= 0.5f;\n}\n\
        printf(\"%.1f %.1f %.1f\\n\", sums[0], sums[5], sums[6]);\n}\n";
    let project = Project::new(&[("bins.c", source)]);
    project.run("gwcc -O2 -acc=multicore -gpu=keep bins.c").succeeds();
    let kernels = project.read("bins.gw.host.c");
    assert!(kernels.contains("#pragma GCC unroll") && kernels.contains("+ 2048, 0, 2)"));
    project.run("./a.out").prints("-71429.0 -71428.5 -71428.5\n");
}

#[test]
fn the_short_loops_of_a_stencil_vanish_into_its_simd_loop() {
    let source = "program box\n  integer :: a(0:41, 0:3), b(40, 2), i, j, di, dj\n\
        a = reshape([(mod(7 * i, 11), i = 1, size(a))], shape(a))\n!$acc parallel loop collapse(2)\n\
        do j = 1, 2\ndo i = 1, 40\n  b(i, j) = 0\n  do dj = -1, 1\n  do di = 1, -1, -1\n\
        if (di /= dj) b(i, j) = b(i, j) + a(i + di, j + dj)\n  end do\n  end do\nend do\nend do\n\
        print '(l1)', all([((b(i, j) == sum(a(i-1:i+1, j-1:j+1)) - a(i-1, j-1) - a(i, j) - a(i+1, j+1), &\n\
        i = 1, 40), j = 1, 2)])\nend";
    let project = Project::new(&[("box.f90", source)]);
    project.run("gwfc -acc=multicore -gpu=keep box.f90").succeeds_quietly();
    project.run("./a.out").prints("T\n");
    let text = project.read("box.gw.host.c");
    assert!(text.contains("omp simd") && !text.contains("for (di"), "{text}");
}

/// Prints how many iterations ran other than once, and how often the order of running goes back.
const TICKETS: &str = "\
#include <stdio.h>
#include <stdlib.h>
static int runs[3000001], ticket[3000001], next[1];
int main(int argc, char **argv) {
  int n = atoi(argv[1]), passes = atoi(argv[2]), wrong = 0, turns = 0;
  VALUE value = 0;
#pragma acc parallel copy(next) CLAUSES
  {
#ifdef AGAIN
    int pass = 0;
  again:;
#endif
#pragma acc loop gang LOOP_CLAUSES
    for (int i = 0; i < n; i++) {
      runs[i]++;
#pragma acc atomic capture
      ticket[i] = next[0]++;
      STEP;
    }
#ifdef AGAIN
    if (++pass < passes) goto again;
#endif
  }
  for (int i = 0; i < n; i++) wrong += runs[i] != passes, turns += i && ticket[i] < ticket[i - 1];
  printf(\"%d %d %.0f\\n\", wrong, turns, (double)value);
}
";

#[test]
fn a_thread_takes_over_pieces_of_a_long_loop_if_no_result_can_tell() {
    let project = Project::new(&[]);
    let (greatest, sum) = ("value = i > value ? i : value", "value += 1");
    for (clauses, loop_clauses, step, arguments, output) in [
        ("", "", "", "3000001 1", "0 2 0"),
        ("", "", "", "30001 1", "0 0 0"),
        ("", "reduction(max: value)", greatest, "3000001 1", "0 2 3000000"),
        ("", "reduction(+: value)", sum, "3000001 1", "0 0 3000001"),
        ("num_gangs(3)", "", "", "3000001 1", "0 0 0"),
        ("\n#define AGAIN", "", "", "3000001 2", "0 0 0"),
    ] {
        let kind = if step == sum { "double" } else { "long" };
        let macros = format!(
            "#define VALUE {kind}\n#define CLAUSES {clauses}\n#define LOOP_CLAUSES {loop_clauses}\n#define STEP {step}\n"
        );
        project.write("tickets.c", macros + TICKETS);
        project.run("gwcc -O1 -acc=multicore tickets.c").succeeds();
        // One thread runs the three gangs in turn, so the first takes all but the others' first pieces.
        project.run(&format!("ACC_NUM_CORES=3 OMP_THREAD_LIMIT=1 ./a.out {arguments}")).prints(&format!("{output}\n"));
        let run = project.run(&format!("ACC_NUM_CORES=19 ./a.out {arguments}"));
        assert!(run.succeeds().stdout.starts_with("0 "), "{}", run.stdout);
    }
}

#[test]
fn the_private_arrays_of_two_threads_lie_pages_apart() {
    let source = "int printf(const char *, ...);\nint main(int argc, char **argv) {\n  long at[2];\n  double own[argc + 2];\n\
        #pragma acc parallel loop gang private(own) num_gangs(2)\nfor (int i = 0; i < 2; i++) at[i] = (long)own;\n\
        printf(\"%ld\\n\", at[1] - at[0]);\n}\n";
    let project = Project::new(&[("own.c", source)]);
    project.run("gwcc -acc=multicore own.c").succeeds();
    project.run("ACC_NUM_CORES=2 ./a.out").prints("8216\n");
}

#[test]
fn no_pieces_are_taken_where_a_gang_loop_repeats_or_a_histogram_s_loop_keeps_a_last_value() {
    let source = "int printf(const char *, ...);\nenum { n = 3000000 };\nstatic int a[2][n], bins[16];\nint main(void) {\n\
        #pragma acc parallel loop gang(dim: 2)\nfor (int j = 0; j < 2; j++) {\n  int row = j + 1;\n\
        #pragma acc loop gang(dim: 1)\n  for (int i = 0; i < n; i++) a[j][i] += row * i;\n}\n\
        int last = 0, wrong = 0;\nfor (int i = 0; i < n; i++) wrong += a[1][i] != 2 * i;\n\
        #pragma omp target parallel for lastprivate(conditional: last) map(tofrom: bins, last)\n\
        for (int i = 0; i < n; i++) {\n  last = a[0][i];\n#pragma omp atomic\n  bins[a[0][i] & 15]++;\n}\n\
        printf(\"%d %d\\n\", wrong, last);\n}\n";
    let project = Project::new(&[("whole.c", source)]);
    project.run("gwcc -O1 -acc=multicore -mp=multicore -gpu=keep whole.c").succeeds();
    // Only the kernel that hands in the bins may.
    assert_eq!(project.read("whole.gw.host.c").matches("claimed pieces").count(), 1);
    project.run("ACC_NUM_CORES=3 ./a.out").prints("0 2999999\n");
}
