//! Chooses the levels of each parallel loop of a kernel.
//!
//! Afterwards a loop with levels shares the iterations of a *band*, which is `depth` nested loops with the fastest
//! innermost, among those levels. A parallel loop with none runs in order.

use gangway_ir::Level::{Gang, Vector, Worker};
use gangway_ir::*;

use crate::context::Context;
use crate::errors::LevelInUse;
use crate::memory::{self, Footprint};
use crate::usage::{self, Vars};
use crate::{coalescing, edit, nests, polynomial, split};

/// Lanes along so short a loop would mostly idle.
const TINY_TRIPS: i64 = 16;
/// A loop this short suits one warp better than a whole gang.
const WARP_TRIPS: i64 = 64;
/// So many threads leave most of a large GPU idle.
const FEW_ITERATIONS: i64 = 16384;
/// More than this in each thread's private arrays is better shared by a gang.
const MOST_THREAD_BYTES: i64 = 512;

/// Which loops may spread over gangs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gangs {
    Any,
    /// Those with a directive. Every gang runs the rest for itself.
    Stated,
    None,
}

pub struct Mapper<'c, 'a> {
    cx: &'c mut Context<'a>,
    kind: ComputeKind,
    gangs: Gangs,
    /// No other loop of the kernel could tell which thread runs which iteration, and the user gave no sizes.
    is_free: bool,
    /// All that the kernel declares, and those of them outside its parallel loops.
    arrays: Vars,
    gang_arrays: Vars,
    /// Where only the run tells how many iterations the outer loop has, they are taken to be few.
    expects_few: bool,
    choices: Choices,
}

pub struct Choices {
    /// What the construct and its loops ask for.
    pub sizes: Sizes,
    /// When the outer loop has so few iterations that another mapping is better.
    pub few_if: Option<Expr>,
    /// Any thread may run any iteration.
    pub is_free: bool,
}

/// The innermost level that the loops around use.
#[derive(Clone, Copy)]
struct Taken {
    level: Level,
    gang_dimension: u8,
    span: Span,
}

pub fn map_loops(cx: &mut Context, kernel: &mut Block, compute: &Compute, gangs: Gangs, expects_few: bool) -> Choices {
    let Compute { kind, sizes, .. } = compute;
    let mut outer_loops = 0;
    split::for_outer_loops(kernel, &mut |_, _| outer_loops += 1);
    let is_sole = outer_loops == 1 && kernel.iter().any(|stmt| edit::directive_of(stmt).is_some());
    let is_free = is_sole && sizes.gangs.is_empty() && sizes.workers.is_none();
    let mut mapper = Mapper {
        cx,
        kind: *kind,
        gangs,
        is_free,
        arrays: usage::arrays(kernel),
        gang_arrays: split::outer_arrays(kernel),
        expects_few,
        choices: Choices { sizes: sizes.clone(), few_if: None, is_free },
    };
    mapper.block(kernel, None);
    mapper.choices
}

fn is_tiny(counted: &Loop) -> bool {
    let trips = nests::rectangle(counted).into_iter().map(most_trips);
    edit::product(trips).as_int().is_some_and(|trips| trips <= TINY_TRIPS)
}

/// A loop is no longer than an array that it runs through.
fn most_trips(counted: &Loop) -> Expr {
    let (trips, index) = (counted.trips(), polynomial::index_of(counted));
    let footprint = Footprint::of(&counted.body);
    let subscripts = footprint.references.iter().filter(|it| it.guards.is_empty()).flat_map(|it| it.path.subscripts());
    let extents = subscripts.filter(|at| at.index == index).filter_map(|at| at.extent.as_ref()?.as_int());
    // Old code declares an argument `a(1)` and means any length.
    extents.filter(|extent| *extent > 1).chain(trips.as_int()).min().map_or(trips, Expr::i64)
}

/// For the host: whether a parallel loop in the body of `head`'s band may be long enough for lanes.
fn has_long_inner_loop(head: &Loop, body: &[Stmt]) -> Expr {
    let varying = &usage::varying(&head.body) | &Vars::from([head.var]);
    let mut condition = Expr::bool(false);
    split::for_outer_loops(body, &mut |_, inner| {
        let trips = edit::product(nests::rectangle(inner).into_iter().map(Loop::trips));
        let is_long =
            if memory::is_fixed(&trips, &varying) { trips.compare(BinaryOp::Gt, TINY_TRIPS) } else { Expr::bool(true) };
        condition = condition.clone().or(is_long);
    });
    condition
}

fn stated_levels(block: &[Stmt]) -> Vec<Level> {
    let mut levels = Vec::new();
    walk_stmts(block, &mut |stmt| levels.extend(edit::directive_of(stmt).iter().flat_map(|it| &it.levels)));
    levels
}

fn directive(counted: &mut Loop) -> &mut LoopDirective {
    edit::directive_mut(counted).expect("only parallel loops are mapped")
}

/// The loop at `depth` of a band, where 1 is the band's head.
pub fn nth_mut(counted: &mut Loop, depth: usize) -> &mut Loop {
    match depth {
        1 => counted,
        _ => nth_mut(edit::as_loop_mut(&mut counted.body[0]).expect("a band is a tight nest"), depth - 1),
    }
}

impl Mapper<'_, '_> {
    fn block(&mut self, block: &mut [Stmt], taken: Option<Taken>) {
        for stmt in block {
            let span = stmt.span;
            match edit::as_loop_mut(stmt).filter(|counted| counted.directive().is_some()) {
                Some(counted) => self.nest(counted, taken, span),
                None => stmt.blocks_mut().for_each(|inner| self.block(inner, taken)),
            }
        }
    }

    fn nest(&mut self, head: &mut Loop, taken: Option<Taken>, span: Span) {
        self.drop_taken_levels(directive(head), taken);
        if self.is_free && taken.is_none() && self.gangs != Gangs::None {
            self.fuse_levels(head);
        }
        let wanted_depth = directive(head).depth as usize;
        let may_reorder = self.is_free || taken.is_some();
        let mut band = nests::rectangle(head);
        band.truncate(if may_reorder && directive_of(head).gang_chunk.is_none() { band.len() } else { wanted_depth });
        let is_crowded = band.len() > wanted_depth && band.last().is_some_and(|last| is_tiny(last) && contends(last));
        if let Some(directive) = band.pop_if(|_| is_crowded).and_then(Loop::directive) {
            let reason = "loop runs in order: its few iterations all update one place atomically";
            self.cx.diagnostics.remark(directive.span, reason);
        }
        let keeps_order = !may_reorder || directive_of(head).reductions.iter().any(|it| it.op == ReductionOp::Last);
        let fastest = if keeps_order { band.len() - 1 } else { coalescing::fastest(&band) };
        let iterations = nests::iterations(&band);
        let is_short = iterations.as_int().map_or(self.expects_few, |iterations| iterations < FEW_ITERATIONS);
        let may_deepen = taken.is_none()
            && self.is_free
            && self.gangs != Gangs::None
            && !directive_of(head).levels.contains(&Vector);
        let (depth, levels) = (band.len(), self.levels(&band, band[fastest], taken, may_deepen && is_short));
        if may_deepen && iterations.as_int().is_none() && levels != self.levels(&band, band[fastest], taken, true) {
            let is_short = iterations.compare(BinaryOp::Lt, FEW_ITERATIONS);
            self.choices.few_if = Some(is_short.and(has_long_inner_loop(head, &band[depth - 1].body)));
        }
        if levels.last() == Some(&Vector)
            && let Some(place) = coalescing::strided(band[fastest], &band[depth - 1].body, &self.arrays)
        {
            let (place, index) = (self.cx.words(place), self.cx.words(&self.cx.read(band[fastest].var)));
            let text = format!(
                "the lanes run along `{index}`, and `{place}` is strided along it, which wastes bandwidth; make `{index}` its fastest subscript"
            );
            self.cx.diagnostics.remark(span, text);
        }
        let fastest = if levels.last() == Some(&Vector) { fastest } else { depth - 1 };
        let own = directive(head);
        let inner_taken = levels.last().map(|level| Taken { level: *level, gang_dimension: own.gang_dimension, span });
        own.levels = levels;
        if inner_taken.is_none() {
            own.depth = 1;
            return self.block(&mut head.body, taken);
        }
        own.depth = depth as u32;
        self.note_sizes(&own.sizes.clone());
        make_innermost(head, fastest + 1, depth);
        let body = &mut nth_mut(head, depth).body;
        if inner_taken.is_some_and(|it| it.level == Vector) && self.is_free {
            clear_tiny(body);
        }
        self.block(body, inner_taken);
    }

    fn note_sizes(&mut self, sizes: &Sizes) {
        if self.choices.sizes.gangs.is_empty() {
            self.choices.sizes.gangs.clone_from(&sizes.gangs);
        }
        self.choices.sizes.workers = self.choices.sizes.workers.take().or(sizes.workers.clone());
        self.choices.sizes.vector = self.choices.sizes.vector.take().or(sizes.vector.clone());
    }

    fn drop_taken_levels(&mut self, directive: &mut LoopDirective, taken: Option<Taken>) {
        let Some(taken) = taken else { return };
        let is_free = |level: Level| {
            level > taken.level
                || level == Gang && taken.level == Gang && directive.gang_dimension < taken.gang_dimension
        };
        if let Some(&level) =
            directive.levels.first().filter(|level| !is_free(**level) && self.kind != ComputeKind::Kernels)
        {
            self.cx.diagnostics.emit(LevelInUse {
                level,
                span: directive.span,
                outer_level: taken.level,
                outer: taken.span,
            });
        }
        directive.levels = directive.levels.iter().copied().filter(|level| is_free(*level)).collect();
    }

    /// `gang` directly around `vector` is the same as both on the pair, which wastes no lanes at the ends of rows.
    fn fuse_levels(&mut self, head: &mut Loop) {
        while self.can_widen(head) && directive_of(head).gang_dimension == 1 && directive_of(head).gang_chunk.is_none()
        {
            let (depth, outer_levels) = (nests::rectangle(head).len(), directive_of(head).levels.clone());
            let Some(inner) =
                nth_mut(head, depth).body.first_mut().and_then(edit::as_loop_mut).and_then(edit::directive_mut)
            else {
                return;
            };
            let nests_rightly =
                inner.levels.first().is_some_and(|first| Some(first) > outer_levels.last().or(Some(&Gang)));
            if !(nests_rightly && inner.sizes == Sizes::default() || self.kind == ComputeKind::Kernels) {
                return;
            }
            let levels = std::mem::take(&mut inner.levels);
            if nests::rectangle(head).len() == depth {
                directive(nth_mut(head, depth + 1)).levels = levels;
                return;
            }
            let own = directive(head);
            own.levels.extend(levels.into_iter().chain(outer_levels.is_empty().then_some(Gang)));
            own.levels.sort();
            own.levels.dedup();
            own.sizes = Sizes::default();
        }
    }

    /// Whether the iterations that one gang would run in turn can run at once.
    fn can_widen(&self, head: &Loop) -> bool {
        let reduced: Vars = directive_of(head).reductions.iter().filter_map(|it| it.place.root_var()).collect();
        let footprint = Footprint::of(&head.body);
        usage::assigned_outer(&head.body).is_subset(&reduced)
            && !self.gang_arrays.iter().any(|array| footprint.may_write(*array))
    }

    /// `is_short` tells that the band alone cannot fill the device.
    fn levels(&self, band: &[&Loop], fastest: &Loop, taken: Option<Taken>, is_short: bool) -> Vec<Level> {
        let (head, body) = (band[0], &band[band.len() - 1].body);
        let own = directive_of(head);
        let inner_levels = stated_levels(body);
        let mut levels = own.levels.clone();
        let is_outermost = taken.is_none();
        let may_take_gangs =
            is_outermost && (self.gangs == Gangs::Any || self.gangs == Gangs::Stated && !own.is_implied);
        if levels.is_empty() {
            let is_idle = own.is_implied && !is_outermost && is_tiny(head) && !memory::has_effects(body);
            let inner_first = inner_levels.iter().min();
            if taken.is_some_and(|it| it.level == Vector)
                || is_idle
                || inner_first == Some(&Gang) && self.kind != ComputeKind::Kernels
            {
                return levels;
            }
            levels.extend(may_take_gangs.then_some(Gang));
        } else if self.gangs == Gangs::Any && self.kind == ComputeKind::Kernels && is_outermost && levels[0] != Gang {
            levels.insert(0, Gang);
        }
        if levels.last() == Some(&Vector) {
            return if levels[0] == Gang && self.wants_warps_for_rows(head, fastest, body) {
                vec![Gang, Worker]
            } else {
                levels
            };
        }
        let has_gangs = levels.first() == Some(&Gang);
        let can_widen =
            !has_gangs || self.can_widen(head) && own.gang_dimension == 1 && (own.levels.is_empty() || self.is_free);
        if !self.wants_inner_level(fastest, body, can_widen && has_gangs, is_short) {
            levels.extend((can_widen || levels.contains(&Worker)).then_some(Vector));
        } else if levels.is_empty() {
            let has_workers = taken.is_none_or(|it| it.level == Gang) && !inner_levels.contains(&Worker);
            levels.extend(has_workers.then_some(Worker));
        } else if levels == [Gang]
            && can_widen
            && self.is_free
            && self.choices.sizes.vector.is_none()
            && suits_warps(body)
            && self.private_bytes(body).is_some_and(|bytes| bytes <= 8 * MOST_THREAD_BYTES)
        {
            levels.push(Worker);
        }
        levels
    }

    /// Lanes that each walk a ragged row of their own wait for the longest, and share no line of memory.
    fn wants_warps_for_rows(&self, head: &Loop, fastest: &Loop, body: &[Stmt]) -> bool {
        let is_ragged = |counted: &Loop| counted.directive().is_some() && counted.trips().as_int().is_none();
        self.is_free
            && self.choices.sizes.vector.is_none()
            && directive_of(head).sizes == Sizes::default()
            && self.can_widen(head)
            && stated_levels(body).is_empty()
            && coalescing::inner_lead(fastest, body, is_ragged) > 0
            && suits_warps(body)
            && self.private_bytes(body).is_some_and(|bytes| bytes <= MOST_THREAD_BYTES)
    }

    /// Whether the lanes should go to loops inside `body`.
    fn wants_inner_level(&self, fastest: &Loop, body: &[Stmt], may_overrule: bool, is_short: bool) -> bool {
        let is_candidate = |counted: &Loop| counted.directive().is_some() && !is_tiny(counted);
        let is_large = self.private_bytes(body).is_none_or(|bytes| bytes > MOST_THREAD_BYTES);
        let keeps = |counted: &Loop| !(may_overrule && self.is_free && is_tiny(counted) && !is_large);
        let lead = coalescing::inner_lead(fastest, body, is_candidate);
        let mut wanted = lead > 0;
        walk_stmts(body, &mut |stmt| {
            let Some(counted) = edit::as_loop(stmt) else { return };
            wanted |= counted.directive().is_some_and(|it| !it.levels.is_empty() && keeps(counted));
            wanted |= is_candidate(counted) && (is_short || is_large && lead == 0);
        });
        wanted
    }

    /// Of the arrays that `body` declares outside its parallel loops. `None` if only the run tells.
    fn private_bytes(&self, body: &[Stmt]) -> Option<i64> {
        let arrays = split::outer_arrays(body);
        let mut total = Some(0);
        walk_stmts(body, &mut |stmt| match &stmt.kind {
            StmtKind::Allocate { var, count, .. } if arrays.contains(var) => {
                total = total.zip(count.as_int()).map(|(total, count)| total + count * self.cx.element_bytes(*var));
            }
            _ => {}
        });
        total
    }
}

fn directive_of(counted: &Loop) -> &LoopDirective {
    counted.directive().expect("only parallel loops are mapped")
}

/// Whether the inner loops are short or ragged, as the rows of a sparse matrix are, and use no workers.
fn suits_warps(body: &[Stmt]) -> bool {
    let mut loaded = Vars::new();
    walk_stmts(body, &mut |stmt| match &stmt.kind {
        StmtKind::Declare { var, value: Some(value) } if memory::loads(value) => loaded.extend([*var]),
        _ => {}
    });
    let mut suits = !stated_levels(body).iter().any(|level| *level < Vector);
    split::for_outer_loops(body, &mut |_, counted| {
        let trips = edit::product(nests::rectangle(counted).into_iter().map(Loop::trips));
        let is_row = !memory::is_fixed(&counted.start, &loaded) || !directive_of(counted).reductions.is_empty();
        suits &= trips.as_int().map_or(is_row && !memory::is_fixed(&trips, &loaded), |trips| trips <= WARP_TRIPS);
        suits &= directive_of(counted).sizes == Sizes::default();
    });
    suits
}

fn clear_tiny(block: &mut [Stmt]) {
    walk_stmts_mut(block, &mut |stmt| {
        if let Some(counted) =
            edit::as_loop_mut(stmt).filter(|counted| counted.directive().is_some() && is_tiny(counted))
        {
            directive(counted).levels.clear();
        }
    });
}

/// Moves the loop at depth `from` of a band to depth `to`.
fn make_innermost(head: &mut Loop, from: usize, to: usize) {
    for depth in from..to {
        let Loop { var, start, limit, is_inclusive, step, body, .. } = nth_mut(head, depth);
        let inner = edit::as_loop_mut(&mut body[0]).expect("a band is a tight nest");
        std::mem::swap(var, &mut inner.var);
        std::mem::swap(start, &mut inner.start);
        std::mem::swap(limit, &mut inner.limit);
        std::mem::swap(is_inclusive, &mut inner.is_inclusive);
        std::mem::swap(step, &mut inner.step);
    }
}

/// Whether all iterations update one place atomically, so that threads would only wait for each other.
fn contends(counted: &Loop) -> bool {
    let mut varying = usage::varying(&counted.body);
    varying.insert(counted.var);
    any_stmt(
        &counted.body,
        |stmt| matches!(&stmt.kind, StmtKind::Atomic { place, value: Some(_), .. } if !usage::mentions_any(place, &varying)),
    )
}
