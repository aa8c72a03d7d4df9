//! Copies functions into a new module, with all that they refer to, and gives everything its new id.

use std::collections::HashMap;
use std::ptr;

use gangway_diagnostics::{Diagnostic, Diagnostics, Report};
use gangway_ir::*;

use crate::{Library, as_routine, records};

/// A call in device code must pass what the routine's definition in another file takes. On the host such a mistake
/// goes unnoticed, and gives wrong numbers.
struct CallDiffersFromDefinition {
    name: String,
    call: Span,
    definition: Span,
    difference: String,
}

impl Diagnostic for CallDiffersFromDefinition {
    const CODE: &'static str = "call-differs-from-definition";
    fn report(&self) -> Report {
        Report::error(
            self.call,
            format!("this call of `{}` does not match its definition: {}", self.name, self.difference),
        )
        .label(self.definition, "defined here")
        .help("declare it in a module or a header that both files use, and rebuild both")
    }
}

/// Tells one module from another.
type Origin = *const Module;

pub struct Importer<'a, 'l> {
    home: &'a Module,
    library: &'l Library<'a>,
    target: Module,
    functions: HashMap<(Origin, FunctionId), FunctionId>,
    records: HashMap<(Origin, RecordId), RecordId>,
    globals: HashMap<(Origin, GlobalId), GlobalId>,
    /// Functions of the target whose bodies still have the ids of that module.
    pending: Vec<(&'a Module, FunctionId)>,
}

impl<'a, 'l> Importer<'a, 'l> {
    pub fn new(home: &'a Module, library: &'l Library<'a>) -> Self {
        let target = Module { sources: home.sources.clone(), notation: home.notation, ..Module::default() };
        let (functions, records, globals) = Default::default();
        Self { home, library, target, functions, records, globals, pending: vec![] }
    }

    pub fn import(mut self, roots: impl Iterator<Item = FunctionId>, diagnostics: &mut Diagnostics) -> Module {
        for root in roots {
            self.function(self.home, root);
        }
        while let Some((from, id)) = self.pending.pop() {
            let mut body = std::mem::take(&mut self.target.functions[id].body);
            walk_stmts_mut(&mut body, &mut |stmt| {
                self.stmt(from, stmt);
                if let Err(mistake) = self.fit_call(id, stmt) {
                    diagnostics.emit(mistake);
                }
            });
            self.target.functions[id].body = body;
        }
        self.target
    }

    /// Copies the function, or its definition if it has one elsewhere. Its body is renumbered later.
    fn function(&mut self, from: &'a Module, id: FunctionId) -> FunctionId {
        let (from, id) = self.definition(&from.functions[id]).unwrap_or((from, id));
        if let Some(&known) = self.functions.get(&(ptr::from_ref(from), id)) {
            return known;
        }
        let mut function = from.functions[id].clone();
        self.span(from, &mut function.span);
        for var in function.vars.ids() {
            self.ty(from, &mut function.vars[var].ty);
            self.span(from, &mut function.vars[var].span);
        }
        match &mut function.kind {
            FunctionKind::Routine(routine) => routine.result.iter_mut().for_each(|ty| self.ty(from, ty)),
            FunctionKind::Launcher { captures, .. } => {
                for capture in captures {
                    if let Passing::Array(Some(section)) = &mut capture.passing {
                        section.for_each_expr_mut(&mut |expr| self.expr(from, expr));
                    }
                }
            }
            FunctionKind::Startup | FunctionKind::Kernel(_) => {}
        }
        let new = self.target.functions.add(function);
        self.functions.insert((from, id), new);
        self.pending.push((from, new));
        new
    }

    fn definition(&self, declared: &Function) -> Option<(&'a Module, FunctionId)> {
        let symbol = &as_routine(declared).filter(|routine| !routine.is_defined)?.symbol;
        let module = (self.library)(symbol)?;
        let defines = |function| as_routine(function).is_some_and(|it| it.is_defined && it.symbol == *symbol);
        module.functions.iter().find(|(_, function)| defines(function)).map(|(id, _)| (module, id))
    }

    /// The caller's view of a pointer may differ from the callee's, as with `void *` or a Fortran call with no interface.
    fn fit_call(&self, caller: FunctionId, stmt: &mut Stmt) -> Result<(), CallDiffersFromDefinition> {
        let StmtKind::Call { function, arguments, result } = &mut stmt.kind else { return Ok(()) };
        let callee = &self.target.functions[*function];
        let Some(routine) = as_routine(callee) else { return Ok(()) };
        let differs = |difference| {
            let name = callee.name.clone();
            Err(CallDiffersFromDefinition { name, call: stmt.span, definition: callee.span, difference })
        };
        if arguments.len() != routine.params.len() {
            return differs(format!("it passes {} values, and that takes {}", arguments.len(), routine.params.len()));
        }
        for (argument, &param) in arguments.iter_mut().zip(&routine.params) {
            let Var { name, ty, .. } = &callee.vars[param];
            if argument.ty != *ty && argument.ty.is_pointer() && ty.is_pointer() {
                *argument = argument.clone().cast(ty.clone());
            } else if argument.ty != *ty {
                return differs(format!("the argument `{name}` has another type"));
            }
        }
        match result.map(|var| &self.target.functions[caller].vars[var].ty) {
            Some(expected) if Some(expected) != routine.result.as_ref() => {
                differs("the result has another type".into())
            }
            _ => Ok(()),
        }
    }

    fn stmt(&mut self, from: &'a Module, stmt: &mut Stmt) {
        stmt.for_each_expr_mut(&mut |expr| self.expr(from, expr));
        self.span(from, &mut stmt.span);
        // The other statements with spans of their own stand in launchers, whose files keep their ids.
        match &mut stmt.kind {
            StmtKind::Call { function, .. } => *function = self.function(from, *function),
            StmtKind::Loop(counted) => {
                if let LoopMode::Directive(directive) = &mut counted.mode {
                    self.span(from, &mut directive.span);
                    directive.reductions.iter_mut().for_each(|reduction| self.span(from, &mut reduction.span));
                }
            }
            _ => {}
        }
    }

    fn expr(&mut self, from: &Module, expr: &mut Expr) {
        expr.for_each_operand_mut(&mut |operand| self.expr(from, operand));
        self.ty(from, &mut expr.ty);
        match &mut expr.kind {
            ExprKind::Global(global) => *global = self.global(from, *global),
            ExprKind::Access(access) => self.span(from, &mut access.span),
            _ => {}
        }
    }

    fn global(&mut self, from: &Module, id: GlobalId) -> GlobalId {
        if let Some(&known) = self.globals.get(&(ptr::from_ref(from), id)) {
            return known;
        }
        let mut global = from.globals[id].clone();
        self.ty(from, &mut global.ty);
        if let GlobalStorage::Constant(values) = &mut global.storage {
            values.iter_mut().for_each(|value| self.expr(from, value));
        }
        // Two ids for one variable would let an analysis think that they cannot overlap.
        let is_same = |known: &Global| (&known.storage, &known.ty) == (&global.storage, &global.ty);
        let known = self.target.globals.iter().find(|(_, known)| is_same(known)).map(|(id, _)| id);
        let new = known.unwrap_or_else(|| self.target.globals.add(global));
        self.globals.insert((from, id), new);
        new
    }

    fn ty(&mut self, from: &Module, ty: &mut Type) {
        match ty {
            Type::Pointer(pointee) => self.ty(from, pointee),
            Type::Record(record) => *record = self.record(from, *record),
            _ => {}
        }
    }

    fn record(&mut self, from: &Module, id: RecordId) -> RecordId {
        if let Some(&known) = self.records.get(&(ptr::from_ref(from), id)) {
            return known;
        }
        if let Some(same) = records::find_same(&self.target.records, &from.records, id) {
            self.records.insert((from, id), same);
            return same;
        }
        // No record has this alignment, so that none is taken for this one before its members are renumbered.
        let mut record = from.records[id].clone();
        let new = self.target.records.add(Record { alignment: 0, ..record.clone() });
        self.records.insert((from, id), new);
        record.fields.iter_mut().for_each(|field| self.ty(from, &mut field.ty));
        self.target.records[new] = record;
        new
    }

    fn span(&mut self, from: &Module, span: &mut Span) {
        if !ptr::eq(from, self.home) {
            span.file = self.target.sources.intern(from.sources.path(span.file));
        }
    }
}
