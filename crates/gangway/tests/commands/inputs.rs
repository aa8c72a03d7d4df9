//! Sources as people save them, and sources that no one should write.

use crate::project::Project;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Each prints the sum 5050, and the length in bytes of a string that stands at the `@` in the kernel.
const C: &str = "#include <stdio.h>\nint main(void) { // @\n\tint total = 0, length;\n\
    #\tpragma acc parallel loop /* @ */ \\\n\treduction(+:total) copyout(length)\n\
    \tfor (int i = 1; i <= 100; i++) { total += i; length = sizeof \"@\" - 1; }\n\
    \tprintf(\"%d %d\\n\", total, length);\n}";
const FREE_FORM: &str = "PROGRAM MAIN ! @\n\tINTEGER :: TOTAL = 0, LENGTH, I\n\n\
    \t!$ACC PARALLEL LOOP & ! @\n\t!$ACC&\tREDUCTION(+:TOTAL) COPYOUT(LENGTH)\n\
    \tDO I = 1, 100; TOTAL = TOTAL + I; LENGTH = LEN('@'); END DO\n\tPRINT '(I0, 1X, I0)', TOTAL, LENGTH\nEND";
const FIXED_FORM: &str = "C @\n\tINTEGER TOTAL, LENGTH, I\n\tTOTAL = 0\n\
    C$ACC PARALLEL LOOP\n*$ACC+ REDUCTION(+:TOTAL) COPYOUT(LENGTH)\n\tDO 10 I = 1, 100\n\tTOTAL = TOTAL\n\t1 + I\n\
    \tLENGTH = LEN('@')\n10\tCONTINUE\n\tPRINT '(I0, 1X, I0)', TOTAL, LENGTH\n\tEND";

#[test]
fn line_ends_marks_tabs_and_encodings_change_nothing() {
    let project = Project::new(&[]);
    let sources = [("gwcc", "c", C), ("gwfc", "f90", FREE_FORM), ("gwfc", "F90", FREE_FORM), ("gwfc", "f", FIXED_FORM)];
    for (compiler, suffix, text) in sources {
        for (start, line_end, accent) in [(BYTE_ORDER_MARK, "\r\n", "é".as_bytes()), (b"", "\n", b"\xe9")] {
            let text = text.replace('\n', line_end);
            let pieces: Vec<_> = text.split('@').map(str::as_bytes).collect();
            let name = format!("mes données/été.{suffix}");
            project.write(&name, [start, &pieces.join(accent)].concat());
            project.finish(project.command(&format!("{compiler} -acc=multicore")).arg(&name)).succeeds_quietly();
            let run = project.run("GANGWAY_NOTIFY=1 ./a.out");
            run.prints(&format!("5050 {}\n", accent.len())).says(&format!("launch {name}:4 device=multicore"));
        }
    }
}

fn c_kernel(statement: &str) -> String {
    format!("int f(int x) {{\n#pragma acc serial copy(x)\n{statement}\nreturn x; }}\n")
}

fn fortran_kernel(statement: &str) -> String {
    format!("subroutine f(x)\ninteger x\n!$acc serial copy(x)\n{statement}\n!$acc end serial\nend\n")
}

/// Long sums, deep parentheses and deep blocks.
fn large_sources(size: usize) -> [(&'static str, String); 6] {
    let around = |open: &str, inside: &str, close: &str| open.repeat(size) + inside + &close.repeat(size);
    [
        ("sum.c", c_kernel(&format!("x = {};", around("", "1", " + x")))),
        ("parentheses.c", c_kernel(&format!("x = {};", around("(", "1", " + x)")))),
        ("blocks.c", c_kernel(&around("if (x) {\n", "x = 1;", "}\n"))),
        ("sum.f90", fortran_kernel(&format!("x = {}", around("", "1", " + x")))),
        ("parentheses.f90", fortran_kernel(&format!("x = {}", around("(", "1", " + x)")))),
        ("blocks.f90", fortran_kernel(&around("if (x > 0) then\n", "x = 1\n", "end if\n"))),
    ]
}

#[test]
fn code_far_larger_than_real_code_builds() {
    let project = Project::new(&[]);
    for (name, text) in large_sources(100) {
        project.write(name, text);
        project.run(&format!("gwcc -acc=multicore -c {name}")).succeeds_quietly();
    }
}

#[test]
fn code_past_the_limits_is_refused_at_its_line() {
    let project = Project::new(&[("loop.f90", "include 'loop.f90'\n!$acc wait\nend\n")]);
    for (name, text) in large_sources(20_000) {
        project.write(name, text);
        let build = project.run(&format!("gwcc -acc=multicore -c {name}"));
        build.exits(1).says(&format!("{name}:"));
    }
    project.run("gwfc -acc -c loop.f90").exits(1).says("loop.f90");
}

#[test]
fn free_form_lines_have_no_limit_unless_the_user_sets_one() {
    let project = Project::new(&[("long.f90", &format!("print '(i0)', 1{}\nend\n", " + 1".repeat(99)))]);
    for flags in ["-O0", "-acc=multicore"] {
        project.run(&format!("gwfc {flags} long.f90")).succeeds_quietly();
        project.run("./a.out").prints("100\n");
        project.run(&format!("gwfc {flags} -ffree-line-length-132 long.f90")).exits(1).says("truncated");
    }
}
