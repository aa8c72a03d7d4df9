//! Atomic statements.

use gangway_abi::Touch;
use gangway_ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, VarId};

use crate::expr::Binding;
use crate::printer::{Place, Printer};

impl Printer<'_> {
    pub fn atomic(&mut self, place: &Expr, old: VarId, value: Option<&Expr>) {
        let Some(new) = value.filter(|_| self.place == Place::Gpu) else {
            return self.shared_atomic(place, old, value);
        };
        // A GPU's atomic instructions fault on a thread's own memory.
        let (at, old_name, new) =
            (self.operand(&place.clone().address(), Binding::Prefix), self.var(old), self.expr(new));
        self.line(format!("if (gw_is_own({at})) {old_name} = *{at}, *{at} = {new};"));
        self.line("else");
        self.shared_atomic(place, old, value);
    }

    /// Prints one statement.
    fn shared_atomic(&mut self, place: &Expr, old: VarId, value: Option<&Expr>) {
        let address = place.clone().address();
        let at = if self.is_watched(place) {
            self.watched_atomic(place, if value.is_some() { Touch::AtomicUpdate } else { Touch::AtomicRead })
        } else {
            self.operand(&address, Binding::Prefix)
        };
        let old_name = self.var(old);
        let Some(value) = value else { return self.line(format!("gw_atomic_load({at}, &{old_name});")) };
        if let Some(instruction) = self.instruction(&at, old, value) {
            return self.line(format!("{old_name} = {instruction};"));
        }
        // Most values are no new extreme, and a thread that only reads keeps no other waiting.
        let is_extreme = matches!(&value.kind, ExprKind::Binary(BinaryOp::Min | BinaryOp::Max, parts)
            if parts.iter().any(|part| part.as_var() == Some(old)));
        let changes = if is_extreme { format!("next != {old_name} && ") } else { String::new() };
        let (next, value) = (self.typed(&place.ty, "next"), self.expr(value));
        let pointer = self.typed(&address.ty, "at");
        self.line("{");
        self.line(format!("{pointer} = {at};"));
        self.line(format!("{next};"));
        self.line(format!("gw_atomic_load(at, &{old_name});"));
        self.line(format!("do next = {value}; while ({changes}!gw_atomic_replace(at, &{old_name}, &next));"));
        self.line("}");
    }

    /// The update as one instruction or call, if the processor has it.
    fn instruction(&mut self, at: &str, old: VarId, value: &Expr) -> Option<String> {
        use BinaryOp::*;
        let ExprKind::Binary(op, operands) = &value.kind else { return None };
        let (op, operand) = match (*op, &**operands) {
            (Sub, [left, right]) if left.as_var() == Some(old) => (Add, Expr::unary(UnaryOp::Negate, right.clone())),
            (op, [left, right]) if left.as_var() == Some(old) => (op, right.clone()),
            (op, [left, right]) if right.as_var() == Some(old) => (op, left.clone()),
            _ => return None,
        };
        if operand.mentions(old) {
            return None;
        }
        let (on_gpu, on_cpu) = match op {
            Add => ("atomicAdd", Some("__atomic_fetch_add")),
            BitAnd => ("atomicAnd", Some("__atomic_fetch_and")),
            BitOr => ("atomicOr", Some("__atomic_fetch_or")),
            BitXor => ("atomicXor", Some("__atomic_fetch_xor")),
            Min => ("atomicMin", None),
            Max => ("atomicMax", None),
            _ => return None,
        };
        let operand = self.operand(&operand, Binding::Prefix);
        if self.place != Place::Gpu {
            if op == Add && matches!(value.ty, Type::F32 | Type::F64) {
                return Some(format!("gw_atomic_add_{}({at}, {operand})", self.ty(&value.ty)));
            }
            let function = on_cpu.filter(|_| value.ty.is_int())?;
            return Some(format!("{function}({at}, {operand}, __ATOMIC_ACQ_REL)"));
        }
        let word = match (&value.ty, op) {
            (&Type::I64, Min | Max) => "long long".to_owned(),
            (Type::Int { bytes: 8, .. }, _) => "unsigned long long".to_owned(),
            (Type::Int { bytes: 4, .. }, _) | (Type::Float { .. }, Add) => self.ty(&value.ty),
            _ => return None,
        };
        Some(format!("{on_gpu}(({word} *){at}, ({word}){operand})"))
    }
}
