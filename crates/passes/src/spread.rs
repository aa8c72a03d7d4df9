//! Spreads the one vector loop inside a gang loop over several gangs.
//!
//! A gang that walks a long row in many rounds is far from its neighbours in time, so what rows share has left the cache
//! when it is needed again. Few rows also leave most of a GPU idle.

use gangway_ir::Level::{Gang, Vector};
use gangway_ir::*;

use crate::builder::Plan;
use crate::context::Context;
use crate::items::Cells;
use crate::mapping::nth_mut;
use crate::memory::{self, Footprint};
use crate::polynomial::Polynomial;
use crate::roots::Roots;
use crate::usage::{self, Vars};
use crate::{edit, nests, simd, split};

/// A row may use little of its padding, and then the other threads start for nothing.
const WIDEST_PADDING: i64 = 4096;
/// Every thread repeats the code before the vector loop.
const MOST_REPEATED_NODES: usize = 200;

/// Returns the new plan, and for the host, when it is right.
pub fn spread_rows(cx: &mut Context, plan: &Plan, cells: &Cells) -> Option<(Plan, Expr)> {
    if !plan.can_be_reshaped() || !split::outer_arrays(&plan.body).is_empty() {
        return None;
    }
    let (mut plan, roots) = (plan.clone(), cells.roots(cx, &plan.body));
    let unknown = &roots.varying - &plan.hints.keys().copied().collect();
    let head = plan.body.iter_mut().filter_map(edit::as_loop_mut).find(|it| it.directive().is_some())?;
    let outer = head.directive()?.clone();
    let is_plain = outer.gang_dimension == 1 && outer.gang_chunk.is_none() && outer.reductions.is_empty();
    if outer.levels.first() != Some(&Gang) || outer.levels.contains(&Vector) || !is_plain {
        return None;
    }
    let body = &mut nth_mut(head, outer.depth as usize).body;
    let (width, requirement) = (width(body, &unknown)?, when_threads_need_not_meet(body, &roots)?);

    let Some(Stmt { kind: StmtKind::Loop(mut row), span }) = body.pop() else { unreachable!("it has a width") };
    let name = cx.name(row.var).to_owned();
    let lane = cx.function.add_var(&name, Type::I64, span);
    let mut each = std::mem::take(body);
    let is_exact = width == row.trips();
    for bound in [&mut row.start, &mut row.step] {
        *bound = edit::hold(cx.function, &mut each, bound.clone(), span);
    }
    let iteration =
        |number| [vec![Stmt::declare(row.var, Some(row.value_at(number)), span)], row.body.clone()].concat();
    let threads = if is_exact {
        each.append(&mut iteration(cx.read(lane)));
        width
    } else {
        let (number, threads) = (cx.function.add_var("", Type::I64, span), width.max(Expr::i64(1)));
        let trips = edit::hold(cx.function, &mut each, row.trips(), span);
        let rounds = Loop::counting(number, trips, iteration(cx.read(number)));
        each.push(edit::rolled(Loop { start: cx.read(lane), step: threads.clone(), ..rounds }.at(span)));
        threads
    };
    *body = vec![Loop::counting(lane, threads, each).at(span)];
    edit::imply_independent(&mut body[0]);
    let own = edit::directive_mut(head).expect("it was found by that");
    (own.levels, own.depth) = (vec![Gang, Vector], outer.depth + 1);
    cx.diagnostics.remark(span, "loop vector, spread over the lanes of as many gangs as its longest row may need");
    Some((plan, requirement))
}

/// How many threads the vector loop that ends `body` should have, if the host can tell.
fn width(body: &[Stmt], unknown: &Vars) -> Option<Expr> {
    let row = edit::as_loop(body.last()?)?;
    row.directive().filter(|it| it.levels == [Vector] && it.depth == 1 && it.reductions.is_empty())?;
    if memory::is_fixed(&row.trips(), unknown) {
        return Some(row.trips());
    }
    // An array that it writes, one row at a time, is as wide as the longest row.
    let footprint = Footprint::of(&row.body);
    let written = footprint.references.iter().filter(|it| it.writes() && it.guards.is_empty());
    let extent = |subscripts: &[Subscript]| {
        let [along, across @ ..] = subscripts else { return None };
        let (step, _) = Polynomial::of(&along.index).along(row)?;
        let has_rows = across.iter().any(|at| usage::mentions_any(&at.index, unknown));
        along.extent.clone().filter(|it| has_rows && step.as_constant() == Some(1) && memory::is_fixed(it, unknown))
    };
    Some(written.filter_map(|it| extent(it.path.first_subscripts())).next()?.min(Expr::i64(WIDEST_PADDING)))
}

/// When each thread can run what precedes the row by itself, and then a part of the row.
fn when_threads_need_not_meet(body: &[Stmt], roots: &Roots) -> Option<Expr> {
    let (last, before) = body.split_last()?;
    let row = &edit::as_loop(last)?.body;
    let (mut nodes, mut is_costly) = (0, false);
    walk_exprs(before, &mut |node| {
        nodes += 1;
        is_costly |= !node.ty.is_int() && nests::is_costly(node);
    });
    let can_repeat =
        !is_costly && nodes <= MOST_REPEATED_NODES && simd::is_straight(before) && !memory::has_effects(before);
    let is_alone = usage::assigned_outer(body).is_empty()
        && usage::assigned_outer(row).is_empty()
        && !any_stmt(row, |stmt| matches!(stmt.kind, StmtKind::Collective(_) | StmtKind::Call { .. }));
    let (early, bounds, late) = (Footprint::of(before), Footprint::of_head(last), Footprint::of(row));
    let writes = || late.references.iter().filter(|it| it.writes());
    let reads = early.references.iter().chain(&bounds.references);
    let pairs = reads.flat_map(|read| writes().map(move |write| [read.path.root, write.path.root]));
    roots.all_apart(pairs).filter(|_| can_repeat && is_alone)
}
