//! Joins the loop that fills a private array with the loop that reads it, so that the array becomes a scalar.

use gangway_ir::*;

use crate::context::Context;
use crate::edit;
use crate::memory::{self, Footprint, Reference};
use crate::polynomial::Polynomial;
use crate::usage::{self, Vars};

/// Leaves loops with levels as they are.
pub fn fuse_loops(cx: &mut Context, kernel: &mut Block) {
    let private = &usage::arrays(kernel) - &Footprint::of(kernel).escaping;
    fuse_in(cx, kernel, &private);
}

fn fuse_in(cx: &mut Context, block: &mut Block, private: &Vars) {
    let mut at = 0;
    while at < block.len() {
        let next = (at + 1..block.len()).find(|later| !matches!(block[*later].kind, StmtKind::Declare { .. }));
        match next.and_then(|next| Some((next, fused(&block[at], &block[at + 1..next], &block[next], private)?))) {
            Some((next, both)) => {
                block[next] = both;
                block.remove(at);
            }
            None => at += 1,
        }
    }
    block.iter_mut().flat_map(Stmt::blocks_mut).for_each(|inner| fuse_in(cx, inner, private));
    let arrays: Vec<_> =
        block.iter().filter_map(|stmt| Some((allocated(stmt).filter(|it| private.contains(it))?, stmt.span))).collect();
    for (array, span) in arrays {
        if contract(cx.function, block, array).is_some() && !cx.name(array).is_empty() {
            cx.diagnostics
                .remark(span, format!("`{}` becomes a scalar, since one loop can make and use it", cx.name(array)));
        }
    }
}

fn allocated(stmt: &Stmt) -> Option<VarId> {
    if let StmtKind::Allocate { var, .. } = stmt.kind { Some(var) } else { None }
}

/// A loop that one thread runs from its first iteration to its last.
fn simple_loop(stmt: &Stmt) -> Option<&Loop> {
    let is_shared = |stmt: &Stmt| edit::directive_of(stmt).is_some_and(|it| !it.levels.is_empty());
    let is_plain = |stmt: &Stmt| {
        matches!(
            stmt.kind,
            StmtKind::Declare { .. } | StmtKind::Assign { .. } | StmtKind::If { .. } | StmtKind::Loop(_)
        )
    };
    edit::as_loop(stmt).filter(|_| !any_stmt(std::slice::from_ref(stmt), |stmt| is_shared(stmt) || !is_plain(stmt)))
}

/// One loop for both, to stand where the second does.
fn fused(first: &Stmt, between: &[Stmt], second: &Stmt, private: &Vars) -> Option<Stmt> {
    let (producer, consumer) = (simple_loop(first)?, simple_loop(second)?);
    let (one, other) = (std::slice::from_ref(first), std::slice::from_ref(second));
    let range = |it: &Loop| (it.start.clone(), it.limit.clone(), it.is_inclusive, it.step.clone());
    let passes_no_scalar =
        usage::assigned_outer(one).is_empty() && usage::assigned_outer(other).is_disjoint(&usage::mentioned(one));
    if range(producer) != range(consumer)
        || !passes_no_scalar
        || memory::loads(&producer.trips())
        || !Footprint::of(between).references.is_empty()
    {
        return None;
    }
    let mut body = producer.body.clone();
    edit::rename_one(&mut body, producer.var, consumer.var);
    let (made, used) = (Footprint::of(&body), Footprint::of(&consumer.body));
    let is_private = |it: &Reference| it.root_var().is_some_and(|root| private.contains(&root));
    let both = [&body[..], &consumer.body].concat();
    let varying = usage::varying(&both);
    // Each iteration has an element of its own, and neither loop touches any other.
    let is_in_step = |write: &Reference| {
        let ExprKind::Access(access) = &write.place.kind else { return false };
        let moves = Polynomial::offset(&access.subscripts)
            .along(consumer)
            .is_some_and(|(slope, _)| slope.as_constant().is_some_and(|it| it != 0));
        let mut others = made.references.iter().chain(&used.references).filter(|it| it.path.root == write.path.root);
        is_private(write)
            && moves
            && memory::is_fixed(&access.offset(), &varying)
            && others.all(|it| it.place == write.place)
    };
    let is_apart = |write: &Reference| match write.root_var().filter(|_| is_private(write)) {
        Some(root) => made.to(root).next().is_none() || is_in_step(write),
        None => made.references.iter().all(is_private),
    };
    let feeds =
        made.references.iter().any(|it| it.writes() && used.references.iter().any(|read| read.place == it.place));
    let is_legal = made.references.iter().filter(|it| it.writes()).all(is_in_step)
        && used.references.iter().filter(|it| it.writes()).all(is_apart);
    let mode = if producer.directive().is_some() { consumer.mode.clone() } else { LoopMode::Plain };
    (feeds && is_legal).then(|| Loop { body: both.clone(), mode, ..consumer.clone() }.at(second.span))
}

/// Replaces an array by a scalar, if one loop has all its uses and each iteration writes its one element first.
fn contract(function: &mut Function, block: &mut Block, array: VarId) -> Option<()> {
    let uses_it = |stmt: &Stmt| usage::mentioned(std::slice::from_ref(stmt)).contains(&array);
    let mut users = block.iter_mut().filter(|stmt| uses_it(stmt));
    let (user, None) = (users.next()?, users.next()) else { return None };
    let is_in_head = Footprint::of_head(user).to(array).next().is_some();
    simple_loop(user).filter(|_| !is_in_head)?;
    let body = &mut edit::as_loop_mut(user)?.body;
    let first = body.iter().position(uses_it)?;
    let StmtKind::Assign { place, value } = body[first].kind.clone() else { return None };
    let is_steady = memory::is_fixed(&place.clone().address(), &usage::varying(body));
    if !is_steady
        || value.mentions(array)
        || memory::Path::of(&place)?.root.as_var() != Some(array)
        || !Footprint::of(body).to(array).all(|it| *it.place == place)
    {
        return None;
    }
    let span = body[first].span;
    let scalar = function.add_var(function.vars[array].name.clone(), place.ty.clone(), span);
    body[first] = Stmt::declare(scalar, Some(value), span);
    edit::replace(body, &place, &function.read(scalar));
    block.retain(|stmt| allocated(stmt) != Some(array));
    Some(())
}
