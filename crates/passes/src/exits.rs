//! Lets the host run a loop around kernels although the device decides when it ends.
//!
//! The condition of each exit is put in a variable, and copied to a second one. If the loop goes to the host, that copy
//! becomes a transfer.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::usage::{self, Vars};
use crate::{edit, split};

/// Returns the copies.
pub fn copy_conditions(function: &mut Function, block: &mut Block) -> Vars {
    let mut copies = Vars::new();
    for stmt in block {
        if edit::directive_of(stmt).is_some() || !split::has_parallel_loop(std::slice::from_ref(stmt)) {
            continue;
        }
        let span = stmt.span;
        stmt.blocks_mut().for_each(|inner| copies.append(&mut copy_conditions(function, inner)));
        let body = match &mut stmt.kind {
            StmtKind::Loop(counted) => &mut counted.body,
            StmtKind::While { condition, body } => {
                let is_over = !std::mem::replace(condition, Expr::bool(true));
                if is_over.as_int() != Some(0) {
                    body.insert(0, Stmt::when(is_over, vec![edit::stmt(StmtKind::Break, span)], span));
                }
                body
            }
            _ => continue,
        };
        for mut stmt in std::mem::take(body) {
            if is_exit(&stmt)
                && let StmtKind::If { condition, .. } = &mut stmt.kind
            {
                let decided = edit::bind(function, body, "", condition.clone(), stmt.span);
                *condition = edit::bind(function, body, "", decided, stmt.span);
                copies.insert(edit::var_of(condition));
            }
            body.push(stmt);
        }
    }
    copies
}

/// `if (...) { ...; break; }`, or the same with `continue`, and no other jump.
pub fn is_exit(stmt: &Stmt) -> bool {
    let StmtKind::If { then, otherwise, .. } = &stmt.kind else { return false };
    let Some((last, before)) = then.split_last() else { return false };
    otherwise.is_empty() && matches!(last.kind, StmtKind::Break | StmtKind::Continue) && !usage::has_jumps(before)
}

/// Turns the copies that the host makes of the device's variables into transfers. `cells` holds those variables.
pub fn fetch_conditions(cut: &mut Block, copies: &Vars, cells: &BTreeMap<VarId, Expr>) {
    for mut stmt in std::mem::take(cut) {
        let span = stmt.span;
        if let StmtKind::Declare { var, value } = &mut stmt.kind
            && copies.contains(var)
            && let Some(address) = value.as_ref().and_then(|value| cells.get(&value.as_var()?))
        {
            let fetch = StmtKind::Fetch { var: *var, address: address.clone() };
            cut.extend([Stmt::declare(*var, None, span), edit::stmt(fetch, span)]);
            continue;
        }
        if !matches!(stmt.kind, StmtKind::Scope(_)) {
            stmt.blocks_mut().for_each(|inner| fetch_conditions(inner, copies, cells));
        }
        cut.push(stmt);
    }
}
