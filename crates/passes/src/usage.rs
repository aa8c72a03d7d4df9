//! Which variables and labels a piece of code declares, reads, assigns and jumps to.

use std::collections::BTreeSet;

use gangway_ir::*;

use crate::edit;

pub type Vars = BTreeSet<VarId>;

/// Inside the passes a loop declares its own variable: see [`crate::nests`].
pub fn declared(block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk_stmts(block, &mut |stmt| match &stmt.kind {
        StmtKind::Declare { var, .. } | StmtKind::Allocate { var, .. } => vars.extend([*var]),
        StmtKind::Loop(counted) => vars.extend([counted.var]),
        _ => {}
    });
    vars
}

pub fn arrays(block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Allocate { var, .. } = stmt.kind {
            vars.insert(var);
        }
    });
    vars
}

pub fn assigned(block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk_stmts(block, &mut |stmt| {
        vars.extend(stmt.assigned_var());
        if let StmtKind::Atomic { place, value: Some(_), .. } = &stmt.kind {
            vars.extend(place.root_var());
        }
    });
    vars
}

/// What the block assigns, but does not declare.
pub fn assigned_outer(block: &[Stmt]) -> Vars {
    &assigned(block) - &declared(block)
}

/// The variables whose values may differ from one point of the block to another.
pub fn varying(block: &[Stmt]) -> Vars {
    &assigned(block) | &declared(block)
}

pub fn add_vars(expr: &Expr, vars: &mut Vars) {
    expr.walk(&mut |node| vars.extend(node.as_var()));
}

pub fn mentioned(block: &[Stmt]) -> Vars {
    let mut vars = assigned(block);
    walk_exprs(block, &mut |node| vars.extend(node.as_var()));
    vars
}

pub fn free(block: &[Stmt]) -> Vars {
    &mentioned(block) - &declared(block)
}

pub fn mentions_any(expr: &Expr, vars: &Vars) -> bool {
    expr.any(|node| node.as_var().is_some_and(|var| vars.contains(&var)))
}

/// What the statement itself reads. Assigning a member keeps the rest of the record, and so reads it.
pub fn add_own_reads(stmt: &Stmt, vars: &mut Vars) {
    match &stmt.kind {
        StmtKind::Assign { place, value } if place.as_var().is_some() => add_vars(value, vars),
        StmtKind::Atomic { place, old, value } => {
            let mut own = Vars::new();
            value.iter().for_each(|value| add_vars(value, &mut own));
            own.remove(old);
            add_vars(place, &mut own);
            vars.append(&mut own);
        }
        _ => stmt.for_each_expr(&mut |expr| add_vars(expr, vars)),
    }
}

pub fn read(block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk_stmts(block, &mut |stmt| add_own_reads(stmt, &mut vars));
    vars
}

/// The variables that must live in memory: those whose address is taken, or that are used atomically.
pub fn addressed(block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk_exprs(block, &mut |node| {
        if let ExprKind::AddressOf(place) = &node.kind {
            vars.extend(place.root_var());
        }
    });
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Atomic { place, .. } = &stmt.kind {
            vars.extend(place.root_var());
        }
    });
    vars
}

/// The loop's variable, and what its body works out from that. An inner loop's variable counts by where it starts.
pub fn following(counted: &Loop) -> Vars {
    let mut vars = Vars::from([counted.var]);
    loop {
        let known = vars.len();
        walk_stmts(&counted.body, &mut |stmt| {
            let (var, value) = match &stmt.kind {
                StmtKind::Loop(inner) => (Some(inner.var), Some(&inner.start)),
                StmtKind::Declare { var, value } => (Some(*var), value.as_ref()),
                StmtKind::Assign { place, value } => (place.root_var(), Some(value)),
                StmtKind::Atomic { .. } | StmtKind::Call { .. } => return vars.extend(stmt.assigned_var()),
                _ => return,
            };
            vars.extend(var.filter(|_| value.is_some_and(|value| mentions_any(value, &vars))));
        });
        if vars.len() == known {
            return vars;
        }
    }
}

/// Those of all loops.
pub fn reductions(block: &[Stmt]) -> Vec<&Reduction> {
    let mut all = Vec::new();
    walk_stmts(block, &mut |stmt| all.extend(edit::directive_of(stmt).into_iter().flat_map(|it| &it.reductions)));
    all
}

pub fn labels(block: &[Stmt]) -> BTreeSet<Label> {
    let mut labels = BTreeSet::new();
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Label(label) = stmt.kind {
            labels.insert(label);
        }
    });
    labels
}

pub fn jump_targets(block: &[Stmt]) -> BTreeSet<Label> {
    let mut targets = BTreeSet::new();
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Goto(label) = stmt.kind {
            targets.insert(label);
        }
    });
    targets
}

/// The first `break` or `continue` (as `kind` says) that belongs to the loop around the block.
pub fn own_jump<'a>(block: &'a [Stmt], kind: &StmtKind) -> Option<&'a Stmt> {
    block.iter().find_map(|stmt| match &stmt.kind {
        StmtKind::Loop(_) | StmtKind::While { .. } => None,
        found if found == kind => Some(stmt),
        _ => stmt.blocks().find_map(|inner| own_jump(inner, kind)),
    })
}

/// A statement of a loop's body that ends the loop early.
pub fn early_exit(body: &[Stmt]) -> Option<Span> {
    let inside = labels(body);
    let mut exit = own_jump(body, &StmtKind::Break).map(|stmt| stmt.span);
    walk_stmts(body, &mut |stmt| match &stmt.kind {
        StmtKind::Goto(label) if !inside.contains(label) => exit = exit.or(Some(stmt.span)),
        StmtKind::Return(_) => exit = exit.or(Some(stmt.span)),
        _ => {}
    });
    exit
}

/// Whether control may leave the block other than through its end.
pub fn jumps_out(block: &[Stmt]) -> bool {
    early_exit(block).is_some() || own_jump(block, &StmtKind::Continue).is_some()
}

/// Whether control may enter the block other than at its start, or go round inside it, or leave it early.
pub fn has_jumps(block: &[Stmt]) -> bool {
    jumps_out(block) || !labels(block).is_empty()
}

pub fn nodes(expr: &Expr) -> usize {
    let mut nodes = 0;
    expr.walk(&mut |_| nodes += 1);
    nodes
}

pub fn nodes_in(block: &[Stmt]) -> usize {
    let mut nodes = 0;
    walk_exprs(block, &mut |_| nodes += 1);
    nodes
}
