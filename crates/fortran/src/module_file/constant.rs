//! Constant expressions: `(KIND type rank ...)`.

use super::node::Node;
use super::{Entries, components};
use crate::model::{Literal, Shape};

/// A scalar that stands for a larger array than this is not repeated.
const MOST_REPEATS: u64 = 1 << 20;

pub fn integer(expr: &Node) -> Option<i64> {
    (expr.at(0).text() == "CONSTANT").then(|| expr.at(3).number())?
}

/// One for each element of `shape`, or `None` if the file does not spell them out.
pub fn values(expr: &Node, shape: &Shape, entries: &Entries) -> Option<Vec<Literal>> {
    let mut values = Vec::new();
    flatten(expr, entries, &mut values)?;
    match (shape.constant_size(), values.as_slice()) {
        (_, []) if expr.at(0).text() == "NULL" => Some(values),
        (Some(size), _) if size == values.len() as u64 => Some(values),
        (Some(size), [value]) if size <= MOST_REPEATS => Some(vec![value.clone(); size as usize]),
        _ => None,
    }
}

fn flatten(expr: &Node, entries: &Entries, values: &mut Vec<Literal>) -> Option<()> {
    match expr.at(0).text() {
        "CONSTANT" => values.push(scalar(expr)?),
        "STRUCTURE" => values.push(structure(expr, entries)?),
        "ARRAY" => {
            for element in expr.at(3).items() {
                let is_implied_do = !element.at(1).items().is_empty();
                (!is_implied_do).then(|| flatten(element.at(0), entries, values))??;
            }
        }
        "NULL" => {}
        _ => return None,
    }
    Some(())
}

fn structure(expr: &Node, entries: &Entries) -> Option<Literal> {
    let ty = entries.get(expr.at(1).at(1))?;
    let members = components(ty).zip(expr.at(3).items()).map(|(component, given)| match given.at(0) {
        value if value.items().is_empty() => Some(Vec::new()),
        value => values(value, &super::convert::shape(component.shape)?, entries),
    });
    members.collect::<Option<_>>().map(Literal::Structure)
}

fn scalar(expr: &Node) -> Option<Literal> {
    let value = expr.at(3);
    Some(match expr.at(1).at(0).text() {
        "INTEGER" => Literal::Integer(value.number()?),
        "LOGICAL" => Literal::Logical(value.text() != "0"),
        "REAL" => Literal::Real(real(value.text())?),
        "COMPLEX" => Literal::Complex(real(value.text())?, real(expr.at(4).text())?),
        "CHARACTER" => Literal::Character(unescape(expr.at(4).text())?),
        _ => return None,
    })
}

/// `-0.18@1` is -0x0.18 × 16¹.
fn real(text: &str) -> Option<f64> {
    let sign = if text.contains("-@") || text.starts_with('-') { -1.0 } else { 1.0 };
    if text.contains("Inf") {
        return Some(sign * f64::INFINITY);
    }
    if text.contains("NaN") {
        return Some(f64::NAN);
    }
    let (digits, exponent) = text.split_once("0.")?.1.split_once('@')?;
    let mantissa = u128::from_str_radix(digits, 16).ok()? as f64;
    let power = (i32::from(exponent.parse::<i16>().ok()?) - i32::try_from(digits.len()).ok()?) * 4;
    // In two steps, because the power alone may be out of range.
    Some(sign * mantissa * 2f64.powi(power / 2) * 2f64.powi(power - power / 2))
}

fn unescape(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(first) = text.bytes().next() {
        let (byte, length) = match text.strip_prefix("\\U") {
            Some(code) => (u8::from_str_radix(code.get(..8)?, 16).ok()?, 10),
            None => (first, if matches!(first, b'\\' | b'\'') { 2 } else { 1 }),
        };
        bytes.push(byte);
        text = text.get(length..)?;
    }
    Some(bytes)
}
