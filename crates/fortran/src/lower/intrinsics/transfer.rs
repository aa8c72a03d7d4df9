//! `transfer`. The source is a row of little-endian words, from which each word of the result is cut or joined, so no
//! memory is read as another type.

use gangway_ir::{self as ir, BinaryOp as Op, Expr, MathFn};

use super::{Call, Family, whole};
use crate::lower::Body;
use crate::lower::evaluate::evaluated;
use crate::lower::value::{Array, CHARACTER_CODE, Value, one, positions_of, product, zero};
use crate::model::Type;
use crate::refusals::{Result, unsupported};

pub const TABLE: &[Family] = &[whole("transfer", "source mold size?", transfer)];

/// How the elements of a value divide into integers or floats.
#[derive(Clone)]
struct Words {
    ty: ir::Type,
    bytes: i64,
    per_element: Expr,
}

impl Words {
    fn of(body: &mut Body, value: &Value, call: &Call) -> Result<Self> {
        let (ty, per_element) = match body.program.stored_type(&value.ty(), call.span)? {
            ir::Type::Record(_) => return Err(unsupported("`transfer` of a derived type", call.span)),
            ir::Type::Complex { part_bytes: bytes } => (ir::Type::Float { bytes }, Expr::i64(2)),
            ty => (ty, value.length(body)?.unwrap_or_else(one)),
        };
        Ok(Self { bytes: ty.bytes(&body.program.output.module.records) as i64, ty, per_element })
    }

    fn integer(&self, signed: bool) -> ir::Type {
        ir::Type::Int { bytes: self.bytes as u8, signed }
    }

    fn element_bytes(&self) -> Expr {
        self.per_element.clone() * Expr::i64(self.bytes)
    }
}

#[derive(Clone)]
struct Source {
    value: Value,
    extents: Vec<Expr>,
    words: Words,
}

impl Source {
    fn count(&self) -> Expr {
        product(self.extents.clone()) * self.words.per_element.clone()
    }

    /// A `u64`, which is zero past the end. Words count from 0.
    fn word(&self, body: &mut Body, number: Expr) -> Result<Expr> {
        let Words { ty, per_element, .. } = &self.words;
        let within = number.clone() % per_element.clone();
        let word = match self.value.nth(body, &positions_of(number.clone() / per_element.clone(), &self.extents))? {
            Value::Text(text) => text.nth(body, &[within + one()])?.scalar(body.span)?.expr,
            element => match element.scalar(body.span)?.expr {
                number if number.ty == *ty => number,
                complex => {
                    let part = |part| Expr::math(part, vec![complex.clone()], ty.clone());
                    Expr::select(within.compare(Op::Eq, 0), part(MathFn::Real), part(MathFn::Imag))
                }
            },
        };
        let bits =
            if ty.is_float() { Expr::math(MathFn::Reinterpret, vec![word], self.words.integer(true)) } else { word };
        let bits = bits.cast(self.words.integer(false)).cast(ir::Type::U64);
        Ok(Expr::select(Expr::binary(Op::Lt, number, self.count()), bits, zero(ir::Type::U64)))
    }

    /// The word of the result with this number.
    fn word_as(&self, body: &mut Body, to: &Words, number: Expr) -> Result<Expr> {
        let own = self.words.bytes;
        let bits = if to.bytes < own {
            let cuts = Expr::i64(own / to.bytes);
            let shift = number.clone() % cuts.clone() * Expr::i64(8 * to.bytes);
            Expr::binary(Op::ShiftRight, self.word(body, number / cuts)?, shift)
        } else {
            let pieces = to.bytes / own;
            (0..pieces).try_fold(zero(ir::Type::U64), |bits, piece| -> Result<Expr> {
                let word = self.word(body, number.clone() * Expr::i64(pieces) + Expr::i64(piece))?;
                Ok(Expr::binary(Op::BitOr, bits, Expr::binary(Op::ShiftLeft, word, Expr::i64(8 * own * piece))))
            })?
        };
        let bits = bits.cast(to.integer(true));
        Ok(evaluated(if to.ty.is_float() { Expr::math(MathFn::Reinterpret, vec![bits], to.ty.clone()) } else { bits }))
    }

    /// The element of the result at a place from 0.
    fn element(&self, body: &mut Body, ty: &Type, to: &Words, place: Expr) -> Result<Value> {
        let first = place * to.per_element.clone();
        match ty {
            Type::Character(_) => {
                let (source, to, extents) = (self.clone(), to.clone(), [to.per_element.clone()]);
                Ok(Value::Text(Array::computed(CHARACTER_CODE, &extents, move |body, at| {
                    Ok(Value::of(CHARACTER_CODE, source.word_as(body, &to, first.clone() + at[0].clone() - one())?))
                })))
            }
            Type::Complex(_) => {
                let parts = vec![self.word_as(body, to, first.clone())?, self.word_as(body, to, first + one())?];
                Ok(Value::of(ty.clone(), Expr::math(MathFn::Complex, parts, body.value_type(ty)?)))
            }
            _ => Ok(Value::of(ty.clone(), self.word_as(body, to, first)?)),
        }
    }
}

fn transfer(body: &mut Body, call: &Call) -> Result<Value> {
    let (value, mold) = (call.value(0)?, call.value(1)?);
    let (ty, to) = (mold.ty(), Words::of(body, &mold, call)?);
    let source = Source { extents: value.extents(call.span)?, words: Words::of(body, &value, call)?, value };
    let size = match call.optional(2) {
        Some(size) => size.integer(call.span)?.max(Expr::i64(0)),
        None if mold.rank() == 0 => return source.element(body, &ty, &to, Expr::i64(0)),
        None => (source.count() * Expr::i64(source.words.bytes) + to.element_bytes() - one()) / to.element_bytes(),
    };
    let element = move |body: &mut Body, at: &[Expr]| source.element(body, &mold.ty(), &to, at[0].clone() - one());
    Ok(Value::Array(Array::computed(ty, &[size], element)))
}
