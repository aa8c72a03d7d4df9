//! Calls, and the routines that they reach.

use gangway_diagnostics::Severity;
use gangway_directives::{Bind, Lowered};
use gangway_ir::{Expr, FunctionId, FunctionKind, Routine, Span, StmtKind, Type, VarId, walk_stmts};

use super::operand::Operand;
use super::types::CType;
use super::{Lowerer, Unit};
use crate::clang::{Cursor, Kind, Shape};

impl<'a> Unit<'_, 'a> {
    /// Lowers a function for the device code of other files.
    pub fn export_routine(&mut self, function: Cursor<'a>) {
        if let Err(report) = self.routine(function, self.program.span(function).unwrap_or_default()) {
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

    fn error_count(&self) -> usize {
        self.diagnostics.reports().iter().filter(|report| report.severity == Severity::Error).count()
    }

    pub fn is_routine(&self, function: Cursor<'a>) -> bool {
        self.routines.contains_key(&function.symbol()) || self.program.routines.contains_key(&function.name())
    }

    /// What a device runs for a call of `function`.
    fn routine(&mut self, function: Cursor<'a>, call: Span) -> Lowered<FunctionId> {
        let directive = self.program.routines.get(&function.name());
        let (callee, symbol) = match directive.and_then(|directive| directive.bind.as_ref()) {
            Some(Bind::Name(word) | Bind::Symbol(word)) => match self.program.functions.get(&word.text) {
                Some(&bound) => (Some(bound), bound.symbol()),
                None => (None, word.text.clone()),
            },
            None => (Some(function), function.symbol()),
        };
        if let Some(&known) = self.routines.get(&symbol) {
            return Ok(known);
        }
        let definition = callee.and_then(Cursor::definition);
        let declaration = definition.unwrap_or(function);
        let level = self.program.routines.get(&declaration.name()).or(directive).map(|directive| directive.level);
        let (name, span) = (declaration.name(), self.program.span(declaration).unwrap_or(call));
        let errors = self.error_count();
        let mut lowerer = Lowerer::new(self, name, span, FunctionKind::Startup);
        let (params, result) = lowerer.signature(declaration)?;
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
        let operands = node.operands();
        let Some((callee, arguments)) = operands.split_first() else { return self.refuse_node(node) };
        let named = Some(callee.stripped()).filter(|callee| callee.kind() == Kind::Name).and_then(Cursor::referenced);
        let Some(function) = named.filter(|function| function.kind() == Kind::Function) else {
            return self.refuse("a call through a function pointer");
        };
        let function = self.variant(function)?;
        let name = function.name();
        let is_own = function.definition().is_some_and(|definition| !definition.is_in_system_header());
        if !is_own && let Some(result) = self.library_call(&name, node, arguments)? {
            return Ok(result.map(Operand::plain));
        }
        let is_library = function.canonical().is_in_system_header() || name.starts_with("__builtin_");
        let is_lost = is_library && function.definition().is_none() && !self.unit.program.routines.contains_key(&name);
        if is_lost || function.definition().unwrap_or(function).is_variadic() {
            return self.refuse(format!("a call of `{name}`"));
        }
        let id = self.unit.routine(function, self.span)?;
        let callee = &self.unit.module.functions[id];
        let FunctionKind::Routine(Routine { params, result, .. }) = &callee.kind else { return self.refuse_node(node) };
        let (types, result): (Vec<_>, _) =
            (params.iter().map(|&param| callee.vars[param].ty.clone()).collect(), result.clone());
        if types.len() != arguments.len() {
            return self.refuse(format!("a call of `{name}` that does not match its parameters"));
        }
        let mut values = Vec::new();
        for (&argument, ty) in arguments.iter().zip(types) {
            let value = self.value(argument)?;
            values.push(self.convert(value, &CType::Plain(ty))?);
        }
        let result = result.map(|ty| self.declare_temporary(ty, None));
        self.emit(StmtKind::Call { function: id, arguments: values, result: result.as_ref().and_then(Expr::as_var) });
        Ok(result.map(|result| Operand::new(result, self.value_type(node.ty()).decayed())))
    }

    fn signature(&mut self, function: Cursor<'a>) -> Lowered<(Vec<VarId>, Option<Type>)> {
        let mut params = Vec::new();
        for parameter in function.parameters() {
            let ty = self.declared_type(parameter)?.decayed();
            let var = self.function.add_var(parameter.name(), ty.leaf(), self.span);
            self.bindings.insert(parameter.canonical(), Operand::new(self.function.read(var), ty));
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
        let Some(body) = definition.children().pop().filter(|body| body.kind() == Kind::Block) else {
            return Err(program.blame(self.span).into());
        };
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
