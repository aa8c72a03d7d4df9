//! Clang's types, with typedefs resolved.
#![allow(non_upper_case_globals)]

use clang_sys::*;

use super::cursor::ask;
use super::{Cursor, string};

#[derive(Clone, Copy)]
pub struct Type<'a> {
    pub(super) raw: CXType,
    /// Any cursor of the same translation unit.
    pub(super) origin: Cursor<'a>,
}

pub enum Shape<'a> {
    Void,
    Bool,
    /// Of at most 8 bytes. An enumeration is one.
    Integer {
        is_signed: bool,
    },
    /// `float` or `double`.
    Float,
    LongDouble,
    /// Also `std::complex`, which is laid out alike.
    Complex(Type<'a>),
    Pointer(Type<'a>),
    Reference(Type<'a>),
    /// With its length, if that is a constant.
    Array(Type<'a>, Option<u64>),
    VariableArray(Type<'a>),
    Record {
        declaration: Cursor<'a>,
        is_union: bool,
    },
    Other,
}

impl<'a> Type<'a> {
    pub(super) fn of(raw: CXType, origin: Cursor<'a>) -> Self {
        Self { raw: ask!(clang_getCanonicalType(raw)), origin }
    }

    pub fn shape(self) -> Shape<'a> {
        let element = || Self::of(ask!(clang_getElementType(self.raw)), self.origin);
        let pointee = || Self::of(ask!(clang_getPointeeType(self.raw)), self.origin);
        match self.raw.kind {
            CXType_Void => Shape::Void,
            CXType_Bool => Shape::Bool,
            CXType_Char_U..=CXType_ULongLong => Shape::Integer { is_signed: false },
            CXType_Char_S..=CXType_LongLong => Shape::Integer { is_signed: true },
            CXType_Enum => self.declaration().enum_type().shape(),
            CXType_Float | CXType_Double => Shape::Float,
            CXType_LongDouble => Shape::LongDouble,
            CXType_Complex => Shape::Complex(element()),
            CXType_Pointer => Shape::Pointer(pointee()),
            CXType_LValueReference | CXType_RValueReference => Shape::Reference(pointee()),
            CXType_Record if let Some(part) = self.complex_part() => Shape::Complex(part),
            CXType_ConstantArray | CXType_IncompleteArray => {
                Shape::Array(element(), u64::try_from(ask!(clang_getArraySize(self.raw))).ok())
            }
            CXType_VariableArray => Shape::VariableArray(element()),
            CXType_Record => Shape::Record { declaration: self.declaration(), is_union: self.declaration().is_union() },
            _ => Shape::Other,
        }
    }

    fn complex_part(self) -> Option<Self> {
        let is_complex = self.declaration().name() == "complex" && self.declaration().is_standard();
        let part = is_complex.then(|| self.template_arguments().pop())??;
        part.filter(|part| matches!(part.shape(), Shape::Float | Shape::LongDouble))
    }

    pub(super) fn declaration(self) -> Cursor<'a> {
        self.origin.with(ask!(clang_getTypeDeclaration(self.raw)))
    }

    pub fn name(self) -> String {
        string(ask!(clang_getTypeSpelling(self.raw)))
    }

    /// `None` if it is incomplete, or of variable size.
    pub fn bytes(self) -> Option<u64> {
        u64::try_from(ask!(clang_Type_getSizeOf(self.raw))).ok()
    }

    pub fn alignment(self) -> Option<u64> {
        u64::try_from(ask!(clang_Type_getAlignOf(self.raw))).ok()
    }

    /// For an array, whether its elements are.
    pub fn is_const(self) -> bool {
        ask!(clang_isConstQualifiedType(self.raw)) != 0
    }

    pub fn is_volatile(self) -> bool {
        ask!(clang_isVolatileQualifiedType(self.raw)) != 0
    }

    pub fn is_restrict(self) -> bool {
        ask!(clang_isRestrictQualifiedType(self.raw)) != 0
    }

    /// Whether it is that of a struct or union member with no name, whose own members count as its parent's.
    pub fn is_anonymous_record(self) -> bool {
        self.raw.kind == CXType_Record && self.declaration().is_anonymous_record()
    }

    pub fn members(self) -> Vec<Cursor<'a>> {
        self.visited(|visit, list| ask!(clang_Type_visitFields(self.raw, visit, list)))
    }

    /// What one of libclang's visits of a record's parts comes to.
    pub(super) fn visited<T>(self, start: impl FnOnce(CXFieldVisitor, CXClientData) -> T) -> Vec<Cursor<'a>> {
        extern "C" fn push(member: CXCursor, list: CXClientData) -> CXVisitorResult {
            // SAFETY: `list` is the vector below, which nothing else uses during the visit.
            unsafe { (*list.cast::<Vec<CXCursor>>()).push(member) };
            CXVisit_Continue
        }
        let mut list: Vec<CXCursor> = Vec::new();
        start(push, (&raw mut list).cast());
        list.into_iter().map(|raw| self.origin.with(raw)).collect()
    }
}
