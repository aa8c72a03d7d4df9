//! The IR as text. `Display` and `FromStr` of a verified [`Module`] give back the same module, spans included.
//!
//! ```text
//! source "scale.c"
//!
//! launcher main "gangway_1f_0" {  @4
//!   capture n: i32
//!   capture a: *f64 array
//!   capture sum: f64
//!   parallel async(1) {
//!     map copy a over [n as i64]
//!     var i: i32
//!     for i in 0..n independent gang vector reduce(add sum) {  @5:3+3
//!       a[i] = 2.0 * a[i]  @6
//!       sum = sum + a[i]  @7
//!     }
//!   }
//! }
//! ```
//!
//! A statement takes one line, and `//` starts a comment. `tests/ir/*.ir` use every form.
//!
//! | form | meaning |
//! | --- | --- |
//! | `i#2`, `#1`, `'a%b'` | the second `i`, the first variable with no name, and a name that is no identifier |
//! | `::table`, `$lane` | a global and a builtin |
//! | `1`, `1.0`, `null` | of the type that the place or the other operand has, and else `i64` and `f64` |
//! | `i32(1)`, `f32(inf)`, `null(*f64)` | of this type |
//! | `a[i from 1 of n, j by n]`, `p[]` | index, lower bound (0), extent (none) and stride (1); `*p`. An index is cast to `i64` |
//! | `over [n, m by s from k] [r]` | a section: counts, strides (1), offset (0), and its rows |
//! | `0..n`, `1..=n step 2` | a loop's bounds, without and with the limit |
//! | `@2/14:3+5 :9+1` | the spans of the line's nodes: file, line, column and length |
//! | `vars a, b, unused: i32` | last in a function: its variables, if not in the order of their declarations |
//!
//! A span, or its file or line, is left out where it is that of the span before. Operators bind as in Rust.

mod lex;
mod names;
mod parse;
mod print;

use std::fmt;
use std::str::FromStr;

use crate::{BinaryOp, Expr, ExprKind, Function, Module, Stmt, Type, UnaryOp};
use print::Printer;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// Of the text, counted from 1.
    pub line: usize,
    pub message: String,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {} of the IR: {}", self.line, self.message)
    }
}

impl std::error::Error for ParseError {}

impl FromStr for Module {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        parse::module(&lex::lines(text)?)
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Printer::exact(self).module())
    }
}

/// Text for people. It leaves out sources, spans and the order of variables, and copes with invalid IR.
impl Module {
    pub fn outline(&self) -> String {
        Printer::outline(self).module()
    }

    pub fn function_text(&self, function: &Function) -> String {
        Printer::outline(self).lines(|printer| printer.function(&names::spell(&function.name), function))
    }

    pub fn stmt_text(&self, function: &Function, stmt: &Stmt) -> String {
        Printer::outline(self).within(function).lines(|printer| printer.stmt(stmt))
    }

    pub fn expr_text(&self, function: &Function, expr: &Expr) -> String {
        Printer::outline(self).within(function).expr(expr)
    }

    pub fn type_text(&self, ty: &Type) -> String {
        Printer::outline(self).ty(ty)
    }
}

const SCALAR_TYPES: [(&str, Type); 13] = [
    ("bool", Type::Bool),
    ("i8", Type::Int { bytes: 1, signed: true }),
    ("i16", Type::Int { bytes: 2, signed: true }),
    ("i32", Type::I32),
    ("i64", Type::I64),
    ("u8", Type::U8),
    ("u16", Type::Int { bytes: 2, signed: false }),
    ("u32", Type::U32),
    ("u64", Type::U64),
    ("f32", Type::F32),
    ("f64", Type::F64),
    ("complex32", Type::Complex { part_bytes: 4 }),
    ("complex64", Type::Complex { part_bytes: 8 }),
];

fn scalar_type(name: &str) -> Option<Type> {
    SCALAR_TYPES.iter().find(|(known, _)| *known == name).map(|(_, ty)| ty.clone())
}

const PREFIX_OPERATORS: [(&str, UnaryOp); 3] = [("-", UnaryOp::Negate), ("!", UnaryOp::Not), ("~", UnaryOp::BitNot)];

/// With how tightly each binds. `min` and `max` are written as calls.
const INFIX_OPERATORS: [(&str, BinaryOp, u8); 18] = [
    ("||", BinaryOp::Or, 1),
    ("&&", BinaryOp::And, 2),
    ("==", BinaryOp::Eq, 3),
    ("!=", BinaryOp::Ne, 3),
    ("<", BinaryOp::Lt, 3),
    ("<=", BinaryOp::Le, 3),
    (">", BinaryOp::Gt, 3),
    (">=", BinaryOp::Ge, 3),
    ("|", BinaryOp::BitOr, 4),
    ("^", BinaryOp::BitXor, 5),
    ("&", BinaryOp::BitAnd, 6),
    ("<<", BinaryOp::ShiftLeft, 7),
    (">>", BinaryOp::ShiftRight, 7),
    ("+", BinaryOp::Add, 8),
    ("-", BinaryOp::Sub, 8),
    ("*", BinaryOp::Mul, 9),
    ("/", BinaryOp::Div, 9),
    ("%", BinaryOp::Rem, 9),
];

/// Whether a literal operand of `op` takes the type of the other operand.
fn has_alike_operands(op: BinaryOp) -> bool {
    !matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
}

/// The name of a data item whose text gives none: that of the variable that is its base, or whose address is.
fn default_item_name<'a>(function: &'a Function, base: &Expr) -> &'a str {
    let named = if let ExprKind::AddressOf(place) = &base.kind { place } else { base };
    named.as_var().and_then(|var| function.vars.get(var)).map_or("", |var| &var.name)
}
