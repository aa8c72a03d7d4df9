//! What a run says of code that is right, but slow.

use crate::project::Project;

const SHIFT: &str = "\
#include <stdlib.h>
static int cells[20000];
static void shift(int *to, const int *from, int n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}
int main(int argc, char **argv) {
  int offset = atoi(argv[1]), n = atoi(argv[2]);
#pragma acc data copy(cells)
  for (int step = 0; step < 3; step++) shift(cells + offset, cells, n);
  return cells[offset + n - 1] != (offset == 1 ? n : 1);
}
";

#[test]
fn a_long_loop_that_fails_its_test_says_so_once() {
    let project = Project::new(&[("shift.c", SHIFT)]);
    project.run("gwcc -acc=emu,multicore shift.c").succeeds_quietly();
    for device in ["ACC_DEVICE_TYPE=emu", "ACC_DEVICE_TYPE=multicore"] {
        let said = project.run(&format!("{device} ./a.out 1 9000"));
        said.succeeds().says("note: shift.c:5: a loop runs in order");
        assert_eq!(said.stderr.matches("note:").count(), 1);
        project.run(&format!("{device} ./a.out 9000 9000")).succeeds_quietly();
        project.run(&format!("{device} ./a.out 1 50")).succeeds_quietly();
        project.run(&format!("{device} GANGWAY_CHECK=no-slow ./a.out 1 9000")).succeeds_quietly();
    }
}

#[test]
fn arrays_that_keep_crossing_the_bus_unasked_are_named_once() {
    let source = "real, allocatable :: field(:)\nallocate (field(2000), source=0.0)\n\
        !$acc data copy(field) if(command_argument_count() > 0)\n\
        do n = 1, 2100\n  do concurrent (i = 1:2)\n    field(i * i * i) = field(i * i * i) + 1\n  end do\nend do\n\
        !$acc end data\nif (field(8) /= 2100) error stop\nend\n";
    let project = Project::new(&[("steps.f90", source)]);
    project.run("gwfc -acc=emu,multicore -stdpar=emu steps.f90").succeeds_quietly();
    let said = project.run("ACC_DEVICE_TYPE=emu ./a.out");
    said.succeeds().says("note: steps.f90:5: arrays with no data clause, such as `field`");
    assert_eq!(said.stderr.matches("note:").count(), 1);
    project.run("ACC_DEVICE_TYPE=emu ./a.out keep").succeeds_quietly();
    project.run("ACC_DEVICE_TYPE=multicore ./a.out").succeeds_quietly();
    project.run("gwfc -stdpar=emu -gpu=managed steps.f90").succeeds_quietly();
    project.run("ACC_DEVICE_TYPE=emu ./a.out").succeeds_quietly();
}

#[test]
fn a_rank_that_numbers_its_way_onto_the_host_is_told() {
    let source = "#include <omp.h>\nint main(void) {\n  omp_set_default_device(1);\n#pragma omp target\n  ;\n}\n";
    let project = Project::new(&[("rank.c", source)]);
    project.run("gwcc -mp=emu,multicore rank.c").succeeds_quietly();
    let run =
        |variables: &str| project.run(&format!("OMPI_COMM_WORLD_LOCAL_RANK=1 GANGWAY_NOTIFY=1 {variables} ./a.out"));
    run("ACC_DEVICE_TYPE=emu").succeeds().says("device 1 is the host");
    run("ACC_DEVICE_TYPE=emu GANGWAY_EMU_DEVICES=2").succeeds().says("device=emu").never_says("note");
    run("ACC_DEVICE_TYPE=multicore").succeeds().says("device=multicore").never_says("note");
}

#[test]
fn a_note_names_a_fortran_routine_as_the_source_does() {
    let source = "use omp_lib\ncall omp_set_default_device(1)\n!$omp target\n!$omp end target\nend\n";
    let project = Project::new(&[("rank.f90", source)]);
    project.run("gwfc -mp=emu rank.f90").succeeds_quietly();
    project.run("OMPI_COMM_WORLD_LOCAL_RANK=1 ACC_DEVICE_TYPE=emu ./a.out").succeeds().says("omp_set_default_device: ");
}
