//! Finds room for private arrays: in the thread, in shared memory, or in an arena that the launcher takes.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::accumulate::thread_in;
use crate::builder::{Builder, Plan, Shape};
use crate::gpu::WARP;
use crate::memory::{Footprint, Reference, Step};
use crate::polynomial::Polynomial;
use crate::range::Scope;
use crate::usage::{self, Vars};
use crate::{edit, roots, simplify};

/// The driver reserves a GPU thread's stack for all the threads that the device can hold.
const GPU_THREAD_BYTES: i64 = 4 << 10;
const CPU_THREAD_BYTES: i64 = 64 << 10;
/// Of the 48 KB that a kernel may declare, some serve reductions.
pub const SHARED_BYTES: i64 = 40 << 10;
/// Of a multiprocessor of compute capability 9.0.
const PROCESSOR_SHARED_BYTES: i64 = 228 << 10;
/// More gangs for each multiprocessor would need more room, and run no sooner.
const ARENA_GANGS_EACH: i64 = 8;
/// Between the copies of two CPU threads. A core fetches the lines around those that it uses, also in the next page, and
/// would take them from the core that writes them.
const CORE_GAP_BYTES: i64 = 8 << 10;
/// The room for one copy of an array whose size the host cannot tell, and for all copies.
const GUESSED_BYTES: i64 = 1 << 20;
const MOST_GUESSED_BYTES: i64 = 1 << 30;

/// For each array of a kernel, the most elements that it can have, where the host can tell.
pub fn size_bounds(plan: &Plan) -> BTreeMap<VarId, Expr> {
    fn walk<'a>(block: &'a [Stmt], loops: &mut Vec<&'a Loop>, varying: &Vars, bounds: &mut BTreeMap<VarId, Expr>) {
        for stmt in block {
            if let StmtKind::Allocate { var, count, .. } = &stmt.kind {
                let greatest = Scope::within(loops.clone(), varying).greatest(&Polynomial::of(count));
                bounds.extend(greatest.map(|greatest| (*var, roots::without_traps(greatest.expr()))));
            }
            let depth = loops.len();
            loops.extend(edit::as_loop(stmt));
            stmt.blocks().for_each(|inner| walk(inner, loops, varying, bounds));
            loops.truncate(depth);
        }
    }
    let mut bounds = BTreeMap::new();
    let varying = &usage::varying(&plan.body) - &plan.hints.keys().copied().collect();
    walk(&plan.body, &mut Vec::new(), &varying, &mut bounds);
    bounds
}

/// Whether an array of `body` is so large that a multiprocessor's shared memory holds it for fewer than `gangs` gangs.
pub fn limits_gangs(builder: &Builder, body: &[Stmt], gangs: i64) -> bool {
    any_stmt(body, |stmt| {
        let StmtKind::Allocate { var, count, .. } = &stmt.kind else { return false };
        let bytes = count.as_int().map(|count| count * builder.cx.element_bytes(*var));
        bytes.is_some_and(|bytes| (PROCESSOR_SHARED_BYTES / gangs..=SHARED_BYTES).contains(&bytes))
    })
}

/// False if `code` declares all the kernel's `arrays`, and they are sure to find room in threads or shared memory.
pub fn may_need_arena(builder: &Builder, code: &[Stmt], arrays: &Vars) -> bool {
    let mut bytes = arrays.is_subset(&usage::arrays(code)).then_some(0);
    walk_stmts(code, &mut |stmt| {
        if let StmtKind::Allocate { var, count, .. } = &stmt.kind {
            bytes = bytes.zip(count.as_int()).map(|(sum, count)| sum + count.max(0) * builder.cx.element_bytes(*var));
        }
    });
    bytes.is_none_or(|bytes| bytes > GPU_THREAD_BYTES.min(SHARED_BYTES / WARP))
}

enum Home {
    Thread,
    /// With room for this many workers.
    Shared(i64),
    /// With room for this many elements in each copy, if the host can tell.
    Arena(Option<Expr>),
}

pub struct Layout {
    homes: BTreeMap<VarId, Home>,
    processor: Processor,
}

fn copies_in_gang(owner: Option<Team>, shape: &Shape) -> Expr {
    match owner {
        None => shape.workers.clone() * shape.lanes.clone(),
        Some(Team::Worker | Team::Quarter) => shape.workers.clone(),
        Some(Team::Gang) => Expr::i64(1),
    }
}

impl Layout {
    /// Shrinks the launch until its arenas fit.
    pub fn choose(
        builder: &mut Builder,
        body: &[Stmt],
        bounds: &BTreeMap<VarId, Expr>,
        processor: Processor,
        shape: &mut Shape,
        most_threads: i64,
    ) -> Self {
        let mut arrays = Vec::new();
        walk_stmts(body, &mut |stmt| {
            if let StmtKind::Allocate { var, count, .. } = &stmt.kind {
                arrays.push((count.as_int().map(|count| count.max(0) * builder.cx.element_bytes(*var)), *var, count));
            }
        });
        arrays.sort_by_key(|(bytes, ..)| bytes.unwrap_or(i64::MAX));
        let mut thread_room = if processor == Processor::Gpu { GPU_THREAD_BYTES } else { CPU_THREAD_BYTES };
        let mut shared_room = SHARED_BYTES;
        let mut homes = BTreeMap::new();
        for (bytes, var, count) in arrays {
            let (room, copies, home) = match builder.owner(var) {
                None => (&mut thread_room, 1, Home::Thread),
                Some(Team::Gang) => (&mut shared_room, 1, Home::Shared(1)),
                Some(Team::Worker | Team::Quarter) => {
                    (&mut shared_room, most_threads / WARP, Home::Shared(most_threads / WARP))
                }
            };
            let fitting = bytes.map(|bytes| bytes * copies).filter(|bytes| bytes <= room);
            *room -= fitting.unwrap_or(0);
            let capacity = builder.estimate(count).or_else(|| builder.estimate(bounds.get(&var)?));
            let mut hold = |capacity: Expr| builder.hold_on_host(capacity.max(Expr::i64(1)));
            homes.insert(var, if fitting.is_some() { home } else { Home::Arena(capacity.map(&mut hold)) });
        }
        let layout = Self { homes, processor };
        layout.shrink(builder, body, shape);
        layout
    }

    fn shrink(&self, builder: &mut Builder, body: &[Stmt], shape: &mut Shape) {
        let arenas = || {
            self.homes
                .iter()
                .filter_map(|(var, home)| if let Home::Arena(capacity) = home { Some((*var, capacity)) } else { None })
        };
        if arenas().next().is_none() {
            return;
        }
        let gang_bytes = |builder: &Builder, shape: &Shape| {
            let bytes = |(var, capacity): (VarId, &Option<Expr>)| {
                Some(
                    capacity.clone()?
                        * Expr::i64(builder.cx.element_bytes(var))
                        * copies_in_gang(builder.owner(var), shape),
                )
            };
            arenas().filter_map(bytes).fold(Expr::i64(1), |sum, bytes| sum + bytes)
        };
        let budget = Expr::from(Builtin::ScratchBudget);
        if shape.lanes.as_int().is_none_or(|lanes| lanes > WARP) {
            let is_team =
                !builder.finishing.is_empty() || any_stmt(body, |stmt| matches!(stmt.kind, StmtKind::Collective(_)));
            let unit = Expr::i64(if is_team { WARP } else { 1 });
            let fitting = budget.clone() / gang_bytes(builder, &Shape { lanes: unit.clone(), ..shape.clone() });
            shape.lanes = builder.hold_on_host((fitting.max(Expr::i64(1)) * unit).min(shape.lanes.clone()));
        }
        if builder.stated_gangs().is_none() {
            let each = if arenas().any(|(_, capacity)| capacity.is_none()) { 1 } else { ARENA_GANGS_EACH };
            let fitting = (budget / gang_bytes(builder, shape)).min(Expr::from(Builtin::Processors) * Expr::i64(each));
            shape.gangs = builder.hold_on_host(shape.gangs.clone().min(fitting).max(Expr::i64(1)));
        }
    }

    pub fn apply(self, builder: &mut Builder, body: &mut Block, shape: &Shape) {
        rewrite_exprs(body, &mut simplify::join_accesses);
        let whole = unspreadable(body);
        let guesses = self.homes.values().filter(|home| matches!(home, Home::Arena(None))).count() as i64;
        let mut interleaved = Vars::new();
        edit::expand(body, &mut |stmt| {
            let StmtKind::Allocate { var, count, .. } = stmt.kind.clone() else { return vec![stmt] };
            let (span, owner) = (stmt.span, builder.owner(var));
            let Some(home) = self.homes.get(&var) else { unreachable!("every array has a home") };
            self.remark(builder, var, home, span);
            let allocate = |var, count: Expr, space| {
                edit::stmt(StmtKind::Allocate { var, count: count.max(Expr::i64(0)), space }, span)
            };
            let Var { name, ty, .. } = builder.cx.function.vars[var].clone();
            match home {
                Home::Thread => vec![allocate(var, count, Space::Thread)],
                Home::Shared(1) => vec![allocate(var, count, Space::Shared)],
                Home::Shared(workers) => {
                    let pool = builder.add_var(&name, ty);
                    let own = pool.clone().offset(Expr::from(Builtin::Worker) * count.clone(), span);
                    vec![
                        allocate(edit::var_of(&pool), count * Expr::i64(*workers), Space::Shared),
                        Stmt::declare(var, Some(own), span),
                    ]
                }
                Home::Arena(capacity) => {
                    let copies = shape.gangs.clone() * copies_in_gang(owner, shape);
                    let capacity = capacity.clone().unwrap_or_else(|| {
                        let room = (Expr::from(Builtin::ScratchBudget) / Expr::i64(2 * guesses))
                            .min(Expr::i64(MOST_GUESSED_BYTES));
                        let each = (room / copies.clone()).min(Expr::i64(GUESSED_BYTES));
                        builder.hold_on_host(each / Expr::i64(builder.cx.element_bytes(var)))
                    });
                    let element = ty.pointee().expect("an array is a pointer").clone();
                    let stride = match self.processor {
                        Processor::Gpu => capacity.clone(),
                        Processor::Cpu => {
                            // Of many gangs, neighbours seldom run at once.
                            let rounds = edit::ceiling(copies.clone(), Builtin::Processors.into());
                            let gap = edit::ceiling(
                                Expr::i64(CORE_GAP_BYTES),
                                Expr::i64(builder.cx.element_bytes(var).max(1)),
                            );
                            builder.hold_on_host(capacity.clone() + gap / rounds)
                        }
                    };
                    let arena = builder.scratch(&name, element, stride.clone() * copies);
                    let interleaves = self.processor == Processor::Gpu && owner.is_none() && !whole.contains(&var);
                    interleaved.extend(interleaves.then_some(var));
                    let start = self.copy_number(owner) * if interleaves { Expr::i64(1) } else { stride };
                    let mut block = Block::new();
                    if !builder.is_on_host(&count) {
                        let reason = format!(
                            "there is no room for `{name}`, whose size is known only on the device; give it a size that the host knows"
                        );
                        let stop = edit::stmt(StmtKind::Stop { reason }, span);
                        block.push(Stmt::when(Expr::binary(BinaryOp::Gt, count, capacity), vec![stop], span));
                    }
                    block.push(Stmt::declare(var, Some(arena.offset(start, span)), span));
                    block
                }
            }
        });
        // The same element of neighbouring threads' copies lies side by side, so that their accesses coalesce.
        spread_elements(body, &interleaved, &(Expr::from(Builtin::GangsX) * thread_in(Some(Team::Gang)).1));
    }

    /// Which of the launch's copies belongs to the running thread.
    fn copy_number(&self, owner: Option<Team>) -> Expr {
        let (own, copies) = match (self.processor, owner) {
            (Processor::Cpu, _) | (_, Some(Team::Gang)) => thread_in(None),
            (_, Some(Team::Worker | Team::Quarter)) => (Builtin::Worker.into(), Builtin::Workers.into()),
            (_, None) => thread_in(Some(Team::Gang)),
        };
        Expr::from(Builtin::GangX) * copies + own
    }

    fn remark(&self, builder: &mut Builder, var: VarId, home: &Home, span: Span) {
        let owner = match builder.owner(var) {
            None => "thread",
            Some(Team::Worker | Team::Quarter) => "worker",
            Some(Team::Gang) => "gang",
        };
        let place = match home {
            Home::Thread => "registers or the stack hold",
            Home::Shared(_) => "shared memory holds",
            Home::Arena(_) => "an arena in device memory holds",
        };
        let name = builder.cx.name(var).to_owned();
        if !name.is_empty() {
            builder.cx.diagnostics.remark(span, format!("{place} each {owner}'s own `{name}`"));
        }
    }
}

/// The arrays in which the code may get from one element to another by a pointer.
pub fn unspreadable(body: &[Stmt]) -> Vars {
    let footprint = Footprint::of(body);
    let is_unbounded = |at: &Subscript| at.extent.is_none() && at.index.as_int() != Some(0);
    let strays = |step: &Step| matches!(step, Step::Element(subscripts) if subscripts.iter().any(is_unbounded));
    let straying = footprint.references.iter().filter(|it| it.path.steps.iter().skip(1).any(strays));
    straying.filter_map(Reference::root_var).chain(footprint.escaping.iter().copied()).collect()
}

/// Puts the arrays' elements `distance` apart, which leaves room for other copies between them.
pub fn spread_elements(body: &mut Block, arrays: &Vars, distance: &Expr) {
    rewrite_exprs(body, &mut |node| {
        if let ExprKind::Access(access) = &mut node.kind
            && access.base.as_var().is_some_and(|base| arrays.contains(&base))
        {
            access.subscripts.iter_mut().for_each(|at| at.stride = at.stride.clone() * distance.clone());
        }
    });
}
