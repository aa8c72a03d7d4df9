//! Expressions, by precedence climbing.

use super::cursor::{Cursor, Parsed};
use crate::syntax::{
    Argument, ArgumentValue, BinaryOp, Counter, Expr, ExprKind, ImpliedDo, Literal, Range, UnaryOp, Unparsed,
};

/// Both limits keep every walk of the tree within a thread's stack.
const MOST_NESTING: u32 = 150;
const MOST_HEIGHT: u32 = 2000;

/// Loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Defined,
    Equivalence,
    Or,
    And,
    Comparison,
    Concatenation,
    Sum,
    Product,
    Power,
    Primary,
}

const MARKS: &[(&str, BinaryOp)] = &[
    ("+", BinaryOp::Add),
    ("-", BinaryOp::Subtract),
    ("**", BinaryOp::Power),
    ("*", BinaryOp::Multiply),
    ("//", BinaryOp::Concatenate),
    ("/=", BinaryOp::NotEqual),
    ("/", BinaryOp::Divide),
    ("==", BinaryOp::Equal),
    ("<=", BinaryOp::LessOrEqual),
    ("<", BinaryOp::Less),
    (">=", BinaryOp::GreaterOrEqual),
    (">", BinaryOp::Greater),
];

/// The operator's own, and the least of its right operand.
fn precedence(op: &BinaryOp) -> (Precedence, Precedence) {
    use BinaryOp::*;
    match op {
        Defined(_) => (Precedence::Defined, Precedence::Equivalence),
        Eqv | Neqv => (Precedence::Equivalence, Precedence::Or),
        Or => (Precedence::Or, Precedence::And),
        And => (Precedence::And, Precedence::Comparison),
        Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => {
            (Precedence::Comparison, Precedence::Concatenation)
        }
        Concatenate => (Precedence::Concatenation, Precedence::Sum),
        Add | Subtract => (Precedence::Sum, Precedence::Product),
        Multiply | Divide => (Precedence::Product, Precedence::Power),
        Power => (Precedence::Power, Precedence::Power),
    }
}

/// The operator that is written `.word.`.
pub fn dotted_operator(word: &str) -> BinaryOp {
    match word {
        "eq" => BinaryOp::Equal,
        "ne" => BinaryOp::NotEqual,
        "lt" => BinaryOp::Less,
        "le" => BinaryOp::LessOrEqual,
        "gt" => BinaryOp::Greater,
        "ge" => BinaryOp::GreaterOrEqual,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "eqv" => BinaryOp::Eqv,
        "neqv" | "xor" => BinaryOp::Neqv,
        _ => BinaryOp::Defined(word.to_owned()),
    }
}

/// The word of a leading `.word.`.
pub fn dotted_word(text: &[u8]) -> Option<&str> {
    let rest = text.strip_prefix(b".")?;
    let (word, rest) = rest.split_at(rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
    str::from_utf8(word).ok().filter(|word| !word.is_empty() && rest.starts_with(b"."))
}

impl Cursor<'_> {
    pub fn expr(&mut self) -> Parsed<Expr> {
        self.operation(Precedence::Defined)
    }

    /// An operand with no operators: a constant, a designator, a call or something in brackets.
    pub fn operand(&mut self) -> Parsed<Expr> {
        self.operation(Precedence::Primary)
    }

    /// Counts one level of nesting around `parse`.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MOST_NESTING {
            return self.fail(Unparsed::TOO_DEEP);
        }
        self.nesting += 1;
        let siblings = std::mem::take(&mut self.height);
        let parsed = parse(self);
        self.height = self.height.max(siblings);
        self.nesting -= 1;
        parsed
    }

    fn operation(&mut self, least: Precedence) -> Parsed<Expr> {
        self.nested(|cursor| {
            let start = cursor.mark();
            let mut left = cursor.unary(least)?;
            while let Some((op, right_least)) = cursor.attempt(|ahead| ahead.operator_within(least)) {
                let right = cursor.operation(right_least)?;
                left = cursor.node(ExprKind::Binary(op, Box::new(left), Box::new(right)), start)?;
            }
            Ok(left)
        })
    }

    fn node(&mut self, kind: ExprKind, start: usize) -> Parsed<Expr> {
        self.height += 1;
        if self.height > MOST_HEIGHT {
            return self.fail(Unparsed::TOO_LONG);
        }
        Ok(Expr { kind, span: self.span_from(start) })
    }

    fn operator_within(&mut self, least: Precedence) -> Parsed<(BinaryOp, Precedence)> {
        let op = self.binary_operator()?;
        let (own, right_least) = precedence(&op);
        let ends_constructor = matches!(op, BinaryOp::Divide | BinaryOp::Concatenate) && self.sees(")");
        if own < least || ends_constructor { self.fail("expected an operator") } else { Ok((op, right_least)) }
    }

    pub fn binary_operator(&mut self) -> Parsed<BinaryOp> {
        if let Some(word) = dotted_word(self.rest()) {
            self.advance(word.len() + 2);
            return Ok(dotted_operator(word));
        }
        self.eat_one_of(MARKS).ok_or(self.failure("expected an operator"))
    }

    /// A sign may follow another operator, as in `a * -b`.
    fn unary(&mut self, least: Precedence) -> Parsed<Expr> {
        let start = self.mark();
        let (op, length, operand_least) = match (self.peek(), dotted_word(self.rest())) {
            (Some(b'+'), _) => (UnaryOp::Plus, 1, least.max(Precedence::Product)),
            (Some(b'-'), _) => (UnaryOp::Minus, 1, least.max(Precedence::Product)),
            (_, None | Some("true" | "false")) => return self.postfixed(),
            (_, Some("not")) => (UnaryOp::Not, ".not.".len(), Precedence::Comparison),
            (_, Some(word)) => (UnaryOp::Defined(word.to_owned()), word.len() + 2, Precedence::Primary),
        };
        self.advance(length);
        let operand = self.operation(operand_least)?;
        self.node(ExprKind::Unary(op, Box::new(operand)), start)
    }

    fn postfixed(&mut self) -> Parsed<Expr> {
        let start = self.mark();
        let kind = self.primary()?;
        let takes_postfix = matches!(kind, ExprKind::Name(_) | ExprKind::Literal(Literal::Character { .. }));
        let mut expr = self.node(kind, start)?;
        while takes_postfix && let Some(mark @ (b'(' | b'[' | b'%')) = self.peek() {
            let kind = self.postfix(mark, Box::new(expr))?;
            expr = self.node(kind, start)?;
        }
        Ok(expr)
    }

    fn postfix(&mut self, mark: u8, base: Box<Expr>) -> Parsed<ExprKind> {
        if mark == b'(' {
            return Ok(ExprKind::Apply(base, self.arguments()?));
        }
        self.advance(1);
        if mark == b'%' {
            return Ok(ExprKind::Member(base, self.name()?));
        }
        let arguments = self.list(Self::argument)?;
        self.expect("]")?;
        Ok(ExprKind::Coindexed(base, arguments))
    }

    fn primary(&mut self) -> Parsed<ExprKind> {
        if let Some(literal) = self.literal()? {
            Ok(ExprKind::Literal(literal))
        } else if self.eat("(/") {
            self.array_constructor("/)")
        } else if self.eat("[") {
            self.array_constructor("]")
        } else if self.sees("(") {
            self.parenthesised(Self::bracketed)
        } else if self.eat("%") {
            Ok(ExprKind::Name(format!("%{}", self.name()?.text)))
        } else {
            let word = self.word().ok_or(self.failure("expected an expression"))?;
            Ok(ExprKind::Name(String::from_utf8_lossy(word).into_owned()))
        }
    }

    fn array_constructor(&mut self, close: &'static str) -> Parsed<ExprKind> {
        let ty = self.leading_type()?.map(Box::new);
        let values = if self.sees(close) { Vec::new() } else { self.list(Self::expr)? };
        self.expect(close)?;
        Ok(ExprKind::Array(ty, values))
    }

    /// What is inside `(a)`, `(re, im)` or an implied `do`.
    fn bracketed(&mut self) -> Parsed<ExprKind> {
        let mut values = vec![self.expr()?];
        while self.eat(",") {
            if self.clone().keyword().is_some() {
                return Ok(ExprKind::ImpliedDo(Box::new(ImpliedDo { values, counter: self.counter(",")? })));
            }
            values.push(self.expr()?);
        }
        let mut values = values.into_iter().map(Box::new);
        match (values.next(), values.next(), values.next()) {
            (Some(inner), None, _) => Ok(ExprKind::Parentheses(inner)),
            (Some(re), Some(im), None) => Ok(ExprKind::Complex(re, im)),
            _ => self.fail("expected the counter of an implied `do`"),
        }
    }

    pub fn counter(&mut self, separator: &'static str) -> Parsed<Counter> {
        let variable = self.name()?;
        self.expect("=")?;
        let first = self.expr()?;
        self.expect(separator)?;
        Ok(Counter { variable, first, last: self.expr()?, step: self.after(separator, Self::expr)? })
    }

    pub fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.parenthesised_list(Self::argument)
    }

    pub fn argument(&mut self) -> Parsed<Argument> {
        let start = self.mark();
        let keyword = self.keyword();
        let value = self.argument_value()?;
        Ok(Argument { keyword, value, span: self.span_from(start) })
    }

    fn argument_value(&mut self) -> Parsed<ArgumentValue> {
        if self.eat("*") || self.eat("&") {
            return Ok(self.attempt(Self::label).map_or(ArgumentValue::Star, ArgumentValue::AlternateReturn));
        }
        let lower = self.bound()?;
        if self.eat(":") {
            self.range_from(lower)
        } else {
            lower.map(ArgumentValue::Expr).ok_or(self.failure("expected an expression"))
        }
    }

    fn range_from(&mut self, lower: Option<Expr>) -> Parsed<ArgumentValue> {
        match lower {
            Some(lower) if self.eat("*") => Ok(ArgumentValue::ToStar(lower)),
            _ => Ok(ArgumentValue::Range(Box::new(Range {
                lower,
                upper: self.bound()?,
                stride: self.after(":", Self::expr)?,
            }))),
        }
    }

    /// An expression that may be left out of a range.
    pub fn bound(&mut self) -> Parsed<Option<Expr>> {
        if matches!(self.peek(), None | Some(b':' | b',' | b')' | b']')) { Ok(None) } else { self.expr().map(Some) }
    }
}
