//! Plans one kernel of a construct: where its scalars come from, how many gangs it may use, and its loops' levels.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::builder::Plan;
use crate::context::Context;
use crate::items::Cells;
use crate::mapping::{self, Choices, Gangs};
use crate::memory::{self, Footprint};
use crate::usage;
use crate::{edit, fuse, liveness, localize, split};

/// `is_split` tells that the construct was cut into kernels, so that the gangs are Gangway's to choose.
pub fn plan(
    cx: &mut Context,
    mut body: Block,
    compute: &Compute,
    cells: &Cells,
    is_split: bool,
    expects_few: bool,
    span: Span,
) -> Plan {
    let ends_in_loop = body.split_last().is_some_and(|(last, before)| {
        edit::directive_of(last).is_some() && !split::has_parallel_loop(before) && !memory::has_effects(before)
    });
    let gangs = match compute.kind {
        _ if is_split && ends_in_loop && split::outer_arrays(&body).is_empty() => Gangs::Any,
        ComputeKind::Parallel => Gangs::Stated,
        _ => Gangs::None,
    };
    let span = body.last().filter(|_| is_split && compute.kind == ComputeKind::Kernels).map_or(span, |last| last.span);
    let mut hints = BTreeMap::new();
    let prologue = load_scalars(cx, &mut body, cells, &mut hints, span);
    let Choices { mut sizes, few_if, is_free } = mapping::map_loops(cx, &mut body, compute, gangs, expects_few);
    sizes.for_each_expr_mut(&mut |size| *size = edit::substituted(size, |var| hints.get(&var).cloned()));
    fuse::fuse_loops(cx, &mut body);
    body.splice(0..0, prologue);
    drop_unknown_sizes(&mut sizes, &body, &compute.sizes);

    let has_gang_loop = any_stmt(&body, edit::is_gang_loop);
    let has_stated_gangs = compute.kind == ComputeKind::Parallel && !compute.sizes.gangs.is_empty();
    let mut reductions = compute.reductions.clone();
    let mut is_one_gang = gangs == Gangs::None || !has_gang_loop && !has_stated_gangs;
    if !is_one_gang && let Some(name) = needs_one_gang(cx, &body, cells, &reductions, has_stated_gangs) {
        cx.diagnostics
            .remark(span, format!("only one gang runs, since the kernel itself needs the reduction of `{name}`"));
        is_one_gang = true;
    } else if gangs == Gangs::None && split::has_parallel_loop(&body) {
        cx.diagnostics.remark(span, "only one gang runs, since the device decides when the loops run");
    }
    store_scalars(cx, &mut body, &mut reductions, cells, is_one_gang, span);
    let few_if = few_if
        .map(|test| edit::substituted(&test, |var| hints.get(&var).cloned()))
        .filter(|test| memory::is_fixed(test, &usage::varying(&body)));
    Plan {
        body,
        span,
        sizes,
        reductions,
        is_one_gang,
        hints,
        few_if,
        is_free,
        has_open_order: false,
        has_quarter_warps: false,
    }
}

/// In `kernels` a loop's sizes are wishes, which count only if the host can evaluate them.
fn drop_unknown_sizes(sizes: &mut Sizes, body: &[Stmt], stated: &Sizes) {
    let varying = usage::varying(body);
    let is_known = |size: &Expr| memory::is_fixed(size, &varying);
    if stated.gangs.is_empty() && !sizes.gangs.iter().all(is_known) {
        sizes.gangs.clear();
    }
    sizes.workers = stated.workers.clone().or(sizes.workers.take().filter(is_known));
    sizes.vector = stated.vector.clone().or(sizes.vector.take().filter(is_known));
}

/// Returns the statements that load, once, the scalars that the kernel only reads.
fn load_scalars(
    cx: &mut Context,
    body: &mut Block,
    cells: &Cells,
    hints: &mut BTreeMap<VarId, Expr>,
    span: Span,
) -> Block {
    let mut prologue = Block::new();
    let mut reduced = usage::Vars::new();
    walk_stmts(body, &mut |stmt| {
        reduced
            .extend(edit::directive_of(stmt).iter().flat_map(|it| &it.reductions).filter_map(|it| it.place.root_var()))
    });
    for var in &(&usage::free(body) - &usage::assigned(body)) - &reduced {
        let value = match (cells.shared.get(&var), cells.mirrors.get(&var)) {
            (Some(cell), _) => load_if_there(cell, span),
            (_, Some(cell)) => Expr::select(edit::is_null(cell.clone()), cx.read(var), cell.clone().deref(span)),
            _ => continue,
        };
        let local = edit::twin(cx.function, var);
        edit::rename_one(body, var, local);
        prologue.push(Stmt::declare(local, Some(value), span));
        if cells.mirrors.contains_key(&var) {
            hints.insert(local, cx.read(var));
        }
    }
    prologue
}

/// An absent argument has no address.
fn load_if_there(address: &Expr, span: Span) -> Expr {
    let value = address.clone().deref(span);
    match value.ty {
        Type::Record(_) => value,
        _ => Expr::select(edit::is_null(address.clone()), Expr::number(0, &value.ty), value),
    }
}

/// Makes the kernel's assignments reach the scalars that outlive it.
fn store_scalars(
    cx: &mut Context,
    body: &mut Block,
    reductions: &mut [Reduction],
    cells: &Cells,
    is_one_gang: bool,
    span: Span,
) {
    for (&var, cell) in &cells.shared {
        let (address, cell) = (cell, cell.clone().deref(span));
        let is_reduced = reductions.iter().any(|it| it.place.root_var() == Some(var));
        for Reduction { place, .. } in reductions.iter_mut() {
            *place = edit::substituted(place, |found| (found == var).then(|| cell.clone()));
        }
        if !usage::free(body).contains(&var) {
            continue;
        }
        let store =
            Stmt::when(!edit::is_null(address.clone()), vec![Stmt::assign(cell.clone(), cx.read(var), span)], span);
        let is_read = liveness::exposed(body).contains(&var);
        // A load of what the program never reads could find memory that nothing has written.
        let may_keep_value =
            !is_read && liveness::exposed(&[&body[..], std::slice::from_ref(&store)].concat()).contains(&var);
        if is_one_gang && !is_reduced && !may_keep_value {
            body.push(store);
            localize::make_local(cx.function, body, var, is_read.then(|| load_if_there(address, span)), span);
        } else {
            localize::move_to_memory(cx.function, body, var, &cell);
        }
    }
}

/// A reduction across gangs is complete only when the kernel ends. Returns one that is needed sooner.
fn needs_one_gang(
    cx: &Context,
    body: &Block,
    cells: &Cells,
    by_construct: &[Reduction],
    has_stated_gangs: bool,
) -> Option<String> {
    let varying = &usage::varying(body) - &cells.shared.keys().copied().collect();
    let mut stated = Vec::new();
    walk_stmts(body, &mut |stmt| stated.extend(edit::gang_directive(stmt).into_iter().flat_map(|it| &it.reductions)));
    let is_needed = |reduction: &&Reduction| {
        let Reduction { op, place, count, .. } = reduction;
        let root = place.root_var().or_else(|| memory::pointer_of(place));
        let is_private = root.is_some_and(|root| usage::declared(body).contains(&root));
        let is_steady = memory::is_fixed(&place.clone().address(), &varying)
            && count.iter().all(|it| memory::is_fixed(it, &varying));
        if by_construct.iter().any(|it| it.place == *place) || has_stated_gangs && (is_private || is_steady) {
            return false;
        }
        let mut others = body.clone();
        let reduces_it = |stmt: &Stmt| {
            edit::gang_directive(stmt).is_some_and(|it| it.reductions.iter().any(|it| it.place == *place))
        };
        let is_repeated = !body.iter().any(reduces_it);
        edit::expand(&mut others, &mut |stmt| if reduces_it(&stmt) { Block::new() } else { vec![stmt] });
        let is_used = match place.root_var() {
            Some(var) if is_private => liveness::exposed(&others).contains(&var) || usage::read(&others).contains(&var),
            Some(var) => usage::mentioned(&others).contains(&var),
            None => root.is_none_or(|root| Footprint::of(&others).to(root).next().is_some()),
        };
        is_used || !is_steady && !is_private || *op == ReductionOp::Last && is_repeated
    };
    stated.into_iter().find(is_needed).map(|reduction| cx.words(&reduction.place))
}
