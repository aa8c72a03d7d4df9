//! References to functions, subroutines, bindings and defined operators.

use std::rc::Rc;

use gangway_diagnostics::Span;
use gangway_ir::{Block, StmtKind};

use super::arguments::{Actual, associate};
use super::routine::is_returned_in_memory;
use super::value::{Geometry, Part, Value};
use super::variables::geometry;
use super::{Body, Frame, Role, intrinsics};
use crate::model::{
    Attributes, BindingTarget, Bounds, Procedure, ProcedureId, Shape, Storage, Symbol, Type, TypeId, Variable,
};
use crate::names::{Entry, Var, root_name};
use crate::refusals::{Result, StaticBinding, invalid, unsupported};
use crate::syntax::{self, Argument, ArgumentValue, ExprKind, StatementFunction};

impl Body<'_, '_> {
    /// `base(arguments)` in an expression.
    pub(super) fn apply(&mut self, base: &syntax::Expr, arguments: &[Argument]) -> Result<Value> {
        let span = self.span;
        let result = match &base.kind {
            ExprKind::Name(name) => self.apply_name(name, arguments, true)?,
            ExprKind::Member(object, name) => {
                let whole = self.value(object)?;
                match whole.ty() {
                    Type::Derived(id) if self.component_path(id, &name.text).is_none() => {
                        self.call_binding(object, whole, &name.text, arguments)?
                    }
                    _ => Some(self.subscripted_member(whole, name, arguments)?),
                }
            }
            _ => {
                let base = self.value(base)?;
                Some(self.substring_or_element(base, arguments)?)
            }
        };
        result.ok_or_else(|| invalid("a subroutine has no value", span))
    }

    /// The subscripts belong to the member, also in `array(:)%member(i)`.
    fn subscripted_member(&mut self, whole: Value, name: &syntax::Name, arguments: &[Argument]) -> Result<Value> {
        let span = self.span;
        if whole.rank() == 0 {
            let member = self.member(whole, &name.text, name.span)?;
            return self.subscripted(member, arguments, span, Self::value);
        }
        let (name, arguments, scope) = (name.clone(), arguments.to_vec(), self.scope);
        self.elementwise(vec![whole], move |body, mut whole| {
            body.framed(scope, Frame::default(), |body| body.subscripted_member(whole.remove(0), &name, &arguments))
        })
    }

    /// A second list of subscripts takes a substring of each element.
    fn substring_or_element(&mut self, base: Value, arguments: &[Argument]) -> Result<Value> {
        let (arguments, span) = (arguments.to_vec(), self.span);
        self.elementwise(vec![base], move |body, mut base| {
            body.subscripted(base.remove(0), &arguments, span, Body::value)
        })
    }

    pub(super) fn call_statement(&mut self, callee: &syntax::Expr, arguments: &[Argument]) -> Result<()> {
        match &callee.kind {
            ExprKind::Name(name) => self.apply_name(name, arguments, false),
            ExprKind::Member(object, name) => {
                let whole = self.value(object)?;
                self.call_binding(object, whole, &name.text, arguments)
            }
            _ => Err(invalid("this is not a procedure", callee.span)),
        }
        .map(drop)
    }

    fn apply_name(&mut self, name: &str, arguments: &[Argument], is_function: bool) -> Result<Option<Value>> {
        let span = self.span;
        if is_function
            && arguments.is_empty()
            && let Some(answer) = self.openmp_question(name)
        {
            return answer.map(Some);
        }
        let procedure = match self.program.lookup(self.scope, name, span)? {
            Some(Symbol::Variable(variable)) => return self.apply_variable(&Var(variable), name, arguments),
            Some(Symbol::Unsupported(what)) => return Err(unsupported(format!("`{name}`, {what},"), span)),
            Some(Symbol::Intrinsic(own)) => return self.intrinsic(&own, arguments),
            _ if name == "acc_on_device" => return self.intrinsic(name, arguments),
            None if intrinsics::is_intrinsic(name) => return self.intrinsic(name, arguments),
            None => {
                let ty = is_function.then(|| self.program.type_of_name(self.scope, name, &Entry::at(span)));
                self.program.external(name, ty.transpose()?)
            }
            Some(Symbol::Procedure(id)) => self.variant(id)?,
            Some(Symbol::Type(id)) => return self.construct(id, arguments),
            Some(Symbol::Generic { specifics, ty }) => {
                let actuals = self.probe(|body| body.actuals(arguments))?;
                match (self.choose(&specifics, &actuals), ty) {
                    (Some(id), _) => id,
                    (None, Some(id)) => return self.construct(id, arguments),
                    (None, None) if intrinsics::is_intrinsic(name) => return self.intrinsic(name, arguments),
                    (None, None) => return Err(no_specific(name, span)),
                }
            }
        };
        let actuals = self.actuals(arguments)?;
        self.call_as(procedure, actuals, is_function)
    }

    fn construct(&mut self, id: TypeId, arguments: &[Argument]) -> Result<Option<Value>> {
        let actuals = self.actuals(arguments)?;
        self.structure_constructor(id, actuals).map(Some)
    }

    /// A scalar with arguments is a function, of which only the type was declared.
    fn apply_variable(&mut self, var: &Var, name: &str, arguments: &[Argument]) -> Result<Option<Value>> {
        let span = self.span;
        if let Some(function) = self.program.entry_of(var).and_then(|(_, entry)| entry.statement_function) {
            return self.statement_function(var, function, arguments).map(Some);
        }
        let is_substring = matches!(arguments, [Argument { value: ArgumentValue::Range(_), .. }]);
        if var.shape != Shape::Scalar || is_substring {
            let base = self.variable(var, name)?;
            return self.subscripted(base, arguments, span, Self::value).map(Some);
        }
        match var.storage {
            Storage::Dummy => Err(unsupported(format!("`{name}`, a procedure argument,"), span)),
            _ if intrinsics::is_intrinsic(name) => self.intrinsic(name, arguments),
            _ => {
                let (procedure, actuals) =
                    (self.program.external(name, Some(var.ty.clone())), self.actuals(arguments)?);
                self.call(procedure, actuals)
            }
        }
    }

    fn statement_function(&mut self, var: &Var, function: &StatementFunction, arguments: &[Argument]) -> Result<Value> {
        let (scope, span) = (self.program.home(var).unwrap_or(self.scope), self.span);
        if arguments.len() != function.dummies.len() || self.flow.expanding.contains(var) {
            return Err(invalid(format!("this is not a valid call of `{}`", var.name), span));
        }
        let mut frame = Frame::default();
        for (dummy, actual) in function.dummies.iter().zip(self.actuals(arguments)?) {
            let value = match actual.value.ok_or_else(|| invalid("a value is needed here", actual.span))? {
                Value::Scalar(scalar) => Value::of(scalar.ty, self.keep(scalar.expr)),
                other => other,
            };
            frame.values.insert(self.program.variable(scope, &dummy.text, dummy.span)?, value);
        }
        self.flow.expanding.push(var.clone());
        let value = self.framed(scope, frame, |body| body.value(&function.value));
        self.flow.expanding.pop();
        match value? {
            Value::Scalar(scalar) => Ok(Value::of(var.ty.clone(), self.convert(scalar, &var.ty)?)),
            other => Ok(other),
        }
    }

    fn call_binding(
        &mut self,
        written: &syntax::Expr,
        object: Value,
        name: &str,
        arguments: &[Argument],
    ) -> Result<Option<Value>> {
        let span = self.span;
        let Type::Derived(id) = object.ty() else { return Err(invalid("only a derived type has bindings", span)) };
        let actuals = self.actuals(arguments)?;
        let names = match self.program.binding(id, name)? {
            Some(BindingTarget::Generic(names)) => names,
            Some(_) => vec![name.to_owned()],
            None => return Err(unsupported(format!("a call through the procedure pointer `{name}`"), span)),
        };
        for specific in &names {
            let Some(BindingTarget::Specific { procedure, pass }) = self.program.binding(id, specific)? else {
                return Err(unsupported(format!("a call of the deferred binding `{specific}`"), span));
            };
            let mut all = actuals.clone();
            if let Some(position) = pass {
                // Among keyword arguments, the object needs its keyword too.
                let dummies = self.program.model.procedures[procedure].dummies.as_deref().unwrap_or_default();
                let leading = all.iter().take_while(|actual| actual.keyword.is_none()).count();
                let keyword = dummies.get(position).filter(|_| position > leading).map(|dummy| dummy.name.clone());
                all.insert(position.min(leading), Actual { keyword, ..Actual::of(object.clone(), written.span) });
            }
            if names.len() == 1 || self.accepts(procedure, &all, true) {
                self.check_dispatch(written, id, specific)?;
                return self.call(procedure, all);
            }
        }
        Err(no_specific(name, span))
    }

    /// A binding is chosen by the declared type, which is right only if no extension overrides it.
    fn check_dispatch(&mut self, object: &syntax::Expr, id: TypeId, binding: &str) -> Result<()> {
        if !self.is_polymorphic(object)? {
            return Ok(());
        }
        if self.program.is_overridden(id, binding) {
            return Err(unsupported(format!("a call of `{binding}` that depends on the dynamic type"), self.span));
        }
        let ty = self.program.model.types[id].name.clone();
        self.errors.push(*Box::from(StaticBinding { binding: binding.to_owned(), ty, span: self.span }));
        Ok(())
    }

    fn is_polymorphic(&mut self, object: &syntax::Expr) -> Result<bool> {
        Ok(match &object.kind {
            ExprKind::Apply(base, _) => self.is_polymorphic(base)?,
            ExprKind::Member(whole, name) => {
                let Type::Derived(id) = self.probe(|body| body.value(whole))?.ty() else { return Ok(false) };
                let path = self.component_path(id, &name.text).unwrap_or_default();
                path.last().is_some_and(|(_, component)| component.attributes.polymorphic)
            }
            _ => match root_name(object) {
                Some(name) => self.program.variable(self.scope, name, object.span)?.attributes.polymorphic,
                None => false,
            },
        })
    }

    /// The procedure of a generic operator or assignment that takes these operands.
    pub(super) fn defined_procedure(&mut self, name: &str, actuals: &[Actual]) -> Result<Option<ProcedureId>> {
        let types = actuals.iter().filter_map(|actual| Some(actual.value.as_ref()?.ty()));
        let derived: Vec<TypeId> =
            types.filter_map(|ty| if let Type::Derived(id) = ty { Some(id) } else { None }).collect();
        if name == "assignment(=)" && derived.is_empty() {
            return Ok(None);
        }
        let mut specifics = match self.program.lookup(self.scope, name, self.span)? {
            Some(Symbol::Generic { specifics, .. }) => specifics,
            _ => Vec::new(),
        };
        for id in derived {
            let Some(BindingTarget::Generic(names)) = self.program.binding(id, name)? else { continue };
            for name in names {
                if let Some(BindingTarget::Specific { procedure, .. }) = self.program.binding(id, &name)? {
                    specifics.push(procedure);
                }
            }
        }
        Ok(self.choose(&specifics, actuals))
    }

    pub(super) fn defined_operation(&mut self, name: &str, actuals: Vec<Actual>) -> Result<Value> {
        let span = self.span;
        let procedure = self.defined_procedure(name, &actuals)?.ok_or_else(|| no_specific(name, span))?;
        self.call(procedure, actuals)?.ok_or_else(|| no_specific(name, span))
    }

    /// Gives a function's result.
    pub(super) fn call(&mut self, id: ProcedureId, actuals: Vec<Actual>) -> Result<Option<Value>> {
        self.call_as(id, actuals, self.program.model.procedures[id].result.is_some())
    }

    fn call_as(&mut self, id: ProcedureId, actuals: Vec<Actual>, is_function: bool) -> Result<Option<Value>> {
        let (id, span) = (self.device_procedure(id)?, self.span);
        let mut procedure = self.program.model.procedures[id].clone();
        if procedure.dummies.is_none() {
            procedure.dummies = Some(actuals.iter().map(implicit_dummy).collect());
            procedure.result = procedure.result.filter(|_| is_function);
        }
        let dummies = procedure.dummies.as_deref().unwrap_or_default();
        let placed = associate(&dummies.iter().map(|dummy| dummy.name.as_str()).collect::<Vec<_>>(), actuals)?;
        if let Some((dummy, _)) =
            dummies.iter().zip(&placed).find(|(dummy, it)| it.is_none() && !dummy.attributes.optional)
        {
            return Err(invalid(format!("the argument `{}` of `{}` is missing", dummy.name, procedure.name), span));
        }
        let values: Vec<Value> = placed.iter().flatten().filter_map(|actual| actual.value.clone()).collect();
        if !procedure.is_elemental || values.iter().all(|value| value.rank() == 0) {
            return self.call_once(id, &procedure, placed);
        }
        let each = move |body: &mut Body, elements: Vec<Value>| {
            let (mut placed, mut elements) = (placed.clone(), elements.into_iter());
            placed
                .iter_mut()
                .flatten()
                .filter(|it| it.value.is_some())
                .for_each(|actual| actual.value = elements.next());
            body.call_once(id, &procedure, placed)
        };
        if is_function {
            let each = move |body: &mut Body, elements| {
                each(body, elements)?.ok_or_else(|| invalid("a subroutine has no value", span))
            };
            return self.elementwise(values, each).map(Some);
        }
        self.for_each_element(&self.common_extents(&values)?, |body, at| {
            let elements = values.iter().map(|value| value.nth(body, at)).collect::<Result<_>>()?;
            each(body, elements).map(drop)
        })?;
        Ok(None)
    }

    fn call_once(
        &mut self,
        id: ProcedureId,
        procedure: &Procedure,
        placed: Vec<Option<Actual>>,
    ) -> Result<Option<Value>> {
        let result =
            procedure.result.as_ref().map(|result| self.result_of(id, procedure, result, &placed)).transpose()?;
        if self.role == Role::Scratch {
            return Ok(result);
        }
        let callee = self.callee(id, procedure)?;
        let (mut arguments, mut after, mut returned) = (Vec::new(), Block::new(), None);
        match (&procedure.result, &result) {
            (Some(variable), Some(value)) if is_returned_in_memory(variable) => {
                arguments.push(value.part(self, Part::Address)?);
                arguments.extend(value.length(self)?);
            }
            (_, Some(Value::Scalar(scalar))) => returned = scalar.expr.as_var(),
            _ => {}
        }
        for (dummy, actual) in procedure.dummies.iter().flatten().zip(placed) {
            arguments.extend(self.pass(dummy, actual, &mut after)?);
        }
        for (var, part) in &callee.imports {
            let value = self.variable(var, &var.name)?;
            arguments.push(self.word(Some(var), &value, *part)?);
        }
        if arguments.len() != callee.parameters.len()
            || returned.map(|var| &self.function.vars[var].ty) != callee.result.as_ref()
        {
            return Err(invalid(
                format!("this call of `{}` does not agree with an earlier one", procedure.name),
                self.span,
            ));
        }
        let arguments = arguments.into_iter().zip(callee.parameters).map(|(argument, ty)| argument.cast(ty)).collect();
        self.emit(StmtKind::Call { function: callee.function, arguments, result: returned });
        self.block.extend(after);
        Ok(result)
    }

    /// A new variable for a function's result, whose size may depend on the arguments.
    fn result_of(
        &mut self,
        id: ProcedureId,
        procedure: &Procedure,
        result: &Rc<Variable>,
        placed: &[Option<Actual>],
    ) -> Result<Value> {
        if result.is_indirect() {
            return Err(unsupported(
                format!("`{}`, whose result is a pointer or an allocatable,", procedure.name),
                self.span,
            ));
        }
        let mut frame = Frame::default();
        for (dummy, actual) in procedure.dummies.iter().flatten().zip(placed) {
            let Some(value) = actual.as_ref().and_then(|actual| actual.value.clone()) else { continue };
            let value = match (value, &dummy.shape) {
                (Value::Array(array), Shape::AssumedShape(lowers)) => Value::Array(
                    array.rebased(lowers.iter().map(|lower| gangway_ir::Expr::i64(lower.unwrap_or(1))).collect()),
                ),
                (value, _) => value,
            };
            frame.values.insert(Var(dummy.clone()), value);
        }
        let (scope, span, result) =
            (self.program.declaring_scope(id).unwrap_or(self.scope), self.span, Var(result.clone()));
        let geometry: Geometry =
            self.framed(scope, frame, |body| geometry(&result, true, span, |part| body.specified(&result, part)))?;
        self.fresh("", &result.ty, geometry)
    }
}

fn no_specific(name: &str, span: Span) -> Box<gangway_diagnostics::Report> {
    invalid(format!("no procedure of `{name}` takes these arguments"), span)
}

/// What an implicit interface makes of an argument: a reference to its first element.
fn implicit_dummy(actual: &Actual) -> Rc<Variable> {
    let (ty, rank) = actual.value.as_ref().map_or((Type::Integer(1), 0), |value| (value.ty(), value.rank()));
    let shape =
        if rank == 0 { Shape::Scalar } else { Shape::AssumedSize(vec![Bounds { lower: Some(1), upper: None }]) };
    let (attributes, storage) = (Attributes::default(), Storage::Dummy);
    Rc::new(Variable { name: "argument".to_owned(), ty, shape, attributes, storage, values: None })
}
