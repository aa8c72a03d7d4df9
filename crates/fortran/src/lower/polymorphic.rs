//! A `class` object in a data directive has the size of its dynamic type, so that a procedure of that type finds all
//! of it on the device.

use gangway_ir::{self as ir, BinaryOp, DataItem, Expr, Section};

use super::Body;
use super::value::{is_nonzero, zero};
use crate::host::Word;
use crate::model::{Shape, Type};
use crate::refusals::Result;
use crate::syntax::{self, ExprKind};

/// In gfortran's pair of pointers, the table of the dynamic type comes second, and so does the size in that table.
const SECOND_WORD: i64 = 1;

impl Body<'_, '_> {
    /// The same item, as the bytes of the whole object if the operand is a polymorphic scalar.
    pub(super) fn with_dynamic_size(&mut self, item: DataItem, operand: &syntax::Expr) -> Result<DataItem> {
        let Some(bytes) = self.dynamic_size(&item, operand)? else { return Ok(item) };
        let (base, section) = (item.base.cast(ir::Type::U8.pointer_to()), Section::contiguous(Expr::i64(0), bytes));
        Ok(DataItem { base, section, ..item })
    }

    fn dynamic_size(&mut self, item: &DataItem, operand: &syntax::Expr) -> Result<Option<Expr>> {
        let span = operand.span;
        match (&operand.kind, &item.holder) {
            (ExprKind::Name(name), _) if !name.starts_with('/') => {
                let var = self.program.variable(self.scope, name, span)?;
                let named =
                    self.captured_name(&var).filter(|_| var.attributes.polymorphic && var.shape == Shape::Scalar);
                Ok(named.map(|named| self.value_word(Word::Length(named))))
            }
            (ExprKind::Member(whole, name), Some(holder)) => {
                let Type::Derived(id) = Body::scratch(self.program, self.scope).type_and_rank(whole)?.0 else {
                    return Ok(None);
                };
                let component = self.component_path(id, &name.text).and_then(|mut path| path.pop());
                if !component.is_some_and(|(_, it)| it.attributes.polymorphic && it.shape == Shape::Scalar) {
                    return Ok(None);
                }
                let second = |pointer: Expr| pointer.offset(Expr::i64(SECOND_WORD), span).deref(span);
                let table = second(holder.clone().address().cast(ir::Type::I64.pointer_to().pointer_to()));
                let exists = Expr::binary(BinaryOp::And, is_nonzero(item.base.clone()), is_nonzero(table.clone()));
                Ok(Some(Expr::select(exists, second(table), zero(ir::Type::I64))))
            }
            _ => Ok(None),
        }
    }
}
