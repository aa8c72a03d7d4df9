//! What compound nodes mean, in simpler ones.

use crate::{Access, BinaryOp, Expr, ExprKind, Loop, MathFn, ReductionOp, Type};

impl Access {
    /// How many elements lie between the base and this one.
    pub fn offset(&self) -> Expr {
        self.offset_in(&Type::I64)
    }

    /// The same, computed in an integer type that it is known to fit.
    pub fn offset_in(&self, ty: &Type) -> Expr {
        let part = |value: &Expr| value.clone().cast(ty.clone());
        let terms = self.subscripts.iter().map(|at| (part(&at.index) - part(&at.lower)) * part(&at.stride));
        terms.fold(Expr::int(0, ty.clone()), |sum, term| sum + term)
    }
}

impl Loop {
    /// The number of iterations as an `i64`, which is zero or less if there are none.
    pub fn trips(&self) -> Expr {
        let distance = match (self.limit.with_addend(), self.start.with_addend()) {
            ((one, high), (other, low)) if one == other => Expr::i64(high) - Expr::i64(low),
            _ => self.limit.clone().cast(Type::I64) - self.start.clone().cast(Type::I64),
        };
        let step = self.step.clone();
        let shortfall = match self.is_inclusive {
            true => Expr::i64(0),
            false => Expr::select(step.clone().compare(BinaryOp::Gt, 0), Expr::i64(1), Expr::i64(-1)),
        };
        (distance - shortfall + step.clone()) / step
    }

    /// The variable's value in iteration `number`, counted from zero.
    pub fn value_at(&self, number: Expr) -> Expr {
        (number * self.step.clone() + self.start.clone().cast(Type::I64)).cast(self.start.ty.clone())
    }
}

impl Expr {
    /// `k + 1` as `k` and 1. Only for the types whose sums cannot wrap.
    fn with_addend(&self) -> (&Expr, i64) {
        if let ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), parts) = &self.kind
            && (self.ty == Type::I32 || self.ty == Type::I64)
            && let Some(addend) = parts[1].as_int()
        {
            return (&parts[0], if *op == BinaryOp::Add { addend } else { addend.wrapping_neg() });
        }
        (self, 0)
    }

    /// A small whole number as a value of any type but a record.
    pub fn number(value: i64, ty: &Type) -> Expr {
        Expr::i64(value).cast(ty.clone())
    }

    /// Compares with a small whole number.
    pub fn compare(self, op: BinaryOp, value: i64) -> Expr {
        let value = Expr::number(value, &self.ty);
        Expr::binary(op, self, value)
    }

    pub fn and(self, other: Expr) -> Expr {
        Expr::binary(BinaryOp::And, self, other)
    }

    pub fn or(self, other: Expr) -> Expr {
        Expr::binary(BinaryOp::Or, self, other)
    }

    pub fn min(self, other: Expr) -> Expr {
        Expr::binary(BinaryOp::Min, self, other)
    }

    pub fn max(self, other: Expr) -> Expr {
        Expr::binary(BinaryOp::Max, self, other)
    }
}

impl ReductionOp {
    /// The value that changes nothing, for any type but a record.
    pub fn identity(self, ty: &Type) -> Expr {
        use ReductionOp::*;
        let is_min = self == Min;
        match (self, ty) {
            (Min | Max, Type::Float { .. }) => {
                Expr::float(if is_min { f64::INFINITY } else { f64::NEG_INFINITY }, ty.clone())
            }
            (Min | Max, Type::Int { bytes, signed: true }) => {
                Expr::int((if is_min { i64::MAX } else { i64::MIN }) >> (64 - 8 * bytes), ty.clone())
            }
            (Min | BitAnd, _) => Expr::number(-1, ty),
            (Mul | And | Eqv, _) => Expr::number(1, ty),
            (Add, Type::Complex { part_bytes }) => {
                let zero = Expr::number(0, &Type::Float { bytes: *part_bytes });
                Expr::math(MathFn::Complex, vec![zero.clone(), zero], ty.clone())
            }
            (Add | Max | BitOr | BitXor | Or | Neqv | Last, _) => Expr::number(0, ty),
        }
    }

    /// Combines an earlier and a later value of one type.
    pub fn apply(self, left: Expr, right: Expr) -> Expr {
        use ReductionOp::*;
        let ty = left.ty.clone();
        let (op, is_logical) = match (self, ty == Type::Bool) {
            (Last, _) => return right,
            (And, _) | (Mul | Min | BitAnd, true) => (BinaryOp::And, true),
            (Or, _) | (Add | Max | BitOr, true) => (BinaryOp::Or, true),
            (Neqv, _) | (BitXor, true) => (BinaryOp::Ne, true),
            (Eqv, _) => (BinaryOp::Eq, true),
            (Add, _) => (BinaryOp::Add, false),
            (Mul, _) => (BinaryOp::Mul, false),
            (Min, _) => (BinaryOp::Min, false),
            (Max, _) => (BinaryOp::Max, false),
            (BitAnd, _) => (BinaryOp::BitAnd, false),
            (BitOr, _) => (BinaryOp::BitOr, false),
            (BitXor, _) => (BinaryOp::BitXor, false),
        };
        match is_logical {
            true => Expr::binary(op, left.cast(Type::Bool), right.cast(Type::Bool)).cast(ty),
            false => Expr::binary(op, left, right),
        }
    }
}
