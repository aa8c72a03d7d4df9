//! The loads and stores of a piece of code, each with the loops and conditions around it.

use gangway_ir::*;

use crate::usage::{self, Vars};

/// One step from a pointer to a place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step<'a> {
    Element(&'a [Subscript]),
    Member(u32),
}

/// A place in memory, as a pointer and the steps from there.
#[derive(Clone, Debug)]
pub struct Path<'a> {
    /// A variable, a loaded or converted pointer, or a global.
    pub root: &'a Expr,
    pub steps: Vec<Step<'a>>,
}

impl<'a> Path<'a> {
    /// `None` for a variable or a part of one, and for what is no place.
    pub fn of(place: &'a Expr) -> Option<Self> {
        let (mut path, step) = match &place.kind {
            ExprKind::Global(_) => return Some(Self { root: place, steps: Vec::new() }),
            ExprKind::Field(record, index) => (Self::of(record)?, Step::Member(*index)),
            ExprKind::Access(access) => {
                let inner = match &access.base.kind {
                    ExprKind::AddressOf(inner) => Self::of(inner),
                    _ => None,
                };
                (inner.unwrap_or(Self { root: &access.base, steps: Vec::new() }), Step::Element(&access.subscripts))
            }
            _ => return None,
        };
        path.steps.push(step);
        Some(path)
    }

    pub fn subscripts(&self) -> impl Iterator<Item = &'a Subscript> + '_ {
        self.steps.iter().flat_map(|step| match step {
            Step::Element(subscripts) => *subscripts,
            Step::Member(_) => &[],
        })
    }

    /// Whether both start at one pointer, and do not part into different members.
    pub fn may_meet(&self, other: &Self) -> bool {
        let parts = |steps| matches!(steps, (&Step::Member(one), &Step::Member(other)) if one != other);
        self.root == other.root && !self.steps.iter().zip(&other.steps).any(parts)
    }

    /// The subscripts of the array that the root points to.
    pub fn first_subscripts(&self) -> &'a [Subscript] {
        match self.steps.first() {
            Some(Step::Element(subscripts)) => subscripts,
            _ => &[],
        }
    }
}

/// The pointer variable from which a place in memory is reached.
pub fn pointer_of(place: &Expr) -> Option<VarId> {
    Path::of(place)?.root.as_var()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

#[derive(Clone, Debug)]
pub struct Reference<'a> {
    pub place: &'a Expr,
    pub path: Path<'a>,
    pub kind: Use,
    pub span: Span,
    /// Outermost first.
    pub loops: Vec<&'a Loop>,
    /// Each condition around it, and the value that it has there.
    pub guards: Vec<(&'a Expr, bool)>,
}

impl Reference<'_> {
    pub fn writes(&self) -> bool {
        matches!(self.kind, Use::Write | Use::AtomicWrite)
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self.kind, Use::AtomicRead | Use::AtomicWrite)
    }

    pub fn root_var(&self) -> Option<VarId> {
        self.path.root.as_var()
    }
}

/// What a piece of code does with memory.
#[derive(Default)]
pub struct Footprint<'a> {
    /// In the order of the text, with the reads of a statement before its write.
    pub references: Vec<Reference<'a>>,
    /// Pointer variables that are used other than as the root of a place, so that unseen references may exist.
    pub escaping: Vars,
    pub has_calls: bool,
    loops: Vec<&'a Loop>,
    guards: Vec<(&'a Expr, bool)>,
}

impl<'a> Footprint<'a> {
    pub fn of(block: &'a [Stmt]) -> Self {
        let mut footprint = Self::default();
        footprint.block(block);
        footprint
    }

    /// Of the statement's own expressions.
    pub fn of_head(stmt: &'a Stmt) -> Self {
        let mut footprint = Self::default();
        footprint.head(stmt);
        footprint
    }

    pub fn to(&self, root: VarId) -> impl Iterator<Item = &Reference<'a>> {
        self.references.iter().filter(move |reference| reference.root_var() == Some(root))
    }

    pub fn may_write(&self, root: VarId) -> bool {
        self.escaping.contains(&root) || self.to(root).any(Reference::writes)
    }

    fn block(&mut self, block: &'a [Stmt]) {
        let guards = self.guards.len();
        for stmt in block {
            self.head(stmt);
            match &stmt.kind {
                StmtKind::If { condition, then, otherwise } => {
                    self.guarded(condition, true, |footprint| footprint.block(then));
                    self.guarded(condition, false, |footprint| footprint.block(otherwise));
                    if matches!(then.last(), Some(Stmt { kind: StmtKind::Continue, .. })) {
                        self.guards.push((condition, false));
                    }
                }
                StmtKind::Label(_) => self.guards.truncate(guards),
                StmtKind::Loop(counted) => {
                    self.loops.push(counted);
                    stmt.blocks().for_each(|inner| self.block(inner));
                    self.loops.pop();
                }
                _ => stmt.blocks().for_each(|inner| self.block(inner)),
            }
        }
        self.guards.truncate(guards);
    }

    fn guarded(&mut self, condition: &'a Expr, holds: bool, visit: impl FnOnce(&mut Self)) {
        self.guards.push((condition, holds));
        visit(self);
        self.guards.pop();
    }

    fn head(&mut self, stmt: &'a Stmt) {
        let span = stmt.span;
        match &stmt.kind {
            StmtKind::Assign { place, value } => {
                self.value(value, span);
                self.place(place, Some(Use::Write), span);
            }
            StmtKind::Atomic { place, value, .. } => {
                value.iter().for_each(|value| self.value(value, span));
                self.place(place, Some(if value.is_some() { Use::AtomicWrite } else { Use::AtomicRead }), span);
            }
            kind => {
                self.has_calls |= matches!(kind, StmtKind::Call { .. });
                stmt.for_each_expr(&mut |expr| self.value(expr, span));
            }
        }
    }

    fn value(&mut self, expr: &'a Expr, span: Span) {
        match &expr.kind {
            ExprKind::Var(var) if expr.ty.is_pointer() => self.escaping.extend([*var]),
            ExprKind::AddressOf(place) => {
                self.escaping.extend(Path::of(place).and_then(|path| path.root.as_var()));
                self.place(place, None, span);
            }
            ExprKind::Binary(op, parts) if op.is_comparison() && parts[0].ty.is_pointer() => {
                parts.iter().for_each(|part| self.compared(part, span))
            }
            ExprKind::Select(parts) => {
                self.value(&parts[0], span);
                self.guarded(&parts[0], true, |footprint| footprint.value(&parts[1], span));
                self.guarded(&parts[0], false, |footprint| footprint.value(&parts[2], span));
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), parts) => {
                self.value(&parts[0], span);
                self.guarded(&parts[0], *op == BinaryOp::And, |footprint| footprint.value(&parts[1], span));
            }
            _ if expr.is_place() => self.place(expr, Some(Use::Read), span),
            _ => expr.for_each_operand(&mut |operand| self.value(operand, span)),
        }
    }

    /// Nothing is reached through a pointer that is only compared.
    fn compared(&mut self, pointer: &'a Expr, span: Span) {
        match &pointer.kind {
            ExprKind::Var(_) => {}
            ExprKind::Cast(inner) if inner.ty.is_pointer() => self.compared(inner, span),
            ExprKind::AddressOf(place) => self.place(place, None, span),
            _ => self.value(pointer, span),
        }
    }

    fn place(&mut self, place: &'a Expr, kind: Option<Use>, span: Span) {
        let Some(path) = Path::of(place) else { return };
        if !matches!(path.root.kind, ExprKind::Var(_) | ExprKind::Global(_)) {
            self.value(path.root, span);
        }
        for Subscript { index, lower, extent, stride } in path.subscripts() {
            [index, lower, stride].into_iter().chain(extent).for_each(|part| self.value(part, span));
        }
        if let Some(kind) = kind {
            let span = span_of(place).unwrap_or(span);
            let (loops, guards) = (self.loops.clone(), self.guards.clone());
            self.references.push(Reference { place, path, kind, span, loops, guards });
        }
    }
}

fn span_of(place: &Expr) -> Option<Span> {
    match &place.kind {
        ExprKind::Access(access) => Some(access.span),
        ExprKind::Field(record, _) => span_of(record),
        _ => None,
    }
}

/// Whether evaluating the expression reads memory.
pub fn loads(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Access(_) | ExprKind::Global(_) => true,
        ExprKind::AddressOf(place) => address_loads(place),
        _ => operands_load(expr),
    }
}

fn address_loads(place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Field(record, _) => address_loads(record),
        _ => operands_load(place),
    }
}

fn operands_load(expr: &Expr) -> bool {
    let mut found = false;
    expr.for_each_operand(&mut |operand| found = found || loads(operand));
    found
}

/// Whether the expression has one value throughout code in which `varying` change, whatever is stored meanwhile.
pub fn is_fixed(expr: &Expr, varying: &Vars) -> bool {
    !usage::mentions_any(expr, varying) && !loads(expr)
}

/// Whether the code does anything besides assigning variables.
pub fn has_effects(block: &[Stmt]) -> bool {
    any_stmt(block, |stmt| match &stmt.kind {
        StmtKind::Assign { place, .. } => place.root_var().is_none(),
        StmtKind::Atomic { .. } | StmtKind::Call { .. } | StmtKind::Print { .. } | StmtKind::Stop { .. } => true,
        _ => false,
    })
}
