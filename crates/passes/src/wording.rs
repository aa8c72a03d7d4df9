//! Writes expressions for messages, as the user's language would.

use gangway_ir::*;

use crate::context::Context;
use crate::polynomial::Polynomial;
use crate::roots;

/// Stands for what has no name or no short spelling.
const ELIDED: &str = "...";
/// In characters. A longer range tells a reader nothing.
const LONGEST_RANGE: usize = 40;

impl Context<'_> {
    pub fn words(&self, expr: &Expr) -> String {
        let in_brackets = self.notation == Notation::Brackets;
        match &expr.kind {
            ExprKind::Int(value) => value.to_string(),
            ExprKind::Float(bits) => format!("{:?}", bits.value()),
            ExprKind::Var(var) if !self.name(*var).is_empty() => self.name(*var).into(),
            ExprKind::Global(global) => self.globals[*global].name.clone(),
            ExprKind::AddressOf(inner) | ExprKind::Cast(inner) => self.words(inner),
            ExprKind::Field(record, _) if self.record_of(record).is_descriptor => self.words(record),
            ExprKind::Field(record, index) => {
                let separator = match &record.kind {
                    _ if !in_brackets => "%",
                    ExprKind::Access(access) if access.subscripts.is_empty() => "->",
                    _ => ".",
                };
                format!("{}{separator}{}", self.words(record), self.record_of(record).fields[*index as usize].name)
            }
            ExprKind::Access(access) => {
                // The subscripts at which a view starts come first in the IR, but name the array's slower dimensions.
                let start = access.subscripts.iter().position(|at| at.extent.is_some()).unwrap_or(0);
                let indices = access.subscripts[start..]
                    .iter()
                    .chain(&access.subscripts[..start])
                    .map(|at| self.words(&at.index));
                self.subscripted(&self.words(&access.base), indices.collect())
            }
            ExprKind::Unary(UnaryOp::Negate, inner) => format!("-{}", self.operand(inner, true)),
            ExprKind::Binary(op, parts) => {
                let [left, right] = &**parts;
                let (sign, groups_left, groups_right) = match op {
                    BinaryOp::Add => ("+", false, false),
                    BinaryOp::Sub => ("-", false, true),
                    BinaryOp::Mul => ("*", true, true),
                    BinaryOp::Div => ("/", true, true),
                    BinaryOp::Rem if in_brackets => ("%", true, true),
                    BinaryOp::Min | BinaryOp::Max => {
                        return format!("{op}({},{})", self.words(left), self.words(right));
                    }
                    _ => return ELIDED.into(),
                };
                format!("{}{sign}{}", self.operand(left, groups_left), self.operand(right, groups_right))
            }
            _ => ELIDED.into(),
        }
    }

    /// The names along the way to a place, without subscripts.
    pub fn array_name(&self, place: &Expr) -> String {
        let mut bare = place.clone();
        bare.rewrite(&mut |node| {
            if let ExprKind::Access(access) = &mut node.kind {
                access.subscripts.clear();
            }
        });
        self.words(&bare)
    }

    fn operand(&self, expr: &Expr, is_grouped: bool) -> String {
        match &expr.kind {
            ExprKind::Cast(inner) => self.operand(inner, is_grouped),
            ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, _) if is_grouped => format!("({})", self.words(expr)),
            _ => self.words(expr),
        }
    }

    /// `indices` come fastest first.
    fn subscripted(&self, name: &str, indices: Vec<String>) -> String {
        match self.notation {
            _ if indices.is_empty() => name.into(),
            Notation::Brackets => indices.iter().rev().fold(name.into(), |text, index| format!("{text}[{index}]")),
            Notation::Parentheses => format!("{name}({})", indices.join(",")),
        }
    }

    /// A section that was inferred from subscripts. Its offset counts from the first element.
    pub fn section_words(&self, name: &str, section: &Section) -> String {
        let plain = |expr: Expr| self.words(&Polynomial::of(&expr).expr());
        let count = roots::when_not_empty(&section.dimensions[0].count).clone();
        let offset = section.offset.clone();
        let range = match self.notation {
            Notation::Brackets => format!("{}:{}", plain(offset), plain(count)),
            Notation::Parentheses => format!("{}:{}", plain(offset.clone() + Expr::i64(1)), plain(offset + count)),
        };
        let text = self.subscripted(name, vec![if range.len() > LONGEST_RANGE { ELIDED.into() } else { range }]);
        section.rows.as_ref().map_or(text.clone(), |rows| self.section_words(&text, rows))
    }

    pub fn reduction_words(&self, reduction: &Reduction) -> String {
        let is_c = self.notation == Notation::Brackets;
        let op = match (reduction.op, is_c) {
            (ReductionOp::Add, _) => "+",
            (ReductionOp::Mul, _) => "*",
            (ReductionOp::Min, _) => "min",
            (ReductionOp::Max, _) => "max",
            (ReductionOp::BitAnd, true) => "&",
            (ReductionOp::BitAnd, false) => "iand",
            (ReductionOp::BitOr, true) => "|",
            (ReductionOp::BitOr, false) => "ior",
            (ReductionOp::BitXor, true) => "^",
            (ReductionOp::BitXor, false) => "ieor",
            (ReductionOp::And, true) => "&&",
            (ReductionOp::And, false) => ".and.",
            (ReductionOp::Or, true) => "||",
            (ReductionOp::Or, false) => ".or.",
            (ReductionOp::Eqv, _) => ".eqv.",
            (ReductionOp::Neqv, _) => ".neqv.",
            (ReductionOp::Last, _) => return format!("lastprivate({})", self.words(&reduction.place)),
        };
        let place = match &reduction.place.kind {
            ExprKind::Access(access) if reduction.count.is_some() => &access.base,
            _ => &reduction.place,
        };
        format!("reduction({op}:{})", self.words(place))
    }
}
