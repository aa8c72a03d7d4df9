use gangway_diagnostics::Span;

use super::{Block, Declaration, Expr, Extent, Label, Name, Position, TypeSpec};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SourceFile {
    pub units: Vec<Unit>,
}

/// A program unit, a contained procedure or an interface body.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub kind: UnitKind,
    /// Empty for a main program or a block data with no name.
    pub name: Name,
    pub declarations: Vec<Declaration>,
    pub body: Block,
    pub contains: Vec<Unit>,
    /// The label of the `end` statement, to which the body may jump.
    pub end_label: Option<Label>,
    /// Where an executable statement would be the first.
    pub body_start: Position,
    /// The `contains` or `end` statement that follows the body.
    pub body_end: Extent,
    /// The `end` statement.
    pub end: Extent,
    pub end_span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum UnitKind {
    Program,
    Module,
    Submodule {
        ancestor: Name,
        parent: Option<Name>,
    },
    BlockData,
    Procedure(Box<Procedure>),
    /// `module procedure name`, whose interface is declared elsewhere.
    SeparateProcedure,
}

/// A `subroutine`, `function` or `entry` statement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Procedure {
    /// Always false for an `entry`, which is of its procedure's kind.
    pub is_function: bool,
    pub prefixes: Vec<Prefix>,
    /// The type before `function`. Its kind may be a name that the procedure itself imports.
    pub result_type: Option<TypeSpec>,
    /// An alternate return is named `*`.
    pub dummies: Vec<Name>,
    pub result: Option<Name>,
    pub bind: Option<Bind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefix {
    Elemental,
    Impure,
    Module,
    NonRecursive,
    Pure,
    Recursive,
}

/// `bind(c, name=...)`
#[derive(Clone, Debug, PartialEq)]
pub struct Bind {
    pub name: Option<Expr>,
}
