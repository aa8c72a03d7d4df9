//! What differs between independent iterations that one thread runs together, and what is done once for them all.

use gangway_ir::*;

use crate::edit;
use crate::usage::{self, Vars};

/// Whether one such statement serves all the iterations, with their copies inside it, given the variables that differ.
pub type IsCommon = fn(&Stmt, &Vars) -> bool;

/// The variables whose values may differ between iterations that differ in `index` alone.
pub fn differing(body: &[Stmt], index: VarId, is_common: IsCommon) -> Vars {
    let mut vars = &usage::arrays(body) | &Vars::from([index]);
    walk_stmts(body, &mut |stmt| vars.extend(stmt.assigned_var().filter(|_| edit::as_loop(stmt).is_none())));
    mark_differing(body, &mut vars, is_common);
    vars
}

fn mark_differing(block: &[Stmt], vars: &mut Vars, is_common: IsCommon) {
    for stmt in block {
        if is_common(stmt, vars) {
            stmt.blocks().for_each(|inner| mark_differing(inner, vars, is_common));
        } else {
            vars.append(&mut usage::declared(std::slice::from_ref(stmt)));
        }
    }
}

/// Whether the statement itself, without its blocks, has the same operands and results in all the iterations.
pub fn is_uniform(stmt: &Stmt, differing: &Vars) -> bool {
    let mut is_same = match &stmt.kind {
        StmtKind::Declare { var, value } => value.is_some() && !differing.contains(var),
        _ => true,
    };
    stmt.for_each_expr(&mut |expr| is_same &= !usage::mentions_any(expr, differing));
    is_same
}
