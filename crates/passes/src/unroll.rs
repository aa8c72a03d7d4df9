//! Unrolls the short loops that update the same few elements in every round of the loop around them.
//!
//! `force(:,i) = force(:,i) + ...` in a loop over neighbours then shows as three sums.

use gangway_ir::*;

use crate::edit;
use crate::memory::{self, Footprint};
use crate::usage::{self, Vars};

/// The components of a vector in space and time.
const MOST_TRIPS: i64 = 4;

/// Returns whether it changed anything.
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
            let round = |number| {
                let mut copy = edit::fresh_copy(function, &inner.body);
                edit::replace(&mut copy, &function.read(inner.var), &inner.value_at(Expr::i64(number)));
                copy
            };
            (0..trips).flat_map(round).collect()
        });
    });
    is_changed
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
