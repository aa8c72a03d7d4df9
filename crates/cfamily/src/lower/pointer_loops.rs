//! A loop that steps a pointer or an iterator, as one that counts the elements from its start.

use gangway_ir::*;

use super::Lowerer;
use super::loops::Header;

impl Lowerer<'_, '_, '_> {
    /// Makes `for (p = a; p < b; p++)` into `for (i = 0; i < b - a; i++)`. Returns the `p = a + i` that must start
    /// its body, or `None` for a loop of another form.
    pub(super) fn count_pointer(&mut self, header: &mut Header) -> Option<Stmt> {
        // `it++` first copies the iterator, for a result that nothing uses.
        let mut steps = header.step.iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Declare { .. }));
        let (Some(Stmt { kind: StmtKind::Assign { place: pointer, value }, .. }), None) = (steps.next(), steps.next())
        else {
            return None;
        };
        let (root, bytes) = (pointer.root_var()?, pointer.ty.pointee()?.bytes(&self.unit.module.records));
        let ExprKind::AddressOf(next) = &value.kind else { return None };
        let ExprKind::Access(next) = &next.kind else { return None };
        let (op, sides) = match &header.condition.kind {
            ExprKind::Binary(op, sides) => (*op, sides),
            ExprKind::Unary(UnaryOp::Not, test) if let ExprKind::Binary(BinaryOp::Eq, sides) = &test.kind => {
                (BinaryOp::Ne, sides)
            }
            _ => return None,
        };
        let own = sides.iter().position(|side| without_casts(side) == pointer)?;
        let (pointer, stride, limit) = (pointer.clone(), next.offset(), without_casts(&sides[1 - own]).clone());
        if next.base != pointer || stride.mentions(root) || limit.mentions(root) || bytes == 0 {
            return None;
        }
        let [first, index] = [pointer.ty.clone(), Type::I64].map(|ty| self.function.add_var("", ty, self.span));
        header.init.push(Stmt::declare(first, Some(pointer.clone()), self.span));
        header.init.push(Stmt::declare(index, Some(Expr::i64(0)), self.span));
        let [first, index] = [first, index].map(|var| self.function.read(var));
        let count = (limit.cast(Type::I64) - first.clone().cast(Type::I64)) / Expr::i64(bytes as i64);
        header.condition =
            if own == 0 { Expr::binary(op, index.clone(), count) } else { Expr::binary(op, count, index.clone()) };
        header.step = vec![Stmt::assign(index.clone(), index.clone() + stride, self.span)];
        Some(Stmt::assign(pointer, first.offset(index, self.span), self.span))
    }
}

fn without_casts(pointer: &Expr) -> &Expr {
    match &pointer.kind {
        ExprKind::Cast(inner) if inner.ty.is_pointer() => without_casts(inner),
        _ => pointer,
    }
}
