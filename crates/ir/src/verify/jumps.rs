use std::collections::HashSet;

use super::stmt::blaming;
use super::{Check, require};
use crate::*;

/// Checks the labels, `goto`, `break`, `continue` and `return` of a function's body.
pub(super) fn check(body: &[Stmt]) -> Check<'_> {
    Jumps::default().enter(body, &Allowed { labels: HashSet::new(), breaks: false, returns: true })
}

/// The ways out of a statement.
#[derive(Clone, Default)]
struct Allowed {
    labels: HashSet<Label>,
    breaks: bool,
    returns: bool,
}

#[derive(Default)]
struct Jumps {
    defined: HashSet<Label>,
}

impl Jumps {
    /// A block that no `goto` enters from outside.
    fn enter<'a>(&mut self, block: &'a [Stmt], outer: &Allowed) -> Check<'a> {
        let mut allowed = outer.clone();
        gather_labels(block, &mut allowed.labels);
        self.block(block, &allowed)
    }

    fn block<'a>(&mut self, block: &'a [Stmt], allowed: &Allowed) -> Check<'a> {
        block.iter().try_for_each(|stmt| blaming(stmt, self.stmt(stmt, allowed)))
    }

    fn stmt<'a>(&mut self, stmt: &'a Stmt, allowed: &Allowed) -> Check<'a> {
        match &stmt.kind {
            StmtKind::Label(label) => require(self.defined.insert(*label), "the label is defined twice"),
            StmtKind::Goto(label) => require(allowed.labels.contains(label), "the label cannot be reached from here"),
            StmtKind::Break | StmtKind::Continue => require(allowed.breaks, "there is no loop around this"),
            StmtKind::Return(_) => require(allowed.returns, "this leaves a construct"),
            StmtKind::Loop(_) | StmtKind::While { .. } => {
                let in_loop = Allowed { breaks: true, ..allowed.clone() };
                stmt.blocks().try_for_each(|body| self.enter(body, &in_loop))
            }
            StmtKind::Compute(_) | StmtKind::Region(_) | StmtKind::Threaded(_) => {
                stmt.blocks().try_for_each(|body| self.enter(body, &Allowed::default()))
            }
            _ => stmt.blocks().try_for_each(|inner| self.block(inner, allowed)),
        }
    }
}

fn gather_labels(block: &[Stmt], labels: &mut HashSet<Label>) {
    for stmt in block {
        match &stmt.kind {
            StmtKind::Label(label) => labels.extend([*label]),
            StmtKind::If { .. } | StmtKind::Scope(_) => stmt.blocks().for_each(|inner| gather_labels(inner, labels)),
            _ => {}
        }
    }
}
