//! Assignment of scalars, arrays and pointers, `where` and `forall`, and the loops that array operations become.

use gangway_ir::{
    self as ir, Block, Expr, Loop, LoopDirective, LoopMode, LoopOrder, Reduction, ReductionOp, Stmt, StmtKind, VarId,
};

use super::arguments::Actual;
use super::constant::LARGEST_CONSTANT;
use super::evaluate::evaluated;
use super::overlap::{Iteration, declared_in};
use super::value::{Array, CHARACTER_CODE, Geometry, Part, Value, one, positions_of, product, zero};
use super::{Body, Frame, Role};
use crate::model::Type;
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, ArgumentValue, Assignment, Concurrent, ExprKind, If, Statement, StatementKind};

/// The indices of the loops over an array's elements, and the extents that they run to, from 1.
struct Nest {
    indices: Vec<VarId>,
    extents: Vec<Expr>,
}

impl Nest {
    fn positions(&self) -> Vec<Expr> {
        self.indices.iter().map(|index| Expr::var(*index, ir::Type::I64)).collect()
    }
}

impl<'a> Body<'_, 'a> {
    pub(super) fn assignment(&mut self, assignment: &'a Assignment, mask: Option<&Value>) -> Result<()> {
        let value = self.value(&assignment.value)?;
        if let ExprKind::Member(whole, part) = &assignment.target.kind
            && let Value::Scalar(number) = self.probe(|body| body.value(whole))?
            && let (Type::Complex(kind), Some(_)) = (&number.ty, number.expr.as_var())
        {
            // A part of a complex scalar is assigned without taking its address.
            let other =
                self.member(Value::Scalar(number.clone()), if part.text == "re" { "im" } else { "re" }, part.span)?;
            let parts = if part.text == "re" { [value, other] } else { [other, value] };
            let [real, imaginary] = parts.map(|part| part.scalar(self.span));
            let whole = self.complex([real?, imaginary?], *kind)?;
            return self.store(&Value::Scalar(number), &whole);
        }
        let target = self.value(&assignment.target)?;
        let actuals =
            vec![Actual::of(target.clone(), assignment.target.span), Actual::of(value.clone(), assignment.value.span)];
        if let Some(procedure) = self.defined_procedure("assignment(=)", &actuals)? {
            return match mask {
                Some(_) => Err(unsupported("a defined assignment under `where`", self.span)),
                None => self.call(procedure, actuals).map(drop),
            };
        }
        if target.rank() == 0 && value.rank() > 0 {
            return Err(invalid("an array is assigned to a scalar", self.span));
        }
        let extents = self.common_extents(&[target.clone(), value.clone()])?;
        self.at_once(&extents, |body, at| {
            let mask = mask.map_or(Ok(Expr::bool(true)), |mask| mask.nth(body, at)?.condition(body.span))?;
            body.guarded(mask, |body| {
                let (element, place) = (value.nth(body, at)?, target.nth(body, at)?);
                body.store(&place, &element)
            })
        })
    }

    pub(super) fn guarded(&mut self, condition: Expr, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if condition == Expr::bool(true) {
            return lower(self);
        }
        let then = self.block_of(lower)?;
        self.emit_when(condition, then);
        Ok(())
    }

    /// Assigns one scalar.
    pub(super) fn store(&mut self, target: &Value, value: &Value) -> Result<()> {
        let span = self.span;
        if let (Value::Text(target), Value::Text(value)) = (target, value) {
            return self.at_once(&[target.length()], |body, at| {
                let (place, byte) = (target.nth(body, at)?, value.padded(body, &at[0])?);
                body.store(&place, &Value::of(CHARACTER_CODE, byte))
            });
        }
        let place = target.clone().scalar(span)?;
        let is_constant = |node: &Expr| match node.kind {
            ir::ExprKind::Global(id) => {
                matches!(self.program.output.module.globals[id].storage, ir::GlobalStorage::Constant(_))
            }
            _ => false,
        };
        let is_table = matches!(&place.expr.kind, ir::ExprKind::Access(access) if access.base.any(is_constant) && !access.base.is_place());
        if !place.expr.is_place() || is_table {
            return Err(unsupported("assignment to a constant or to a procedure's saved variable", span));
        }
        if self.flow.is_counter(&place.expr) {
            return Err(invalid("the variable of a `do` loop cannot be assigned inside it", span));
        }
        let value = match value {
            Value::Structure(..) => self.materialize(value)?.scalar(span)?,
            _ if self.owns_memory(&place.ty) => {
                return Err(unsupported("assignment of a type with allocatable components", span));
            }
            _ => value.clone().scalar(span)?,
        };
        let value = self.convert(value, &place.ty)?;
        self.emit_assign(place.expr, value);
        Ok(())
    }

    pub(super) fn owns_memory(&self, ty: &Type) -> bool {
        let Type::Derived(id) = ty else { return false };
        let components = &self.program.model.types[*id].components;
        components.iter().any(|it| it.attributes.allocatable || !it.attributes.pointer && self.owns_memory(&it.ty))
    }

    /// Assigns to a scalar or an array that the value does not overlap.
    pub(super) fn copy(&mut self, target: &Value, value: &Value) -> Result<()> {
        self.for_each_element(&target.extents(self.span)?, |body, at| {
            let (place, element) = (target.nth(body, at)?, value.nth(body, at)?);
            body.store_members(&place, &element)
        })
    }

    /// A contiguous copy.
    pub(super) fn materialize(&mut self, value: &Value) -> Result<Value> {
        let extents: Vec<Expr> = value.extents(self.span)?.into_iter().map(|extent| self.keep(extent)).collect();
        let length = value.length(self)?.map(|length| self.keep(length));
        let copy = self.fresh("", &value.ty(), Geometry::packed(&extents, length))?;
        self.copy(&copy, value)?;
        Ok(copy)
    }

    fn nest(&mut self, extents: &[Expr]) -> Nest {
        let indices = extents.iter().filter_map(|_| self.declare("", ir::Type::I64, None).as_var()).collect();
        Nest { indices, extents: extents.to_vec() }
    }

    /// With no directive, the elements are taken in order.
    fn emit_nest(&mut self, nest: &Nest, mut body: Block, directive: Option<LoopDirective>) {
        for (index, extent) in nest.indices.iter().zip(&nest.extents) {
            let counted = Loop { start: one(), is_inclusive: true, ..Loop::counting(*index, extent.clone(), body) };
            body = vec![counted.at(self.span)];
        }
        if let (Some(directive), [Stmt { kind: StmtKind::Loop(outermost), .. }], 1..) =
            (directive, &mut body[..], nest.indices.len())
        {
            outermost.mode =
                LoopMode::Directive(Box::new(LoopDirective { depth: nest.indices.len() as u32, ..directive }));
        }
        self.block.extend(body);
    }

    pub(super) fn implied(&self, order: LoopOrder) -> LoopDirective {
        LoopDirective { is_implied: true, ..LoopDirective::new(order, self.span) }
    }

    /// Loops whose iterations are known to be independent.
    pub(super) fn for_each_element(
        &mut self,
        extents: &[Expr],
        lower: impl FnOnce(&mut Self, &[Expr]) -> Result<()>,
    ) -> Result<()> {
        self.loop_over(extents, self.implied(LoopOrder::Independent), lower)
    }

    /// Loops with no directive, as the host runs them.
    pub(super) fn in_order(
        &mut self,
        extents: &[Expr],
        lower: impl FnOnce(&mut Self, &[Expr]) -> Result<()>,
    ) -> Result<()> {
        let nest = self.nest(extents);
        let body = self.block_of(|body| lower(body, &nest.positions()))?;
        self.emit_nest(&nest, body, None);
        Ok(())
    }

    pub(super) fn loop_over(
        &mut self,
        extents: &[Expr],
        directive: LoopDirective,
        lower: impl FnOnce(&mut Self, &[Expr]) -> Result<()>,
    ) -> Result<()> {
        let nest = self.nest(extents);
        let body = self.block_of(|body| lower(body, &nest.positions()))?;
        self.emit_nest(&nest, body, Some(directive));
        Ok(())
    }

    /// Carries a value through all positions: in any order if it is a reduction by `op`, otherwise in array element
    /// order. `step` takes the positions and the value so far.
    pub(super) fn accumulate(
        &mut self,
        extents: &[Expr],
        initial: Expr,
        op: Option<ReductionOp>,
        step: impl Fn(&mut Self, &[Expr], Expr) -> Result<Expr>,
    ) -> Result<Expr> {
        let size = evaluated(product(extents.to_vec())).as_int();
        let most_unrolled = if self.role == Role::Scratch { LARGEST_CONSTANT } else { 1 };
        if let Some(size) = size.filter(|size| *size <= most_unrolled) {
            return (0..size).try_fold(initial, |so_far, place| {
                let next = step(self, &positions_of(Expr::i64(place), extents), so_far)?;
                Ok(self.keep(next))
            });
        }
        let value = self.declare("", initial.ty.clone(), Some(initial));
        let reductions = op.map(|op| Reduction { op, place: value.clone(), count: None, span: self.span });
        let order = if op.is_some() { LoopOrder::Independent } else { LoopOrder::Seq };
        let directive = LoopDirective { reductions: reductions.into_iter().collect(), ..self.implied(order) };
        self.loop_over(extents, directive, |body, at| {
            let next = step(body, at, value.clone())?;
            body.emit_assign(value.clone(), next);
            Ok(())
        })?;
        Ok(value)
    }

    /// Loops that act as if all iterations read before any writes.
    fn at_once(&mut self, extents: &[Expr], lower: impl FnOnce(&mut Self, &[Expr]) -> Result<()>) -> Result<()> {
        if extents.is_empty() {
            return lower(self, &[]);
        }
        let mut nest = self.nest(extents);
        let mut body = self.block_of(|body| lower(body, &nest.positions()))?;
        let iteration = Iteration::new(&self.aliases, &nest.indices, &body);
        let is_hoistable = |hazard: &Expr| !iteration.varies(hazard) && !hazard.ty.is_pointer();
        let (fixed, moving): (Vec<Expr>, Vec<Expr>) = iteration.hazards().into_iter().partition(is_hoistable);
        let mut is_direct = moving.is_empty() && !self.may_be_read_by_callee(&iteration);
        if nest.extents.iter().any(|extent| iteration.may_change(extent)) {
            nest.extents = nest.extents.into_iter().map(|extent| self.keep(extent)).collect();
        }
        // An element that every iteration reads is read once, before them. A section's start is not such an element.
        for hazard in fixed {
            let mut is_addressed = false;
            ir::walk_exprs(&body, &mut |node| {
                is_addressed |= matches!(&node.kind, ir::ExprKind::AddressOf(it) if **it == hazard)
            });
            if is_addressed {
                is_direct = false;
                continue;
            }
            let before = self.keep(hazard.clone());
            ir::rewrite_exprs(&mut body, &mut |node| {
                if *node == hazard {
                    *node = before.clone();
                }
            });
        }
        if is_direct {
            self.emit_nest(&nest, body, Some(self.implied(LoopOrder::Independent)));
            return Ok(());
        }
        self.through_temporary(nest, body)
    }

    /// Splits the loops in two: the first stores in a temporary what the body would assign.
    fn through_temporary(&mut self, mut nest: Nest, mut body: Block) -> Result<()> {
        let span = self.span;
        let (iteration, locals) = (Iteration::new(&self.aliases, &nest.indices, &body), declared_in(&body));
        let target = match iteration.targets()[..] {
            [only] if !iteration.has_hazard_in_subscripts(only) && !locals.iter().any(|var| only.mentions(*var)) => {
                only.clone()
            }
            _ => return Err(unsupported("this overlap between the two sides of an assignment", span)),
        };
        let is_store = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign { place, .. } if *place == target);
        let is_masked = !body.iter().any(is_store);
        nest.extents = nest.extents.into_iter().map(|extent| self.keep(extent)).collect();
        let value = self.temporary_element(&nest, target.ty.clone())?;
        let is_set = if is_masked { self.temporary_element(&nest, ir::Type::Bool)? } else { Expr::bool(true) };
        let mark = |truth| is_masked.then(|| Stmt::assign(is_set.clone(), Expr::bool(truth), span));
        ir::walk_stmts_mut(&mut body, &mut |stmt| {
            if let StmtKind::Assign { place, value: computed } = &stmt.kind
                && *place == target
            {
                stmt.kind = StmtKind::Scope(
                    [Stmt::assign(value.clone(), computed.clone(), span)].into_iter().chain(mark(true)).collect(),
                );
            }
        });
        body.splice(0..0, mark(false));
        self.emit_nest(&nest, body, Some(self.implied(LoopOrder::Independent)));
        let back = self.block_of(|body| {
            body.guarded(is_set, |body| {
                body.emit_assign(target, value);
                Ok(())
            })
        })?;
        self.emit_nest(&nest, back, Some(self.implied(LoopOrder::Independent)));
        Ok(())
    }

    /// The current element of a new array with the nest's shape.
    fn temporary_element(&mut self, nest: &Nest, ty: ir::Type) -> Result<Expr> {
        let base = self.allocate("", ty, product(nest.extents.clone()));
        let array = Value::stored(CHARACTER_CODE, base, Geometry::packed(&nest.extents, None), self.span);
        Ok(array.nth(self, &nest.positions())?.scalar(self.span)?.expr)
    }

    /// `outer` is the mask of the `where` around this one.
    pub(super) fn masked(&mut self, choice: &'a If, outer: Option<&Value>) -> Result<()> {
        let is_one_assignment = matches!((&choice.branches[..], &choice.otherwise), ([only], None) if only.body.len() == 1 && matches!(only.body[0].kind, StatementKind::Assign(_)));
        let mut pending = outer.cloned();
        for branch in &choice.branches {
            let condition = self.value(&branch.condition)?;
            let mut mask = self.both(pending.clone(), condition, false)?;
            if !is_one_assignment {
                // The assignments may change what the condition read.
                mask = self.materialize(&mask)?;
            }
            self.masked_block(&branch.body, &mask)?;
            pending = Some(self.both(pending, mask, true)?);
        }
        choice.otherwise.iter().zip(pending).try_for_each(|(block, mask)| self.masked_block(block, &mask))
    }

    fn both(&mut self, first: Option<Value>, second: Value, is_negated: bool) -> Result<Value> {
        let first = first.map_or_else(|| self.default_logical(Expr::bool(true)), Ok)?;
        self.elementwise(vec![first, second], move |body, masks| {
            let (first, second) = (masks[0].clone().condition(body.span)?, masks[1].clone().condition(body.span)?);
            body.typed(
                Type::Logical(1),
                Expr::binary(ir::BinaryOp::And, first, if is_negated { !second } else { second }),
            )
        })
    }

    fn masked_block(&mut self, block: &'a [Statement], mask: &Value) -> Result<()> {
        block.iter().try_for_each(|statement| {
            self.span = statement.span;
            match &statement.kind {
                StatementKind::Assign(assignment) => self.assignment(assignment, Some(mask)),
                StatementKind::Where(inner) => self.masked(inner, Some(mask)),
                _ => Err(invalid("only assignments may stand in `where`", statement.span)),
            }
        })
    }

    pub(super) fn forall(&mut self, header: &'a Concurrent, block: &'a [Statement]) -> Result<()> {
        let scope = self.program.index_scope(header, self.scope);
        self.framed(scope, Frame::default(), |body| {
            let counters = header.counters.iter().map(|counter| body.counting(counter)).collect::<Result<Vec<_>>>()?;
            let extents: Vec<Expr> = counters.iter().map(|counting| counting.count.clone()).collect();
            let at_position = |body: &mut Self, at: &[Expr], lower: &dyn Fn(&mut Self) -> Result<()>| {
                let bind = |(counting, position): (_, &Expr)| body.counter_at(counting, position.clone());
                let values = counters.iter().zip(at).map(bind).collect::<Result<Vec<_>>>()?;
                body.rebinding(values, lower)
            };
            let mut kept = None;
            if let (Some(mask), 2..) = (&header.mask, block.len()) {
                let all = body.fresh("", &Type::Logical(1), Geometry::packed(&extents, None))?;
                body.for_each_element(&extents, |body, at| {
                    at_position(body, at, &|body| {
                        let (place, truth) = (all.nth(body, at)?, body.value(mask)?);
                        body.store(&place, &truth)
                    })
                })?;
                kept = Some(all);
            }
            block.iter().try_for_each(|statement| {
                if matches!(&statement.kind, StatementKind::Forall(_, inner) if inner.len() > 1) {
                    return Err(unsupported("a `forall` of several statements inside another", statement.span));
                }
                body.span = statement.span;
                body.at_once(&extents, |body, at| {
                    at_position(body, at, &|body| {
                        let mask = match (&kept, &header.mask) {
                            (Some(all), _) => all.nth(body, at)?.condition(body.span)?,
                            (None, mask) => mask.as_ref().map_or(Ok(Expr::bool(true)), |mask| body.condition(mask))?,
                        };
                        body.guarded(mask, |body| body.plain_statement(statement))
                    })
                })
            })
        })
    }

    /// `pointer => target`, and with no target, `nullify`.
    pub(super) fn point(&mut self, pointer: &'a syntax::Expr, target: Option<&'a syntax::Expr>) -> Result<()> {
        let (pointer, bounds) = match &pointer.kind {
            ExprKind::Apply(pointer, bounds) => (&**pointer, &bounds[..]),
            _ => (pointer, &[][..]),
        };
        let current = self.value(pointer)?;
        let address = current.part(self, Part::Address)?;
        let parts = match address.as_var().and_then(|var| self.pointers.get(&var)) {
            Some(parts) => parts.iter().map(|(part, var)| (*part, self.function.read(*var))).collect(),
            None if matches!(address.kind, ir::ExprKind::Field(..)) && current.rank() == 0 => {
                vec![(Part::Address, address.clone())]
            }
            None => {
                return Err(unsupported("giving a target to a pointer that is not local or `private`", pointer.span));
            }
        };
        let Some(target) = target.map(|target| self.actual(target)).transpose()?.and_then(|actual| actual.value) else {
            self.emit_assign(address.clone(), zero(address.ty));
            return Ok(());
        };
        let target = if bounds.is_empty() { target } else { self.with_bounds(target.array(self.span)?, bounds)? };
        let mut values = Vec::new();
        for (part, place) in &parts {
            let value = target.part(self, *part)?.cast(place.ty.clone());
            values.push(self.keep(value));
        }
        parts.into_iter().zip(values).for_each(|((_, place), value)| self.emit_assign(place, value));
        Ok(())
    }

    /// The target of `p(lower:) =>` or `p(lower:upper) =>`.
    fn with_bounds(&mut self, target: Array, bounds: &'a [syntax::Argument]) -> Result<Value> {
        let (mut lowers, mut extents) = (Vec::new(), Vec::new());
        for bound in bounds {
            let ArgumentValue::Range(range) = &bound.value else {
                return Err(invalid("a colon is needed here", bound.span));
            };
            let lower = range.lower.as_ref().map_or(Ok(one()), |lower| self.integer(lower))?;
            if let Some(upper) = &range.upper {
                extents.push(super::value::trip_count(lower.clone(), self.integer(upper)?, one()));
            }
            lowers.push(lower);
        }
        if extents.is_empty() {
            return Ok(Value::Array(target.rebased(lowers)));
        }
        let target = Value::Array(target);
        let (base, step) = (target.part(self, Part::Address)?, target.part(self, Part::Stride(0))?);
        let mut geometry = Geometry::packed(&extents, target.length(self)?);
        geometry.strides = geometry.strides.into_iter().map(|stride| stride * step.clone()).collect();
        Ok(Value::Array(Value::stored(target.ty(), base, geometry, self.span).array(self.span)?.rebased(lowers)))
    }
}
