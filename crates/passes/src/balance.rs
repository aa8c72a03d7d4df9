//! Lets a CPU thread that has finished its own stretch of a long loop take pieces of the others'.
//!
//! Cores differ in speed, as do iterations. A thread still begins with the same stretch in each launch, so it finds that in
//! its cache and its memory bank.

use gangway_ir::*;

use crate::band::Band;
use crate::builder::Builder;
use crate::{edit, work};

/// In the units of [`work`]. Such a piece takes far longer than its claim, or than one thread starts before another.
const PIECE_WORK: i64 = 64 << 10;
const PIECES: std::ops::RangeInclusive<i64> = 4..=16;
/// Looking at every thread of a large machine would take as long as a piece.
const MOST_HELPED: i64 = 16;
/// Between the counters, since a core fetches lines in pairs.
const COUNTER_STRIDE: i64 = 16;

/// Whether a gang comes to each gang loop only once, as it must, since nothing gives the pieces back.
pub fn runs_once(kernel: &[Stmt]) -> bool {
    let repeats = |stmt: &Stmt| edit::is_gang_loop(stmt) || matches!(stmt.kind, StmtKind::Label(_));
    kernel.iter().all(|stmt| match edit::is_gang_loop(stmt) {
        true => !stmt.blocks().any(|inner| any_stmt(inner, edit::is_gang_loop)),
        false => !any_stmt(std::slice::from_ref(stmt), repeats),
    })
}

/// Whether it gives the same bits in any order. Even the greatest of some reals does not, if zeros of both signs tie.
pub fn is_exact(reduction: &Reduction) -> bool {
    reduction.op != ReductionOp::Last && (reduction.place.ty.is_int() || reduction.place.ty == Type::Bool)
}

/// Whether no result depends on which thread runs which iteration.
pub fn is_legal(builder: &Builder, band: &Band) -> bool {
    let mut knows_its_thread = false;
    walk_exprs(&band.body, &mut |node| knows_its_thread |= matches!(node.kind, ExprKind::Builtin(_)));
    let (plan, directive) = (&builder.plan, &band.directive);
    let is_free = plan.is_free
        && builder.stated_gangs().is_none()
        && plan.reductions.iter().chain(&directive.reductions).all(is_exact);
    (is_free || plan.has_open_order) && directive.gang_dimension == 1 && !knows_its_thread
}

/// For the host: into how many pieces of at least `least` iterations a thread's stretch is cut.
pub fn pieces(builder: &mut Builder, band: &Band, least: Expr) -> Option<Expr> {
    let (total, least) = (band.estimated_total()?, builder.estimate(&least)?);
    let each = work::estimate(builder, &band.body).max(Expr::i64(1));
    let least = edit::ceiling(Expr::i64(PIECE_WORK), each).max(least);
    if total.as_int().zip(least.as_int()).is_some_and(|(total, least)| total < 2 * PIECES.start() * least) {
        return None;
    }
    let processors = Expr::from(Builtin::Processors);
    let fitting = builder.hold_on_host(total / least / processors.clone());
    let pays = fitting.clone().compare(BinaryOp::Ge, *PIECES.start()).and(processors.compare(BinaryOp::Gt, 1));
    Some(builder.hold_on_host(Expr::select(pays, fitting.min(Expr::i64(*PIECES.end())), Expr::i64(1))))
}

/// Runs `body` for the gang's first piece, and then for each that it can claim. `number` counts the pieces of all gangs.
pub fn for_each_piece(builder: &mut Builder, pieces: Expr, number: &Expr, body: Block, span: Span) -> Block {
    let (one, is_cut) = (Expr::i64(1), pieces.clone().compare(BinaryOp::Gt, 1));
    let (gang, gangs) = (Expr::from(Builtin::GangX), Expr::from(Builtin::GangsX));
    let counters = counters(builder, is_cut.clone(), span);
    let mut code = Block::new();
    let owner = builder.bind(&mut code, "", gang.clone());
    let most_helped = gangs.clone().min(Expr::i64(MOST_HELPED));
    let owners_left = builder.bind(&mut code, "", Expr::select(is_cut, most_helped, Expr::i64(0)));
    code.push(Stmt::declare(edit::var_of(number), Some(gang * pieces.clone()), span));

    let mut claim = Block::new();
    let claimed = builder.bind(&mut claim, "", Expr::i64(0));
    let place = edit::element(&counters, owner.clone() * Expr::i64(COUNTER_STRIDE), span);
    let atomic =
        |value| edit::stmt(StmtKind::Atomic { place: place.clone(), old: edit::var_of(&claimed), value }, span);
    let next = claimed.clone() + one.clone();
    let is_left = Expr::binary(BinaryOp::Lt, next.clone(), pieces.clone());
    // Looking first leaves the line of a finished stretch in every cache.
    claim.extend([atomic(None), Stmt::when(is_left.clone(), vec![atomic(Some(next.clone()))], span)]);
    let take = vec![Stmt::assign(number.clone(), owner.clone() * pieces + next, span)];
    let move_on = vec![
        Stmt::assign(owner.clone(), (owner + one.clone()) % gangs, span),
        Stmt::assign(owners_left.clone(), owners_left.clone() - one, span),
    ];
    claim.append(&mut edit::branch(is_left, take, move_on, span));

    let repeat = |condition, body| edit::stmt(StmtKind::While { condition, body }, span);
    let has_piece = number.clone().compare(BinaryOp::Ge, 0);
    let search = repeat((!has_piece.clone()).and(owners_left.compare(BinaryOp::Gt, 0)), claim);
    code.push(repeat(has_piece, [body, vec![Stmt::assign(number.clone(), Expr::i64(-1), span), search]].concat()));
    code
}

/// For each gang, how many pieces of its stretch were claimed after the first.
fn counters(builder: &mut Builder, is_cut: Expr, span: Span) -> Expr {
    let count = builder.hold_on_host(Expr::select(is_cut, Builtin::Processors.into(), Expr::i64(0)));
    let counters = builder.scratch("claimed pieces", Type::I64, count.clone() * Expr::i64(COUNTER_STRIDE));
    let clear = edit::repeat(builder.cx.function, count, span, |_, gang| {
        vec![Stmt::assign(edit::element(&counters, gang * Expr::i64(COUNTER_STRIDE), span), Expr::i64(0), span)]
    });
    builder.host.push(clear);
    counters
}
