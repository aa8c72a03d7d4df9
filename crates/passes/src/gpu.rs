//! Lowers a kernel for a GPU: threads take their share of each band, and the launch gets its shape.

use gangway_ir::Level::{Gang, Vector, Worker};
use gangway_ir::*;

use crate::accumulate::{self, Accumulator};
use crate::band::Band;
use crate::builder::{Builder, Lowered, Plan, Shape};
use crate::context::Context;
use crate::lockstep::Pending;
use crate::tuning::Tuning;
use crate::usage::{self, Vars};
use crate::{edit, storage};

pub const WARP: i64 = 32;
const QUARTER: i64 = WARP / 4;
const MOST_THREADS: i64 = 1024;
/// For a kernel whose threads have nothing to do with each other, or whose gangs are too large to be many.
const FLAT_THREADS: i64 = 256;
/// For a kernel whose gangs wait at barriers.
const NESTED_THREADS: i64 = 128;
/// How many threads a multiprocessor can hold at once.
const RESIDENT_THREADS: i64 = 2048;
/// How many times as many gangs as run at once a reduction gets, if its iterations are long.
const LONG_WAVES: i64 = 8;
/// With more gangs than this for each multiprocessor, the last start long after the first.
const SWEEP_GANGS: i64 = 16;

pub struct Gpu<'c, 'a> {
    pub builder: Builder<'c, 'a>,
    /// The arrays that the kernel declares.
    pub arrays: Vars,
    /// The arrays whose addresses are passed around, so that any pointer may reach them.
    pub escaping: Vars,
    shape: Shape,
    /// The threads of a gang, unless there is only one.
    team: Option<Team>,
    /// For each gang loop, how many gangs would have one round of work.
    useful_gangs: Vec<Option<Expr>>,
    /// A gang loop has a loop inside it.
    has_long_iterations: bool,
    tuning: Option<Tuning>,
}

pub fn lower(cx: &mut Context, plan: Plan, tuning: Option<Tuning>) -> Lowered {
    let bounds = storage::size_bounds(&plan);
    let (mut builder, mut body) = Builder::new(cx, plan);
    let (shape, most_threads) = gang_shape(&mut builder, &body);
    let team = (most_threads > 1).then_some(Team::Gang);
    let escaping = crate::memory::Footprint::of(&body).escaping;
    let mut gpu = Gpu {
        builder,
        arrays: usage::arrays(&body),
        escaping,
        shape,
        team,
        useful_gangs: Vec::new(),
        has_long_iterations: false,
        tuning,
    };
    for reduction in gpu.builder.plan.reductions.clone() {
        let (accumulator, start) = gpu.builder.gather(reduction, &mut body, Builtin::GangX.into(), team);
        gpu.finish_later(accumulator, start);
    }
    let mut pending = Pending::default();
    let mut body = gpu.lockstep(body, team, &mut pending);
    body.splice(0..0, std::mem::take(&mut gpu.builder.prologue));
    gpu.shape.gangs = gpu.gangs();
    let layout =
        storage::Layout::choose(&mut gpu.builder, &body, &bounds, Processor::Gpu, &mut gpu.shape, most_threads);
    body.append(&mut gpu.finish());
    layout.apply(&mut gpu.builder, &mut body, &gpu.shape);
    use_known_sizes(&mut body, &gpu.shape);
    if gpu.builder.plan.has_quarter_warps {
        narrow_collectives(&mut body);
    }
    gpu.tuning.iter_mut().for_each(|tuning| tuning.narrow(&mut gpu.builder, &mut body));
    Lowered { host: gpu.builder.host, body, shape: gpu.shape, most_threads: most_threads as u32, tuning: gpu.tuning }
}

fn use_known_sizes(body: &mut Block, shape: &Shape) {
    for (size, count, position) in
        [(&shape.workers, Builtin::Workers, Builtin::Worker), (&shape.lanes, Builtin::Lanes, Builtin::Lane)]
    {
        if size.as_int() == Some(1) {
            edit::replace(body, &position.into(), &Expr::i64(0));
        }
        if size.as_int().is_some() {
            edit::replace(body, &count.into(), size);
        }
    }
}

fn narrow_collectives(body: &mut Block) {
    use Collective::{Barrier, Broadcast, Combine};
    walk_stmts_mut(body, &mut |stmt| match &mut stmt.kind {
        StmtKind::Collective(Barrier(team) | Combine { team, .. } | Broadcast { team, .. })
            if *team == Team::Worker =>
        {
            *team = Team::Quarter;
        }
        _ => {}
    });
}

/// The threads that run one iteration of a loop with these levels, inside code that `team` runs.
fn body_team(levels: &[Level], team: Option<Team>) -> Option<Team> {
    match levels.last() {
        Some(Vector) => None,
        Some(Worker) => Some(Team::Worker),
        _ => team,
    }
}

/// The workers and lanes of a gang, and the most threads that they make.
fn gang_shape(builder: &mut Builder, body: &[Stmt]) -> (Shape, i64) {
    let mut uses: Vec<&[Level]> = Vec::new();
    walk_stmts(body, &mut |stmt| {
        uses.extend(edit::directive_of(stmt).map(|it| &it.levels[..]).filter(|it| !it.is_empty()))
    });
    let Sizes { workers, vector, .. } = builder.plan.sizes.clone();
    let within = |size: Expr, most: Expr| size.max(Expr::i64(1)).min(most);
    let (workers, lanes) = if uses.iter().all(|levels| *levels == [Gang]) {
        (Expr::i64(1), Expr::i64(1))
    } else if builder.plan.has_quarter_warps {
        (Expr::i64(NESTED_THREADS / QUARTER), Expr::i64(QUARTER))
    } else if uses.iter().any(|levels| levels.last() == Some(&Worker)) {
        let workers = workers.unwrap_or(Expr::i64(NESTED_THREADS / WARP));
        (within(workers, Expr::i64(MOST_THREADS / WARP)), Expr::i64(WARP))
    } else {
        let is_flat = uses.iter().all(|levels| levels.last() == Some(&Vector) && levels[0] == Gang);
        let usual = if workers.is_some() {
            WARP
        } else if is_flat || storage::limits_gangs(builder, body, RESIDENT_THREADS / NESTED_THREADS) {
            FLAT_THREADS
        } else {
            NESTED_THREADS
        };
        let warps =
            within(edit::ceiling(vector.unwrap_or(Expr::i64(usual)), Expr::i64(WARP)), Expr::i64(MOST_THREADS / WARP));
        let workers =
            workers.map_or(Expr::i64(1), |workers| within(workers, Expr::i64(MOST_THREADS / WARP) / warps.clone()));
        (workers, warps * Expr::i64(WARP))
    };
    let most_threads = (workers.clone() * lanes.clone()).as_int().unwrap_or(MOST_THREADS);
    (
        Shape { gangs: Expr::i64(1), workers: builder.hold_on_host(workers), lanes: builder.hold_on_host(lanes) },
        most_threads,
    )
}

impl Gpu<'_, '_> {
    /// Code for all threads of `team` that runs the band. Memory is the caller's concern.
    pub fn share(&mut self, head: Loop, span: Span, team: Option<Team>, pending: &mut Pending) -> Block {
        let mut code = Block::new();
        let mut band = Band::open(&mut self.builder, head, span, &mut code);
        let levels = band.directive.levels.clone();
        let inner = body_team(&levels, team);
        let (mut completions, mut folds) = (Block::new(), Block::new());
        for reduction in std::mem::take(&mut band.directive.reductions) {
            let spans_gangs = levels[0] == Gang && self.builder.is_shared_by_gangs(&reduction);
            if !spans_gangs && inner == team {
                continue;
            }
            let number = band.number();
            let (accumulator, start) = self.builder.gather(reduction, &mut band.body, number, inner);
            if spans_gangs {
                self.finish_later(accumulator, start);
            } else {
                code.append(&mut self.start(&accumulator, start));
                completions.extend(barrier_for(&accumulator, team, span));
                completions.append(&mut self.builder.complete(&accumulator, team));
                // One thread then stores all the scalars, with one barrier.
                folds.extend(completions.pop_if(|_| accumulator.is_scalar()));
            }
        }
        self.has_long_iterations |= levels[0] == Gang && any_stmt(&band.body, |stmt| edit::as_loop(stmt).is_some());
        let mut next_round = self.between_iterations(&band.body);
        let mut body = self.lockstep(std::mem::take(&mut band.body), inner, &mut next_round);
        if let Some(tuning) = self.tuning.as_mut().filter(|_| levels[0] == Gang && band.directive.gang_dimension == 1) {
            body = tuning.tune(&mut self.builder, &mut band, body, &self.arrays, &mut code);
        }
        let rounds = self.rounds(&band, body, team, &mut code);
        code.push(rounds);
        code.append(&mut self.lockstep([completions, folds].concat(), team, pending));
        code
    }

    fn start(&mut self, accumulator: &Accumulator, start: Block) -> Block {
        self.arrays.append(&mut usage::arrays(&start));
        let mut code = self.lockstep(start, accumulator.owner, &mut Pending::default());
        code.extend(barrier_for(accumulator, accumulator.owner, accumulator.reduction.span));
        code
    }

    fn finish_later(&mut self, accumulator: Accumulator, start: Block) {
        let mut start = self.start(&accumulator, start);
        self.builder.prologue.append(&mut start);
        self.builder.finishing.push(accumulator);
    }

    /// The loop in which a thread takes every so-many-th iteration.
    fn rounds(&mut self, band: &Band, body: Block, team: Option<Team>, before: &mut Block) -> Stmt {
        let LoopDirective { levels, gang_dimension, gang_chunk, .. } = &band.directive;
        let (own, width, host_width) = match levels.last() {
            Some(Vector) => {
                let (thread, threads) = accumulate::thread_in(team);
                (thread, threads, self.shape.workers.clone() * self.shape.lanes.clone())
            }
            Some(Worker) => (Builtin::Worker.into(), Builtin::Workers.into(), self.shape.workers.clone()),
            _ => (Expr::i64(0), Expr::i64(1), Expr::i64(1)),
        };
        let iterations = |builder: &mut Builder, first: Expr, end: Expr, step: Expr| {
            builder.stride(first, end, step, |builder, number| {
                [band.variables(builder, band.loops.len(), number, before), body].concat()
            })
        };
        if levels[0] != Gang {
            let rounds = iterations(&mut self.builder, own, band.total.clone(), width);
            // A warp's rows are short, and more warps hide more than an unrolled loop would.
            return if team == Some(Team::Worker) { edit::rolled(rounds) } else { rounds };
        }
        let (mut gang, gangs) = self.builder.gang_in(*gang_dimension);
        let chunk = gang_chunk.clone().filter(|chunk| chunk.as_int() != Some(1)).map(|chunk| chunk.max(Expr::i64(1)));
        let share = chunk.as_ref().map_or(Some(host_width), |chunk| self.builder.estimate(chunk));
        let useful = band.estimated_total().zip(share).map(|(total, share)| edit::ceiling(total, share));
        self.useful_gangs.push(if *gang_dimension == 1 { useful.clone() } else { Some(Expr::i64(1)) });
        let has_own_gangs = self.builder.finishing.is_empty() && self.builder.stated_gangs().is_none();
        if let Some(useful) = useful.filter(|_| has_own_gangs && self.builder.plan.is_free) {
            let is_long = Expr::binary(BinaryOp::Gt, useful, Expr::from(Builtin::Processors) * Expr::i64(SWEEP_GANGS));
            let turns = self.builder.hold_on_host(is_long.and(Builtin::TurnsBack.into()));
            gang = Expr::select(turns, gangs.clone() - Expr::i64(1) - gang.clone(), gang);
        }
        match chunk {
            None => {
                let mut rounds =
                    iterations(&mut self.builder, gang * width.clone() + own, band.total.clone(), gangs * width);
                // Unless an arena limits the gangs, there is then one round, and nothing worth hoisting out of it.
                if has_own_gangs
                    && band.is_small
                    && !storage::may_need_arena(&self.builder, std::slice::from_ref(&rounds), &self.arrays)
                {
                    rounds.blocks_mut().for_each(|body| body.push(edit::stmt(StmtKind::Break, band.span)));
                }
                if has_own_gangs || self.tuning.is_some() { edit::rolled(rounds) } else { rounds }
            }
            Some(chunk) => self.builder.stride(
                gang * chunk.clone(),
                band.total.clone(),
                gangs * chunk.clone(),
                |builder, first| {
                    vec![iterations(builder, first.clone() + own, (first + chunk).min(band.total.clone()), width)]
                },
            ),
        }
    }

    fn gangs(&mut self) -> Expr {
        let threads = (self.shape.workers.clone() * self.shape.lanes.clone()).max(Expr::i64(2 * WARP));
        let resident = Expr::from(Builtin::Processors) * (Expr::i64(RESIDENT_THREADS) / threads);
        let useful =
            self.useful_gangs.iter().map(|useful| useful.clone().unwrap_or(resident.clone())).reduce(Expr::max);
        let mut gangs = useful.unwrap_or(Expr::i64(1));
        // Each gang leaves a partial result, so more than run at once only add to the work. Long iterations outweigh
        // that, and the GPU deals them out more evenly than a fixed stride does.
        if !self.builder.finishing.is_empty() {
            let is_cheap = self.has_long_iterations && self.builder.finishing.iter().all(Accumulator::is_scalar);
            gangs = gangs.min(resident * Expr::i64(if is_cheap { LONG_WAVES } else { 1 }));
        }
        let gangs = self.builder.stated_gangs().unwrap_or(gangs);
        self.builder.hold_on_host(gangs.max(Expr::i64(1)).min(Expr::i64(i32::MAX.into())))
    }

    fn finish(&mut self) -> Block {
        let span = self.builder.plan.span;
        if self.builder.finishing.is_empty() {
            return Block::new();
        }
        let mut code: Block =
            self.builder.finishing.iter().find_map(|it| barrier_for(it, self.team, span)).into_iter().collect();
        let (each, last) = self.builder.finish(&self.shape.gangs, self.team);
        code.append(&mut self.lockstep(each, self.team, &mut Pending::default()));
        code.append(&mut self.builder.when_last(last));
        code
    }
}

/// An array that several threads own is written by some of them and read by others.
fn barrier_for(accumulator: &Accumulator, team: Option<Team>, span: Span) -> Option<Stmt> {
    let is_needed = accumulator.reduction.count.is_some() && accumulator.owner.is_some();
    team.filter(|_| is_needed).map(|team| edit::stmt(StmtKind::Collective(Collective::Barrier(team)), span))
}
