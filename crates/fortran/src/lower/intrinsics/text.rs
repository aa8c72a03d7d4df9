//! The character intrinsics, and the comparison of texts.

use gangway_ir::{self as ir, BinaryOp as Op, Expr};

use super::{Call, Family, elemental, whole};
use crate::layout::BYTE;
use crate::lower::Body;
use crate::lower::constant::literal_text;
use crate::lower::value::{Array, CHARACTER_CODE, Value, is_nonzero, one, trip_count, zero};
use crate::refusals::Result;
use crate::syntax::BinaryOp;

pub const TABLE: &[Family] = &[
    elemental("ichar iachar", "c kind?", |body, call| {
        let code = call.text(0)?.padded(body, &one())?.cast(ir::Type::U8);
        call.counted(body, 1, code)
    }),
    elemental("char achar", "i kind?", |_, call| {
        let byte = call.integer(0)?.cast(BYTE);
        Ok(computed(one(), move |_, _| Ok(byte.clone())))
    }),
    elemental("len_trim", "string kind?", |body, call| {
        let length = nonblank(body, &call.text(0)?, Expr::bool(true))?;
        call.counted(body, 1, length)
    }),
    whole("trim", "string", |body, call| {
        let text = call.text(0)?;
        Ok(computed(nonblank(body, &text, Expr::bool(true))?, move |body, at| text.padded(body, at)))
    }),
    elemental("adjustl", "string", |body, call| {
        let text = call.text(0)?;
        let skipped = Expr::binary(Op::Max, nonblank(body, &text, Expr::bool(false))?, one()) - one();
        Ok(computed(text.length(), move |body, at| text.padded(body, &(at.clone() + skipped.clone()))))
    }),
    elemental("adjustr", "string", |body, call| {
        let text = call.text(0)?;
        let added = text.length() - nonblank(body, &text, Expr::bool(true))?;
        Ok(computed(text.length(), move |body, at| {
            let moved = text.padded(body, &(at.clone() - added.clone()))?;
            Ok(Expr::select(Expr::binary(Op::Gt, at.clone(), added.clone()), moved, blank()))
        }))
    }),
    whole("repeat", "string ncopies", |_, call| {
        let text = call.text(0)?;
        Ok(computed(text.length() * call.integer(1)?, move |body, at| {
            text.padded(body, &((at.clone() - one()) % text.length() + one()))
        }))
    }),
    whole("new_line", "c", |_, _| Ok(literal_text(b"\n"))),
    elemental("index", "string substring back? kind?", index),
    elemental("scan verify", "string set back? kind?", scan),
    elemental("lge", "string_a string_b", |body, call| compare(body, call, BinaryOp::GreaterOrEqual)),
    elemental("lgt", "string_a string_b", |body, call| compare(body, call, BinaryOp::Greater)),
    elemental("lle", "string_a string_b", |body, call| compare(body, call, BinaryOp::LessOrEqual)),
    elemental("llt", "string_a string_b", |body, call| compare(body, call, BinaryOp::Less)),
];

fn blank() -> Expr {
    Expr::int(b' '.into(), BYTE)
}

fn computed(length: Expr, byte: impl Fn(&mut Body, &Expr) -> Result<Expr> + 'static) -> Value {
    Value::Text(Array::computed(CHARACTER_CODE, &[length], move |body, at| {
        Ok(Value::of(CHARACTER_CODE, byte(body, &at[0])?))
    }))
}

/// The first position up to `count` at which `test` holds, or the last, or zero.
fn find(body: &mut Body, count: Expr, is_last: Expr, test: impl Fn(&mut Body, &Expr) -> Result<Expr>) -> Result<Expr> {
    body.accumulate(&[count], Expr::i64(0), None, |body, at, found| {
        let is_wanted = Expr::binary(Op::Or, is_last.clone(), !is_nonzero(found.clone()));
        Ok(Expr::select(Expr::binary(Op::And, is_wanted, test(body, &at[0])?), at[0].clone(), found.clone()))
    })
}

fn nonblank(body: &mut Body, text: &Array, is_last: Expr) -> Result<Expr> {
    find(body, text.length(), is_last, |body, at| Ok(Expr::binary(Op::Ne, text.padded(body, at)?, blank())))
}

fn index(body: &mut Body, call: &Call) -> Result<Value> {
    let (text, sought) = (call.text(0)?, call.text(1)?);
    let position = find(body, trip_count(sought.length(), text.length(), one()), call.flag(2)?, |body, start| {
        let mismatch = find(body, sought.length(), Expr::bool(true), |body, at| {
            Ok(Expr::binary(
                Op::Ne,
                text.padded(body, &(start.clone() + at.clone() - one()))?,
                sought.padded(body, at)?,
            ))
        })?;
        Ok(!is_nonzero(mismatch))
    })?;
    call.counted(body, 3, position)
}

fn scan(body: &mut Body, call: &Call) -> Result<Value> {
    let (text, set) = (call.text(0)?, call.text(1)?);
    let position = find(body, text.length(), call.flag(2)?, |body, at| {
        let byte = text.padded(body, at)?;
        let member = find(body, set.length(), Expr::bool(true), |body, at| {
            Ok(Expr::binary(Op::Eq, set.padded(body, at)?, byte.clone()))
        })?;
        Ok(if call.name == "scan" { is_nonzero(member) } else { !is_nonzero(member) })
    })?;
    call.counted(body, 3, position)
}

fn compare(body: &mut Body, call: &Call, op: BinaryOp) -> Result<Value> {
    body.operate(&op, &Value::Text(call.text(0)?), &Value::Text(call.text(1)?))
}

impl Body<'_, '_> {
    /// An `i32`: the difference of the first bytes that differ, with the shorter text padded.
    pub(in crate::lower) fn collate(&mut self, left: &Array, right: &Array) -> Result<Expr> {
        let length = Expr::binary(Op::Max, left.length(), right.length());
        self.accumulate(&[length], zero(ir::Type::I32), None, |body, at, order| {
            let mut code =
                |text: &Array| text.padded(body, &at[0]).map(|byte| byte.cast(ir::Type::U8).cast(ir::Type::I32));
            Ok(Expr::select(is_nonzero(order.clone()), order.clone(), code(left)? - code(right)?))
        })
    }
}
