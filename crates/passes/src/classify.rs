//! Settles for every loop whether its iterations are independent, and what it reduces.
//!
//! Afterwards a loop that has a directive is independent, and assigns no outer variable that it does not reduce.
//! The exception is a loop that the user gave to gangs alone, where each gang keeps its own.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::context::Context;
use crate::dependence::{self, Conflict, Tester};
use crate::errors::{CarriedScalar, ExitFromParallelLoop, SharedScratch};
use crate::idioms::{self, Target};
use crate::memory::{self, Footprint, Reference};
use crate::roots::{self, Roots};
use crate::usage::{self, Vars};
use crate::{edit, liveness, localize, nests, privatize};

/// Each thread gets a copy of an array that is reduced, so only small ones are found without a clause.
const MOST_REDUCED_ELEMENTS: i64 = 256;

pub struct Classifier<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub roots: &'c mut Roots,
    pub kind: ComputeKind,
    /// The whole of each array whose size is known.
    pub sections: BTreeMap<VarId, Section>,
    /// For each loop's variable, the variables and arrays in the loop that nothing reads after it.
    pub dead: &'c BTreeMap<VarId, Vars>,
    /// The scalars that the construct or a loop around this one reduces.
    pub reduced: Vec<Reduction>,
    /// What the host must find true for the loops to be as classified. `None` forbids any condition.
    pub condition: Option<Expr>,
    /// The loops around, without their bodies.
    pub nest: Vec<Loop>,
    /// The loops that the user gave to gangs, but that must run in order.
    pub demoted: &'c mut Vec<Span>,
}

/// Why a loop runs in order.
enum Obstacle {
    Exit(Span),
    Carried(VarId),
    /// The array or object that `do concurrent` cannot make private.
    Scratch(VarId),
    Other(String),
}

/// What it takes to run a loop in parallel.
#[derive(Default)]
struct Needs {
    reductions: Vec<Reduction>,
    /// Scalars of which each iteration gets a copy with the value from before the loop.
    copied: Vars,
    scratch: Vec<(VarId, privatize::Plan)>,
    conditions: Vec<Expr>,
}

impl Classifier<'_, '_> {
    pub fn block(&mut self, block: &mut [Stmt]) {
        for stmt in block {
            let span = stmt.span;
            if let StmtKind::Allocate { var, count, .. } = &stmt.kind {
                self.sections.insert(*var, Section::contiguous(Expr::i64(0), count.clone()));
            }
            match edit::as_loop_mut(stmt) {
                Some(counted) => self.counted_loop(counted, span),
                None => stmt.blocks_mut().for_each(|inner| self.block(inner)),
            }
        }
    }

    fn counted_loop(&mut self, counted: &mut Loop, span: Span) {
        let mut directive = match std::mem::replace(&mut counted.mode, LoopMode::Plain) {
            LoopMode::Directive(directive) => directive,
            _ => Box::new(LoopDirective { is_implied: true, ..LoopDirective::new(LoopOrder::Auto, span) }),
        };
        let outer_reductions = self.reduced.len();
        let stated = directive.reductions.iter().filter(|it| it.count.is_none() && it.op != ReductionOp::Last);
        self.reduced.extend(stated.cloned());
        if directive.order != LoopOrder::Seq {
            let needs = self.needs(counted, &directive, span);
            match needs.or_else(|obstacle| self.interchange(counted, &mut directive, span).ok_or(obstacle)) {
                Ok(needs) => {
                    self.meet(needs, counted, &mut directive, span);
                    counted.mode = LoopMode::Directive(directive);
                }
                Err(obstacle) => self.explain(obstacle, &directive, span),
            }
        }
        let body = std::mem::take(&mut counted.body);
        self.nest.push(counted.clone());
        counted.body = body;
        // No second version is worth making for loops that one lane runs.
        let has_lanes = counted.directive().is_some_and(|it| it.levels.contains(&Level::Vector));
        let condition = if has_lanes { self.condition.take() } else { None };
        self.block(&mut counted.body);
        self.condition = self.condition.take().or(condition);
        self.nest.pop();
        self.reduced.truncate(outer_reductions);
    }

    /// A recurrence around a parallel loop runs better inside it: in one kernel, with each thread's values at hand.
    fn interchange(&mut self, counted: &mut Loop, directive: &mut LoopDirective, span: Span) -> Option<Needs> {
        let varying = &usage::varying(&counted.body) | &Vars::from([counted.var]);
        let is_bare = |it: &LoopDirective| {
            it.order == LoopOrder::Auto && it.levels.is_empty() && it.depth == 1 && it.reductions.is_empty()
        };
        let inner = nests::tight_inner(counted, &varying).filter(|inner| inner.directive().is_none_or(is_bare))?;
        if self.kind != ComputeKind::Kernels
            || !is_bare(directive)
            || !usage::assigned_outer(&counted.body).is_empty()
            || usage::early_exit(&inner.body).is_some()
            || memory::loads(&(counted.trips() * inner.trips()))
        {
            return None;
        }
        let recurrence = Loop { body: inner.body.clone(), ..counted.clone() }.at(span);
        let swapped = Loop { body: vec![recurrence], mode: LoopMode::Plain, ..inner.clone() };
        let needs = self
            .needs(&swapped, directive, span)
            .ok()
            .filter(|needs| needs.reductions.is_empty() && needs.scratch.is_empty())?;
        let [outer, inner] = [counted.var, swapped.var].map(|var| self.cx.words(&self.cx.read(var)));
        self.cx
            .diagnostics
            .remark(span, format!("the loop over `{outer}` moves inside that over `{inner}`, which is parallel"));
        *counted = swapped;
        Some(needs)
    }

    fn is_live_after(&self, counted: &Loop, var: VarId) -> bool {
        !self.dead.get(&counted.var).is_some_and(|dead| dead.contains(&var))
    }

    fn needs(&self, counted: &Loop, directive: &LoopDirective, span: Span) -> Result<Needs, Obstacle> {
        if let Some(exit) = usage::early_exit(&counted.body) {
            return Err(Obstacle::Exit(exit));
        }
        let mut needs = Needs::default();
        self.scalars(counted, directive, &mut needs, span)?;
        match directive.order {
            LoopOrder::Auto => self.memory(counted, directive, &mut needs, span)?,
            _ => self.fixed_places(counted, directive, &mut needs),
        }
        if directive.has_unnamed_locals && directive.order == LoopOrder::Independent {
            self.unnamed_locals(counted, directive, &mut needs)?;
        }
        Ok(needs)
    }

    fn scalars(
        &self,
        counted: &Loop,
        directive: &LoopDirective,
        needs: &mut Needs,
        span: Span,
    ) -> Result<(), Obstacle> {
        let exposed = liveness::exposed(&counted.body);
        let is_promised = directive.order == LoopOrder::Independent;
        for var in usage::assigned_outer(&counted.body) {
            let place = self.cx.read(var);
            let is_live = self.is_live_after(counted, var);
            let inherited = self.reduced.iter().filter(|it| it.place.root_var() == Some(var) && is_promised);
            let reduce = |op| Reduction { op, place: place.clone(), count: None, span };
            if directive.reductions.iter().any(|it| it.place.root_var() == Some(var)) {
                continue;
            } else if let Some(op) = reduction_in(counted, directive, &place) {
                needs.reductions.push(reduce(op));
            } else if inherited.clone().next().is_some() {
                needs.reductions.extend(inherited.cloned());
            } else if !exposed.contains(&var) && is_live {
                needs.reductions.push(reduce(ReductionOp::Last));
            } else if !exposed.contains(&var) {
                needs.copied.insert(var);
            } else if is_promised && directive.levels == [Level::Gang] {
                continue;
            } else if is_promised
                && !is_live
                && (is_set_first(&counted.body, var) || !is_always_carried(&counted.body, var))
            {
                needs.copied.insert(var);
            } else {
                return Err(Obstacle::Carried(var));
            }
        }
        Ok(())
    }

    /// Finds the sums into one place in memory, which would race.
    fn fixed_places(&self, counted: &Loop, directive: &LoopDirective, needs: &mut Needs) {
        let footprint = Footprint::of(&counted.body);
        for write in footprint.references.iter().filter(|it| it.kind == memory::Use::Write) {
            if !is_reduced(write, &directive.reductions) && !is_reduced(write, &needs.reductions) {
                needs.reductions.extend(self.place_reduction(counted, directive, &footprint, write));
            }
        }
    }

    /// Makes private the arrays that are read, and written at places that are the same in different iterations.
    fn unnamed_locals(&self, counted: &Loop, directive: &LoopDirective, needs: &mut Needs) -> Result<(), Obstacle> {
        let footprint = Footprint::of(&counted.body);
        let (own, moving) = (usage::declared(&counted.body), usage::following(counted));
        let is_in_place = |it: &&Reference| {
            it.kind == memory::Use::Write
                && !it.path.subscripts().any(|at| usage::mentions_any(&at.index, &moving))
                && !is_reduced(it, &directive.reductions)
                && !is_reduced(it, &needs.reductions)
        };
        let mut roots: Vars = footprint.references.iter().filter(is_in_place).filter_map(|it| it.root_var()).collect();
        roots.retain(|root| !own.contains(root) && footprint.to(*root).any(|it| !it.writes()));
        let nest: Vec<&Loop> = self.nest.iter().chain([counted]).collect();
        for root in roots {
            let plan = self
                .scratch_plan(&nest, root)
                .filter(|it| self.condition.is_some() || it.condition.as_int() == Some(1));
            // A condition may leave the place to one iteration, as at a boundary.
            if plan.is_none() && footprint.to(root).filter(is_in_place).all(|it| !it.guards.is_empty()) {
                continue;
            }
            let plan = plan.ok_or(Obstacle::Scratch(root))?;
            needs.conditions.extend(Some(plan.condition.clone()).filter(|it| it.as_int() != Some(1)));
            needs.scratch.push((root, plan));
        }
        Ok(())
    }

    /// For the last loop of the nest.
    fn scratch_plan(&self, nest: &[&Loop], root: VarId) -> Option<privatize::Plan> {
        self.sections
            .get(&root)
            .filter(|_| !self.roots.varying.contains(&root) || self.roots.arrays.contains(&root))?;
        privatize::plan(self.roots, nest, root, self.is_live_after(nest.last()?, root))
    }

    fn place_reduction(
        &self,
        counted: &Loop,
        directive: &LoopDirective,
        footprint: &Footprint,
        write: &Reference,
    ) -> Option<Reduction> {
        let varying = &usage::varying(&counted.body) | &Vars::from([counted.var]);
        let root = write.root_var().filter(|root| !footprint.escaping.contains(root))?;
        if !memory::is_fixed(&write.place.clone().address(), &varying)
            || !footprint
                .to(root)
                .all(|other| other.place == write.place || dependence::are_plainly_apart(&other.path, &write.path))
        {
            return None;
        }
        let inherited = self.reduced.iter().find(|it| it.place == *write.place).map(|it| it.op);
        let op = reduction_in(counted, directive, write.place).or(inherited)?;
        Some(Reduction { op, place: write.place.clone(), count: None, span: write.span })
    }

    fn array_reduction(&self, counted: &Loop, write: &Reference) -> Option<Reduction> {
        let root = write.root_var()?;
        let (first, count) = roots::span_of(self.sections.get(&root)?);
        count.as_int().filter(|count| *count <= MOST_REDUCED_ELEMENTS)?;
        let op = idioms::reduction_of(&counted.body, Target::Array(root))?;
        Some(Reduction {
            op,
            place: edit::element(write.path.root, first, write.span),
            count: Some(count),
            span: write.span,
        })
    }

    fn memory(&self, counted: &Loop, directive: &LoopDirective, needs: &mut Needs, span: Span) -> Result<(), Obstacle> {
        let footprint = Footprint::of(&counted.body);
        if footprint.has_calls {
            return Err(Obstacle::Other("it allocates, or calls a recursive routine".into()));
        } else if any_stmt(&counted.body, |stmt| matches!(stmt.kind, StmtKind::Print { .. })) {
            return Err(Obstacle::Other("it prints".into()));
        }
        let bounds = [Stmt::when(counted.trips().compare(BinaryOp::Gt, 0), Block::new(), span)];
        let is_changed = |read: &Reference| {
            let mut writes = footprint.references.iter().filter(|it| it.writes() && it.path.root == read.path.root);
            writes.any(|write| !dependence::are_plainly_apart(&read.path, &write.path))
        };
        if Footprint::of(&bounds).references.iter().any(is_changed) {
            return Err(Obstacle::Other("it writes the array that holds its bounds".into()));
        }
        let nest: Vec<&Loop> = self.nest.iter().chain([counted]).collect();
        let tester = Tester::new(self.roots, &nest);
        loop {
            let is_own = |it: &Reference| {
                is_reduced(it, &directive.reductions)
                    || is_reduced(it, &needs.reductions)
                    || needs.scratch.iter().any(|(root, _)| it.root_var() == Some(*root))
            };
            let conflict = match tester.independence(is_own) {
                Ok(condition) => {
                    needs.conditions.push(condition);
                    break;
                }
                Err(conflict) => conflict,
            };
            let Conflict { write, other } = &*conflict;
            let is_new = write.path.root == other.path.root && !is_own(write);
            let reduction = || {
                self.place_reduction(counted, directive, &footprint, write)
                    .or_else(|| self.array_reduction(counted, write))
            };
            let scratch = |root: VarId| Some((root, self.scratch_plan(&nest, root)?));
            if let Some(reduction) = is_new.then(reduction).flatten() {
                needs.reductions.push(reduction);
            } else if let Some(found) = write.root_var().filter(|_| is_new).and_then(scratch) {
                needs.conditions.push(found.1.condition.clone());
                needs.scratch.push(found);
            } else {
                return Err(Obstacle::Other(self.conflict_words(counted, &conflict)));
            }
        }
        needs.conditions.retain(|condition| condition.as_int() != Some(1));
        match self.condition.is_none() && !needs.conditions.is_empty() {
            true => Err(Obstacle::Other("only the run could tell whether its iterations depend on each other".into())),
            false => Ok(()),
        }
    }

    fn conflict_words(&self, counted: &Loop, Conflict { write, other }: &Conflict) -> String {
        let [written, touched] =
            [write, other].map(|it| format!("`{}` (line {})", self.cx.words(it.place), it.span.line));
        let verb = if other.writes() { "write" } else { "read" };
        let array = self.cx.words(write.path.root);
        let is_indirect = [write, other].iter().any(|it| {
            it.path.subscripts().any(|at| {
                !memory::is_fixed(&at.index, &self.roots.reassigned)
                    || usage::mentions_any(&at.index, &self.roots.loaded)
            })
        });
        let advice = match () {
            _ if write.path.root != other.path.root => "if the arrays never overlap, write `loop independent`".into(),
            _ if is_indirect => {
                "if no subscript repeats, write `loop independent`; if one does, add `atomic` too".into()
            }
            _ if !write.place.mentions(counted.var) => {
                format!("if `{array}` is scratch space, write `loop independent private({array})`")
            }
            _ => "to lift this, write the results to a second array".to_owned(),
        };
        format!("iterations may depend on each other: one writes {written}, and another may {verb} {touched}; {advice}")
    }

    fn meet(&mut self, needs: Needs, counted: &mut Loop, directive: &mut LoopDirective, span: Span) {
        for var in needs.copied {
            let value = self.cx.read(var);
            let local = localize::make_local(self.cx.function, &mut counted.body, var, Some(value), span);
            self.roots.varying.insert(local);
            self.roots.reassigned.insert(local);
        }
        for (root, plan) in needs.scratch {
            let private = privatize::apply(self.cx.function, counted, root, &self.sections[&root], plan, span);
            self.roots.arrays.insert(private);
            self.roots.varying.append(&mut usage::declared(&counted.body));
            self.cx.diagnostics.remark(
                span,
                format!("`{}` is made private, since each iteration writes it before reading it", self.cx.name(root)),
            );
        }
        if !needs.conditions.is_empty() {
            let text =
                "whether the iterations depend on each other is tested at run time; if they do, the loop runs in order";
            self.cx.diagnostics.remark(span, text);
        }
        for condition in needs.conditions {
            self.condition = self
                .condition
                .take()
                .map(|known| if known.any(|it| *it == condition) { known } else { known.and(condition) });
        }
        directive.reductions.extend(needs.reductions);
        directive.order = LoopOrder::Independent;
    }

    fn explain(&mut self, obstacle: Obstacle, directive: &LoopDirective, span: Span) {
        let is_promised = directive.order == LoopOrder::Independent && !directive.is_implied;
        let is_outermost = self.nest.iter().all(|outer| outer.directive().is_none_or(|it| it.is_implied));
        if is_promised && directive.levels.first().map_or(is_outermost, |level| *level == Level::Gang) {
            self.demoted.push(span);
        }
        let reason = match obstacle {
            Obstacle::Exit(exit) if is_promised => {
                return self.cx.diagnostics.emit(ExitFromParallelLoop { span, exit });
            }
            Obstacle::Carried(var) if is_promised => {
                let name = self.cx.name(var).to_owned();
                return self.cx.diagnostics.emit(CarriedScalar { name: &name, span });
            }
            Obstacle::Scratch(root) => {
                let name = self.cx.name(root).to_owned();
                return self.cx.diagnostics.emit(SharedScratch { name: &name, span });
            }
            Obstacle::Exit(exit) => format!("line {} leaves it", exit.line),
            Obstacle::Carried(var) => {
                let name = self.cx.words(&self.cx.read(var));
                format!(
                    "`{name}` passes a value from one iteration to the next; to lift this, set it first in each, or if it is a sum or an extreme, name it in a `reduction` clause"
                )
            }
            Obstacle::Other(reason) => reason,
        };
        if self.kind == ComputeKind::Kernels || !directive.is_implied {
            self.cx.diagnostics.remark(span, format!("loop runs in order: {reason}"));
        }
    }
}

fn reduction_in(counted: &Loop, directive: &LoopDirective, place: &Expr) -> Option<ReductionOp> {
    match directive.order {
        LoopOrder::Independent => idioms::intended_reduction_of(&counted.body, Target::Place(place)),
        _ => idioms::reduction_of(&counted.body, Target::Place(place)),
    }
}

fn is_reduced(reference: &Reference, reductions: &[Reduction]) -> bool {
    reductions.iter().any(|it| match (&it.place.kind, &it.count) {
        (ExprKind::Access(first), Some(_)) => reference.place.any(|node| *node == first.base),
        _ => reference.place.any(|node| *node == it.place),
    })
}

/// Whether the text assigns it, perhaps on some paths only, before it reads it: the mark of a temporary.
fn is_set_first(body: &[Stmt], var: VarId) -> bool {
    let mut first = None;
    walk_stmts(body, &mut |stmt| {
        let mut read = Vars::new();
        usage::add_own_reads(stmt, &mut read);
        first = first.or(read.contains(&var).then_some(false)).or((stmt.assigned_var() == Some(var)).then_some(true));
    });
    first == Some(true)
}

/// Whether every iteration reads the value that the one before left.
fn is_always_carried(body: &[Stmt], var: VarId) -> bool {
    body.iter().any(|stmt| stmt.assigned_var() == Some(var))
        || body.iter().filter_map(edit::as_loop).any(|inner| is_always_carried(&inner.body, var))
}

/// For [`Classifier::dead`]. `kept` and `lasting_arrays` matter after the body.
pub fn dead_after_loops(body: &mut Block, kept: &Vars, lasting_arrays: &Vars) -> BTreeMap<VarId, Vars> {
    let uses = |block: &[Stmt]| {
        let mut counts: BTreeMap<VarId, usize> = BTreeMap::new();
        walk_exprs(block, &mut |node| {
            if let Some(var) = node.as_var().filter(|_| node.ty.is_pointer()) {
                *counts.entry(var).or_default() += 1;
            }
        });
        counts
    };
    let everywhere = uses(body);
    let mut dead = BTreeMap::new();
    liveness::sweep(body, kept, &mut |stmt, after| {
        if let Some(counted) = edit::as_loop(stmt) {
            let assigned = usage::assigned(&counted.body);
            let mut vars = &assigned - after;
            let used = uses(&counted.body).into_iter().filter(|(var, _)| !assigned.contains(var));
            vars.extend(
                used.filter(|(var, count)| !lasting_arrays.contains(var) && everywhere[var] == *count)
                    .map(|(var, _)| var),
            );
            dead.insert(counted.var, vars);
        }
        true
    });
    dead
}
