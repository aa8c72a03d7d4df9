//! Procedures: their interfaces, their linker symbols, and where their bodies are.

use std::rc::Rc;

use super::intrinsic_modules::scalar;
use super::{Entry, Program, ScopeId};
use crate::model::{Procedure, ProcedureId, Storage, Symbol, Type, Variable};
use crate::refusals::{Result, invalid};
use crate::syntax::{Attribute, Name, Prefix, TypeKind, Unit, UnitKind};

impl<'a> Program<'a> {
    /// `None` if the entry is not known to be a procedure.
    pub(super) fn resolve_procedure(
        &mut self,
        scope: ScopeId,
        name: &str,
        entry: &Entry<'a>,
    ) -> Result<Option<Symbol>> {
        let spec = entry.ty.map(|ty| &ty.kind);
        let is_procedure = matches!(spec, Some(TypeKind::Procedure(_) | TypeKind::ProcedureReturning(_)));
        let is_external = is_procedure || entry.has(&Attribute::External);
        Ok(Some(match (entry.unit, spec) {
            _ if entry.has(&Attribute::Intrinsic) => Symbol::Intrinsic(name.to_owned()),
            (None, _) if !is_external => return Ok(None),
            _ if entry.is_dummy || entry.has(&Attribute::Pointer) => {
                Symbol::Unsupported("a procedure argument or pointer".to_owned())
            }
            (Some(unit), _) => {
                let inner = self.unit_scope(unit, Some(scope));
                Symbol::Procedure(self.procedure_of(inner)?)
            }
            (None, Some(TypeKind::Procedure(Some(interface)))) => {
                let interface = self.specific(scope, interface)?;
                let (name, symbol) = (name.to_owned(), format!("{name}_"));
                let procedure = Procedure { name, symbol, ..self.model.procedures[interface].clone() };
                Symbol::Procedure(self.model.procedures.add(procedure))
            }
            (None, spec) => {
                let ty = match spec {
                    Some(TypeKind::ProcedureReturning(ty)) => Some(self.resolve_type(scope, ty)?),
                    Some(TypeKind::Procedure(_)) => None,
                    _ => self.type_of_name(scope, name, entry).ok(),
                };
                Symbol::Procedure(self.external(name, ty))
            }
        }))
    }

    /// A procedure with an implicit interface.
    pub fn external(&mut self, name: &str, result: Option<Type>) -> ProcedureId {
        self.model.procedures.add(Procedure {
            name: name.to_owned(),
            symbol: format!("{name}_"),
            dummies: None,
            result: result.map(|ty| Rc::new(scalar(name, ty, Storage::Local))),
            is_elemental: false,
        })
    }

    /// A specific that cannot be resolved is left out, so that it does not spoil calls of the others.
    pub(super) fn resolve_generic(&mut self, scope: ScopeId, name: &str, entry: &Entry<'a>) -> Result<Symbol> {
        let ty = entry.derived.map(|derived| self.resolve_derived_type(scope, derived));
        let so_far = Symbol::Generic { specifics: Vec::new(), ty };
        self.scopes[scope].resolved.insert(name.to_owned(), Ok(Some(so_far)));
        let names = entry.generics.iter().flat_map(|it| it.bodies.iter().map(|body| &body.name).chain(&it.procedures));
        Ok(Symbol::Generic { specifics: names.filter_map(|name| self.specific(scope, name).ok()).collect(), ty })
    }

    /// The procedure `name`, even if a generic has that name too.
    pub fn specific(&mut self, scope: ScopeId, name: &Name) -> Result<ProcedureId> {
        if let Some(unit) = self.scopes[scope].entries.get(name.text.as_str()).and_then(|entry| entry.unit) {
            let inner = self.unit_scope(unit, Some(scope));
            return self.procedure_of(inner);
        }
        match self.lookup(scope, &name.text, name.span)? {
            Some(Symbol::Procedure(id)) => Some(id),
            Some(Symbol::Generic { specifics, .. }) => {
                specifics.into_iter().find(|id| self.model.procedures[*id].name == name.text)
            }
            _ => None,
        }
        .ok_or_else(|| invalid(format!("`{}` is not a procedure", name.text), name.span))
    }

    /// The procedure whose body or interface body this scope is.
    pub fn procedure_of(&mut self, scope: ScopeId) -> Result<ProcedureId> {
        if let Some(known) = self.scopes[scope].own_procedure {
            return Ok(known);
        }
        let (Some(unit), Some(header)) = (self.scopes[scope].unit, self.scopes[scope].procedure()) else {
            let span = self.scopes[scope].unit.map(|unit| unit.name.span).unwrap_or_default();
            return Err(invalid("this procedure has no interface", span));
        };
        let dummies = header.dummies.iter().map(|dummy| self.dummy(scope, dummy)).collect();
        let result = header.result.as_ref().unwrap_or(&unit.name);
        let result = header.is_function.then(|| self.variable(scope, &result.text, result.span)).transpose()?;
        let procedure = Procedure {
            name: unit.name.text.clone(),
            symbol: self.linker_symbol(scope, unit)?,
            dummies: Some(dummies),
            result: result.map(|var| var.0),
            is_elemental: header.prefixes.contains(&Prefix::Elemental),
        };
        Ok(self.define(scope, procedure))
    }

    fn define(&mut self, scope: ScopeId, procedure: Procedure) -> ProcedureId {
        let id = self.model.procedures.add(procedure);
        self.scopes[scope].own_procedure = Some(id);
        self.procedure_scopes.insert(id, scope);
        id
    }

    fn dummy(&mut self, scope: ScopeId, name: &Name) -> Rc<Variable> {
        self.variable(scope, &name.text, name.span).map(|var| var.0).unwrap_or_else(|report| {
            let ty = Type::Unsupported(format!("an argument that cannot be passed ({})", report.message));
            Rc::new(scalar(&name.text, ty, Storage::Dummy))
        })
    }

    fn linker_symbol(&mut self, scope: ScopeId, unit: &'a Unit) -> Result<String> {
        let name = &unit.name.text;
        let header = self.scopes[scope].procedure();
        if let Some(bind) = header.and_then(|header| header.bind.as_ref()) {
            return self.bound_name(scope, name, bind);
        }
        let is_separate = header.is_some_and(|header| header.prefixes.contains(&Prefix::Module));
        let host = self.scopes[scope].parent.filter(|_| is_separate || !self.scopes[scope].is_interface_body);
        Ok(match host.map(|host| self.scopes[host].module_name().zip(self.scopes[host].symbol_prefix())) {
            None => format!("{name}_"),
            Some(Some((module, _))) if is_separate => format!("__{module}_MOD_{name}"),
            Some(Some((_, prefix))) => prefix + name,
            // An internal procedure has no symbol that another file could know.
            Some(None) => format!("{name}_{}_{}", self.unit, scope.index()),
        })
    }

    /// Gives `module procedure name` the arguments of its interface.
    pub(super) fn adopt_interface(&mut self, scope: ScopeId, unit: &'a Unit) {
        let host = self.scopes[scope].parent.unwrap_or(scope);
        let Ok(interface) = self.specific(host, &unit.name) else { return };
        if let Some(declaring) = self.procedure_scopes.get(&interface) {
            let entries = self.scopes[*declaring].entries.clone();
            self.scopes[scope].entries.extend(entries.into_iter().filter(|(_, it)| it.is_dummy || it.is_result));
        }
        let mut procedure = self.model.procedures[interface].clone();
        for variable in procedure.dummies.iter_mut().flatten().chain(&mut procedure.result) {
            *variable = self.settle(scope, (**variable).clone()).0;
            self.scopes[scope].resolved.insert(variable.name.clone(), Ok(Some(Symbol::Variable(variable.clone()))));
        }
        self.define(scope, procedure);
    }

    /// The scope of the procedure's body or interface body, if one is in this file.
    pub fn declaring_scope(&self, id: ProcedureId) -> Option<ScopeId> {
        self.procedure_scopes.get(&id).copied()
    }

    /// The scope of the procedure's body, if that is in this file.
    pub fn definition(&mut self, id: ProcedureId) -> Option<ScopeId> {
        if let Some(scope) = self.declaring_scope(id).filter(|scope| !self.scopes[*scope].is_interface_body) {
            return Some(scope);
        }
        let Procedure { name, symbol, .. } = self.model.procedures[id].clone();
        let mut candidates = Vec::new();
        for unit in &self.file.units {
            let outer = self.unit_scope(unit, None);
            match unit.kind {
                UnitKind::Procedure(_) => candidates.push((unit, None)),
                _ => candidates.extend(unit.contains.iter().map(|inner| (inner, Some(outer)))),
            }
        }
        candidates.into_iter().filter(|(unit, _)| unit.name.text == name).find_map(|(unit, host)| {
            let scope = self.unit_scope(unit, host);
            let defined = self.procedure_of(scope).ok()?;
            (self.model.procedures[defined].symbol == symbol).then_some(scope)
        })
    }
}
