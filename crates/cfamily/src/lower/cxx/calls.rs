//! Calls of functions, methods and operators.

use gangway_directives::Lowered;
use gangway_ir::{Expr, StmtKind};

use super::Context;
use crate::clang::{Cursor, Kind, Shape};
use crate::cxx::traits;
use crate::lower::Lowerer;
use crate::lower::calls::takes_receiver;
use crate::lower::operand::Operand;

/// In nodes. A larger expression stays in its function, or nested calls could double the code at each level.
const LARGEST_EXPANSION: usize = 200;

impl<'a> Lowerer<'_, '_, 'a> {
    pub(in crate::lower) fn cxx_call(&mut self, node: Cursor<'a>) -> Lowered<Option<Operand>> {
        let mut arguments = node.parameters();
        let function = match (node.referenced(), &arguments[..]) {
            (Some(function), _) if function.is_constructor() => return self.temporary(node).map(Some),
            (Some(function), _) if function.kind() == Kind::Function => function,
            // A copy that may be left out.
            (None, &[source]) if node.operands().len() == 1 => return self.object(source).map(Some),
            _ => return self.refuse("a call through a function pointer"),
        };
        let names_it =
            |it: &Cursor| matches!(it.kind(), Kind::Name | Kind::Member) && it.referenced() == Some(function);
        let Some(callee) = node.operands().into_iter().map(Cursor::stripped).find(names_it) else {
            return self.refuse("a call through a function pointer");
        };
        let receiver = match (function.has_this(), callee.kind()) {
            (false, _) => None,
            (true, Kind::Member) => Some(self.receiver(callee)?),
            (true, _) => Some(self.referent(arguments.remove(0))?),
        };
        if node.is_dynamic_call() && !self.is_last_override(function, receiver.as_ref()) {
            return self.refuse(format!("the virtual call of `{}`", function.name()));
        }
        if let Some(iterator) = &receiver
            && let Some(result) = self.iterator_step(function, iterator, &arguments)?
        {
            return Ok(Some(result));
        }
        if function.is_standard()
            && let Some(result) = self.standard_call(function, receiver.as_ref(), &arguments)?
        {
            return Ok(result);
        }
        if let (Some(target), &[source], true) = (&receiver, &arguments[..], function.is_assigner())
            && let Some(class) = function.parent().map(Cursor::ty).filter(|class| !traits::has_assigner(*class))
        {
            let source = self.object(source)?;
            self.copy_class(target, source, class)?;
            return Ok(receiver);
        }
        let function = self.variant(function)?;
        if function.definition().is_none() && self.is_c_library(function) {
            return self.direct_call(node, function, &arguments);
        }
        let arguments = self.arguments(function, &arguments)?;
        let inner = self.span_of(node);
        let outer = std::mem::replace(&mut self.span, inner);
        let result = self.invoke(function, receiver, arguments);
        self.span = outer;
        result
    }

    fn is_c_library(&self, function: Cursor<'a>) -> bool {
        let name = function.name();
        name.starts_with("__builtin_")
            || function.symbol() == name
            || name.starts_with("acc_")
            || name.starts_with("omp_")
    }

    fn is_last_override(&self, method: Cursor<'a>, receiver: Option<&Operand>) -> bool {
        let class = receiver.and_then(|receiver| self.unit.class_of(&receiver.ty)).and_then(|class| class.tag());
        method.is_final() || class.is_some_and(|class| class.is_final() && method.parent() == Some(class))
    }

    /// The object for each reference parameter, and the value for any other.
    pub(super) fn arguments(&mut self, function: Cursor<'a>, written: &[Cursor<'a>]) -> Lowered<Vec<Operand>> {
        let parameters = function.parameters();
        if function.is_variadic() || written.len() > parameters.len() {
            return self.refuse(format!("a call of `{}`", function.name()));
        }
        let mut operands: Vec<Operand> = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let given = written
                .get(index)
                .copied()
                .filter(|argument| !argument.text().is_empty() || !argument.children().is_empty());
            let Some(argument) = given.or_else(|| parameter.initializer()) else {
                return self.refuse(format!("this default argument of `{}`", function.name()));
            };
            let earlier = operands.iter_mut().zip(&parameters).filter(|(_, it)| !it.ty().is_reference());
            let operand =
                self.after(earlier.map(|(operand, _)| operand), |this| this.argument(argument, parameter.ty()))?;
            operands.push(operand);
        }
        Ok(operands)
    }

    /// Between braces, libclang shows an argument without its conversions.
    fn argument(&mut self, node: Cursor<'a>, ty: crate::clang::Type<'a>) -> Lowered<Operand> {
        let is_converted =
            ty.referent().tag().is_none() && !ty.referent().is_same(node.ty()) && ty.referent().is_const();
        match ty.shape() {
            Shape::Reference(referent) if !is_converted || self.unit.object_type(referent).is_array() => {
                self.bound(node, referent)
            }
            _ => {
                let (value, ty) = (self.value(node)?, self.value_type(ty.referent()).decayed());
                Ok(Operand::new(self.convert(value, &ty)?, ty))
            }
        }
    }

    pub(super) fn invoke(
        &mut self,
        function: Cursor<'a>,
        receiver: Option<Operand>,
        arguments: Vec<Operand>,
    ) -> Lowered<Option<Operand>> {
        let name = function.name();
        if function.is_defaulted() {
            return self.refuse(format!("the compiler's own `{name}` of a class whose members have theirs"));
        }
        if function.is_destructor() || name.starts_with("operator new") || name.starts_with("operator delete") {
            return self.refuse(format!("a call of `{name}`"));
        }
        if function.definition().is_none() && function.is_in_system_header() {
            let what = if name.starts_with("__throw_") {
                "throwing an exception".into()
            } else {
                format!("a call of `{name}`")
            };
            return self.refuse(what);
        }
        self.check_destructor(function.result_type())?;
        if let Some(result) = self.expanded(function, receiver.as_ref(), &arguments) {
            return Ok(Some(result));
        }
        let parameters = function.parameters().into_iter().map(|parameter| parameter.ty().is_reference());
        let receiver = receiver.filter(|_| takes_receiver(function)).map(|receiver| (receiver, true));
        let mut values = Vec::new();
        for (operand, is_reference) in receiver.into_iter().chain(arguments.into_iter().zip(parameters)) {
            values.push(if is_reference { self.address_of(operand) } else { operand });
        }
        let Some(result) = self.emit_call(function, values)? else { return Ok(None) };
        let result = Operand::new(result, self.value_type(function.result_type()));
        if function.result_type().is_reference() { self.target(result).map(Some) } else { Ok(Some(result)) }
    }

    /// The result of a function that only returns an expression with no effects, such as most `operator[]`. With no
    /// call in the way it can stand in a clause, a loop's limit or an `atomic` statement.
    fn expanded(&mut self, function: Cursor<'a>, receiver: Option<&Operand>, arguments: &[Operand]) -> Option<Operand> {
        let program = self.unit.program;
        let definition = function.definition().filter(|it| !it.is_invalid() && !program.has_problems(*it))?;
        let mut statements = definition.children().pop().filter(|body| body.kind() == Kind::Block)?.children();
        statements.retain(|statement| statement.kind() != Kind::Empty);
        let ([only], None) = (&statements[..], program.routine_of(function).and_then(|it| it.bind.as_ref())) else {
            return None;
        };
        let value = only.children().pop().filter(|_| only.kind() == Kind::Return)?;
        if !self.unit.unexpandable.insert(definition) {
            return None;
        }
        let parameters = definition.parameters().into_iter().map(Cursor::canonical);
        let context = Context {
            receiver: receiver.cloned(),
            in_lambda: definition.parent().is_some_and(Cursor::is_closure),
            element: None,
        };
        let outer = (
            std::mem::replace(&mut self.bindings, parameters.zip(arguments.iter().cloned()).collect()),
            std::mem::replace(&mut self.context, context),
            self.captures.take(),
        );
        self.unit.calls.push((self.span, function.name()));
        let attempt = self.collect(|this| this.result(value, definition.result_type()));
        self.unit.calls.pop();
        (self.bindings, self.context, self.captures) = outer;
        let (_, result) = attempt.ok().filter(|(effects, _)| effects.is_empty())?;
        self.unit.unexpandable.remove(&definition);
        let mut nodes = 0;
        result.expr.walk(&mut |_| nodes += 1);
        (nodes <= LARGEST_EXPANSION).then_some(result)
    }

    /// What `return value` gives a function with this type of result: an object for a reference, or else a value.
    fn result(&mut self, value: Cursor<'a>, ty: crate::clang::Type<'a>) -> Lowered<Operand> {
        if ty.is_reference() {
            return self.referent(value);
        }
        let (value, ty) = (self.value(value)?, self.value_type(ty));
        Ok(Operand::new(self.convert(value, &ty)?, ty))
    }

    pub(in crate::lower) fn cxx_return(&mut self, value: Cursor<'a>, ty: crate::clang::Type<'a>) -> Lowered<()> {
        let mut result = self.result(value, ty)?;
        if ty.is_reference() {
            result = self.address_of(result);
        }
        let ty = self.value_type(ty);
        let value: Expr = self.convert(result, &ty)?;
        self.emit(StmtKind::Return(Some(value)));
        Ok(())
    }
}
