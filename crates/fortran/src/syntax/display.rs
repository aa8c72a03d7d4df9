//! Expressions as Fortran text. The tree keeps its parentheses, so none need be added.

use std::fmt::{Display, Formatter, Result};

use super::{
    Argument, ArgumentValue, Counter, ExponentLetter, Expr, ExprKind, KindSuffix, Length, Literal, Range, TypeKind,
    UnaryOp,
};

struct List<'a, T>(&'a [T]);

impl<T: Display> Display for List<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        self.0.iter().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", if index > 0 { "," } else { "" }))
    }
}

/// Nothing, or the value between two texts.
struct Optional<'a, T>(&'a str, &'a Option<T>, &'a str);

impl<T: Display> Display for Optional<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let Self(before, value, after) = self;
        value.iter().try_for_each(|value| write!(f, "{before}{value}{after}"))
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match &self.kind {
            ExprKind::Literal(literal) => literal.fmt(f),
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Apply(base, arguments) => write!(f, "{base}({})", List(arguments)),
            ExprKind::Member(base, name) => write!(f, "{base}%{}", name.text),
            ExprKind::Coindexed(base, arguments) => write!(f, "{base}[{}]", List(arguments)),
            ExprKind::Parentheses(inner) => write!(f, "({inner})"),
            ExprKind::Complex(re, im) => write!(f, "({re},{im})"),
            ExprKind::Array(ty, values) => {
                write!(f, "[{}{}]", Optional("", &ty.as_ref().map(|ty| &ty.kind), "::"), List(values))
            }
            ExprKind::ImpliedDo(implied) => {
                let Counter { variable, first, last, step } = &implied.counter;
                write!(f, "({},{}={first},{last}{})", List(&implied.values), variable.text, Optional(",", step, ""))
            }
            ExprKind::Unary(UnaryOp::Plus, operand) => write!(f, "+{operand}"),
            ExprKind::Unary(UnaryOp::Minus, operand) => write!(f, "-{operand}"),
            ExprKind::Unary(UnaryOp::Not, operand) => write!(f, ".not.{operand}"),
            ExprKind::Unary(UnaryOp::Defined(name), operand) => write!(f, ".{name}.{operand}"),
            ExprKind::Binary(op, left, right) => write!(f, "{left}{}{right}", op.spelling()),
        }
    }
}

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Integer { value, kind } => write!(f, "{value}{}", Optional("_", kind, "")),
            Self::Real { text, exponent, kind } => {
                let letter = match exponent {
                    ExponentLetter::E => "e",
                    ExponentLetter::D => "d",
                    ExponentLetter::Q => "q",
                };
                write!(f, "{}{}", text.replace('e', letter), Optional("_", kind, ""))
            }
            Self::Logical { value, kind } => write!(f, ".{value}.{}", Optional("_", kind, "")),
            Self::Character { value, kind } => {
                write!(f, "{}'{}'", Optional("", kind, "_"), String::from_utf8_lossy(value).replace('\'', "''"))
            }
            Self::Boz(value) => write!(f, "z'{value:x}'"),
        }
    }
}

impl Display for KindSuffix {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Name(name) => name.fmt(f),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter) -> Result {
        Optional("", &self.keyword.as_ref().map(|keyword| &keyword.text), "=").fmt(f)?;
        match &self.value {
            ArgumentValue::Expr(expr) => expr.fmt(f),
            ArgumentValue::Range(range) => {
                let Range { lower, upper, stride } = &**range;
                write!(f, "{}:{}{}", Optional("", lower, ""), Optional("", upper, ""), Optional(":", stride, ""))
            }
            ArgumentValue::Star => f.write_str("*"),
            ArgumentValue::ToStar(lower) => write!(f, "{lower}:*"),
            ArgumentValue::AlternateReturn(label) => write!(f, "*{label}"),
        }
    }
}

/// As in an array constructor, where a derived type is its bare name.
impl Display for TypeKind {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Integer(kind) => write!(f, "integer{}", Optional("(", kind, ")")),
            Self::Real(kind) => write!(f, "real{}", Optional("(", kind, ")")),
            Self::Complex(kind) => write!(f, "complex{}", Optional("(", kind, ")")),
            Self::Logical(kind) => write!(f, "logical{}", Optional("(", kind, ")")),
            Self::DoublePrecision => f.write_str("double precision"),
            Self::DoubleComplex => f.write_str("double complex"),
            Self::Character { length, kind } => {
                let length = match length {
                    None => "1".to_owned(),
                    Some(Length::Explicit(length)) => length.to_string(),
                    Some(Length::Assumed) => "*".to_owned(),
                    Some(Length::Deferred) => ":".to_owned(),
                };
                write!(f, "character({length}{})", Optional(",", kind, ""))
            }
            Self::Derived(name, parameters) | Self::Class(name, parameters) => {
                let parameters = (!parameters.is_empty()).then_some(List(parameters));
                write!(f, "{}{}", name.text, Optional("(", &parameters, ")"))
            }
            Self::Assumed => f.write_str("type(*)"),
            Self::Unlimited => f.write_str("class(*)"),
            Self::Procedure(_) | Self::ProcedureReturning(_) => f.write_str("procedure"),
        }
    }
}
