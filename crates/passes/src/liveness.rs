//! Which variables may still be read, computed backwards over structured code.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::usage::{self, Vars};

/// The variables that the block may read before it assigns them.
pub fn exposed(block: &[Stmt]) -> Vars {
    let mut flow = Flow::new(block);
    let mut live = Vars::new();
    flow.summarize(block, &mut live, &Exits::default());
    live
}

/// Calls `visit` on each statement, last first and outer before inner, with the variables that are live after it.
/// The statement is dropped if `visit` returns false.
pub fn sweep(block: &mut Block, live_at_end: &Vars, visit: &mut impl FnMut(&mut Stmt, &Vars) -> bool) {
    let mut flow = Flow::new(block);
    flow.everything.extend(live_at_end);
    flow.sweep(block, &mut live_at_end.clone(), &Exits::default(), visit);
}

/// What is live where `break` and `continue` lead.
#[derive(Default)]
struct Exits {
    broken: Vars,
    continued: Vars,
}

struct Flow {
    /// What is live at each label that the walk has passed.
    at_label: BTreeMap<Label, Vars>,
    labels: std::collections::BTreeSet<Label>,
    /// Stands for what is live at the target of a backward jump.
    everything: Vars,
}

impl Flow {
    fn new(block: &[Stmt]) -> Self {
        let labels = usage::labels(block);
        let everything = if labels.is_empty() { Vars::new() } else { usage::read(block) };
        Self { at_label: BTreeMap::new(), labels, everything }
    }

    fn at(&self, label: Label) -> Vars {
        let unseen = || if self.labels.contains(&label) { self.everything.clone() } else { Vars::new() };
        self.at_label.get(&label).cloned().unwrap_or_else(unseen)
    }

    fn summarize(&mut self, block: &[Stmt], live: &mut Vars, exits: &Exits) {
        for stmt in block.iter().rev() {
            match &stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    let mut other = live.clone();
                    self.summarize(otherwise, &mut other, exits);
                    self.summarize(then, live, exits);
                    live.append(&mut other);
                }
                StmtKind::Loop(_) | StmtKind::While { .. } => self.enter_loop(stmt, live),
                _ => stmt.blocks().for_each(|inner| self.summarize(inner, live, exits)),
            }
            self.step(stmt, live, exits);
        }
    }

    /// Adds what any iteration may read.
    fn enter_loop(&mut self, stmt: &Stmt, live: &mut Vars) {
        for body in stmt.blocks() {
            let mut inside = exposed(body);
            for label in usage::jump_targets(body).difference(&usage::labels(body)) {
                inside.append(&mut self.at(*label));
            }
            if let StmtKind::Loop(counted) = &stmt.kind {
                inside.remove(&counted.var);
            }
            live.append(&mut inside);
        }
    }

    fn sweep(
        &mut self,
        block: &mut Block,
        live: &mut Vars,
        exits: &Exits,
        visit: &mut impl FnMut(&mut Stmt, &Vars) -> bool,
    ) {
        let mut kept = Vec::with_capacity(block.len());
        while let Some(mut stmt) = block.pop() {
            if !visit(&mut stmt, live) {
                continue;
            }
            match &mut stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    let mut other = live.clone();
                    self.sweep(otherwise, &mut other, exits, visit);
                    self.sweep(then, live, exits, visit);
                    live.append(&mut other);
                }
                StmtKind::Loop(_) | StmtKind::While { .. } => {
                    let broken = live.clone();
                    self.enter_loop(&stmt, live);
                    usage::add_own_reads(&stmt, live);
                    let inner = Exits { broken, continued: live.clone() };
                    stmt.blocks_mut().for_each(|body| self.sweep(body, &mut live.clone(), &inner, visit));
                }
                _ => stmt.blocks_mut().for_each(|inner| self.sweep(inner, live, exits, visit)),
            }
            self.step(&stmt, live, exits);
            kept.push(stmt);
        }
        block.extend(kept.into_iter().rev());
    }

    /// Goes back over the statement's own effect.
    fn step(&mut self, stmt: &Stmt, live: &mut Vars, exits: &Exits) {
        match &stmt.kind {
            StmtKind::Break => live.clone_from(&exits.broken),
            StmtKind::Continue => live.clone_from(&exits.continued),
            StmtKind::Goto(label) => *live = self.at(*label),
            StmtKind::Label(label) => drop(self.at_label.insert(*label, live.clone())),
            StmtKind::Declare { var, .. } | StmtKind::Allocate { var, .. } => drop(live.remove(var)),
            _ => stmt.assigned_var().iter().for_each(|var| _ = live.remove(var)),
        }
        usage::add_own_reads(stmt, live);
    }
}
