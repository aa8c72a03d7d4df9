//! Labels, `goto`, `exit` and `cycle`.

use std::collections::{HashMap, HashSet};

use gangway_ir::{self as ir, Block, Expr, Stmt, StmtKind, VarId, walk_stmts, walk_stmts_mut};

use super::Body;
use crate::names::Var;
use crate::refusals::{Result, invalid};
use crate::syntax::{self, Name, Statement, StatementKind};

#[derive(Default)]
pub struct Flow {
    labels: HashMap<syntax::Label, ir::Label>,
    label_count: u32,
    /// Innermost last.
    constructs: Vec<Construct>,
    /// The variables of the counted loops around.
    pub counters: Vec<VarId>,
    /// The statement functions that are being expanded.
    pub expanding: Vec<Var>,
}

struct Construct {
    name: Option<String>,
    /// How many loops of the IR it is.
    loops: usize,
    /// The label of a `continue` that ends the loop's body.
    terminal: Option<syntax::Label>,
    exit: Option<ir::Label>,
    cycle: Option<ir::Label>,
}

/// Where jumps that a `break` or a `continue` cannot make must land.
pub struct Landings {
    pub exit: Option<Stmt>,
    pub cycle: Option<Stmt>,
}

impl Flow {
    pub fn is_counter(&self, place: &Expr) -> bool {
        place.as_var().is_some_and(|var| self.counters.contains(&var))
    }

    fn label(&mut self, written: syntax::Label) -> ir::Label {
        *self.labels.entry(written).or_insert_with(|| next_label(&mut self.label_count))
    }
}

fn next_label(count: &mut u32) -> ir::Label {
    *count += 1;
    ir::Label(*count)
}

impl Body<'_, '_> {
    pub(super) fn place_label(&mut self, written: syntax::Label) {
        let label = self.flow.label(written);
        self.emit(StmtKind::Label(label));
    }

    pub(super) fn goto(&mut self, written: syntax::Label) {
        let innermost = self.flow.constructs.iter().rfind(|construct| construct.loops > 0);
        let is_cycle = innermost.is_some_and(|construct| construct.terminal == Some(written));
        let jump = if is_cycle { StmtKind::Continue } else { StmtKind::Goto(self.flow.label(written)) };
        self.emit(jump);
    }

    /// Lowers the inside of a construct that `exit` or `cycle` may name.
    pub(super) fn within<T>(
        &mut self,
        statement: &Statement,
        loops: usize,
        lower: impl FnOnce(&mut Self) -> T,
    ) -> (T, Landings) {
        let last = if let StatementKind::Do(repeat) = &statement.kind { repeat.body.last() } else { None };
        let terminal = last.filter(|last| last.kind == StatementKind::Continue).and_then(|last| last.label);
        let name = statement.name.as_ref().map(|name| name.text.clone());
        self.flow.constructs.push(Construct { name, loops, terminal, exit: None, cycle: None });
        let result = lower(self);
        let (exit, cycle) = self.flow.constructs.pop().map(|it| (it.exit, it.cycle)).unwrap_or_default();
        let landing = |label: Option<ir::Label>| label.map(|label| Stmt::new(StmtKind::Label(label), statement.span));
        (result, Landings { exit: landing(exit), cycle: landing(cycle) })
    }

    pub(super) fn exit_or_cycle(&mut self, name: Option<&Name>, is_exit: bool) -> Result<()> {
        let Flow { constructs, label_count, .. } = &mut self.flow;
        let is_meant = |it: &Construct| name.map_or(it.loops > 0, |name| it.name.as_ref() == Some(&name.text));
        let index = constructs.iter().rposition(is_meant);
        let index = index.ok_or_else(|| invalid("this jumps out of a compute construct", self.span))?;
        let is_innermost = constructs[index].loops > 0 && constructs[index + 1..].iter().all(|inner| inner.loops == 0);
        let construct = &mut constructs[index];
        let jump = match (is_exit, is_innermost) {
            (true, true) => StmtKind::Break,
            (false, true) => StmtKind::Continue,
            (true, false) => StmtKind::Goto(*construct.exit.get_or_insert_with(|| next_label(label_count))),
            (false, false) => StmtKind::Goto(*construct.cycle.get_or_insert_with(|| next_label(label_count))),
        };
        self.emit(jump);
        Ok(())
    }

    /// Refuses jumps that cannot land, and drops the labels that none lands on.
    pub(super) fn check_jumps(&mut self, body: &mut Block) {
        let mut strays = Vec::new();
        find_strays(body, &HashSet::new(), &mut strays);
        let refusals =
            strays.into_iter().map(|span| *invalid("this jumps out of a compute construct, or into a loop", span));
        self.errors.extend(refusals);
        let mut used = HashSet::new();
        walk_stmts(body, &mut |stmt| {
            used.extend(if let StmtKind::Goto(label) = stmt.kind { Some(label) } else { None })
        });
        let prune = |block: &mut Block| {
            block.retain(|stmt| !matches!(stmt.kind, StmtKind::Label(label) if !used.contains(&label)))
        };
        prune(body);
        walk_stmts_mut(body, &mut |stmt| stmt.blocks_mut().for_each(prune));
    }
}

/// Those that a jump in `block` can reach there: all but the ones inside its loops.
fn labels_in(block: &[Stmt], labels: &mut HashSet<ir::Label>) {
    for stmt in block {
        match stmt.kind {
            StmtKind::Label(label) => labels.extend([label]),
            StmtKind::If { .. } | StmtKind::Scope(_) => stmt.blocks().for_each(|inner| labels_in(inner, labels)),
            _ => {}
        }
    }
}

/// The jumps whose label is neither in the block nor among `outer`.
fn find_strays(block: &[Stmt], outer: &HashSet<ir::Label>, strays: &mut Vec<ir::Span>) {
    let mut reachable = outer.clone();
    labels_in(block, &mut reachable);
    for stmt in block {
        match stmt.kind {
            StmtKind::Goto(label) if !reachable.contains(&label) => strays.push(stmt.span),
            _ => stmt.blocks().for_each(|inner| find_strays(inner, &reachable, strays)),
        }
    }
}

/// A statement that ends early the loop whose body this is, or one of the `inner` loops that are collapsed with it.
pub fn early_exit(body: &[Stmt], inner: u32) -> Option<ir::Span> {
    fn find_break(block: &[Stmt], inner: u32) -> Option<ir::Span> {
        block.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Break => Some(stmt.span),
            StmtKind::Loop(counted) if inner > 0 => early_exit(&counted.body, inner - 1),
            StmtKind::Loop(_) | StmtKind::While { .. } => None,
            _ => stmt.blocks().find_map(|block| find_break(block, inner)),
        })
    }
    let mut exits = Vec::new();
    find_strays(body, &HashSet::new(), &mut exits);
    walk_stmts(body, &mut |stmt| exits.extend(matches!(stmt.kind, StmtKind::Return(_)).then_some(stmt.span)));
    find_break(body, inner).or(exits.first().copied())
}
