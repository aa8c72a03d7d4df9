//! The arguments and variables of clauses.

use gangway_directives::{Lowered, Operands};
use gangway_ir::{self as ir, Action, DataItem, Expr, ExprKind, Reduction, ReductionOp, Section, Stmt, StmtKind};

use super::designator::{Pick, Subscripting};
use super::value::{Value, is_nonzero, one, product};
use super::variables::geometry;
use super::{Body, Role};
use crate::host::Word;
use crate::model::{Storage, Symbol, Type};
use crate::names::{Var, root_name};
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, Statement, StatementKind};

/// Lowers the operands of one directive.
pub struct Clauses<'b, 'p, 'a> {
    body: &'b mut Body<'p, 'a>,
    /// If so, the host source evaluates the expressions, which can then be any Fortran.
    is_on_host: bool,
    /// If not, the items need not have the types by which device code knows their variables.
    has_body: bool,
}

impl<'b, 'p, 'a> Clauses<'b, 'p, 'a> {
    pub fn on_host(body: &'b mut Body<'p, 'a>) -> Self {
        Self { body, is_on_host: true, has_body: true }
    }

    pub fn of_data_directive(body: &'b mut Body<'p, 'a>) -> Self {
        Self { body, is_on_host: true, has_body: false }
    }

    pub fn on_device(body: &'b mut Body<'p, 'a>) -> Self {
        Self { body, is_on_host: false, has_body: true }
    }

    fn subscripting(&self) -> Subscripting<'p, 'a> {
        if self.is_on_host { Body::host_integer } else { Body::value }
    }
}

impl Operands<syntax::Expr, syntax::Expr> for Clauses<'_, '_, '_> {
    fn integer(&mut self, expr: &syntax::Expr) -> Lowered<Expr> {
        self.subscripting()(self.body, expr)?.integer(expr.span).map(super::evaluate::evaluated)
    }

    fn condition(&mut self, expr: &syntax::Expr) -> Lowered<Expr> {
        if !self.is_on_host {
            return self.body.condition(expr);
        }
        let known =
            Body::scratch(self.body.program, self.body.scope).condition(expr).ok().filter(|it| it.as_int().is_some());
        Ok(known.unwrap_or_else(|| is_nonzero(self.body.value_word(Word::Logical(expr.clone())))))
    }

    fn items(&mut self, var: &syntax::Expr, action: Action) -> Lowered<Vec<DataItem>> {
        let items = self.body.items(var, action)?;
        if self.has_body {
            return Ok(items);
        }
        items.into_iter().map(|item| self.body.with_dynamic_size(item, var)).collect()
    }

    fn mapped_items(&mut self, var: &syntax::Expr, mapper: &str, action: Action) -> Lowered<Option<Vec<DataItem>>> {
        self.body.mapped_items(var, mapper, action)
    }

    fn reduction(&mut self, var: &syntax::Expr, op: ReductionOp) -> Lowered<Reduction> {
        self.body.reduction(var, op, self.subscripting())
    }
}

impl<'p, 'a> Body<'p, 'a> {
    fn host_integer(&mut self, expr: &syntax::Expr) -> Result<Value> {
        let value = match Body::scratch(self.program, self.scope).constant_integer(expr) {
            Ok(constant) => Expr::i64(constant),
            Err(_) => self.value_word(Word::Integer(expr.clone())),
        };
        Ok(Value::of(Type::Integer(8), value))
    }

    /// Whether it names a variable or a part of one, and is no call.
    pub(super) fn is_designator(&mut self, expr: &syntax::Expr) -> Result<bool> {
        Ok(match &expr.kind {
            syntax::ExprKind::Name(_) => true,
            syntax::ExprKind::Member(whole, _) => self.is_designator(whole)?,
            syntax::ExprKind::Apply(base, _) => {
                let is_data = |value: Value| value.rank() > 0 || matches!(value, Value::Text(_));
                let is_variable = match base.as_name() {
                    Some(name) => {
                        matches!(self.program.lookup(self.scope, name, expr.span)?, Some(Symbol::Variable(_)))
                    }
                    None => self.is_designator(base)?,
                };
                is_variable && self.probe(|body| body.value(base)).is_ok_and(is_data)
            }
            _ => false,
        })
    }

    pub(super) fn designated(&mut self, expr: &syntax::Expr, lower: Subscripting<'p, 'a>) -> Result<Value> {
        match &expr.kind {
            syntax::ExprKind::Name(_) => self.value(expr),
            syntax::ExprKind::Member(whole, name) => {
                let whole = self.designated(whole, lower)?;
                self.member(whole, &name.text, name.span)
            }
            syntax::ExprKind::Apply(base, arguments) => {
                let base = self.designated(base, lower)?;
                self.subscripted(base, arguments, expr.span, lower)
            }
            _ => Err(invalid("a variable is needed here", expr.span)),
        }
    }

    /// The members of a common block, or the variable that a clause's operand is a part of.
    pub(super) fn roots(&mut self, operand: &syntax::Expr) -> Result<Vec<Var>> {
        let name = root_name(operand).ok_or_else(|| invalid("a variable is needed here", operand.span))?;
        match name.strip_prefix('/') {
            Some(block) => self.program.common_members(self.scope, block.trim_end_matches('/'), operand.span),
            None => Ok(vec![self.program.variable(self.scope, name, operand.span)?]),
        }
    }

    pub(super) fn items(&mut self, operand: &syntax::Expr, action: Action) -> Result<Vec<DataItem>> {
        self.span = operand.span;
        let is_block = operand.as_name().is_some_and(|name| name.starts_with('/'));
        let mut items = Vec::new();
        // A named constant is compiled into the device's code.
        for var in self.roots(operand)?.iter().filter(|var| var.storage != Storage::Parameter) {
            let (name, value) = match is_block {
                true => (var.name.clone(), self.variable(var, &var.name)?),
                false => (operand.to_string(), self.data_of(operand)?),
            };
            items.push(self.item(name, &value, action)?);
        }
        Ok(items)
    }

    /// One element is taken as a section, so that it has the base of its array.
    pub(super) fn data_of(&mut self, operand: &syntax::Expr) -> Result<Value> {
        let syntax::ExprKind::Apply(base, arguments) = &operand.kind else {
            return self.designated(operand, Self::host_integer);
        };
        match self.designated(base, Self::host_integer)? {
            Value::Array(array) => {
                let widen = |pick| match pick {
                    Pick::One(first) => Pick::Range { first, step: one(), count: one(), is_all: false },
                    range => range,
                };
                let picks = self.picks(&array, arguments, operand.span, Self::host_integer)?;
                self.section(&array, picks.into_iter().map(widen).collect())
            }
            other => self.subscripted(other, arguments, operand.span, Self::host_integer),
        }
    }

    pub(super) fn item(&mut self, name: String, value: &Value, mut action: Action) -> Result<DataItem> {
        let is_unbounded = value.dimensions().iter().any(|dimension| dimension.extent.is_none());
        let (base, section) = match action {
            Action::Present | Action::Lookup | Action::DevicePointer if is_unbounded => {
                action = if action == Action::Present { Action::Lookup } else { action };
                (value.part(self, super::value::Part::Address)?, Section::scalar())
            }
            _ => self.section_of(value)?,
        };
        let is_descriptor =
            |ty: &ir::Type| matches!(ty, ir::Type::Record(id) if self.program.output.module.records[*id].is_descriptor);
        let holder = match &base.kind {
            ExprKind::Field(whole, _) if is_descriptor(&whole.ty) => Some((**whole).clone()),
            ExprKind::Field(..) | ExprKind::Global(_) => Some(base.clone()),
            _ => None,
        };
        Ok(DataItem { name, span: self.span, action, flags: Vec::new(), base, section, holder, device_base: None })
    }

    /// The base and the elements of a value in memory.
    pub(super) fn section_of(&mut self, value: &Value) -> Result<(Expr, Section)> {
        let scattered = invalid("a data clause takes a variable, or a section of one array", self.span);
        let (Value::Array(array) | Value::Text(array)) = value else {
            return Ok((value.address(self)?.ok_or(scattered)?, Section::scalar()));
        };
        let memory = array.memory.as_ref().ok_or(scattered)?;
        let length = if let Value::Array(_) = value { value.length(self)? } else { None };
        let scale = |elements: &Expr| elements.clone() * length.clone().unwrap_or_else(one);
        let mut dimensions: Vec<_> =
            length.iter().map(|count| ir::Dimension { count: count.clone(), stride: one() }).collect();
        for (dimension, stride) in array.dimensions.iter().zip(&memory.strides) {
            dimensions.push(ir::Dimension { count: dimension.known_extent(self.span)?, stride: scale(stride) });
        }
        Ok((memory.base.clone(), Section { offset: scale(&memory.offset), dimensions, rows: None }))
    }

    pub(super) fn reduction(
        &mut self,
        operand: &syntax::Expr,
        op: ReductionOp,
        lower: Subscripting<'p, 'a>,
    ) -> Result<Reduction> {
        use ReductionOp::*;
        let span = operand.span;
        self.span = span;
        let value = self.designated(operand, lower)?;
        let fits = match value.ty() {
            _ if op == Last => value.rank() == 0,
            Type::Integer(_) => !matches!(op, And | Or | Eqv | Neqv),
            Type::Real(_) => matches!(op, Add | Mul | Min | Max),
            Type::Complex(_) => matches!(op, Add | Mul),
            Type::Logical(_) => matches!(op, And | Or | Eqv | Neqv),
            other => matches!(other, Type::Derived(_)),
        };
        if !fits {
            let ty = self.program.describe_type(&value.ty());
            return Err(invalid(format!("this operator cannot reduce `{operand}`, which is {ty}"), span));
        }
        let place = value.first(self)?.scalar(span)?.expr;
        let is_whole = if let Value::Array(array) = &value { self.require_no_gaps(array, "reduction") } else { true };
        if !is_whole || !place.is_place() {
            return Err(invalid("a reduction takes a variable, or a contiguous section", span));
        }
        let count = (value.rank() > 0).then(|| value.extents(span).map(product)).transpose()?;
        Ok(Reduction { op, place, count, span })
    }

    /// Declares what stands for the variables of a `private` clause in `block`.
    pub(super) fn private_copies<'e>(
        &mut self,
        operands: impl IntoIterator<Item = &'e syntax::Expr>,
        block: &[Statement],
    ) -> Result<Vec<(Var, Value)>> {
        let mut copies: Vec<(Var, Value)> = Vec::new();
        for operand in operands {
            if has_member(operand) {
                return Err(unsupported("a private copy of a member", operand.span));
            }
            for var in self.roots(operand)? {
                let name = root_name(operand).filter(|name| !name.starts_with('/')).unwrap_or(&var.name);
                if copies.iter().all(|(known, _)| *known != var) {
                    self.span = operand.span;
                    copies.push((var.clone(), self.private_copy(&var, name, block)?));
                }
            }
        }
        Ok(copies)
    }

    /// Of a pointer it is the association that is private if the block changes that, and otherwise the data.
    fn private_copy(&mut self, var: &Var, name: &str, block: &[Statement]) -> Result<Value> {
        if var.attributes.pointer && is_pointed(block, name) {
            let pointer = self.local_pointer(var)?;
            self.note_aliasing(var, &pointer)?;
            return Ok(pointer);
        }
        if self.owns_memory(&var.ty) {
            return Err(unsupported(
                format!("a private copy of `{name}`, which has allocatable components,"),
                self.span,
            ));
        }
        let geometry = geometry(var, true, self.span, |part| self.variable(var, name)?.part(self, part))?;
        if var.is_indirect()
            && !var.attributes.optional
            && !geometry.dimensions.is_empty()
            && matches!(self.role, Role::Launcher(_))
            && let Some(exists) = self.captured_existence(var)
        {
            let reason = format!("the private array `{name}` is not allocated, so its size is not known");
            self.captures.checks.push(Stmt::when(
                !exists,
                vec![Stmt::new(StmtKind::Stop { reason }, self.span)],
                self.span,
            ));
        }
        self.fresh(name, &var.ty, geometry)
    }
}

pub fn has_member(operand: &syntax::Expr) -> bool {
    match &operand.kind {
        syntax::ExprKind::Member(..) => true,
        syntax::ExprKind::Apply(base, _) => has_member(base),
        _ => false,
    }
}

/// Whether the block gives the pointer a target.
fn is_pointed(block: &[Statement], name: &str) -> bool {
    block.iter().any(|statement| match &statement.kind {
        StatementKind::PointerAssign(it) => !has_member(&it.target) && root_name(&it.target) == Some(name),
        _ => statement.blocks().into_iter().any(|inner| is_pointed(inner, name)),
    })
}
