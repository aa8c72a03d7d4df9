//! Recognizes reductions that no clause names.

use gangway_ir::*;

use crate::edit;
use crate::memory::Path;

/// What might be reduced.
#[derive(Clone, Copy)]
pub enum Target<'a> {
    /// A variable, or one place in memory.
    Place(&'a Expr),
    /// Any element of the array.
    Array(VarId),
}

impl Target<'_> {
    fn is(&self, place: &Expr) -> bool {
        match self {
            Self::Place(target) => *target == place,
            Self::Array(root) => {
                matches!(place.kind, ExprKind::Access(_))
                    && Path::of(place).is_some_and(|path| path.root.as_var() == Some(*root) && path.steps.len() == 1)
            }
        }
    }

    fn uses_in(&self, expr: &Expr) -> usize {
        let mut uses = 0;
        expr.walk(&mut |node| {
            uses += usize::from(match self {
                Self::Place(target) => *target == node,
                Self::Array(root) => node.as_var() == Some(*root),
            })
        });
        uses
    }
}

/// The one operation with which the block updates the target, if it does nothing else with it.
pub fn reduction_of(block: &[Stmt], target: Target) -> Option<ReductionOp> {
    Search { target, is_exact: true }.only_operation(block)
}

/// The same for a loop that the user has called independent. It also takes the extremes whose order shows only in a NaN
/// or in a value too large for its conversion, as a `reduction` clause would.
pub fn intended_reduction_of(block: &[Stmt], target: Target) -> Option<ReductionOp> {
    Search { target, is_exact: false }.only_operation(block)
}

struct Search<'a> {
    target: Target<'a>,
    /// No order of the updates may change the result, beyond rounding.
    is_exact: bool,
}

impl Search<'_> {
    fn only_operation(&self, block: &[Stmt]) -> Option<ReductionOp> {
        let mut ops = Vec::new();
        self.collect(block, &mut ops)?;
        let first = ops.iter().find_map(|op| *op)?;
        let is_logical = matches!(first, ReductionOp::And | ReductionOp::Or | ReductionOp::Eqv | ReductionOp::Neqv);
        ops.iter().all(|op| op.map_or(is_logical, |op| op == first)).then_some(first)
    }

    /// `None` in `ops` turns the target into 0 or 1, which suits any logical operation.
    fn collect(&self, block: &[Stmt], ops: &mut Vec<Option<ReductionOp>>) -> Option<()> {
        let target = self.target;
        for stmt in block {
            // What is left of an update with a constant, such as `x = x .or. .false.`.
            if let StmtKind::Assign { place, value } = &stmt.kind
                && target.is(place)
                && target.uses_in(place) == 1
            {
                let is_truth = matches!(&value.kind, ExprKind::Cast(inner) if logical(inner, place) == Some(None));
                if is_truth || value == place {
                    ops.extend(is_truth.then_some(None));
                    continue;
                }
            }
            let stated = edit::directive_of(stmt).and_then(|it| it.reductions.iter().find(|it| target.is(&it.place)));
            if let Some(op) = stated.map(|it| it.op).filter(|op| *op != ReductionOp::Last).or_else(|| self.update(stmt))
            {
                ops.push(Some(op));
                continue;
            }
            let mut uses = usize::from(
                stmt.assigned_var()
                    .is_some_and(|var| matches!(target, Target::Place(it) if it.root_var() == Some(var))),
            );
            stmt.for_each_expr(&mut |expr| uses += target.uses_in(expr));
            if uses > 0 {
                return None;
            }
            stmt.blocks().try_for_each(|inner| self.collect(inner, ops))?;
        }
        Some(())
    }

    fn update(&self, stmt: &Stmt) -> Option<ReductionOp> {
        let target = self.target;
        let is_target = |place: &Expr| target.is(place) && target.uses_in(place) == 1 && !place.ty.is_pointer();
        match &stmt.kind {
            StmtKind::Assign { place, value } if is_target(place) => match &self.unconverted(value).kind {
                ExprKind::Select(parts) if self.stands_for(&parts[2], place) => {
                    self.extreme(&parts[0], place, &parts[1])
                }
                ExprKind::Select(parts)
                    if self.stands_for(&parts[1], place) && (parts[1].ty.is_int() || !self.is_exact) =>
                {
                    self.extreme(&!parts[0].clone(), place, &parts[2])
                }
                _ if target.uses_in(value) != 1 => None,
                ExprKind::Binary(op @ (BinaryOp::Min | BinaryOp::Max), parts)
                    if parts.iter().any(|part| self.stands_for(part, place)) =>
                {
                    Some(if *op == BinaryOp::Max { ReductionOp::Max } else { ReductionOp::Min })
                }
                _ => operation(value, place)?,
            },
            StmtKind::If { condition, then, otherwise } if otherwise.is_empty() => match &then[..] {
                [Stmt { kind: StmtKind::Assign { place, value }, .. }] if is_target(place) => {
                    self.extreme(condition, place, value)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// `if (value > place) place = value`, and its mirror images.
    fn extreme(&self, condition: &Expr, place: &Expr, value: &Expr) -> Option<ReductionOp> {
        let (comparison, is_negated) = match &condition.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => (&**inner, true),
            _ => (condition, false),
        };
        let ExprKind::Binary(op @ (BinaryOp::Lt | BinaryOp::Le | BinaryOp::Gt | BinaryOp::Ge), parts) =
            &comparison.kind
        else {
            return None;
        };
        let is_pair =
            |new: &Expr, old: &Expr| (new == value || new == self.unconverted(value)) && self.stands_for(old, place);
        let is_value_first = is_pair(&parts[0], &parts[1]);
        let is_greater = matches!(op, BinaryOp::Gt | BinaryOp::Ge) != is_negated;
        (self.target.uses_in(value) == 0 && (is_value_first || is_pair(&parts[1], &parts[0])))
            .then_some(if is_greater == is_value_first { ReductionOp::Max } else { ReductionOp::Min })
    }

    /// Whether `value` is the place, perhaps in a type that holds all its values.
    fn stands_for(&self, value: &Expr, place: &Expr) -> bool {
        let ExprKind::Cast(inner) = &value.kind else { return value == place };
        let is_kept = match (&place.ty, &value.ty) {
            (Type::Int { bytes: from, .. } | Type::Float { bytes: from }, Type::Float { bytes: to }) => {
                from < to || !self.is_exact
            }
            (Type::Int { bytes: from, signed }, Type::Int { bytes: to, signed: stays_signed }) => {
                from < to && signed <= stays_signed
            }
            _ => false,
        };
        **inner == *place && is_kept
    }

    /// Without a conversion that keeps the order of values.
    fn unconverted<'e>(&self, value: &'e Expr) -> &'e Expr {
        match &value.kind {
            ExprKind::Cast(inner)
                if (value.ty.is_int() || value.ty.is_float())
                    && (inner.ty.is_float() || inner.ty.is_int() && !self.is_exact) =>
            {
                inner
            }
            _ => value,
        }
    }
}

/// The operation on the way from `value` down to `place`. The inner `None` is a way with no operation.
fn operation(value: &Expr, place: &Expr) -> Option<Option<ReductionOp>> {
    let holds = |part: &Expr| part.any(|node| node == place);
    let (op, next) = match &value.kind {
        _ if value == place => return Some(None),
        ExprKind::Cast(inner) if value.ty == Type::Bool || inner.ty == Type::Bool => return logical(inner, place),
        ExprKind::Cast(inner)
            if inner.ty.is_int() == value.ty.is_int() && inner.ty.is_float() == value.ty.is_float() =>
        {
            // A narrower type keeps sums and products right, but not the order of values.
            return operation(inner, place)
                .filter(|op| !matches!(op, Some(ReductionOp::Min | ReductionOp::Max)) || value.ty.is_float());
        }
        ExprKind::Math(MathFn::Fma, parts) if holds(&parts[2]) => (ReductionOp::Add, &parts[2]),
        ExprKind::Binary(op, parts) => {
            let op = match op {
                BinaryOp::Add => ReductionOp::Add,
                BinaryOp::Sub if holds(&parts[0]) => ReductionOp::Add,
                BinaryOp::Mul => ReductionOp::Mul,
                BinaryOp::Min => ReductionOp::Min,
                BinaryOp::Max => ReductionOp::Max,
                BinaryOp::BitAnd => ReductionOp::BitAnd,
                BinaryOp::BitOr => ReductionOp::BitOr,
                BinaryOp::BitXor => ReductionOp::BitXor,
                _ => return logical(value, place),
            };
            (op, parts.iter().find(|part| holds(part))?)
        }
        _ => return None,
    };
    operation(next, place)?.is_none_or(|inner| inner == op).then_some(Some(op))
}

/// Like [`operation`], for a value whose truth is what counts.
fn logical(value: &Expr, place: &Expr) -> Option<Option<ReductionOp>> {
    if *value == place.clone().cast(Type::Bool) || *value == place.clone().compare(BinaryOp::Ne, 0) {
        return Some(None);
    }
    let ExprKind::Binary(op, parts) = &value.kind else { return None };
    let op = match op {
        BinaryOp::And => ReductionOp::And,
        BinaryOp::Or => ReductionOp::Or,
        BinaryOp::Eq if parts[0].ty == Type::Bool => ReductionOp::Eqv,
        BinaryOp::Ne if parts[0].ty == Type::Bool => ReductionOp::Neqv,
        _ => return None,
    };
    let next = parts.iter().find(|part| part.any(|node| node == place))?;
    logical(next, place)?.is_none_or(|inner| inner == op).then_some(Some(op))
}
