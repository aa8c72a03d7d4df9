//! Turns a file's entries into the model's variables, procedures and types. `None` means that the file is malformed.

use std::collections::HashMap;
use std::rc::Rc;

use super::node::Node;
use super::{Entity, Entries, Entry, OPERATORS, components, constant};
use crate::model::{
    Attributes, Binding, BindingTarget, Bounds, Model, Procedure, ProcedureId, Shape, Storage, Symbol, Type, TypeId,
    Variable,
};

pub struct Converter<'n, 'm> {
    has_equivalences: bool,
    entries: &'n Entries<'n>,
    model: &'m mut Model,
    procedures: HashMap<u32, ProcedureId>,
    commons: HashMap<u32, Storage>,
    /// Types that are named but still empty. They refer to each other, so they are not filled in by recursion.
    pending: Vec<(TypeId, &'n Entry<'n>)>,
}

impl<'n, 'm> Converter<'n, 'm> {
    pub fn new(entries: &'n Entries<'n>, model: &'m mut Model, has_equivalences: bool) -> Self {
        Self {
            has_equivalences,
            entries,
            model,
            procedures: HashMap::new(),
            commons: HashMap::new(),
            pending: Vec::new(),
        }
    }

    /// `(name first-member flags is-bound label)`
    pub fn add_common(&mut self, block: &Node) -> Option<()> {
        let symbol = match (block.at(0).text(), block.at(4).text()) {
            ("__BLNK__", _) => "__BLNK__".to_owned(),
            (name, "") => format!("{name}_"),
            (_, label) => label.to_owned(),
        };
        let (mut next, mut end) = (block.at(1), Some(0u64));
        while let Some(entry) = self.entries.get(next).filter(|entry| !self.commons.contains_key(&entry.id)) {
            let layout = layout(&self.variable(entry.entity(), Storage::Local)?);
            let offset = end.zip(layout).and_then(|(end, (_, alignment))| end.checked_next_multiple_of(alignment));
            end = offset.zip(layout).and_then(|(offset, (size, _))| offset.checked_add(size));
            self.commons.insert(entry.id, Storage::Common { symbol: symbol.clone(), offset });
            next = entry.next_in_common;
        }
        Some(())
    }

    /// The inner `None` is for what only gfortran has a use for.
    pub fn symbol(&mut self, entry: &'n Entry<'n>) -> Option<Option<Symbol>> {
        let has = |flag| entry.attributes.has(flag);
        let unsupported = |what: &str| Symbol::Unsupported(what.to_owned());
        Some(Some(match entry.flavour() {
            "DERIVED" => Symbol::Type(self.derived(entry)),
            "PARAMETER" => Symbol::Variable(Rc::new(self.variable(entry.entity(), Storage::Parameter)?)),
            "VARIABLE" => {
                let own = || Storage::Module { module: entry.module.to_owned(), symbol: entry.linker_symbol() };
                let storage = self.commons.get(&entry.id).cloned().unwrap_or_else(own);
                Symbol::Variable(Rc::new(self.variable(entry.entity(), storage)?))
            }
            "PROCEDURE" if has("INTRINSIC") || entry.module == "(intrinsic)" || entry.module.starts_with("ieee_") => {
                Symbol::Intrinsic(entry.name.to_owned())
            }
            "PROCEDURE" if has("PROC_POINTER") => unsupported("a procedure pointer"),
            "PROCEDURE" => Symbol::Procedure(self.procedure(entry)?),
            "NAMELIST" => unsupported("a namelist group"),
            "MODULE" => return Some(None),
            _ => unsupported("a name that Gangway cannot read from its module"),
        }))
    }

    /// A structure constructor is a generic name with its type among the specifics.
    pub fn generic(&mut self, members: &[Node], mut specifics: Vec<ProcedureId>) -> Option<Symbol> {
        let mut ty = None;
        for member in members {
            let entry = self.entries.get(member)?;
            if entry.flavour() == "DERIVED" {
                ty = Some(self.derived(entry));
            } else {
                let procedure = self.procedure(entry)?;
                specifics.extend((!specifics.contains(&procedure)).then_some(procedure));
            }
        }
        Some(match ty {
            Some(ty) if specifics.is_empty() => Symbol::Type(ty),
            _ => Symbol::Generic { specifics, ty },
        })
    }

    fn procedure(&mut self, entry: &'n Entry<'n>) -> Option<ProcedureId> {
        if let Some(&known) = self.procedures.get(&entry.id) {
            return Some(known);
        }
        let is_explicit = entry.attributes.at(3).text() != "UNKNOWN";
        let dummies = entry.dummies.items().iter().map(|dummy| {
            let entity = self.entries.get(dummy).map_or(Entity::ALTERNATE_RETURN, Entry::entity);
            self.variable(entity, Storage::Dummy).map(Rc::new)
        });
        let dummies = Some(dummies.collect::<Option<_>>()?).filter(|_| is_explicit);
        let result = if entry.attributes.has("FUNCTION") || entry.ty.at(0).text() != "UNKNOWN" {
            let result = self.entries.get(entry.result).filter(|result| result.id != entry.id);
            let entity = result.map_or(Entity { is_procedure: false, ..entry.entity() }, Entry::entity);
            Some(Rc::new(self.variable(entity, Storage::Local)?))
        } else {
            None
        };
        let (name, symbol, is_elemental) =
            (entry.name.to_owned(), entry.linker_symbol(), entry.attributes.has("ELEMENTAL"));
        let id = self.model.procedures.add(Procedure { name, symbol, dummies, result, is_elemental });
        self.procedures.insert(entry.id, id);
        Some(id)
    }

    fn variable(&mut self, entity: Entity<'n>, storage: Storage) -> Option<Variable> {
        let own = |flag| entity.attributes.has(flag);
        let polymorphic = !entity.is_procedure && entity.ty.at(0).text() == "CLASS";
        // A class is a record of gfortran's, whose first component says the rest.
        let stored = if polymorphic { components(self.entries.get(entity.ty.at(1))?).next()? } else { entity };
        let is_static = matches!(storage, Storage::Module { .. } | Storage::Common { .. });
        let attributes = Attributes {
            allocatable: stored.attributes.has("ALLOCATABLE"),
            pointer: stored.attributes.has(if polymorphic { "CLASS_POINTER" } else { "POINTER" })
                || own("PROC_POINTER"),
            target: own("TARGET"),
            contiguous: own("CONTIGUOUS"),
            optional: own("OPTIONAL"),
            value: own("VALUE"),
            intent_in: entity.attributes.at(1).text() == "IN",
            polymorphic,
            overlaid: own("CRAY_POINTEE") || self.has_equivalences && is_static,
        };
        let (ty, shape) = if entity.is_procedure {
            (Type::Unsupported("a procedure".to_owned()), Shape::Scalar)
        } else {
            (self.ty(stored.ty)?, shape(stored.shape)?)
        };
        let shape = match shape {
            Shape::Deferred(rank) if !attributes.allocatable && !attributes.pointer => {
                Shape::AssumedShape(vec![Some(1); rank])
            }
            shape => shape,
        };
        let values = constant::values(entity.value, &shape, self.entries);
        Some(Variable { name: entity.name.to_owned(), ty, shape, attributes, storage, values })
    }

    /// `(NAME kind-or-type interface . . . (length))`
    fn ty(&mut self, spec: &Node) -> Option<Type> {
        let kind = spec.at(1);
        Some(match spec.at(0).text() {
            "INTEGER" => Type::Integer(kind.number()?),
            "REAL" => Type::Real(kind.number()?),
            "COMPLEX" => Type::Complex(kind.number()?),
            "LOGICAL" => Type::Logical(kind.number()?),
            "CHARACTER" if kind.text() == "1" => Type::Character(constant::integer(spec.at(6).at(0))),
            "CHARACTER" => Type::Unsupported(format!("`character(kind={})`", kind.text())),
            "DERIVED" => match self.entries.get(kind)? {
                entry if entry.attributes.has("UNLIMITED_POLY") => Type::Unsupported("`class(*)`".to_owned()),
                entry => Type::Derived(self.derived(entry)),
            },
            "ASSUMED" => Type::Unsupported("`type(*)`".to_owned()),
            other => Type::Unsupported(format!("`{}`", other.to_ascii_lowercase())),
        })
    }

    fn derived(&mut self, entry: &'n Entry<'n>) -> TypeId {
        let (id, is_new) = self.model.intern_type(entry.module, &entry.name.to_ascii_lowercase());
        self.pending.extend(is_new.then_some((id, entry)));
        id
    }

    pub fn finish(mut self) -> Option<()> {
        while let Some((id, entry)) = self.pending.pop() {
            let components =
                components(entry).map(|each| self.variable(each, Storage::Local)).collect::<Option<_>>()?;
            let bindings = self.bindings(entry.bindings)?;
            let ty = &mut self.model.types[id];
            (ty.components, ty.bindings, ty.is_extension) =
                (components, bindings, entry.attributes.at(6).text() != "0");
        }
        Some(())
    }

    /// `(finalisers named defined-operators intrinsic-operators)`
    fn bindings(&mut self, lists: &Node) -> Option<Vec<Binding>> {
        let named = lists.at(1).items().iter().map(|each| (Some(each.at(0).text().to_owned()), each));
        let defined = lists.at(2).items().iter().map(|each| (Some(format!("operator(.{}.)", each.at(0).text())), each));
        let operator = |each: &Node| OPERATORS.get(each.at(0).number::<usize>()?).map(|name| (*name).to_owned());
        let intrinsic = lists.at(3).items().iter().map(|each| (operator(each), each));
        let all = named.chain(defined).chain(intrinsic);
        all.map(|(name, each)| Some(Binding { name: name?, target: self.target(each.at(1))? })).collect()
    }

    /// `(ACCESS OVERRIDING PASSING KIND . passed-name passed-position target)`
    fn target(&mut self, binding: &Node) -> Option<BindingTarget> {
        let target = binding.at(7);
        Some(if binding.has("GENERIC") {
            BindingTarget::Generic(
                target.items().iter().skip(1).step_by(2).map(|name| name.text().to_owned()).collect(),
            )
        } else if binding.has("DEFERRED") {
            BindingTarget::Deferred
        } else {
            let pass = binding.at(6).number::<usize>()?.checked_sub(1).filter(|_| binding.has("PASS"));
            BindingTarget::Specific { procedure: self.procedure(self.entries.get(target)?)?, pass }
        })
    }
}

/// `(rank corank KIND lower upper lower upper ...)`
pub fn shape(spec: &Node) -> Option<Shape> {
    let [rank, _, kind, bounds @ ..] = spec.items() else { return Some(Shape::Scalar) };
    if kind.text() == "ASSUMED_RANK" {
        return Some(Shape::AssumedRank);
    }
    let pairs = bounds.as_chunks().0.get(..rank.number()?)?.iter();
    let bounds: Vec<_> = pairs
        .map(|[lower, upper]| Bounds { lower: constant::integer(lower), upper: constant::integer(upper) })
        .collect();
    Some(match kind.text() {
        _ if bounds.is_empty() => Shape::Scalar,
        "DEFERRED" => Shape::Deferred(bounds.len()),
        "ASSUMED_SHAPE" => Shape::AssumedShape(bounds.iter().map(|each| each.lower).collect()),
        "ASSUMED_SIZE" => Shape::AssumedSize(bounds),
        _ => Shape::Explicit(bounds),
    })
}

/// The size and the alignment of a member of a common block, unless it is of a derived type or a pointer.
fn layout(variable: &Variable) -> Option<(u64, u64)> {
    let stored = |kind: u8| u64::from(kind).next_power_of_two();
    let (size, alignment) = match variable.ty {
        _ if variable.attributes.pointer => return None,
        Type::Integer(kind) | Type::Real(kind) | Type::Logical(kind) => (stored(kind), stored(kind)),
        Type::Complex(kind) => (2 * stored(kind), stored(kind)),
        Type::Character(length) => (length?.try_into().ok()?, 1),
        _ => return None,
    };
    Some((variable.shape.constant_size()?.checked_mul(size)?, alignment))
}
