use std::os::unix::ffi::OsStrExt;

use gangway_diagnostics::FileId;
use gangway_ir::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{LOWERED, SCHEDULED, parse};

#[test]
fn every_form_prints_as_it_was_written() {
    for text in [LOWERED, SCHEDULED] {
        let printed = parse(text).to_string();
        printed.lines().zip(text.lines()).for_each(|(printed, written)| assert_eq!(printed, written));
        assert_eq!(printed, text);
    }
}

#[test]
fn text_means_what_it_says() {
    let module = parse(LOWERED);
    assert_eq!(module.sources.paths()[0].as_os_str().as_bytes(), b"src/caf\xe9 \"one\".f90");
    let [main, weigh] = [0, 1].map(|index| &module.functions[Id::from_index(index)]);
    assert_eq!(main.vars[Id::from_index(3)].span, Span::whole_line(FileId(1), 7));
    let names: Vec<_> = weigh.vars.iter().map(|(_, var)| var.name.as_str()).collect();
    assert_eq!(names, ["k", "x", "unused", "k", "", "if", "a%b", "true", "z"]);

    let module = parse("routine f(p: *f32, i: i32) {\n p[i] = 1 - p[] * 2.0  @3 :5+4\n}");
    let function = &module.functions[Id::from_index(0)];
    let [p, i] = [0, 1].map(|index| function.read(Id::from_index(index)));
    let span = Span { file: FileId(0), line: 3, column: 5, length: 4 };
    let value = Expr::float(1.0, Type::F32) - p.clone().deref(span) * Expr::float(2.0, Type::F32);
    let expected = Stmt::assign(p.element(vec![Subscript::unbounded(i)], span), value, Span::whole_line(FileId(0), 3));
    assert_eq!(format!("{:?}", function.body), format!("{:?}", [expected]));
}

#[test]
fn an_outline_has_only_the_code() {
    let module = parse("source \"a.c\"\nroutine f(x: i32, y: i32) {  @7\n  x = y  @8\n  vars y, x\n}");
    assert_eq!(module.outline(), "routine f(x: i32, y: i32) {\n  x = y\n}\n");
}

#[test]
fn mistakes_name_their_line() {
    for (body, message) in [
        ("y = 1", "expected a variable, found `y`"),
        ("x = x[0]", "only a pointer has elements"),
        ("x = 1 2", "expected the end of the line, found `2`"),
        ("x = cube(x)", "there is no function `cube`"),
        ("x = 1  @1 2", "there are more spans than nodes"),
        ("x = 1  @one", "`one` is no span"),
        ("stop \"open", "a quote is open"),
        ("barrier warp", "expected a value of `Team`, found `warp`"),
    ] {
        let error = format!("routine f(x: i32) {{\n\n{body}\n}}").parse::<Module>().unwrap_err();
        assert_eq!((error.line, error.message.as_str()), (3, message));
    }
}

#[test]
fn text_that_is_cut_short_is_an_error() {
    let start = LOWERED.find("routine weigh").unwrap();
    let end = LOWERED.find("\n}\n\nroutine far").unwrap();
    for length in start + 1..=end {
        assert!(LOWERED[..length].parse::<Module>().is_err(), "{}", &LOWERED[..length]);
    }
}

/// Arithmetic on literals and on variable 0, which is an `f32`, with no folding.
fn arithmetic() -> impl Strategy<Value = Expr> {
    let leaf = prop_oneof![
        Just(Expr::var(Id::from_index(0), Type::F32)),
        any::<i64>().prop_map(Expr::i64),
        any::<i64>().prop_map(|bits| Expr::int(bits, Type::U64)),
        any::<i32>().prop_map(|value| Expr::int(value.into(), Type::I32)),
        any::<u64>().prop_map(|bits| Expr::float(f64::from_bits(bits), Type::F64)),
        any::<u32>().prop_map(|bits| Expr::float(f32::from_bits(bits).into(), Type::F32)),
    ];
    let cast = |operand: Expr, ty: &Type| Expr { kind: ExprKind::Cast(Box::new(operand)), ty: ty.clone() };
    leaf.prop_recursive(5, 30, 2, move |inner| {
        let ops = proptest::sample::select(&[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul, BinaryOp::Min][..]);
        prop_oneof![
            inner.clone().prop_map(|x| Expr { ty: x.ty.clone(), kind: ExprKind::Unary(UnaryOp::Negate, Box::new(x)) }),
            (ops, inner.clone(), inner).prop_map(move |(op, left, right)| {
                let right = if right.ty == left.ty { right } else { cast(right, &left.ty) };
                Expr { ty: left.ty.clone(), kind: ExprKind::Binary(op, Box::new([left, right])) }
            }),
        ]
    })
}

fn span() -> impl Strategy<Value = Span> {
    [0..2u32, 0..2, 0..2, 0..2].prop_map(|[file, line, column, length]| Span {
        file: FileId(file),
        line,
        column,
        length,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_names_numbers_and_spans_survive(
        variables in proptest::collection::vec(("|x|if|vars|inf|i32|map|\\PC{0,3}", arithmetic(), span(), span()), 0..6),
    ) {
        let mut function = Function::new("f", Span::default(), FunctionKind::Startup);
        let first = function.add_var("x", Type::F32, Span::default());
        for (name, value, declared, assigned) in variables {
            let var = function.add_var(name, value.ty.clone(), declared);
            function.body.insert(0, Stmt::declare(var, None, assigned));
            function.body.push(Stmt::assign(function.read(var), value, assigned));
        }
        function.body.insert(0, Stmt::declare(first, None, Span::default()));
        let mut module = Module::default();
        module.functions.add(function);
        prop_assert!(verify(&module, Stage::Lowered).is_ok());
        prop_assert_eq!(parse(&module.to_string()), module);
    }
}
