//! Procedures as device routines. How arguments are passed depends on the interface alone, so that separate files agree:
//!
//! | dummy | parameters |
//! | --- | --- |
//! | `value` scalar | its value |
//! | other scalar, explicit shape, assumed size | its address, null if it is absent |
//! | assumed shape | address, extents, and strides unless it is `contiguous` |
//! | pointer or allocatable array | address, lower bounds, extents, and strides unless it is contiguous |
//!
//! A character adds its length. An array or character result is a first dummy. An internal procedure takes last the
//! variables of its host that it uses.

use std::collections::HashMap;

use gangway_diagnostics::{Report, Severity};
use gangway_directives as directives;
use gangway_ir::{self as ir, Expr, Function, FunctionId, FunctionKind, Routine, StmtKind, VarId};

use super::value::{Part, Value};
use super::variables::is_contiguous;
use super::{Body, Role};
use crate::model::{Procedure, ProcedureId, Shape, Type, Variable};
use crate::names::{Program, ScopeId, Var};
use crate::refusals::{Result, unsupported};
use crate::syntax::{Attribute, Intent, Name};

/// What a caller needs to know of a routine.
#[derive(Clone)]
pub struct Callee {
    pub function: FunctionId,
    pub parameters: Vec<ir::Type>,
    pub result: Option<ir::Type>,
    /// What the last parameters are.
    pub imports: Vec<(Var, Part)>,
    reports: Vec<Report>,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Started,
    /// It was called before it was finished, and so without its imports.
    Reentered,
    Finished,
}

#[derive(Default)]
pub struct Parameters {
    list: Vec<VarId>,
    passed: HashMap<Var, Vec<(Part, Expr)>>,
    imports: Vec<(Var, Part)>,
    /// One that is returned by value.
    result: Option<Var>,
}

pub fn is_by_value(dummy: &Variable) -> bool {
    dummy.attributes.value && !dummy.attributes.optional && !is_returned_in_memory(dummy)
}

pub fn is_returned_in_memory(result: &Variable) -> bool {
    result.shape != Shape::Scalar || matches!(result.ty, Type::Character(_))
}

pub fn passed_parts(dummy: &Variable) -> Vec<Part> {
    let (lowers, extents) = match &dummy.shape {
        Shape::AssumedShape(lowers) => (0, lowers.len()),
        Shape::Deferred(rank) => (*rank, *rank),
        _ => (0, 0),
    };
    let strides = if is_contiguous(dummy) { 0 } else { extents };
    let length = matches!(dummy.ty, Type::Character(_)).then_some(Part::Length);
    let bounds = (0..lowers).map(Part::Lower).chain((0..extents).map(Part::Extent));
    [Part::Address].into_iter().chain(bounds).chain((0..strides).map(Part::Stride)).chain(length).collect()
}

impl<'a> Program<'a> {
    /// The `routine` directive about a procedure: its own, or one that names it in or around `caller`.
    pub(super) fn routine_directive(&mut self, id: ProcedureId, caller: ScopeId) -> Option<&'a directives::Routine> {
        let name = self.model.procedures[id].name.clone();
        let own = [self.definition(id), self.declaring_scope(id)];
        let starts = own.iter().flatten().copied().chain([caller]);
        starts.flat_map(|start| self.outward(start)).find_map(|scope| {
            let routines = self.scopes[scope].directives().map(|directive| &directive.parsed);
            routines
                .filter(|it| it.name == directives::Name::Routine || it.has_leaf(directives::Leaf::DeclareTarget))
                .map(|it| &it.routine)
                .find(|routine| {
                    routine.names.iter().any(|word| word.text == name)
                        || routine.names.is_empty() && own.contains(&Some(scope))
                })
        })
    }

    /// Lowers a procedure, once. Gives also all that is wrong with it.
    pub(super) fn routine(
        &mut self,
        id: ProcedureId,
        procedure: &Procedure,
        caller: ScopeId,
        span: ir::Span,
    ) -> Result<(Callee, Vec<Report>)> {
        if let Some(known) = self.output.routines.get_mut(&procedure.symbol) {
            if known.progress == Progress::Started {
                known.progress = Progress::Reentered;
            }
            return Ok((known.clone(), known.reports.clone()));
        }
        let definition = self.definition(id);
        let level = self.routine_directive(id, caller).and_then(|directive| directive.level);
        let unit = definition.and_then(|scope| self.scopes[scope].unit);
        let mut body =
            Body::new(self, definition.unwrap_or(caller), Role::Routine, unit.map_or(span, |unit| unit.name.span));
        body.function.name = procedure.name.clone();
        let result = body.declare_parameters(procedure)?;
        let (symbol, params) = (procedure.symbol.clone(), body.parameters.list.clone());
        let mut routine = Routine { symbol: symbol.clone(), params, result: result.clone(), level, is_defined: false };
        let declaration = Function { kind: FunctionKind::Routine(routine.clone()), ..body.function.clone() };
        let function = body.program.output.module.functions.add(declaration);
        let mut callee = Callee {
            function,
            parameters: body.parameter_types(),
            result,
            imports: Vec::new(),
            reports: Vec::new(),
            progress: Progress::Started,
        };
        body.program.output.routines.insert(symbol.clone(), callee.clone());
        if let Some(unit) = unit {
            body.routine_body(procedure, unit);
            (callee.parameters, callee.imports) = (body.parameter_types(), body.parameters.imports.clone());
            if !callee.imports.is_empty() && body.program.output.routines[&symbol].progress == Progress::Reentered {
                body.errors.push(*unsupported(
                    "a recursive internal procedure that uses its host's variables",
                    unit.name.span,
                ));
            }
            (routine.params, routine.is_defined) = (body.parameters.list.clone(), true);
            let (defined, reports) = body.finish(FunctionKind::Routine(routine));
            if reports.iter().all(|report| report.severity != Severity::Error) {
                self.output.module.functions[function] = defined;
            }
            callee.reports = reports;
        }
        callee.progress = Progress::Finished;
        self.output.routines.insert(symbol, callee.clone());
        Ok((callee.clone(), callee.reports))
    }
}

impl<'a> Body<'_, 'a> {
    /// The procedure that device code calls for `id`: its definition, after any `bind` clause.
    pub(super) fn device_procedure(&mut self, id: ProcedureId) -> Result<ProcedureId> {
        let id = match self.program.routine_directive(id, self.scope).and_then(|routine| routine.bind.as_ref()) {
            Some(directives::Bind::Name(word) | directives::Bind::Symbol(word)) => {
                let name = Name { text: word.text.to_ascii_lowercase(), span: word.span };
                let scopes = self.program.definition(id).into_iter().chain([self.scope]);
                let declared = scopes.into_iter().find_map(|scope| self.program.specific(scope, &name).ok());
                declared.unwrap_or_else(|| self.bound_external(id, &name.text))
            }
            None => id,
        };
        self.program.definition(id).map_or(Ok(id), |scope| self.program.procedure_of(scope))
    }

    /// An external procedure with the interface of `id`.
    fn bound_external(&mut self, id: ProcedureId, name: &str) -> ProcedureId {
        let procedures = &mut self.program.model.procedures;
        let symbol = if name.ends_with('_') { name.to_owned() } else { format!("{name}_") };
        procedures.add(Procedure { name: name.trim_end_matches('_').to_owned(), symbol, ..procedures[id].clone() })
    }

    pub(super) fn callee(&mut self, id: ProcedureId, procedure: &Procedure) -> Result<Callee> {
        let (callee, reports) = self.program.routine(id, procedure, self.scope, self.span)?;
        for report in reports {
            if !self.errors.contains(&report) {
                self.errors.push(report);
            }
        }
        Ok(callee)
    }

    /// Gives the type of a result that is returned by value.
    fn declare_parameters(&mut self, procedure: &Procedure) -> Result<Option<ir::Type>> {
        let in_memory = procedure.result.iter().filter(|result| is_returned_in_memory(result));
        for dummy in in_memory.chain(procedure.dummies.iter().flatten()) {
            let (var, stored) = (Var(dummy.clone()), self.program.stored_type(&dummy.ty, self.span)?);
            if is_by_value(dummy) {
                let value = Value::of(dummy.ty.clone(), self.add_parameter(&dummy.name, stored));
                self.frames[0].values.insert(var, value);
                continue;
            }
            let declare = |part| match part {
                Part::Address => (part, self.add_parameter(&dummy.name, stored.clone().pointer_to())),
                _ => (part, self.add_parameter("", ir::Type::I64)),
            };
            let parts = passed_parts(dummy).into_iter().map(declare).collect();
            self.parameters.passed.insert(var, parts);
        }
        self.parameters.result = procedure.result.clone().filter(|result| !is_returned_in_memory(result)).map(Var);
        self.parameters.result.clone().map(|result| self.program.stored_type(&result.ty, self.span)).transpose()
    }

    fn add_parameter(&mut self, name: &str, ty: ir::Type) -> Expr {
        let var = self.add_var(name, ty);
        self.parameters.list.push(var);
        self.function.read(var)
    }

    fn parameter_types(&self) -> Vec<ir::Type> {
        self.parameters.list.iter().map(|var| self.function.vars[*var].ty.clone()).collect()
    }

    fn routine_body(&mut self, procedure: &Procedure, unit: &'a crate::syntax::Unit) {
        for dummy in procedure.dummies.iter().flatten() {
            let started = self.start_dummy(&Var(dummy.clone()));
            self.recover(started);
        }
        self.statements(&unit.body);
        unit.end_label.into_iter().for_each(|label| self.place_label(label));
        if self.parameters.result.is_some() {
            let returned = self.return_statement();
            self.recover(returned);
        }
    }

    /// An `intent(out)` argument starts with its type's defaults.
    fn start_dummy(&mut self, var: &Var) -> Result<()> {
        let is_out = self.program.entry_of(var).is_some_and(|(_, entry)| entry.has(&Attribute::Intent(Intent::Out)));
        if !is_out || !matches!(var.ty, Type::Derived(_)) || var.is_indirect() {
            return Ok(());
        }
        let value = self.variable(var, &var.name)?;
        let exists = if var.attributes.optional { self.exists(Some(var), &value)? } else { Expr::bool(true) };
        let defaults = self.block_of(|body| body.apply_defaults(&value))?;
        self.emit_when(exists, defaults);
        Ok(())
    }

    pub(super) fn return_statement(&mut self) -> Result<()> {
        let result = self.parameters.result.clone();
        let value = result.map(|var| self.variable(&var, &var.name)?.scalar(self.span)).transpose()?;
        self.emit(StmtKind::Return(value.map(|value| value.expr)));
        Ok(())
    }

    /// `None` if the variable is not passed by reference.
    pub(super) fn dummy(&mut self, var: &Var) -> Result<Option<Value>> {
        let Some(passed) = self.parameters.passed.get(var).cloned() else { return Ok(None) };
        let has_own_length = self.program.entry_of(var).is_some_and(|(_, entry)| entry.explicit_length().is_some());
        let given = |part: Part| passed.iter().find(|(it, _)| *it == part && !(part == Part::Length && has_own_length));
        let value = self.described(var, |body, part, _| match given(part) {
            Some((_, parameter)) => Ok(parameter.clone()),
            None => body.specified(var, part),
        });
        value.map(Some)
    }

    /// A variable of the host, which every caller passes.
    pub(super) fn import(&mut self, var: &Var) -> Result<Value> {
        self.described(var, |body, part, ty| {
            body.parameters.imports.push((var.clone(), part));
            Ok(body.add_parameter(if part == Part::Address { &var.name } else { "" }, ty))
        })
    }
}
