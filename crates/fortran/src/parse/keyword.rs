//! Tells what a statement is from its outline, without parsing its expressions.

use super::cursor::Cursor;

/// What an `end` statement can close.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nest {
    Associate,
    Block,
    Critical,
    Do,
    Enum,
    Forall,
    If,
    Interface,
    Select,
    Structure,
    Type,
    Unit,
    Where,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Assignment,
    /// An executable statement that is not a construct.
    Action,
    Declaration,
    Start(Nest),
    /// `else`, `case` and the like.
    Divide(Nest),
    End(Nest),
    Contains,
    Format,
    Unknown,
}

const ENDINGS: &[(&str, Keyword)] = &[
    ("do", Keyword::End(Nest::Do)),
    ("if", Keyword::End(Nest::If)),
    ("associate", Keyword::End(Nest::Associate)),
    ("block", Keyword::End(Nest::Block)),
    ("critical", Keyword::End(Nest::Critical)),
    ("enum", Keyword::End(Nest::Enum)),
    ("file", Keyword::Action),
    ("forall", Keyword::End(Nest::Forall)),
    ("function", Keyword::End(Nest::Unit)),
    ("interface", Keyword::End(Nest::Interface)),
    ("module", Keyword::End(Nest::Unit)),
    ("procedure", Keyword::End(Nest::Unit)),
    ("program", Keyword::End(Nest::Unit)),
    ("select", Keyword::End(Nest::Select)),
    ("structure", Keyword::End(Nest::Structure)),
    ("submodule", Keyword::End(Nest::Unit)),
    ("subroutine", Keyword::End(Nest::Unit)),
    ("type", Keyword::End(Nest::Type)),
    ("where", Keyword::End(Nest::Where)),
];

/// The first that fits counts.
const OPENINGS: &[(&str, Keyword)] = &[
    ("double precision", Keyword::Declaration),
    ("double complex", Keyword::Declaration),
    ("do", Keyword::Start(Nest::Do)),
    ("else where", Keyword::Divide(Nest::Where)),
    ("else", Keyword::Divide(Nest::If)),
    ("case", Keyword::Divide(Nest::Select)),
    ("class is (", Keyword::Divide(Nest::Select)),
    ("class default", Keyword::Divide(Nest::Select)),
    ("type is (", Keyword::Divide(Nest::Select)),
    ("rank", Keyword::Divide(Nest::Select)),
    ("type (", Keyword::Declaration),
    ("type", Keyword::Start(Nest::Type)),
    ("select", Keyword::Start(Nest::Select)),
    ("associate (", Keyword::Start(Nest::Associate)),
    ("block", Keyword::Start(Nest::Block)),
    ("critical", Keyword::Start(Nest::Critical)),
    ("abstract interface", Keyword::Start(Nest::Interface)),
    ("interface", Keyword::Start(Nest::Interface)),
    ("enum ,", Keyword::Start(Nest::Enum)),
    ("structure", Keyword::Start(Nest::Structure)),
    ("contains", Keyword::Contains),
    ("format (", Keyword::Format),
];

const DECLARATIONS: &[&str] = &[
    "real",
    "integer",
    "logical",
    "character",
    "use",
    "class",
    "complex",
    "byte",
    "procedure",
    "import",
    "implicit",
    "parameter",
    "dimension",
    "codimension",
    "common",
    "data",
    "equivalence",
    "namelist",
    "entry",
    "bind",
    "allocatable",
    "asynchronous",
    "automatic",
    "contiguous",
    "external",
    "intent",
    "intrinsic",
    "optional",
    "pointer",
    "private",
    "protected",
    "public",
    "save",
    "static",
    "target",
    "value",
    "volatile",
    "include",
];

const ACTIONS: &[&str] = &[
    "call",
    "write",
    "print",
    "return",
    "continue",
    "allocate",
    "deallocate",
    "nullify",
    "cycle",
    "exit",
    "go to",
    "stop",
    "error stop",
    "read",
    "open",
    "close",
    "inquire",
    "rewind",
    "backspace",
    "flush",
    "wait",
    "assign",
    "pause",
    "sync",
    "lock",
    "unlock",
    "event",
    "fail image",
];

/// The cursor stands after the label and the construct name.
pub fn classify(statement: &Cursor) -> Keyword {
    let mut cursor = statement.clone();
    if is_assignment(statement) {
        Keyword::Assignment
    } else if cursor.eat("end") {
        if cursor.is_at_end() {
            Keyword::End(Nest::Unit)
        } else {
            cursor.eat_one_of(ENDINGS).unwrap_or(Keyword::Unknown)
        }
    } else if let Some(nest) = cursor.eat_one_of(&[("if", Nest::If), ("where", Nest::Where), ("forall", Nest::Forall)])
    {
        cursor.skip_brackets();
        let is_construct = (nest != Nest::If || cursor.eat("then")) && cursor.is_at_end();
        if is_construct { Keyword::Start(nest) } else { Keyword::Action }
    } else if ACTIONS.iter().any(|keyword| cursor.eat(keyword)) {
        Keyword::Action
    } else if let Some(keyword) = cursor.eat_one_of(OPENINGS) {
        keyword
    } else if DECLARATIONS.iter().any(|keyword| cursor.eat(keyword)) {
        Keyword::Declaration
    } else {
        Keyword::Unknown
    }
}

/// Fortran reserves no word, so `if(i) = 1` and `do 10 i = 1.5` are assignments.
pub fn is_assignment(statement: &Cursor) -> bool {
    let mut cursor = statement.clone();
    if cursor.word().is_none() {
        return false;
    }
    while cursor.skip_brackets() || cursor.eat("%") && cursor.word().is_some() {}
    cursor.sees("=") && !cursor.outline().any(|(_, byte, depth)| byte == b',' && depth == 0)
}
