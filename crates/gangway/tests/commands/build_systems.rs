//! `CC=gwcc FC=gwfc`, and the rest of the build stays as it is.

use crate::project::Project;

/// The project of `examples/builds`.
fn example() -> Project {
    let project = Project::new(&[]);
    project.copy_example("builds");
    project
}

/// Builds and runs, and does so again after an edit to the routine that another file's kernel calls.
fn builds_and_follows_an_edit(project: &Project, build: &str, program: &str) {
    for (constant, total) in [("287", "1449350\n"), ("1", "5050\n")] {
        project.write("gas.f90", project.read("gas.f90").replace("287", constant));
        project.run(build).succeeds().never_says("warning");
        let run = project.run(&format!("ACC_DEVICE_TYPE=multicore GANGWAY_NOTIFY=1 {program}"));
        run.prints(total).says("main.f90:16 device=multicore").says("total.c:4 device=multicore");
    }
}

#[test]
fn make() {
    builds_and_follows_an_edit(&example(), "make -j2 CC=gwcc FC=gwfc", "./pressures");
}

#[test]
fn cmake_with_makefiles() {
    let project = example();
    project.run("CC=gwcc FC=gwfc cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo").succeeds_quietly();
    builds_and_follows_an_edit(&project, "cmake --build build -j2", "./build/pressures");
}

#[test]
fn cmake_with_ninja_finds_openmp_and_mpi() {
    let project = example();
    let more = "enable_language(CXX)\nfind_package(OpenMP REQUIRED)\nfind_package(MPI REQUIRED COMPONENTS C Fortran)\n\
        target_link_libraries(pressures PRIVATE OpenMP::OpenMP_Fortran MPI::MPI_Fortran)\n";
    project.write("CMakeLists.txt", project.read("CMakeLists.txt") + more);
    let found = project.run("CC=gwcc CXX=gwcxx FC=gwfc cmake -B build -G Ninja -DCMAKE_NINJA_FORCE_RESPONSE_FILE=1");
    assert!(found.succeeds().stdout.contains("Found OpenACC_Fortran: -fopenacc"), "{}", found.stdout);
    builds_and_follows_an_edit(&project, "ninja -C build", "./build/pressures");
    assert!(project.run("ninja -C build").stdout.contains("no work to do"));
}

#[test]
fn meson() {
    let project = example();
    project.run("CC=gwcc FC=gwfc meson setup build").succeeds_quietly();
    builds_and_follows_an_edit(&project, "ninja -C build", "./build/pressures");
}

#[test]
fn autoconf() {
    let project = example();
    let checks = "AC_INIT([pressures], [1])\nAC_PROG_CC\nAC_PROG_FC\nAC_FC_SRCEXT([f90])\nAC_FC_MODULE_FLAG\n\
        AC_CHECK_HEADER([openacc.h], [], [AC_MSG_ERROR([no header])])\n\
        AC_CHECK_FUNC([acc_init], [], [AC_MSG_ERROR([no library])])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n";
    project.write("configure.ac", checks);
    let rules = project.read("Makefile").replace("CFLAGS = -O2 -acc", "CC = @CC@\nCFLAGS = @CFLAGS@");
    project.write("Makefile.in", rules.replace("FFLAGS = -O2 -acc", "FC = @FC@\nFFLAGS = @FCFLAGS@"));
    project.run("autoconf").succeeds_quietly();
    project.run("sh configure CC=gwcc FC=gwfc CFLAGS=-acc=multicore FCFLAGS=-acc=multicore").succeeds_quietly();
    builds_and_follows_an_edit(&project, "make -j2", "./pressures");
}

#[test]
fn python_loads_a_library() {
    let project = example();
    let script = "import ctypes\ntotal = ctypes.CDLL('./libtotal.so').total\ntotal.restype = ctypes.c_double\n\
        print(total(3, (ctypes.c_float * 3)(1, 2, 4)))\n";
    project.write("call.py", script);
    for runtime in ["", " -static-libgangway"] {
        project
            .run(&format!("gwcc -acc=emu,multicore -fPIC -shared total.c -o libtotal.so{runtime}"))
            .succeeds_quietly();
        for device in ["emu", "multicore"] {
            let run = project.run(&format!("ACC_DEVICE_TYPE={device} GANGWAY_NOTIFY=1 python3 call.py"));
            run.prints("7.0\n").says(&format!("total.c:4 device={device}"));
        }
    }
}

#[test]
fn gdb_steps_through_the_users_lines() {
    let project = example();
    project.run("gwfc -g -acc=multicore gas.f90 main.f90 total.c").succeeds_quietly();
    project.write("steps", "break main.f90:20\nrun\nprint pressures(2)\nstep\nnext\nprint count\ninfo source\n");
    let session = project.run("gdb -nx -batch -x steps a.out").succeeds().stdout.clone();
    for expected in ["20\t  print '(i0)'", "$1 = 574", "3\t  double sum = 0;", "$2 = 100", "source file is total.c"] {
        assert!(session.contains(expected), "no `{expected}` in:\n{session}");
    }
}
