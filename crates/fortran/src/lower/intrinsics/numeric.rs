//! Conversions, arithmetic and the mathematical functions.

use gangway_ir::{self as ir, BinaryOp as Op, Expr, MathFn, UnaryOp};

use super::{Call, Family, elemental};
use crate::lower::Body;
use crate::lower::evaluate::evaluated;
use crate::lower::expr::common_type;
use crate::lower::value::{Array, CHARACTER_CODE, Scalar, Value, is_nonzero, zero};
use crate::model::Type;
use crate::refusals::{Result, unsupported};

pub const TABLE: &[Family] = &[
    elemental("abs iabs dabs cabs cdabs zabs", "a", abs),
    elemental("sqrt dsqrt csqrt cdsqrt zsqrt", "x", |_, call| function(call, MathFn::Sqrt)),
    elemental("exp dexp cexp cdexp zexp", "x", |_, call| function(call, MathFn::Exp)),
    elemental("log alog dlog clog cdlog zlog", "x", |_, call| function(call, MathFn::Log)),
    elemental("sin dsin csin cdsin zsin", "x", |_, call| function(call, MathFn::Sin)),
    elemental("cos dcos ccos cdcos zcos", "x", |_, call| function(call, MathFn::Cos)),
    elemental("tan dtan", "x", |_, call| function(call, MathFn::Tan)),
    elemental("sinh dsinh", "x", |_, call| function(call, MathFn::Sinh)),
    elemental("cosh dcosh", "x", |_, call| function(call, MathFn::Cosh)),
    elemental("tanh dtanh", "x", |_, call| function(call, MathFn::Tanh)),
    elemental("log10 alog10 dlog10", "x", |_, call| real_function(call, MathFn::Log10)),
    elemental("asin dasin", "x", |_, call| real_function(call, MathFn::Asin)),
    elemental("acos dacos", "x", |_, call| real_function(call, MathFn::Acos)),
    elemental("asinh dasinh", "x", |_, call| real_function(call, MathFn::Asinh)),
    elemental("acosh dacosh", "x", |_, call| real_function(call, MathFn::Acosh)),
    elemental("atanh datanh", "x", |_, call| real_function(call, MathFn::Atanh)),
    elemental("erf derf", "x", |_, call| real_function(call, MathFn::Erf)),
    elemental("erfc derfc", "x", |_, call| real_function(call, MathFn::Erfc)),
    elemental("gamma dgamma", "x", |_, call| real_function(call, MathFn::Tgamma)),
    elemental("log_gamma lgamma algama dlgama", "x", |_, call| real_function(call, MathFn::Lgamma)),
    elemental("bessel_j0 besj0", "x", |_, call| real_function(call, MathFn::J0)),
    elemental("bessel_j1 besj1", "x", |_, call| real_function(call, MathFn::J1)),
    elemental("bessel_y0 besy0", "x", |_, call| real_function(call, MathFn::Y0)),
    elemental("bessel_y1 besy1", "x", |_, call| real_function(call, MathFn::Y1)),
    elemental("atan datan", "x x2?", |body, call| match call.optional(1) {
        Some(_) => pair_function(body, call, MathFn::Atan2),
        None => real_function(call, MathFn::Atan),
    }),
    elemental("atan2 datan2", "y x", |body, call| pair_function(body, call, MathFn::Atan2)),
    elemental("hypot", "x y", |body, call| pair_function(body, call, MathFn::Hypot)),
    elemental("ieee_copy_sign", "x y", |body, call| pair_function(body, call, MathFn::Copysign)),
    elemental("sind cosd tand", "x", in_degrees),
    elemental("max max0 amax1 dmax1 amax0 max1", "a1 a2 ...", |body, call| extreme(body, call, Op::Max)),
    elemental("min min0 amin1 dmin1 amin0 min1", "a1 a2 ...", |body, call| extreme(body, call, Op::Min)),
    elemental("mod amod dmod", "a p", |body, call| pair(body, call).map(|(ty, a, p)| Value::of(ty, remainder(a, p)))),
    elemental("modulo", "a p", modulo),
    elemental("sign isign dsign", "a b", sign),
    elemental("dim idim ddim", "x y", |body, call| {
        let (ty, x, y) = pair(body, call)?;
        Ok(Value::of(ty, Expr::binary(Op::Max, x.clone() - y, zero(x.ty))))
    }),
    elemental("dprod", "x y", |body, call| {
        let ty = Type::Real(body.program.kinds.double);
        Ok(Value::of(ty.clone(), body.convert(call.real(0)?, &ty)? * body.convert(call.real(1)?, &ty)?))
    }),
    elemental("int ifix idint", "a kind?", |body, call| {
        converted(body, call.scalar(0)?, Type::Integer(call.kind(1, body.program.kinds.integer)?))
    }),
    elemental("nint idnint", "a kind?", |body, call| call.counted(body, 1, math(MathFn::Round, call.real(0)?.expr))),
    elemental("floor", "a kind?", |body, call| call.counted(body, 1, math(MathFn::Floor, call.real(0)?.expr))),
    elemental("ceiling", "a kind?", |body, call| call.counted(body, 1, math(MathFn::Ceil, call.real(0)?.expr))),
    elemental("aint dint", "a kind?", |body, call| rounded(body, call, MathFn::Trunc)),
    elemental("anint dnint", "a kind?", |body, call| rounded(body, call, MathFn::Round)),
    elemental("real float sngl realpart", "a kind?", |body, call| {
        let own = if let Type::Complex(kind) = call.scalar(0)?.ty { kind } else { body.program.kinds.real };
        converted(body, call.scalar(0)?, Type::Real(call.kind(1, own)?))
    }),
    elemental("dble dfloat dreal", "a", |body, call| {
        converted(body, call.scalar(0)?, Type::Real(body.program.kinds.double))
    }),
    elemental("logical", "l kind?", |body, call| {
        converted(body, call.scalar(0)?, Type::Logical(call.kind(1, body.program.kinds.integer)?))
    }),
    elemental("cmplx", "x y? kind?", |body, call| complex(body, call, call.kind(2, body.program.kinds.real)?)),
    elemental("dcmplx", "x y?", |body, call| complex(body, call, body.program.kinds.double)),
    elemental("aimag imag dimag imagpart", "z", |body, call| {
        body.member(Value::Scalar(call.only(0, |ty| matches!(ty, Type::Complex(_)))?), "im", call.span)
    }),
    elemental("conjg dconjg", "z", |_, call| {
        call.only(0, |ty| matches!(ty, Type::Complex(_))).map(|z| Value::of(z.ty, math(MathFn::Conj, z.expr)))
    }),
    elemental("merge", "tsource fsource mask", merge),
    elemental("isnan ieee_is_nan", "x", |body, call| body.default_logical(test(MathFn::IsNan, call)?)),
    elemental("ieee_is_finite", "x", |body, call| {
        body.default_logical(!Expr::binary(Op::Or, test(MathFn::IsNan, call)?, test(MathFn::IsInf, call)?))
    }),
    elemental("exponent", "x", |body, call| {
        body.typed(Type::Integer(body.program.kinds.integer), exponent(call.real(0)?.expr))
    }),
    elemental("fraction", "x", |_, call| call.real(0).map(|x| Value::of(x.ty, fraction(x.expr)))),
    elemental("scale", "x i", |_, call| Ok(Value::of(call.real(0)?.ty, scaled(call.real(0)?.expr, call.integer(1)?)))),
    elemental("set_exponent", "x i", |_, call| {
        Ok(Value::of(call.real(0)?.ty, scaled(fraction(call.real(0)?.expr), call.integer(1)?)))
    }),
    elemental("spacing", "x", spacing),
    elemental("nearest", "x s", |_, call| {
        let (x, toward) = (call.real(0)?, call.real(1)?.expr);
        let far = |value| Expr::float(value, x.expr.ty.clone());
        let end = Expr::select(
            Expr::binary(Op::Gt, toward.clone(), zero(toward.ty)),
            far(f64::INFINITY),
            far(f64::NEG_INFINITY),
        );
        Ok(Value::of(x.ty, Expr::math(MathFn::Nextafter, vec![x.expr.clone(), end], x.expr.ty)))
    }),
    elemental("acc_on_device", "devicetype", |body, call| {
        let device = Box::new(call.integer(0)?.cast(ir::Type::I32));
        body.default_logical(Expr { kind: ir::ExprKind::OnDevice(device), ty: ir::Type::Bool })
    }),
];

/// A function whose result has the type of its operand.
pub fn math(function: MathFn, operand: Expr) -> Expr {
    let ty = operand.ty.clone();
    evaluated(Expr::math(function, vec![operand], ty))
}

fn is_number(ty: &Type) -> bool {
    common_type(ty, ty).is_some()
}

fn function(call: &Call, function: MathFn) -> Result<Value> {
    let x = call.only(0, |ty| matches!(ty, Type::Real(_) | Type::Complex(_)))?;
    Ok(Value::of(x.ty, math(function, x.expr)))
}

fn real_function(call: &Call, function: MathFn) -> Result<Value> {
    match call.scalar(0)?.ty {
        Type::Complex(_) => Err(unsupported(format!("`{}` of a complex number", call.name), call.span)),
        _ => call.real(0).map(|x| Value::of(x.ty, math(function, x.expr))),
    }
}

/// The first two arguments, integer or real, in their common type.
fn pair(body: &mut Body, call: &Call) -> Result<(Type, Expr, Expr)> {
    let (first, second) = (call.scalar(0)?, call.scalar(1)?);
    let ty = common_type(&first.ty, &second.ty)
        .filter(|ty| !matches!(ty, Type::Complex(_)))
        .ok_or_else(|| call.misused())?;
    Ok((ty.clone(), body.convert(first, &ty)?, body.convert(second, &ty)?))
}

fn pair_function(body: &mut Body, call: &Call, function: MathFn) -> Result<Value> {
    call.real(0)?;
    let (ty, first, second) = pair(body, call)?;
    let stored = first.ty.clone();
    Ok(Value::of(ty, Expr::math(function, vec![first, second], stored)))
}

fn in_degrees(_: &mut Body, call: &Call) -> Result<Value> {
    let x = call.real(0)?;
    let function = call.name.trim_end_matches('d').parse().map_err(|_| call.misused())?;
    let radians = remainder(x.expr.clone().cast(ir::Type::F64), Expr::float(360.0, ir::Type::F64))
        * Expr::float(1_f64.to_radians(), ir::Type::F64);
    Ok(Value::of(x.ty, math(function, radians).cast(x.expr.ty)))
}

fn abs(body: &mut Body, call: &Call) -> Result<Value> {
    let a = call.only(0, is_number)?;
    let ty = if let Type::Complex(kind) = a.ty { Type::Real(kind) } else { a.ty };
    Ok(Value::of(ty.clone(), evaluated(Expr::math(MathFn::Abs, vec![a.expr], body.value_type(&ty)?))))
}

fn extreme(body: &mut Body, call: &Call, op: Op) -> Result<Value> {
    let is_ordered = |ty: &Type| matches!(ty, Type::Integer(_) | Type::Real(_));
    let mut best = call.only(0, is_ordered)?;
    for index in 1..call.arguments.len() {
        let next = call.only(index, is_ordered)?;
        let ty = common_type(&best.ty, &next.ty).ok_or_else(|| call.misused())?;
        best = Scalar { expr: Expr::binary(op, body.convert(best, &ty)?, body.convert(next, &ty)?), ty };
    }
    match call.name {
        "amax0" | "amin0" => converted(body, best, Type::Real(body.program.kinds.real)),
        "max1" | "min1" => converted(body, best, Type::Integer(body.program.kinds.integer)),
        _ => Ok(Value::Scalar(best)),
    }
}

fn remainder(a: Expr, p: Expr) -> Expr {
    let ty = a.ty.clone();
    if ty.is_int() { a % p } else { Expr::math(MathFn::Fmod, vec![a, p], ty) }
}

fn is_negative(value: Expr) -> Expr {
    Expr::binary(Op::Lt, value.clone(), zero(value.ty))
}

pub fn floored_remainder(a: Expr, p: Expr) -> Expr {
    let rest = remainder(a, p.clone());
    let signs_differ = Expr::binary(Op::Ne, is_negative(rest.clone()), is_negative(p.clone()));
    Expr::select(Expr::binary(Op::And, is_nonzero(rest.clone()), signs_differ), rest.clone() + p, rest)
}

fn modulo(body: &mut Body, call: &Call) -> Result<Value> {
    pair(body, call).map(|(ty, a, p)| Value::of(ty, floored_remainder(a, p)))
}

fn sign(body: &mut Body, call: &Call) -> Result<Value> {
    let (ty, a, b) = pair(body, call)?;
    if a.ty.is_float() {
        return pair_function(body, call, MathFn::Copysign);
    }
    let size = math(MathFn::Abs, a);
    Ok(Value::of(ty, Expr::select(is_negative(b), Expr::unary(UnaryOp::Negate, size.clone()), size)))
}

fn converted(body: &mut Body, from: Scalar, to: Type) -> Result<Value> {
    Ok(Value::of(to.clone(), body.convert(from, &to)?))
}

fn rounded(body: &mut Body, call: &Call, function: MathFn) -> Result<Value> {
    let Scalar { ty: Type::Real(own), expr } = call.real(0)? else { return Err(call.misused()) };
    body.typed(Type::Real(call.kind(1, own)?), math(function, expr))
}

fn complex(body: &mut Body, call: &Call, kind: u8) -> Result<Value> {
    match call.optional(1) {
        Some(_) => body.complex([call.scalar(0)?, call.scalar(1)?], kind),
        None => converted(body, call.scalar(0)?, Type::Complex(kind)),
    }
}

pub fn either(body: &mut Body, condition: Expr, then: Value, otherwise: Value) -> Result<Value> {
    let span = body.span;
    match (evaluated(condition), then, otherwise) {
        (known, then, otherwise) if known.as_int().is_some() => {
            Ok(if known == Expr::bool(true) { then } else { otherwise })
        }
        (condition, Value::Text(then), Value::Text(otherwise)) => {
            Ok(Value::Text(Array::computed(CHARACTER_CODE, &[then.length()], move |body, at| {
                let (then, otherwise) = (then.nth(body, at)?, otherwise.nth(body, at)?);
                either(body, condition.clone(), then, otherwise)
            })))
        }
        (condition, then, otherwise) => {
            let mut scalar = |value: Value| {
                if let Value::Structure(..) = value { body.materialize(&value)? } else { value }.scalar(span)
            };
            let (then, otherwise) = (scalar(then)?, scalar(otherwise)?);
            let otherwise = body.convert(otherwise, &then.ty)?;
            Ok(Value::of(then.ty, Expr::select(condition, then.expr, otherwise)))
        }
    }
}

fn merge(body: &mut Body, call: &Call) -> Result<Value> {
    either(body, call.flag(2)?, call.value(0)?, call.value(1)?)
}

fn test(function: MathFn, call: &Call) -> Result<Expr> {
    Ok(Expr::math(function, vec![call.real(0)?.expr], ir::Type::Bool))
}

/// An `i32`. Fortran's fractions start at one half, and C's at one.
fn exponent(x: Expr) -> Expr {
    let of_nonzero = Expr::math(MathFn::Ilogb, vec![x.clone()], ir::Type::I32) + Expr::int(1, ir::Type::I32);
    Expr::select(is_nonzero(x), of_nonzero, zero(ir::Type::I32))
}

fn scaled(x: Expr, power: Expr) -> Expr {
    let ty = x.ty.clone();
    Expr::math(MathFn::Ldexp, vec![x, power.cast(ir::Type::I32)], ty)
}

fn fraction(x: Expr) -> Expr {
    scaled(x.clone(), Expr::unary(UnaryOp::Negate, exponent(x)))
}

fn spacing(_: &mut Body, call: &Call) -> Result<Value> {
    let Scalar { ty, expr: x } = call.real(0)?;
    let (digits, tiny) = if x.ty == ir::Type::F32 {
        (f32::MANTISSA_DIGITS, f32::MIN_POSITIVE.into())
    } else {
        (f64::MANTISSA_DIGITS, f64::MIN_POSITIVE)
    };
    let step = scaled(Expr::float(1.0, x.ty.clone()), exponent(x.clone()) - Expr::int(digits.into(), ir::Type::I32));
    let tiny = Expr::float(tiny, x.ty.clone());
    Ok(Value::of(ty, Expr::select(is_nonzero(x), Expr::binary(Op::Max, step, tiny.clone()), tiny)))
}
