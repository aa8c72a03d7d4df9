//! Has a CPU thread ask early for the memory that its loop walks through.
//!
//! The CPU's own prefetching stops at each page, and falls behind when rows of uneven length upset its branches.

use gangway_ir::*;

use crate::builder::Builder;
use crate::memory::{self, Footprint, Reference};
use crate::usage::{self, Vars};
use crate::{coalescing, edit, polynomial::Polynomial, roots};

const LINE_BYTES: i64 = 64;
/// About what one core reads while memory answers.
const AHEAD_BYTES: i64 = 2048;
/// A loop with more is busy enough, and its requests would only wait for each other.
const MOST_STREAMS: usize = 8;
/// With more iterations between requests, they come in bursts that stall the core.
const STRIP: i64 = 32;
/// The data of fewer fits a core's own cache.
const CACHED_ITERATIONS: i64 = 64 << 10;
/// Counting costs little beside a larger body.
const MOST_UNROLLED_NODES: usize = 100;

/// An array that a loop passes through in small steps.
struct Stream<'a> {
    place: &'a Expr,
    /// For each iteration. Negative if it goes backwards.
    bytes: i64,
    /// The value of the loop's [`mask`] at which it is used, if that matters.
    side: Option<bool>,
}

/// For one kernel.
pub struct Prefetching {
    pub is_wanted: bool,
    /// The kernel's own arrays, which lie in the cache.
    pub private: Vars,
    /// About how often one thread comes to the loop at hand.
    pub visits: Expr,
}

impl Prefetching {
    /// The requests that keep up with so many iterations, of which the first has the variable at `first`.
    pub fn requests(&self, builder: &Builder, counted: &Loop, first: &Expr, iterations: i64, span: Span) -> Block {
        let at_first = |expr: &Expr| edit::substituted(expr, |var| (var == counted.var).then(|| first.clone()));
        // The first cache has few misses in flight, and a table needs them for itself.
        let level = if self.updates_own_table(counted) { 2 } else { 1 };
        let streams = self.streams(builder, counted);
        let [mut always, then, otherwise] = [None, Some(true), Some(false)].map(|side| {
            let mut code = Block::new();
            for Stream { place, bytes, .. } in streams.iter().filter(|it| it.side == side) {
                // The iteration may never come to the place, as in a `while` loop.
                let place = roots::without_traps(at_first(place));
                for line in (0..bytes.abs() * iterations).step_by(LINE_BYTES as usize) {
                    let ahead = bytes.signum() * (AHEAD_BYTES + line);
                    code.push(edit::stmt(StmtKind::Prefetch { place: place.clone(), ahead, level }, span));
                }
            }
            code
        });
        // One iteration's mask stands for those ahead, so what is seldom used is seldom fetched.
        if let Some(mask) = mask(counted).filter(|_| !then.is_empty() || !otherwise.is_empty()) {
            always.append(&mut edit::branch(at_first(mask), then, otherwise, span));
        }
        always
    }

    /// Runs the loop in strips with requests between them, or in one if there is little data.
    pub fn between_strips(&self, builder: &mut Builder, mut counted: Loop, span: Span) -> Block {
        let is_large = |trips: Expr| {
            let is_long = trips.clone().compare(BinaryOp::Ge, STRIP / 2);
            is_long.and((self.visits.clone() * trips).compare(BinaryOp::Ge, CACHED_ITERATIONS))
        };
        if is_large(counted.trips()).as_int() == Some(0) || self.streams(builder, &counted).is_empty() {
            return vec![counted.at(span)];
        }
        // With fewer instructions between them, more of its updates wait for the cache at once.
        let is_short = usage::nodes_in(&counted.body) <= MOST_UNROLLED_NODES;
        if counted.mode == LoopMode::Plain && is_short && self.updates_own_table(&counted) {
            counted.mode = LoopMode::Unrolled;
        }
        let mut code = Block::new();
        let trips = builder.bind(&mut code, "", counted.trips());
        counted.start = builder.bind(&mut code, "", counted.start);
        let is_large = builder.bind(&mut code, "", is_large(trips.clone()));
        let width = Expr::select(is_large.clone(), Expr::i64(STRIP), trips.clone().max(Expr::i64(1)));
        let width = builder.bind(&mut code, "", width);
        code.push(builder.stride(Expr::i64(0), trips.clone(), width.clone(), |builder, done| {
            let mut code = Block::new();
            let start = builder.bind(&mut code, "", counted.value_at(done.clone()));
            let limit = builder.bind(&mut code, "", counted.value_at((done + width).min(trips) - Expr::i64(1)));
            code.push(Stmt::when(is_large, self.requests(builder, &counted, &start, STRIP, span), span));
            code.push(Loop { start, limit, is_inclusive: true, ..counted }.at(span));
            code
        }));
        code
    }

    /// Whether the loop adds to a gang's own totals, as that of a histogram does.
    fn updates_own_table(&self, counted: &Loop) -> bool {
        any_stmt(&counted.body, |stmt| match &stmt.kind {
            StmtKind::Atomic { place, .. } => memory::pointer_of(place).is_some_and(|it| self.private.contains(&it)),
            _ => false,
        })
    }

    fn streams<'a>(&self, builder: &Builder, counted: &'a Loop) -> Vec<Stream<'a>> {
        let is_innermost = !any_stmt(&counted.body, |stmt| edit::as_loop(stmt).is_some());
        let suits = self.is_wanted && is_innermost && !usage::has_jumps(&counted.body);
        let Some(step) = counted.step.as_int().filter(|step| suits && step.abs() == 1) else { return Vec::new() };
        let varying = usage::varying(&counted.body);
        let mask = mask(counted);
        // Its address is worked out before the iteration, so it must load nothing and mean the same there.
        let is_plain = |it: &&Reference| {
            matches!(it.guards[..], [] | [_])
                && it.guards.iter().all(|(guard, _)| mask.is_some_and(|mask| std::ptr::eq(mask, *guard)))
                && memory::is_fixed(&it.place.clone().address(), &varying)
                && it.root_var().is_none_or(|root| !self.private.contains(&root))
        };
        let footprint = Footprint::of(&counted.body);
        let mut found: Vec<(&Reference, i64)> = Vec::new();
        let mut references: Vec<_> = footprint.references.iter().filter(is_plain).collect();
        references.sort_by_key(|it| it.guards.len());
        for reference in references {
            let covers = |known: &Reference| side(known).is_none_or(|it| Some(it) == side(reference));
            let is_new = !found.iter().any(|(known, _)| covers(known) && are_neighbours(known, reference, counted.var));
            let slope = coalescing::small_step(reference, counted).filter(|_| is_new);
            let size = reference.place.ty.bytes(builder.cx.records) as i64;
            found.extend(slope.map(|slope| (reference, slope * step * size)));
        }
        let are_few = found.len() <= MOST_STREAMS;
        found.retain(|(_, bytes)| are_few && (1..=LINE_BYTES).contains(&bytes.abs()));
        found.into_iter().map(|(it, bytes)| Stream { place: it.place, bytes, side: side(it) }).collect()
    }
}

/// The condition with which each iteration begins. Testing it just before that iteration is as safe, and gives the same.
fn mask(counted: &Loop) -> Option<&Expr> {
    let first = counted.body.iter().find(|stmt| !matches!(stmt.kind, StmtKind::Declare { .. }))?;
    let StmtKind::If { condition, .. } = &first.kind else { return None };
    (!usage::mentions_any(condition, &usage::varying(&counted.body))).then_some(condition)
}

fn side(reference: &Reference) -> Option<bool> {
    reference.guards.first().map(|(_, holds)| *holds)
}

/// Whether they lie a few elements apart along one row, so that one finds what the other fetched.
fn are_neighbours(one: &Reference, other: &Reference, var: VarId) -> bool {
    let is_near = |(one, other): (&Subscript, &Subscript)| {
        let distance = (Polynomial::of(&one.index) - Polynomial::of(&other.index)).as_constant();
        distance.is_some_and(|it| it == 0 || one.index.mentions(var) || one.stride.as_int() == Some(1))
    };
    one.path.root == other.path.root && one.path.subscripts().zip(other.path.subscripts()).all(is_near)
}
