//! Actual arguments: matching them with dummies, choosing among generics, and passing them.

use gangway_diagnostics::Span;
use gangway_ir::{BinaryOp, Block, Expr, Stmt, StmtKind};

use super::Body;
use super::routine::{is_by_value, passed_parts};
use super::value::{Array, Part, Value, one, packed_strides, zero};
use super::variables::is_contiguous;
use crate::model::{ProcedureId, Shape, Type, Variable};
use crate::names::Var;
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, Argument, ExprKind};

#[derive(Clone)]
pub struct Actual {
    pub keyword: Option<String>,
    /// `None` for `null()`.
    pub value: Option<Value>,
    /// If it is a whole variable.
    pub variable: Option<Var>,
    pub span: Span,
}

impl Actual {
    pub fn of(value: Value, span: Span) -> Self {
        Self { keyword: None, value: Some(value), variable: None, span }
    }

    pub fn is_optional_dummy(&self) -> bool {
        self.variable.as_ref().is_some_and(|var| var.attributes.optional)
    }
}

/// Puts each actual argument in the place of its dummy.
pub fn associate(dummies: &[&str], actuals: Vec<Actual>) -> Result<Vec<Option<Actual>>> {
    let mut placed = vec![None; dummies.len()];
    for (position, actual) in actuals.into_iter().enumerate() {
        let by_keyword = |keyword: &String| dummies.iter().position(|dummy| dummy == keyword);
        match actual.keyword.as_ref().map_or(Some(position), by_keyword).and_then(|index| placed.get_mut(index)) {
            Some(place @ None) => *place = Some(actual),
            _ => return Err(invalid("the procedure has no place for this argument", actual.span)),
        }
    }
    Ok(placed)
}

impl Body<'_, '_> {
    pub(super) fn actuals(&mut self, arguments: &[Argument]) -> Result<Vec<Actual>> {
        let lower = |argument: &Argument| {
            let expr = argument.as_expr().ok_or_else(|| unsupported("this kind of argument", argument.span))?;
            Ok(Actual { keyword: argument.keyword.as_ref().map(|keyword| keyword.text.clone()), ..self.actual(expr)? })
        };
        arguments.iter().map(lower).collect()
    }

    pub(super) fn actual(&mut self, expr: &syntax::Expr) -> Result<Actual> {
        let span = expr.span;
        if let ExprKind::Apply(function, _) = &expr.kind
            && function.as_name() == Some("null")
            && self.program.lookup(self.scope, "null", span)?.is_none()
        {
            return Ok(Actual { keyword: None, value: None, variable: None, span });
        }
        let variable = expr.as_name().map(|name| self.program.variable(self.scope, name, span)).transpose()?;
        let value = match (self.value(expr)?, &expr.kind) {
            // `(x)` is a copy of `x`.
            (Value::Scalar(it), ExprKind::Parentheses(_)) if it.expr.is_place() => Value::of(it.ty, self.keep(it.expr)),
            (value, _) => value,
        };
        Ok(Actual { variable, ..Actual::of(value, span) })
    }

    /// The specific procedure that takes these arguments. One that is not elemental comes first.
    pub(super) fn choose(&self, specifics: &[ProcedureId], actuals: &[Actual]) -> Option<ProcedureId> {
        [false, true]
            .into_iter()
            .find_map(|elementally| specifics.iter().copied().find(|id| self.accepts(*id, actuals, elementally)))
    }

    pub(super) fn accepts(&self, id: ProcedureId, actuals: &[Actual], elementally: bool) -> bool {
        let procedure = &self.program.model.procedures[id];
        let dummies = procedure.dummies.as_deref().unwrap_or_default();
        let names: Vec<&str> = dummies.iter().map(|dummy| dummy.name.as_str()).collect();
        let Ok(placed) = associate(&names, actuals.to_vec()) else { return false };
        dummies.iter().zip(placed).all(|(dummy, actual)| match actual.map(|actual| actual.value) {
            None => dummy.attributes.optional,
            Some(None) => true,
            Some(Some(value)) => {
                let rank_fits = dummy.shape.rank().is_none_or(|rank| rank == value.rank());
                self.takes_type(dummy, &value.ty()) && (rank_fits || elementally && procedure.is_elemental)
            }
        })
    }

    fn takes_type(&self, dummy: &Variable, ty: &Type) -> bool {
        match (&dummy.ty, ty) {
            (Type::Character(_), Type::Character(_)) => true,
            (Type::Derived(base), Type::Derived(id)) if dummy.attributes.polymorphic => {
                self.program.lineage(*id).any(|ancestor| ancestor == *base)
            }
            (declared, _) => declared == ty,
        }
    }

    /// The words for one dummy. Copying back, if there must be any, is added to `after`.
    pub(super) fn pass(&mut self, dummy: &Variable, actual: Option<Actual>, after: &mut Block) -> Result<Vec<Expr>> {
        let Some((actual, value)) = actual.and_then(|actual| Some((actual.clone(), actual.value?))) else {
            return Ok(passed_parts(dummy).iter().map(|_| Expr::i64(0)).collect());
        };
        let takes_sequence = matches!(dummy.shape, Shape::Explicit(_) | Shape::AssumedSize(_));
        if !takes_sequence && dummy.shape.rank().is_some_and(|rank| rank != value.rank()) {
            return Err(invalid(format!("this argument does not have the rank of `{}`", dummy.name), actual.span));
        }
        let value = self.as_declared_type(value, &dummy.ty)?;
        if is_by_value(dummy) {
            let value = if let Value::Structure(..) = value { self.materialize(&value)? } else { value };
            return Ok(vec![self.convert(value.scalar(actual.span)?, &dummy.ty)?]);
        }
        let passed = if dummy.attributes.value || !self.can_refer_to(&value, dummy)? {
            self.copy_argument(dummy, &actual, &value, after)?
        } else {
            value
        };
        let may_be_absent = dummy.attributes.optional || dummy.is_indirect();
        let variable = actual.variable.filter(|_| may_be_absent);
        passed_parts(dummy).into_iter().map(|part| self.word(variable.as_ref(), &passed, part)).collect()
    }

    /// One part of a variable. The address of an absent scalar is null.
    pub(super) fn word(&mut self, variable: Option<&Var>, value: &Value, part: Part) -> Result<Expr> {
        let word = value.part(self, part)?;
        let may_be_absent = variable.is_some_and(|var| var.attributes.optional || var.is_indirect());
        if part != Part::Address || !may_be_absent || !matches!(word.kind, gangway_ir::ExprKind::AddressOf(_)) {
            return Ok(word);
        }
        let null = zero(word.ty.clone());
        Ok(Expr::select(self.exists(variable, value)?, word, null))
    }

    /// The part of an extension that has the dummy's type.
    fn as_declared_type(&mut self, mut value: Value, declared: &Type) -> Result<Value> {
        while let (Type::Derived(id), true) = (value.ty(), value.rank() == 0 && value.ty() != *declared)
            && self.program.parent_type(id).is_some()
        {
            let parent = self.program.model.types[id].components[0].clone();
            value = self.component(value, 0, &parent)?;
        }
        Ok(value)
    }

    fn can_refer_to(&mut self, value: &Value, dummy: &Variable) -> Result<bool> {
        match value {
            Value::Array(array) if is_contiguous(dummy) => Ok(self.require_no_gaps(array, &dummy.name)),
            _ => Ok(value.address(self)?.is_some()),
        }
    }

    /// Whether the array can be taken to have no gaps. If only its strides can tell, they are checked when it runs:
    /// a copy of a whole array for each thread would not fit.
    pub(super) fn require_no_gaps(&mut self, array: &Array, purpose: &str) -> bool {
        let Some(memory) = array.memory.as_ref().filter(|memory| memory.is_one_piece) else { return false };
        let extents = array.dimensions.iter().map(|dimension| dimension.extent.clone());
        let mut has_gaps = Expr::bool(false);
        for ((stride, packed), extent) in memory.strides.iter().zip(packed_strides(extents.clone())).zip(extents) {
            let differs = Expr::binary(BinaryOp::Ne, stride.clone() - packed, Expr::i64(0));
            let matters = Expr::binary(BinaryOp::Gt, extent.unwrap_or_else(one), one());
            has_gaps = Expr::binary(BinaryOp::Or, has_gaps, Expr::binary(BinaryOp::And, differs, matters));
        }
        if has_gaps == Expr::bool(true) {
            return false;
        }
        let reason = format!("the array for `{purpose}` is not contiguous: copy it to one that is");
        self.emit_when(has_gaps, vec![Stmt::new(StmtKind::Stop { reason }, self.span)]);
        true
    }

    fn copy_argument(&mut self, dummy: &Variable, actual: &Actual, value: &Value, after: &mut Block) -> Result<Value> {
        if actual.is_optional_dummy() && dummy.attributes.optional {
            return Err(unsupported("passing a copy of an optional argument", actual.span));
        }
        let is_read_only = dummy.attributes.intent_in || dummy.attributes.value;
        if !is_read_only && actual.variable.as_ref().is_some_and(|var| var.storage == crate::model::Storage::Saved) {
            return Err(unsupported("passing a saved variable to an argument that is not `intent(in)`", actual.span));
        }
        let copy = self.materialize(value)?;
        // Only a variable can be assigned, and only a variable needs its changes back.
        if !is_read_only && value.rank() > 0 {
            after.extend(self.block_of(|body| body.copy(value, &copy)).unwrap_or_default());
        }
        Ok(copy)
    }
}
