//! Gives each iteration its own copy of a scalar that carries nothing into it or out of it.

use gangway_ir::*;

use crate::edit;
use crate::liveness;
use crate::usage::{self, Vars};

/// `kept` matter after the block. Others may see `shared`, which stay as they are.
pub fn localize_scalars(function: &mut Function, block: &mut Block, kept: &Vars, shared: &Vars) {
    let pinned = shared | &usage::addressed(block);
    liveness::sweep(block, kept, &mut |stmt, live_after| {
        let mut in_head = Vars::new();
        if let Some(directive) = edit::directive_of(stmt) {
            directive.reductions.iter().for_each(|reduction| usage::add_vars(&reduction.place, &mut in_head));
        }
        let span = stmt.span;
        if let Some(counted) = edit::as_loop_mut(stmt)
            && usage::jump_targets(&counted.body).is_subset(&usage::labels(&counted.body))
        {
            let exposed = liveness::exposed(&counted.body);
            for var in usage::assigned_outer(&counted.body) {
                if ![&exposed, live_after, &pinned, &in_head].iter().any(|vars| vars.contains(&var)) {
                    make_local(function, &mut counted.body, var, None, span);
                }
            }
        }
        true
    });
}

/// Declares a twin of `var` at the start of `body`, and uses that there.
pub fn make_local(function: &mut Function, body: &mut Block, var: VarId, value: Option<Expr>, span: Span) -> VarId {
    let local = edit::twin(function, var);
    edit::rename_one(body, var, local);
    body.insert(0, Stmt::declare(local, value, span));
    local
}

/// A scalar whose address goes to a routine may be a temporary too. If one parallel loop holds all its uses, each
/// iteration gets a copy.
pub fn localize_addressed(function: &mut Function, block: &mut Block, private: &Vars) {
    let mut atomic = Vars::new();
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Atomic { place, .. } = &stmt.kind {
            atomic.extend(place.root_var());
        }
    });
    for var in &(&usage::addressed(block) & private) - &atomic {
        if let Some((body, span)) = innermost_holder(block, var) {
            let value = function.read(var);
            make_local(function, body, var, Some(value), span);
        }
    }
}

fn innermost_holder(block: &mut [Stmt], var: VarId) -> Option<(&mut Block, Span)> {
    let mut users = block.iter_mut().filter(|stmt| usage::mentioned(std::slice::from_ref(stmt)).contains(&var));
    let (stmt, None) = (users.next()?, users.next()) else { return None };
    let span = stmt.span;
    let counted = edit::as_loop_mut(stmt).filter(|counted| !usage::declared(&counted.body).contains(&var))?;
    let directive = counted.directive()?;
    if directive.order != LoopOrder::Independent || directive.reductions.iter().any(|it| it.place.mentions(var)) {
        None
    } else if innermost_holder(&mut counted.body, var).is_some() {
        innermost_holder(&mut counted.body, var)
    } else {
        Some((&mut counted.body, span))
    }
}

/// Makes an array of one element of each variable whose address is taken. Those of `inputs` start with their value.
pub fn store_addressed(function: &mut Function, block: &mut Block, inputs: &Vars) {
    let declared = usage::declared(block);
    for var in usage::addressed(block) {
        let Var { name, ty, span } = function.vars[var].clone();
        let pointer = function.add_var(name, ty.pointer_to(), span);
        let (old, cell) = (function.read(var), function.read(pointer).deref(span));
        if !declared.contains(&var) && !inputs.contains(&var) {
            continue;
        }
        move_to_memory(function, block, var, &cell);
        let create = |value: Option<Expr>, span| {
            let first = value.map(|value| Stmt::assign(cell.clone(), value, span));
            [Stmt::allocate(pointer, Expr::i64(1), span)].into_iter().chain(first).collect::<Block>()
        };
        edit::expand(block, &mut |stmt| match stmt.kind {
            StmtKind::Declare { var: found, value } if found == var => create(value, stmt.span),
            _ => vec![stmt],
        });
        if !declared.contains(&var) {
            block.splice(0..0, create(Some(old), span));
        }
    }
}

/// Uses `cell` wherever the block reads or assigns `var`.
pub fn move_to_memory(function: &mut Function, block: &mut Block, var: VarId, cell: &Expr) {
    edit::expand(block, &mut |mut stmt| {
        let names_it = matches!(stmt.kind, StmtKind::Call { .. } | StmtKind::Atomic { .. });
        if !names_it || stmt.assigned_var() != Some(var) {
            return vec![stmt];
        }
        let (result, span) = (edit::twin(function, var), stmt.span);
        stmt.for_each_var_mut(&mut |named| *named = result);
        if let StmtKind::Atomic { value: Some(value), .. } = &mut stmt.kind {
            *value = edit::substituted(value, |found| (found == var).then(|| function.read(result)));
        }
        vec![Stmt::declare(result, None, span), stmt, Stmt::assign(cell.clone(), function.read(result), span)]
    });
    edit::replace(block, &function.read(var), cell);
}
