//! Has each gang add up its own atomic additions, and hand in the totals at its end.
//!
//! Atomic updates of one place wait for each other, on a GPU and between cores. Nothing in the kernel may read the place,
//! so only the order of the additions changes, and that was open.

use gangway_ir::Level::{Gang, Vector};
use gangway_ir::*;

use crate::builder::Plan;
use crate::context::Context;
use crate::items::Cells;
use crate::mapping::nth_mut;
use crate::memory::{self, Footprint};
use crate::roots::{self, Roots};
use crate::usage::{self, Vars};
use crate::{balance, edit, storage};

/// Fewer and larger gangs have fewer totals to hand in. Two of these fill a multiprocessor.
const LANES: i64 = 1024;
/// A core gets a gang for this many iterations.
const CORE_ITERATIONS: i64 = 4096;
/// What is tallied of an array of unknown extent, from its start.
const GUESSED_BYTES: i64 = storage::SHARED_BYTES;
/// Each thread can keep its own copy of a reduced array of so many elements.
const FEW_ELEMENTS: i64 = 32;
const CORE_BYTES: i64 = 16 << 20;
/// A larger body hides its atomics, and would lack registers in so large a gang.
const MOST_NODES: usize = 600;

pub struct Tallied {
    pub plan: Plan,
    /// For the host: when this plan is right, and pays.
    pub requirement: Expr,
    pub remark: String,
    /// What the launcher does before it, and the kernels that follow it.
    pub before: Block,
    pub after: Vec<Plan>,
}

/// A gang's own totals for `count` elements of `array`, from `first`.
struct Totals {
    own: Expr,
    array: Expr,
    first: Expr,
    count: Expr,
    span: Span,
}

enum Target {
    Scalar(Expr),
    Array(VarId),
}

/// For a GPU, whose threads are too many to have a copy each: sums into a large array of integers by atomic additions.
/// Reals keep their copies, and with them one order of adding.
pub fn count_atomically(cx: &mut Context, plan: &Plan, cells: &Cells) -> Option<Plan> {
    let head = plan.body.last().and_then(edit::as_loop).filter(|_| plan.can_be_reshaped())?;
    let directive = head.directive().filter(|it| it.levels == [Gang, Vector] && !it.reductions.is_empty())?;
    let added_to = |stmt: &Stmt, root: VarId| match &stmt.kind {
        StmtKind::Assign {
            place,
            value: Expr { kind: ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, parts), .. },
        } => memory::pointer_of(place) == Some(root) && parts[0] == *place,
        _ => false,
    };
    let footprint = Footprint::of(&head.body);
    let suiting = |it: &Reduction| {
        let root = memory::pointer_of(&it.place)
            .filter(|root| cells.sections.contains_key(root) && !footprint.escaping.contains(root))?;
        let mut additions = 0;
        walk_stmts(&head.body, &mut |stmt| additions += usize::from(added_to(stmt, root)));
        let is_reduced_inside = usage::reductions(&head.body).iter().any(|it| it.place.mentions(root));
        let is_large = it.count.as_ref()?.as_int().is_none_or(|count| count > FEW_ELEMENTS);
        let is_sum = it.op == ReductionOp::Add && matches!(it.place.ty, Type::Int { bytes: 4 | 8, .. });
        (is_large && is_sum && !is_reduced_inside && footprint.to(root).count() == 2 * additions).then_some(root)
    };
    let arrays: Vars = directive.reductions.iter().filter_map(suiting).collect();
    let mut plan = (!arrays.is_empty()).then(|| plan.clone())?;
    let nest = plan.body.last_mut()?;
    let (span, head) = (nest.span, edit::as_loop_mut(nest)?);
    edit::directive_mut(head)?
        .reductions
        .retain(|it| memory::pointer_of(&it.place).is_none_or(|root| !arrays.contains(&root)));
    for &root in &arrays {
        edit::expand(&mut head.body, &mut |stmt| match stmt.kind.clone() {
            StmtKind::Assign { place, mut value } if added_to(&stmt, root) => {
                let old = cx.function.add_var("", place.ty.clone(), stmt.span);
                value.rewrite(&mut |node| edit::replace_node(node, &place, &cx.read(old)));
                let update = StmtKind::Atomic { place, old, value: Some(value) };
                vec![Stmt::declare(old, None, stmt.span), edit::stmt(update, stmt.span)]
            }
            _ => vec![stmt],
        });
        cx.diagnostics.remark(span, format!("reduction(+:{}), by atomic additions on a GPU", cx.words(&cx.read(root))));
    }
    Some(plan)
}

pub fn tally(cx: &mut Context, plan: &Plan, cells: &Cells, processor: Processor) -> Option<Tallied> {
    let nest = plan.body.last().filter(|_| plan.can_be_reshaped())?;
    let directive = edit::directive_of(nest).filter(|it| it.levels == [Gang, Vector] && it.gang_chunk.is_none())?;
    let has_open_order = directive.reductions.iter().all(balance::is_exact);
    let mut roots = cells.roots(cx, &plan.body);
    let (targets, mut requirement) = targets(std::slice::from_ref(nest), &mut roots)?;

    let mut plan = plan.clone();
    let mut nest = plan.body.pop()?;
    let (span, head) = (nest.span, edit::as_loop_mut(&mut nest)?);
    let trips = (1..=directive.depth as usize).map(|depth| nth_mut(head, depth).trips());
    let iterations = edit::product(trips);
    let iterations =
        roots::without_traps(Some(plan.hinted(&iterations)).filter(|it| memory::is_fixed(it, &roots.varying))?);
    let (gangs_each, least_iterations, bytes) = match processor {
        Processor::Gpu => (2, LANES, storage::SHARED_BYTES),
        Processor::Cpu => (1, CORE_ITERATIONS, CORE_BYTES),
    };
    let gangs = edit::ceiling(iterations.clone(), Expr::i64(least_iterations))
        .min(Expr::from(Builtin::Processors) * Expr::i64(gangs_each));
    let arrays = targets.iter().filter(|it| matches!(it, Target::Array(_))).count() as i64;

    let (mut totals, mut names) = (Block::new(), Vec::new());
    let (mut before, mut after) = (Block::new(), Vec::new());
    for target in targets {
        let (start, hand_in) = match target {
            Target::Scalar(place) => {
                names.push(cx.words(&place));
                tally_scalar(cx, head, place, span)
            }
            Target::Array(root) => {
                names.push(cx.words(&cx.read(root)));
                let elements = |bytes: i64| Expr::i64(bytes / arrays / cx.element_bytes(root));
                let (room, known) = (elements(bytes), cells.sections.get(&root).map(roots::span_of));
                let (first, count) = known.clone().unwrap_or((Expr::i64(0), elements(GUESSED_BYTES)));
                [&first, &count].iter().all(|it| memory::is_fixed(it, &roots.varying)).then_some(())?;
                // Of a guess, little is likely to be used.
                let handed_in =
                    gangs.clone() * if known.is_some() { count.clone() } else { elements(GUESSED_BYTES / 16) };
                let is_contended = Expr::binary(BinaryOp::Ge, iterations.clone(), Expr::i64(2) * handed_in);
                requirement =
                    requirement.and(Expr::binary(BinaryOp::Le, count.clone(), room.clone())).and(is_contended);
                // Shared memory has its size before the launch.
                let is_sized = processor == Processor::Cpu || count.as_int().is_some();
                let own = edit::twin(cx.function, root);
                let allocation = Stmt::allocate(own, if is_sized { count.clone() } else { room }, span);
                let totals = Totals { own: cx.read(own), array: cx.read(root), first, count, span };
                totals.take_updates(cx, head);
                let clear = totals.for_each(cx.function, &[Vector], |_, total, _| {
                    vec![Stmt::assign(total.clone(), Expr::number(0, &total.ty), span)]
                });
                let hand_in = match processor {
                    Processor::Gpu => totals.for_each(cx.function, &[Vector], |function, total, at| {
                        vec![hand_in(function, total, totals.place(at), span)]
                    }),
                    Processor::Cpu => {
                        let (leave, collect) = totals.pass_on(cx.function, &gangs, &mut before);
                        after.push(Plan { body: vec![collect], sizes: Sizes::default(), ..plan.clone() });
                        leave
                    }
                };
                (vec![allocation, clear], hand_in)
            }
        };
        plan.body.extend(start);
        totals.push(hand_in);
    }
    plan.body.push(nest);
    plan.body.append(&mut totals);
    plan.sizes.gangs = vec![gangs];
    plan.sizes.vector = Some(Expr::i64(LANES));
    (plan.is_free, plan.has_open_order) = (false, has_open_order);
    let remark =
        format!("where the sizes suit, each gang first adds up its own atomic updates of `{}`", names.join("`, `"));
    (requirement.as_int() != Some(0)).then_some(Tallied { plan, requirement, remark, before, after })
}

/// The memory that the nest only adds to, and when nothing else in it reaches that memory.
fn targets(nest: &[Stmt], roots: &mut Roots) -> Option<(Vec<Target>, Expr)> {
    let mut additions = Vec::new();
    walk_stmts(nest, &mut |stmt| additions.extend(added_to(stmt, nest)));
    let is_opaque =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Call { .. } | StmtKind::Collective(_) | StmtKind::Threaded(_));
    if additions.is_empty() || usage::nodes_in(nest) > MOST_NODES || any_stmt(nest, is_opaque) {
        return None;
    }
    let footprint = Footprint::of(nest);
    // Additions may pass each other, so only the other references must be elsewhere.
    let (added, others): (Vec<_>, Vec<_>) =
        footprint.references.iter().partition(|it| additions.iter().any(|place| std::ptr::eq(*place, it.place)));
    let mut arrays: Vars = added.iter().filter_map(|it| it.root_var()).collect();
    arrays.retain(|root| !roots.varying.contains(root) && !footprint.escaping.contains(root));
    let target = |root: VarId| {
        let own: Vec<_> = footprint.to(root).collect();
        let (first, is_guessed) = (own[0], !roots.bounds.contains_key(&root));
        own.iter().all(|it| it.path.steps.len() == 1).then_some(())?;
        let is_scalar = own.iter().all(|it| it.place == first.place)
            && memory::is_fixed(&first.place.clone().address(), &roots.varying);
        let start = if is_scalar { first.place.clone().address() } else { first.path.root.clone() }.cast(Type::I64);
        if is_guessed {
            roots.bounds.insert(root, [start.clone(), start + Expr::i64(GUESSED_BYTES)]);
        }
        let condition = roots.all_apart(others.iter().map(|other| [first.path.root, other.path.root]));
        roots.bounds.retain(|var, _| *var != root || !is_guessed);
        Some((if is_scalar { Target::Scalar(first.place.clone()) } else { Target::Array(root) }, condition?))
    };
    let (targets, conditions): (Vec<_>, Vec<_>) = arrays.into_iter().filter_map(target).unzip();
    (!targets.is_empty()).then(|| (targets, conditions.into_iter().fold(Expr::bool(true), Expr::and)))
}

/// The place of an atomic addition or subtraction whose old value nothing else in `nest` uses.
fn added_to<'a>(stmt: &'a Stmt, nest: &[Stmt]) -> Option<&'a Expr> {
    let StmtKind::Atomic { place, old, value: Some(value) } = &stmt.kind else { return None };
    let is_old = |it: &Expr| it.as_var() == Some(*old);
    let adds = match &value.kind {
        ExprKind::Binary(BinaryOp::Add, parts) => parts.iter().any(is_old),
        ExprKind::Binary(BinaryOp::Sub, parts) => is_old(&parts[0]),
        _ => false,
    };
    let mut uses = 0;
    walk_exprs(nest, &mut |node| uses += usize::from(is_old(node)));
    let is_word = matches!(place.ty, Type::F32 | Type::F64 | Type::Int { bytes: 4 | 8, .. });
    (adds && uses == 1 && is_word).then_some(place)
}

/// Returns what precedes the nest, and what follows it.
fn tally_scalar(cx: &mut Context, head: &mut Loop, place: Expr, span: Span) -> (Block, Stmt) {
    let mut start = Block::new();
    let total = edit::bind(cx.function, &mut start, "", Expr::number(0, &place.ty), span);
    edit::expand(&mut head.body, &mut |stmt| match stmt.kind {
        StmtKind::Atomic { place: updated, old, value: Some(value) } if updated == place => {
            vec![Stmt::assign(
                total.clone(),
                edit::substituted(&value, |var| (var == old).then(|| total.clone())),
                stmt.span,
            )]
        }
        _ => vec![stmt],
    });
    let reduction = Reduction { op: ReductionOp::Add, place: total.clone(), count: None, span };
    edit::directive_mut(head).expect("it is parallel").reductions.push(reduction);
    (start, hand_in(cx.function, total, place, span))
}

impl Totals {
    /// More may be present than the clause names, and those elements are still updated directly.
    fn take_updates(&self, cx: &mut Context, head: &mut Loop) {
        edit::expand(&mut head.body, &mut |mut stmt| {
            let StmtKind::Atomic { place: Expr { kind: ExprKind::Access(access), .. }, old, value } = &mut stmt.kind
            else {
                return vec![stmt];
            };
            if access.base != self.array {
                return vec![stmt];
            }
            let (mut code, span) = (Block::new(), stmt.span);
            // Outside the branch, its loads can be fetched ahead.
            if let Some(Expr { kind: ExprKind::Binary(_, parts), .. }) = value {
                for addend in parts.iter_mut().filter(|it| !it.mentions(*old)) {
                    *addend = edit::bind(cx.function, &mut code, "", addend.clone(), span);
                }
            }
            let at = edit::bind(cx.function, &mut code, "", access.offset() - self.first.clone(), span);
            let is_inside = edit::is_among_first(at.clone(), self.count.clone());
            let update =
                StmtKind::Atomic { place: edit::element(&self.own, at, span), old: *old, value: value.clone() };
            code.append(&mut edit::branch(is_inside, vec![edit::stmt(update, span)], vec![stmt], span));
            code
        });
    }

    fn place(&self, at: Expr) -> Expr {
        edit::element(&self.array, self.first.clone() + at, self.span)
    }

    /// `body` gets each total, and its number.
    fn for_each(
        &self,
        function: &mut Function,
        levels: &[Level],
        body: impl FnOnce(&mut Function, Expr, Expr) -> Block,
    ) -> Stmt {
        let mut each = edit::repeat(function, self.count.clone(), self.span, |function, at| {
            body(function, edit::element(&self.own, at.clone(), self.span), at)
        });
        edit::imply_independent(&mut each);
        edit::as_loop_mut(&mut each).and_then(edit::directive_mut).expect("it is parallel").levels = levels.to_vec();
        each
    }

    /// Cores that all handed in every total would wait for each line in turn. So each only leaves its own in scratch
    /// memory, by the first loop, and the second loop is a kernel in which each hands in the sums of a few.
    fn pass_on(&self, function: &mut Function, gangs: &Expr, host: &mut Block) -> (Stmt, Stmt) {
        let span = self.span;
        let gangs = edit::hold(function, host, gangs.clone().max(Expr::i64(1)), span);
        let var = function.add_var("partial results", self.own.ty.clone(), span);
        let count = gangs.clone() * self.count.clone().max(Expr::i64(0));
        host.push(edit::stmt(StmtKind::Allocate { var, count, space: Space::Scratch }, span));
        let parts = function.read(var);
        let part = |gang: Expr, at: Expr| edit::element(&parts, gang * self.count.clone() + at, span);
        let leave = self.for_each(function, &[Vector], |_, total, at| {
            vec![Stmt::assign(part(Builtin::GangX.into(), at), total, span)]
        });
        let collect = self.for_each(function, &[Gang, Vector], |function, total, at| {
            let mut code = Block::new();
            let sum = edit::bind(function, &mut code, "", Expr::number(0, &total.ty), span);
            code.push(edit::repeat(function, gangs, span, |_, gang| {
                vec![Stmt::assign(sum.clone(), sum.clone() + part(gang, at.clone()), span)]
            }));
            code.push(hand_in(function, sum, self.place(at), span));
            code
        });
        (leave, collect)
    }
}

/// Leaves memory alone if nothing was added, since the nest may not have been allowed to touch it.
fn hand_in(function: &mut Function, total: Expr, place: Expr, span: Span) -> Stmt {
    let old = function.add_var("", place.ty.clone(), span);
    let is_some = Expr::binary(BinaryOp::Ne, total.clone(), Expr::number(0, &place.ty));
    let update = StmtKind::Atomic { place, old, value: Some(function.read(old) + total) };
    Stmt::when(is_some, vec![Stmt::declare(old, None, span), edit::stmt(update, span)], span)
}
