//! Builds each node as it is written, with no folding. What is ill-typed is left for the verifier.

use super::{Parse, Parser};
use crate::text::lex::is_number;
use crate::text::{INFIX_OPERATORS, PREFIX_OPERATORS, has_alike_operands, scalar_type};
use crate::verify::math_result;
use crate::*;

/// An expression, or a literal that waits to learn its type.
enum Operand {
    Typed(Expr),
    Int(i128),
    Float(f64),
    Null,
}

impl Parser<'_> {
    pub(super) fn expr(&mut self) -> Parse<Expr> {
        self.infix(0).and_then(|operand| self.settle(operand, None))
    }

    pub(super) fn typed(&mut self, ty: &Type) -> Parse<Expr> {
        self.infix(0).and_then(|operand| self.settle(operand, Some(ty)))
    }

    pub(super) fn arguments(&mut self) -> Parse<Vec<Expr>> {
        self.list("(", ")", Self::expr)
    }

    /// `word expr`, or else the literal `default`.
    pub(super) fn or_default(&mut self, word: &str, default: i64) -> Parse<Expr> {
        Ok(self.optional(word, Self::expr)?.unwrap_or(Expr::i64(default)))
    }

    fn settle(&self, operand: Operand, expected: Option<&Type>) -> Parse<Expr> {
        Ok(match (operand, expected) {
            (Operand::Typed(expr), _) => expr,
            (Operand::Int(value), Some(ty @ Type::Float { .. })) => Expr::float(value as f64, ty.clone()),
            (Operand::Int(value), _) => {
                Expr::int(value as i64, expected.filter(|ty| ty.is_int()).unwrap_or(&Type::I64).clone())
            }
            (Operand::Float(value), _) => {
                Expr::float(value, expected.filter(|ty| ty.is_float()).unwrap_or(&Type::F64).clone())
            }
            (Operand::Null, Some(ty @ Type::Pointer(_))) => Expr::int(0, ty.clone()),
            (Operand::Null, _) => return self.text.fail("`null` needs a type here, as in `null(*f64)`"),
        })
    }

    fn settle_alike(&self, left: Operand, right: Operand) -> Parse<[Expr; 2]> {
        let left = self.settle(left, if let Operand::Typed(right) = &right { Some(&right.ty) } else { None })?;
        let right = self.settle(right, Some(&left.ty))?;
        Ok([left, right])
    }

    fn infix(&mut self, least: u8) -> Parse<Operand> {
        let mut left = self.cast()?;
        let binds = |token| INFIX_OPERATORS.into_iter().find(|known| known.0 == token && known.2 >= least);
        while let Some((_, op, binding)) = self.text.take(binds) {
            let right = self.infix(binding + 1)?;
            let operands = if has_alike_operands(op) {
                self.settle_alike(left, right)?
            } else {
                [self.settle(left, None)?, self.settle(right, None)?]
            };
            left = Operand::Typed(binary(op, operands));
        }
        Ok(left)
    }

    fn cast(&mut self) -> Parse<Operand> {
        let mut operand = self.prefix()?;
        while let Some(ty) = self.optional("as", Self::ty)? {
            operand = Operand::Typed(Expr { kind: ExprKind::Cast(Box::new(self.settle(operand, None)?)), ty });
        }
        Ok(operand)
    }

    fn prefix(&mut self) -> Parse<Operand> {
        if let Some(number) = self.number()? {
            return Ok(number);
        }
        let op = self.text.take(|token| PREFIX_OPERATORS.into_iter().find(|(symbol, _)| *symbol == token));
        if op.is_none() && !self.text.eat("&") {
            return self.postfix();
        }
        let operand = Box::new(self.prefix().and_then(|operand| self.settle(operand, None))?);
        let ty = operand.ty.clone();
        Ok(Operand::Typed(match op {
            Some((_, op)) => Expr { kind: ExprKind::Unary(op, operand), ty },
            None => Expr { kind: ExprKind::AddressOf(operand), ty: ty.pointer_to() },
        }))
    }

    fn number(&mut self) -> Parse<Option<Operand>> {
        if self.text.eat("nan") {
            let has_bits = self.text.peek(0) == "(";
            let bits = has_bits.then(|| self.parenthesized(|parser| parser.text.value())).transpose()?;
            return Ok(Some(Operand::Float(bits.map_or(f64::NAN, f64::from_bits))));
        }
        let digits = self.text.peek(usize::from(self.text.peek(0) == "-"));
        if !is_number(digits) && digits != "inf" {
            return Ok(None);
        }
        let sign = if self.text.eat("-") { -1 } else { 1 };
        Ok(Some(if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            Operand::Int(i128::from(sign) * i128::from(self.text.value::<u64>()?))
        } else {
            Operand::Float(f64::from(sign) * self.text.value::<f64>()?)
        }))
    }

    fn postfix(&mut self) -> Parse<Operand> {
        let mut operand = self.primary()?;
        while matches!(self.text.peek(0), "[" | ".") {
            let whole = self.settle(operand, None)?;
            operand = Operand::Typed(if self.text.eat(".") { self.field(whole)? } else { self.element(whole)? });
        }
        Ok(operand)
    }

    fn field(&mut self, record: Expr) -> Parse<Expr> {
        let Type::Record(id) = record.ty else { return self.text.fail("only a record has fields") };
        let Some(names) = self.fields.get(id.index()) else { return self.text.fail("the record is defined too late") };
        Ok(record.field(&self.module.records[id], names.read(&mut self.text, "a field")?))
    }

    fn element(&mut self, base: Expr) -> Parse<Expr> {
        if !base.ty.is_pointer() {
            return self.text.fail("only a pointer has elements");
        }
        let span = self.text.span()?;
        Ok(base.element(self.list("[", "]", Self::subscript)?, span))
    }

    fn subscript(&mut self) -> Parse<Subscript> {
        let mut index = self.expr()?;
        if index.ty.is_int() && index.ty != Type::I64 {
            index = Expr { kind: ExprKind::Cast(Box::new(index)), ty: Type::I64 };
        }
        let (lower, extent) = (self.or_default("from", 0)?, self.optional("of", Self::expr)?);
        Ok(Subscript { index, lower, extent, stride: self.or_default("by", 1)? })
    }

    pub(super) fn section(&mut self) -> Parse<Section> {
        self.text.expect("[")?;
        let dimensions = if self.text.eat("*") || self.text.peek(0) == "]" {
            Vec::new()
        } else {
            self.separated(|parser| Ok(Dimension { count: parser.expr()?, stride: parser.or_default("by", 1)? }))?
        };
        let offset = self.or_default("from", 0)?;
        self.text.expect("]")?;
        let rows = (self.text.peek(0) == "[").then(|| self.section()).transpose()?.map(Box::new);
        Ok(Section { offset, dimensions, rows })
    }

    fn primary(&mut self) -> Parse<Operand> {
        Ok(Operand::Typed(if self.text.peek(0) == "(" {
            return self.parenthesized(|parser| parser.infix(0));
        } else if self.text.eat("::") {
            let id = Id::from_index(self.globals.read(&mut self.text, "a global")?);
            Expr { kind: ExprKind::Global(id), ty: self.module.globals[id].ty.clone() }
        } else if self.text.eat("$") {
            self.text.value::<Builtin>()?.into()
        } else if self.text.peek(1) == "(" {
            let (name, _) = self.text.name()?;
            self.parenthesized(|parser| parser.call(name))?
        } else if self.text.eat("null") {
            return Ok(Operand::Null);
        } else if let Some(value) = self.text.maybe() {
            Expr::bool(value)
        } else {
            self.var().map(|var| self.function.read(var))?
        }))
    }

    /// What stands between the parentheses of `name(...)`.
    fn call(&mut self, name: &str) -> Parse<Expr> {
        if let Some(ty) = scalar_type(name) {
            return self.typed(&ty);
        }
        Ok(match name {
            "null" => Expr::int(0, self.ty()?),
            "min" => binary(BinaryOp::Min, self.pair()?),
            "max" => binary(BinaryOp::Max, self.pair()?),
            "select" => {
                let (condition, [then, otherwise]) = (self.expr()?, self.after(",", Self::pair)?);
                Expr { ty: then.ty.clone(), kind: ExprKind::Select(Box::new([condition, then, otherwise])) }
            }
            "on_device" => Expr { kind: ExprKind::OnDevice(Box::new(self.typed(&Type::I32)?)), ty: Type::Bool },
            "reinterpret" => Expr::math(MathFn::Reinterpret, vec![self.expr()?], self.after(",", Self::ty)?),
            _ => {
                let Ok(function) = name.parse() else {
                    return self.text.fail(format!("there is no function `{name}`"));
                };
                let arguments = self.separated(Self::expr)?;
                let ty = math_result(function, &arguments).unwrap_or_else(|| arguments[0].ty.clone());
                Expr::math(function, arguments, ty)
            }
        })
    }

    fn pair(&mut self) -> Parse<[Expr; 2]> {
        let (left, right) = (self.infix(0)?, self.after(",", |parser| parser.infix(0))?);
        self.settle_alike(left, right)
    }
}

fn binary(op: BinaryOp, operands: [Expr; 2]) -> Expr {
    let ty = if op.is_comparison() { Type::Bool } else { operands[0].ty.clone() };
    Expr { kind: ExprKind::Binary(op, Box::new(operands)), ty }
}
