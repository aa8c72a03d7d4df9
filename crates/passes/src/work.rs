//! Roughly, how many instructions a CPU spends on a block.

use gangway_ir::*;

use crate::builder::Builder;

/// What a loop is taken to run if the host cannot tell, and a routine that was too large to inline.
const GUESSED_TRIPS: i64 = 8;
const GUESSED_CALL: i64 = 1 << 10;

fn of_node(node: &Expr) -> i64 {
    match &node.kind {
        ExprKind::Math(..) => 32,
        ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _) => 8,
        ExprKind::Access(_) => 1,
        ExprKind::Binary(..) if !node.ty.is_int() => 1,
        _ => 0,
    }
}

/// Counts each expression once, whichever loops it is in.
pub fn of_one_pass(block: &[Stmt]) -> i64 {
    let mut total = 0;
    walk_exprs(block, &mut |node| total += of_node(node));
    total
}

/// For the host: with its loops and calls.
pub fn estimate(builder: &Builder, block: &[Stmt]) -> Expr {
    // The constants are summed apart, which keeps the launcher short.
    let (mut fixed, mut varying) = (0, Expr::i64(0));
    for stmt in block {
        stmt.for_each_expr(&mut |expr| expr.walk(&mut |node| fixed += of_node(node)));
        if matches!(stmt.kind, StmtKind::Call { .. }) {
            fixed += GUESSED_CALL;
        }
        let once = stmt.blocks().fold(Expr::i64(0), |sum, inner| sum + estimate(builder, inner));
        let inside = passes(builder, stmt) * once;
        match inside.as_int() {
            Some(known) => fixed += known,
            None => varying = varying + inside,
        }
    }
    varying + Expr::i64(fixed)
}

/// How often the statement runs its blocks.
fn passes(builder: &Builder, stmt: &Stmt) -> Expr {
    let guess = Expr::i64(GUESSED_TRIPS);
    match &stmt.kind {
        StmtKind::Loop(counted) => builder.estimate(&counted.trips().max(Expr::i64(0))).unwrap_or(guess),
        StmtKind::While { .. } => guess,
        _ => Expr::i64(1),
    }
}
