use gangway_diagnostics::Span;

use super::{Label, Name, TypeSpec};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    Name(String),
    /// `base(arguments)`: an element, section, substring, function reference or structure constructor.
    Apply(Box<Expr>, Vec<Argument>),
    /// `base%name`
    Member(Box<Expr>, Name),
    /// `base[arguments]`
    Coindexed(Box<Expr>, Vec<Argument>),
    Parentheses(Box<Expr>),
    /// `(re, im)`
    Complex(Box<Expr>, Box<Expr>),
    /// `[type :: values]`
    Array(Option<Box<TypeSpec>>, Vec<Expr>),
    /// Only among the values of an array constructor, and in the lists of I/O and `data` statements.
    ImpliedDo(Box<ImpliedDo>),
    Unary(UnaryOp, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Integer {
        value: u128,
        kind: Option<KindSuffix>,
    },
    /// `text` is as `str::parse::<f64>` reads it: its exponent letter is `e`, whichever was written.
    Real {
        text: String,
        exponent: ExponentLetter,
        kind: Option<KindSuffix>,
    },
    Logical {
        value: bool,
        kind: Option<KindSuffix>,
    },
    /// Also a Hollerith constant. Doubled quotes are single here.
    Character {
        value: Vec<u8>,
        kind: Option<KindSuffix>,
    },
    Boz(u128),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KindSuffix {
    Number(u32),
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExponentLetter {
    /// Also a constant with no exponent.
    E,
    D,
    Q,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Minus,
    Not,
    /// Without its dots.
    Defined(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Power,
    Multiply,
    Divide,
    Add,
    Subtract,
    Concatenate,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Eqv,
    /// Also `.xor.`.
    Neqv,
    /// Without its dots.
    Defined(String),
}

/// An actual argument, a subscript, a type parameter, or a specifier such as `stat=s`.
#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub keyword: Option<Name>,
    pub value: ArgumentValue,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ArgumentValue {
    /// `%val(x)`, `%ref(x)` and `%loc(x)` are applications of the names `%val`, `%ref` and `%loc`.
    Expr(Expr),
    Range(Box<Range>),
    Star,
    /// `lower:*`, in the bounds of a coarray.
    ToStar(Expr),
    /// `*10`
    AlternateReturn(Label),
}

/// `lower:upper:stride`
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Range {
    pub lower: Option<Expr>,
    pub upper: Option<Expr>,
    pub stride: Option<Expr>,
}

/// `(values, variable = first, last, step)`
#[derive(Clone, Debug, PartialEq)]
pub struct ImpliedDo {
    pub values: Vec<Expr>,
    pub counter: Counter,
}

/// `variable = first, last, step`, or the same with colons.
#[derive(Clone, Debug, PartialEq)]
pub struct Counter {
    pub variable: Name,
    pub first: Expr,
    pub last: Expr,
    pub step: Option<Expr>,
}

impl Expr {
    pub fn as_name(&self) -> Option<&str> {
        match &self.kind {
            ExprKind::Name(name) => Some(name),
            _ => None,
        }
    }
}

impl Argument {
    pub fn as_expr(&self) -> Option<&Expr> {
        match &self.value {
            ArgumentValue::Expr(expr) => Some(expr),
            _ => None,
        }
    }
}
