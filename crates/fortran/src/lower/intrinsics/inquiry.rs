//! Questions about kinds, bounds and existence.

use gangway_ir::{BinaryOp as Op, Expr};

use super::{Call, Family, whole};
use crate::host::Word;
use crate::lower::Body;
use crate::lower::constructor::choice;
use crate::lower::value::{Dimension, Part, Value, is_nonzero, one, product};
use crate::model::Type;
use crate::refusals::{Result, unsupported};

pub const TABLE: &[Family] = &[
    whole("size", "array dim? kind?", size),
    whole("shape", "source kind?", |body, call| per_dimension(body, call, None, 1, |it| it.known_extent(call.span))),
    whole("lbound", "array dim? kind?", |body, call| {
        per_dimension(body, call, call.optional(1), 2, |it| Ok(unless_empty(it, it.lower.clone(), 1)))
    }),
    whole("ubound", "array dim? kind?", |body, call| {
        per_dimension(body, call, call.optional(1), 2, |it| Ok(unless_empty(it, it.upper(call.span)?, 0)))
    }),
    whole("rank", "a", |body, call| call.counted(body, 1, Expr::i64(call.value(0)?.rank() as i64))),
    whole("len", "string kind?", |body, call| {
        let length = call.value(0)?.length(body)?.ok_or_else(|| call.misused())?;
        call.counted(body, 1, length)
    }),
    whole("present", "a", present),
    whole("allocated", "array", |body, call| exists(body, call).and_then(|exists| body.default_logical(exists))),
    whole("associated", "pointer target?", associated),
    whole("kind digits precision range radix bit_size minexponent maxexponent", "x", integer_property),
    whole("huge tiny epsilon", "x", limit),
    whole("storage_size", "a kind?", |body, call| {
        let bytes = element_bytes(body, call)?;
        call.counted(body, 1, bytes * Expr::i64(8))
    }),
    whole("sizeof c_sizeof", "x", |body, call| {
        let bytes = element_bytes(body, call)? * product(call.value(0)?.extents(call.span)?);
        body.typed(Type::Integer(8), bytes)
    }),
    whole("loc", "x", |body, call| {
        let address = call.value(0)?.address(body)?.ok_or_else(|| call.misused())?;
        body.typed(Type::Integer(8), address.cast(gangway_ir::Type::I64))
    }),
    whole("selected_int_kind", "r", |body, call| {
        let range = call.constant(0)?.unwrap_or(0);
        let kind = INTEGERS.iter().find(|(_, most)| range <= *most).map_or(-1, |(kind, _)| *kind);
        call.counted(body, 1, Expr::i64(kind))
    }),
    whole("selected_real_kind ieee_selected_real_kind", "p? r? radix?", |body, call| {
        let (precision, range) = (call.constant(0)?.unwrap_or(0), call.constant(1)?.unwrap_or(0));
        let model = REALS.iter().find(|model| precision <= model.precision && range <= model.range);
        call.counted(body, 3, Expr::i64(model.map_or(-1, |model| model.kind.into())))
    }),
];

/// Each kind, and its decimal range.
const INTEGERS: [(i64, i64); 5] = [(1, 2), (2, 4), (4, 9), (8, 18), (16, 38)];

struct RealModel {
    kind: u8,
    digits: i64,
    precision: i64,
    range: i64,
    max_exponent: i64,
}

const REALS: [RealModel; 4] = [
    RealModel { kind: 4, digits: 24, precision: 6, range: 37, max_exponent: 128 },
    RealModel { kind: 8, digits: 53, precision: 15, range: 307, max_exponent: 1024 },
    RealModel { kind: 10, digits: 64, precision: 18, range: 4931, max_exponent: 16384 },
    RealModel { kind: 16, digits: 113, precision: 33, range: 4931, max_exponent: 16384 },
];

/// The bounds of an empty dimension are 1 and 0.
fn unless_empty(dimension: &Dimension, bound: Expr, when_empty: i64) -> Expr {
    match &dimension.extent {
        Some(extent) if dimension.lower != one() => {
            Expr::select(is_nonzero(extent.clone()), bound, Expr::i64(when_empty))
        }
        _ => bound,
    }
}

fn per_dimension(
    body: &mut Body,
    call: &Call,
    dim: Option<Value>,
    kind: usize,
    ask: impl Fn(&Dimension) -> Result<Expr>,
) -> Result<Value> {
    let (array, ty) = (call.value(0)?, Type::Integer(call.kind(kind, body.program.kinds.integer)?));
    if dim.is_some()
        && let Ok(Some(known)) = call.dimension(1, array.rank())
    {
        return body.typed(ty, ask(&array.dimensions()[known])?);
    }
    let all = choice(ty, array.dimensions().iter().map(ask).collect::<Result<_>>()?);
    dim.map_or(Ok(all.clone()), |dim| all.nth(body, &[dim.integer(call.span)?]))
}

fn size(body: &mut Body, call: &Call) -> Result<Value> {
    match call.optional(1) {
        Some(dim) => per_dimension(body, call, Some(dim), 2, |dimension| dimension.known_extent(call.span)),
        None => call.counted(body, 2, product(call.value(0)?.extents(call.span)?)),
    }
}

fn exists(body: &mut Body, call: &Call) -> Result<Expr> {
    body.exists(call.arguments[0].as_ref().and_then(|actual| actual.variable.as_ref()), &call.value(0)?)
}

fn present(body: &mut Body, call: &Call) -> Result<Value> {
    let var = call.arguments[0].as_ref().and_then(|actual| actual.variable.as_ref()).ok_or_else(|| call.misused())?;
    let is_present = match (var.is_indirect(), body.captured_name(var)) {
        (false, _) => exists(body, call)?,
        (true, Some(named)) => is_nonzero(body.value_word(Word::IsPresent(named))),
        (true, None) => return Err(unsupported("`present` of a routine's pointer or allocatable argument", call.span)),
    };
    body.default_logical(is_present)
}

fn associated(body: &mut Body, call: &Call) -> Result<Value> {
    let (pointer, mut holds) = (call.value(0)?, exists(body, call)?);
    if let Some(target) = call.optional(1) {
        let shape = (0..pointer.rank()).flat_map(|dimension| [Part::Extent(dimension), Part::Stride(dimension)]);
        for part in shape.chain([Part::Address]) {
            let own = pointer.part(body, part)?;
            let other = target.part(body, part)?.cast(own.ty.clone());
            holds = Expr::binary(Op::And, holds, Expr::binary(Op::Eq, own, other));
        }
    }
    body.default_logical(holds)
}

fn integer_property(body: &mut Body, call: &Call) -> Result<Value> {
    let ty = call.value(0)?.ty();
    let real = REALS.iter().find(|model| matches!(ty, Type::Real(kind) | Type::Complex(kind) if kind == model.kind));
    let value = match (call.name, &ty, real) {
        ("kind", Type::Integer(kind) | Type::Real(kind) | Type::Complex(kind) | Type::Logical(kind), _) => {
            i64::from(*kind)
        }
        ("kind", Type::Character(_), _) => 1,
        ("radix", ..) => 2,
        ("bit_size", Type::Integer(kind), _) => return body.typed(ty.clone(), Expr::i64(8 * i64::from(*kind))),
        ("digits", Type::Integer(kind), _) => 8 * i64::from(*kind) - 1,
        ("range", Type::Integer(kind), _) => {
            INTEGERS.iter().find(|it| it.0 == i64::from(*kind)).ok_or_else(|| call.misused())?.1
        }
        ("digits", _, Some(model)) => model.digits,
        ("precision", _, Some(model)) => model.precision,
        ("range", _, Some(model)) => model.range,
        ("maxexponent", _, Some(model)) => model.max_exponent,
        ("minexponent", _, Some(model)) => 3 - model.max_exponent,
        _ => return Err(call.misused()),
    };
    call.counted(body, 1, Expr::i64(value))
}

pub fn huge(ty: &gangway_ir::Type) -> Expr {
    match ty {
        gangway_ir::Type::Int { bytes, .. } => Expr::int(i64::MAX >> (64 - 8 * u32::from(*bytes)), ty.clone()),
        _ => Expr::float(if *ty == gangway_ir::Type::F32 { f32::MAX.into() } else { f64::MAX }, ty.clone()),
    }
}

fn limit(body: &mut Body, call: &Call) -> Result<Value> {
    let ty = call.value(0)?.ty();
    let stored = body.program.stored_type(&ty, call.span)?;
    let value = match (call.name, &ty) {
        ("huge", Type::Integer(_) | Type::Real(_)) => return Ok(Value::of(ty, huge(&stored))),
        ("tiny", Type::Real(4)) => f32::MIN_POSITIVE.into(),
        ("tiny", Type::Real(_)) => f64::MIN_POSITIVE,
        ("epsilon", Type::Real(4)) => f32::EPSILON.into(),
        ("epsilon", Type::Real(_)) => f64::EPSILON,
        _ => return Err(call.misused()),
    };
    Ok(Value::of(ty, Expr::float(value, stored)))
}

fn element_bytes(body: &mut Body, call: &Call) -> Result<Expr> {
    let value = call.value(0)?;
    let bytes = body.program.stored_type(&value.ty(), call.span)?.bytes(&body.program.output.module.records);
    Ok(value.length(body)?.unwrap_or(Expr::i64(bytes as i64)))
}
