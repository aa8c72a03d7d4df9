//! Fits the lanes that share a row to its length: part of a warp for many short rows, and a large gang for few long ones.

use gangway_ir::Level::{Gang, Vector, Worker};
use gangway_ir::*;

use crate::builder::Plan;
use crate::context::Context;
use crate::items::Cells;
use crate::memory::{self, Footprint, Reference};
use crate::usage::{self, Vars};
use crate::{coalescing, edit, nests, roots, split};

/// A longer row keeps a whole warp busy.
const LONGEST_FOR_QUARTER: i64 = 96;
/// So short a row lies in about one line of memory, which one thread may as well read.
const LONGEST_FOR_THREAD: i64 = 8;
/// For each multiprocessor. With fewer, more threads are better than busier ones.
const LEAST_ROWS: i64 = 256;
/// The largest gang.
const MOST_LANES: i64 = 1024;
/// For each multiprocessor. So few gangs of the usual size leave it mostly idle.
const FEW_ROWS: i64 = 4;
/// A larger body would lack registers in the largest gang.
const MOST_NODES: usize = 600;

/// A plan with larger gangs, and for the host, when it pays.
pub fn wider_plan(cx: &mut Context, plan: &Plan, cells: &Cells) -> Option<(Plan, Expr)> {
    let rows = Rows::of(plan, cells, &[Gang])?;
    let sums = |row: &&Loop| row.directive().is_some_and(|it| it.levels == [Vector] && !it.reductions.is_empty());
    let is_long = |row: &Loop| {
        let length =
            Some(nests::iterations(&nests::rectangle(row))).filter(|it| memory::is_fixed(it, &rows.unknown))?;
        Some(length.compare(BinaryOp::Ge, 4 * MOST_LANES))
    };
    let is_any_long = rows.loops.iter().copied().filter(sums).filter_map(is_long).reduce(Expr::or)?;
    let are_few = Expr::binary(BinaryOp::Le, rows.count, Expr::from(Builtin::Processors) * Expr::i64(FEW_ROWS));
    let requirement = on_host(plan, is_any_long.and(are_few)).filter(|_| usage::nodes_in(&plan.body) <= MOST_NODES)?;
    cx.diagnostics.remark(rows.span, format!("where there are few long rows, each gets {MOST_LANES} lanes"));
    let sizes = Sizes { vector: Some(Expr::i64(MOST_LANES)), ..Sizes::default() };
    Some((Plan { sizes, ..plan.clone() }, requirement))
}

/// `None` if it never holds.
fn on_host(plan: &Plan, condition: Expr) -> Option<Expr> {
    Some(roots::without_traps(plan.hinted(&condition))).filter(|it| it.as_int() != Some(0))
}

/// Other plans, the narrowest last, and for the host, when each pays.
pub fn narrower_plans(cx: &mut Context, plan: &Plan, cells: &Cells) -> Vec<(Plan, Expr)> {
    // Room for a reduced array is laid out by warps.
    let reduces_arrays = usage::reductions(&plan.body).iter().any(|it| it.count.is_some());
    let may_be_many = |rows: &Rows| rows.count.as_int().is_none_or(|count| count >= LEAST_ROWS);
    let rows = Rows::of(plan, cells, &[Gang, Worker]).filter(|rows| may_be_many(rows) && !reduces_arrays);
    let Some(rows) = rows else { return Vec::new() };
    let are_within = |longest, if_unknown: bool| {
        let least = Expr::from(Builtin::Processors) * Expr::i64(LEAST_ROWS);
        let fits = |length: &Length| match length {
            Length::About(length) => length.clone().compare(BinaryOp::Le, longest),
            Length::Compressed => Expr::bool(if_unknown),
            Length::Unknown => Expr::bool(false),
        };
        let all = rows.loops.iter().map(|row| fits(&rows.length(row))).fold(Expr::bool(true), Expr::and);
        let are_many = Expr::binary(BinaryOp::Ge, rows.count.clone(), least);
        on_host(plan, all.and(are_many))
    };
    // Most sparse matrices have short rows, and long ones lose little.
    let by_quarters =
        are_within(LONGEST_FOR_QUARTER, true).map(|it| (Plan { has_quarter_warps: true, ..plan.clone() }, it));
    let by_threads = are_within(LONGEST_FOR_THREAD, false).map(|it| (thread_for_each(plan.clone()), it));
    if by_quarters.is_some() {
        let or_less = if by_threads.is_some() { ", or just one" } else { "" };
        cx.diagnostics.remark(rows.span, format!("where there are many short rows, each gets 8 lanes{or_less}"));
    }
    by_quarters.into_iter().chain(by_threads).collect()
}

fn thread_for_each(mut plan: Plan) -> Plan {
    walk_stmts_mut(&mut plan.body, &mut |stmt| {
        if let Some(directive) = edit::as_loop_mut(stmt).and_then(edit::directive_mut) {
            directive.levels = if directive.levels.first() == Some(&Gang) { vec![Gang, Vector] } else { Vec::new() };
        }
    });
    plan
}

enum Length {
    /// For the host.
    About(Expr),
    /// The rows lie end to end, in an array of unknown size.
    Compressed,
    Unknown,
}

/// A nest that gives each row a team of lanes, and has no private arrays.
struct Rows<'a> {
    cells: &'a Cells,
    count: Expr,
    /// Those that run along a row.
    loops: Vec<&'a Loop>,
    /// What the host has no value for.
    unknown: Vars,
    span: Span,
}

impl<'a> Rows<'a> {
    fn of(plan: &'a Plan, cells: &'a Cells, levels: &[Level]) -> Option<Self> {
        let nest = plan.body.last().filter(|_| plan.can_be_reshaped() && plan.sizes.vector.is_none())?;
        let head = edit::as_loop(nest)?;
        let directive = head.directive().filter(|it| it.levels == levels && it.gang_chunk.is_none())?;
        if !usage::arrays(&plan.body).is_empty() || Footprint::of(&plan.body).has_calls {
            return None;
        }
        let band = std::iter::successors(Some(head), |outer| edit::as_loop(outer.body.first()?));
        let band: Vec<_> = band.take(directive.depth as usize).collect();
        let unknown = &usage::varying(&plan.body) - &plan.hints.keys().copied().collect();
        let count = Some(nests::iterations(&band)).filter(|it| memory::is_fixed(it, &unknown))?;
        let mut loops = Vec::new();
        split::for_outer_loops(&band.last()?.body, &mut |_, row| loops.push(row));
        Some(Self { cells, count, loops, unknown, span: nest.span })
    }

    fn length(&self, row: &Loop) -> Length {
        let is_known = |value: &Expr| memory::is_fixed(value, &self.unknown);
        let footprint = Footprint::of(&row.body);
        let walked = footprint.references.iter().filter(|it| coalescing::small_step(it, row).is_some());
        let is_compressed = !is_known(&row.start);
        let lengths = walked.filter_map(|it| self.length_of(it, row, is_compressed));
        let exact = edit::product(nests::rectangle(row).into_iter().map(Loop::trips));
        match [exact].into_iter().chain(lengths).find(is_known) {
            Some(length) => Length::About(length),
            None if is_compressed => Length::Compressed,
            None => Length::Unknown,
        }
    }

    /// The mean length, if the rows lie end to end in the array, and otherwise the greatest.
    fn length_of(&self, reference: &Reference, row: &Loop, is_compressed: bool) -> Option<Expr> {
        let along = reference.path.subscripts().find(|at| at.index.mentions(row.var))?;
        let is_flat = reference.path.subscripts().count() == 1;
        let section = reference.root_var().and_then(|root| self.cells.sections.get(&root)).filter(|_| is_flat);
        let extent = along.extent.clone().or(section.map(|it| roots::span_of(it).1))?;
        Some(if is_compressed && is_flat { extent / self.count.clone().max(Expr::i64(1)) } else { extent })
    }
}
