//! Makes a variable, with its type, shape and storage, of what the declarations say.

use std::rc::Rc;

use gangway_diagnostics::Span;

use super::intrinsic_modules::scalar;
use super::{Entry, Program, ScopeId, Var};
use crate::lower::Body;
use crate::model::{Attributes, Bounds, Literal, Shape, Storage, Symbol, Type, Variable};
use crate::refusals::{Result, Undeclared, invalid, unsupported};
use crate::syntax::{
    self, Attribute, DeclarationKind, Entity, Initial, Intent, Length, TypeKind, TypeSpec, UpperBound,
};

impl<'a> Program<'a> {
    pub(super) fn resolve_variable(&mut self, scope: ScopeId, name: &str, entry: &Entry<'a>) -> Result<Var> {
        let variable = match (entry.selector, entry.enumerators) {
            (Some(selector), _) => self.associate_name(scope, name, selector, entry.ty)?,
            (None, []) => self.declared_variable(scope, name, entry)?,
            (None, enumerators) => {
                let value = Literal::Integer(self.enumerator(scope, enumerators)?);
                Variable { values: Some(vec![value]), ..scalar(name, Type::Integer(4), Storage::Parameter) }
            }
        };
        Ok(self.settle(scope, variable))
    }

    /// Gives a variable its identity and its home.
    pub(super) fn settle(&mut self, scope: ScopeId, variable: Variable) -> Var {
        let var = Var(Rc::new(variable));
        self.homes.insert(var.clone(), scope);
        var
    }

    fn declared_variable(&mut self, scope: ScopeId, name: &str, entry: &Entry<'a>) -> Result<Variable> {
        let mut variable = self.typed_entity(scope, name, entry)?;
        variable.storage = self.storage(scope, &variable, entry)?;
        if let (Storage::Parameter, Some(Initial::Value(value))) = (&variable.storage, entry.initial) {
            // The value may ask for the constant's own kind or size.
            let unvalued = Rc::new(Variable { storage: Storage::Local, ..variable.clone() });
            self.scopes[scope].resolved.insert(name.to_owned(), Ok(Some(Symbol::Variable(unvalued))));
            Body::scratch(self, scope).initialize(&mut variable, value)?;
        }
        Ok(variable)
    }

    /// A variable or a component, with local storage and no value.
    pub(super) fn typed_entity(&mut self, scope: ScopeId, name: &str, entry: &Entry<'a>) -> Result<Variable> {
        let mut ty = if entry.is_cray_pointer { Type::Integer(8) } else { self.type_of_name(scope, name, entry)? };
        if let (Type::Character(_), Some(length)) = (&ty, entry.length) {
            ty = Type::Character(self.length(scope, length));
        }
        let attributes = Attributes {
            allocatable: entry.has(&Attribute::Allocatable),
            pointer: entry.has(&Attribute::Pointer),
            target: entry.has(&Attribute::Target),
            contiguous: entry.has(&Attribute::Contiguous),
            optional: entry.has(&Attribute::Optional),
            value: entry.has(&Attribute::Value),
            intent_in: entry.has(&Attribute::Intent(Intent::In)),
            polymorphic: entry.ty.is_some_and(|ty| matches!(ty.kind, TypeKind::Class(..) | TypeKind::Unlimited)),
            overlaid: entry.is_equivalenced || entry.cray_pointer.is_some(),
        };
        let shape = entry.shape.map_or(Shape::Scalar, |shape| self.shape(scope, shape, attributes));
        Ok(Variable { shape, attributes, ..scalar(name, ty, Storage::Local) })
    }

    pub fn type_of_name(&mut self, scope: ScopeId, name: &str, entry: &Entry<'a>) -> Result<Type> {
        match entry.ty {
            Some(spec) => self.resolve_type(scope, spec),
            None => self.implicit_type(scope, name, entry.span),
        }
    }

    fn implicit_type(&mut self, scope: ScopeId, name: &str, span: Span) -> Result<Type> {
        let letter = name.bytes().next().unwrap_or_default();
        for id in self.outward(scope).collect::<Vec<_>>() {
            for declaration in self.scopes[id].declarations {
                match &declaration.kind {
                    DeclarationKind::ImplicitNone => return Err(Undeclared { name, span }.into()),
                    DeclarationKind::Unparsed(unparsed) if unparsed.words.is_empty() => {
                        return Err(invalid(
                            format!("{}, and it may declare `{name}`", unparsed.problem),
                            unparsed.span,
                        ));
                    }
                    DeclarationKind::Implicit(rules) => {
                        let covers = |&(first, last): &(u8, u8)| (first..=last).contains(&letter);
                        if let Some(rule) = rules.iter().find(|rule| rule.letters.iter().any(covers)) {
                            return self.resolve_type(id, &rule.ty);
                        }
                    }
                    _ => {}
                }
            }
            if self.scopes[id].is_interface_body {
                break;
            }
        }
        Ok(if (b'i'..=b'n').contains(&letter) {
            Type::Integer(self.kinds.integer)
        } else {
            Type::Real(self.kinds.real)
        })
    }

    pub fn resolve_type(&mut self, scope: ScopeId, spec: &TypeSpec) -> Result<Type> {
        let kinds = self.kinds;
        let mut kind = |given: &Option<syntax::Expr>, default: u8| match given {
            Some(expr) => Body::scratch(self, scope).kind(expr),
            None => Ok(default),
        };
        let other = |what: &str| Type::Unsupported(what.to_owned());
        Ok(match &spec.kind {
            TypeKind::Integer(given) => Type::Integer(kind(given, kinds.integer)?),
            TypeKind::Real(given) => Type::Real(kind(given, kinds.real)?),
            TypeKind::Complex(given) => Type::Complex(kind(given, kinds.real)?),
            TypeKind::Logical(given) => Type::Logical(kind(given, kinds.integer)?),
            TypeKind::DoublePrecision => Type::Real(kinds.double),
            TypeKind::DoubleComplex => Type::Complex(kinds.double),
            TypeKind::Character { kind: given, .. } if kind(given, 1)? != 1 => other("a wide character"),
            TypeKind::Character { length, .. } => {
                Type::Character(length.as_ref().map_or(Some(1), |length| self.length(scope, length)))
            }
            TypeKind::Derived(name, _) | TypeKind::Class(name, _) => self.named_type(scope, name)?,
            TypeKind::Assumed => other("`type(*)`"),
            TypeKind::Unlimited => other("`class(*)`"),
            TypeKind::Procedure(_) | TypeKind::ProcedureReturning(_) => other("a procedure argument or pointer"),
        })
    }

    fn length(&mut self, scope: ScopeId, length: &Length) -> Option<i64> {
        let Length::Explicit(expr) = length else { return None };
        self.bound(scope, expr).map(|length| length.max(0))
    }

    fn bound(&mut self, scope: ScopeId, expr: &syntax::Expr) -> Option<i64> {
        Body::scratch(self, scope).constant_integer(expr).ok()
    }

    fn shape(&mut self, scope: ScopeId, shape: &'a syntax::Shape, attributes: Attributes) -> Shape {
        let syntax::Shape::Dimensions(dimensions) = shape else { return Shape::AssumedRank };
        let evaluate = |bounds: &'a syntax::Bounds| Bounds {
            lower: bounds.lower.as_ref().map_or(Some(1), |lower| self.bound(scope, lower)),
            upper: if let UpperBound::Explicit(upper) = &bounds.upper { self.bound(scope, upper) } else { None },
        };
        let bounds: Vec<Bounds> = dimensions.iter().map(evaluate).collect();
        match dimensions.last().map(|last| &last.upper) {
            Some(UpperBound::Colon) if attributes.allocatable || attributes.pointer => Shape::Deferred(bounds.len()),
            Some(UpperBound::Colon) => Shape::AssumedShape(bounds.iter().map(|bounds| bounds.lower).collect()),
            Some(UpperBound::Star) => Shape::AssumedSize(bounds),
            _ => Shape::Explicit(bounds),
        }
    }

    fn storage(&mut self, scope: ScopeId, variable: &Variable, entry: &Entry<'a>) -> Result<Storage> {
        let name = &variable.name;
        let saves_all = self.scopes[scope].declarations.iter().any(|declaration| {
            matches!(&declaration.kind, DeclarationKind::Attribute(Attribute::Save, names) if names.is_empty())
        });
        let is_initialized = entry.initial.is_some() || !entry.data.is_empty();
        Ok(if entry.has(&Attribute::Parameter) {
            Storage::Parameter
        } else if entry.is_dummy {
            Storage::Dummy
        } else if let Some(block) = entry.common {
            Storage::Common {
                symbol: self.common_symbol(scope, block)?,
                offset: self.common_offset(scope, block, variable),
            }
        } else if let Some((module, prefix)) = self.scopes[scope].module_name().zip(self.scopes[scope].symbol_prefix())
        {
            let label = self.binding_label(scope, name, &entry.attributes)?;
            Storage::Module { module: module.to_owned(), symbol: label.unwrap_or(prefix + name) }
        } else if !entry.is_result && (saves_all || is_initialized || entry.has(&Attribute::Save)) {
            Storage::Saved
        } else {
            Storage::Local
        })
    }

    fn binding_label(&mut self, scope: ScopeId, name: &str, attributes: &[&'a Attribute]) -> Result<Option<String>> {
        let bind = attributes.iter().find_map(|it| if let Attribute::Bind(bind) = it { Some(bind) } else { None });
        bind.map(|bind| self.bound_name(scope, name, bind)).transpose()
    }

    pub(super) fn bound_name(&mut self, scope: ScopeId, name: &str, bind: &'a syntax::Bind) -> Result<String> {
        let Some(label) = &bind.name else { return Ok(name.to_owned()) };
        let label = Body::scratch(self, scope).constant_text(label)?;
        Ok(String::from_utf8_lossy(label.trim_ascii()).into_owned())
    }

    fn common_symbol(&mut self, scope: ScopeId, block: &str) -> Result<String> {
        let entry = self.scopes[scope].entries.get(format!("/{block}/").as_str());
        let attributes = entry.map(|entry| entry.attributes.clone()).unwrap_or_default();
        let usual = if block.is_empty() { "__BLNK__".to_owned() } else { format!("{block}_") };
        Ok(self.binding_label(scope, block, &attributes)?.unwrap_or(usual))
    }

    fn common_offset(&mut self, scope: ScopeId, block: &str, variable: &Variable) -> Option<u64> {
        let members = &self.scopes[scope].commons[block];
        let Some(previous) = members.iter().copied().take_while(|member| member.text != variable.name).last() else {
            return Some(0);
        };
        let previous = self.variable(scope, &previous.text, previous.span).ok()?;
        let Storage::Common { offset, .. } = previous.storage else { return None };
        let end = offset? + self.footprint(&previous).ok()?.bytes;
        Some(end.next_multiple_of(self.footprint(variable).ok()?.alignment))
    }

    /// The members of a common block, in order.
    pub fn common_members(&mut self, scope: ScopeId, block: &str, span: Span) -> Result<Vec<Var>> {
        let owner = self.outward(scope).find(|id| self.scopes[*id].commons.contains_key(block));
        let owner = owner.ok_or_else(|| invalid(format!("there is no common block `/{block}/` here"), span))?;
        let members = self.scopes[owner].commons[block].clone();
        members.iter().map(|member| self.variable(owner, &member.text, member.span)).collect()
    }

    fn enumerator(&mut self, scope: ScopeId, enumerators: &'a [Entity]) -> Result<i64> {
        let mut next = 0;
        for enumerator in enumerators {
            if let Some(Initial::Value(value)) = &enumerator.initial {
                next = Body::scratch(self, scope).constant_integer(value)?;
            }
            next += 1;
        }
        Ok(next - 1)
    }

    /// It takes the selector's type and rank, and may overlap other variables as a pointer may.
    fn associate_name(
        &mut self,
        scope: ScopeId,
        name: &str,
        selector: &'a syntax::Expr,
        guard: Option<&'a TypeSpec>,
    ) -> Result<Variable> {
        let outer = self.scopes[scope].parent.unwrap_or(scope);
        let (ty, rank, is_polymorphic) = match (guard, selector.as_name()) {
            (Some(guard), Some(selected)) => {
                let rank = self.variable(outer, selected, selector.span)?.shape.rank();
                let rank = rank.ok_or_else(|| unsupported("an assumed-rank array", selector.span))?;
                (self.resolve_type(outer, guard)?, rank, matches!(guard.kind, TypeKind::Class(..)))
            }
            _ => {
                let (ty, rank) = Body::scratch(self, outer).type_and_rank(selector)?;
                (guard.map_or(Ok(ty), |guard| self.resolve_type(outer, guard))?, rank, false)
            }
        };
        let mut variable = view(name, ty, rank);
        variable.attributes.polymorphic = is_polymorphic;
        Ok(variable)
    }

    /// Settles an associate name whose selector is lowered already.
    pub fn name_value(&mut self, scope: ScopeId, name: &syntax::Name, ty: Type, rank: usize) -> Var {
        let var = self.settle(scope, view(&name.text, ty, rank));
        self.scopes[scope].resolved.insert(name.text.clone(), Ok(Some(Symbol::Variable(var.0.clone()))));
        var
    }
}

/// Another name for data, with any bounds and strides.
fn view(name: &str, ty: Type, rank: usize) -> Variable {
    let shape = if rank == 0 { Shape::Scalar } else { Shape::AssumedShape(vec![None; rank]) };
    Variable {
        shape,
        attributes: Attributes { target: true, ..Attributes::default() },
        ..scalar(name, ty, Storage::Local)
    }
}
