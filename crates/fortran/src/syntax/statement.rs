use gangway_diagnostics::Span;

use super::{
    Argument, Construct, Counter, Declaration, Directive, Expr, Extent, Label, Name, Position, Range, TypeSpec,
    Unparsed,
};

/// A label on the statement that ends a block (`end do`, `end if`, `else` ...) is a `continue`: the last of the block
/// for `end do`, `else` and `case`, and the next after the construct for the others. `format` statements are left out.
pub type Block = Vec<Statement>;

#[derive(Clone, Debug, PartialEq)]
pub struct Statement {
    pub kind: StatementKind,
    pub label: Option<Label>,
    /// The name of a construct.
    pub name: Option<Name>,
    /// Of a construct, its first statement.
    pub span: Span,
    /// All of it, with its label and any `end` statement.
    pub extent: Extent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatementKind {
    Assign(Box<Assignment>),
    PointerAssign(Box<Assignment>),
    /// The procedure, which may be a member, and its arguments.
    Call(Expr, Vec<Argument>),
    /// Also the one-line form.
    If(If),
    Do(Box<Do>),
    SelectCase(Box<SelectCase>),
    /// Also `select rank`.
    SelectType(Box<SelectType>),
    Associate(Vec<Association>, Block),
    Block(Vec<Declaration>, Block),
    Critical(Block),
    /// Also the one-line form. An `elsewhere` with no mask is `otherwise`.
    Where(If),
    /// Also the one-line form.
    Forall(Box<Concurrent>, Block),
    Continue,
    Cycle(Option<Name>),
    Exit(Option<Name>),
    Goto(Label),
    ComputedGoto(Vec<Label>, Expr),
    /// `assign 10 to k`
    AssignLabel(Label, Name),
    AssignedGoto(Name, Vec<Label>),
    /// The labels for negative, zero and positive.
    ArithmeticIf(Expr, [Label; 3]),
    Return(Option<Expr>),
    Stop {
        is_error: bool,
        code: Option<Expr>,
    },
    /// The objects, with their bounds as ranges, then the specifiers, which have keywords.
    Allocate(Option<Box<TypeSpec>>, Vec<Argument>),
    Deallocate(Vec<Argument>),
    Nullify(Vec<Argument>),
    Io(Io),
    /// `sync all`, `lock`, `event post`, `pause` and the like: the keywords, and what follows them.
    Other(&'static str, Vec<Argument>),
    /// An executable directive with no body.
    Directive(Box<Directive>),
    /// A directive with what it governs.
    Construct(Box<Construct>),
    Unparsed(Unparsed),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub target: Expr,
    pub value: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct If {
    /// At least one.
    pub branches: Vec<Branch>,
    pub otherwise: Option<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Branch {
    pub condition: Expr,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Do {
    pub control: LoopControl,
    /// The terminal statement of a labelled loop is the last of the innermost loop that it ends.
    pub body: Block,
    /// The label in `do 10`, and where it is written.
    pub terminal: Option<(Label, Extent)>,
    /// Whether the terminal statement also ends the loop around this one.
    pub shares_terminal: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LoopControl {
    Counted(Box<Counter>),
    While(Expr),
    Concurrent(Box<Concurrent>),
    Forever,
}

/// The header of `forall` or `do concurrent`.
#[derive(Clone, Debug, PartialEq)]
pub struct Concurrent {
    pub ty: Option<TypeSpec>,
    pub counters: Vec<Counter>,
    pub mask: Option<Expr>,
    pub locality: Vec<Locality>,
    /// Where the type is written with its `::`, and where the locality starts.
    pub type_extent: Option<Extent>,
    pub locality_start: Option<Position>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Locality {
    Local(Vec<Name>),
    LocalInit(Vec<Name>),
    Shared(Vec<Name>),
    /// The operator as written: `+`, `max`, `.and.`.
    Reduce(Name, Vec<Name>),
    DefaultNone,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SelectCase {
    pub selector: Expr,
    pub cases: Vec<Case>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// Empty for `case default`.
    pub values: Vec<CaseValue>,
    pub body: Block,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CaseValue {
    Single(Expr),
    Range(Box<Range>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SelectType {
    pub name: Option<Name>,
    pub selector: Expr,
    pub cases: Vec<(Guard, Block)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Guard {
    /// A derived type is `TypeKind::Derived` after `type is` and `TypeKind::Class` after `class is`.
    Type(TypeSpec),
    /// `None` for `rank (*)`.
    Rank(Option<Expr>),
    Default,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Association {
    pub name: Name,
    pub selector: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Io {
    /// `print`, `write`, `open` ...
    pub keyword: &'static str,
    /// For `print`, and `read` with no parentheses, the format alone.
    pub control: Vec<Argument>,
    pub items: Vec<Expr>,
}

impl Concurrent {
    /// Whether gfortran 12 refuses it.
    pub fn is_beyond_gfortran(&self) -> bool {
        self.ty.is_some() || !self.locality.is_empty()
    }
}

/// Whether one of the statements, or of those inside them, passes the test.
pub fn any_statement(block: &[Statement], test: &impl Fn(&StatementKind) -> bool) -> bool {
    block.iter().any(|it| test(&it.kind) || it.blocks().into_iter().any(|inner| any_statement(inner, test)))
}

impl Statement {
    /// The loops at its end, outermost first, whose terminal statement also ends a loop around it, and where they end.
    pub fn loops_sharing_terminal(&self) -> Vec<(&Do, Position)> {
        let mut loops = Vec::new();
        let mut last = Some(self);
        while let Some(statement) = last {
            last = match &statement.kind {
                StatementKind::Construct(construct) => construct.body.last(),
                StatementKind::Do(repeat) if repeat.shares_terminal => {
                    loops.push((&**repeat, statement.extent.end));
                    repeat.body.last()
                }
                _ => None,
            };
        }
        loops
    }

    /// The blocks directly inside it.
    pub fn blocks(&self) -> Vec<&Block> {
        match &self.kind {
            StatementKind::If(choice) | StatementKind::Where(choice) => {
                choice.branches.iter().map(|branch| &branch.body).chain(&choice.otherwise).collect()
            }
            StatementKind::Do(repeat) => vec![&repeat.body],
            StatementKind::SelectCase(select) => select.cases.iter().map(|case| &case.body).collect(),
            StatementKind::SelectType(select) => select.cases.iter().map(|(_, body)| body).collect(),
            StatementKind::Associate(_, body)
            | StatementKind::Block(_, body)
            | StatementKind::Critical(body)
            | StatementKind::Forall(_, body) => vec![body],
            StatementKind::Construct(construct) => vec![&construct.body],
            _ => Vec::new(),
        }
    }
}
