//! Computes a counter from its loop's variable, so that no iteration needs the one before.

use gangway_ir::*;

use crate::polynomial::Polynomial;
use crate::usage::{self, Vars};
use crate::{edit, localize, memory, simplify};

/// A counter of a nest becomes visible one loop at a time.
pub fn substitute_counters(function: &mut Function, body: &mut Block, kept: &Vars) {
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        edit::expand(body, &mut |mut stmt| {
            let span = stmt.span;
            let after = edit::as_loop_mut(&mut stmt).and_then(|counted| substitute(function, counted, span));
            is_changed |= after.is_some();
            [stmt].into_iter().chain(after).collect()
        });
        if is_changed {
            simplify::simplify(body, kept);
        }
    }
}

/// Returns the assignment of the value that the loop would have left.
fn substitute(function: &mut Function, counted: &mut Loop, span: Span) -> Option<Stmt> {
    let mut varying = usage::varying(&counted.body);
    varying.insert(counted.var);
    let is_free = counted.directive().is_none_or(|it| it.order != LoopOrder::Seq && it.levels != [Level::Gang]);
    if !is_free || usage::has_jumps(&counted.body) || !memory::is_fixed(&counted.trips(), &varying) {
        return None;
    }
    let (var, pace) = usage::assigned_outer(&counted.body)
        .into_iter()
        .find_map(|var| Some((var, pace(function, counted, var, &varying)?)))?;
    let counter = function.read(var);
    let after = |iterations: Expr| counter.clone() + (iterations * pace.clone()).cast(counter.ty.clone());
    let number =
        (function.read(counted.var).cast(Type::I64) - counted.start.clone().cast(Type::I64)) / counted.step.clone();
    localize::make_local(function, &mut counted.body, var, Some(after(number)), span);
    Some(Stmt::assign(counter.clone(), after(counted.trips().max(Expr::i64(0))), span))
}

/// What each iteration adds to `var`, if that is always the same and something else reads `var`.
fn pace(function: &Function, counted: &Loop, var: VarId, varying: &Vars) -> Option<Expr> {
    let counter = function.read(var);
    let is_reduced = counted.directive().is_some_and(|it| it.reductions.iter().any(|it| it.place.mentions(var)));
    if !matches!(counter.ty, Type::Int { bytes: 4 | 8, .. }) || is_reduced {
        return None;
    }
    let (mut total, mut is_read) = (Polynomial::default(), false);
    for stmt in &counted.body {
        let whole = std::slice::from_ref(stmt);
        match &stmt.kind {
            StmtKind::Assign { place, value } if *place == counter => {
                let step = Polynomial::of(value) - Polynomial::of(place);
                memory::is_fixed(&step.expr(), varying).then_some(())?;
                total = total + step;
            }
            _ if usage::assigned(whole).contains(&var) => return None,
            _ => is_read |= usage::read(whole).contains(&var),
        }
    }
    is_read.then(|| total.expr())
}
