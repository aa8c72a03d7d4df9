//! Names the values that a region's host code works out again and again. Left to gcc, they take most of a build's time.

use gangway_ir::*;

use crate::context::Context;
use crate::usage::{self, Vars};
use crate::{edit, memory};

/// `changing` are the user's scalars that the region's kernels may store in.
pub fn name_common_values(cx: &mut Context, body: &mut Block, changing: &Vars, span: Span) {
    if !usage::labels(body).is_empty() {
        return;
    }
    let assigned = &(&usage::assigned(body) | &usage::addressed(body)) | changing;
    let mut copies = Block::new();
    for var in &usage::free(body) - &assigned {
        // Each use of one of these is a load.
        if cx.capture(var).is_some_and(|it| it.passing == Passing::Address) && cx.read(var).ty.is_int() {
            let copy = edit::twin(cx.function, var);
            edit::rename_one(body, var, copy);
            copies.push(Stmt::declare(copy, Some(cx.read(var)), span));
        }
    }
    name_extremes(cx.function, body, &assigned, &mut Vec::new());
    body.splice(0..0, copies);
}

/// `known` are the minima and maxima in scope, with their variables.
fn name_extremes(function: &mut Function, block: &mut Block, assigned: &Vars, known: &mut Vec<(Expr, Expr)>) {
    let outer = known.len();
    for mut stmt in std::mem::take(block) {
        let span = stmt.span;
        let mut name = |node: &mut Expr| {
            if !matches!(node.kind, ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, _)) || !is_safe(node, assigned) {
                return;
            }
            if !known.iter().any(|(value, _)| value == node) {
                known.push((node.clone(), edit::bind(function, block, "", node.clone(), span)));
            }
            known.iter().for_each(|(value, named)| edit::replace_node(node, value, named));
        };
        stmt.for_each_expr_mut(&mut |expr| expr.rewrite(&mut name));
        stmt.blocks_mut().for_each(|inner| name_extremes(function, inner, assigned, known));
        block.push(stmt);
    }
    known.truncate(outer);
}

/// Whether it may be evaluated early, even if the code would not have evaluated it at all.
fn is_safe(value: &Expr, assigned: &Vars) -> bool {
    let has_effect = |node: &Expr| match &node.kind {
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, parts) => parts[1].as_int().is_none_or(|divisor| divisor <= 0),
        kind => *kind == ExprKind::Builtin(Builtin::TurnsBack) || node.ty == Type::F32 || node.ty == Type::F64,
    };
    memory::is_fixed(value, assigned) && !value.any(has_effect)
}
