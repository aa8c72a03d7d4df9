//! What the launcher can prove of a kernel's arrays, so that their offsets take fewer instructions and registers.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::builder::Builder;
use crate::roots;
use crate::usage::Vars;

pub struct SmallArrays {
    /// Their offsets fit 32 bits, if the requirement holds.
    pub arrays: Vars,
    /// For the host.
    pub requirement: Expr,
}

/// Also takes the first stride of each such array to be 1, as it nearly always is.
pub fn assume_small(builder: &Builder, body: &mut Block) -> SmallArrays {
    let mut shapes: BTreeMap<VarId, Vec<Vec<Subscript>>> = BTreeMap::new();
    walk_exprs(body, &mut |node| {
        if let ExprKind::Access(access) = &node.kind
            && let Some(base) = access.base.as_var().filter(|base| !builder.on_device.contains(base))
        {
            let shape = access.subscripts.iter().map(|at| Subscript { index: Expr::i64(0), ..at.clone() }).collect();
            let known = shapes.entry(base).or_default();
            if !known.contains(&shape) {
                known.push(shape);
            }
        }
    });
    shapes.retain(|_, shapes| {
        shapes.iter().all(|shape| is_known(builder, shape))
            && shapes.iter().flatten().any(|at| at.stride.as_int().is_none())
    });
    let mut tests = Vec::new();
    for test in shapes.values().flatten().filter(|shape| !shape.is_empty()).map(|shape| fits(shape)) {
        if !tests.contains(&test) {
            tests.push(test);
        }
    }
    rewrite_exprs(body, &mut |node| {
        if let ExprKind::Access(access) = &mut node.kind
            && access.base.as_var().is_some_and(|base| shapes.contains_key(&base))
            && let Some(first) = access.subscripts.first_mut().filter(|first| first.stride.as_int().is_none())
        {
            first.stride = Expr::i64(1);
        }
    });
    let requirement = roots::without_traps(tests.into_iter().fold(Expr::bool(true), Expr::and));
    SmallArrays { arrays: shapes.into_keys().collect(), requirement }
}

fn is_known(builder: &Builder, shape: &[Subscript]) -> bool {
    // Old code declares an argument `a(n, 1)` and means any length.
    let is_nominal = |last: &Subscript| last.extent.as_ref().is_some_and(|it| matches!(it.as_int(), Some(0 | 1)));
    let is_on_host = |at: &Subscript| {
        at.extent.as_ref().is_some_and(|extent| [&at.lower, extent, &at.stride].iter().all(|it| builder.is_on_host(it)))
    };
    shape.iter().all(is_on_host) && !shape.last().is_some_and(is_nominal)
}

/// No index, term or sum of an offset overflows. The test is in floats, which cannot overflow either.
fn fits(shape: &[Subscript]) -> Expr {
    let size = |value: &Expr| match value.as_int() {
        Some(value) => Expr::float((value as f64).abs(), Type::F64),
        None => Expr::math(MathFn::Abs, vec![value.clone().cast(Type::F64)], Type::F64),
    };
    let reach =
        |at: &Subscript| at.extent.iter().map(size).fold(size(&at.lower), std::ops::Add::add) * size(&at.stride);
    let total = shape.iter().map(reach).reduce(std::ops::Add::add).expect("the shape has a dimension");
    let first = &shape[0].stride;
    let is_dense = first.as_int().map_or(first.clone().compare(BinaryOp::Eq, 1), |_| Expr::bool(true));
    is_dense.and(Expr::binary(BinaryOp::Lt, total, Expr::float(i32::MAX.into(), Type::F64)))
}
