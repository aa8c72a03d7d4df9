//! Lowers a kernel for CPU cores: each gang is one thread with one stretch of the iterations, and inner loops use SIMD.

use gangway_ir::*;

use crate::band::Band;
use crate::builder::{Builder, Lowered, Plan, Shape};
use crate::context::Context;
use crate::{coalescing, edit, memory, nests, storage, usage};

/// Two vectors of doubles on the widest machines, so that one addition need not wait for the last.
const LANES: i64 = 16;

struct Cpu<'c, 'a> {
    builder: Builder<'c, 'a>,
    /// For each gang loop, its iterations if the host knows them.
    iterations: Vec<Option<Expr>>,
}

pub fn lower(cx: &mut Context, plan: Plan) -> Lowered {
    let bounds = storage::size_bounds(&plan);
    let (builder, mut body) = Builder::new(cx, plan);
    let mut cpu = Cpu { builder, iterations: Vec::new() };
    for reduction in cpu.builder.plan.reductions.clone() {
        cpu.finish_later(reduction, &mut body, Builtin::GangX.into());
    }
    let mut body = cpu.block(body);
    let Cpu { mut builder, iterations } = cpu;
    body.splice(0..0, std::mem::take(&mut builder.prologue));

    let processors = Expr::from(Builtin::Processors);
    let useful = |work: Option<Expr>| work.map_or(processors.clone(), |work| work.min(processors.clone()));
    let gangs = builder.stated_gangs().or(iterations.into_iter().map(useful).reduce(Expr::max)).unwrap_or(Expr::i64(1));
    let gangs = builder.hold_on_host(gangs.max(Expr::i64(1)).min(Expr::i64(i32::MAX.into())));
    let mut shape = Shape { gangs, workers: Expr::i64(1), lanes: Expr::i64(1) };
    let layout = storage::Layout::choose(&mut builder, &body, &bounds, Processor::Cpu, &mut shape, 1);
    if !builder.finishing.is_empty() {
        let (mut each, last) = builder.finish(&shape.gangs, None);
        body.append(&mut each);
        body.append(&mut builder.when_last(last));
    }
    layout.apply(&mut builder, &mut body, &shape);
    Lowered { host: builder.host, body, shape, most_threads: 1 }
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
        let mut reductions = std::mem::take(&mut band.directive.reductions);
        for reduction in &mut reductions {
            if self.builder.is_shared_by_gangs(reduction) {
                let number = band.number();
                *reduction = self.finish_later(reduction.clone(), &mut band.body, number);
            }
        }
        let is_first_dimension = band.directive.gang_dimension == 1;
        self.iterations.push(if is_first_dimension { band.estimated_total() } else { Some(Expr::i64(1)) });
        let (gang, gangs) = self.builder.gang_in(band.directive.gang_dimension);
        let directive = LoopDirective { reductions, depth: 1, ..band.directive.clone() };
        let total = band.total.clone();
        match directive.gang_chunk.clone().map(|chunk| chunk.max(Expr::i64(1))) {
            None => {
                let edge = |gang: Expr| {
                    gang.clone() * (total.clone() / gangs.clone()) + gang.min(total.clone() % gangs.clone())
                };
                let first = self.builder.bind(&mut code, "", edge(gang.clone()));
                let end = self.builder.bind(&mut code, "", edge(gang + Expr::i64(1)));
                let stretch = self.stretch(&band, directive, [first.clone(), end.clone()], &mut code);
                code.push(Stmt::when(Expr::binary(BinaryOp::Lt, first, end), stretch, span));
            }
            Some(chunk) => {
                let first = self.builder.add_var("", Type::I64);
                let end = (first.clone() + chunk.clone()).min(total.clone());
                let stretch = self.stretch(&band, directive, [first.clone(), end], &mut code);
                let chunks = Loop::counting(edit::var_of(&first), total, stretch);
                code.push(Loop { start: gang * chunk.clone(), step: gangs * chunk, ..chunks }.at(span));
            }
        }
        code
    }

    /// Runs the iterations from `first` to before `end`, which are at least one, row by row.
    fn stretch(&mut self, band: &Band, directive: LoopDirective, [first, end]: [Expr; 2], before: &mut Block) -> Block {
        let outer = band.loops.len() - 1;
        let (fastest, length) = (&band.loops[outer], band.trips[outer].clone());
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
        let (from, to) =
            ((first.clone() - skipped.clone()).max(Expr::i64(0)), (end.clone() - skipped).min(length.clone()));
        body.append(&mut row(self, from, to));
        let rows = Loop::counting(edit::var_of(&number), edit::ceiling(end, length.clone()), body);
        vec![Loop { start: first / length, ..rows }.at(band.span)]
    }

    /// A parallel loop that one thread runs.
    fn in_step(&mut self, mut counted: Loop, span: Span) -> Block {
        let LoopMode::Directive(directive) = std::mem::replace(&mut counted.mode, LoopMode::Plain) else {
            unreachable!("the loop is parallel")
        };
        if let Some(swept) = sweep_inside(&counted, &directive, span) {
            return self.block(vec![swept]);
        }
        if !can_run_in_step(&counted, &directive) {
            counted.body = self.block(counted.body);
            return vec![counted.at(span)];
        } else if directive.reductions.is_empty() {
            return vec![Loop { mode: LoopMode::Simd, ..counted }.at(span)];
        }
        let (mut code, mut after, mut parts) = (Block::new(), Block::new(), Vec::new());
        for reduction in directive.reductions {
            let (accumulator, mut start) = self.builder.gather(reduction, &mut counted.body, Expr::i64(0), None);
            code.append(&mut start);
            after.append(&mut self.builder.complete(&accumulator, None));
            parts.push((accumulator.reduction.op, accumulator.part));
        }
        counted.start = self.builder.bind(&mut code, "", counted.start);
        counted.limit = self.builder.bind(&mut code, "", counted.limit);
        let strips = self.builder.bind(&mut code, "", (counted.trips() / Expr::i64(LANES)).max(Expr::i64(0)));
        let whole = self.in_strips(&counted, strips.clone(), &parts, span);
        code.push(Stmt::when(strips.clone().compare(BinaryOp::Gt, 0), whole, span));
        code.push(Loop { start: counted.value_at(strips * Expr::i64(LANES)), ..counted }.at(span));
        [code, after].concat()
    }

    /// Runs the first `strips · LANES` iterations with a part of each reduction in each lane.
    ///
    /// OpenMP's own clause would let the width of the machine's vectors change a sum. GCC 12 also miscompiles it when
    /// it finds that the loop adds nothing.
    fn in_strips(&mut self, counted: &Loop, strips: Expr, parts: &[(ReductionOp, Expr)], span: Span) -> Block {
        let (mut before, mut after) = (Block::new(), Block::new());
        let ty = counted.start.ty.clone();
        let (lane, index) = (self.builder.add_var("", Type::I32), edit::twin(self.builder.cx.function, counted.var));
        let mut body = edit::fresh_copy(self.builder.cx.function, &counted.body);
        edit::rename_one(&mut body, counted.var, index);
        for (op, part) in parts {
            let array = self.builder.add_var("", part.ty.clone().pointer_to());
            let cell = |lane: Expr| edit::element(&array, lane, span);
            edit::replace(&mut body, part, &cell(lane.clone()));
            let function = &mut *self.builder.cx.function;
            before.push(Stmt::allocate(edit::var_of(&array), Expr::i64(LANES), span));
            before.push(edit::repeat(function, Expr::i64(LANES), span, |_, lane| {
                vec![Stmt::assign(cell(lane), op.identity(&part.ty), span)]
            }));
            after.push(edit::repeat(function, Expr::i64(LANES), span, |_, lane| {
                vec![Stmt::assign(part.clone(), op.apply(part.clone(), cell(lane)), span)]
            }));
        }
        before.push(self.builder.stride(Expr::i64(0), strips, Expr::i64(1), |builder, strip| {
            let mut code = Block::new();
            let first = builder.bind(&mut code, "", counted.value_at(strip * Expr::i64(LANES)));
            let value = first + lane.clone().cast(ty.clone()) * counted.step.clone().cast(ty);
            body.insert(0, Stmt::declare(index, Some(value), span));
            let [start, limit] = [0, LANES].map(|bound| Expr::int(bound, Type::I32));
            code.push(
                Loop { start, mode: LoopMode::Simd, ..Loop::counting(edit::var_of(&lane), limit, body) }.at(span),
            );
            code
        }));
        [before, after].concat()
    }
}

/// A parallel loop along memory, around a recurrence across it, needs the opposite order for SIMD.
fn sweep_inside(counted: &Loop, directive: &LoopDirective, span: Span) -> Option<Stmt> {
    let varying = &usage::varying(&counted.body) | &usage::Vars::from([counted.var]);
    let inner = nests::tight_inner(counted, &varying)
        .filter(|inner| inner.mode == LoopMode::Plain && !memory::loads(&inner.trips()))?;
    let along = Loop { body: inner.body.clone(), ..counted.clone() };
    let is_better = directive.reductions.is_empty() && coalescing::fastest(&[counted, inner]) == 0;
    (is_better && can_run_in_step(&along, directive)).then(|| {
        // The loop is one gang's share already.
        let mut directive = directive.clone();
        directive.levels.retain(|&level| level != Level::Gang);
        let along = Loop { mode: LoopMode::Directive(Box::new(directive)), ..along };
        Loop { body: vec![along.at(span)], ..inner.clone() }.at(span)
    })
}

fn can_run_in_step(counted: &Loop, directive: &LoopDirective) -> bool {
    let is_simple = |it: &Reduction| {
        it.count.is_none() && it.op != ReductionOp::Last && (it.place.ty.is_int() || it.place.ty.is_float())
    };
    let is_straight =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Assign { .. } | StmtKind::If { .. });
    let reduced: usage::Vars = directive.reductions.iter().filter_map(|it| it.place.as_var()).collect();
    // A sum that no one asked to have in parallel keeps its order.
    let may_reorder = !directive.is_implied || !directive.levels.is_empty() || directive.reductions.is_empty();
    let is_one_gangs = directive.levels == [Level::Gang];
    may_reorder
        && !is_one_gangs
        && counted.step.as_int().is_some()
        && directive.reductions.iter().all(is_simple)
        && usage::assigned_outer(&counted.body).is_subset(&reduced)
        && !any_stmt(&counted.body, |stmt| !is_straight(stmt))
}
