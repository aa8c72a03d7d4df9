//! The intrinsics that rearrange arrays. None of them moves an element: each maps positions.

use gangway_ir::{BinaryOp as Op, Expr};

use super::numeric::{either, floored_remainder};
use super::{Call, Family, whole};
use crate::lower::Body;
use crate::lower::constant::{known, literal_text};
use crate::lower::evaluate::evaluated;
use crate::lower::value::{Array, Value, linear, one, positions_of, product};
use crate::model::Type;
use crate::refusals::{Result, unsupported};

pub const TABLE: &[Family] = &[
    whole("transpose", "matrix", |_, call| {
        let matrix = call.value(0)?;
        let [rows, columns] = &matrix.extents(call.span)?[..] else { return Err(call.misused()) };
        Ok(mapped(matrix, &[columns.clone(), rows.clone()], |at| vec![at[1].clone(), at[0].clone()]))
    }),
    whole("spread", "source dim ncopies", |_, call| {
        let source = call.value(0)?;
        let (mut extents, added) = (source.extents(call.span)?, call.dimension(1, source.rank() + 1)?.unwrap_or(0));
        extents.insert(added, Expr::binary(Op::Max, call.integer(2)?, Expr::i64(0)));
        Ok(mapped(source, &extents, move |at| without(at, added)))
    }),
    whole("reshape", "source shape pad? order?", reshape),
    whole("cshift", "array shift dim?", |_, call| shift(call, 2, None)),
    whole("eoshift", "array shift boundary? dim?", |body, call| {
        let boundary = match (call.optional(2), call.value(0)?.ty()) {
            (Some(given), _) => given,
            (None, Type::Character(Some(length))) => literal_text(&vec![b' '; length as usize]),
            (None, Type::Character(None) | Type::Derived(_)) => return Err(call.misused()),
            (None, ty) => body.typed(ty, Expr::i64(0))?,
        };
        shift(call, 3, Some(boundary))
    }),
];

fn mapped(source: Value, extents: &[Expr], map: impl Fn(&[Expr]) -> Vec<Expr> + 'static) -> Value {
    Value::Array(Array::computed(source.ty(), extents, move |body, at| source.nth(body, &map(at))))
}

fn without(positions: &[Expr], dimension: usize) -> Vec<Expr> {
    [&positions[..dimension], &positions[dimension + 1..]].concat()
}

/// The elements of a short integer array.
fn integers(body: &mut Body, call: &Call, array: &Value) -> Result<Vec<Expr>> {
    let count = evaluated(product(array.extents(call.span)?)).as_int();
    let count = count.ok_or_else(|| unsupported("a shape whose rank is not a constant", call.span))?;
    (1..=count).map(|position| array.nth(body, &[Expr::i64(position)])?.integer(call.span).map(evaluated)).collect()
}

fn reshape(body: &mut Body, call: &Call) -> Result<Value> {
    let (source, pad) = (Value::Array(call.array(0)?), call.optional(2));
    let (from, extents) = (source.extents(call.span)?, integers(body, call, &call.value(1)?)?);
    let mut order: Vec<usize> = (0..extents.len()).collect();
    if let Some(given) = call.optional(3) {
        let index = |value| order.get((known(value, call.span)? - 1) as usize).copied().ok_or_else(|| call.misused());
        order = integers(body, call, &given)?.into_iter().map(index).collect::<Result<_>>()?;
    }
    Ok(Value::Array(Array::computed(source.ty(), &extents.clone(), move |body, at| {
        let permuted = |list: &[Expr]| order.iter().map(|index| list[*index].clone()).collect::<Vec<_>>();
        let place = linear(&permuted(at), &permuted(&extents));
        let element = source.nth(body, &positions_of(place.clone(), &from))?;
        let Some(pad) = &pad else { return Ok(element) };
        let (size, padding) = (product(from.clone()), pad.extents(body.span)?);
        let filler =
            pad.nth(body, &positions_of((place.clone() - size.clone()) % product(padding.clone()), &padding))?;
        either(body, Expr::binary(Op::Lt, place, size), element, filler)
    })))
}

/// With no boundary, the shift is circular.
fn shift(call: &Call, dim: usize, boundary: Option<Value>) -> Result<Value> {
    let (array, shifts) = (Value::Array(call.array(0)?), call.value(1)?);
    let (extents, along) = (array.extents(call.span)?, call.dimension(dim, array.rank())?.unwrap_or(0));
    let length = extents[along].clone();
    Ok(Value::Array(Array::computed(array.ty(), &extents, move |body, at| {
        let (mut from, others) = (at.to_vec(), without(at, along));
        let moved = at[along].clone() + shifts.nth(body, &others)?.integer(body.span)?;
        let Some(boundary) = &boundary else {
            from[along] = floored_remainder(moved - one(), length.clone()) + one();
            return array.nth(body, &from);
        };
        from[along] = moved.clone();
        let is_inside = Expr::binary(
            Op::And,
            Expr::binary(Op::Ge, moved.clone(), one()),
            Expr::binary(Op::Le, moved, length.clone()),
        );
        let (inside, outside) = (array.nth(body, &from)?, boundary.nth(body, &others)?);
        either(body, is_inside, inside, outside)
    })))
}
