//! What the IR and the host source look like. The programs under `tests/programs` check what they compute.

use std::ffi::OsString;
use std::process::Command;

use gangway_cfamily::{PREPROCESSOR_FLAGS, Request, Translation, offered_routines, translate};
use gangway_diagnostics::Diagnostics;
use gangway_ir::{FunctionKind, Stage, verify};

fn with_request<T>(source: &[u8], openmp: bool, run: impl FnOnce(&Request) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a \"quoted\" caf\u{e9}.c");
    std::fs::write(&path, source).unwrap();
    let flags: [OsString; 1] = ["-std=gnu11".into()];
    let output = Command::new("gcc").arg("-E").args(&flags).args(PREPROCESSOR_FLAGS).arg(&path).output().unwrap();
    run(&Request {
        path: &path,
        source: &output.stdout,
        is_cxx: false,
        compiler: "gcc".as_ref(),
        flags: &flags,
        openmp,
        openmp_target: false,
        openacc: true,
        unit: "u",
    })
}

fn translated(source: &[u8], openmp: bool) -> (Translation, Vec<(u32, &'static str)>) {
    let mut diagnostics = Diagnostics::default();
    let translation = with_request(source, openmp, |request| translate(request, &mut diagnostics).unwrap());
    (translation, diagnostics.reports().iter().map(|report| (report.span.line, report.code)).collect())
}

fn outline(source: &[u8]) -> String {
    let (translation, reports) = translated(source, false);
    assert_eq!(reports, []);
    verify(&translation.module, Stage::Lowered).unwrap().outline()
}

#[test]
fn a_plain_loop_is_counted_only_if_that_means_the_same() {
    for (code, is_counted) in [
        ("for (int i = 0; i < n; i++) x[i] = 0;", true),
        ("for (int i = rows[n]; i < rows[n + 1]; i++) x[i] = 0;", true),
        ("for (int i = 0; i < s->n; i++) s->other = i;", true),
        ("for (int i = 0; i < sizeof(long) * n; i += 2) x[i] = 0;", true),
        ("for (int i = n; i < sizeof(long) * n; i++) x[i] = 0;", false),
        ("for (int i = 0; i < rows[1]; i++) rows[i] = 0;", false),
        ("for (int i = 0; i < s->n; i++) rows[i] = 0;", false),
        ("for (int i = 0; i < n; i++) n--;", false),
        ("for (int i = 0, m = n; i < m; i++) change(&m);", false),
        ("for (int i = 0; i < 9; i += n) x[i] = 0;", false),
        ("for (unsigned i = n; i >= 0; i--) x[i] = 0;", false),
    ] {
        let source = format!(
            "struct s {{ int n, other; }}; void change(int *);\n\
             void f(int n, int *rows, double *x, struct s *s) {{\n#pragma acc kernels\n{code}\n}}"
        );
        let outline = outline(source.as_bytes());
        assert_eq!((outline.contains("for i in"), outline.contains("while")), (is_counted, !is_counted), "{outline}");
    }
}

#[test]
fn rows_of_an_array_parameter_make_one_access() {
    let outline = outline(b"void f(double a[4][5], int i) {\n#pragma acc serial\n(*(a + i))[2] = (a[i] + 1)[0];\n}");
    assert!(outline.contains("capture a: *f64 array over [20]"), "{outline}");
    assert!(outline.contains("= a[1 of 5, i of 4 by 5]"), "{outline}");
}

#[test]
fn line_ends_and_encodings_change_nothing() {
    let clean = outline(
        b"void f(int *a) {\n#pragma acc parallel loop \\\n copy(a[0:9])\nfor (int i = 0; i < 9; i++) a[i] = i;\n}\n",
    );
    let odd = b"\xef\xbb\xbfvoid f(int *a) { /* \xe9 */\r\n\t#\tpragma\tacc parallel loop \\\r\n copy(a[0:9])\r\n\
                for (int i = 0; i < 9; i++) a[i] = i;\r\n}";
    assert_eq!(outline(odd), clean);
}

#[test]
fn what_only_gcc_accepts_is_allowed_outside_device_code() {
    let source = b"#include <tgmath.h>\ndouble g(double x) { return sqrt(x); }\n\
                   void f(int *a) {\n#pragma acc serial\na[0] = 1;\n}";
    assert!(outline(source).contains("a[0] = 1"));
}

#[test]
fn openmp_offload_never_reaches_gcc() {
    let source = b"void f(int *a) {\n#pragma acc wait\n#pragma omp target update to(a[0:1])\n}";
    let (ignored, reports) = translated(source, false);
    assert_eq!(reports, []);
    assert!(!String::from_utf8(ignored.host_source.unwrap()).unwrap().contains("omp target"));
    assert_eq!(translated(source, true).1, [(3, "openmp-offload")]);
}

#[test]
fn a_loop_directive_that_no_construct_reaches_is_a_warning() {
    let (_, reports) =
        translated(b"void f(int *a) {\n#pragma acc loop\nfor (int i = 0; i < 9; i++) a[i] = i;\n}", false);
    assert_eq!(reports, [(2, "idle-directive")]);
}

#[test]
fn a_file_with_no_directives_offers_what_a_device_could_run() {
    let source = b"#include <stdlib.h>\nint twice(int x) { return 2 * x; }\nint dice(void) { return rand() % 6; }";
    assert!(translated(source, false).0.host_source.is_none());
    let module = with_request(source, false, |request| offered_routines(request).unwrap());
    let routines = module.functions.iter().filter_map(|(_, function)| match &function.kind {
        FunctionKind::Routine(routine) => Some((routine.symbol.as_str(), routine.is_defined)),
        _ => None,
    });
    assert_eq!(routines.collect::<Vec<_>>(), [("twice", true), ("dice", false)]);
}

fn capture_of(name: &str, before: &str, after: &str) -> String {
    let source = format!(
        "void use(double); void keep(double *);\n\
         void f(int n, double *restrict r, double *p) {{ double t, w[9]; {before}\n#pragma acc kernels\n\
         for (int i = 0; i < n; i++) t = p[i], w[i] = t, r[i] = w[i];\n{after} }}"
    );
    let start = format!("capture {name}:");
    outline(source.as_bytes()).lines().rfind(|line| line.trim_start().starts_with(&start)).unwrap().into()
}

#[test]
fn a_variable_is_dead_only_if_no_path_reads_it() {
    for (name, before, after, is_dead) in [
        ("t", "", "", true),
        ("t", "t = 1; use(t);", "t = 2; use(t);", true),
        ("t", "", "for (t = 0; t < 9; t++) use(t);", true),
        ("t", "while (n--) {", "if (n) { t = 1; use(t); } }", true),
        ("t", "", "use(t);", false),
        ("t", "", "t = t + 1;", false),
        ("t", "", "if (n) t = 1; use(t);", false),
        ("t", "while (n--) { use(t);", "}", false),
        ("t", "while (n--) {", "if (n) break; t = 0; } use(t);", false),
        ("t", "", "switch (n) { case 0: t = 1; case 1: use(t); }", false),
        ("t", "again: use(t);", "goto again;", false),
        ("t", "p = &t;", "use(*p);", false),
        ("t", "\n#pragma acc data copy(t)\n{", "t = 0; } use(t);", false),
        ("w", "w[0] = 1;", "", true),
        ("w", "", "use(w[0]);", false),
        ("w", "keep(w);", "", false),
        ("w", "while (n--)", "", false),
    ] {
        assert_eq!(capture_of(name, before, after).contains("dead_after"), is_dead, "{name}: {before} ... {after}");
    }
}

#[test]
fn an_array_is_unaliased_only_if_no_pointer_comes_from_it() {
    for (name, before, after, is_unaliased) in [
        ("r", "r[0] = *r;", "keep(r);", true),
        ("w", "use(w[1]);", "keep(w);", true),
        ("p", "", "", false),
        ("r", "p = r + 1;", "", false),
        ("r", "p = &r[1];", "", false),
        ("w", "p = w;", "", false),
        ("w", "while (n--) {", "p = &w[1]; }", false),
    ] {
        assert_eq!(capture_of(name, before, after).contains("unaliased"), is_unaliased, "{name}: {before} ... {after}");
    }
}
