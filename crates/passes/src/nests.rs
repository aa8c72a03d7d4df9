//! Brings loops into the form that the other passes expect, and back.
//!
//! In that form each loop has a variable of its own, which nothing declares and nothing outside the loop mentions.
//! A private variable is an ordinary declaration in the body, and each loop that a directive governs has a directive.

use gangway_ir::*;

use crate::edit;
use crate::usage::{self, Vars};

/// Gives directives to collapsed loops, and moves private declarations into the innermost of them.
pub fn spread_directives(block: &mut [Stmt]) {
    walk_stmts_mut(block, &mut |stmt| {
        let Some(counted) = edit::as_loop_mut(stmt) else { return };
        let LoopMode::Directive(directive) = &mut counted.mode else { return };
        let private = std::mem::take(&mut directive.private);
        let inner = LoopDirective {
            is_implied: true,
            has_unnamed_locals: directive.has_unnamed_locals,
            ..LoopDirective::new(directive.order, directive.span)
        };
        govern(&mut counted.body, directive.depth - 1, &inner, private);
    });
}

fn govern(body: &mut Block, more: u32, directive: &LoopDirective, private: Block) {
    let plain = |stmt: &Stmt| edit::as_loop(stmt).is_some_and(|inner| inner.mode == LoopMode::Plain);
    let holds_loop =
        |stmt: &Stmt| plain(stmt) || matches!(&stmt.kind, StmtKind::Scope(inner) if any_stmt(inner, plain));
    let Some(at) = body.iter().position(holds_loop).filter(|_| more > 0) else {
        body.splice(0..0, private);
        return;
    };
    let mut outside = &usage::mentioned(&body[..at]) | &usage::mentioned(&body[at + 1..]);
    if let Some(inner) = edit::as_loop(&body[at]) {
        outside.insert(inner.var);
        body[at].for_each_expr(&mut |bound| usage::add_vars(bound, &mut outside));
    }
    let (here, deeper) = part_declarations(private, outside);
    match &mut body[at].kind {
        StmtKind::Loop(inner) => {
            inner.mode = LoopMode::Directive(Box::new(directive.clone()));
            govern(&mut inner.body, more - 1, directive, deeper);
        }
        StmtKind::Scope(inner) => govern(inner, more, directive, deeper),
        _ => unreachable!("the statement holds a loop"),
    }
    body.splice(0..0, here);
}

/// The declarations that `needed` depends on, and the others.
fn part_declarations(declarations: Block, mut needed: Vars) -> (Block, Block) {
    let (mut wanted, mut others) = (Block::new(), Block::new());
    for stmt in declarations.into_iter().rev() {
        if usage::declared(std::slice::from_ref(&stmt)).is_disjoint(&needed) {
            others.insert(0, stmt);
        } else {
            usage::add_own_reads(&stmt, &mut needed);
            wanted.insert(0, stmt);
        }
    }
    (wanted, others)
}

/// Gives each loop a variable of its own. The user's gets the value that the loop would have left in it.
pub fn own_variables(function: &mut Function, block: &mut Block) {
    edit::expand(block, &mut |mut stmt| {
        let span = stmt.span;
        let Some(counted) = edit::as_loop_mut(&mut stmt) else { return vec![stmt] };
        let (outer, own) = (counted.var, edit::twin(function, counted.var));
        counted.var = own;
        if usage::addressed(&counted.body).contains(&outer) {
            let copy = edit::twin(function, outer);
            edit::rename_one(&mut counted.body, outer, copy);
            counted.body.insert(0, Stmt::declare(copy, Some(function.read(own)), span));
        } else {
            edit::rename_one(&mut counted.body, outer, own);
        }
        let is_last = |it: &Reduction| it.op == ReductionOp::Last && it.place.as_var() == Some(outer);
        let is_private = edit::directive_mut(counted).is_some_and(|directive| {
            let is_wanted = directive.reductions.iter().any(is_last);
            directive.reductions.retain(|reduction| !is_last(reduction));
            !is_wanted && directive.order != LoopOrder::Seq
        });
        if is_private {
            return vec![stmt];
        }
        let mut before = Block::new();
        for bound in [&mut counted.start, &mut counted.limit, &mut counted.step] {
            if bound.mentions(outer) {
                *bound = edit::bind(function, &mut before, "", bound.clone(), span);
            }
        }
        let past_end = counted.value_at(counted.trips().max(Expr::i64(0)));
        before.push(Stmt::assign(function.read(outer), past_end, span));
        let inside = usage::labels(&counted.body);
        let note = Stmt::assign(function.read(outer), function.read(own), span);
        note_exits(&mut counted.body, &|label| !inside.contains(&label), true, &note);
        before.push(stmt);
        before
    });
}

pub fn note_exits(block: &mut Block, is_outside: &impl Fn(Label) -> bool, owns_break: bool, note: &Stmt) {
    for mut stmt in std::mem::take(block) {
        let is_loop = matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. });
        stmt.blocks_mut().for_each(|inner| note_exits(inner, is_outside, owns_break && !is_loop, note));
        match stmt.kind {
            StmtKind::Break if owns_break => block.push(note.clone()),
            StmtKind::Goto(label) if is_outside(label) => block.push(note.clone()),
            _ => {}
        }
        block.push(stmt);
    }
}

/// Undoes the normal form, for the verifier and the printers.
pub fn declare_variables(block: &mut Block) {
    edit::expand(block, &mut |stmt| match edit::as_loop(&stmt) {
        Some(counted) => vec![Stmt::declare(counted.var, None, stmt.span), stmt],
        None => vec![stmt],
    });
}

/// The loop that is the whole body of `outer`, if its bounds do not depend on `varying`.
pub fn tight_inner<'a>(outer: &'a Loop, varying: &Vars) -> Option<&'a Loop> {
    let [only] = &outer.body[..] else { return None };
    let inner = edit::as_loop(only)?;
    [&inner.start, &inner.limit, &inner.step].iter().all(|bound| !usage::mentions_any(bound, varying)).then_some(inner)
}

/// `head` and the independent loops directly inside it that make a rectangle with it, and have no level of their own.
pub fn rectangle(head: &Loop) -> Vec<&Loop> {
    let mut varying = usage::varying(&head.body);
    varying.insert(head.var);
    let reductions = |counted: &Loop| -> Option<Vec<_>> {
        Some(counted.directive()?.reductions.iter().map(|it| (it.op, it.place.clone())).collect())
    };
    let outer_reductions = reductions(head).unwrap_or_default();
    let joins = |inner: &&Loop| {
        inner.directive().is_some_and(|it| it.order == LoopOrder::Independent && it.levels.is_empty())
            && reductions(inner).into_iter().flatten().all(|reduction| outer_reductions.contains(&reduction))
    };
    std::iter::successors(Some(head), |outer| tight_inner(outer, &varying).filter(joins)).collect()
}

/// Of a [`rectangle`], or of its outer loops.
pub fn iterations(band: &[&Loop]) -> Expr {
    edit::product(band.iter().map(|counted| counted.trips().max(Expr::i64(0))))
}

/// Moves a declaration that stands between two loops into the inner one, if each iteration can make it anew.
pub fn tighten(block: &mut [Stmt]) {
    walk_stmts_mut(block, &mut |stmt| {
        let Some(outer) = edit::as_loop_mut(stmt).filter(|outer| outer.directive().is_some()) else { return };
        let Some((last, before)) = outer.body.split_last() else { return };
        let Some(wanted) = edit::directive_of(last).filter(|inner| inner.levels.is_empty()) else { return };
        let inner = std::slice::from_ref(last);
        let mut pinned = usage::assigned(inner);
        last.for_each_expr(&mut |bound| usage::add_vars(bound, &mut pinned));
        let changing = usage::assigned(inner);
        let can_sink = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Declare { var, value: Some(value) } => {
                !pinned.contains(var) && crate::memory::is_fixed(value, &changing) && !is_costly(value)
            }
            _ => false,
        };
        if wanted.order == LoopOrder::Independent && before.iter().all(can_sink) {
            let sunk: Block = outer.body.drain(..outer.body.len() - 1).collect();
            let inner = edit::as_loop_mut(&mut outer.body[0]).expect("the last statement is a loop");
            inner.body.splice(0..0, sunk);
        }
    });
}

pub fn is_costly(value: &Expr) -> bool {
    value.any(|node| matches!(node.kind, ExprKind::Math(..) | ExprKind::Binary(BinaryOp::Div, _)))
}
