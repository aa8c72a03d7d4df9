//! Which waits between constructs are dropped, and which launches become graphs, as a mock of the driver sees them.

use crate::project::Project;

const IN_C: &str = "\
#include <time.h>
static int a[99];
static void bump(int by) {
#pragma acc parallel loop present(a)
  for (int i = 0; i < 99; i++) a[i] += by;
}
int main(void) {
  int sum = 0;
#pragma acc data create(a)
  for (int step = 0; step < 300; step++) {
#pragma acc parallel loop
    for (int i = 0; i < 99; i++) a[i] = 1;
    BETWEEN;
    bump(2);
  }
}
";

const IN_FORTRAN: &str = "\
program steps
  integer :: a(99), step, i, sum
  sum = 0
  !$acc data create(a)
  do step = 1, 300
    !$acc parallel loop
    do i = 1, 99; a(i) = 1; end do
    BETWEEN
    call bump(2)
  end do
  !$acc end data
contains
  subroutine bump(by)
    integer, intent(in) :: by
    !$acc kernels present(a)
    a = a + by
    !$acc end kernels
  end subroutine
end program
";

fn built(compiler: &str, name: &str, source: &str, between: &str) -> Project {
    let source = source.replace("BETWEEN", between);
    let project = Project::new(&[("mock.c", include_str!("sources/mock_cuda.c")), (name, &source)]);
    project.run("gcc -shared -fPIC mock.c -o libcuda.so.1").succeeds_quietly();
    project
        .run(&format!("{compiler} -acc=gpu -gpu=cc90 -O2 -Wall -Wno-unused-variable -Werror {name}"))
        .succeeds_quietly();
    project
}

/// How many waits, single launches and graphs the driver gets.
fn calls(project: &Project, variables: &str) -> [usize; 3] {
    let said = project.run(&format!("LD_LIBRARY_PATH=. MOCK_LOG=1 {variables}./a.out"));
    ["mock: wait", "mock: launch", "mock: graph of 60"].map(|call| said.succeeds().stderr.matches(call).count())
}

#[test]
fn a_loop_of_constructs_waits_once_and_is_replayed() {
    for project in [
        built("gwcc", "steps.c", IN_C, "if (step > 3) sum += step"),
        built("gwcxx", "steps.cpp", IN_C, "sum++"),
        built("gwfc", "steps.f90", IN_FORTRAN, "if (step > 3) sum = sum + step"),
    ] {
        assert_eq!(calls(&project, ""), [1, 180, 7]);
        assert_eq!(calls(&project, "GANGWAY_SYNCHRONOUS=1 "), [600, 600, 0]);
    }
}

#[test]
fn a_clock_between_constructs_finds_them_finished() {
    for project in [
        built("gwcc", "steps.c", IN_C, "sum += clock()"),
        built("gwfc", "steps.f90", IN_FORTRAN, "call system_clock(sum)"),
    ] {
        assert_eq!(calls(&project, ""), [600, 600, 0]);
    }
}

#[test]
fn a_construct_that_brings_data_home_waits() {
    let reduction = "\n#pragma acc parallel loop reduction(+: sum)\nfor (int i = 0; i < 99; i++) sum += a[i]";
    assert_eq!(calls(&built("gwcc", "steps.c", IN_C, reduction), "")[0], 301);
}

#[test]
fn the_profile_counts_every_launch_but_times_few() {
    let project = built("gwcc", "steps.c", IN_C, "");
    let said = project.run("LD_LIBRARY_PATH=. MOCK_LOG=1 GANGWAY_TIME=1 ./a.out");
    said.succeeds().says("300.000  50.0%      300  steps.c:4 compute");
    assert_eq!(["mock: wait", "mock: event"].map(|call| said.stderr.matches(call).count()), [1, 4 * (16 + 26)]);
}

#[test]
fn a_fault_names_its_own_construct() {
    let project = built("gwcc", "steps.c", IN_C, "");
    project.run("LD_LIBRARY_PATH=. MOCK_FAULTS=line11 ./a.out").exits(1).says("error: steps.c:11: CUDA's");
    project.run("LD_LIBRARY_PATH=. MOCK_FAULTS=line4 ./a.out").exits(1).says("error: steps.c:4: CUDA's");
}
