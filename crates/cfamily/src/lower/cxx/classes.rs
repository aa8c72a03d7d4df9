//! Members, bases and copies of classes.

use gangway_directives::Lowered;
use gangway_ir::{BinaryOp, Expr, Loop, Type};

use crate::clang::{self, Cursor, Kind};
use crate::cxx::traits;
use crate::lower::operand::Operand;
use crate::lower::types::CType;
use crate::lower::{Lowerer, Unit};

impl<'a> Unit<'_, 'a> {
    pub(in crate::lower) fn class_of(&self, ty: &CType) -> Option<clang::Type<'a>> {
        match ty {
            CType::Plain(Type::Record(id)) => self.classes.get(id).copied(),
            _ => None,
        }
    }

    /// The pointer, moved to a base or back from one. Any other cast moves nothing.
    pub(in crate::lower) fn moved(&self, pointer: Expr, from: &CType, to: &CType) -> Expr {
        let [from, to] = [from, to].map(|ty| ty.element().and_then(|target| self.class_of(target)));
        let distance = from.zip(to).and_then(|(from, to)| {
            traits::base_offset(from, to)
                .map(|up| up as i64)
                .or_else(|| traits::base_offset(to, from).map(|down| -(down as i64)))
        });
        let Some(distance) = distance.filter(|distance| *distance != 0) else { return pointer };
        let (null, ty) = (Expr::int(0, pointer.ty.clone()), pointer.ty.clone());
        let moved =
            pointer.clone().cast(Type::U8.pointer_to()).offset(Expr::i64(distance), Default::default()).cast(ty);
        Expr::select(Expr::binary(BinaryOp::Eq, pointer, null.clone()), null, moved)
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// `object.member`, `pointer->member`, or a member of `this`.
    pub(in crate::lower) fn cxx_member(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        match node.referenced() {
            Some(field) if field.kind() == Kind::Field => {
                let object = self.receiver(node)?;
                self.field(object, field)
            }
            _ => self.variable(node),
        }
    }

    /// For a reference, what it is bound to.
    pub(super) fn field(&mut self, object: Operand, field: Cursor<'a>) -> Lowered<Operand> {
        let stored = self.stored_field(object, field)?;
        if field.ty().is_reference() { self.target(stored) } else { Ok(stored) }
    }

    pub(super) fn stored_field(&mut self, object: Operand, field: Cursor<'a>) -> Lowered<Operand> {
        let members = match object.ty {
            // A `std::complex` is its one member.
            CType::Plain(Type::Complex { .. }) => return Ok(object),
            CType::Plain(Type::Record(id)) => &self.unit.members[&id],
            _ => return self.refuse_type(&object.ty),
        };
        let mut found = members.iter().filter(|member| member.declaration == field);
        match (found.next(), found.next()) {
            (Some(member), None) => self.member(object, &member.name.clone()),
            _ => self.refuse(format!("the member `{}` of a virtual or repeated base", field.name())),
        }
    }

    /// Copies the part that is `class`. Either object may be of a class derived from it.
    pub(in crate::lower) fn copy_class(
        &mut self,
        to: &Operand,
        mut from: Operand,
        class: clang::Type<'a>,
    ) -> Lowered<()> {
        let ty = self.unit.object_type(class);
        let CType::Plain(Type::Record(id)) = ty else { return self.store(to, from) };
        let fields: Vec<Cursor> = self.unit.members[&id].iter().map(|member| member.declaration).collect();
        if to.ty == ty && from.ty == ty && !fields.is_empty() {
            return self.store(to, from);
        }
        if !from.expr.is_place() {
            from.expr = self.snapshot(from.expr);
        }
        fields.into_iter().try_for_each(|field| {
            let (to, from) = (self.stored_field(to.clone(), field)?, self.stored_field(from.clone(), field)?);
            self.copy_object(to, from)
        })
    }

    /// Also of an array.
    pub(super) fn copy_object(&mut self, to: Operand, from: Operand) -> Lowered<()> {
        if !to.ty.is_array() {
            let value = self.load(from)?;
            return self.store(&to, value);
        }
        self.for_each_element(to, |this, to, index| {
            this.element(from, index).and_then(|from| this.copy_object(to, from))
        })
    }

    pub(in crate::lower) fn for_each_element(
        &mut self,
        array: Operand,
        lower: impl FnOnce(&mut Self, Operand, Expr) -> Lowered<()>,
    ) -> Lowered<()> {
        let extent = if let CType::Array(_, Some(extent)) = &array.ty { extent.clone() } else { Expr::i64(0) };
        let index = self.declare_temporary(Type::I64, None);
        let element = self.element(array, index.clone())?;
        let (body, ()) = self.collect(|this| lower(this, element, index.clone()))?;
        self.block.extend(index.as_var().map(|var| Loop::counting(var, extent, body).at(self.span)));
        Ok(())
    }
}
