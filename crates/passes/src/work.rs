//! Roughly, how many instructions a CPU spends on a block.

use gangway_ir::*;

use crate::builder::Builder;
use crate::edit;

/// What a loop is taken to run if the host cannot tell, and a routine that was too large to inline.
const GUESSED_TRIPS: i64 = 8;
const GUESSED_CALL: i64 = 1 << 10;

/// Counts each expression once, whichever loops it is in.
pub fn of_one_pass(block: &[Stmt]) -> i64 {
    let mut total = 0;
    walk_exprs(block, &mut |node| {
        total += match &node.kind {
            ExprKind::Math(..) => 32,
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _) => 8,
            ExprKind::Access(_) => 1,
            ExprKind::Binary(..) if !node.ty.is_int() => 1,
            _ => 0,
        }
    });
    total
}

/// For the host: with its loops and calls.
pub fn estimate(builder: &Builder, block: &[Stmt]) -> Expr {
    let of_stmt = |stmt: &Stmt| {
        let own = of_one_pass(std::slice::from_ref(stmt)) - stmt.blocks().map(|inner| of_one_pass(inner)).sum::<i64>();
        let trips = edit::as_loop(stmt).and_then(|counted| builder.estimate(&counted.trips().max(Expr::i64(0))));
        let (passes, call) = match stmt.kind {
            StmtKind::Loop(_) | StmtKind::While { .. } => (trips.unwrap_or(Expr::i64(GUESSED_TRIPS)), 0),
            StmtKind::Call { .. } => (Expr::i64(1), GUESSED_CALL),
            _ => (Expr::i64(1), 0),
        };
        (
            own + call,
            passes * stmt.blocks().map(|inner| estimate(builder, inner)).fold(Expr::i64(0), std::ops::Add::add),
        )
    };
    // The constants are summed apart, which keeps the launcher short.
    let (mut fixed, mut varying) = (0, Expr::i64(0));
    for (own, inner) in block.iter().map(of_stmt) {
        fixed += own + inner.as_int().unwrap_or(0);
        if inner.as_int().is_none() {
            varying = varying + inner;
        }
    }
    varying + Expr::i64(fixed)
}
