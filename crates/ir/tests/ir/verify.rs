use gangway_ir::*;

use crate::{LOWERED, SCHEDULED, parse};

/// Holds `text` to be refused with `problem`. A `;` stands for a line break.
fn refused(stage: Stage, text: &str, problem: &str) {
    let error = verify(&parse(&text.replace(';', "\n")), stage).map(drop).expect_err(text);
    assert!(error.problem.contains(problem), "{text}: {error}");
}

#[test]
fn every_form_is_accepted_at_its_stage_only() {
    for (text, right, wrong) in
        [(LOWERED, Stage::Lowered, Stage::Scheduled), (SCHEDULED, Stage::Scheduled, Stage::Lowered)]
    {
        let module = parse(text);
        assert_eq!(verify(&module, right).map(drop), Ok(()));
        assert!(verify(&module, wrong).is_err());
    }
}

#[test]
fn an_error_names_the_function_the_line_and_the_node() {
    let module = parse("source \"a.c\"\nroutine f(x: i32, y: f64) {\n while true {  @4\n y = 2.0 * (y + x)  @5\n }\n}");
    let error = verify(&module, Stage::Lowered).unwrap_err();
    assert_eq!(error.to_string(), "a.c:5: invalid IR in `f`: expected f64, found i32: `y + x`");
}

#[test]
fn a_node_with_a_wrong_type_or_id_is_found() {
    let wrong = [(0, Type::I64, "expected i32, found i64: `x`"), (9, Type::I32, "there is no variable #9: `?9`")];
    for (var, ty, message) in wrong {
        let mut module = parse("routine f(x: i32) {\n x = x\n}");
        rewrite_exprs(&mut module.functions[Id::from_index(0)].body, &mut |x| {
            *x = Expr::var(Id::from_index(var), ty.clone())
        });
        let error = verify(&module, Stage::Lowered).unwrap_err().to_string();
        assert!(error.ends_with(message), "{error}");
    }
}

#[test]
fn device_code() {
    for (body, problem) in [
        ("i = 4294967296", "no literal of its type"),
        ("x = x % x", "`rem` does not take this type"),
        ("i = !i", "`not` does not take this type"),
        ("i = p as i32", "no such cast"),
        ("x = pow(x)", "`pow` does not take these arguments"),
        ("i = reinterpret(x, i32)", "cannot give this type"),
        ("x = select(i, x, x)", "expected bool, found i32"),
        ("x = p[0 by i]", "expected i64, found i32"),
        ("p = &(x + x)", "only a place has an address"),
        ("(x + x) = x", "no place"),
        ("{; var y: f64; }; x = y", "`y` is not in scope"),
        ("var i: i32", "`i` is declared twice"),
        ("array w: *f64 count 3; w = p", "`w` cannot be assigned"),
        ("array w: *f64 count 3 in thread", "scheduled IR only"),
        ("for i in 0..3 {; for i in 0..3 {; }; }", "`i` cannot be assigned"),
        ("for i in 0..3 step 0 {; }", "the step is zero"),
        ("for i in 0..3 auto vector gang {; }", "out of order"),
        ("for i in 0..3 auto collapse(2) {; }", "no nest of 2 loops"),
        ("for i in 0..3 auto reduce(bit_or x) {; }", "does not reduce this type"),
        ("for i in 0..3 auto {; private x = 1; }", "only declarations"),
        ("goto 1; while true {; label 1; }", "cannot be reached"),
        ("label 1; label 1", "defined twice"),
        ("if true {; break; }", "no loop"),
        ("call f(i, x)", "takes 3 arguments"),
        ("call f(i, x, p) -> x", "has no result"),
        ("return x", "has no result"),
        ("atomic p = p", "no atomic operations"),
        ("print \"%f\" with(f32(1.0))", "not promoted"),
        ("wait", "host code"),
        ("barrier gang", "scheduled IR only"),
    ] {
        refused(Stage::Lowered, &format!("routine f(i: i32, x: f64, p: *f64) {{; {body}; }}"), problem);
    }
}

#[test]
fn host_code() {
    for (stage, body, problem) in [
        (Stage::Lowered, "n = 1", "`n` cannot be assigned"),
        (Stage::Lowered, "parallel {; serial {; }; }", "host code"),
        (Stage::Lowered, "parallel {; return; }", "leaves a construct"),
        (Stage::Lowered, "label 1; parallel {; goto 1; }", "cannot be reached"),
        (Stage::Lowered, "var i: i64; for i in 0..n auto {; }", "device code only"),
        (Stage::Lowered, "data enter {; map copy_in n; }", "is no pointer"),
        (Stage::Lowered, "data end {; map copy &n; }", "has no items"),
        (Stage::Scheduled, "parallel {; }", "cannot stand in scheduled IR"),
        (Stage::Scheduled, "array w: *f64 count n", "cannot stand in scheduled IR"),
        (Stage::Scheduled, "array w: *f64 count n in thread", "no literal"),
        (Stage::Scheduled, "array w: *f64 count n in scratch", "a region only"),
        (Stage::Scheduled, "region {; launch f(); }", "only a kernel"),
        (Stage::Scheduled, "region {; var l: i64 = $lane; }", "device code only"),
    ] {
        refused(stage, &format!("launcher f {{; capture n: i64 value; {body}; }}"), problem);
    }
}

#[test]
fn whole_modules() {
    for (text, problem) in [
        ("record r size 8 align 4 {; a: i32 at 2; }", "not aligned"),
        ("record r size 8 align 4 {; a: i32[2] at 0; b: i32 at 4; }", "before the end"),
        ("record r size 4 align 4 {; a: i32[2] at 0; }", "outside the record"),
        ("record r size 4 align 4 {; a: r at 0; }", "holds itself"),
        ("global g: i32[2] = [1]", "one literal for each element"),
        ("launcher f {; }; launcher g \"f\" {; }", "another launcher"),
        ("kernel k() gpu threads 32 {; var i: i64; for i in 0..2 simd {; }; }", "no SIMD loops"),
        (
            "kernel k() cpu threads 1 {; call f(); }; routine f() {; array w: *u8 count 1; }",
            "cannot stand in scheduled",
        ),
    ] {
        refused(Stage::Scheduled, text, problem);
    }
}
