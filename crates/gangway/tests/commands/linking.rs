//! Device code that calls routines of other files is finished at link time.

use crate::project::Project;

/// Prints the sum of `weigh` over three cells, from the kernel at line 10, and has a kernel at line 7 that needs no
/// other file.
const MAIN: &str = r#"#include <stdio.h>
#include "cell.h"
int main(void) {
  struct cell cells[3];
  double total = 0;

#pragma acc parallel loop
  for (int i = 0; i < 3; i++) cells[i].mass = i + 1, cells[i].count = 10;

#pragma acc parallel loop reduction(+:total)
  for (int i = 0; i < 3; i++) total += weigh(&cells[i]);
  printf("%g\n", total);
}
"#;
const HEADER: &str =
    "struct cell { int count; double mass; };\n#pragma acc routine seq\ndouble weigh(struct cell *);\n";
const WEIGH: &str = "#include \"cell.h\"\n#pragma acc routine seq\ndouble gravity(void);\n\
    double weigh(struct cell *c) { return c->count * c->mass * gravity(); }\n";
const GRAVITY: &str = "#pragma acc routine seq\ndouble gravity(void) { return GRAVITY; }\n";

fn project() -> Project {
    Project::new(&[("main.c", MAIN), ("cell.h", HEADER), ("weigh.c", WEIGH), ("gravity.c", GRAVITY)])
}

#[test]
fn routines_come_from_objects_and_archives_and_an_edit_reaches_the_kernel() {
    let project = project();
    let compile = "gwcc -O2 -acc=emu,multicore,gpu -gpu=cc90 -Minfo=accel -ffunction-sections -c";
    project.run(&format!("{compile} main.c weigh.c")).succeeds().says("main.c:7: ").never_says("main.c:10: ");
    for (gravity, total) in [(2, "120\n"), (3, "180\n")] {
        project.run(&format!("{compile} -DGRAVITY={gravity} gravity.c")).succeeds();
        project.run("ar rcs libphysics.a gravity.o weigh.o").succeeds();
        project.run("gwcc main.o -L. -lphysics -s -Wl,--gc-sections").succeeds().says("main.c:10: ");
        for device in ["emu", "multicore"] {
            let run = project.run(&format!("ACC_DEVICE_TYPE={device} GANGWAY_NOTIFY=1 ./a.out"));
            run.prints(total).says(&format!("launch main.c:10 device={device}"));
        }
    }
    let runtime = project.run("gangway info --runtime").stdout;
    let mut plain = project.command("gcc main.o libphysics.a -lm");
    project.finish(plain.arg(runtime.trim_end())).exits(1).says("must_be_linked_by_gwcc_or_gwfc");
}

#[test]
fn a_shared_library_is_finished_when_it_is_linked() {
    let project = project();
    project.write("start.c", "int run(void);\nint main(void) { return run(); }\n");
    project.write("main.c", MAIN.replace("int main", "int run").replace("total);\n}", "total);\nreturn 0; }"));
    project.run("gwcc -acc=emu -DGRAVITY=1 -fPIC -shared main.c weigh.c gravity.c -o librun.so").succeeds_quietly();
    project.run("gcc start.c librun.so -Wl,-rpath,$ORIGIN").succeeds_quietly();
    project.run("GANGWAY_NOTIFY=1 ./a.out").prints("60\n").says("launch main.c:10 device=emu");
}

#[test]
fn a_routine_with_no_body_or_another_signature_leaves_no_program() {
    let project = project();
    project.write(
        "other.c",
        "#pragma acc routine seq\nstatic double gravity(void) { return 1; }\ndouble (*g)(void) = gravity;",
    );
    project.write("wrong.c", "\n#pragma acc routine seq\ndouble gravity(int planet) { return planet; }\n");
    project.run("gwcc -acc=multicore -c main.c weigh.c other.c wrong.c").succeeds_quietly();
    project.run("gcc -DGRAVITY=1 -c gravity.c").succeeds_quietly();
    // A static function of the same name is not the one that is called.
    project.run("gwcc -acc main.o weigh.o other.o gravity.o").exits(1).says("`gravity`").says("weigh.c:4");
    project.run("gwcc -acc main.o weigh.o wrong.o").exits(1).says("does not match its definition").says("wrong.c:3");
    assert!(!project.path("a.out").exists());
}
