//! Keeps in a variable the element that every round of a sequential loop updates, such as `c(i,j)` in a product.
//!
//! NVIDIA's compiler does that only while it sees that nothing else reaches the element, and so not once a thread has
//! several iterations.

use gangway_ir::*;

use crate::builder::Plan;
use crate::context::Context;
use crate::edit;
use crate::items::Cells;
use crate::memory::{self, Footprint, Reference, Use};
use crate::polynomial::Polynomial;
use crate::roots::Roots;
use crate::usage::{self, Vars};

/// Returns each place, and for the host, when keeping it is right.
pub fn keep_elements(cx: &mut Context, plan: &mut Plan, cells: &Cells) -> Vec<(Expr, Expr)> {
    let roots = cells.roots(cx, &plan.body);
    // These are near already, or will be when each thread has its part.
    let mut near = roots.arrays.clone();
    near.extend(plan.reductions.iter().filter_map(|it| memory::pointer_of(&it.place)));
    walk_stmts(&plan.body, &mut |stmt| {
        let reductions =
            edit::directive_of(stmt).into_iter().filter(|it| !it.levels.is_empty()).flat_map(|it| &it.reductions);
        near.extend(reductions.filter_map(|it| memory::pointer_of(&it.place)));
    });
    keep_in(cx, &mut plan.body, &roots, &near)
}

fn keep_in(cx: &mut Context, block: &mut Block, roots: &Roots, near: &Vars) -> Vec<(Expr, Expr)> {
    let mut kept = Vec::new();
    for stmt in block {
        let (span, mut places) = (stmt.span, updated_throughout(stmt, roots, near));
        let Some(counted) = edit::as_loop(stmt).filter(|_| !places.is_empty()) else {
            stmt.blocks_mut().for_each(|inner| kept.append(&mut keep_in(cx, inner, roots, near)));
            continue;
        };
        let runs = counted.trips().compare(BinaryOp::Gt, 0);
        let (mut code, mut whole) = (Block::new(), in_order(stmt));
        for (place, _) in &places {
            let copy = edit::bind(cx.function, &mut code, "", place.clone(), span);
            edit::replace(&mut whole, place, &copy);
            whole.push(Stmt::assign(place.clone(), copy, span));
        }
        *stmt = Stmt::when(runs, [code, whole].concat(), span);
        kept.append(&mut places);
    }
    kept
}

/// Without the reductions that it was found to have, which name the element too.
fn in_order(stmt: &Stmt) -> Block {
    let mut whole = vec![stmt.clone()];
    edit::make_loops_plain(&mut whole);
    whole
}

fn updated_throughout(stmt: &Stmt, roots: &Roots, near: &Vars) -> Vec<(Expr, Expr)> {
    let whole = std::slice::from_ref(stmt);
    let is_plain = |stmt: &Stmt| match stmt.kind {
        StmtKind::Loop(_) => edit::directive_of(stmt).is_none_or(|it| it.levels.is_empty()),
        _ => matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Assign { .. } | StmtKind::If { .. }),
    };
    if edit::as_loop(stmt).is_none() || any_stmt(whole, |stmt| !is_plain(stmt)) {
        return Vec::new();
    }
    let whole = &in_order(stmt);
    let (footprint, varying) = (Footprint::of(whole), usage::varying(whole));
    let mut addressed = Vec::new();
    walk_exprs(whole, &mut |node| {
        if let ExprKind::AddressOf(place) = &node.kind {
            addressed.push((**place).clone());
        }
    });
    let is_certain = |it: &Reference| it.guards.is_empty() && it.loops.len() == 1;
    let mut places: Vec<(Expr, Expr)> = Vec::new();
    for write in footprint.references.iter().filter(|it| it.writes() && is_certain(it)) {
        let (own, others): (Vec<_>, Vec<_>) = footprint.references.iter().partition(|it| it.place == write.place);
        let suits = (write.place.ty.is_int() || write.place.ty.is_float())
            && write.root_var().is_some_and(|it| !near.contains(&it) && !footprint.escaping.contains(&it))
            && memory::is_fixed(&write.place.clone().address(), &varying)
            && !addressed.contains(write.place)
            && own[0].kind == Use::Read
            && is_certain(own[0])
            && places.iter().all(|(known, _)| known != write.place);
        let others = others.into_iter().filter(|other| !are_siblings(write, other));
        let are_apart = || roots.all_apart(others.map(|other| [write.path.root, other.path.root]));
        places.extend(suits.then(are_apart).flatten().map(|condition| (write.place.clone(), condition)));
    }
    places
}

/// Whether they are elements of one array at a fixed distance, such as the parts of a vector.
fn are_siblings(one: &Reference, other: &Reference) -> bool {
    let (ExprKind::Access(one), ExprKind::Access(other)) = (&one.place.kind, &other.place.kind) else { return false };
    let distance = Polynomial::of(&one.offset()) - Polynomial::of(&other.offset());
    one.base == other.base && distance.as_constant().is_some_and(|it| it != 0)
}
