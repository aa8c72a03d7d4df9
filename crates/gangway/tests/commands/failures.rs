//! What a user is told, and what is left, when a build goes wrong.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use crate::project::{Project, SCALE_F90, SUM_C};

#[test]
fn a_refusal_has_a_place_no_colour_and_no_output() {
    let files = [("a.c", &*SUM_C.replace("reduction", "reductoin")), ("b.c", &*SUM_C.replace("parallel", "paralel"))];
    let project = Project::new(&files);
    project.run("gwcc -acc a.c b.c").exits(1).says("a.c:5").says("reductoin").says("b.c:5").never_says("\x1b");
    assert_eq!(project.files(), ["a.c", "b.c"]);
}

#[test]
fn gcc_tells_of_mistakes_in_the_language() {
    let (outside, inside) = (SUM_C.replace("printf(", "printf(,"), SUM_C.replace("+= i;", "+= nothing;"));
    let fortran = SCALE_F90.replace("* factor", "* nothing");
    let project = Project::new(&[("outside.c", &outside), ("inside.c", &inside), ("scale.f90", &fortran)]);
    for (ours, theirs) in [
        ("gwcc -acc=multicore -c outside.c", "gcc -c outside.c"),
        ("gwcc -acc=multicore -c inside.c", "gcc -c inside.c"),
        ("gwfc -acc=multicore -c scale.f90", "gfortran -c scale.f90"),
    ] {
        assert_eq!(project.run(ours).exits(1).stderr, project.run(theirs).exits(1).stderr);
    }
    project.run("gwcc -acc -c absent.c").exits(1).says("absent.c");
    project.run("gwfc -acc -c absent.f90").exits(1).says("absent.f90");
    assert_eq!(project.files(), ["inside.c", "outside.c", "scale.f90"]);
}

#[test]
fn warnings_are_those_that_the_users_text_earns() {
    let clean = SUM_C.replace("  printf", "#define SAME(a, b) ((a) == (b))\n  if (SAME(total, total)) printf");
    let unused = SUM_C.replace("int total = 0;", "int total = 0, spare;");
    let project = Project::new(&[("clean.c", &clean), ("unused.c", &unused), ("scale.f90", SCALE_F90)]);
    project.run("gwcc -acc=multicore -Wall -Wextra -Wpedantic -Werror -c clean.c").succeeds_quietly();
    project.run("gwfc -acc=multicore -Wall -Wextra -Wno-intrinsic-shadow -Werror -c scale.f90").succeeds_quietly();
    let warned = project.run("gwcc -acc=multicore -Wall -c unused.c");
    assert_eq!(warned.succeeds().says("unused.c:3:").stderr.matches("warning:").count(), 1);
    project.run("gwcc -acc=multicore -Wall -Werror -c unused.c").exits(1);
}

#[test]
fn a_mistake_in_a_cxx_header_is_reported_where_it_stands() {
    let header = "inline void f() {\n\n  _Pragma(\"acc wait(nothing)\")\n}\n";
    let project = Project::new(&[("main.cpp", "#include \"f.hpp\"\nint main() { f(); }\n"), ("f.hpp", header)]);
    project.run("gwcxx -acc main.cpp").exits(1).says("undeclared identifier").says("f.hpp:3");
    project.run("gwcxx main.cpp").succeeds_quietly();
}

#[test]
fn mistakes_in_the_command_line() {
    let project = Project::new(&[("sum.c", SUM_C), ("loop", "@loop")]);
    project.run("gwcc -mp=fpga sum.c").exits(1).says("gwcc: error: `-mp=fpga`: `fpga` is no target");
    project.run("gwcc -acc sum.c -o ./sum.c").exits(1).says("would overwrite the source");
    project.run("gwcc -acc -c sum.c sum.c -o sum.o").exits(1).says("several files");
    project.run("gwcc -acc=multicore -c sum.c -o absent/sum.o").exits(1).says("absent/sum.o");
    project.run("gwcc -acc -fno-such-flag sum.c").exits(1).says("-fno-such-flag");
    project.run("gwcc -acc @loop").exits(1).says("includes itself");
    project.run("gwcc -acc").exits(1).says("no input files");
    assert_eq!((project.files(), project.read("sum.c")), (vec!["loop".into(), "sum.c".into()], SUM_C.into()));
}

#[test]
fn a_missing_tool_comes_with_the_way_to_get_it() {
    let project = Project::new(&[("sum.c", SUM_C), ("scale.f90", SCALE_F90)]);
    project.run("GANGWAY_FC=absent gwfc -acc -c scale.f90").exits(1).says("apt-get install gfortran");
    project.run("GANGWAY_CXX=absent gwcc -acc=emu -c sum.c").exits(1).says("apt-get install g++");
    project.run("GANGWAY_HOME=sum.c/home gwcc -acc -c sum.c").exits(1).says("set GANGWAY_HOME");
    assert_eq!(project.files(), ["scale.f90", "sum.c"]);

    project.run("GANGWAY_NVRTC=absent gwcc -acc sum.c").succeeds().says("warning: NVRTC").says("nvidia-cuda-nvrtc");
    project.run("ACC_DEVICE_TYPE=multicore ./a.out").prints("5050\n");
}

#[test]
fn a_fault_in_generated_code_is_an_internal_error() {
    let project = Project::new(&[("sum.c", SUM_C)]);
    let broken = project.write_script("broken", "echo 'no such builtin' >&2; exit 1");
    let build = project.finish(project.command("gwcc -acc=emu -c sum.c").env("GANGWAY_CXX", broken));
    build.exits(70).says("internal error while compiling sum.c").says("no such builtin");
    assert_eq!(project.files(), ["broken", "sum.c"]);
}

#[test]
fn an_interrupted_build_leaves_nothing() {
    let project = Project::new(&[("sum.c", SUM_C)]);
    let merge_slowly = r#"case " $* " in *" -r "*) echo half > sum.o; exec sleep 600;; esac; exec gcc "$@""#;
    let slow = project.write_script("slow", merge_slowly);
    let mut build = project.command("gwcc -acc=multicore -c sum.c").env("GANGWAY_CC", slow).spawn().unwrap();
    while !project.path("sum.o").exists() {
        assert_eq!(build.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(project.command("sh -c").arg(format!("kill -TERM {}", build.id())).status().unwrap().success());
    assert_eq!(build.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!((project.files(), project.temporary_files()), (vec!["slow".into(), "sum.c".into()], vec![]));
}
