//! Array and structure constructors, and default initialization.

use gangway_ir::{BinaryOp, Expr};

use super::arguments::Actual;
use super::constant::{LARGEST_CONSTANT, literal_array};
use super::evaluate::{evaluated, is_literal};
use super::value::{Array, Geometry, Value, linear, one, positions_of, product, progression, trip_count, zero};
use super::{Body, Role};
use crate::model::{Type, TypeId, Variable};
use crate::names::Var;
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, Counter, ExprKind, TypeSpec};

/// A constructor of up to this many elements chooses among expressions, and needs no memory.
const LONGEST_CHOICE: usize = 16;
/// One that is longer than this is filled by loops, even if it is a constant.
const LONGEST_UNROLLED: usize = 256;

/// The values that a counter takes. All are `i64`.
pub struct Counting {
    pub var: Var,
    pub first: Expr,
    pub step: Expr,
    pub count: Expr,
}

impl Body<'_, '_> {
    pub(super) fn array_constructor(&mut self, spec: Option<&TypeSpec>, items: &[syntax::Expr]) -> Result<Value> {
        let given = spec.map(|spec| self.program.resolve_type(self.scope, spec)).transpose()?;
        let mut elements = Vec::new();
        let (statements, is_listed) = self.nested(|body| body.list(items, &mut elements))?;
        let sample = match elements.first() {
            Some(first) => Some(first.clone()),
            None => items.first().map(|item| self.probe(|body| body.sample(item))).transpose()?,
        };
        let ty = given.or(sample.as_ref().map(Value::ty)).ok_or_else(|| invalid("the array has no type", self.span))?;
        if is_listed {
            let is_constant =
                |value: &Value| !matches!(value, Value::Scalar(it) if !is_literal(&evaluated(it.expr.clone())));
            if elements.iter().all(is_constant)
                && let Ok(literals) = elements.iter().map(|element| self.literal(element.clone(), &ty)).collect()
            {
                return Ok(literal_array(ty, literals));
            }
            if elements.len() <= LONGEST_CHOICE && !matches!(ty, Type::Character(_) | Type::Derived(_)) {
                self.block.extend(statements);
                let choices = elements.into_iter().map(|it| it.scalar(self.span).and_then(|it| self.convert(it, &ty)));
                return Ok(choice(ty.clone(), choices.collect::<Result<_>>()?));
            }
        }
        let length = match (&ty, sample) {
            (Type::Character(Some(length)), _) => Some(Expr::i64(*length)),
            (_, sample) => sample.map(|sample| sample.length(self)).transpose()?.flatten(),
        };
        let size = self.size_of_items(items)?;
        let size = self.keep(size);
        let result = self.fresh("", &ty, Geometry::packed(&[size], length))?;
        self.fill(&result, Expr::i64(0), items)?;
        Ok(result)
    }

    /// Adds each element, if there are few enough and their number is known.
    fn list(&mut self, items: &[syntax::Expr], elements: &mut Vec<Value>) -> Result<bool> {
        let most = if self.role == Role::Scratch { LARGEST_CONSTANT as usize } else { LONGEST_UNROLLED };
        let fitting = |count: Expr, taken: usize| {
            evaluated(count).as_int().filter(|count| *count as usize <= most.saturating_sub(taken))
        };
        for item in items {
            if let ExprKind::ImpliedDo(implied) = &item.kind {
                let counting = self.counting(&implied.counter)?;
                let Some(count) = fitting(counting.count.clone(), elements.len()) else { return Ok(false) };
                for position in 1..=count {
                    if !self.counted(&counting, Expr::i64(position), |body| body.list(&implied.values, elements))? {
                        return Ok(false);
                    }
                }
                continue;
            }
            let value = self.value(item)?;
            let extents = value.extents(item.span)?;
            let Some(count) = fitting(product(extents.clone()), elements.len()) else { return Ok(false) };
            for place in 0..count {
                elements.push(value.nth(self, &positions_of(Expr::i64(place), &extents))?);
            }
        }
        Ok(true)
    }

    /// A value with the item's type.
    fn sample(&mut self, item: &syntax::Expr) -> Result<Value> {
        let ExprKind::ImpliedDo(implied) = &item.kind else { return self.value(item) };
        let counting = self.counting(&implied.counter)?;
        let first = implied.values.first().ok_or_else(|| invalid("the implied `do` is empty", item.span))?;
        self.counted(&counting, one(), |body| body.sample(first))
    }

    fn size_of_items(&mut self, items: &[syntax::Expr]) -> Result<Expr> {
        let mut size = Expr::i64(0);
        for item in items {
            let (declarations, own) = self.nested(|body| match &item.kind {
                ExprKind::ImpliedDo(implied) => {
                    let (counting, position) = (body.counting(&implied.counter)?, body.declare("", one().ty, None));
                    let each = body.counted(&counting, position, |body| body.size_of_items(&implied.values))?;
                    Ok(counting.count * each)
                }
                _ => Ok(product(body.value(item)?.extents(item.span)?)),
            })?;
            if super::overlap::declared_in(&declarations).iter().any(|var| own.mentions(*var)) {
                return Err(unsupported("an array constructor whose size is known only as it is filled", item.span));
            }
            size = size + own;
        }
        Ok(size)
    }

    /// Stores the items after the first `filled` elements.
    fn fill(&mut self, result: &Value, mut filled: Expr, items: &[syntax::Expr]) -> Result<()> {
        for item in items {
            if let ExprKind::ImpliedDo(implied) = &item.kind {
                let (counting, each) = (self.counting(&implied.counter)?, &implied.values);
                self.for_each_element(std::slice::from_ref(&counting.count), |body, at| {
                    body.counted(&counting, at[0].clone(), |body| {
                        let before = filled.clone() + (at[0].clone() - one()) * body.size_of_items(each)?;
                        body.fill(result, before, each)
                    })
                })?;
            } else {
                let value = self.value(item)?;
                let extents = value.extents(item.span)?;
                self.for_each_element(&extents, |body, at| {
                    let target = result.nth(body, &[filled.clone() + linear(at, &extents) + one()])?;
                    let element = value.nth(body, at)?;
                    body.store(&target, &element)
                })?;
            }
            filled = filled + self.size_of_items(std::slice::from_ref(item))?;
        }
        Ok(())
    }

    pub(super) fn counting(&mut self, counter: &Counter) -> Result<Counting> {
        let var = self.program.variable(self.scope, &counter.variable.text, counter.variable.span)?;
        let (first, last) = (self.integer(&counter.first)?, self.integer(&counter.last)?);
        let step = counter.step.as_ref().map_or(Ok(one()), |step| self.integer(step))?;
        Ok(Counting { var, count: trip_count(first.clone(), last, step.clone()), first, step })
    }

    /// Lowers with the counter's variable at a position from 1.
    pub(super) fn counted<T>(
        &mut self,
        counting: &Counting,
        position: Expr,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let binding = self.counter_at(counting, position)?;
        self.rebinding([binding], lower)
    }

    pub(super) fn counter_at(&mut self, counting: &Counting, position: Expr) -> Result<(Var, Value)> {
        let index = progression(counting.first.clone(), counting.step.clone(), position);
        Ok((counting.var.clone(), self.typed(counting.var.ty.clone(), index)?))
    }

    pub(super) fn structure_constructor(&mut self, id: TypeId, mut actuals: Vec<Actual>) -> Result<Value> {
        actuals.reverse();
        let structure = self.structure_from(id, &mut actuals)?;
        match actuals.pop() {
            Some(extra) => Err(invalid("the type has no component for this value", extra.span)),
            None => Ok(structure),
        }
    }

    /// Takes the values that it uses. They are in reverse order.
    fn structure_from(&mut self, id: TypeId, actuals: &mut Vec<Actual>) -> Result<Value> {
        let mut members = Vec::new();
        for (index, component) in self.program.model.types[id].components.clone().iter().enumerate() {
            let parent = self.program.parent_type(id).filter(|_| index == 0);
            let fits = |actual: &Actual| match &actual.keyword {
                Some(keyword) => *keyword == component.name,
                None => parent.is_none(),
            };
            members.push(match (actuals.iter().rposition(fits).map(|at| actuals.remove(at)), parent) {
                (Some(Actual { value: Some(_), span, .. }), _) if component.is_indirect() => {
                    return Err(unsupported("a pointer or allocatable component in a constructor", span));
                }
                (Some(actual), _) => actual.value.map(|value| self.as_component(value, component)).transpose()?,
                (None, Some(parent)) => Some(self.structure_from(parent, actuals)?),
                (None, None) => self.default_of(component)?,
            });
        }
        Ok(Value::Structure(id, members))
    }

    fn as_component(&mut self, value: Value, component: &Variable) -> Result<Value> {
        let ty = component.ty.clone();
        self.elementwise(vec![value], move |body, mut values| match values.remove(0) {
            Value::Scalar(scalar) => Ok(Value::of(ty.clone(), body.convert(scalar, &ty)?)),
            other => Ok(other),
        })
    }

    fn default_of(&mut self, component: &Variable) -> Result<Option<Value>> {
        match component.ty {
            _ if component.is_indirect() => Ok(None),
            _ if component.values.is_some() => self.constant(component).map(Some),
            Type::Derived(id) => self.default_structure(id),
            _ => Ok(None),
        }
    }

    /// `None` if no component has a default or is an address.
    fn default_structure(&mut self, id: TypeId) -> Result<Option<Value>> {
        let components = self.program.model.types[id].components.clone();
        let members = components.iter().map(|component| self.default_of(component)).collect::<Result<Vec<_>>>()?;
        let has_any = members.iter().any(Option::is_some) || components.iter().any(Variable::is_indirect);
        Ok(has_any.then_some(Value::Structure(id, members)))
    }

    /// Gives a new variable of a derived type its default values.
    pub(super) fn apply_defaults(&mut self, variable: &Value) -> Result<()> {
        let Type::Derived(id) = variable.ty() else { return Ok(()) };
        let Some(defaults) = self.default_structure(id)? else { return Ok(()) };
        self.for_each_element(&variable.extents(self.span)?, |body, at| {
            let element = variable.nth(body, at)?;
            body.store_members(&element, &defaults)
        })
    }

    /// The members must not depend on the target.
    pub(super) fn store_members(&mut self, target: &Value, structure: &Value) -> Result<()> {
        let Value::Structure(id, members) = structure else { return self.store(target, structure) };
        let components = self.program.model.types[*id].components.clone();
        for (index, (component, member)) in components.iter().zip(members).enumerate() {
            if let Some(member) = member {
                let target = self.component(target.clone(), index, component)?;
                self.copy(&target, member)?;
            } else if component.is_indirect()
                && let Ok(pointer) = self.component(target.clone(), index, component)
                && let Some(address) = pointer.address(self)?
            {
                self.emit_assign(address.clone(), zero(address.ty));
            }
        }
        Ok(())
    }
}

/// The array of a few expressions.
pub fn choice(ty: Type, elements: Vec<Expr>) -> Value {
    Value::Array(Array::computed(ty.clone(), &[Expr::i64(elements.len() as i64)], move |body, at| {
        let from_last = elements.iter().cloned().enumerate().rev();
        let chosen = from_last.fold(None, |later, (index, element)| {
            let is_this = Expr::binary(BinaryOp::Eq, at[0].clone(), Expr::i64(index as i64 + 1));
            Some(later.map_or(element.clone(), |later| Expr::select(is_this, element, later)))
        });
        body.typed(ty.clone(), chosen.unwrap_or(Expr::i64(0)))
    }))
}
