//! Folding of constants and identities. It never changes a floating-point result.

use crate::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

impl Expr {
    /// Simplifies the top node, given folded operands. The constructors of [`Expr`] call it.
    pub fn folded(self) -> Expr {
        let Expr { kind, ty } = self;
        match kind {
            ExprKind::Unary(op, operand) => fold_unary(op, *operand, ty),
            ExprKind::Binary(op, operands) => fold_binary(op, *operands, ty),
            ExprKind::Cast(operand) => fold_cast(*operand, ty),
            ExprKind::Select(parts) if parts[0].as_int().is_some() => {
                let [condition, then, otherwise] = *parts;
                if condition.as_int() == Some(0) { otherwise } else { then }
            }
            ExprKind::AddressOf(place) => place.address(),
            ExprKind::Access(access) if access.subscripts.is_empty() => match access.base.kind {
                ExprKind::AddressOf(place) => *place,
                _ => Expr { kind: ExprKind::Access(access), ty },
            },
            kind => Expr { kind, ty },
        }
    }
}

/// The literal of type `ty` with the low bits of `value`.
fn wrapped(value: i128, ty: Type) -> Expr {
    let bits = match ty {
        Type::Bool => (value != 0).into(),
        Type::Int { bytes, signed } => {
            let unused = 128 - 8 * u32::from(bytes);
            if signed { value << unused >> unused } else { ((value as u128) << unused >> unused) as i128 }
        }
        _ => value,
    };
    Expr::int(bits as i64, ty)
}

fn exact_value(expr: &Expr) -> Option<i128> {
    expr.as_int().map(|bits| if expr.ty == Type::U64 { (bits as u64).into() } else { bits.into() })
}

fn fold_unary(op: UnaryOp, operand: Expr, ty: Type) -> Expr {
    match (op, exact_value(&operand), operand.kind) {
        (UnaryOp::Negate, Some(value), _) => wrapped(-value, ty),
        (UnaryOp::Not, Some(value), _) => Expr::bool(value == 0),
        (UnaryOp::BitNot, Some(value), _) => wrapped(!value, ty),
        (UnaryOp::Negate, _, ExprKind::Float(bits)) => Expr::float(-bits.value(), ty),
        (_, _, ExprKind::Unary(inner_op, inner)) if inner_op == op => *inner,
        (_, _, kind) => Expr { kind: ExprKind::Unary(op, Box::new(Expr { kind, ty: operand.ty })), ty },
    }
}

fn fold_cast(operand: Expr, ty: Type) -> Expr {
    if operand.ty == ty {
        return operand;
    }
    match (exact_value(&operand), &operand.kind, &ty) {
        (Some(value), _, Type::Bool | Type::Int { .. }) => wrapped(value, ty),
        (Some(0), _, Type::Pointer(_)) => Expr::int(0, ty),
        (Some(value), _, Type::Float { bytes: 4 }) => Expr::float((value as f32).into(), ty),
        (Some(value), _, Type::Float { .. }) => Expr::float(value as f64, ty),
        (_, ExprKind::Float(bits), Type::Float { .. }) => Expr::float(bits.value(), ty),
        (_, ExprKind::Cast(inner), _) if is_lossless(&inner.ty, &operand.ty) && !matches!(ty, Type::Float { .. }) => {
            match (inner.ty.is_pointer(), ty.is_pointer()) {
                (false, true) => Expr { kind: ExprKind::Cast(Box::new(operand)), ty },
                _ => fold_cast((**inner).clone(), ty),
            }
        }
        _ => Expr { kind: ExprKind::Cast(Box::new(operand)), ty },
    }
}

/// Whether every value of `from` is also a value of `to`.
fn is_lossless(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Bool, Type::Int { .. }) | (Type::Pointer(_), Type::Pointer(_)) => true,
        (Type::Int { bytes: narrow, signed: was_signed }, Type::Int { bytes: wide, signed }) => {
            narrow < wide && (*signed || !was_signed)
        }
        _ => false,
    }
}

fn fold_binary(op: BinaryOp, [left, right]: [Expr; 2], ty: Type) -> Expr {
    use BinaryOp::*;
    let (known_left, known_right) = (exact_value(&left), exact_value(&right));
    if let Some(value) = known_left.zip(known_right).and_then(|(a, b)| evaluate(op, a, b)) {
        return wrapped(value, ty);
    }
    match (op, known_left, known_right) {
        (Add | Sub | ShiftLeft | ShiftRight | BitOr | Or, _, Some(0)) | (Mul | Div | And, _, Some(1)) => return left,
        (Add | BitOr | Or, Some(0), _) | (Mul | And, Some(1), _) => return right,
        (Mul | And, Some(0), _) | (Or, Some(1), _) => return left,
        (Mul | And, _, Some(0)) | (Or, _, Some(1)) => return right,
        (Sub, ..) if ty.is_int() && left == right => return Expr::int(0, ty),
        // `(x + 1) - 3` is `x - 2`.
        (Add | Sub, None, Some(outer)) => {
            if let ExprKind::Binary(inner_op @ (Add | Sub), parts) = &left.kind
                && let Some(inner) = exact_value(&parts[1])
            {
                let signed = |op: BinaryOp, value: i128| if op == Add { value } else { -value };
                let sum = signed(*inner_op, inner) + signed(op, outer);
                let literal = wrapped(sum.abs(), ty.clone());
                if exact_value(&literal) == Some(sum.abs()) {
                    return fold_binary(if sum < 0 { Sub } else { Add }, [parts[0].clone(), literal], ty);
                }
            }
        }
        // A logical that was stored as an integer, and is tested at once.
        (Ne, _, Some(0)) => {
            if let ExprKind::Cast(inner) = &left.kind
                && inner.ty == Type::Bool
            {
                return (**inner).clone();
            }
        }
        _ => {}
    }
    Expr { kind: ExprKind::Binary(op, Box::new([left, right])), ty }
}

fn evaluate(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    use BinaryOp::*;
    let count = || u32::try_from(b).ok().filter(|count| *count < 64);
    Some(match op {
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        Div => a.checked_div(b)?,
        Rem => a.checked_rem(b)?,
        Min => a.min(b),
        Max => a.max(b),
        BitAnd | And => a & b,
        BitOr | Or => a | b,
        BitXor => a ^ b,
        ShiftLeft => a << count()?,
        ShiftRight => a >> count()?,
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        Gt => (a > b).into(),
        Ge => (a >= b).into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::VarId;

    fn x(ty: Type) -> Expr {
        Expr::var(VarId::from_index(0), ty)
    }

    #[test]
    fn literals_wrap_to_their_type() {
        assert_eq!(Expr::int(1, Type::U32) - Expr::int(2, Type::U32), Expr::int(u32::MAX.into(), Type::U32));
        assert_eq!(Expr::int(-1, Type::U64) / Expr::int(2, Type::U64), Expr::int(i64::MAX, Type::U64));
        assert_eq!(Expr::i64(300).cast(Type::Int { bytes: 1, signed: true }).as_int(), Some(44));
    }

    #[test]
    fn constant_terms_gather() {
        assert_eq!(x(Type::I64) + Expr::i64(1) - Expr::i64(3), x(Type::I64) - Expr::i64(2));
        assert_eq!(x(Type::I64) - Expr::i64(1) + Expr::i64(1), x(Type::I64));
    }

    #[test]
    fn division_by_zero_and_float_identities_stay() {
        assert_eq!((Expr::i64(1) / Expr::i64(0)).as_int(), None);
        assert_ne!(x(Type::F64) + Expr::float(0.0, Type::F64), x(Type::F64));
    }

    #[test]
    fn only_lossless_casts_cancel() {
        assert_eq!(x(Type::I32).cast(Type::I64).cast(Type::I32), x(Type::I32));
        assert_ne!(x(Type::I64).cast(Type::I32).cast(Type::I64), x(Type::I64));
        assert_ne!(x(Type::I32).cast(Type::U32).cast(Type::I64), x(Type::I32).cast(Type::I64));
    }
}
