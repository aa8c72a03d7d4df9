//! Name resolution. It is lazy: a declaration is looked at only when device code needs it, so the rest of a file may
//! hold anything that gfortran accepts.

mod aliases;
mod derived;
mod intrinsic_modules;
mod liveness;
mod mentions;
mod modules;
mod procedures;
mod scope;
mod variables;

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::path::PathBuf;
use std::rc::Rc;

use gangway_diagnostics::Span;

pub use liveness::Fate;
pub use mentions::{names_in, pointers_aimed_first, root_name};
pub use scope::{Entry, ScopeId, Scopes};

use crate::lower::Output;
use crate::model::{Exports, Model, ProcedureId, Symbol, TypeId, Variable};
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{DerivedType, SourceFile, Unit};
use crate::{DefaultKinds, Request};

/// One source file, with what has been resolved and lowered so far. Resolution and lowering call each other, since
/// kinds and bounds are expressions.
pub struct Program<'a> {
    pub file: &'a SourceFile,
    pub kinds: DefaultKinds,
    pub unit: &'a str,
    pub deep_copy: bool,
    pub stdpar: bool,
    pub model: Model,
    pub scopes: Scopes<'a>,
    pub output: Output,
    module_paths: Vec<PathBuf>,
    /// By file name. The error is why it could not be read.
    module_files: HashMap<String, std::result::Result<Rc<Exports>, String>>,
    /// The variables of `.mod` files, by module and name, since several files may describe one.
    module_variables: HashMap<(String, String), Rc<Variable>>,
    unit_scopes: HashMap<*const Unit, ScopeId>,
    homes: HashMap<Var, ScopeId>,
    /// The procedures that have a body or an interface in this file.
    procedure_scopes: HashMap<ProcedureId, ScopeId>,
    /// The types of this file. Their bindings are resolved when they are called.
    type_definitions: HashMap<TypeId, (ScopeId, &'a DerivedType)>,
}

/// A variable, compared by identity.
#[derive(Clone, Debug)]
pub struct Var(pub Rc<Variable>);

impl Deref for Var {
    type Target = Variable;
    fn deref(&self) -> &Variable {
        &self.0
    }
}

impl PartialEq for Var {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Var {}

impl Hash for Var {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Rc::as_ptr(&self.0).hash(state);
    }
}

impl<'a> Program<'a> {
    pub fn new(file: &'a SourceFile, request: &Request<'a>, output: Output) -> Self {
        let nearby = [PathBuf::new()].into_iter().chain(request.path.parent().map(PathBuf::from));
        Self {
            file,
            kinds: request.kinds,
            unit: request.unit,
            deep_copy: request.deep_copy,
            stdpar: request.stdpar,
            model: Model::default(),
            scopes: Scopes::default(),
            output,
            module_paths: nearby.chain(request.search_paths.iter().cloned()).collect(),
            module_files: HashMap::new(),
            module_variables: HashMap::new(),
            unit_scopes: HashMap::new(),
            homes: HashMap::new(),
            procedure_scopes: HashMap::new(),
            type_definitions: HashMap::new(),
        }
    }

    /// What `name` means in `scope`. `None` if nothing declares it.
    pub fn lookup(&mut self, scope: ScopeId, name: &str, span: Span) -> Result<Option<Symbol>> {
        let own = self.lookup_own(scope, name, span)?;
        match (own, self.scopes[scope].parent) {
            (None, Some(parent)) => self.lookup(parent, name, span),
            (Some(generic @ Symbol::Generic { .. }), Some(parent)) => {
                Ok(Some(merge(generic, self.lookup(parent, name, span).unwrap_or_default())))
            }
            (own, _) => Ok(own),
        }
    }

    /// Without the host's names.
    fn lookup_own(&mut self, scope: ScopeId, name: &str, span: Span) -> Result<Option<Symbol>> {
        if let Some(known) = self.scopes[scope].resolved.get(name) {
            return known.clone();
        }
        let circular = invalid(format!("the declaration of `{name}` depends on itself"), span);
        self.scopes[scope].resolved.insert(name.to_owned(), Err(circular));
        let found = match self.scopes[scope].entries.get(name).cloned() {
            Some(entry) => self.resolve(scope, name, &entry).map(|symbol| match symbol {
                Symbol::Generic { .. } => Some(merge(symbol, self.lookup_used(scope, name).unwrap_or_default())),
                _ => Some(symbol),
            }),
            None => self.lookup_used(scope, name),
        };
        self.scopes[scope].resolved.insert(name.to_owned(), found.clone());
        found
    }

    fn resolve(&mut self, scope: ScopeId, name: &str, entry: &Entry<'a>) -> Result<Symbol> {
        if let Some(unparsed) = entry.unparsed.filter(|_| entry.ty.is_none() && entry.unit.is_none()) {
            return Err(unsupported(format!("this declaration ({})", unparsed.problem), unparsed.span));
        }
        if let Some(what) = entry.unsupported {
            return Ok(Symbol::Unsupported(what.to_owned()));
        }
        if !entry.generics.is_empty() {
            return self.resolve_generic(scope, name, entry);
        }
        if let Some(derived) = entry.derived {
            return Ok(Symbol::Type(self.resolve_derived_type(scope, derived)));
        }
        match self.resolve_procedure(scope, name, entry)? {
            Some(procedure) => Ok(procedure),
            None => self.resolve_variable(scope, name, entry).map(|var| Symbol::Variable(var.0)),
        }
    }

    /// The variable `name`, which is declared implicitly if need be.
    pub fn variable(&mut self, scope: ScopeId, name: &str, span: Span) -> Result<Var> {
        match self.lookup(scope, name, span)? {
            Some(Symbol::Variable(variable)) => Ok(Var(variable)),
            Some(Symbol::Unsupported(what)) => Err(unsupported(format!("`{name}`, {what},"), span)),
            Some(_) => Err(invalid(format!("`{name}` is not a variable"), span)),
            None => {
                let owner = self.implicit_owner(scope, name);
                let var = self.resolve_variable(owner, name, &Entry::at(span))?;
                self.scopes[owner].resolved.insert(name.to_owned(), Ok(Some(Symbol::Variable(var.0.clone()))));
                Ok(var)
            }
        }
    }

    /// An undeclared name belongs to the host if the host uses it too.
    fn implicit_owner(&mut self, scope: ScopeId, name: &str) -> ScopeId {
        let own = self.unit_around(scope);
        let host = self.scopes[own].parent;
        host.filter(|host| self.scopes[*host].mentions(name)).unwrap_or(own)
    }

    /// The scope of the innermost program unit or procedure.
    pub fn unit_around(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope).find(|id| self.scopes[*id].unit.is_some()).unwrap_or(scope)
    }

    /// `scope`, and then its hosts.
    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |id| self.scopes[*id].parent)
    }

    /// The scope that declares the variable, if that is in this file.
    pub fn home(&self, var: &Var) -> Option<ScopeId> {
        self.homes.get(var).copied()
    }

    /// The declarations of the variable, if they are in this file.
    pub fn entry_of(&self, var: &Var) -> Option<(ScopeId, Entry<'a>)> {
        let home = self.home(var)?;
        Some((home, self.scopes[home].entries.get(var.name.as_str())?.clone()))
    }
}

/// Generic interfaces of one name add up. Otherwise the first meaning hides the second.
fn merge(first: Symbol, second: Option<Symbol>) -> Symbol {
    match (first, second) {
        (Symbol::Generic { mut specifics, ty }, Some(Symbol::Generic { specifics: more, ty: other })) => {
            specifics.extend(more);
            Symbol::Generic { specifics, ty: ty.or(other) }
        }
        (Symbol::Generic { specifics, ty }, Some(Symbol::Type(other))) => {
            Symbol::Generic { specifics, ty: ty.or(Some(other)) }
        }
        (first, _) => first,
    }
}
