//! `gangway run` and `gangway info`.

use std::fs;

use gangway_harness::repository;

use crate::project::{Project, SCALE_F90, SUM_C, USE_SCALE_F90};

#[test]
fn every_example_prints_what_it_prints_without_directives() {
    let project = Project::new(&[]);
    let entries = fs::read_dir(repository().join("examples")).unwrap().map(|entry| entry.unwrap().path());
    for example in entries.filter(|path| path.is_file()) {
        project.finish(project.command("gfortran -O2").arg(&example)).succeeds_quietly();
        let serial = project.run("./a.out").stdout;
        project.finish(project.command("GANGWAY_NOTIFY=1 gangway run").arg(&example)).prints(&serial).says("launch");
    }
}

#[test]
fn run_builds_for_the_chosen_device_and_leaves_nothing() {
    let project = Project::new(&[("scale.f90", SCALE_F90), ("main.f90", USE_SCALE_F90)]);
    let run = project.run("ACC_DEVICE_TYPE=emu GANGWAY_NOTIFY=1 gangway run scale.f90 main.f90");
    run.prints("600\n").says("device=emu");
    assert_eq!(project.files(), ["main.f90", "scale.f90"]);
}

#[test]
fn run_passes_flags_arguments_and_the_exit_status() {
    let source = "#include <stdio.h>\nint main(int count, char **words) {\n#pragma omp parallel num_threads(2)\n\
        printf(\"%s \", words[count - 1]);\nreturn STATUS; }";
    let project = Project::new(&[("echo.c", source), ("target.c", "int main() {\n#pragma omp target\n;}")]);
    assert_eq!(project.run("gangway run -DSTATUS=3 echo.c -- a -- -x").exits(3).stdout, "-x -x ");
    project.run("gangway run echo.c -DSTATUS=(__builtin_abort(),0)").exits(134).says("SIGABRT");
    project.run("GANGWAY_NOTIFY=1 gangway run target.c").succeeds().says("launch target.c:2");
    project.run("gangway run absent.c").exits(1).says("cannot read absent.c");
}

#[test]
fn info_tells_what_is_there_and_how_to_get_the_rest() {
    let project = Project::new(&[]);
    let row = |text: &str, name: &str| {
        let line = text.lines().find_map(|line| line.trim_start().strip_prefix(name));
        line.unwrap_or_else(|| panic!("no {name} in:\n{text}")).trim().to_owned()
    };
    let complete = project.run("gangway info").stdout;
    assert!(row(&complete, "multicore").contains("threads") && row(&complete, "gfortran").contains("GNU Fortran"));
    assert!(!complete.contains("missing"), "{complete}");

    // The set-up script looks for this word.
    let lacking = project.run("GANGWAY_NVRTC=absent GANGWAY_FC=absent gangway info").stdout;
    assert!(row(&lacking, "NVRTC").starts_with("missing") && lacking.contains("nvidia-cuda-nvrtc"), "{lacking}");
    assert!(row(&lacking, "gfortran").starts_with("missing") && lacking.contains("apt-get install gfortran"));
}

#[test]
fn explain_knows_the_code_that_a_message_gives() {
    let project = Project::new(&[("sum.c", &SUM_C.replace("reduction", "reductoin"))]);
    let message = project.run("gwcc -acc -c sum.c").stderr;
    let pasted = message.split(' ').next().unwrap();
    let entry = project.run(&format!("gangway explain {pasted}")).succeeds_quietly().stdout.clone();
    assert!(entry.starts_with("unknown-clause\n\nNo directive has a clause") && !entry.contains("## "), "{entry}");
    assert!(project.run("gangway explain").stdout.lines().any(|code| code == "unknown-directive"));
    project.run("gangway explain unknwon-clause").exits(1).says("the nearest is `unknown-clause`");
}
