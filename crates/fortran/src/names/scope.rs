//! Sorts the declarations of a scope by name, without resolving any.

use std::collections::{HashMap, HashSet};

use gangway_diagnostics::Span;
use gangway_ir::Id;

use super::{Program, mentions};
use crate::model::{ProcedureId, Symbol};
use crate::refusals::Result;
use crate::syntax::*;

/// The lifetime of the syntax tree is left out, so that an id borrows nothing.
pub type ScopeId = Id<Scope<'static>>;

#[derive(Default)]
pub struct Scope<'a> {
    pub parent: Option<ScopeId>,
    /// `None` for a construct.
    pub unit: Option<&'a Unit>,
    pub is_interface_body: bool,
    pub declarations: &'a [Declaration],
    pub entries: HashMap<&'a str, Entry<'a>>,
    /// The members of each common block. Blank common has an empty name.
    pub commons: HashMap<&'a str, Vec<&'a Name>>,
    pub(super) own_procedure: Option<ProcedureId>,
    pub(super) resolved: HashMap<String, Result<Option<Symbol>>>,
    mentioned: Option<HashSet<&'a str>>,
}

/// All that the declarations of one scope say about one name.
#[derive(Clone, Default)]
pub struct Entry<'a> {
    pub span: Span,
    pub ty: Option<&'a TypeSpec>,
    pub attributes: Vec<&'a Attribute>,
    pub shape: Option<&'a Shape>,
    pub length: Option<&'a Length>,
    pub initial: Option<&'a Initial>,
    /// The `data` statements that name it.
    pub data: Vec<&'a DataSet>,
    pub is_dummy: bool,
    pub is_result: bool,
    pub is_equivalenced: bool,
    pub is_cray_pointer: bool,
    /// Of a Cray pointee.
    pub cray_pointer: Option<&'a Name>,
    pub common: Option<&'a str>,
    /// Its body, or its interface body.
    pub unit: Option<&'a Unit>,
    pub derived: Option<&'a DerivedType>,
    pub generics: Vec<&'a Interface>,
    pub statement_function: Option<&'a StatementFunction>,
    /// The enumerators up to this one.
    pub enumerators: &'a [Entity],
    /// What an associate name stands for.
    pub selector: Option<&'a Expr>,
    pub unsupported: Option<&'static str>,
    pub unparsed: Option<&'a Unparsed>,
}

impl<'a> Entry<'a> {
    pub fn at(span: Span) -> Self {
        Self { span, ..Self::default() }
    }

    pub fn has(&self, attribute: &Attribute) -> bool {
        self.attributes.contains(&attribute)
    }

    pub fn declare(&mut self, entities: &'a Entities, entity: &'a Entity) {
        self.ty = Some(&entities.ty);
        self.attributes.extend(&entities.attributes);
        for attribute in &entities.attributes {
            if let Attribute::Dimension(shape) = attribute {
                self.shape = Some(shape);
            }
        }
        self.describe(entity);
    }

    fn describe(&mut self, entity: &'a Entity) {
        self.span = entity.name.span;
        self.shape = entity.shape.as_ref().or(self.shape);
        self.length = entity.length.as_ref().or(self.length);
        self.initial = entity.initial.as_ref().or(self.initial);
        if entity.coshape.is_some() || self.attributes.iter().any(|it| matches!(it, Attribute::Codimension(_))) {
            self.unsupported = Some("a coarray");
        }
    }
}

impl<'a> Scope<'a> {
    pub fn procedure(&self) -> Option<&'a Procedure> {
        match &self.unit?.kind {
            UnitKind::Procedure(procedure) => Some(procedure),
            _ => None,
        }
    }

    /// The name of a module, or of a submodule's ancestor.
    pub fn module_name(&self) -> Option<&'a str> {
        let unit = self.unit?;
        match &unit.kind {
            UnitKind::Module => Some(&unit.name.text),
            UnitKind::Submodule { ancestor, .. } => Some(&ancestor.text),
            _ => None,
        }
    }

    /// How gfortran's symbols spell a module or a submodule.
    pub fn symbol_prefix(&self) -> Option<String> {
        let (module, unit) = (self.module_name()?, self.unit?);
        let submodule = if unit.kind == UnitKind::Module { String::new() } else { format!(".{}", unit.name.text) };
        Some(format!("__{module}{submodule}_MOD_"))
    }

    /// Its `declare` and `routine` directives.
    pub fn directives(&self) -> impl Iterator<Item = &'a Directive> + use<'a> {
        self.declarations.iter().filter_map(|declaration| match &declaration.kind {
            DeclarationKind::Directive(directive) => Some(&**directive),
            _ => None,
        })
    }

    /// Whether the unit's own statements use the name.
    pub(super) fn mentions(&mut self, name: &str) -> bool {
        let body = self.unit.map_or(&[][..], |unit| &unit.body);
        self.mentioned.get_or_insert_with(|| mentions::names_in(body)).contains(name)
    }

    fn entry(&mut self, name: &'a Name) -> &mut Entry<'a> {
        self.entries.entry(&name.text).or_insert_with(|| Entry::at(name.span))
    }

    fn add_unit(&mut self, unit: &'a Unit) {
        self.unit = Some(unit);
        if let Some(procedure) = self.procedure() {
            procedure.dummies.iter().for_each(|dummy| self.entry(dummy).is_dummy = true);
            if procedure.is_function {
                let result = self.entry(procedure.result.as_ref().unwrap_or(&unit.name));
                (result.is_result, result.ty) = (true, procedure.result_type.as_ref());
            }
        }
        self.add_declarations(&unit.declarations);
        unit.contains.iter().for_each(|inner| self.entry(&inner.name).unit = Some(inner));
        // The body of a separate procedure is found by its symbol. Its name means the interface.
        for inner in unit.contains.iter().filter(|inner| inner.kind == UnitKind::SeparateProcedure) {
            self.entries.remove(inner.name.text.as_str());
        }
    }

    fn add_declarations(&mut self, declarations: &'a [Declaration]) {
        self.declarations = declarations;
        declarations.iter().for_each(|declaration| self.add(&declaration.kind));
    }

    fn add(&mut self, declaration: &'a DeclarationKind) {
        match declaration {
            DeclarationKind::Entities(entities) => {
                entities.entities.iter().for_each(|entity| self.entry(&entity.name).declare(entities, entity));
            }
            // These two may name a variable of a module or of the host.
            DeclarationKind::Attribute(Attribute::Volatile | Attribute::Asynchronous, _) => {}
            DeclarationKind::Attribute(attribute, entities) => {
                for entity in entities {
                    let entry = self.entry(&entity.name);
                    entry.attributes.push(attribute);
                    entry.describe(entity);
                }
            }
            DeclarationKind::DerivedType(derived) => self.entry(&derived.name).derived = Some(derived),
            DeclarationKind::Interface(interface) => {
                interface.bodies.iter().for_each(|body| self.entry(&body.name).unit = Some(body));
                interface.generic.iter().for_each(|name| self.entry(name).generics.push(interface));
            }
            DeclarationKind::Enum(enumerators) => {
                for (index, enumerator) in enumerators.iter().enumerate() {
                    self.entry(&enumerator.name).enumerators = &enumerators[..=index];
                }
            }
            DeclarationKind::Common(blocks) => blocks.iter().for_each(|block| self.add_common(block)),
            DeclarationKind::Equivalence(sets) => {
                for object in sets.iter().flatten() {
                    self.root_entry(object).into_iter().for_each(|entry| entry.is_equivalenced = true);
                }
            }
            DeclarationKind::Data(sets) => {
                for (set, object) in sets.iter().flat_map(|set| set.objects.iter().map(move |object| (set, object))) {
                    self.root_entry(object).into_iter().for_each(|entry| entry.data.push(set));
                }
            }
            DeclarationKind::Namelist(groups) => {
                groups.iter().for_each(|(name, _)| self.entry(name).unsupported = Some("a namelist group"));
            }
            DeclarationKind::CrayPointers(pairs) => {
                for (address, pointee) in pairs {
                    self.entry(address).is_cray_pointer = true;
                    self.entry(&pointee.name).describe(pointee);
                    self.entry(&pointee.name).cray_pointer = Some(address);
                }
            }
            DeclarationKind::StatementFunction(function) => {
                self.entry(&function.name).statement_function = Some(function);
            }
            DeclarationKind::Unparsed(unparsed) => {
                for word in &unparsed.words {
                    self.entries.entry(word).or_insert_with(|| Entry::at(unparsed.span)).unparsed = Some(unparsed);
                }
            }
            DeclarationKind::Entry(_, procedure) => {
                procedure.dummies.iter().for_each(|dummy| self.entry(dummy).is_dummy = true);
            }
            DeclarationKind::Use(_)
            | DeclarationKind::Import(_)
            | DeclarationKind::ImplicitNone
            | DeclarationKind::Implicit(_)
            | DeclarationKind::Access(..)
            | DeclarationKind::Directive(_) => {}
        }
    }

    fn add_common(&mut self, block: &'a CommonBlock) {
        let name = block.name.as_ref().map_or("", |name| &name.text);
        for member in &block.members {
            self.commons.entry(name).or_default().push(&member.name);
            let entry = self.entry(&member.name);
            entry.common = Some(name);
            entry.describe(member);
        }
    }

    fn root_entry(&mut self, object: &'a Expr) -> Option<&mut Entry<'a>> {
        let root = mentions::root_name(object)?;
        Some(self.entries.entry(root).or_insert_with(|| Entry::at(object.span)))
    }
}

impl<'a> Program<'a> {
    /// The scope of a unit that `parent` holds, or of a unit of the file.
    pub fn unit_scope(&mut self, unit: &'a Unit, parent: Option<ScopeId>) -> ScopeId {
        if let Some(known) = self.unit_scopes.get(&std::ptr::from_ref(unit)) {
            return *known;
        }
        let is_contained = |host: &Unit| host.contains.iter().any(|inner| std::ptr::eq(inner, unit));
        let is_interface_body = parent.is_some_and(|parent| !self.scopes[parent].unit.is_some_and(is_contained));
        let parent = parent.or_else(|| self.submodule_host(unit));
        let mut scope = Scope { parent, is_interface_body, ..Scope::default() };
        scope.add_unit(unit);
        let id = self.scopes.add(scope);
        self.unit_scopes.insert(unit, id);
        if unit.kind == UnitKind::SeparateProcedure {
            self.adopt_interface(id, unit);
        }
        id
    }

    pub fn block_scope(&mut self, declarations: &'a [Declaration], parent: ScopeId) -> ScopeId {
        let mut scope = Scope { parent: Some(parent), ..Scope::default() };
        scope.add_declarations(declarations);
        self.scopes.add(scope)
    }

    /// The scope of a `forall` or `do concurrent`, which may declare its indices.
    pub fn index_scope(&mut self, header: &'a Concurrent, parent: ScopeId) -> ScopeId {
        let Some(ty) = &header.ty else { return parent };
        let entry = |Counter { variable, .. }: &'a Counter| {
            (variable.text.as_str(), Entry { ty: Some(ty), ..Entry::at(variable.span) })
        };
        self.scopes.add(Scope {
            parent: Some(parent),
            entries: header.counters.iter().map(entry).collect(),
            ..Scope::default()
        })
    }

    /// The scope of an `associate` construct, or with a type, of one block of `select type`.
    pub fn associate_scope(
        &mut self,
        names: impl IntoIterator<Item = (&'a str, &'a Expr)>,
        ty: Option<&'a TypeSpec>,
        parent: ScopeId,
    ) -> ScopeId {
        let entry = |selector: &'a Expr| Entry { selector: Some(selector), ty, ..Entry::at(selector.span) };
        let entries = names.into_iter().map(|(name, selector)| (name, entry(selector))).collect();
        self.scopes.add(Scope { parent: Some(parent), entries, ..Scope::default() })
    }
}

/// The scopes of a file, by id.
#[derive(Default)]
pub struct Scopes<'a>(Vec<Scope<'a>>);

impl<'a> Scopes<'a> {
    pub fn ids(&self) -> impl Iterator<Item = ScopeId> + use<'a> {
        (0..self.0.len()).map(Id::from_index)
    }

    fn add(&mut self, scope: Scope<'a>) -> ScopeId {
        self.0.push(scope);
        Id::from_index(self.0.len() - 1)
    }
}

impl<'a> std::ops::Index<ScopeId> for Scopes<'a> {
    type Output = Scope<'a>;
    fn index(&self, id: ScopeId) -> &Scope<'a> {
        &self.0[id.index()]
    }
}

impl std::ops::IndexMut<ScopeId> for Scopes<'_> {
    fn index_mut(&mut self, id: ScopeId) -> &mut Self::Output {
        &mut self.0[id.index()]
    }
}
