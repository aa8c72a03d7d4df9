//! Makes the threads of a gang or a worker act as one outside the loops that they share.
//!
//! All of them compute every scalar, so they take the same branches. One of them stores, and barriers keep the others
//! from reading too early or too late.

use std::collections::BTreeSet;

use gangway_ir::*;

use crate::accumulate::is_leader;
use crate::gpu::Gpu;
use crate::memory::{self, Footprint, Reference};
use crate::{edit, usage};

/// An array of the team's own, or with `None` all other memory.
type Area = Option<VarId>;

/// What has been touched since the last barrier.
#[derive(Clone, Default)]
pub struct Pending {
    read: BTreeSet<Area>,
    written: BTreeSet<Area>,
    /// A jump may have come from anywhere.
    is_unknown: bool,
}

impl Pending {
    fn add(&mut self, other: &Self) {
        self.read.extend(&other.read);
        self.written.extend(&other.written);
        self.is_unknown |= other.is_unknown;
    }

    fn conflicts_with(&self, next: &Self) -> bool {
        self.is_unknown && !(next.read.is_empty() && next.written.is_empty())
            || !self.written.is_disjoint(&next.read)
            || !self.written.is_disjoint(&next.written)
            || !self.read.is_disjoint(&next.written)
    }
}

fn is_shared_loop(stmt: &Stmt) -> bool {
    edit::directive_of(stmt).is_some_and(|directive| !directive.levels.is_empty())
}

/// Every thread of the team must come to such a statement.
fn needs_whole_team(stmt: &Stmt) -> bool {
    any_stmt(std::slice::from_ref(stmt), |stmt| is_shared_loop(stmt) || matches!(stmt.kind, StmtKind::Collective(_)))
}

impl Gpu<'_, '_> {
    /// Lowers code that `team` runs. `None` is one thread.
    pub fn lockstep(&mut self, block: Block, team: Option<Team>, pending: &mut Pending) -> Block {
        let mut code = Block::new();
        let mut statements = block.into_iter().peekable();
        while let Some(mut stmt) = statements.next() {
            let span = stmt.span;
            if is_shared_loop(&stmt) {
                let touched = self.touched(&Footprint::of(std::slice::from_ref(&stmt)));
                self.wait_for(&touched, team, pending, &mut code, span);
                let StmtKind::Loop(head) = stmt.kind else { unreachable!("only a loop is shared") };
                code.append(&mut self.share(*head, span, team, pending));
                pending.add(&touched);
                continue;
            } else if team.is_some() && self.is_for_leader(&stmt) {
                let mut group = vec![stmt];
                group.extend(std::iter::from_fn(|| statements.next_if(|next| self.is_for_leader(next))));
                self.wait_for(&self.touched(&Footprint::of(&group)), team, pending, &mut code, span);
                code.append(&mut self.by_leader(group, team, span));
                continue;
            }
            if team.is_some() {
                test_inside(&mut stmt);
            }
            self.wait_for(&self.touched(&Footprint::of_head(&stmt)), team, pending, &mut code, span);
            match &mut stmt.kind {
                StmtKind::Allocate { var, .. } => drop(self.builder.owners.insert(*var, team)),
                StmtKind::Label(_) => pending.is_unknown = true,
                StmtKind::Loop(counted) if counted.mode != LoopMode::Rolled => counted.mode = LoopMode::Plain,
                _ => {}
            }
            if team.is_some() && matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. }) {
                let whole = self.touched(&Footprint::of(std::slice::from_ref(&stmt)));
                if whole.written.is_empty() {
                    self.wait_for(&whole, team, pending, &mut code, span);
                }
                pending.add(&whole);
            }
            let before = pending.clone();
            for inner in stmt.blocks_mut() {
                let mut own = before.clone();
                *inner = self.lockstep(std::mem::take(inner), team, &mut own);
                pending.add(&own);
            }
            code.push(stmt);
        }
        code
    }

    /// What one iteration of a parallel loop leaves pending for the next. They share only the team's own arrays.
    pub fn between_iterations(&mut self, body: &[Stmt]) -> Pending {
        let mut pending = self.touched(&Footprint::of(body));
        if self.arrays.is_disjoint(&self.escaping) {
            pending.read.remove(&None);
            pending.written.remove(&None);
        }
        pending
    }

    fn is_own(&self, reference: &Reference) -> bool {
        reference.root_var().is_some_and(|root| self.builder.owners.get(&root) == Some(&None))
    }

    fn touched(&self, footprint: &Footprint) -> Pending {
        let mut touched = Pending::default();
        for reference in footprint.references.iter().filter(|it| !self.is_own(it)) {
            let area = reference.root_var().filter(|root| self.arrays.contains(root) && !self.escaping.contains(root));
            if reference.writes() { &mut touched.written } else { &mut touched.read }.insert(area);
        }
        if footprint.has_calls {
            touched.written.insert(None);
        }
        touched
    }

    fn wait_for(&self, next: &Pending, team: Option<Team>, pending: &mut Pending, code: &mut Block, span: Span) {
        if let Some(team) = team.filter(|_| pending.conflicts_with(next)) {
            code.push(edit::stmt(StmtKind::Collective(Collective::Barrier(team)), span));
            *pending = Pending::default();
        }
        pending.add(next);
    }

    fn is_for_leader(&self, stmt: &Stmt) -> bool {
        let whole = std::slice::from_ref(stmt);
        let acts = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Assign { .. } => {
                Footprint::of_head(stmt).references.iter().any(|it| it.writes() && !self.is_own(it))
            }
            _ => stmt.blocks().next().is_none() && memory::has_effects(std::slice::from_ref(stmt)),
        };
        any_stmt(whole, acts) && !needs_whole_team(stmt) && !usage::has_jumps(whole)
    }

    fn by_leader(&mut self, group: Block, team: Option<Team>, span: Span) -> Block {
        let results = usage::assigned_outer(&group);
        let group = self.lockstep(group, None, &mut Pending::default());
        let tell = |(var, team)| {
            edit::stmt(
                StmtKind::Collective(Collective::Broadcast { team, var, is_source: is_leader(Some(team)) }),
                span,
            )
        };
        let told = results.into_iter().filter_map(|var| Some((var, team?))).map(tell);
        [Stmt::when(is_leader(team), group, span)].into_iter().chain(told).collect()
    }
}

/// A test that reads memory may need a barrier before it in every round.
fn test_inside(stmt: &mut Stmt) {
    if let StmtKind::While { condition, body } = &mut stmt.kind
        && memory::loads(condition)
    {
        let is_done = !std::mem::replace(condition, Expr::bool(true));
        body.insert(0, Stmt::when(is_done, vec![edit::stmt(StmtKind::Break, stmt.span)], stmt.span));
    }
}
