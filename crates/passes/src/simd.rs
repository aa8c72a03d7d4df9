//! Gives a CPU thread's parallel loop the form that GCC turns into vector instructions.

use gangway_ir::*;

use crate::builder::Builder;
use crate::memory::{self, Footprint};
use crate::prefetch::Prefetching;
use crate::{coalescing, edit, nests, roots, usage};

/// Two vectors of doubles on the widest machines, so that one addition need not wait for the last.
const LANES: i64 = 16;
/// For the end of a row, and for rows that gather, which are often short: one vector of doubles on most machines.
const FEW_LANES: i64 = 4;

/// Whether [`lower`] takes the band that starts at `head`.
pub fn suits(head: &Loop, directive: &LoopDirective) -> bool {
    can_run_in_step(innermost(head, directive), directive)
}

fn innermost<'a>(head: &'a Loop, directive: &LoopDirective) -> &'a Loop {
    (1..directive.depth)
        .fold(head, |outer, _| outer.body.last().and_then(edit::as_loop).expect("a band is a tight nest"))
}

/// The lanes run along the band's innermost loop. The lanes' parts of a reduction last through the loops around it.
pub fn lower(
    builder: &mut Builder,
    mut head: Loop,
    directive: LoopDirective,
    prefetching: &Prefetching,
    span: Span,
) -> Block {
    let widths = if coalescing::gathers(innermost(&head, &directive)) { &[FEW_LANES][..] } else { &[LANES, FEW_LANES] };
    let (mut before, mut after, mut parts) = (Block::new(), Block::new(), Vec::new());
    // Short rows would not repay starting and joining the lanes.
    let row = innermost(&head, &directive).trips();
    let is_known = directive.depth == 1 || memory::is_fixed(&row, &usage::varying(&[head.clone().at(span)]));
    let uses_lanes = match is_known && !directive.reductions.is_empty() && widths[0] == LANES {
        true => builder.bind(&mut before, "", roots::without_traps(row).compare(BinaryOp::Ge, LANES)),
        false => Expr::bool(true),
    };
    for reduction in directive.reductions {
        let (accumulator, mut start) = builder.gather(reduction, &mut head.body, Expr::i64(0), None);
        let (op, whole) = (accumulator.reduction.op, accumulator.part.clone());
        let lanes = builder.add_var("", whole.ty.clone().pointer_to());
        let cell = |lane: Expr| edit::element(&lanes, lane, span);
        before.append(&mut start);
        before.push(Stmt::allocate(edit::var_of(&lanes), Expr::i64(widths[0]), span));
        let mut for_lanes = |each: &dyn Fn(Expr) -> Stmt| {
            let all = edit::repeat(builder.cx.function, Expr::i64(widths[0]), span, |_, lane| vec![each(cell(lane))]);
            Stmt::when(uses_lanes.clone(), vec![all], span)
        };
        before.push(for_lanes(&|cell| Stmt::assign(cell, op.identity(&whole.ty), span)));
        after.push(for_lanes(&|cell| Stmt::assign(whole.clone(), op.apply(whole.clone(), cell), span)));
        after.append(&mut builder.complete(&accumulator, None));
        parts.push(Parts { whole, lanes });
    }
    let rows = Rows { parts, widths, prefetching, span };
    [before, nest(builder, head, directive.depth, &rows), after].concat()
}

/// How to run the innermost loop of a band.
struct Rows<'a> {
    parts: Vec<Parts>,
    /// If it has reductions: the lanes for most of a row, and then for what is left.
    widths: &'a [i64],
    prefetching: &'a Prefetching,
    span: Span,
}

/// Of one reduction.
struct Parts {
    /// The variable that the loop's body updates.
    whole: Expr,
    /// An array with an element for each lane.
    lanes: Expr,
}

fn nest(builder: &mut Builder, mut counted: Loop, depth: u32, rows: &Rows) -> Block {
    let span = rows.span;
    counted.mode = LoopMode::Plain;
    if depth > 1 {
        let Some(StmtKind::Loop(inner)) = counted.body.pop().map(|stmt| stmt.kind) else {
            unreachable!("a band is a tight nest")
        };
        counted.body.append(&mut nest(builder, *inner, depth - 1, rows));
        return vec![counted.at(span)];
    }
    let mut bounds = Block::new();
    counted.start = builder.bind(&mut bounds, "", counted.start);
    counted.limit = builder.bind(&mut bounds, "", counted.limit);
    let is_entered = counted.trips().compare(BinaryOp::Gt, 0);
    let mut code = load_rows(builder, &mut counted);
    if rows.parts.is_empty() {
        code.append(&mut rows.prefetching.between_strips(builder, Loop { mode: LoopMode::Simd, ..counted }, span));
    } else {
        let is_long = counted.trips().compare(BinaryOp::Ge, rows.widths[0]);
        let is_long = builder.bind(&mut code, "", is_long);
        for &width in rows.widths {
            let strips = Expr::select(is_long.clone(), counted.trips() / Expr::i64(width), Expr::i64(0));
            let strips = builder.bind(&mut code, "", strips);
            code.push(in_strips(builder, &counted, strips.clone(), width, rows));
            counted.start = builder.bind(&mut code, "", counted.value_at(strips * Expr::i64(width)));
        }
        code.push(counted.at(span));
    }
    bounds.push(Stmt::when(is_entered, code, span));
    bounds
}

/// Takes out of the loop the pointers that every iteration loads, such as `x[j]` in `x[j][i]`. GCC must otherwise
/// fear that each store changes them.
fn load_rows(builder: &mut Builder, counted: &mut Loop) -> Block {
    let mut code = Block::new();
    let may_store_pointer = |it: &memory::Reference| it.writes() && !it.place.ty.is_int() && !it.place.ty.is_float();
    if Footprint::of(&counted.body).references.iter().any(may_store_pointer) {
        return code;
    }
    let varying = &usage::varying(&counted.body) | &usage::Vars::from([counted.var]);
    loop {
        let footprint = Footprint::of(&counted.body);
        let is_row = |it: &&memory::Reference| {
            it.place.ty.is_pointer() && it.guards.is_empty() && memory::is_fixed(&it.place.clone().address(), &varying)
        };
        let Some(row) = footprint.references.iter().find(is_row).map(|it| it.place.clone()) else { return code };
        let loaded = builder.bind(&mut code, "", row.clone());
        edit::replace(&mut counted.body, &row, &loaded);
    }
}

/// Runs the first `strips · width` iterations with a part of each reduction in each lane.
///
/// OpenMP's own clause would let the width of the machine's vectors change a sum. GCC 12 also miscompiles it when
/// it finds that the loop adds nothing.
fn in_strips(builder: &mut Builder, counted: &Loop, strips: Expr, width: i64, rows: &Rows) -> Stmt {
    let (ty, span) = (counted.start.ty.clone(), rows.span);
    let (lane, index) = (builder.add_var("", Type::I32), edit::twin(builder.cx.function, counted.var));
    let mut body = edit::fresh_copy(builder.cx.function, &counted.body);
    edit::rename_one(&mut body, counted.var, index);
    for Parts { whole, lanes } in &rows.parts {
        // An update under a condition is then a blend, and no masked store.
        let (part, cell) = (builder.add_var("", whole.ty.clone()), edit::element(lanes, lane.clone(), span));
        edit::replace(&mut body, whole, &part);
        body.insert(0, Stmt::declare(edit::var_of(&part), Some(cell.clone()), span));
        body.push(Stmt::assign(cell, part, span));
    }
    builder.stride(Expr::i64(0), strips, Expr::i64(1), |builder, strip| {
        let mut code = Block::new();
        let first = builder.bind(&mut code, "", counted.value_at(strip * Expr::i64(width)));
        if width == rows.widths[0] {
            code.append(&mut rows.prefetching.requests(builder, counted, &first, width, span));
        }
        let value = first + lane.clone().cast(ty.clone()) * counted.step.clone().cast(ty);
        body.insert(0, Stmt::declare(index, Some(value), span));
        let [start, limit] = [0, width].map(|bound| Expr::int(bound, Type::I32));
        code.push(Loop { start, mode: LoopMode::Simd, ..Loop::counting(edit::var_of(&lane), limit, body) }.at(span));
        code
    })
}

/// A parallel loop along memory, around a recurrence across it, needs the opposite order for SIMD.
pub fn sweep_inside(counted: &Loop, directive: &LoopDirective, span: Span) -> Option<Stmt> {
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
    // A sum that no one asked to have in parallel keeps its order.
    let may_reorder = !directive.is_implied || !directive.levels.is_empty() || directive.reductions.is_empty();
    may_reorder
        && directive.reductions.iter().all(is_simple)
        && has_free_lanes(counted, directive)
        && is_straight(&counted.body)
}

/// Whether the iterations pass nothing to each other but their reductions. Those of a gang loop may, within a gang.
pub fn has_free_lanes(counted: &Loop, directive: &LoopDirective) -> bool {
    let reduced: usage::Vars = directive.reductions.iter().filter_map(|it| it.place.as_var()).collect();
    directive.levels != [Level::Gang]
        && counted.step.as_int().is_some()
        && usage::assigned_outer(&counted.body).is_subset(&reduced)
}

/// Whether the block has only assignments and branches.
pub fn is_straight(block: &[Stmt]) -> bool {
    !any_stmt(block, |stmt| {
        !matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Assign { .. } | StmtKind::If { .. })
    })
}
