//! Unrolls short loops, where that helps the loop around them.

use gangway_ir::*;

use crate::edit;
use crate::memory::{self, Footprint};
use crate::usage::{self, Vars};

/// The components of a vector in space and time.
const MOST_TRIPS: i64 = 4;

/// Takes those that update the same few elements in every round of the loop around them. `force(:,i) = force(:,i) + ...`
/// in a loop over neighbours then shows as three sums. Returns whether it changed anything.
pub fn unroll_updates(function: &mut Function, block: &mut [Stmt]) -> bool {
    let mut is_changed = false;
    walk_stmts_mut(block, &mut |stmt| {
        let Some(outer) =
            edit::as_loop_mut(stmt).filter(|outer| outer.directive().is_none_or(|it| it.order == LoopOrder::Auto))
        else {
            return;
        };
        let varying = &usage::varying(&outer.body) | &Vars::from([outer.var]);
        if !any_stmt(&outer.body, |inner| {
            short_loop(inner).is_some_and(|(inner, _)| updates_fixed_elements(inner, &varying))
        }) {
            return;
        }
        is_changed = true;
        edit::expand(&mut outer.body, &mut |stmt| {
            let Some((inner, trips)) = short_loop(&stmt) else { return vec![stmt] };
            rounds(function, inner, trips)
        });
    });
    is_changed
}

/// The block with no loops, if it then has at most so many nodes. One thread must run all of it.
pub fn flattened(function: &mut Function, block: &[Stmt], most_nodes: i64) -> Option<Block> {
    (flat_nodes(block)? <= most_nodes).then_some(())?;
    let mut block = block.to_vec();
    while any_stmt(&block, |stmt| edit::as_loop(stmt).is_some()) {
        edit::expand(&mut block, &mut |stmt| match edit::as_loop(&stmt) {
            Some(counted) => rounds(function, counted, counted.trips().as_int().expect("its nodes were counted")),
            None => vec![stmt],
        });
    }
    Some(block)
}

fn flat_nodes(block: &[Stmt]) -> Option<i64> {
    block.iter().try_fold(0_i64, |mut sum, stmt| {
        let copies = match &stmt.kind {
            StmtKind::Loop(counted) if !edit::is_gang_loop(stmt) => {
                counted.start.as_int().and(counted.trips().as_int()).filter(|trips| *trips > 0)?
            }
            StmtKind::Declare { .. } | StmtKind::Assign { .. } | StmtKind::If { .. } => 1,
            _ => return None,
        };
        stmt.for_each_expr(&mut |expr| expr.walk(&mut |_| sum += 1));
        stmt.blocks().try_fold(sum, |sum, inner| sum.checked_add(flat_nodes(inner)?.max(1).checked_mul(copies)?))
    })
}

fn rounds(function: &mut Function, counted: &Loop, trips: i64) -> Block {
    let round = |number| {
        let mut copy = edit::fresh_copy(function, &counted.body);
        edit::replace(&mut copy, &function.read(counted.var), &counted.value_at(Expr::i64(number)));
        copy
    };
    (0..trips).flat_map(round).collect()
}

/// One with a few iterations, no directive of the user's, and no loop or jump inside.
fn short_loop(stmt: &Stmt) -> Option<(&Loop, i64)> {
    let counted = edit::as_loop(stmt).filter(|it| {
        it.start.as_int().is_some() && it.directive().is_none_or(|it| it.is_implied && it.reductions.is_empty())
    })?;
    let is_straight =
        counted.body.iter().all(|stmt| matches!(stmt.kind, StmtKind::Assign { .. } | StmtKind::Declare { .. }));
    counted.trips().as_int().filter(|trips| *trips <= MOST_TRIPS && is_straight).map(|trips| (counted, trips))
}

fn updates_fixed_elements(inner: &Loop, varying: &Vars) -> bool {
    let others = varying - &Vars::from([inner.var]);
    let references = Footprint::of(&inner.body).references;
    let is_read = |place: &Expr| references.iter().any(|it| !it.writes() && it.place == place);
    references
        .iter()
        .any(|it| it.writes() && is_read(it.place) && memory::is_fixed(&it.place.clone().address(), &others))
}
