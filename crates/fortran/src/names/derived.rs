//! Derived types, their components and their bindings.

use super::intrinsic_modules::scalar;
use super::{Entry, Program, ScopeId};
use crate::lower::Body;
use crate::model::{Binding, BindingTarget, DerivedType, ProcedureId, Storage, Symbol, Type, TypeId, Variable};
use crate::refusals::{Result, Undeclared};
use crate::syntax::{self, Attribute, Initial, Length, Name, TypeKind};

impl<'a> Program<'a> {
    pub(super) fn named_type(&mut self, scope: ScopeId, name: &Name) -> Result<Type> {
        // A generic of the same name is not resolved here, since its procedures may return this very type.
        let declares = |id: ScopeId| Some((id, self.scopes[id].entries.get(name.text.as_str())?.derived?));
        let own = self.outward(scope).find_map(declares);
        if let Some((owner, derived)) = own {
            return Ok(Type::Derived(self.resolve_derived_type(owner, derived)));
        }
        match self.lookup(scope, &name.text, name.span)? {
            Some(Symbol::Type(id) | Symbol::Generic { ty: Some(id), .. }) => Ok(Type::Derived(id)),
            Some(_) => Ok(Type::Unsupported(format!("`type({})`", name.text))),
            None => Err(Undeclared { name: &name.text, span: name.span }.into()),
        }
    }

    /// A component that cannot be resolved gets an unsupported type, and is an error only where it matters.
    pub(super) fn resolve_derived_type(&mut self, scope: ScopeId, derived: &'a syntax::DerivedType) -> TypeId {
        let owner = self.scopes[scope].module_name().map_or_else(|| format!("{scope:?}"), str::to_owned);
        let (id, is_new) = self.model.intern_type(&owner, &derived.name.text);
        if is_new {
            let parent = derived.attributes.iter().find_map(|attribute| match attribute {
                Attribute::Extends(parent) => Some((parent, self.named_type(scope, parent))),
                _ => None,
            });
            let is_extension = parent.is_some();
            let parent = parent.map(|(name, ty)| scalar(&name.text, or_unsupported(ty), Storage::Local));
            let components = parent.into_iter().chain(self.components(scope, derived)).collect();
            let name = derived.name.text.clone();
            self.model.types[id] = DerivedType { name, components, is_extension, bindings: Vec::new() };
            self.type_definitions.insert(id, (scope, derived));
        }
        id
    }

    fn components(&mut self, scope: ScopeId, derived: &'a syntax::DerivedType) -> Vec<Variable> {
        let (mut components, mut hidden) = (Vec::new(), Vec::new());
        if !derived.unparsed.is_empty() || !derived.parameters.is_empty() {
            let ty = Type::Unsupported("a type with parameters, or a component that was not understood".to_owned());
            components.push(scalar(&derived.name.text, ty, Storage::Local));
        }
        for (entities, entity) in derived.components.iter().flat_map(|all| all.entities.iter().map(move |it| (all, it)))
        {
            let mut entry = Entry::default();
            entry.declare(entities, entity);
            let name = &entity.name.text;
            components.push(match self.typed_entity(scope, name, &entry) {
                Ok(component) => self.with_default(scope, component, entry.initial),
                Err(report) => scalar(name, or_unsupported(Err(report)), Storage::Local),
            });
            // gfortran keeps deferred lengths after the other components.
            let length =
                if let TypeKind::Character { length, .. } = &entities.ty.kind { length.as_ref() } else { None };
            if entry.length.or(length) == Some(&Length::Deferred) {
                hidden.push(scalar(&format!("_{name}_length"), Type::Integer(8), Storage::Local));
            }
        }
        components.extend(hidden);
        components
    }

    fn with_default(&mut self, scope: ScopeId, mut component: Variable, initial: Option<&'a Initial>) -> Variable {
        if let Some(Initial::Value(value)) = initial
            && Body::scratch(self, scope).initialize(&mut component, value).is_err()
        {
            // It has a default, but not one that is known.
            component.values = Some(Vec::new());
        }
        component
    }

    /// The type that this one extends.
    pub fn parent_type(&self, id: TypeId) -> Option<TypeId> {
        let derived = &self.model.types[id];
        match derived.components.first()?.ty {
            Type::Derived(parent) if derived.is_extension => Some(parent),
            _ => None,
        }
    }

    /// `id`, and then the types that it extends.
    pub fn lineage(&self, id: TypeId) -> impl Iterator<Item = TypeId> {
        std::iter::successors(Some(id), |id| self.parent_type(*id)).take(self.model.types.len())
    }

    /// The binding `name` of a type, which may be inherited. Generic bindings add up.
    pub fn binding(&mut self, id: TypeId, name: &str) -> Result<Option<BindingTarget>> {
        let mut generic = Vec::new();
        for ancestor in self.lineage(id).collect::<Vec<_>>() {
            for target in self.own_bindings(ancestor, name)? {
                match target {
                    BindingTarget::Generic(names) => generic.extend(names),
                    specific => return Ok(Some(specific)),
                }
            }
        }
        Ok((!generic.is_empty()).then_some(BindingTarget::Generic(generic)))
    }

    fn own_bindings(&mut self, id: TypeId, name: &str) -> Result<Vec<BindingTarget>> {
        let Some(&(scope, derived)) = self.type_definitions.get(&id) else {
            let named = self.model.types[id].bindings.iter().filter(|binding| binding.name == name);
            return Ok(named.map(|Binding { target, .. }| target.clone()).collect());
        };
        let mut targets = Vec::new();
        for binding in &derived.bindings {
            match binding {
                syntax::Binding::Generic { name: own, specifics } if own.text == name => {
                    targets.push(BindingTarget::Generic(specifics.iter().map(|name| name.text.clone()).collect()));
                }
                syntax::Binding::Specific { name: own, procedure, attributes, .. } if own.text == name => {
                    targets.push(if attributes.contains(&Attribute::Deferred) {
                        BindingTarget::Deferred
                    } else {
                        let procedure = self.specific(scope, procedure.as_ref().unwrap_or(own))?;
                        BindingTarget::Specific { procedure, pass: self.passed_dummy(procedure, attributes) }
                    });
                }
                _ => {}
            }
        }
        Ok(targets)
    }

    fn passed_dummy(&self, procedure: ProcedureId, attributes: &[Attribute]) -> Option<usize> {
        let dummies = self.model.procedures[procedure].dummies.as_deref().unwrap_or_default();
        let chosen = attributes.iter().find_map(|attribute| match attribute {
            Attribute::NoPass => Some(None),
            Attribute::Pass(Some(name)) => Some(dummies.iter().position(|dummy| dummy.name == name.text)),
            _ => None,
        });
        chosen.unwrap_or(Some(0))
    }

    /// Whether a type of this file, or of a module read so far, extends `id` and overrides the binding.
    pub fn is_overridden(&mut self, id: TypeId, name: &str) -> bool {
        for unit in &self.file.units {
            let scope = self.unit_scope(unit, None);
            for declaration in &unit.declarations {
                if let syntax::DeclarationKind::DerivedType(derived) = &declaration.kind {
                    self.resolve_derived_type(scope, derived);
                }
            }
        }
        self.model.types.ids().any(|other| {
            let extends = self.lineage(other).skip(1).any(|ancestor| ancestor == id);
            extends && !self.own_bindings(other, name).is_ok_and(|targets| targets.is_empty())
        })
    }
}

fn or_unsupported(ty: Result<Type>) -> Type {
    ty.unwrap_or_else(|report| Type::Unsupported(format!("a type that is not known ({})", report.message)))
}
