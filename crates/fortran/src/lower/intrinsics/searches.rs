//! `maxloc`, `minloc` and `findloc`.

use gangway_ir::{self as ir, BinaryOp as Op, Expr, ExprKind, MathFn, ReductionOp, StmtKind};

use super::reductions::{Line, by_lines, is_selected, reduce_line};
use super::{Call, Family, whole};
use crate::lower::Body;
use crate::lower::constructor::choice;
use crate::lower::value::{Value, linear, one, positions_of, product, zero};
use crate::model::Type;
use crate::refusals::Result;
use crate::syntax::BinaryOp;

pub const TABLE: &[Family] = &[
    whole("maxloc", "array dim? mask? kind? back?", |body, call| {
        locate(body, call, Sought::Extreme(ReductionOp::Max), 1)
    }),
    whole("minloc", "array dim? mask? kind? back?", |body, call| {
        locate(body, call, Sought::Extreme(ReductionOp::Min), 1)
    }),
    whole("findloc", "array value dim? mask? kind? back?", |body, call| {
        locate(body, call, Sought::Equal(call.value(1)?), 2)
    }),
];

enum Sought {
    Extreme(ReductionOp),
    Equal(Value),
}

/// `first` is the place of the `dim` argument.
fn locate(body: &mut Body, call: &Call, sought: Sought, first: usize) -> Result<Value> {
    let array = Value::Array(call.array(0)?);
    let (dimension, mask) = (call.dimension(first, array.rank())?, call.optional(first + 1));
    let (ty, is_back) = (Type::Integer(call.kind(first + 2, body.program.kinds.integer)?), call.flag(first + 3)?);
    if matches!(sought, Sought::Extreme(_)) && !matches!(array.ty(), Type::Integer(_) | Type::Real(_)) {
        return Err(call.misused());
    }
    by_lines(body, &array.clone(), dimension, ty.clone(), move |body, line| {
        let extents: Vec<Expr> = line.extents.iter().map(|it| body.keep(it.clone().max(one()))).collect();
        let search = Search { array: &array, mask: &mask, is_back: is_back.clone(), line, extents };
        let place = match sought {
            Sought::Equal(ref value) => search.place_of(body, value, false)?,
            Sought::Extreme(op) if body.is_scratch() || search.repeats_exactly(body)? => {
                let identity = op.identity(&body.value_type(&array.ty())?);
                let extreme = reduce_line(body, &array, &mask, op, &identity, &search.line)?;
                search.place_of(body, &extreme, true)?
            }
            Sought::Extreme(op) => search.in_order(body, op)?,
        };
        let is_found = place.clone().compare(Op::Ge, 0);
        let positions = positions_of(place, &search.extents).into_iter();
        let mut found: Vec<_> =
            positions.map(|it| body.keep(Expr::select(is_found.clone(), it, Expr::i64(0)))).collect();
        if dimension.is_some() { body.typed(ty.clone(), found.remove(0)) } else { Ok(choice(ty.clone(), found)) }
    })
}

/// Its methods give a place in array element order, from 0, or -1.
struct Search<'a> {
    array: &'a Value,
    mask: &'a Option<Value>,
    is_back: Expr,
    line: Line,
    /// The line's, but at least 1.
    extents: Vec<Expr>,
}

impl Search<'_> {
    /// Whether two loops get the same elements and mask. With two roundings, they might be fused or reordered in one.
    fn repeats_exactly(&self, body: &mut Body) -> Result<bool> {
        let at = self.line.positions(&vec![one(); self.extents.len()]);
        [Some(self.array), self.mask.as_ref()].into_iter().flatten().try_fold(true, |is_exact, values| {
            let code = body.block_of(|body| {
                let element = values.nth(body, &at)?.scalar(body.span)?.expr;
                body.keep(element);
                Ok(())
            })?;
            let mut roundings = 0;
            ir::walk_exprs(&code, &mut |node| {
                roundings += match node.kind {
                    _ if !node.ty.is_float() && !matches!(node.ty, ir::Type::Complex { .. }) => 0,
                    ExprKind::Binary(Op::Add | Op::Sub | Op::Mul, _) if node.ty.is_float() => 1,
                    ExprKind::Binary(Op::Min | Op::Max, _) => 0,
                    ExprKind::Math(MathFn::Abs, ref operands) if operands[0].ty.is_float() => 0,
                    ExprKind::Binary(..) | ExprKind::Math(..) => 2,
                    _ => 0,
                }
            });
            Ok(is_exact && roundings <= 1 && code.iter().all(|stmt| matches!(stmt.kind, StmtKind::Declare { .. })))
        })
    }

    /// Each element gets a rank, and the least wins, so that the search is a reduction. With `takes_any`, the first
    /// selected element wins if none is the wanted one, as when all are NaN.
    fn place_of(&self, body: &mut Body, wanted: &Value, takes_any: bool) -> Result<Expr> {
        let (size, none) = (body.keep(product(self.extents.clone())), Expr::i64(i64::MAX));
        let turned = |place: Expr| Expr::select(self.is_back.clone(), size.clone() - one() - place.clone(), place);
        let least = body.accumulate(&self.line.extents, none.clone(), Some(ReductionOp::Min), |body, at, so_far| {
            let (place, at) = (linear(at, &self.extents), self.line.positions(at));
            let element = self.array.nth(body, &at)?;
            let is_wanted = body.operate(&BinaryOp::Equal, &element, wanted)?.condition(body.span)?;
            let otherwise = if takes_any { size.clone() + place.clone() } else { none.clone() };
            let rank = Expr::select(is_wanted, turned(place), otherwise);
            Ok(so_far.min(Expr::select(is_selected(body, self.mask, &at)?, rank, none.clone())))
        })?;
        let is_wanted = Expr::binary(Op::Lt, least.clone(), size.clone());
        let place = Expr::select(is_wanted, turned(least.clone()), least.clone() - size.clone());
        Ok(body.keep(Expr::select(Expr::binary(Op::Eq, least, none), Expr::i64(-1), place)))
    }

    /// Works out each element once.
    fn in_order(&self, body: &mut Body, op: ReductionOp) -> Result<Expr> {
        let ty = body.value_type(&self.array.ty())?;
        let best = body.declare("", ty.clone(), Some(zero(ty)));
        let (strictly, loosely) = if op == ReductionOp::Max { (Op::Gt, Op::Ge) } else { (Op::Lt, Op::Le) };
        body.accumulate(&self.line.extents, Expr::i64(-1), None, |body, at, so_far| {
            let (place, at) = (linear(at, &self.extents), self.line.positions(at));
            let (element, is_selected) =
                (self.array.nth(body, &at)?.scalar(body.span)?.expr, is_selected(body, self.mask, &at)?);
            let element = body.keep(Expr::select(is_selected.clone(), element, best.clone()));
            let compare = |op| Expr::binary(op, element.clone(), best.clone());
            let is_nan = |value: &Expr| Expr::binary(Op::Ne, value.clone(), value.clone());
            let is_better = Expr::select(self.is_back.clone(), compare(loosely), compare(strictly))
                .or(so_far.clone().compare(Op::Lt, 0))
                .or(is_nan(&best).and(!is_nan(&element)));
            let is_taken = body.keep(is_selected.and(is_better));
            body.emit_assign(best.clone(), Expr::select(is_taken.clone(), element, best.clone()));
            Ok(Expr::select(is_taken, place, so_far))
        })
    }
}
