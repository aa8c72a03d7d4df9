use gangway_diagnostics::Span;

use super::{Argument, BinaryOp, Bind, Directive, Expr, Name, Procedure, Unit, Unparsed};

#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    pub kind: DeclarationKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DeclarationKind {
    Use(Use),
    /// With no names, everything.
    Import(Vec<Name>),
    ImplicitNone,
    Implicit(Vec<ImplicitRule>),
    /// `real, save :: a(3) = 0`, and `procedure(f), pointer :: p => null()`.
    Entities(Entities),
    /// `dimension a(3)`, `save`, `intent(in) x`, `parameter (n = 3)` and the like, but not `public` and `private`.
    /// For `dimension` and `codimension` the attribute's shape is empty, and each entity has its own. A common block
    /// is named with its slashes.
    Attribute(Attribute, Vec<Entity>),
    /// With no names, it sets the default.
    Access(Access, Vec<GenericName>),
    DerivedType(Box<DerivedType>),
    Interface(Box<Interface>),
    /// The enumerators.
    Enum(Vec<Entity>),
    Common(Vec<CommonBlock>),
    Equivalence(Vec<Vec<Expr>>),
    /// One that stands among executable statements is here too.
    Data(Vec<DataSet>),
    Namelist(Vec<(Name, Vec<Name>)>),
    /// `pointer (address, pointee)`
    CrayPointers(Vec<(Name, Entity)>),
    StatementFunction(Box<StatementFunction>),
    /// One that stands among executable statements is here too.
    Entry(Name, Box<Procedure>),
    /// `declare` or `routine`, wherever in the unit it stands.
    Directive(Box<Directive>),
    /// Also an `include` line whose file was not found, which has no words and may declare anything.
    Unparsed(Unparsed),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    pub module: Name,
    /// `Some(false)` for `non_intrinsic`.
    pub is_intrinsic: Option<bool>,
    pub is_only: bool,
    pub names: Vec<UseName>,
}

/// `local => remote`. With no arrow both are the same.
#[derive(Clone, Debug, PartialEq)]
pub struct UseName {
    pub local: GenericName,
    pub remote: GenericName,
}

/// A plain name, or a generic specification in one spelling: `operator(==)` (also for `.eq.`), `operator(.cross.)`,
/// `assignment(=)`, `read(formatted)`. See [`BinaryOp::generic_name`].
pub type GenericName = Name;

#[derive(Clone, Debug, PartialEq)]
pub struct ImplicitRule {
    pub ty: TypeSpec,
    /// First and last letters, in lower case.
    pub letters: Vec<(u8, u8)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TypeSpec {
    pub kind: TypeKind,
    pub span: Span,
}

/// `real*8` is given as `real(8)`, `complex*16` as `complex(8)` and `byte` as `integer(1)`.
#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind {
    Integer(Option<Expr>),
    Real(Option<Expr>),
    Complex(Option<Expr>),
    Logical(Option<Expr>),
    DoublePrecision,
    DoubleComplex,
    Character {
        length: Option<Length>,
        kind: Option<Expr>,
    },
    /// `type(name(parameters))`
    Derived(Name, Vec<Argument>),
    /// `class(name(parameters))`
    Class(Name, Vec<Argument>),
    /// `type(*)`
    Assumed,
    /// `class(*)`
    Unlimited,
    /// `procedure(interface)` or `procedure()`
    Procedure(Option<Name>),
    /// `procedure(real)`
    ProcedureReturning(Box<TypeSpec>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Length {
    Explicit(Expr),
    /// `*`
    Assumed,
    /// `:`
    Deferred,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entities {
    pub ty: TypeSpec,
    pub attributes: Vec<Attribute>,
    pub entities: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub name: Name,
    pub shape: Option<Shape>,
    pub coshape: Option<Shape>,
    /// `name*length`
    pub length: Option<Length>,
    pub initial: Option<Initial>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Initial {
    Value(Expr),
    /// `=> target`
    Target(Expr),
    /// `/values/`
    Data(Vec<DataValue>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Dimensions(Vec<Bounds>),
    /// `(..)`
    AssumedRank,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    pub lower: Option<Expr>,
    pub upper: UpperBound,
}

#[derive(Clone, Debug, PartialEq)]
pub enum UpperBound {
    Explicit(Expr),
    /// Nothing after the colon: assumed or deferred shape.
    Colon,
    /// Assumed size or implied shape.
    Star,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    Abstract,
    Access(Access),
    Allocatable,
    Asynchronous,
    Automatic,
    Bind(Bind),
    Codimension(Shape),
    Contiguous,
    Deferred,
    Dimension(Shape),
    Extends(Name),
    External,
    Intent(Intent),
    Intrinsic,
    /// Of a type parameter.
    Kind,
    /// Of a type parameter.
    Len,
    NonOverridable,
    NoPass,
    Optional,
    Parameter,
    Pass(Option<Name>),
    Pointer,
    Protected,
    /// Also `static`.
    Save,
    Target,
    Value,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Public,
    Private,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DerivedType {
    pub name: Name,
    /// `extends`, `abstract`, `bind`, `public` or `private`.
    pub attributes: Vec<Attribute>,
    pub parameters: Vec<Name>,
    pub is_sequence: bool,
    pub has_private_components: bool,
    pub components: Vec<Entities>,
    pub bindings: Vec<Binding>,
    /// If there is any, the type's layout is not known.
    pub unparsed: Vec<Unparsed>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Binding {
    /// `procedure(interface), attributes :: name => procedure`
    Specific {
        name: Name,
        procedure: Option<Name>,
        interface: Option<Name>,
        attributes: Vec<Attribute>,
    },
    Generic {
        name: GenericName,
        specifics: Vec<Name>,
    },
    Final(Name),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Interface {
    pub generic: Option<GenericName>,
    pub is_abstract: bool,
    pub bodies: Vec<Unit>,
    /// From `module procedure` and `procedure` statements.
    pub procedures: Vec<Name>,
    pub unparsed: Vec<Unparsed>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CommonBlock {
    /// `None` for blank common.
    pub name: Option<Name>,
    pub members: Vec<Entity>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DataSet {
    pub objects: Vec<Expr>,
    pub values: Vec<DataValue>,
}

/// `repeat*value`
#[derive(Clone, Debug, PartialEq)]
pub struct DataValue {
    pub repeat: Option<Expr>,
    pub value: Expr,
}

/// `f(x) = value` with an `f` that the unit does not declare is taken for an assignment if a module or the host could
/// supply an array `f`, unless a declaration follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct StatementFunction {
    pub name: Name,
    pub dummies: Vec<Name>,
    pub value: Expr,
}

impl BinaryOp {
    pub fn spelling(&self) -> String {
        let fixed = match self {
            Self::Power => "**",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Concatenate => "//",
            Self::Equal => "==",
            Self::NotEqual => "/=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::And => ".and.",
            Self::Or => ".or.",
            Self::Eqv => ".eqv.",
            Self::Neqv => ".neqv.",
            Self::Defined(name) => return format!(".{name}."),
        };
        fixed.to_owned()
    }

    /// The name of the generic interface that extends the operator.
    pub fn generic_name(&self) -> String {
        format!("operator({})", self.spelling())
    }
}
