//! `for`: a counted loop under a directive, or where that provably means the same, and otherwise a `While`.

use std::ops::Range;

use gangway_directives::Lowered;
use gangway_ir::*;

use super::Lowerer;
use super::clauses::Clauses;
use super::operand::{Operand, root_var};
use crate::clang::{Cursor, Kind};
use crate::errors::{MisplacedDirective, UncountedLoop};
use crate::program::{ForLoop, Site};

/// The three parts between a `for`'s parentheses.
pub struct Header<'a> {
    pub init: Block,
    /// What the condition needs first.
    pub test: Block,
    pub condition: Expr,
    pub step: Block,
    /// The variable of a range-`for`, and the element that it is made from.
    pub element: Option<(Cursor<'a>, Operand)>,
}

/// `var op limit`, with `var += step`.
struct Counter {
    var: Expr,
    op: BinaryOp,
    /// Of the type that the comparison is made in.
    limit: Expr,
    step: Expr,
}

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn governed_loop(&mut self, site: &Site<'a>, mut node: Cursor<'a>) -> Lowered<()> {
        while let (Kind::Block, [only]) = (node.kind(), &node.children()[..]) {
            node = *only;
        }
        if !matches!(node.kind(), Kind::For | Kind::RangeFor) {
            let (span, name) = (site.directive.span, site.directive.name);
            return Err(MisplacedDirective { span, name, rule: "must precede a `for` loop" }.into());
        }
        self.span = self.span_of(node);
        self.for_loop(node, Some(site))
    }

    fn header(&mut self, node: Cursor<'a>) -> Lowered<(Header<'a>, Cursor<'a>)> {
        let Some(ForLoop { init, condition, step, body }) = self.unit.program.for_loop(node) else {
            return self.refuse("this form of `for`");
        };
        let init = init.map(|init| self.body(init)).unwrap_or_default();
        let (test, condition) =
            self.collect(|this| condition.map_or(Ok(Expr::bool(true)), |test| this.condition(test)))?;
        let (step, ()) = self.collect(|this| step.map_or(Ok(()), |step| this.effect(step)))?;
        Ok((Header { init, test, condition, step, element: None }, body))
    }

    pub(super) fn for_loop(&mut self, node: Cursor<'a>, site: Option<&Site<'a>>) -> Lowered<()> {
        let (header, body) = if node.kind() == Kind::RangeFor { self.range_header(node)? } else { self.header(node)? };
        match site.and_then(|site| Some((site, site.directive.looping.as_ref()?))) {
            Some((site, looping)) => self.directed_loop(site, looping, header, body),
            None => {
                let body = self.iteration(&header, body)?;
                let is_governed = header.element.is_some() || self.governed_loops.contains(&node.range());
                self.plain_loop(header, body, is_governed);
                Ok(())
            }
        }
    }

    fn plain_loop(&mut self, header: Header, body: Block, is_governed: bool) {
        let counts = |counter: &Counter| {
            (is_governed && !assigns(&body, &counter.var)) || self.is_counted(&header, counter, &body)
        };
        match header.counter().ok().filter(counts) {
            Some(counter) => {
                let counted = self.counted(header, counter, body);
                self.block.push(counted.at(self.span));
            }
            None => {
                self.block.extend(header.init);
                self.repeat((header.test, header.condition), body, header.step);
            }
        }
    }

    fn directed_loop(
        &mut self,
        site: &Site<'a>,
        looping: &crate::pragma::Loop,
        mut header: Header<'a>,
        body: Cursor<'a>,
    ) -> Lowered<()> {
        let span = self.span;
        let uncounted = |reason| UncountedLoop { span, directive: site.directive.span, reason };
        let advance = self.count_pointer(&mut header);
        let counter = header.counter().map_err(uncounted);
        // The body is lowered even after a mistake here, to find its mistakes too.
        let directive = looping.lower(self.in_kernels, &mut Clauses::in_device_code(self, site));
        let depth = directive.as_ref().map_or(1, |directive| directive.depth);
        let outer = self.bindings.clone();
        let index = counter.as_ref().ok().map(|counter| &counter.var);
        let private = self.privatize(site, &looping.private, index);
        let governed = std::mem::replace(&mut self.governed_loops, governed_loops(body, depth - 1));
        let body = self.iteration(&header, body);
        self.governed_loops = governed;
        self.bindings = outer;
        let (mut body, counter) = (body?, counter?);
        let moves = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign { place, .. } if assigns(&body, place));
        if assigns(&body, &counter.var) || advance.as_ref().is_some_and(moves) {
            return Err(uncounted("its body changes the index").into());
        }
        body.splice(0..0, advance);
        let directive = LoopDirective { private: private?, ..directive? };
        let mut counted = self.counted(header, counter, body);
        looping.attach(directive, &mut counted)?;
        self.block.push(counted.at(span));
        Ok(())
    }

    /// Emits what comes before the loop.
    fn counted(&mut self, header: Header, counter: Counter, body: Block) -> Loop {
        let Header { mut init, test, .. } = header;
        let Counter { var: index, op, limit, step } = counter;
        let start = take_start(&mut init, &index);
        self.block.extend(init);
        let start = start.unwrap_or_else(|| self.snapshot(index.clone()));
        self.block.extend(test);
        let is_inclusive = matches!(op, BinaryOp::Le | BinaryOp::Ge);
        let rounding = if matches!(op, BinaryOp::Lt | BinaryOp::Ge) { MathFn::Ceil } else { MathFn::Floor };
        let limit = if limit.ty.is_float() { Expr::math(rounding, vec![limit.clone()], limit.ty) } else { limit };
        let var = index.as_var().expect("a counter is a variable");
        Loop { var, start, limit: limit.cast(index.ty), is_inclusive, step, mode: LoopMode::Plain, body }
    }

    /// Whether counting the iterations beforehand gives what C's loop does.
    fn is_counted(&self, header: &Header, counter: &Counter, body: &Block) -> bool {
        let Counter { var, op, limit, step } = counter;
        let rises = matches!(op, BinaryOp::Lt | BinaryOp::Le);
        let is_signed = matches!(var.ty, Type::Int { signed: true, .. });
        let starts_at_zero_or_more =
            || take_start(&mut header.init.clone(), var).and_then(|start| start.as_int()) >= Some(0);
        let compares_alike = match limit.ty {
            _ if limit.ty == var.ty => is_signed || rises || *op == BinaryOp::Gt,
            Type::Int { signed, .. } => {
                rises && promoted_alike(var) && (signed || !is_signed || starts_at_zero_or_more())
            }
            _ => false,
        };
        let ends = *op != BinaryOp::Ne && step.as_int().is_some();
        let is_steady = |expr: &Expr| !expr.any(|node| self.may_change(node, body));
        ends && compares_alike && header.test.is_empty() && is_steady(var) && is_steady(limit)
    }

    /// Whether the body might write what this one node reads.
    fn may_change(&self, read: &Expr, body: &Block) -> bool {
        let is_memory = |place: &Expr| root_var(place).is_none_or(|var| self.exposed.contains(&var));
        // A member is looked at as a whole, and not through the record that holds it.
        if !read.is_place() || matches!(read.ty, Type::Record(_)) {
            return false;
        }
        any_stmt(body, |stmt| match &stmt.kind {
            StmtKind::Call { function, .. } => is_memory(read) && self.may_store(*function),
            StmtKind::Loop(inner) => read.as_var() == Some(inner.var),
            StmtKind::Assign { place, .. } | StmtKind::Atomic { place, .. } => {
                match (root_var(read), root_var(place)) {
                    (Some(a), Some(b)) => a == b && (place == read || matches!(place.ty, Type::Record(_))),
                    _ => is_memory(read) && is_memory(place) && self.may_overlap(read, place),
                }
            }
            _ => false,
        })
    }

    /// Whether the routine may write anything but its own variables.
    fn may_store(&self, routine: FunctionId) -> bool {
        let Function { kind, body, .. } = &self.unit.module.functions[routine];
        !matches!(kind, FunctionKind::Routine(Routine { is_defined: true, .. }))
            || any_stmt(body, |stmt| match &stmt.kind {
                StmtKind::Assign { place, .. } | StmtKind::Atomic { place, .. } => root_var(place).is_none(),
                // Following only later routines keeps this from going round in a circle.
                StmtKind::Call { function, .. } => function.index() <= routine.index() || self.may_store(*function),
                _ => false,
            })
    }

    /// By C's rules of aliasing.
    fn may_overlap(&self, read: &Expr, written: &Expr) -> bool {
        let array = |place: &Expr| match &place.kind {
            ExprKind::Access(access) => access.base.as_var().filter(|var| self.arrays.contains(var)),
            _ => None,
        };
        let types_may = match (&read.ty, &written.ty) {
            (Type::Int { bytes: 1, .. }, _) | (_, Type::Int { bytes: 1, .. } | Type::Record(_)) => true,
            (Type::Int { bytes: a, .. }, Type::Int { bytes: b, .. }) => a == b,
            (a, b) => a == b || (a.is_pointer() && b.is_pointer()),
        };
        let is_apart = match (&read.kind, &written.kind) {
            (ExprKind::Field(a, first), ExprKind::Field(b, second)) => a.ty == b.ty && first != second,
            (ExprKind::Access(_), ExprKind::Access(_)) => array(read).zip(array(written)).is_some_and(|(a, b)| a != b),
            // An element of an array of numbers is no variable or member.
            _ => array(written).is_some() && !matches!(written.ty, Type::Record(_)),
        };
        types_may && !is_apart
    }
}

impl Header<'_> {
    /// Or why there is none.
    fn counter(&self) -> Result<Counter, &'static str> {
        let [Stmt { kind: StmtKind::Assign { place: var, value }, .. }] = &self.step[..] else {
            return Err("its step must change one variable, and do nothing else");
        };
        let Type::Int { bytes, .. } = var.ty else { return Err("its index is not an integer") };
        let id = var.as_var().ok_or("its index is not a local variable")?;
        let is_index = |expr: &Expr| unconverted(expr) == var;
        let widened = |amount: &Expr| amount.clone().cast(Type::Int { bytes, signed: true }).cast(Type::I64);
        let step = match &unconverted(value).kind {
            ExprKind::Binary(BinaryOp::Add, parts) if is_index(&parts[0]) => Some(widened(&parts[1])),
            ExprKind::Binary(BinaryOp::Add, parts) if is_index(&parts[1]) => Some(widened(&parts[0])),
            ExprKind::Binary(BinaryOp::Sub, parts) if is_index(&parts[0]) => {
                Some(Expr::unary(UnaryOp::Negate, widened(&parts[1])))
            }
            _ => None,
        };
        let step = step.filter(|step| !step.mentions(id) && unconverted(value).ty.is_int());
        let step = step.ok_or("its step must add a fixed amount to the index")?;
        let (op, limit) = match &self.condition.kind {
            ExprKind::Binary(op, parts) if is_index(&parts[0]) => Some((*op, &parts[1])),
            ExprKind::Binary(op, parts) if is_index(&parts[1]) => Some((mirrored(*op), &parts[0])),
            _ => None,
        }
        .filter(|(_, limit)| !limit.mentions(id) && !mentions(&self.test, id))
        .ok_or("its condition must compare the index with a limit")?;
        match (op, step.as_int()) {
            (BinaryOp::Lt | BinaryOp::Le, None | Some(1..))
            | (BinaryOp::Gt | BinaryOp::Ge, None | Some(..0))
            | (BinaryOp::Ne, Some(1 | -1)) => Ok(Counter { var: var.clone(), op, limit: limit.clone(), step }),
            _ => Err("its step does not lead to its limit"),
        }
    }
}

/// The `for` statements that `collapse` or `tile` governs below one whose body this is.
fn governed_loops(body: Cursor, depth: u32) -> Vec<Option<Range<usize>>> {
    let inner = match body.kind() {
        _ if depth == 0 => return Vec::new(),
        Kind::Block => return body.children().into_iter().flat_map(|child| governed_loops(child, depth)).collect(),
        Kind::For => body.children().pop(),
        _ => return Vec::new(),
    };
    [body.range()].into_iter().chain(inner.into_iter().flat_map(|inner| governed_loops(inner, depth - 1))).collect()
}

/// Takes the index's first value out of the statements that start the loop, if nothing there needs it.
fn take_start(init: &mut Block, index: &Expr) -> Option<Expr> {
    let id = index.as_var()?;
    let (at, start) = init.iter().enumerate().rev().find_map(|(at, stmt)| match &stmt.kind {
        StmtKind::Declare { var, value } if *var == id => Some((at, value.clone()?)),
        StmtKind::Assign { place, value } if place == index => Some((at, value.clone())),
        _ => None,
    })?;
    let later = &init[at + 1..];
    if start.mentions(id)
        || mentions(later, id)
        || !later.iter().all(|stmt| matches!(stmt.kind, StmtKind::Declare { .. }))
    {
        return None;
    }
    match &mut init[at].kind {
        StmtKind::Declare { value, .. } => *value = None,
        _ => drop(init.remove(at)),
    }
    Some(start)
}

fn mentions(block: &[Stmt], var: VarId) -> bool {
    let mut found = false;
    walk_exprs(block, &mut |node| found |= node.as_var() == Some(var));
    found
}

fn assigns(body: &Block, index: &Expr) -> bool {
    any_stmt(body, |stmt| match &stmt.kind {
        StmtKind::Assign { place, .. } | StmtKind::Atomic { place, .. } => place == index,
        StmtKind::Loop(inner) => index.as_var() == Some(inner.var),
        _ => false,
    })
}

/// A narrower index wraps around where `int` would overflow.
fn promoted_alike(index: &Expr) -> bool {
    matches!(index.ty, Type::Int { bytes: 4.., .. })
}

fn unconverted(expr: &Expr) -> &Expr {
    match &expr.kind {
        ExprKind::Cast(inner) => unconverted(inner),
        _ => expr,
    }
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Lt => BinaryOp::Gt,
        BinaryOp::Le => BinaryOp::Ge,
        BinaryOp::Gt => BinaryOp::Lt,
        BinaryOp::Ge => BinaryOp::Le,
        other => other,
    }
}
