//! Expressions.

use gangway_ir::{BinaryOp, Builtin, Expr, ExprKind, Field, Type, UnaryOp};

use crate::printer::{Place, Printer};

/// How tightly a piece of text binds, loosest first. Operators whose order few people remember share `Mixed`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Binding {
    Mixed,
    Comparison,
    Sum,
    Product,
    Prefix,
    Atom,
}

pub type Text = (String, Binding);

impl<'a> Printer<'a> {
    pub fn expr(&mut self, expr: &Expr) -> String {
        self.bound(expr).0
    }

    pub fn operand(&mut self, expr: &Expr, at_least: Binding) -> String {
        let (text, binding) = self.bound(expr);
        if binding < at_least { format!("({text})") } else { text }
    }

    pub fn list<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> String {
        exprs.into_iter().map(|expr| self.expr(expr)).collect::<Vec<_>>().join(", ")
    }

    pub fn call<'e>(&mut self, function: &str, arguments: impl IntoIterator<Item = &'e Expr>) -> Text {
        (format!("{function}({})", self.list(arguments)), Binding::Atom)
    }

    /// Calls the prelude's `gw_NAME_TYPE`, for the type of the first argument.
    pub fn helper(&mut self, name: impl std::fmt::Display, arguments: &[Expr]) -> Text {
        let function = format!("gw_{name}_{}", self.suffix(&arguments[0].ty));
        self.call(&function, arguments)
    }

    /// Converts text whose C type may be wider than `ty`.
    pub fn converted(&mut self, (text, binding): Text, ty: &Type) -> Text {
        let operand = if binding < Binding::Prefix { format!("({text})") } else { text };
        (format!("({}){operand}", self.ty(ty)), Binding::Prefix)
    }

    fn bound(&mut self, expr: &Expr) -> Text {
        let text = match &expr.kind {
            ExprKind::Int(value) => return self.integer(*value, &expr.ty),
            ExprKind::Float(bits) => return float(bits.value(), &expr.ty),
            ExprKind::Var(var) => return (self.var(*var), Binding::Atom),
            _ if self.is_watched(expr) => return (self.watched_read(expr), Binding::Atom),
            ExprKind::Global(_) | ExprKind::Access(_) | ExprKind::Field(..) => return self.place_text(expr),
            ExprKind::AddressOf(place) => return self.address(place),
            ExprKind::Cast(operand) => return self.cast(operand, &expr.ty),
            ExprKind::OnDevice(device) => return self.call("gw_on_device", [&**device]),
            ExprKind::Builtin(builtin) => return self.builtin(*builtin),
            ExprKind::Unary(op, operand) => self.unary(*op, operand),
            ExprKind::Binary(op, operands) => self.binary(*op, operands),
            ExprKind::Math(function, arguments) => self.math(*function, arguments, &expr.ty),
            ExprKind::Select(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(|part| self.operand(part, Binding::Comparison));
                (format!("{condition} ? {then} : {otherwise}"), Binding::Mixed)
            }
        };
        // C computes these in `int`.
        if matches!(expr.ty, Type::Int { bytes: 1 | 2, .. }) { self.converted(text, &expr.ty) } else { text }
    }

    fn integer(&mut self, value: i64, ty: &Type) -> Text {
        let binding = if value < 0 { Binding::Prefix } else { Binding::Atom };
        match *ty {
            // The least value has no literal: its negation does not fit.
            Type::I32 if value == i64::from(i32::MIN) => (format!("{} - 1", value + 1), Binding::Sum),
            Type::I64 if value == i64::MIN => (format!("{}L - 1", value + 1), Binding::Sum),
            Type::I32 => (value.to_string(), binding),
            Type::I64 => (format!("{value}L"), binding),
            Type::U32 => (format!("{value}u"), Binding::Atom),
            Type::U64 => (format!("{}uL", value as u64), Binding::Atom),
            _ => self.converted((value.to_string(), binding), ty),
        }
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr) -> Text {
        let sign = match op {
            UnaryOp::Negate if matches!(operand.ty, Type::Complex { .. }) => {
                return self.helper(op, std::slice::from_ref(operand));
            }
            UnaryOp::Negate => '-',
            UnaryOp::Not => '!',
            UnaryOp::BitNot => '~',
        };
        (format!("{sign}{}", self.operand(operand, Binding::Atom)), Binding::Prefix)
    }

    fn binary(&mut self, op: BinaryOp, operands: &[Expr; 2]) -> Text {
        use BinaryOp::*;
        use Binding::*;
        let (sign, binding) = match op {
            Min | Max => return self.helper(op, operands),
            _ if matches!(operands[0].ty, Type::Complex { .. }) => return self.helper(op, operands),
            Add => ("+", Sum),
            Sub => ("-", Sum),
            Mul => ("*", Product),
            Div => ("/", Product),
            Rem => ("%", Product),
            BitAnd => ("&", Mixed),
            BitOr => ("|", Mixed),
            BitXor => ("^", Mixed),
            ShiftLeft => ("<<", Mixed),
            ShiftRight => (">>", Mixed),
            And => ("&&", Mixed),
            Or => ("||", Mixed),
            Eq => ("==", Comparison),
            Ne => ("!=", Comparison),
            Lt => ("<", Comparison),
            Le => ("<=", Comparison),
            Gt => (">", Comparison),
            Ge => (">=", Comparison),
        };
        let (left, right) = match (op, binding) {
            (And | Or, _) => (Comparison, Comparison),
            (_, Mixed) => (Prefix, Prefix),
            (_, Comparison) => (Sum, Sum),
            (_, Sum) => (Sum, Product),
            _ => (Product, Prefix),
        };
        (format!("{} {sign} {}", self.operand(&operands[0], left), self.operand(&operands[1], right)), binding)
    }

    fn cast(&mut self, operand: &Expr, ty: &Type) -> Text {
        match (&operand.ty, ty) {
            (Type::Complex { .. }, Type::Complex { .. }) => self.helper("resize", std::slice::from_ref(operand)),
            (Type::Complex { .. }, Type::Bool) => self.helper("ne", &[operand.clone(), Expr::number(0, &operand.ty)]),
            (Type::Complex { .. }, _) => {
                let real_part = self.operand(operand, Binding::Atom) + ".re";
                self.converted((real_part, Binding::Atom), ty)
            }
            (_, Type::Complex { .. }) => {
                (format!("gw_complex_{}({}, 0)", self.suffix(ty), self.expr(operand)), Binding::Atom)
            }
            _ => {
                let text = self.bound(operand);
                self.converted(text, ty)
            }
        }
    }

    pub fn field_of(&self, record: &Expr, index: u32) -> &'a Field {
        let Type::Record(id) = record.ty else { unreachable!("the verifier checks that only records have fields") };
        &self.module.records[id].fields[index as usize]
    }

    /// A place in memory, or a member of any record.
    pub fn place_text(&mut self, place: &Expr) -> Text {
        if self.place == Place::Launcher && is_behind_pointer(place) {
            return (format!("gw_load({}, {})", self.ty(&place.ty), self.address(place).0), Binding::Atom);
        }
        let (text, count) = match &place.kind {
            ExprKind::Global(global) => (self.global_name(*global), self.module.globals[*global].count),
            ExprKind::Field(record, index) => {
                let field = self.field_of(record, *index);
                self.ty(&record.ty);
                let name = crate::definitions::field_name(field, *index as usize);
                let whole =
                    if record.is_place() { self.place_text(record).0 } else { self.operand(record, Binding::Atom) };
                (format!("{whole}.{name}"), field.count)
            }
            ExprKind::Access(access) => {
                self.ty(&place.ty);
                let offset = self.checked_offset(access);
                (format!("{}[{}]", self.operand(&access.base, Binding::Atom), self.expr(&offset)), None)
            }
            _ => return self.bound(place),
        };
        (if count.is_some() { text + "[0]" } else { text }, Binding::Atom)
    }

    fn address(&mut self, place: &Expr) -> Text {
        let pointer = place.ty.clone().pointer_to();
        let step = match &place.kind {
            _ if self.place != Place::Launcher || !is_behind_pointer(place) => None,
            ExprKind::Field(record, index) => {
                Some(((**record).clone().address(), Expr::i64(self.field_of(record, *index).offset as i64)))
            }
            ExprKind::Access(access) if access.subscripts.is_empty() => return self.bound(&access.base),
            ExprKind::Access(access) => {
                Some((access.base.clone(), access.offset() * Expr::i64(place.ty.bytes(&self.module.records) as i64)))
            }
            _ => None,
        };
        let text = match (step, &place.kind) {
            (Some((from, bytes)), _) => self.call("gw_step", [&from, &bytes]),
            // The address of an element may lie past the end, so its subscripts go unchecked.
            (None, ExprKind::Access(access)) => {
                self.ty(&place.ty);
                let base = self.operand(&access.base, Binding::Atom);
                (format!("&{base}[{}]", self.expr(&access.offset())), Binding::Prefix)
            }
            (None, _) => (format!("&{}", self.place_text(place).0), Binding::Prefix),
        };
        // The conversion also drops the `const` of a constant table.
        if text.1 == Binding::Atom || is_in_global(place) { self.converted(text, &pointer) } else { text }
    }

    fn builtin(&self, builtin: Builtin) -> Text {
        let (on_gpu, elsewhere) = match builtin {
            Builtin::GangX => ("blockIdx.x", "gang"),
            Builtin::GangY => ("blockIdx.y", "0L"),
            Builtin::GangZ => ("blockIdx.z", "0L"),
            Builtin::GangsX => ("gridDim.x", "gangs"),
            Builtin::GangsY => ("gridDim.y", "1L"),
            Builtin::GangsZ => ("gridDim.z", "1L"),
            Builtin::Worker => ("threadIdx.y", "0L"),
            Builtin::Workers => ("blockDim.y", "1L"),
            Builtin::Lane => ("threadIdx.x", "0L"),
            Builtin::Lanes => ("blockDim.x", "1L"),
            Builtin::IsGpu => return ("(bool)region.is_gpu".into(), Binding::Prefix),
            Builtin::Processors => return ("(long)region.processors".into(), Binding::Prefix),
            Builtin::ScratchBudget => return ("region.scratch_budget".into(), Binding::Atom),
            Builtin::TurnsBack => return ("(bool)gw_region_turn(&region)".into(), Binding::Prefix),
            Builtin::FinishedCounter => return ("region.finished".into(), Binding::Atom),
        };
        match self.place {
            Place::Gpu => (format!("(long){on_gpu}"), Binding::Prefix),
            _ => (elsewhere.into(), Binding::Atom),
        }
    }
}

/// What is left of a place without its members.
fn root(place: &Expr) -> &ExprKind {
    match &place.kind {
        ExprKind::Field(record, _) => root(record),
        kind => kind,
    }
}

fn is_behind_pointer(place: &Expr) -> bool {
    matches!(root(place), ExprKind::Access(_))
}

fn is_in_global(place: &Expr) -> bool {
    matches!(root(place), ExprKind::Global(_))
}

/// Rust prints the shortest digits that read back exactly. The others are quotients, which a table may hold
/// and NVRTC knows, unlike the builtins of GCC.
fn float(value: f64, ty: &Type) -> Text {
    let suffix = if *ty == Type::F32 { "f" } else { "" };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let digits = match value.abs() {
        size if size.is_nan() => format!("(0.0{suffix} / 0.0{suffix})"),
        size if size.is_infinite() => format!("(1.0{suffix} / 0.0{suffix})"),
        size if *ty == Type::F32 => format!("{:?}f", size as f32),
        size => format!("{size:?}"),
    };
    (format!("{sign}{digits}"), if sign.is_empty() { Binding::Atom } else { Binding::Prefix })
}
