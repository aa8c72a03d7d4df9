//! Keeps a gang's private scalars private, where a construct is cut into kernels.
//!
//! A scalar that passes between kernels has one place in memory. All gangs may run a sequential loop around parallel ones, as
//! when only the device knows its condition, and each must then change a copy of its own.

use gangway_ir::*;

use crate::edit;
use crate::usage::{self, Vars};

/// `cut` is the host code of a `parallel` construct, in which each `Scope` stands for a kernel.
pub fn give_own_copies(function: &mut Function, cut: &mut Block) {
    let (private, mut copied) = (usage::declared(cut), Vars::new());
    copy_in(function, cut, &private, &mut copied);
    // The copy reads it, even if the program first writes it.
    walk_stmts_mut(cut, &mut |stmt| {
        if let StmtKind::Declare { var, value: value @ None } = &mut stmt.kind
            && copied.contains(var)
            && !matches!(function.vars[*var].ty, Type::Record(_))
        {
            *value = Some(Expr::number(0, &function.vars[*var].ty));
        }
    });
}

fn copy_in(function: &mut Function, cut: &mut Block, private: &Vars, copied: &mut Vars) {
    for mut stmt in std::mem::take(cut) {
        let span = stmt.span;
        if let StmtKind::Scope(kernel) = &mut stmt.kind {
            let mut before = Block::new();
            for var in &changed_by_every_gang(kernel) & private {
                // A late gang must not start from what an early one has left.
                let start = edit::bind(function, &mut before, "", function.read(var), span);
                let own = edit::twin(function, var);
                edit::rename_one(kernel, var, own);
                kernel.insert(0, Stmt::declare(own, Some(start), span));
                kernel.push(Stmt::assign(function.read(var), function.read(own), span));
                copied.insert(var);
            }
            cut.extend((!before.is_empty()).then(|| edit::stmt(StmtKind::Scope(before), span)));
        } else {
            stmt.blocks_mut().for_each(|inner| copy_in(function, inner, private, copied));
        }
        cut.push(stmt);
    }
}

/// What the kernel assigns around its stated parallel loops, and does not declare.
fn changed_by_every_gang(kernel: &[Stmt]) -> Vars {
    let is_stated = |stmt: &Stmt| edit::directive_of(stmt).is_some_and(|it| !it.is_implied);
    let mut around: Block = kernel.iter().filter(|stmt| edit::directive_of(stmt).is_none()).cloned().collect();
    if !any_stmt(&around, is_stated) {
        return Vars::new();
    }
    edit::expand(&mut around, &mut |stmt| if is_stated(&stmt) { Block::new() } else { vec![stmt] });
    &usage::assigned(&around) - &usage::declared(kernel)
}
