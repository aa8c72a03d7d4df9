use gangway_diagnostics::Span;

use super::{Block, Expr, Extent};

#[derive(Clone, Debug, PartialEq)]
pub struct Directive {
    /// A common block in a list of variables is a name with its slashes.
    pub parsed: gangway_directives::Directive<Expr, Expr>,
    pub span: Span,
    pub extent: Extent,
}

/// The body of a loop directive or a combined construct is the one `do` statement, and that of `atomic` is its one or
/// two statements.
#[derive(Clone, Debug, PartialEq)]
pub struct Construct {
    pub directive: Directive,
    pub body: Block,
    /// The `end` directive, if it was written.
    pub end: Option<Directive>,
}
