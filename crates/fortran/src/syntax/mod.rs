//! The syntax tree of Fortran 2008. It says what was written: no name is resolved, so `a(i)` may be an element or a
//! call. Names are in lower case.

mod declaration;
mod directive;
mod display;
mod expr;
mod statement;
mod unit;
mod unparsed;

pub use declaration::*;
pub use directive::*;
pub use expr::*;
pub use statement::*;
pub use unit::*;

use gangway_diagnostics::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

pub type Label = u32;

/// A place in the prescanned source, which has its included files expanded. The host rewriter edits by these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// An index among all physical lines.
    pub line: u32,
    /// In bytes, from 0.
    pub offset: u32,
}

/// From a first byte to just past a last one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Extent {
    pub start: Position,
    pub end: Position,
}

impl Extent {
    pub fn contains(self, position: Position) -> bool {
        (self.start..self.end).contains(&position)
    }
}

/// Text that the parser did not understand. It is an error only if a region depends on it.
#[derive(Clone, Debug, PartialEq)]
pub struct Unparsed {
    /// Where the parser stopped.
    pub span: Span,
    /// Such as "expected `)`".
    pub problem: String,
    /// Every word in the text, so that none of them is given an implicit type by mistake.
    pub words: Vec<String>,
}
