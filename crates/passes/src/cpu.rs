//! Lowers a kernel for CPU cores: each gang is one thread with one stretch of the iterations, and inner loops use SIMD.

use gangway_ir::*;

use crate::abreast::Abreast;
use crate::band::Band;
use crate::builder::{Builder, Lowered, Plan, Shape};
use crate::context::Context;
use crate::prefetch::Prefetching;
use crate::{abreast, balance, coalescing, edit, memory, nests, simd, storage, unroll, usage, work};

/// In the units of [`work`]. Less takes one thread a few microseconds, about as long as waking and joining the others.
const LEAST_SHARED_WORK: i64 = 48 << 10;
/// The side of a tile: two lines of doubles, in as many rows as the cache has room for if they all fall into one set.
const TILE: i64 = 16;
/// A larger body takes long to compile for each instruction set.
const MOST_FLAT_NODES: i64 = 1500;

struct Cpu<'c, 'a> {
    builder: Builder<'c, 'a>,
    /// For each gang loop, how many threads it can use, if the host knows that.
    useful_gangs: Vec<Option<Expr>>,
    is_tuned: bool,
    may_balance: bool,
    prefetching: Prefetching,
    /// A shorter stretch of the gang loop at hand would cut up too many of its tiles or strips.
    least_stretch: Expr,
}

/// A kernel that is not `is_tuned` takes less time to compile.
pub fn lower(cx: &mut Context, plan: Plan, is_tuned: bool) -> Lowered {
    let bounds = storage::size_bounds(&plan);
    let (builder, mut body) = Builder::new(cx, plan);
    let prefetching = Prefetching { is_wanted: is_tuned, private: usage::arrays(&body), visits: Expr::i64(1) };
    let may_balance = is_tuned && balance::runs_once(&body);
    let mut cpu =
        Cpu { builder, useful_gangs: Vec::new(), is_tuned, may_balance, prefetching, least_stretch: Expr::i64(1) };
    for reduction in cpu.builder.plan.reductions.clone() {
        cpu.finish_later(reduction, &mut body, Builtin::GangX.into());
    }
    let mut body = cpu.block(body);
    let Cpu { mut builder, useful_gangs, .. } = cpu;
    body.splice(0..0, std::mem::take(&mut builder.prologue));

    update_own_arrays_plainly(&builder, &mut body);

    let processors = Expr::from(Builtin::Processors);
    let useful = |work: Option<Expr>| work.map_or(processors.clone(), |work| work.min(processors.clone()));
    let gangs =
        builder.stated_gangs().or(useful_gangs.into_iter().map(useful).reduce(Expr::max)).unwrap_or(Expr::i64(1));
    let gangs = builder.hold_on_host(gangs.max(Expr::i64(1)).min(Expr::i64(i32::MAX.into())));
    let mut shape = Shape { gangs, workers: Expr::i64(1), lanes: Expr::i64(1) };
    let layout = storage::Layout::choose(&mut builder, &body, &bounds, Processor::Cpu, &mut shape, 1);
    if !builder.finishing.is_empty() {
        let (mut each, last) = builder.finish(&shape.gangs, None);
        body.append(&mut each);
        body.append(&mut builder.when_last(last));
    }
    layout.apply(&mut builder, &mut body, &shape);
    Lowered { host: builder.host, body, shape, most_threads: 1, tuning: None }
}

/// A gang's arrays have one thread, and its loops with atomics were kept from SIMD.
fn update_own_arrays_plainly(builder: &Builder, body: &mut Block) {
    let own = usage::arrays(body);
    let is_own = |place: &Expr| memory::pointer_of(place).is_some_and(|it| own.contains(&it));
    edit::expand(body, &mut |stmt| match stmt.kind {
        StmtKind::Atomic { place, old, value: Some(value) } if is_own(&place) => {
            vec![Stmt::assign(builder.cx.read(old), place.clone(), stmt.span), Stmt::assign(place, value, stmt.span)]
        }
        _ => vec![stmt],
    });
}

impl Cpu<'_, '_> {
    fn block(&mut self, block: Block) -> Block {
        let mut code = Block::new();
        for mut stmt in block {
            let first_level = edit::directive_of(&stmt).map(|directive| directive.levels.first().copied());
            match (stmt.kind, first_level) {
                (StmtKind::Loop(head), Some(Some(Level::Gang))) => code.append(&mut self.share(*head, stmt.span)),
                (StmtKind::Loop(counted), Some(_)) => code.append(&mut self.in_step(*counted, stmt.span)),
                (kind, _) => {
                    stmt.kind = kind;
                    stmt.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner)));
                    code.push(stmt);
                }
            }
        }
        code
    }

    fn finish_later(&mut self, reduction: Reduction, body: &mut Block, number: Expr) -> Reduction {
        let (accumulator, mut start) = self.builder.gather(reduction, body, number, None);
        self.builder.prologue.append(&mut start);
        self.builder.finishing.push(accumulator.clone());
        Reduction { place: accumulator.part, ..accumulator.reduction }
    }

    fn share(&mut self, head: Loop, span: Span) -> Block {
        let mut code = Block::new();
        let mut band = Band::open(&mut self.builder, head, span, &mut code);
        let may_balance = self.may_balance && balance::is_legal(&self.builder, &band);
        let mut reductions = std::mem::take(&mut band.directive.reductions);
        for reduction in &mut reductions {
            if self.builder.is_shared_by_gangs(reduction) {
                let number = band.number();
                *reduction = self.finish_later(reduction.clone(), &mut band.body, number);
            }
        }
        let is_first_dimension = band.directive.gang_dimension == 1;
        self.useful_gangs.push(if is_first_dimension { useful_gangs(&band) } else { Some(Expr::i64(1)) });
        let (gang, gangs) = self.builder.gang_in(band.directive.gang_dimension);
        let directive = LoopDirective { reductions, depth: 1, ..band.directive.clone() };
        let total = band.total.clone();
        match directive.gang_chunk.clone().map(|chunk| chunk.max(Expr::i64(1))) {
            None => {
                let [first, end] = [(); 2].map(|()| self.builder.add_var("", Type::I64));
                let share = edit::ceiling(total.clone(), gangs.clone());
                let stretch = self.stretch(&band, directive, [first.clone(), end.clone()], share, &mut code);
                let nth_of = |number, count| nth_stretch(&band, [first, end], number, count, stretch);
                let least = self.least_stretch.clone();
                code.extend(match may_balance.then(|| balance::pieces(&mut self.builder, &band, least)).flatten() {
                    None => nth_of(gang, gangs),
                    Some(pieces) => {
                        let number = self.builder.add_var("", Type::I64);
                        let piece = nth_of(number.clone(), gangs * pieces.clone());
                        balance::for_each_piece(&mut self.builder, pieces, &number, piece, span)
                    }
                });
            }
            Some(chunk) => {
                let first = self.builder.add_var("", Type::I64);
                let end = (first.clone() + chunk.clone()).min(total.clone());
                let stretch = self.stretch(&band, directive, [first.clone(), end], chunk.clone(), &mut code);
                let chunks = Loop::counting(edit::var_of(&first), total, stretch);
                code.push(Loop { start: gang * chunk.clone(), step: gangs * chunk, ..chunks }.at(span));
            }
        }
        self.prefetching.visits = Expr::i64(1);
        code
    }

    /// Runs the iterations from `first` to before `end`, which are at least one, row by row. The thread runs about `share`
    /// in all.
    fn stretch(
        &mut self,
        band: &Band,
        directive: LoopDirective,
        [first, end]: [Expr; 2],
        share: Expr,
        before: &mut Block,
    ) -> Block {
        let outer = band.loops.len() - 1;
        let (fastest, length) = (&band.loops[outer], band.trips[outer].clone());
        let is_tiled = self.is_tuned
            && outer > 0
            && simd::is_straight(&band.body)
            && directive.reductions.is_empty()
            && simd::has_free_lanes(&Loop { body: band.body.clone(), ..fastest.clone() }, &directive)
            && coalescing::is_crossed(&band.loops[outer - 1], fastest, &band.body);
        let iterations = end.clone() - first.clone();
        self.prefetching.visits = match any_stmt(&band.body, |stmt| edit::as_loop(stmt).is_some()) {
            _ if is_tiled => Expr::i64(0),
            true => share,
            false => edit::ceiling(share, length.clone().min(iterations)),
        };
        let row = |cpu: &mut Self, from: Expr, to: Expr| {
            let (start, limit) = (fastest.value_at(from), fastest.value_at(to - Expr::i64(1)));
            let mode = LoopMode::Directive(Box::new(directive));
            cpu.in_step(
                Loop { start, limit, is_inclusive: true, mode, body: band.body.clone(), ..fastest.clone() },
                band.span,
            )
        };
        if outer == 0 {
            return row(self, first, end);
        }
        let number = self.builder.add_var("", Type::I64);
        let mut body = band.variables(&mut self.builder, outer, number.clone(), before);
        let skipped = number.clone() * length.clone();
        let rows = Loop::counting(edit::var_of(&number), edit::ceiling(end.clone(), length.clone()), Block::new());
        let rows = Loop { start: first.clone() / length.clone(), ..rows };
        let (from, to) = (first - skipped.clone(), (end - skipped).min(length.clone()));
        if !is_tiled {
            body.append(&mut row(self, from.max(Expr::i64(0)), to));
            return vec![Loop { body, ..rows }.at(band.span)];
        }
        self.least_stretch = band.estimated_trips(outer) * Expr::i64(2 * TILE);
        let [across, along] =
            [outer - 1, outer].map(|at| self.builder.cx.words(&self.builder.cx.read(band.loops[at].var)));
        self.builder
            .cx
            .diagnostics
            .remark(band.span, format!("`{across}` and `{along}` run in tiles, since each walks through some memory"));
        let [top, left] = [(); 2].map(|()| self.builder.add_var("", Type::I64));
        let tiles = |corner: &Expr, start, end, inner: Loop| Loop {
            start,
            step: Expr::i64(TILE),
            ..Loop::counting(edit::var_of(corner), end, vec![inner.at(band.span)])
        };
        let [bottom, right] = [&top, &left].map(|corner| corner.clone() + Expr::i64(TILE));
        let (from, to) =
            (self.builder.bind(&mut body, "", from.max(left.clone())), self.builder.bind(&mut body, "", to.min(right)));
        body.push(Stmt::when(Expr::binary(BinaryOp::Lt, from.clone(), to.clone()), row(self, from, to), band.span));
        let tile = Loop { start: top.clone(), limit: bottom.min(rows.limit.clone()), body, ..rows.clone() };
        vec![tiles(&top, rows.start, rows.limit, tiles(&left, Expr::i64(0), length, tile)).at(band.span)]
    }

    /// A parallel loop that one thread runs.
    fn in_step(&mut self, mut counted: Loop, span: Span) -> Block {
        let rectangle = nests::rectangle(&counted).len() as u32;
        let LoopMode::Directive(mut directive) = std::mem::replace(&mut counted.mode, LoopMode::Plain) else {
            unreachable!("the loop is parallel")
        };
        if let Some(swept) = simd::sweep_inside(&counted, &directive, span) {
            return self.block(vec![swept]);
        }
        if directive.levels.is_empty() && !directive.is_implied {
            // The mapping found no level left for its `collapse`, but a CPU has lanes to spare.
            directive.depth = rectangle;
        }
        if self.is_tuned && directive.depth == 1 {
            self.flatten(&mut counted, &directive);
        }
        if simd::suits(&counted, &directive) {
            return simd::lower(&mut self.builder, counted, *directive, &self.prefetching, span);
        }
        let Some(abreast) = self.is_tuned.then(|| Abreast::choose(&self.builder, &counted, &directive)).flatten()
        else {
            return self.in_turn(counted, span);
        };
        self.least_stretch = Expr::i64(abreast::MOST_LANES);
        let Some(is_narrow) = abreast.is_too_narrow(&counted) else {
            return abreast.lower(&mut self.builder, counted, span);
        };
        let mut copy = edit::fresh_copy(self.builder.cx.function, &[counted.clone().at(span)]);
        self.builder.on_device.append(&mut usage::varying(&copy));
        self.prefetching.private.append(&mut usage::arrays(&copy));
        let copy = edit::as_loop_mut(&mut copy[0]).expect("it is a copy of one").clone();
        edit::branch(is_narrow, self.in_turn(copy, span), abreast.lower(&mut self.builder, counted, span), span)
    }

    /// Unrolls the short loops of a stencil or the like, so that the lanes can run along the loop around them.
    fn flatten(&mut self, counted: &mut Loop, directive: &LoopDirective) {
        if simd::has_free_lanes(counted, directive)
            && coalescing::outer_lead(counted, &usage::following(counted), |_| true) > 0
            && let Some(body) = unroll::flattened(self.builder.cx.function, &counted.body, MOST_FLAT_NODES)
        {
            self.builder.on_device.append(&mut usage::varying(&body));
            counted.body = body;
        }
    }

    fn in_turn(&mut self, mut counted: Loop, span: Span) -> Block {
        counted.body = self.block(counted.body);
        self.prefetching.between_strips(&mut self.builder, counted, span)
    }
}

/// Cuts the band into `count` even stretches, and runs `body` with the edges of one, unless that is empty.
fn nth_stretch(band: &Band, [first, end]: [Expr; 2], number: Expr, count: Expr, body: Block) -> Block {
    let (each, spare) = (band.total.clone() / count.clone(), band.total.clone() % count);
    let edge = |at: Expr| at.clone() * each.clone() + at.min(spare.clone());
    vec![
        Stmt::declare(edit::var_of(&first), Some(edge(number.clone())), band.span),
        Stmt::declare(edit::var_of(&end), Some(edge(number + Expr::i64(1))), band.span),
        Stmt::when(Expr::binary(BinaryOp::Lt, first, end), body, band.span),
    ]
}

fn useful_gangs(band: &Band) -> Option<Expr> {
    let iterations = band.estimated_total()?;
    if !simd::is_straight(&band.body) {
        return Some(iterations);
    }
    let is_little = iterations.clone().compare(BinaryOp::Lt, LEAST_SHARED_WORK / work::of_one_pass(&band.body).max(1));
    Some(Expr::select(is_little, Expr::i64(1), iterations))
}
