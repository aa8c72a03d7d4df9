//! How many of the CPU's threads a loop gets.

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
