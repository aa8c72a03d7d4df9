//! `new` and `delete`, on the device's heap.

use gangway_directives::Lowered;
use gangway_ir::{Expr, Provided, Stmt, StmtKind, Type};

use crate::clang::{self, Cursor, Kind, Shape};
use crate::cxx::traits;
use crate::lines::tokens;
use crate::lower::Lowerer;
use crate::lower::operand::{Operand, truth};
use crate::lower::types::CType;

impl<'a> Lowerer<'_, '_, 'a> {
    /// `new T`, `new T(values)`, `new T{values}` and `new T[count]`.
    pub(in crate::lower) fn new_expression(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let (words, mut operands): (Vec<&[u8]>, _) = (tokens(node.text()).collect(), node.operands());
        let is_array = words.last() == Some(&&b"]"[..]);
        let is_plain = matches!(words[..], [b"new", first, ..] if first != b"(")
            && (is_array || !words.windows(2).any(|pair| matches!(pair, [b"]", b"(" | b"{"])));
        let (Shape::Pointer(class), true) = (node.ty().shape(), is_plain) else {
            return self.refuse("this form of `new`");
        };
        self.check_heap_class(class)?;
        let ty = self.unit.object_type(class);
        let count = match operands.iter().rfind(|it| matches!(it.ty().shape(), Shape::Integer { .. })) {
            Some(&count) if is_array && !ty.is_array() => self.number(count)?.cast(Type::I64),
            _ if is_array => return self.refuse("this form of `new`"),
            _ => Expr::i64(1),
        };
        let (count, bytes) = (self.snapshot(count), Expr::i64(class.bytes().unwrap_or(0) as i64));
        let Some(address) = self.provided_call(Provided::Malloc, count.clone() * bytes) else {
            return self.refuse_node(node);
        };
        let stop = StmtKind::Stop { reason: "the device's heap has no room for this `new`".into() };
        self.block.push(Stmt::when(!truth(address.clone()), vec![Stmt::new(stop, self.span)], self.span));
        let pointer = Operand::new(address.cast(ty.leaf().pointer_to()), CType::Pointer(Box::new(ty.clone())));
        let has_value =
            |value: &Cursor| value.stripped().kind() == Kind::Call || matches!(words.last(), Some(&(b")" | b"}")));
        if is_array {
            let array = Operand::new(pointer.expr.clone(), CType::Array(Box::new(ty), Some(count)));
            self.for_each_element(array, |this, element, _| this.construct_by_default(&element, class))?;
        } else if let Some(value) = operands.pop().filter(has_value) {
            let object = self.target(pointer.clone())?;
            self.construct(&object, value, class)?;
        }
        Ok(pointer)
    }

    pub(in crate::lower) fn delete_expression(&mut self, node: Cursor<'a>) -> Lowered<()> {
        let [pointer] = self.operands(node)?;
        if let Shape::Pointer(class) = pointer.ty().shape() {
            self.check_heap_class(class)?;
        }
        let address = self.number(pointer)?;
        self.provided_call(Provided::Free, address);
        Ok(())
    }

    fn check_heap_class(&self, class: clang::Type<'a>) -> Lowered<()> {
        self.check_destructor(class)?;
        if traits::is_polymorphic(class) || traits::has_allocator(class) {
            return self.refuse(format!(
                "`new` or `delete` of a `{}`, which has virtual functions or its own allocator,",
                class.name()
            ));
        }
        Ok(())
    }
}
