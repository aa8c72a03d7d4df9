//! The bit intrinsics. They work on unsigned 64-bit copies, where every shift by less than a word is defined.

use gangway_ir::{self as ir, BinaryOp as Op, Expr, MathFn, UnaryOp};

use super::{Call, Family, Lower, elemental};
use crate::lower::Body;
use crate::lower::evaluate::evaluated;
use crate::lower::value::{Scalar, Value, is_nonzero, zero};
use crate::model::Type;
use crate::refusals::Result;

pub const TABLE: &[Family] = &[
    elemental("iand and", "i j", |body, call| bitwise(body, call, Op::BitAnd)),
    elemental("ior or", "i j", |body, call| bitwise(body, call, Op::BitOr)),
    elemental("ieor xor", "i j", |body, call| bitwise(body, call, Op::BitXor)),
    elemental("not", "i", |body, call| like_first(body, call, inverse(bits(call, 0)?))),
    elemental("ishft", "i shift", |body, call| {
        let (bits, shift) = (bits(call, 0)?, call.integer(1)?);
        let back = right(bits.clone(), Expr::unary(UnaryOp::Negate, shift.clone()));
        like_first(body, call, Expr::select(Expr::binary(Op::Ge, shift.clone(), Expr::i64(0)), left(bits, shift), back))
    }),
    elemental("shiftl lshift", "i shift", |body, call| like_first(body, call, left(bits(call, 0)?, call.integer(1)?))),
    elemental("shiftr", "i shift", |body, call| like_first(body, call, right(bits(call, 0)?, call.integer(1)?))),
    elemental("shifta rshift", "i shift", |body, call| {
        let shift = Expr::binary(Op::Min, call.integer(1)?, Expr::i64(63));
        like_first(body, call, Expr::binary(Op::ShiftRight, call.integer(0)?, shift))
    }),
    elemental("ishftc", "i shift size?", rotate),
    elemental("dshiftl", "i j shift", |body, call| joined(body, call, call.integer(2)?)),
    elemental("dshiftr", "i j shift", |body, call| joined(body, call, width(call)? - call.integer(2)?)),
    elemental("btest", "i pos", |body, call| body.default_logical(is_nonzero(and(bits(call, 0)?, bit(call)?)))),
    elemental("ibset", "i pos", |body, call| like_first(body, call, or(bits(call, 0)?, bit(call)?))),
    elemental("ibclr", "i pos", |body, call| like_first(body, call, and(bits(call, 0)?, inverse(bit(call)?)))),
    elemental("ibits", "i pos len", |body, call| {
        like_first(body, call, and(right(bits(call, 0)?, call.integer(1)?), low(call.integer(2)?)))
    }),
    elemental("maskr", "i kind?", |body, call| call.counted(body, 1, low(call.integer(0)?))),
    elemental("maskl", "i kind?", |body, call| {
        let width = Expr::i64(8 * i64::from(call.kind(1, body.program.kinds.integer)?));
        call.counted(body, 1, inverse(low(width - call.integer(0)?)))
    }),
    elemental("merge_bits", "i j mask", |body, call| {
        like_first(body, call, or(and(bits(call, 0)?, bits(call, 2)?), and(bits(call, 1)?, inverse(bits(call, 2)?))))
    }),
    elemental("bge", "i j", |body, call| compare(body, call, Op::Ge)),
    elemental("bgt", "i j", |body, call| compare(body, call, Op::Gt)),
    elemental("ble", "i j", |body, call| compare(body, call, Op::Le)),
    elemental("blt", "i j", |body, call| compare(body, call, Op::Lt)),
    elemental("popcnt", "i", |body, call| count(body, call, MathFn::PopCount, -1)),
    elemental("poppar", "i", |body, call| count(body, call, MathFn::PopCount, 1)),
    elemental("leadz", "i", |body, call| count(body, call, MathFn::LeadingZeros, -1)),
    elemental("trailz", "i", |body, call| count(body, call, MathFn::TrailingZeros, -1)),
    Family { names: "mvbits", dummies: "from frompos len to topos", lower: Lower::Subroutine(move_bits) },
];

fn integer(call: &Call, index: usize) -> Result<Scalar> {
    call.only(index, |ty| matches!(ty, Type::Integer(_)))
}

fn width(call: &Call) -> Result<Expr> {
    let Type::Integer(kind) = integer(call, 0)?.ty else { return Err(call.misused()) };
    Ok(Expr::i64(8 * i64::from(kind)))
}

/// An argument, extended with zeros.
fn bits(call: &Call, index: usize) -> Result<Expr> {
    let Scalar { ty: Type::Integer(bytes), expr } = integer(call, index)? else { return Err(call.misused()) };
    Ok(expr.cast(ir::Type::Int { bytes, signed: false }).cast(ir::Type::U64))
}

fn like_first(body: &mut Body, call: &Call, result: Expr) -> Result<Value> {
    body.typed(integer(call, 0)?.ty, result)
}

fn and(a: Expr, b: Expr) -> Expr {
    Expr::binary(Op::BitAnd, a, b)
}

fn or(a: Expr, b: Expr) -> Expr {
    Expr::binary(Op::BitOr, a, b)
}

fn inverse(bits: Expr) -> Expr {
    Expr::unary(UnaryOp::BitNot, bits)
}

fn shifted(op: Op, bits: Expr, count: Expr) -> Expr {
    Expr::select(Expr::binary(Op::Lt, count.clone(), Expr::i64(64)), Expr::binary(op, bits, count), zero(ir::Type::U64))
}

fn left(bits: Expr, count: Expr) -> Expr {
    shifted(Op::ShiftLeft, bits, count)
}

fn right(bits: Expr, count: Expr) -> Expr {
    shifted(Op::ShiftRight, bits, count)
}

/// The lowest `count` bits.
fn low(count: Expr) -> Expr {
    inverse(left(Expr::int(-1, ir::Type::U64), count))
}

fn bit(call: &Call) -> Result<Expr> {
    Ok(Expr::binary(Op::ShiftLeft, Expr::int(1, ir::Type::U64), call.integer(1)?))
}

/// In the arguments' own type, so that a reduction is recognized. A literal takes the kind of the other.
fn bitwise(body: &mut Body, call: &Call, op: Op) -> Result<Value> {
    let (first, second) = (call.scalar(0)?, call.scalar(1)?);
    if !matches!((&first.ty, &second.ty), (Type::Integer(_), Type::Integer(_)) | (Type::Logical(_), Type::Logical(_))) {
        return Err(call.misused());
    }
    let ty = match (first.expr.as_int(), second.expr.as_int()) {
        (Some(_), None) => second.ty.clone(),
        (None, Some(_)) => first.ty.clone(),
        _ => crate::lower::expr::common_type(&first.ty, &second.ty).unwrap_or(first.ty.clone()),
    };
    Ok(Value::of(ty.clone(), Expr::binary(op, body.convert(first, &ty)?, body.convert(second, &ty)?)))
}

fn compare(body: &mut Body, call: &Call, op: Op) -> Result<Value> {
    body.default_logical(Expr::binary(op, bits(call, 0)?, bits(call, 1)?))
}

fn count(body: &mut Body, call: &Call, function: MathFn, mask: i64) -> Result<Value> {
    let count = evaluated(Expr::math(function, vec![integer(call, 0)?.expr], ir::Type::I32));
    body.typed(Type::Integer(body.program.kinds.integer), and(count, Expr::int(mask, ir::Type::I32)))
}

fn rotate(body: &mut Body, call: &Call) -> Result<Value> {
    let size = call.optional(2).map_or_else(|| width(call), |size| size.integer(call.span))?;
    let (all, shift) = (bits(call, 0)?, (call.integer(1)? + size.clone()) % size.clone());
    let (mask, field) = (low(size.clone()), and(all.clone(), low(size.clone())));
    let rotated = or(left(field.clone(), shift.clone()), right(field, size - shift));
    like_first(body, call, or(and(rotated, mask.clone()), and(all, inverse(mask))))
}

fn joined(body: &mut Body, call: &Call, shift: Expr) -> Result<Value> {
    like_first(body, call, or(left(bits(call, 0)?, shift.clone()), right(bits(call, 1)?, width(call)? - shift)))
}

fn move_bits(body: &mut Body, call: &Call) -> Result<()> {
    let (mask, at) = (low(call.integer(2)?), call.integer(4)?);
    let field = left(and(right(bits(call, 0)?, call.integer(1)?), mask.clone()), at.clone());
    let result = like_first(body, call, or(and(bits(call, 3)?, inverse(left(mask, at))), field))?;
    body.store(&call.value(3)?, &result)
}
