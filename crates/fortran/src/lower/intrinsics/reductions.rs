//! `sum` and its kin, and the products of vectors and matrices.

use gangway_ir::{self as ir, Expr, MathFn, ReductionOp, UnaryOp};

use super::inquiry::huge;
use super::numeric::math;
use super::{Call, Family, whole};
use crate::lower::Body;
use crate::lower::value::{Array, Value};
use crate::model::Type;
use crate::refusals::Result;
use crate::syntax::BinaryOp;

pub const TABLE: &[Family] = &[
    whole("sum", "array dim? mask?", |body, call| reduce_masked(body, call, ReductionOp::Add)),
    whole("product", "array dim? mask?", |body, call| reduce_masked(body, call, ReductionOp::Mul)),
    whole("maxval", "array dim? mask?", |body, call| reduce_masked(body, call, ReductionOp::Max)),
    whole("minval", "array dim? mask?", |body, call| reduce_masked(body, call, ReductionOp::Min)),
    whole("iall", "array dim? mask?", |body, call| reduce_masked(body, call, ReductionOp::BitAnd)),
    whole("iany", "array dim? mask?", |body, call| reduce_masked(body, call, ReductionOp::BitOr)),
    whole("iparity", "array dim? mask?", |body, call| reduce_masked(body, call, ReductionOp::BitXor)),
    whole("all", "mask dim?", |body, call| reduce_masked(body, call, ReductionOp::And)),
    whole("any", "mask dim?", |body, call| reduce_masked(body, call, ReductionOp::Or)),
    whole("parity", "mask dim?", |body, call| reduce_masked(body, call, ReductionOp::Neqv)),
    whole("count", "mask dim? kind?", |body, call| {
        let ty = Type::Integer(call.kind(2, body.program.kinds.integer)?);
        let ones = body.elementwise(vec![call.value(0)?], move |body, mut mask| {
            let is_set = mask.remove(0).condition(body.span)?;
            body.typed(ty.clone(), is_set)
        })?;
        reduce(body, call, ones, None, ReductionOp::Add)
    }),
    whole("norm2", "x dim?", |body, call| {
        let squares = products(body, call.value(0)?, call.value(0)?)?;
        let sums = reduce(body, call, squares, None, ReductionOp::Add)?;
        body.elementwise(vec![sums], |body, mut sum| {
            sum.remove(0).scalar(body.span).map(|it| Value::of(it.ty, math(MathFn::Sqrt, it.expr)))
        })
    }),
    whole("dot_product", "vector_a vector_b", dot_product),
    whole("matmul", "matrix_a matrix_b", matmul),
];

/// All of an array, or with `dim`, each of its lines in turn.
#[derive(Clone)]
pub(super) struct Line {
    pub(super) extents: Vec<Expr>,
    /// The dimension that is run along, and the positions in the others.
    along: Option<(usize, Vec<Expr>)>,
}

impl Line {
    pub(super) fn positions(&self, at: &[Expr]) -> Vec<Expr> {
        match &self.along {
            Some((dimension, others)) => [&others[..*dimension], at, &others[*dimension..]].concat(),
            None => at.to_vec(),
        }
    }
}

/// The array of what `each` makes of the lines along a dimension, or what it makes of the whole.
pub(super) fn by_lines(
    body: &mut Body,
    array: &Value,
    dimension: Option<usize>,
    ty: Type,
    each: impl Fn(&mut Body, Line) -> Result<Value> + 'static,
) -> Result<Value> {
    let mut extents = array.extents(body.span)?;
    let Some(dimension) = dimension.filter(|_| extents.len() > 1) else {
        return each(body, Line { extents, along: None });
    };
    let length = extents.remove(dimension);
    let line = move |others: &[Expr]| Line { extents: vec![length.clone()], along: Some((dimension, others.to_vec())) };
    Ok(Value::Array(Array::computed(ty, &extents, move |body, others| each(body, line(others)))))
}

pub(super) fn is_selected(body: &mut Body, mask: &Option<Value>, at: &[Expr]) -> Result<Expr> {
    mask.as_ref().map_or(Ok(Expr::bool(true)), |mask| mask.nth(body, at)?.condition(body.span))
}

fn reduce_masked(body: &mut Body, call: &Call, op: ReductionOp) -> Result<Value> {
    reduce(body, call, Value::Array(call.array(0)?), call.optional(2), op)
}

fn reduce(body: &mut Body, call: &Call, array: Value, mask: Option<Value>, op: ReductionOp) -> Result<Value> {
    let (ty, dimension) = (array.ty(), call.dimension(1, array.rank())?);
    let identity = identity(op, &ty, &body.value_type(&ty)?).ok_or_else(|| call.misused())?;
    by_lines(body, &array.clone(), dimension, ty, move |body, line| {
        reduce_line(body, &array, &mask, op, &identity, &line)
    })
}

pub(super) fn reduce_line(
    body: &mut Body,
    array: &Value,
    mask: &Option<Value>,
    op: ReductionOp,
    identity: &Expr,
    line: &Line,
) -> Result<Value> {
    let result = body.accumulate(&line.extents, identity.clone(), Some(op), |body, at, so_far| {
        let at = line.positions(at);
        let is_selected = is_selected(body, mask, &at)?;
        let element = Expr::select(is_selected, array.nth(body, &at)?.scalar(body.span)?.expr, identity.clone());
        Ok(op.apply(so_far, element))
    })?;
    Ok(Value::of(array.ty(), result))
}

/// The result for no elements. `None` if the operator does not take the type.
fn identity(op: ReductionOp, ty: &Type, stored: &ir::Type) -> Option<Expr> {
    use ReductionOp::*;
    let literal = |value| crate::lower::evaluate::evaluated(Expr::i64(value).cast(stored.clone()));
    Some(match (op, ty) {
        (Add, Type::Integer(_) | Type::Real(_) | Type::Complex(_))
        | (BitOr | BitXor, Type::Integer(_))
        | (Or | Neqv, Type::Logical(_)) => literal(0),
        (Mul, Type::Integer(_) | Type::Real(_) | Type::Complex(_)) | (And, Type::Logical(_)) => literal(1),
        (BitAnd, Type::Integer(_)) => literal(-1),
        (Min, Type::Integer(_) | Type::Real(_)) => huge(stored),
        (Max, Type::Integer(_)) => Expr::unary(UnaryOp::BitNot, huge(stored)),
        (Max, Type::Real(_)) => Expr::unary(UnaryOp::Negate, huge(stored)),
        _ => return None,
    })
}

fn products(body: &mut Body, left: Value, right: Value) -> Result<Value> {
    let op = if matches!(left.ty(), Type::Logical(_)) { BinaryOp::And } else { BinaryOp::Multiply };
    body.elementwise(vec![left, right], move |body, pair| body.operate(&op, &pair[0], &pair[1]))
}

fn sum_of_products(body: &mut Body, call: &Call, left: Value, right: Value) -> Result<Value> {
    let terms = products(body, left, right)?;
    let (ty, extents) = (terms.ty(), terms.extents(call.span)?);
    let op = if matches!(ty, Type::Logical(_)) { ReductionOp::Or } else { ReductionOp::Add };
    let identity = identity(op, &ty, &body.value_type(&ty)?).ok_or_else(|| call.misused())?;
    reduce_line(body, &terms, &None, op, &identity, &Line { extents, along: None })
}

fn dot_product(body: &mut Body, call: &Call) -> Result<Value> {
    let left = body.elementwise(vec![Value::Array(call.array(0)?)], |body, mut element| {
        let it = element.remove(0).scalar(body.span)?;
        Ok(if let Type::Complex(_) = it.ty { Value::of(it.ty, math(MathFn::Conj, it.expr)) } else { Value::Scalar(it) })
    })?;
    sum_of_products(body, call, left, call.value(1)?)
}

fn matmul(body: &mut Body, call: &Call) -> Result<Value> {
    // Each element is read many times, so an operand that is itself a product is worked out first.
    let mut operand = |index| {
        call.array(index).and_then(|it| {
            if it.memory.is_some() || body.is_scratch() {
                Ok(Value::Array(it))
            } else {
                body.materialize(&Value::Array(it))
            }
        })
    };
    let (left, right) = (operand(0)?, operand(1)?);
    let (mut rows, mut columns) = (left.extents(call.span)?, right.extents(call.span)?);
    if rows.len() > 2 || columns.len() > 2 || rows.len() + columns.len() < 3 {
        return Err(call.misused());
    }
    let (across, down, call) = (rows.remove(rows.len() - 1), columns.remove(0), call.clone());
    let extents = [&rows[..], &columns].concat();
    let element = move |body: &mut Body, at: &[Expr]| {
        let (row, column) = (at[..rows.len()].to_vec(), at[rows.len()..].to_vec());
        let (left, right) = (left.clone(), right.clone());
        let row = Array::computed(left.ty(), std::slice::from_ref(&across), move |body, inner| {
            left.nth(body, &[&row, inner].concat())
        });
        let column = Array::computed(right.ty(), std::slice::from_ref(&down), move |body, inner| {
            right.nth(body, &[inner, &column].concat())
        });
        sum_of_products(body, &call, Value::Array(row), Value::Array(column))
    };
    let ty = body.probe(|body| element(body, &vec![Expr::i64(1); extents.len()]))?.ty();
    Ok(Value::Array(Array::computed(ty, &extents, element)))
}
