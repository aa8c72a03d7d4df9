//! Calls, and the routines that they reach.

use gangway_diagnostics::Severity;
use gangway_directives::{Bind, Lowered};
use gangway_ir::{Expr, FunctionId, FunctionKind, Routine, Span, StmtKind, Type, VarId, walk_stmts};

use super::operand::Operand;
use super::types::CType;
use super::{Lowerer, Unit};
use crate::clang::{self, Cursor, Kind, Shape};

impl<'a> Unit<'_, 'a> {
    /// Lowers a function for the device code of other files.
    pub fn export_routine(&mut self, function: Cursor<'a>) {
        if let Err(report) = self.routine(function, &[], self.program.span(function).unwrap_or_default()) {
            self.diagnostics.emit(report);
        }
    }

    /// The same for a function that asks for nothing. If a device cannot run it, it is left undefined, in silence.
    pub fn offer_routine(&mut self, function: Cursor<'a>) {
        let said = std::mem::take(self.diagnostics);
        self.is_offering = true;
        self.export_routine(function);
        self.is_offering = false;
        *self.diagnostics = said;
    }

    pub(super) fn error_count(&self) -> usize {
        self.diagnostics.reports().iter().filter(|report| report.severity == Severity::Error).count()
    }

    /// The function that a device runs for a call of `function`, if this file declares it, and its symbol.
    fn bound_function(&mut self, function: Cursor<'a>) -> (Option<Cursor<'a>>, String) {
        let callee = match self.program.routine_of(function).and_then(|directive| directive.bind.as_ref()) {
            Some(Bind::Name(word) | Bind::Symbol(word)) => match self.program.functions.get(&word.text) {
                Some(&bound) => bound,
                None => return (None, word.text.clone()),
            },
            None => function,
        };
        if !self.program.is_cxx || callee.is_external() {
            return (Some(callee), callee.symbol());
        }
        let known = self.private_functions.iter().position(|known| *known == callee.canonical());
        let number = known.unwrap_or(self.private_functions.len());
        self.private_functions.extend(known.is_none().then_some(callee.canonical()));
        (Some(callee), format!("{}__{number}", callee.symbol()))
    }

    /// What a device runs for a call of `function`. Where a parameter is a reference to a base of the class that
    /// `given` has in its place, it gets a version of its own, which finds the members without a cast.
    fn routine(&mut self, function: Cursor<'a>, given: &[CType], call: Span) -> Lowered<FunctionId> {
        let directive = self.program.routine_of(function);
        let (callee, mut symbol) = self.bound_function(function);
        let definition = callee.and_then(Cursor::definition);
        let declaration = definition.unwrap_or(function);
        let mut derived = Vec::new();
        for (index, (given, declared)) in given.iter().zip(referents(declaration)).enumerate() {
            let class = given.element().and_then(|target| self.class_of(target)).filter(|_| definition.is_some());
            let class = class.zip(declared).filter(|(class, declared)| !class.is_same(*declared));
            if let Some(Type::Record(id)) = class.and(given.element()).map(CType::leaf) {
                symbol += &format!("__{index}_{}", id.index());
            }
            derived.push(class.map(|_| given.clone()));
        }
        if let Some(&known) = self.routines.get(&symbol) {
            return Ok(known);
        }
        let level = self.program.routine_of(declaration).or(directive).map(|directive| directive.level);
        let (name, span) = (declaration.name(), self.program.span(declaration).unwrap_or(call));
        let errors = self.error_count();
        let mut lowerer = Lowerer::new(self, name, span, FunctionKind::Startup);
        lowerer.source = Some(declaration);
        let (params, result) = lowerer.signature(declaration, derived)?;
        let routine = Routine { symbol: symbol.clone(), params, result, level: level.flatten(), is_defined: false };
        lowerer.function.kind = FunctionKind::Routine(routine);
        // A recursive call needs the signature while the body is being lowered.
        let id = lowerer.unit.module.functions.add(lowerer.function.clone());
        lowerer.unit.routines.insert(symbol, id);
        let Some(definition) = definition else { return Ok(id) };
        lowerer.routine_body(definition, level.is_some())?;
        if lowerer.unit.error_count() == errors {
            self.module.functions[id] = lowerer.function;
        } else if let (FunctionKind::Routine(routine), false) =
            (&mut self.module.functions[id].kind, definition.is_external())
        {
            // No other file's function of this name may stand in for it.
            routine.symbol += "__static";
        }
        Ok(id)
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// `None` if the function gives no value.
    pub(super) fn call(&mut self, node: Cursor<'a>) -> Lowered<Option<Operand>> {
        if self.unit.program.is_cxx {
            return self.cxx_call(node);
        }
        let operands = node.operands();
        let Some((callee, arguments)) = operands.split_first() else { return self.refuse_node(node) };
        let named = Some(callee.stripped()).filter(|callee| callee.kind() == Kind::Name).and_then(Cursor::referenced);
        let Some(function) = named.filter(|function| function.kind() == Kind::Function) else {
            return self.refuse("a call through a function pointer");
        };
        let function = self.variant(function)?;
        self.direct_call(node, function, arguments)
    }

    /// A call as C makes it.
    pub(super) fn direct_call(
        &mut self,
        node: Cursor<'a>,
        function: Cursor<'a>,
        arguments: &[Cursor<'a>],
    ) -> Lowered<Option<Operand>> {
        let name = function.name();
        let is_own = function.definition().is_some_and(|definition| !definition.is_in_system_header());
        if !is_own && let Some(result) = self.library_call(&name, node, arguments)? {
            return Ok(result.map(Operand::plain));
        }
        let is_library = function.canonical().is_in_system_header() || name.starts_with("__builtin_");
        let is_lost = is_library && function.definition().is_none() && self.unit.program.routine_of(function).is_none();
        if is_lost || function.definition().unwrap_or(function).is_variadic() {
            return self.refuse(format!("a call of `{name}`"));
        }
        let values = arguments.iter().map(|&argument| self.value(argument)).collect::<Lowered<_>>()?;
        let result = self.emit_call(function, values)?;
        Ok(result.map(|result| Operand::new(result, self.value_type(node.ty()).decayed())))
    }

    pub(super) fn emit_call(&mut self, function: Cursor<'a>, arguments: Vec<Operand>) -> Lowered<Option<Expr>> {
        let (name, given): (_, Vec<CType>) = (function.name(), arguments.iter().map(|it| it.ty.clone()).collect());
        self.unit.calls.push((self.span, name.clone()));
        let id = self.unit.routine(function, &given, self.span);
        self.unit.calls.pop();
        let id = id?;
        let callee = &self.unit.module.functions[id];
        let FunctionKind::Routine(Routine { params, result, .. }) = &callee.kind else {
            return self.refuse_node(function);
        };
        let (types, result): (Vec<_>, _) =
            (params.iter().map(|&param| callee.vars[param].ty.clone()).collect(), result.clone());
        if types.len() != arguments.len() {
            return self.refuse(format!("a call of `{name}` that does not match its parameters"));
        }
        let mut values = Vec::new();
        for (value, ty) in arguments.into_iter().zip(types) {
            let ty = match ty {
                Type::Pointer(target) => CType::Pointer(Box::new(CType::Plain(*target))),
                _ => CType::Plain(ty),
            };
            values.push(self.convert(value, &ty)?);
        }
        let result = result.map(|ty| self.declare_temporary(ty, None));
        self.emit(StmtKind::Call { function: id, arguments: values, result: result.as_ref().and_then(Expr::as_var) });
        Ok(result)
    }

    /// `derived` has the types that take the place of some parameters' own.
    fn signature(&mut self, function: Cursor<'a>, derived: Vec<Option<CType>>) -> Lowered<(Vec<VarId>, Option<Type>)> {
        let (mut params, mut derived) = (Vec::new(), derived.into_iter());
        if let Some(class) = function.parent().filter(|_| takes_receiver(function)) {
            let ty =
                derived.next().flatten().unwrap_or_else(|| CType::Pointer(Box::new(self.unit.object_type(class.ty()))));
            let var = self.function.add_var("this", ty.leaf(), self.span);
            self.context.receiver = Some(self.target(Operand::new(self.function.read(var), ty))?);
            self.context.in_lambda = class.is_closure();
            params.push(var);
        }
        for parameter in function.parameters() {
            self.check_destructor(parameter.ty())?;
            let ty = derived.next().flatten().map_or_else(|| self.declared_type(parameter), Ok)?.decayed();
            let var = self.function.add_var(parameter.name(), ty.leaf(), self.span);
            let object = Operand::new(self.function.read(var), ty);
            let object = if parameter.ty().is_reference() { self.target(object)? } else { object };
            self.bindings.insert(parameter.canonical(), object);
            params.push(var);
        }
        let result = function.result_type();
        Ok((params, (!matches!(result.shape(), Shape::Void)).then(|| self.value_type(result).leaf())))
    }

    fn routine_body(&mut self, definition: Cursor<'a>, has_level: bool) -> Lowered<()> {
        let program = self.unit.program;
        if !definition.range().is_none_or(|range| program.is_readable(range, self.unit.diagnostics)) {
            return Ok(());
        }
        let body = match definition.children().pop() {
            Some(body) if matches!(body.kind(), Kind::Block | Kind::HostOnly(_)) => body,
            _ => return Err(program.blame(self.span).into()),
        };
        if definition.is_constructor() {
            self.constructor_head(definition)?;
        }
        let body = self.body(body);
        self.check_jumps(&body);
        self.function.body = [std::mem::take(&mut self.block), body].concat();
        if let FunctionKind::Routine(routine) = &mut self.function.kind {
            let mut levels = Vec::new();
            walk_stmts(&self.function.body, &mut |stmt| {
                if let StmtKind::Loop(counted) = &stmt.kind {
                    levels.extend(counted.directive().into_iter().flat_map(|directive| &directive.levels));
                }
            });
            routine.is_defined = true;
            // With no `routine` directive, its loops say which levels it uses.
            if !has_level {
                routine.level = levels.into_iter().min();
            }
        }
        Ok(())
    }
}

/// A lambda that captures nothing is a plain function.
pub fn takes_receiver(function: Cursor) -> bool {
    function.has_this() && !function.parent().is_some_and(|class| class.is_closure() && class.ty().members().is_empty())
}

/// For `this` and each parameter, the type that it refers to if it is a reference.
fn referents(function: Cursor) -> Vec<Option<clang::Type>> {
    let this = takes_receiver(function).then(|| function.parent().map(Cursor::ty));
    let referent = |parameter: Cursor| parameter.ty().is_reference();
    this.into_iter()
        .chain(function.parameters().into_iter().map(|it| referent(it).then(|| it.ty().referent())))
        .collect()
}
