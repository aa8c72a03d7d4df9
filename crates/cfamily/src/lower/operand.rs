//! Objects and values, with their C types.

use gangway_directives::Lowered;
use gangway_ir::{Expr, ExprKind, Span, StmtKind, Subscript, Type};

use super::Lowerer;
use super::types::{CType, MemberAccess};

/// An array is the pointer to its storage, and the subscripts that lead from there to this part of it. So `a[i][j]`
/// grows into one access with two subscripts. Anything else is its place or its value.
#[derive(Clone, Debug)]
pub struct Operand {
    pub expr: Expr,
    pub ty: CType,
    /// Fastest first.
    pub subscripts: Vec<Subscript>,
}

impl Operand {
    pub fn new(expr: Expr, ty: CType) -> Self {
        Self { expr, ty, subscripts: Vec::new() }
    }

    pub fn plain(expr: Expr) -> Self {
        let ty = CType::Plain(expr.ty.clone());
        Self::new(expr, ty)
    }

    /// The object that starts at `first`, which for an array is its first element.
    pub fn stored_at(first: Expr, ty: CType) -> Self {
        Self::new(if ty.is_array() { first.address() } else { first }, ty)
    }

    /// For an array, the address of its first element.
    pub fn into_expr(self, span: Span) -> Expr {
        if self.subscripts.is_empty() { self.expr } else { self.expr.element(self.subscripts, span).address() }
    }

    pub fn address(self, span: Span) -> Operand {
        let ty = CType::Pointer(Box::new(self.ty.clone()));
        Self::new(if self.ty.is_array() { self.into_expr(span) } else { self.expr.address() }, ty)
    }
}

impl Lowerer<'_, '_, '_> {
    /// `array[index]`, of an array or a pointer.
    pub(super) fn element(&self, array: Operand, index: Expr) -> Lowered<Operand> {
        let Operand { expr: mut base, ty, mut subscripts } = array;
        let (element, extent) = match ty {
            CType::Array(element, extent) => (*element, extent),
            CType::Pointer(element) => (*element, None),
            _ => return self.refuse("a subscript of something that is no array"),
        };
        let Some(stride) = element.count() else {
            return self.refuse("a subscript of an array whose rows have a length that no variable's type gives");
        };
        let mut subscript = Subscript { extent, stride, ..Subscript::unbounded(index) };
        // `(p + i)[j]` is `p[i + j]`, which the analyses understand.
        if let (ExprKind::AddressOf(place), []) = (&base.kind, &subscripts[..])
            && let ExprKind::Access(moved) = &place.kind
            && let [earlier, outer @ ..] = &moved.subscripts[..]
            && earlier.stride == subscript.stride
            && subscript.extent.is_none()
        {
            subscript = Subscript { index: earlier.index.clone() + subscript.index, ..earlier.clone() };
            (base, subscripts) = (moved.base.clone(), outer.to_vec());
        }
        subscripts.insert(0, subscript);
        if element.is_array() {
            return Ok(Operand { expr: base, ty: element, subscripts });
        }
        Ok(Operand::new(base.element(subscripts, self.span), element))
    }

    /// `*pointer`
    pub(super) fn target(&self, pointer: Operand) -> Lowered<Operand> {
        match pointer.ty {
            CType::Pointer(pointee) if pointee.is_array() => Ok(Operand::new(pointer.expr, *pointee)),
            CType::Pointer(pointee) => Ok(Operand::new(pointer.expr.deref(self.span).folded(), *pointee)),
            _ => self.element(pointer, Expr::i64(0)),
        }
    }

    pub(super) fn member(&mut self, mut record: Operand, name: &str) -> Lowered<Operand> {
        let CType::Plain(Type::Record(id)) = record.ty else { return self.refuse_type(&record.ty) };
        let Some(member) = self.unit.members[&id].iter().find(|member| member.name == name) else {
            return self.refuse(format!("the member `{name}`"));
        };
        let (ty, offset, access) = (member.ty.clone(), member.offset, member.access);
        if !record.expr.is_place() {
            record.expr = self.snapshot(record.expr);
        }
        let first = match access {
            MemberAccess::Field(index) => record.expr.field(&self.unit.module.records[id], index),
            MemberAccess::Offset => {
                self.expose(&record.expr);
                let bytes = record.expr.address().cast(Type::U8.pointer_to());
                bytes.offset(Expr::i64(offset as i64), self.span).cast(ty.leaf().pointer_to()).deref(self.span)
            }
            MemberAccess::Refused(kind) => return self.refuse(format!("{kind} `{name}`")),
        };
        Ok(Operand::stored_at(first, ty))
    }

    /// Notes that a pointer to the place exists.
    pub(super) fn expose(&mut self, place: &Expr) {
        self.exposed.extend(root_var(place));
    }

    /// The value of an object. An array stays one.
    pub(super) fn load(&mut self, object: Operand) -> Lowered<Operand> {
        match object.ty {
            CType::Extended { storage, value } => Ok(Operand::plain(self.load_extended(object.expr, storage, value))),
            CType::Opaque { .. } => self.refuse_type(&object.ty),
            _ => Ok(object),
        }
    }

    pub(super) fn store(&mut self, object: &Operand, value: Operand) -> Lowered<()> {
        let value = self.convert(value, &object.ty)?;
        match object.ty {
            CType::Extended { storage, .. } => self.store_extended(&object.expr, storage, value),
            _ => self.emit(StmtKind::Assign { place: object.expr.clone(), value }),
        }
        Ok(())
    }

    /// As by a cast.
    pub(super) fn convert(&mut self, mut value: Operand, to: &CType) -> Lowered<Expr> {
        if let Some(base) =
            self.unit.class_of(to).filter(|_| value.ty != *to && self.unit.class_of(&value.ty).is_some())
        {
            let part = self.local("", to.clone(), None)?;
            self.copy_class(&part, value, base)?;
            value = part;
        }
        let from = value.ty.clone();
        let wanted = match to {
            CType::Opaque { .. } => return self.refuse_type(to),
            CType::Extended { value, .. } => value.clone(),
            _ => to.clone().decayed().leaf(),
        };
        let value = self.unit.moved(value.into_expr(self.span), &from, to);
        Ok(match (&value.ty, wanted) {
            (from, wanted) if *from == wanted => value,
            (Type::Record(_), _) | (_, Type::Record(_)) => return self.refuse("a cast to a union"),
            (_, Type::Bool) => truth(value),
            (Type::Int { .. }, wanted @ Type::Pointer(_)) if value.as_int() == Some(0) => Expr::int(0, wanted),
            (from, wanted) if from.is_pointer() != wanted.is_pointer() => value.cast(Type::I64).cast(wanted),
            (_, wanted) => value.cast(wanted),
        })
    }

    pub(super) fn refuse_type<T>(&self, ty: &CType) -> Lowered<T> {
        match ty {
            CType::Opaque { name, .. } => self.refuse(format!("a value of type `{name}`")),
            _ => self.refuse("a value of this type"),
        }
    }
}

/// Whether a number or a pointer is not zero.
pub fn truth(value: Expr) -> Expr {
    match value.ty.clone() {
        ty @ (Type::Int { .. } | Type::Pointer(_)) => Expr::binary(gangway_ir::BinaryOp::Ne, value, Expr::int(0, ty)),
        _ => value.cast(Type::Bool),
    }
}

/// The variable that the place is, or is a member of.
pub fn root_var(place: &Expr) -> Option<gangway_ir::VarId> {
    match &place.kind {
        ExprKind::Field(record, _) => root_var(record),
        _ => place.as_var(),
    }
}
