//! C's operators and its arithmetic conversions.

use gangway_directives::Lowered;
use gangway_ir::{BinaryOp, Expr, MathFn, Stmt, StmtKind, Type, UnaryOp};

use super::Lowerer;
use super::operand::Operand;
use super::types::{CType, narrowed};
use crate::clang::{Cursor, Kind, UnaryOperator};

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn unary(&mut self, node: Cursor<'a>, op: UnaryOperator) -> Lowered<Operand> {
        let [operand] = self.operands(node)?;
        Ok(Operand::plain(match op {
            UnaryOperator::Step { op, is_postfix } => return self.step(node, op, Some(is_postfix)),
            UnaryOperator::Identity => return self.object(operand),
            UnaryOperator::Dereference => return self.value(operand).and_then(|pointer| self.target(pointer)),
            UnaryOperator::Address => {
                let object = self.lvalue(operand)?;
                if narrowed(operand.ty()).is_some() && matches!(object.ty, CType::Plain(_)) {
                    return self.refuse("the address of a `long double` variable");
                }
                self.expose(&object.expr);
                return Ok(object.address(self.span));
            }
            UnaryOperator::Minus => Expr::unary(UnaryOp::Negate, self.number(operand)?),
            UnaryOperator::Not => (!self.condition(operand)?).cast(Type::I32),
            UnaryOperator::BitNot => match self.number(operand)? {
                bits if bits.ty.is_int() => Expr::unary(UnaryOp::BitNot, bits),
                complex => Expr::math(MathFn::Conj, vec![complex.clone()], complex.ty),
            },
            UnaryOperator::Real | UnaryOperator::Imaginary => {
                let whole = self.value(operand)?.expr;
                let Type::Complex { part_bytes } = whole.ty else { return self.refuse_node(node) };
                let part = if op == UnaryOperator::Real { MathFn::Real } else { MathFn::Imag };
                Expr::math(part, vec![whole], Type::Float { bytes: part_bytes })
            }
        }))
    }

    pub(super) fn binary(&mut self, node: Cursor<'a>, op: BinaryOp) -> Lowered<Operand> {
        let [left, right] = self.operands(node)?;
        if matches!(op, BinaryOp::And | BinaryOp::Or) {
            return Ok(Operand::plain(self.short_circuit(op, left, right)?.cast(Type::I32)));
        }
        let (left, right) = (self.value(left)?, self.value(right)?);
        self.apply(op, left, right)
    }

    fn short_circuit(&mut self, op: BinaryOp, left: Cursor<'a>, right: Cursor<'a>) -> Lowered<Expr> {
        let left = self.condition(left)?;
        let (mut effects, right) = self.collect(|this| this.condition(right))?;
        if effects.is_empty() {
            return Ok(Expr::binary(op, left, right));
        }
        let result = self.declare_temporary(Type::Bool, Some(left));
        effects.push(Stmt::assign(result.clone(), right, self.span));
        let is_open = if op == BinaryOp::And { result.clone() } else { !result.clone() };
        self.emit(StmtKind::If { condition: is_open, then: effects, otherwise: Vec::new() });
        Ok(result)
    }

    pub(super) fn apply(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Lowered<Operand> {
        let result = match (left.ty.element(), right.ty.element()) {
            (None, None) => arithmetic(op, left.expr, right.expr),
            (None, _) if op == BinaryOp::Add => return self.apply(op, right, left),
            (Some(_), None) if !op.is_comparison() => {
                let distance = right.expr.cast(Type::I64);
                let distance = if op == BinaryOp::Sub { Expr::unary(UnaryOp::Negate, distance) } else { distance };
                return Ok(self.element(left, distance)?.address(self.span));
            }
            (Some(element), _) if op == BinaryOp::Sub => {
                let Some(count) = element.count() else { return self.refuse_type(element) };
                let bytes = count * Expr::i64(element.leaf().bytes(&self.unit.module.records) as i64);
                let [left, right] = [left, right].map(|pointer| pointer.into_expr(self.span).cast(Type::I64));
                (left - right) / bytes
            }
            (left_element, _) => {
                let ty = if left_element.is_some() { left.ty.clone() } else { right.ty.clone() };
                Expr::binary(op, self.convert(left, &ty)?, self.convert(right, &ty)?)
            }
        };
        Ok(Operand::plain(if op.is_comparison() { result.cast(Type::I32) } else { result }))
    }

    pub(super) fn assignment(&mut self, node: Cursor<'a>, op: Option<BinaryOp>, is_used: bool) -> Lowered<Operand> {
        let [left, right] = self.operands(node)?;
        if let Kind::Unary(part @ (UnaryOperator::Real | UnaryOperator::Imaginary)) = left.stripped().kind() {
            return self.part_assignment(left.stripped(), part == UnaryOperator::Real, op, right);
        }
        // C++ works out the value first, and its result is the object itself.
        let is_cxx = self.unit.program.is_cxx;
        let (mut value, (effects, mut place)) = (self.value(right)?, self.collect(|this| this.assignable(left))?);
        if is_cxx && !effects.is_empty() && !value.ty.is_array() {
            value.expr = self.snapshot(value.expr);
        }
        self.block.extend(effects);
        if is_cxx && is_used {
            place = self.pinned(place)?;
        }
        if let Some(op) = op {
            let old = self.load(place.clone())?;
            value = self.apply(op, old, value)?;
        }
        if is_used && !is_cxx {
            value = self.keep(value, &place.ty)?;
        }
        self.store(&place, value.clone())?;
        Ok(if is_cxx { place } else { value })
    }

    /// `__real__ z op= value`
    fn part_assignment(
        &mut self,
        part: Cursor<'a>,
        is_real: bool,
        op: Option<BinaryOp>,
        value: Cursor<'a>,
    ) -> Lowered<Operand> {
        let (place, value) = (self.assignable(self.operands::<1>(part)?[0])?, self.number(value)?);
        let whole = self.load(place.clone())?.expr;
        let Type::Complex { part_bytes } = whole.ty else { return self.refuse_node(part) };
        let ty = Type::Float { bytes: part_bytes };
        let mut parts = [MathFn::Real, MathFn::Imag].map(|part| Expr::math(part, vec![whole.clone()], ty.clone()));
        let changed = &mut parts[usize::from(!is_real)];
        let value = self.snapshot(op.map_or(value.clone(), |op| arithmetic(op, changed.clone(), value)).cast(ty));
        *changed = value.clone();
        self.store(&place, Operand::plain(Expr::math(MathFn::Complex, parts.to_vec(), whole.ty)))?;
        Ok(Operand::plain(value))
    }

    /// `++` and `--`. `is_postfix` is `None` if the result is not used.
    pub(super) fn step(&mut self, node: Cursor<'a>, op: BinaryOp, is_postfix: Option<bool>) -> Lowered<Operand> {
        let mut place = self.assignable(self.operands::<1>(node)?[0])?;
        let gives_object = self.unit.program.is_cxx && is_postfix == Some(false);
        if gives_object {
            place = self.pinned(place)?;
        }
        let mut old = self.load(place.clone())?;
        if is_postfix == Some(true) {
            old = self.keep(old, &place.ty)?;
        }
        let mut new = self.apply(op, old.clone(), Operand::plain(Expr::int(1, Type::I32)))?;
        if is_postfix == Some(false) {
            new = self.keep(new, &place.ty)?;
        }
        self.store(&place, new.clone())?;
        Ok(if is_postfix == Some(true) {
            old
        } else if gives_object {
            place
        } else {
            new
        })
    }

    fn assignable(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let object = self.lvalue(node)?;
        if object.ty.is_array() {
            return self.refuse("assigning a pointer that is private with a section");
        }
        if object.expr.is_place() { Ok(object) } else { self.refuse_node(node) }
    }

    /// The value as an object of type `ty` would hold it, safe from the store that follows.
    fn keep(&mut self, value: Operand, ty: &CType) -> Lowered<Operand> {
        let value = self.convert(value, ty)?;
        let value = self.snapshot(value);
        Ok(if value.ty.is_pointer() { Operand::new(value, ty.clone()) } else { Operand::plain(value) })
    }
}

/// Clang has converted most operands, but not those of a compound assignment, nor a real beside a complex number.
fn arithmetic(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let (left, right) = (promoted(left), promoted(right));
    if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
        return Expr::binary(op, left, right);
    }
    let ty = match (&left.ty, &right.ty) {
        (&Type::Complex { part_bytes: a }, &Type::Float { bytes: b } | &Type::Complex { part_bytes: b })
        | (&Type::Float { bytes: a }, &Type::Complex { part_bytes: b }) => Type::Complex { part_bytes: a.max(b) },
        (a, b) => std::cmp::max_by_key(a, b, |ty| rank(ty)).clone(),
    };
    Expr::binary(op, left.cast(ty.clone()), right.cast(ty))
}

pub fn promoted(value: Expr) -> Expr {
    if matches!(value.ty, Type::Bool | Type::Int { bytes: 1 | 2, .. }) { value.cast(Type::I32) } else { value }
}

fn rank(ty: &Type) -> (u8, u8, bool) {
    match *ty {
        Type::Int { bytes, signed } => (0, bytes, !signed),
        Type::Float { bytes } => (1, bytes, false),
        _ => (2, 0, false),
    }
}
