//! What gcc, g++ and gfortran do, the drivers do too.

use std::fs;
use std::process::Stdio;

use crate::project::{Project, SCALE_F90, SUM_C, USE_SCALE_F90};

#[test]
fn one_binary_serves_every_device() {
    let project = Project::new(&[("sum.c", SUM_C)]);
    project.run("gwcc -O2 -acc=emu,multicore,host,gpu -gpu=cc80,cc90 sum.c").succeeds_quietly();
    assert_eq!(project.files(), ["a.out", "sum.c"]);
    for device in ["emu", "multicore", "host"] {
        let run = project.run(&format!("ACC_DEVICE_TYPE={device} GANGWAY_NOTIFY=1 ./a.out"));
        run.prints("5050\n").says(&format!("launch sum.c:5 device={device}"));
    }
}

#[test]
fn the_report_and_the_kept_files_come_only_when_asked_for() {
    let project = Project::new(&[("sum.c", SUM_C)]);
    project.run("gwcc -acc=emu,gpu -gpu=cc90,keep -Minfo=accel -c sum.c").succeeds().says("sum.c:5: ");
    let kept =
        ["cu", "emu.cpp", "host.c", "images.c", "lowered.ir", "scheduled.ir", "sm_90.cubin", "sm_90.ptx", "user.i"];
    let expected = [vec!["sum.c".to_owned()], kept.map(|kept| format!("sum.gw.{kept}")).into(), vec!["sum.o".into()]];
    assert_eq!(project.files(), expected.concat());
    assert!(project.read("sum.gw.sm_90.ptx").contains(".target sm_90"));
}

#[test]
fn without_acc_the_directives_are_comments_and_the_runtime_is_not_linked() {
    let project = Project::new(&[("sum.c", SUM_C)]);
    project.run("gwcc sum.c -o sum").succeeds_quietly();
    project.run("GANGWAY_NOTIFY=1 ./sum").succeeds_quietly().prints("5050\n");
    assert!(!project.run("readelf -d sum").succeeds().stdout.contains("libgangway.so"));
}

#[test]
fn fortran_sources_are_compiled_in_order_and_apart() {
    let project = Project::new(&[("src/scale.f90", SCALE_F90), ("main.f90", USE_SCALE_F90), ("mods/.keep", "")]);
    project.run("gwfc -acc=emu -J mods src/scale.f90 main.f90 -o together").succeeds_quietly();
    project.run("GANGWAY_NOTIFY=1 ./together").prints("600\n").says("scale.f90:8 device=emu");

    project.run("gwfc -acc=emu -module mods -c src/scale.f90").succeeds_quietly();
    project.run("ar rcs libscale.a scale.o").succeeds();
    // Neither the main program nor the link knows of OpenACC.
    project.run("gwfc -I mods main.f90 -L. -lscale -o apart").succeeds_quietly();
    project.run("GANGWAY_NOTIFY=1 ./apart").prints("600\n").says("device=emu");
    assert_eq!(project.files(), ["apart", "libscale.a", "main.f90", "mods", "scale.o", "src", "together"]);
}

#[test]
fn of_two_sources_with_one_name_the_last_gives_the_object() {
    let quick = "#include <stdio.h>\nint main(void) { puts(\"last\"); }";
    let project = Project::new(&[("slow/sum.c", SUM_C), ("quick/sum.c", quick)]);
    project.run("gwcc -acc=emu,gpu -c slow/sum.c quick/sum.c").succeeds_quietly();
    project.run("gwcc sum.o").succeeds_quietly();
    project.run("./a.out").prints("last\n");
}

#[test]
fn shared_libraries_and_cxx_share_one_runtime() {
    let double =
        "void twice(int *a) {\n#pragma acc parallel loop present(a[0:4])\nfor (int i = 0; i < 4; i++) a[i] *= 2;\n}";
    let main = "#include <iostream>\n#include <openacc.h>\nextern \"C\" void twice(int *);\nint main() {\n\
        int a[4] = {1, 2, 3, 4}; acc_copyin(a, sizeof a); twice(a); std::cout << a[3];\n\
        acc_copyout(a, sizeof a); std::cout << a[3]; }";
    let project = Project::new(&[("twice.c", double), ("main.cpp", main)]);
    project.run("gwcc -acc=emu -fPIC -shared twice.c -o libtwice.so").succeeds_quietly();
    project.run("gwcxx -acc=emu -fopenmp main.cpp -L . -l twice -Wl,-rpath,$ORIGIN").succeeds_quietly();
    project.run("./a.out").prints("48");
}

#[test]
fn a_program_can_carry_its_runtime() {
    let project = Project::new(&[("sum.c", SUM_C)]);
    project.run("gwcc -acc=multicore -c sum.c").succeeds_quietly();
    project.run("GANGWAY_HOME=home gwcc -acc -static-libgangway sum.o -o inside").succeeds_quietly();
    project.run("GANGWAY_HOME=home gwcc -acc sum.o -Wl,-rpath,$ORIGIN -o beside").succeeds_quietly();
    let runtime = project.run("GANGWAY_HOME=home gangway info --runtime").stdout;
    fs::rename(runtime.trim_end(), project.path("libgangway.so")).unwrap();
    project.run("./beside").prints("5050\n");
    fs::remove_file(project.path("libgangway.so")).unwrap();
    project.run("GANGWAY_NOTIFY=1 ./inside").prints("5050\n").says("device=multicore");
}

#[test]
fn a_static_program_runs_on_the_host_or_is_refused() {
    let project = Project::new(&[("sum.f90", "!$acc parallel loop\ndo i = 1, 9\nend do\nprint '(a)', 'done'\nend\n")]);
    project.run("gwfc -acc -static sum.f90").exits(1).says("-static-libgangway");
    project.run("gwfc -acc=host -static sum.f90").succeeds();
    project.run("./a.out").succeeds().prints("done\n");
}

#[test]
fn a_program_with_only_api_calls_keeps_to_its_targets() {
    let source = "program main\nuse openacc\nprint '(l1)', acc_get_device_type() == acc_device_host\nend\n";
    let project = Project::new(&[("api.f90", source)]);
    for (target, answer) in [("host", "T\n"), ("emu", "F\n")] {
        project.run(&format!("gwfc -acc={target} api.f90")).succeeds_quietly();
        project.run("./a.out").prints(answer);
    }
}

#[test]
fn preprocessing_defines_openacc_and_expands_directives() {
    let source = "_OPENACC\n#pragma acc update host(a[0:N])\n";
    let project = Project::new(&[("a.c", source), ("a.F90", "x = _OPENACC\n")]);
    assert_eq!(
        project.run("gwcc -acc -E -P -DN=4 a.c").succeeds_quietly().stdout.replace(['\n', ' '], ""),
        "202211#pragmaaccupdatehost(a[0:4])"
    );
    assert_eq!(project.run("gwfc -fopenacc -E -P a.F90").succeeds_quietly().stdout.trim(), "x = 202211");
    assert_eq!(project.run("gwfc -E -P a.F90").succeeds_quietly().stdout.trim(), "x = _OPENACC");
}

#[test]
fn each_stop_gives_what_the_next_step_needs() {
    let project = Project::new(&[("sum.c", SUM_C), ("scale.F90", SCALE_F90), ("main.f90", USE_SCALE_F90)]);
    project.run("gwcc -acc=emu -fsyntax-only sum.c").succeeds_quietly();
    project.run("gwcc -acc=emu -c sum.c -o /dev/null").succeeds_quietly();
    assert_eq!(project.files(), ["main.f90", "scale.F90", "sum.c"]);
    project.run("gwcc -acc=emu -g -O2 -S sum.c").succeeds_quietly();
    project.run("gwcc -acc=emu sum.s").succeeds_quietly();
    project.run("GANGWAY_NOTIFY=1 ./a.out").prints("5050\n").says("device=emu");

    // As CMake's Ninja generator does it.
    project.run("gwfc -acc=emu -cpp -E scale.F90 -o scale.F90-pp.f90").succeeds_quietly();
    project.run("gwfc -acc=emu -fpreprocessed scale.F90-pp.f90 main.f90").succeeds_quietly();
    project.run("GANGWAY_NOTIFY=1 ./a.out").prints("600\n").says("launch scale.F90:8 device=emu");
}

#[test]
fn dependency_files_name_the_users_files() {
    let sum = format!("#include \"size.h\"\n{SUM_C}");
    let files = [("sum.c", &*sum), ("inc/size.h", ""), ("scale.F90", SCALE_F90), ("obj/.keep", "")];
    let project = Project::new(&files);
    project.run("gwcc -acc=multicore -Iinc -MMD -MP -c sum.c -o obj/sum.o").succeeds_quietly();
    assert_eq!(project.read("obj/sum.d"), "obj/sum.o: sum.c inc/size.h\ninc/size.h:\n");
    project.run("gwcc -acc=multicore -Iinc -MMD -MT all -MF deps sum.c").succeeds_quietly();
    assert_eq!(project.read("deps"), "all: sum.c inc/size.h\n");
    project.run("gwcc -acc -Iinc -MM sum.c").prints("sum.o: sum.c inc/size.h\n");

    project.run("gwfc -acc=multicore -MMD -c scale.F90").succeeds_quietly();
    let rule = project.read("scale.d");
    assert!(rule.contains("scaling.mod") && rule.contains("scale.o") && rule.contains(": scale.F90"), "{rule}");
}

#[test]
fn odd_paths_response_files_and_standard_input() {
    let name = "año 2/$(sum) \"q\"\\.txt";
    let words = "-acc=emu -x c 'año 2/$(sum) \"q\"\\\\.txt' -o \"año 2/run it\"";
    let project = Project::new(&[(name, SUM_C), ("words", words)]);
    project.finish(project.command("gwcc @words").env("GANGWAY_HOME", project.path("da ta,é"))).succeeds_quietly();
    let mut program = std::process::Command::new(project.path("año 2/run it"));
    project.finish(program.env("GANGWAY_NOTIFY", "1")).prints("5050\n").says("$(sum) \"q\"\\.txt:5 device=emu");

    let source = fs::File::open(project.path(name)).unwrap();
    project.finish(project.command("gwcc -acc=multicore -x c -").stdin(source)).succeeds_quietly();
    project.run("GANGWAY_NOTIFY=1 ./a.out").prints("5050\n").says("device=multicore");
}

#[test]
fn the_same_build_gives_the_same_object() {
    let project = Project::new(&[("sum.c", SUM_C), ("scale.f90", SCALE_F90)]);
    for (line, object) in [("gwcc -g -acc=emu -c sum.c", "sum.o"), ("gwfc -g -acc=emu -c scale.f90", "scale.o")] {
        let build = || {
            project.run(&format!("GANGWAY_CACHE=off {line}")).succeeds_quietly();
            fs::read(project.path(object)).unwrap()
        };
        assert!(build() == build(), "{line}");
    }
}

#[test]
fn many_first_builds_at_once_install_one_runtime() {
    let project = Project::new(&[("api.f90", "use openacc\nprint *, acc_get_num_devices(acc_device_host)\nend\n")]);
    let start = |number| {
        let mut command = project.command(&format!("GANGWAY_HOME=home gwfc -acc=host api.f90 -o api{number}"));
        command.stderr(Stdio::piped()).spawn().unwrap()
    };
    for build in [0, 1, 2, 3].map(start) {
        let output = build.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    assert_eq!(project.run("./api3").succeeds().stdout.trim(), "1");
    project.run("find home -name gangway-*").prints("");
}

#[test]
fn build_systems_recognise_gcc_in_the_version() {
    let project = Project::new(&[]);
    let version = project.run("gwfc --version").stdout;
    assert!(version.starts_with("gwfc (Gangway) ") && version.contains("GNU Fortran"), "{version}");
    project.run("gwcc -acc -dumpversion").prints(&project.run("gcc -dumpversion").stdout);
    assert!(project.run("gwcxx --help").succeeds().stdout.starts_with("Usage: gwcxx"));
}

#[test]
fn the_cache_spares_work_and_is_never_needed() {
    let project = Project::new(&[("sum.c", SUM_C)]);
    let counting = project.write_script("counting", r#"case "$*" in *emu.cpp*) echo >> runs;; esac; exec g++ "$@""#);
    let runs_after = |flags: &str| {
        let mut build = project.command(&format!("GANGWAY_CACHE=cache gwcc -acc=emu sum.c {flags}"));
        project.finish(build.env("GANGWAY_CXX", &counting)).succeeds_quietly();
        project.run("./a.out").prints("5050\n");
        project.read("runs").len()
    };
    assert_eq!([runs_after("-lm"), runs_after("-lm"), runs_after("-gpu=nofma")], [1, 1, 2]);
    project.run("find cache -type f -exec truncate -s 100 {} +").succeeds();
    assert_eq!(runs_after("-lm"), 3);
    project.run("GANGWAY_CACHE=sum.c/cache gwcc -acc=emu sum.c").succeeds_quietly();
}

#[test]
fn the_report_for_tools_has_the_same_lines_as_json() {
    let project = Project::new(&[("s\"um.c", SUM_C), ("wrong.c", &SUM_C.replace("reduction", "reductoin"))]);
    let objects = |file: &str| {
        let report = project.run(&format!("gwcc -acc=multicore -Minfo=json -c {file}")).stderr;
        report.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<serde_json::Value>>()
    };
    let as_text = |remark: &serde_json::Value| {
        format!("{}:{}: {}\n", remark["file"].as_str().unwrap(), remark["line"], remark["message"].as_str().unwrap())
    };
    let text: String = objects("s\"um.c").iter().map(as_text).collect();
    assert_eq!(project.run("gwcc -acc=multicore -Minfo -c s\"um.c").says("um.c:5: ").stderr, text);

    let [error] = &objects("wrong.c")[..] else { panic!("there should be one error") };
    let fields = [&error["kind"], &error["code"], &error["help"][0]];
    assert_eq!(fields, ["error", "unknown-clause", "did you mean `reduction`?"]);
}
