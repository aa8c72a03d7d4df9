//! Holds the dependence test to brute force: it may never call a loop independent that is not.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use gangway_ir::*;

use crate::dependence::Tester;
use crate::edit;
use crate::memory::Footprint;
use crate::roots::Roots;
use crate::usage::Vars;

const SYMBOLS: [&str; 3] = ["n", "m", "d"];
const INDICES: [&str; 3] = ["i", "j", "k"];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

fn subscript(rng: &mut Rng) -> String {
    let mut text = pick(rng, &["0", "0", "0", "1", "-1", "2", "d", "n"]).to_owned();
    for index in INDICES {
        let factor = pick(rng, &["0", "0", "0", "1", "1", "1", "-1", "2", "3", "n", "m", "(n + 1)", "n * m", "d"]);
        text += &format!(" + {factor} * {index}");
    }
    match rng.u8(..16) {
        0 => format!("({text}) / 2"),
        1 => format!("({text}) % 3"),
        2 => format!("min({text}, n)"),
        _ => text,
    }
}

/// Three loops round one assignment. A second dimension is far enough from the first that they never mix.
fn nest(rng: &mut Rng) -> String {
    let rank = rng.usize(1..=2);
    let written: Vec<String> = (0..rank).map(|_| subscript(rng)).collect();
    let mut vary = |own: &String| match rng.u8(..4) {
        0 => subscript(rng),
        1 => format!("{own} + {}", pick(rng, &["1", "-1", "d", "n", "2"])),
        _ => own.clone(),
    };
    let read: Vec<String> = written.iter().map(&mut vary).collect();
    let element = |subscripts: &[String]| {
        format!("a[{}]", subscripts.join(" of 10000, ") + if rank == 2 { " by 10000" } else { "" })
    };
    let mut text: String = SYMBOLS.iter().map(|name| format!("capture {name}: i64\n")).collect();
    text += "capture a: *f64 array\nvar i: i64\nvar j: i64\nvar k: i64\n";
    for (depth, index) in INDICES.iter().enumerate() {
        let outer = INDICES[..depth].last().unwrap_or(&"d");
        let (low, high) = (pick(rng, &["0", "0", "1", "d", outer]), pick(rng, &["n", "n", "m", "3", outer]));
        text += &match rng.u8(..6) {
            0 => format!("for {index} in {high}..={low} step -1 {{\n"),
            1 => format!("for {index} in {low}..={high} step 2 {{\n"),
            _ => format!("for {index} in {low}..{high} {{\n"),
        };
    }
    let guard =
        pick(rng, &["true", "true", "true", "i > 0", "j < n - 1", "k == d", "i != 0", "j != n - 1", "i + j < m"]);
    format!(
        "source \"t.c\"\nlauncher f \"f\" {{\n{text}if {guard} {{\n{} = {}\n}}\n}}\n}}\n}}\n}}\n",
        element(&written),
        element(&read)
    )
}

type Values = BTreeMap<VarId, i64>;

fn value(expr: &Expr, values: &Values) -> i64 {
    edit::substituted(expr, |var| values.get(&var).map(|value| Expr::i64(*value)))
        .as_int()
        .expect("all variables have values")
}

fn for_iterations(loops: &[&Loop], values: &mut Values, visit: &mut dyn FnMut(&Values)) {
    let Some((counted, inner)) = loops.split_first() else { return visit(values) };
    for number in 0..value(&counted.trips(), values) {
        values.insert(counted.var, value(&counted.value_at(Expr::i64(number)), values));
        for_iterations(inner, values, visit);
    }
}

/// Whether, in some run of the loop at `depth`, one iteration writes what another touches.
fn is_dependent(loops: &[&Loop], depth: usize, values: &mut Values) -> bool {
    let footprint = Footprint::of(&loops[loops.len() - 1].body);
    let mut touches: HashMap<_, Vec<(i64, bool)>> = HashMap::new();
    for_iterations(loops, values, &mut |values| {
        for reference in
            footprint.references.iter().filter(|it| it.guards.iter().all(|(guard, _)| value(guard, values) == 1))
        {
            let ExprKind::Access(access) = &reference.place.kind else { unreachable!("the nest has only elements") };
            let run: Vec<i64> = loops[..depth].iter().map(|outer| values[&outer.var]).collect();
            let touch = (values[&loops[depth].var], reference.writes());
            touches.entry((run, value(&access.offset(), values))).or_default().push(touch);
        }
    });
    touches
        .values()
        .any(|all| all.iter().any(|(writer, writes)| *writes && all.iter().any(|(other, _)| other != writer)))
}

#[test]
fn no_dependent_loop_is_called_independent() {
    let cases: u64 = std::env::var("GANGWAY_TEST_SEEDS").map_or(2, |count| count.parse().expect("a count")) * 100;
    let (mut independent, mut found) = (0, 0);
    for seed in 0..cases {
        let mut rng = Rng::with_seed(seed);
        let text = nest(&mut rng);
        let module: Module = text.parse().unwrap_or_else(|error| panic!("{error}\n{text}"));
        let function = &module.functions[FunctionId::from_index(0)];
        let loops: Vec<&Loop> =
            std::iter::successors(function.body.last().and_then(edit::as_loop), |outer| edit::as_loop(&outer.body[0]))
                .collect();
        let roots = Roots::of(&function.body[INDICES.len()..], &Vars::new());
        for depth in 0..loops.len() {
            let condition = Tester::new(&roots, &loops[..=depth]).independence(|_| false).unwrap_or(Expr::bool(false));
            for _ in 0..3 {
                let sizes = [rng.i64(2..6), rng.i64(0..6), rng.i64(-2..4)];
                let mut values: Values = function.vars.ids().zip(sizes).collect();
                let (is_claimed, is_true) =
                    (value(&condition, &values) == 1, !is_dependent(&loops, depth, &mut values));
                assert!(
                    is_true || !is_claimed,
                    "seed {seed}: loop {} with n, m, d = {sizes:?}\n{text}",
                    INDICES[depth]
                );
                independent += u32::from(is_true);
                found += u32::from(is_claimed);
            }
        }
    }
    assert!(3 * found > independent, "only {found} of {independent} independent loops were found");
}
