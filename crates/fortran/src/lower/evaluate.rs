//! Evaluates the floating-point and library operations that the IR's own folding leaves alone. Constant expressions
//! are lowered like any other, and then reduced to literals here.

use gangway_ir::{BinaryOp, Expr, ExprKind, MathFn, Type, UnaryOp};

/// With every operation on literals carried out.
pub fn evaluated(mut expr: Expr) -> Expr {
    expr.rewrite(&mut |node| {
        if let Some(literal) = evaluate(node) {
            *node = literal;
        }
    });
    expr
}

pub fn is_literal(expr: &Expr) -> bool {
    expr.as_int().is_some() || as_complex(expr).is_some()
}

pub fn as_float(expr: &Expr) -> Option<f64> {
    if let ExprKind::Float(bits) = expr.kind { Some(bits.value()) } else { None }
}

/// Of a complex or a real literal.
pub fn as_complex(expr: &Expr) -> Option<(f64, f64)> {
    match &expr.kind {
        ExprKind::Math(MathFn::Complex, parts) => as_float(&parts[0]).zip(as_float(&parts[1])),
        _ => Some((as_float(expr)?, 0.0)),
    }
}

/// A literal of a real or complex type.
pub fn number((real, imaginary): (f64, f64), ty: &Type) -> Expr {
    match *ty {
        Type::Complex { part_bytes: bytes } => {
            let parts = [real, imaginary].map(|part| Expr::float(part, Type::Float { bytes }));
            Expr::math(MathFn::Complex, parts.into(), ty.clone())
        }
        _ => Expr::float(real, ty.clone()),
    }
}

fn evaluate(expr: &Expr) -> Option<Expr> {
    let ty = &expr.ty;
    match &expr.kind {
        ExprKind::Cast(operand) => {
            let value = operand.as_int().map(|value| (value as f64, 0.0)).or_else(|| as_complex(operand))?;
            match ty {
                Type::Int { .. } => Some(Expr::i64(value.0 as i64).cast(ty.clone())),
                Type::Float { .. } | Type::Complex { .. } => Some(number(value, ty)),
                _ => None,
            }
        }
        ExprKind::Unary(UnaryOp::Negate, operand) => as_complex(operand).map(|(re, im)| number((-re, -im), ty)),
        ExprKind::Binary(op, operands) => match (as_float(&operands[0]), as_float(&operands[1])) {
            (Some(left), Some(right)) => real_binary(*op, left, right, ty),
            _ => complex_binary(*op, as_complex(&operands[0])?, as_complex(&operands[1])?, ty),
        },
        ExprKind::Math(MathFn::PowInt, operands) => power(&operands[0], operands[1].as_int()?),
        ExprKind::Math(function, operands) if operands[0].ty.is_int() => integer_math(*function, &operands[0], ty),
        ExprKind::Math(function, operands) if operands[0].ty.is_float() => real_math(*function, operands, ty),
        ExprKind::Math(function, operands) => complex_math(*function, as_complex(&operands[0])?, ty),
        _ => None,
    }
}

fn real_binary(op: BinaryOp, a: f64, b: f64, ty: &Type) -> Option<Expr> {
    let real = |value| Expr::float(value, ty.clone());
    Some(match op {
        BinaryOp::Add => real(a + b),
        BinaryOp::Sub => real(a - b),
        BinaryOp::Mul => real(a * b),
        BinaryOp::Div => real(a / b),
        BinaryOp::Min => real(a.min(b)),
        BinaryOp::Max => real(a.max(b)),
        BinaryOp::Eq => Expr::bool(a == b),
        BinaryOp::Ne => Expr::bool(a != b),
        BinaryOp::Lt => Expr::bool(a < b),
        BinaryOp::Le => Expr::bool(a <= b),
        BinaryOp::Gt => Expr::bool(a > b),
        BinaryOp::Ge => Expr::bool(a >= b),
        _ => return None,
    })
}

fn times((a, b): (f64, f64), (c, d): (f64, f64)) -> (f64, f64) {
    (a * c - b * d, a * d + b * c)
}

fn over(dividend: (f64, f64), (c, d): (f64, f64)) -> (f64, f64) {
    let ((real, imaginary), norm) = (times(dividend, (c, -d)), c * c + d * d);
    (real / norm, imaginary / norm)
}

fn complex_binary(op: BinaryOp, a: (f64, f64), b: (f64, f64), ty: &Type) -> Option<Expr> {
    Some(match op {
        BinaryOp::Add => number((a.0 + b.0, a.1 + b.1), ty),
        BinaryOp::Sub => number((a.0 - b.0, a.1 - b.1), ty),
        BinaryOp::Mul => number(times(a, b), ty),
        BinaryOp::Div => number(over(a, b), ty),
        BinaryOp::Eq => Expr::bool(a == b),
        BinaryOp::Ne => Expr::bool(a != b),
        _ => return None,
    })
}

fn power(base: &Expr, exponent: i64) -> Option<Expr> {
    let count = u32::try_from(exponent.unsigned_abs()).ok()?;
    if let Some(integer) = base.as_int() {
        let value = if exponent < 0 && integer.unsigned_abs() > 1 { 0 } else { integer.wrapping_pow(count) };
        return Some(Expr::i64(value).cast(base.ty.clone()));
    }
    if let Some(real) = as_float(base) {
        // `powf` rounds once, as gfortran does for constants.
        return Some(Expr::float(real.powf(exponent as f64), base.ty.clone()));
    }
    let factor = as_complex(base).filter(|_| count <= 64)?;
    let value = (0..count).fold((1.0, 0.0), |value, _| times(value, factor));
    Some(number(if exponent < 0 { over((1.0, 0.0), value) } else { value }, &base.ty))
}

fn integer_math(function: MathFn, operand: &Expr, ty: &Type) -> Option<Expr> {
    let (value, Type::Int { bytes, .. }) = (operand.as_int()?, &operand.ty) else { return None };
    let width = 8 * u32::from(*bytes);
    let bits = value as u64 & (u64::MAX >> (64 - width));
    let result = match function {
        MathFn::Abs => value.wrapping_abs(),
        MathFn::PopCount => bits.count_ones().into(),
        MathFn::LeadingZeros => (bits.leading_zeros() - (64 - width)).into(),
        MathFn::TrailingZeros => bits.trailing_zeros().min(width).into(),
        MathFn::Reinterpret if width == 32 => return Some(Expr::float(f32::from_bits(bits as u32).into(), ty.clone())),
        MathFn::Reinterpret => return Some(Expr::float(f64::from_bits(bits), ty.clone())),
        _ => return None,
    };
    Some(Expr::i64(result).cast(ty.clone()))
}

fn real_math(function: MathFn, operands: &[Expr], ty: &Type) -> Option<Expr> {
    let x = as_float(&operands[0])?;
    let second = || as_float(operands.get(1)?);
    let value = match function {
        MathFn::Abs => x.abs(),
        MathFn::Acos => x.acos(),
        MathFn::Acosh => x.acosh(),
        MathFn::Asin => x.asin(),
        MathFn::Asinh => x.asinh(),
        MathFn::Atan => x.atan(),
        MathFn::Atan2 => x.atan2(second()?),
        MathFn::Atanh => x.atanh(),
        MathFn::Ceil => x.ceil(),
        MathFn::Copysign => x.copysign(second()?),
        MathFn::Cos => x.cos(),
        MathFn::Cosh => x.cosh(),
        MathFn::Exp => x.exp(),
        MathFn::Floor => x.floor(),
        MathFn::Fmod => x % second()?,
        MathFn::Hypot => x.hypot(second()?),
        MathFn::Ldexp => x * 2_f64.powf(operands[1].as_int()? as f64),
        MathFn::Log => x.ln(),
        MathFn::Log10 => x.log10(),
        MathFn::Pow => x.powf(second()?),
        MathFn::Round => x.round(),
        MathFn::Sin => x.sin(),
        MathFn::Sinh => x.sinh(),
        MathFn::Sqrt => x.sqrt(),
        MathFn::Tan => x.tan(),
        MathFn::Tanh => x.tanh(),
        MathFn::Trunc => x.trunc(),
        MathFn::Reinterpret if *ty == Type::I32 => {
            return Some(Expr::int((x as f32).to_bits().cast_signed().into(), Type::I32));
        }
        MathFn::Reinterpret => return Some(Expr::i64(x.to_bits().cast_signed())),
        _ => return None,
    };
    Some(Expr::float(value, ty.clone()))
}

fn complex_math(function: MathFn, (real, imaginary): (f64, f64), ty: &Type) -> Option<Expr> {
    let polar = |radius: f64, angle: f64| (radius * angle.cos(), radius * angle.sin());
    let value = match function {
        MathFn::Real => (real, 0.0),
        MathFn::Imag => (imaginary, 0.0),
        MathFn::Abs => (real.hypot(imaginary), 0.0),
        MathFn::Conj => (real, -imaginary),
        MathFn::Exp => polar(real.exp(), imaginary),
        _ => return None,
    };
    Some(number(value, ty))
}
