//! Expressions: literals, operators and conversions.

use gangway_diagnostics::Span;
use gangway_ir::{self as ir, BinaryOp as Op, Expr, MathFn};

use super::Body;
use super::arguments::Actual;
use super::constant::{known, literal_text};
use super::evaluate::{as_float, evaluated};
use super::value::{Array, CHARACTER_CODE, Scalar, Value};
use crate::model::Type;
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, BinaryOp, ExponentLetter, ExprKind, KindSuffix, Literal, UnaryOp};

/// The type in which two numbers are combined.
pub fn common_type(left: &Type, right: &Type) -> Option<Type> {
    use Type::{Complex, Integer, Real};
    Some(match (left, right) {
        (Integer(a), Integer(b)) => Integer(*a.max(b)),
        (Real(a), Real(b)) => Real(*a.max(b)),
        (Complex(a), Complex(b) | Real(b)) | (Real(a), Complex(b)) => Complex(*a.max(b)),
        (Integer(_), other @ (Real(_) | Complex(_))) | (other @ (Real(_) | Complex(_)), Integer(_)) => other.clone(),
        _ => return None,
    })
}

impl Body<'_, '_> {
    pub(super) fn value(&mut self, expr: &syntax::Expr) -> Result<Value> {
        let statement = std::mem::replace(&mut self.span, expr.span);
        let value = self.value_at(expr, expr.span);
        self.span = statement;
        value
    }

    fn value_at(&mut self, expr: &syntax::Expr, span: Span) -> Result<Value> {
        match &expr.kind {
            ExprKind::Literal(literal) => self.written_literal(literal),
            ExprKind::Name(name) => {
                let var = self.program.variable(self.scope, name, span)?;
                self.variable(&var, name)
            }
            ExprKind::Apply(base, arguments) => self.apply(base, arguments),
            ExprKind::Member(whole, name) => {
                let whole = self.value(whole)?;
                self.member(whole, &name.text, name.span)
            }
            ExprKind::Parentheses(inner) => {
                let inner = self.value(inner)?;
                if inner.rank() == 0 { Ok(inner) } else { self.elementwise(vec![inner], |_, mut it| Ok(it.remove(0))) }
            }
            ExprKind::Complex(real, imaginary) => {
                let parts = [self.value(real)?.scalar(span)?, self.value(imaginary)?.scalar(span)?];
                let kinds =
                    parts.iter().filter_map(|part| if let Type::Real(kind) = part.ty { Some(kind) } else { None });
                let kind = kinds.max().unwrap_or(self.program.kinds.real);
                self.complex(parts, kind)
            }
            ExprKind::Array(ty, items) => self.array_constructor(ty.as_deref(), items),
            ExprKind::Unary(op, operand) => self.unary(op, operand),
            ExprKind::Binary(op, left, right) => self.binary(op, left, right),
            ExprKind::ImpliedDo(_) => Err(invalid("an implied `do` cannot stand here", span)),
            ExprKind::Coindexed(..) => Err(unsupported("a coarray", span)),
        }
    }

    /// An `i64`.
    pub(super) fn integer(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        self.value(expr)?.integer(expr.span)
    }

    /// A `Bool`.
    pub(super) fn condition(&mut self, expr: &syntax::Expr) -> Result<Expr> {
        self.value(expr)?.condition(expr.span)
    }

    /// As it is stored, but that extended precision is computed as double: only constants can have it.
    pub(super) fn value_type(&mut self, ty: &Type) -> Result<ir::Type> {
        match ty {
            Type::Real(10 | 16) => Ok(ir::Type::F64),
            Type::Complex(10 | 16) => Ok(ir::Type::Complex { part_bytes: 8 }),
            _ => self.program.stored_type(ty, self.span),
        }
    }

    /// Of any arithmetic or `Bool` expression.
    pub(super) fn typed(&mut self, ty: Type, expr: Expr) -> Result<Value> {
        let stored = self.value_type(&ty)?;
        Ok(Value::of(ty, expr.cast(stored)))
    }

    pub(super) fn default_logical(&mut self, truth: Expr) -> Result<Value> {
        self.typed(Type::Logical(self.program.kinds.integer), truth)
    }

    pub(super) fn complex(&mut self, parts: [Scalar; 2], kind: u8) -> Result<Value> {
        let parts = parts.into_iter().map(|part| self.convert(part, &Type::Real(kind))).collect::<Result<_>>()?;
        Ok(Value::of(Type::Complex(kind), Expr::math(MathFn::Complex, parts, self.value_type(&Type::Complex(kind))?)))
    }

    /// As assignment converts.
    pub(super) fn convert(&mut self, from: Scalar, to: &Type) -> Result<Expr> {
        let stored = self.value_type(to)?;
        match (&from.ty, to) {
            (same, _) if same == to => Ok(from.expr),
            (Type::Complex(kind), Type::Integer(_) | Type::Real(_)) => {
                Ok(Expr::math(MathFn::Real, vec![from.expr], self.value_type(&Type::Real(*kind))?).cast(stored))
            }
            (Type::Logical(_) | Type::Integer(_), Type::Logical(_)) | (Type::Logical(_), Type::Integer(_)) => {
                Ok(from.truth().cast(stored))
            }
            (number, _) if common_type(number, to).is_some() => Ok(from.expr.cast(stored)),
            (other, _) => {
                let [other, to] = [other, to].map(|ty| self.program.describe_type(ty));
                Err(invalid(format!("{other} cannot be converted to {to}"), self.span))
            }
        }
    }

    fn written_literal(&mut self, literal: &Literal) -> Result<Value> {
        let (kinds, span) = (self.program.kinds, self.span);
        match literal {
            Literal::Integer { value, kind } => {
                let value = u64::try_from(*value).map_err(|_| unsupported("an integer of more than 64 bits", span))?;
                let kind = self.suffix(kind, kinds.integer)?;
                self.typed(Type::Integer(kind), Expr::i64(value.cast_signed()))
            }
            Literal::Boz(bits) => self.typed(Type::Integer(8), Expr::i64(*bits as i64)),
            Literal::Real { text, exponent, kind } => {
                let implied = match exponent {
                    ExponentLetter::E => kinds.real,
                    ExponentLetter::D => kinds.double,
                    ExponentLetter::Q => 16,
                };
                let kind = self.suffix(kind, implied)?;
                let value = if kind == 4 { text.parse::<f32>().map(f64::from) } else { text.parse() };
                self.typed(
                    Type::Real(kind),
                    Expr::float(value.map_err(|_| invalid("this is no number", span))?, ir::Type::F64),
                )
            }
            Literal::Logical { value, kind } => {
                let kind = self.suffix(kind, kinds.integer)?;
                self.typed(Type::Logical(kind), Expr::bool(*value))
            }
            Literal::Character { value, kind } if self.suffix(kind, 1)? == 1 => Ok(literal_text(value)),
            Literal::Character { .. } => Err(unsupported("a wide character", span)),
        }
    }

    fn suffix(&mut self, suffix: &Option<KindSuffix>, default: u8) -> Result<u8> {
        let kind = match suffix {
            None => return Ok(default),
            Some(KindSuffix::Number(kind)) => i64::from(*kind),
            Some(KindSuffix::Name(name)) => {
                let var = self.program.variable(self.scope, name, self.span)?;
                known(self.variable(&var, name)?.integer(self.span)?, self.span)?
            }
        };
        u8::try_from(kind).map_err(|_| invalid("there is no such kind", self.span))
    }

    /// Applies `operation` to scalars, or to each element of arrays of one shape.
    pub(super) fn elementwise(
        &mut self,
        operands: Vec<Value>,
        operation: impl Fn(&mut Body, Vec<Value>) -> Result<Value> + 'static,
    ) -> Result<Value> {
        let extents = self.common_extents(&operands)?;
        if extents.is_empty() {
            return operation(self, operands);
        }
        let firsts = operands.iter().map(|operand| operand.first(self)).collect::<Result<_>>()?;
        let sample = self.probe(|body| operation(body, firsts))?;
        if sample.rank() > 0 {
            return Err(invalid("only one part of a designator may be an array", self.span));
        }
        Ok(Value::Array(Array::computed(sample.ty(), &extents, move |body, positions| {
            let elements = operands.iter().map(|operand| operand.nth(body, positions)).collect::<Result<_>>()?;
            operation(body, elements)
        })))
    }

    /// The shape of the arrays among these values. Literals are preferred, since they let loops unroll.
    pub(super) fn common_extents(&self, values: &[Value]) -> Result<Vec<Expr>> {
        let mut common: Vec<Expr> = Vec::new();
        for value in values.iter().filter(|value| value.rank() > 0) {
            let extents = value.extents(self.span)?;
            let differ = |(a, b): (&Expr, &Expr)| a.as_int().zip(b.as_int()).is_some_and(|(a, b)| a != b);
            if !common.is_empty() && (common.len() != extents.len() || common.iter().zip(&extents).any(differ)) {
                return Err(invalid("the arrays have different shapes", self.span));
            }
            let best = |(index, extent): (usize, Expr)| {
                common.get(index).filter(|_| extent.as_int().is_none()).cloned().unwrap_or(extent)
            };
            common = extents.into_iter().enumerate().map(best).collect();
        }
        Ok(common)
    }

    fn unary(&mut self, op: &UnaryOp, operand: &syntax::Expr) -> Result<Value> {
        let (value, span) = (self.value(operand)?, self.span);
        let is_number = common_type(&value.ty(), &value.ty()).is_some();
        let change: fn(Scalar) -> Expr = match op {
            UnaryOp::Plus if is_number => |scalar| scalar.expr,
            UnaryOp::Minus if is_number => |scalar| Expr::unary(ir::UnaryOp::Negate, scalar.expr),
            UnaryOp::Not if matches!(value.ty(), Type::Logical(_)) => |scalar| !scalar.truth(),
            UnaryOp::Plus => return self.defined_operation("operator(+)", vec![Actual::of(value, span)]),
            UnaryOp::Minus => return self.defined_operation("operator(-)", vec![Actual::of(value, span)]),
            UnaryOp::Not => return self.defined_operation("operator(.not.)", vec![Actual::of(value, span)]),
            UnaryOp::Defined(name) => {
                return self.defined_operation(&format!("operator(.{name}.)"), vec![Actual::of(value, span)]);
            }
        };
        self.elementwise(vec![value], move |body, mut operands| {
            let scalar = operands.remove(0).scalar(span)?;
            body.typed(scalar.ty.clone(), change(scalar))
        })
    }

    fn binary(&mut self, op: &BinaryOp, left: &syntax::Expr, right: &syntax::Expr) -> Result<Value> {
        let (first, span) = (self.value(left)?, self.span);
        let (calls, second) = self.nested(|body| body.value(right))?;
        if !is_intrinsic(op, &first, &second) {
            self.block.extend(calls);
            let actuals = vec![Actual::of(first, left.span), Actual::of(second, right.span)];
            return self.defined_operation(&op.generic_name(), actuals);
        }
        if matches!(op, BinaryOp::And | BinaryOp::Or) && !calls.is_empty() && first.rank() + second.rank() == 0 {
            // Programs count on `present(x) .and. f(x)` not calling `f`.
            let result = self.declare("", ir::Type::Bool, Some(first.condition(span)?));
            let mut then = calls;
            then.push(ir::Stmt::assign(result.clone(), second.condition(span)?, span));
            self.emit_when(if *op == BinaryOp::And { result.clone() } else { !result.clone() }, then);
            return self.default_logical(result);
        }
        self.block.extend(calls);
        let op = op.clone();
        self.elementwise(vec![first, second], move |body, operands| body.operate(&op, &operands[0], &operands[1]))
    }

    /// An intrinsic operation on two scalars.
    pub(super) fn operate(&mut self, op: &BinaryOp, left: &Value, right: &Value) -> Result<Value> {
        let (span, code) = (self.span, operation_code(op));
        if let (Value::Text(left), Value::Text(right)) = (left, right) {
            let Some(comparison) = code else { return Ok(concatenation(left.clone(), right.clone())) };
            let order = self.collate(left, right)?;
            return self.default_logical(Expr::binary(comparison, order, Expr::int(0, ir::Type::I32)));
        }
        let (left, right) = (left.clone().scalar(span)?, right.clone().scalar(span)?);
        match (code, common_type(&left.ty, &right.ty), (&left.ty, &right.ty)) {
            (Some(code), None, (Type::Logical(a), Type::Logical(b))) => {
                self.typed(Type::Logical(*a.max(b)), Expr::binary(code, left.truth(), right.truth()))
            }
            (Some(code), Some(ty), _) => {
                let result = Expr::binary(code, self.convert(left, &ty)?, self.convert(right, &ty)?);
                if code.is_comparison() { self.default_logical(result) } else { Ok(Value::of(ty, result)) }
            }
            (None, Some(ty), _) => self.power(left, right, ty),
            _ => Err(invalid(format!("`{}` does not take these types", op.spelling()), span)),
        }
    }

    fn power(&mut self, base: Scalar, exponent: Scalar, ty: Type) -> Result<Value> {
        let base = self.convert(base, &ty)?;
        // A square is exact either way, and far cheaper than `pow`.
        let (function, exponent) = match exponent.ty {
            Type::Integer(_) => (MathFn::PowInt, exponent.index()),
            _ if as_float(&exponent.expr) == Some(2.0) => (MathFn::PowInt, Expr::i64(2)),
            _ => (MathFn::Pow, self.convert(exponent, &ty)?),
        };
        let stored = base.ty.clone();
        Ok(Value::of(ty, evaluated(Expr::math(function, vec![base, exponent], stored))))
    }
}

fn is_intrinsic(op: &BinaryOp, left: &Value, right: &Value) -> bool {
    use BinaryOp::*;
    let is_comparison = matches!(op, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual);
    let conform = left.rank() == right.rank() || left.rank().min(right.rank()) == 0;
    conform
        && match (left.ty(), right.ty()) {
            (Type::Logical(_), Type::Logical(_)) => matches!(op, And | Or | Eqv | Neqv),
            (Type::Character(_), Type::Character(_)) => is_comparison || *op == Concatenate,
            (left, right) => match common_type(&left, &right) {
                Some(Type::Complex(_)) if is_comparison => matches!(op, Equal | NotEqual),
                Some(_) => is_comparison || matches!(op, Power | Multiply | Divide | Add | Subtract),
                None => false,
            },
        }
}

fn operation_code(op: &BinaryOp) -> Option<Op> {
    Some(match op {
        BinaryOp::Multiply => Op::Mul,
        BinaryOp::Divide => Op::Div,
        BinaryOp::Add => Op::Add,
        BinaryOp::Subtract => Op::Sub,
        BinaryOp::Equal | BinaryOp::Eqv => Op::Eq,
        BinaryOp::NotEqual | BinaryOp::Neqv => Op::Ne,
        BinaryOp::Less => Op::Lt,
        BinaryOp::LessOrEqual => Op::Le,
        BinaryOp::Greater => Op::Gt,
        BinaryOp::GreaterOrEqual => Op::Ge,
        BinaryOp::And => Op::And,
        BinaryOp::Or => Op::Or,
        BinaryOp::Power | BinaryOp::Concatenate | BinaryOp::Defined(_) => return None,
    })
}

fn concatenation(left: Array, right: Array) -> Value {
    Value::Text(Array::computed(CHARACTER_CODE, &[left.length() + right.length()], move |body, at| {
        let first = left.nth(body, at)?.scalar(body.span)?.expr;
        let second = right.nth(body, &[at[0].clone() - left.length()])?.scalar(body.span)?.expr;
        Ok(Value::of(CHARACTER_CODE, Expr::select(Expr::binary(Op::Le, at[0].clone(), left.length()), first, second)))
    }))
}
