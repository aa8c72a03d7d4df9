use super::{Printer, field_names};
use crate::text::{INFIX_OPERATORS, PREFIX_OPERATORS, has_alike_operands};
use crate::*;

/// These continue the scale of [`INFIX_OPERATORS`].
const CAST: u8 = 10;
const PREFIX: u8 = 11;
const POSTFIX: u8 = 12;

impl Printer<'_> {
    pub fn expr(&mut self, expr: &Expr) -> String {
        self.operand(expr, None, 0)
    }

    /// Where the parser knows to expect a `ty`.
    pub(super) fn typed(&mut self, expr: &Expr, ty: &Type) -> String {
        self.operand(expr, Some(ty), 0)
    }

    pub(super) fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> String {
        self.list(exprs, Self::expr)
    }

    /// In parentheses if it binds less tightly than `least`.
    fn operand(&mut self, expr: &Expr, expected: Option<&Type>, least: u8) -> String {
        let (text, binding) = self.node(expr, expected);
        if binding < least { format!("({text})") } else { text }
    }

    /// Its text, and how tightly that binds.
    fn node(&mut self, expr: &Expr, expected: Option<&Type>) -> (String, u8) {
        let text = match &expr.kind {
            ExprKind::Int(value) => self.integer(*value, &expr.ty, expected),
            ExprKind::Float(bits) => {
                self.literal(float_text(*bits, &expr.ty), &expr.ty, expected.unwrap_or(&Type::F64))
            }
            ExprKind::Var(var) => self.vars.get(*var),
            ExprKind::Global(global) => format!("::{}", self.globals.get(*global)),
            ExprKind::Builtin(builtin) => format!("${builtin}"),
            ExprKind::Access(access) => {
                let base = self.operand(&access.base, None, POSTFIX);
                self.spans.push(access.span);
                format!("{base}[{}]", self.list(&access.subscripts, Self::subscript))
            }
            ExprKind::Field(record, index) => {
                let layout = if let Type::Record(id) = record.ty { self.module.records.get(id) } else { None };
                let name = layout.map(field_names).unwrap_or_default().at(*index as usize);
                format!("{}.{name}", self.operand(record, None, POSTFIX))
            }
            ExprKind::AddressOf(place) => return (format!("&{}", self.operand(place, None, POSTFIX)), PREFIX),
            ExprKind::Unary(op, operand) => {
                let symbol = PREFIX_OPERATORS.iter().find(|(_, known)| known == op).map_or("?", |(symbol, _)| symbol);
                // Without parentheses, a minus would become part of a literal.
                let least = if is_literal(operand) { u8::MAX } else { PREFIX };
                return (format!("{symbol}{}", self.operand(operand, None, least)), PREFIX);
            }
            ExprKind::Binary(op, operands) => match INFIX_OPERATORS.iter().find(|(_, known, _)| known == op) {
                Some(&(symbol, _, binding)) => {
                    let [left, right] = &**operands;
                    let [left, right] = self.pair(left, right, has_alike_operands(*op), binding);
                    return (format!("{left} {symbol} {right}"), binding);
                }
                None => format!("{op}({})", self.pair(&operands[0], &operands[1], true, 0).join(", ")),
            },
            ExprKind::Select(parts) => {
                format!("select({}, {})", self.expr(&parts[0]), self.pair(&parts[1], &parts[2], true, 0).join(", "))
            }
            ExprKind::Cast(operand) => {
                return (format!("{} as {}", self.operand(operand, None, CAST), self.ty(&expr.ty)), CAST);
            }
            ExprKind::Math(MathFn::Reinterpret, arguments) => {
                format!("reinterpret({}, {})", self.exprs(arguments), self.ty(&expr.ty))
            }
            ExprKind::Math(function, arguments) => format!("{function}({})", self.exprs(arguments)),
            ExprKind::OnDevice(device) => format!("on_device({})", self.typed(device, &Type::I32)),
        };
        (text, POSTFIX)
    }

    fn pair(&mut self, left: &Expr, right: &Expr, are_alike: bool, binding: u8) -> [String; 2] {
        [
            self.operand(left, (are_alike && !is_literal(right)).then_some(&right.ty), binding),
            self.operand(right, are_alike.then_some(&left.ty), binding + 1),
        ]
    }

    fn integer(&self, value: i64, ty: &Type, expected: Option<&Type>) -> String {
        match (ty, value) {
            (Type::Bool, 0 | 1) => (value == 1).to_string(),
            (Type::Pointer(_), 0) if expected == Some(ty) => "null".into(),
            (Type::Pointer(_), 0) => format!("null({})", self.ty(ty)),
            (&Type::U64, _) => self.literal(value.cast_unsigned().to_string(), ty, expected.unwrap_or(&Type::I64)),
            _ => self.literal(value.to_string(), ty, expected.unwrap_or(&Type::I64)),
        }
    }

    fn literal(&self, digits: String, ty: &Type, expected: &Type) -> String {
        if ty == expected { digits } else { format!("{}({digits})", self.ty(ty)) }
    }

    fn subscript(&mut self, Subscript { index, lower, extent, stride }: &Subscript) -> String {
        let index = match &index.kind {
            ExprKind::Cast(narrow) if narrow.ty.is_int() && narrow.ty != index.ty && !is_literal(narrow) => narrow,
            _ => index,
        };
        let (index, lower) = (self.expr(index), self.unless(lower, 0, "from"));
        format!("{index}{lower}{}{}", self.optional(extent.as_ref(), "of"), self.unless(stride, 1, "by"))
    }

    pub(super) fn section(&mut self, Section { offset, dimensions, rows }: &Section) -> String {
        let dimensions = self.list(dimensions, |printer, Dimension { count, stride }| {
            printer.expr(count) + &printer.unless(stride, 1, "by")
        });
        // An offset needs a count before it, or `from` would be read as one.
        let stand_in = if dimensions.is_empty() && *offset != Expr::i64(0) { "*" } else { "" };
        let offset = self.unless(offset, 0, "from");
        let rows = rows.as_ref().map(|rows| format!(" {}", self.section(rows))).unwrap_or_default();
        format!("[{dimensions}{stand_in}{offset}]{rows}")
    }

    /// ` word expr`, or nothing.
    pub(super) fn optional(&mut self, expr: Option<&Expr>, word: &str) -> String {
        expr.map(|expr| format!(" {word} {}", self.expr(expr))).unwrap_or_default()
    }

    pub(super) fn unless(&mut self, expr: &Expr, default: i64, word: &str) -> String {
        self.optional((*expr != Expr::i64(default)).then_some(expr), word)
    }
}

fn is_literal(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Int(_) | ExprKind::Float(_))
}

fn float_text(bits: FloatBits, ty: &Type) -> String {
    let value = bits.value();
    if value.is_nan() {
        return if bits.0 == f64::NAN.to_bits() { "nan".into() } else { format!("nan({})", bits.0) };
    }
    let short = format!("{:?}", value as f32);
    // The parser reads an `f64` and then rounds it, which for a few `f32` values gives a neighbour.
    let survives = *ty == Type::F32 && short.parse().is_ok_and(|read: f64| f64::from(read as f32) == value);
    if survives { short } else { format!("{value:?}") }
}
