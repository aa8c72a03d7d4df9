//! What names mean: types, variables, constants and procedures, whether from source or from a `.mod` file.

use std::collections::HashMap;
use std::rc::Rc;

use gangway_ir::{Arena, Id};

/// The number is the kind, which gfortran counts in bytes (of one part, for a complex number).
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Integer(u8),
    Real(u8),
    Complex(u8),
    Logical(u8),
    /// Of kind 1, with its length if that is a constant.
    Character(Option<i64>),
    Derived(TypeId),
    /// One that device code cannot use, described for a message: "`class(*)`".
    Unsupported(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Scalar,
    Explicit(Vec<Bounds>),
    /// The last upper bound means nothing.
    AssumedSize(Vec<Bounds>),
    /// The lower bounds.
    AssumedShape(Vec<Bound>),
    /// The rank of an allocatable or a pointer.
    Deferred(usize),
    AssumedRank,
}

/// `None` if it is not a constant.
pub type Bound = Option<i64>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub lower: Bound,
    pub upper: Bound,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Attributes {
    pub allocatable: bool,
    pub pointer: bool,
    pub target: bool,
    pub contiguous: bool,
    pub optional: bool,
    pub value: bool,
    pub intent_in: bool,
    /// Declared with `class`. The type is the declared one.
    pub polymorphic: bool,
    /// A Cray pointee, or perhaps in an `equivalence`.
    pub overlaid: bool,
}

/// A variable, named constant, dummy argument, function result or component. Names are in lower case.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub shape: Shape,
    pub attributes: Attributes,
    pub storage: Storage,
    /// The values of a named constant, or a component's default, in array element order.
    pub values: Option<Vec<Literal>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Storage {
    /// Also a component or a function's result.
    Local,
    Dummy,
    /// A local variable that keeps its value between calls.
    Saved,
    /// `symbol` is the linker's: `__module_MOD_name`, or the binding label.
    Module {
        module: String,
        symbol: String,
    },
    /// `symbol` is the block's, and `offset` is in bytes, if it is known.
    Common {
        symbol: String,
        offset: Option<u64>,
    },
    /// A named constant.
    Parameter,
}

/// One element of a constant, of the type that its variable gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Integer(i64),
    Real(f64),
    Complex(f64, f64),
    Logical(bool),
    Character(Vec<u8>),
    /// The elements of each component. A null pointer has none.
    Structure(Vec<Vec<Literal>>),
}

pub type TypeId = Id<DerivedType>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DerivedType {
    pub name: String,
    /// In order. In an extension, the first is the parent, named as its type is.
    /// A procedure pointer is a `Type::Unsupported` scalar with the `pointer` attribute.
    pub components: Vec<Variable>,
    pub is_extension: bool,
    /// Without those that it inherits.
    pub bindings: Vec<Binding>,
}

/// A type-bound procedure. An operator's name is spelled as in [`Exports`].
#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub name: String,
    pub target: BindingTarget,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BindingTarget {
    /// `pass` is the position of the passed object among the dummies, from 0.
    Specific {
        procedure: ProcedureId,
        pass: Option<usize>,
    },
    Deferred,
    /// The names of other bindings.
    Generic(Vec<String>),
}

pub type ProcedureId = Id<Procedure>;

#[derive(Clone, Debug, PartialEq)]
pub struct Procedure {
    pub name: String,
    /// The linker's: `__module_MOD_name`, `name_`, or the binding label.
    pub symbol: String,
    /// `None` if the interface is implicit. A dummy procedure is a `Type::Unsupported` scalar.
    pub dummies: Option<Vec<Rc<Variable>>>,
    pub result: Option<Rc<Variable>>,
    pub is_elemental: bool,
}

#[derive(Clone, Debug)]
pub enum Symbol {
    Variable(Rc<Variable>),
    Procedure(ProcedureId),
    Type(TypeId),
    /// A generic name may also name a type.
    Generic {
        specifics: Vec<ProcedureId>,
        ty: Option<TypeId>,
    },
    /// A procedure of an intrinsic module, by its own name.
    Intrinsic(String),
    /// Something that device code cannot use, described for a message: "a namelist group".
    Unsupported(String),
}

/// A module's public names. Operators are spelled `operator(+)`, `operator(==)`, `operator(.dot.)`, `assignment(=)`.
pub type Exports = HashMap<String, Symbol>;

/// The types and procedures that one source file can see.
#[derive(Debug, Default)]
pub struct Model {
    pub types: Arena<DerivedType>,
    pub procedures: Arena<Procedure>,
    types_by_origin: HashMap<(String, String), TypeId>,
}

impl Model {
    /// The type `name` of `module`, and whether it is new and so still empty. Every `.mod` file repeats the types
    /// that it uses, and a type may refer to itself.
    pub fn intern_type(&mut self, module: &str, name: &str) -> (TypeId, bool) {
        let count = self.types.len();
        let id = *self
            .types_by_origin
            .entry((module.to_owned(), name.to_owned()))
            .or_insert_with(|| self.types.add(DerivedType { name: name.to_owned(), ..DerivedType::default() }));
        (id, self.types.len() > count)
    }
}

impl Shape {
    /// `None` if it is assumed.
    pub fn rank(&self) -> Option<usize> {
        match self {
            Shape::Scalar => Some(0),
            Shape::Explicit(bounds) | Shape::AssumedSize(bounds) => Some(bounds.len()),
            Shape::AssumedShape(lowers) => Some(lowers.len()),
            Shape::Deferred(rank) => Some(*rank),
            Shape::AssumedRank => None,
        }
    }

    /// The number of elements, if it is a constant.
    pub fn constant_size(&self) -> Option<u64> {
        match self {
            Shape::Scalar => Some(1),
            Shape::Explicit(bounds) => bounds.iter().try_fold(1_u64, |size, it| size.checked_mul(it.extent()? as u64)),
            _ => None,
        }
    }
}

impl Bounds {
    pub fn extent(self) -> Option<i64> {
        Some(self.upper?.checked_sub(self.lower?)?.checked_add(1)?.max(0))
    }
}

impl Variable {
    /// Whether it is stored as an address or a descriptor.
    pub fn is_indirect(&self) -> bool {
        self.attributes.allocatable || self.attributes.pointer
    }
}
