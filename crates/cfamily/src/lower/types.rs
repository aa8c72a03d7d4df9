//! C's types. The IR has no arrays, so their shapes are kept here.

use gangway_directives::Lowered;
use gangway_ir::{Expr, Field, Record, RecordId, Type};

use super::{Lowerer, Unit};
use crate::clang::{self, Cursor, Shape};
use crate::cxx::closure::{self, Captured};
use crate::errors::LongDoubleNarrowed;

#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    /// A number or a record.
    Plain(Type),
    Pointer(Box<CType>),
    /// With its extent, an `i64`, if that is known.
    Array(Box<CType>, Option<Expr>),
    /// A real or complex `long double` in memory, as the host lays it out. `value` is what is computed with.
    Extended {
        storage: RecordId,
        value: Type,
    },
    /// It can be pointed to and moved between memories, but not computed with.
    Opaque {
        name: String,
        storage: Type,
    },
}

pub struct Member<'a> {
    pub declaration: Cursor<'a>,
    /// Unique in its record, where a base has a member of the same name too.
    pub name: String,
    pub ty: CType,
    pub offset: u64,
    pub access: MemberAccess,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MemberAccess {
    /// By its index among the IR's fields.
    Field(usize),
    /// It overlaps others or has no size, so it is reached by its address.
    Offset,
    /// With what kind of member it is.
    Refused(&'static str),
}

impl CType {
    /// The IR's type for one of its elements, if it is an array, and otherwise for itself.
    pub fn leaf(&self) -> Type {
        match self {
            Self::Plain(ty) | Self::Opaque { storage: ty, .. } => ty.clone(),
            Self::Pointer(pointee) => pointee.leaf().pointer_to(),
            Self::Array(element, _) => element.leaf(),
            Self::Extended { storage, .. } => Type::Record(*storage),
        }
    }

    /// How many of [`Self::leaf`] it holds.
    pub fn count(&self) -> Option<Expr> {
        match self {
            Self::Array(element, extent) => Some(extent.clone()? * element.count()?),
            _ => Some(Expr::i64(1)),
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(..))
    }

    pub fn element(&self) -> Option<&CType> {
        match self {
            Self::Pointer(element) | Self::Array(element, _) => Some(element),
            _ => None,
        }
    }

    /// An array as the pointer that it decays to.
    pub fn decayed(self) -> Self {
        match self {
            Self::Array(element, _) => Self::Pointer(element),
            other => other,
        }
    }
}

impl<'a> Unit<'_, 'a> {
    /// The type of an object in memory. Variable extents are left unknown.
    pub(super) fn object_type(&mut self, ty: clang::Type<'a>) -> CType {
        let bytes = ty.bytes().unwrap_or(0) as u8;
        match ty.shape() {
            Shape::Bool => CType::Plain(Type::Bool),
            Shape::Integer { is_signed } => CType::Plain(Type::Int { bytes, signed: is_signed }),
            Shape::Float => CType::Plain(Type::Float { bytes }),
            Shape::Complex(part) if matches!(part.shape(), Shape::Float) => {
                CType::Plain(Type::Complex { part_bytes: bytes / 2 })
            }
            Shape::Pointer(pointee) | Shape::Reference(pointee) => CType::Pointer(Box::new(self.object_type(pointee))),
            Shape::Array(element, length) => {
                CType::Array(Box::new(self.object_type(element)), length.map(|length| Expr::i64(length as i64)))
            }
            Shape::VariableArray(element) => CType::Array(Box::new(self.object_type(element)), None),
            Shape::Record { declaration, is_union } if ty.bytes().is_some() && !declaration.is_invalid() => {
                CType::Plain(Type::Record(self.record(ty, declaration, is_union)))
            }
            _ => narrowed(ty).and_then(|value| self.extended_type(value)).unwrap_or_else(|| self.opaque_type(ty)),
        }
    }

    fn opaque_type(&mut self, ty: clang::Type<'a>) -> CType {
        let storage = match ty.bytes().zip(ty.alignment()).filter(|(bytes, _)| *bytes > 1) {
            Some((bytes, alignment)) => Type::Record(self.intern_record(ty.name(), bytes, alignment, Vec::new())),
            None => Type::U8,
        };
        CType::Opaque { name: ty.name(), storage }
    }

    pub(super) fn intern_record(&mut self, name: String, bytes: u64, alignment: u64, fields: Vec<Field>) -> RecordId {
        let record = Record { name, bytes, alignment, fields, is_descriptor: false };
        let known = self.module.records.iter().find(|(_, known)| **known == record).map(|(id, _)| id);
        known.unwrap_or_else(|| self.module.records.add(record))
    }

    fn record(&mut self, ty: clang::Type<'a>, declaration: Cursor<'a>, is_union: bool) -> RecordId {
        if let Some(&id) = self.records.get(&declaration.canonical()) {
            return id;
        }
        let (bytes, alignment) = (ty.bytes().unwrap_or(0), ty.alignment().unwrap_or(1));
        // An unnamed one is spelled with its place in the file.
        let name = Some(declaration.name()).filter(|name| !name.contains(' ')).unwrap_or("unnamed".into());
        // It is known before its members are, since they may point to it.
        let id = self.module.records.add(Record { name, bytes, alignment, fields: Vec::new(), is_descriptor: false });
        self.records.insert(declaration.canonical(), id);
        self.classes.extend(self.program.is_cxx.then_some((id, ty.unqualified())));
        let mut found = all_members(ty, 0, is_union);
        let is_empty =
            |ty: clang::Type| matches!(ty.shape(), Shape::Record { .. }) && all_members(ty, 0, false).is_empty();
        found.sort_by_key(|(member, offset, _)| (*offset, self.program.is_cxx && is_empty(member.ty())));
        let captures = if declaration.is_closure() { closure::captures(declaration) } else { Vec::new() };
        let mut members: Vec<Member> = Vec::new();
        for (member, offset, overlaps) in found {
            let mut name = captures.iter().find(|it| it.field == member).map_or_else(|| member.name(), Captured::name);
            while members.iter().any(|earlier| earlier.name == name) {
                name += "_";
            }
            members.push(self.add_member(id, member, name, offset, overlaps));
        }
        self.members.insert(id, members);
        id
    }

    fn add_member(
        &mut self,
        id: RecordId,
        declaration: Cursor<'a>,
        name: String,
        offset: u64,
        overlaps: bool,
    ) -> Member<'a> {
        let (ty, records) = (self.object_type(declaration.ty()), &self.module.records);
        let alignment = ty.leaf().alignment(records);
        let count = ty.count().and_then(|count| count.as_int()).unwrap_or(0) as u64;
        // An empty C++ member may share its place with another.
        let is_taken = records[id]
            .fields
            .last()
            .is_some_and(|it| it.offset + it.ty.bytes(records) * it.count.unwrap_or(1) > offset);
        let record = &mut self.module.records[id];
        let access = if declaration.bit_width().is_some() {
            MemberAccess::Refused("the bit-field")
        } else if !offset.is_multiple_of(alignment) || alignment > record.alignment {
            MemberAccess::Refused("the unaligned member")
        } else if overlaps || is_taken || count == 0 {
            MemberAccess::Offset
        } else {
            record.fields.push(Field {
                name: name.clone(),
                ty: ty.leaf(),
                offset,
                count: ty.is_array().then_some(count),
            });
            MemberAccess::Field(record.fields.len() - 1)
        };
        Member { declaration, name, ty, offset, access }
    }
}

/// With those of its bases and unnamed members: each with its offset, and whether it is in a union.
fn all_members(ty: clang::Type<'_>, start: u64, overlaps: bool) -> Vec<(Cursor<'_>, u64, bool)> {
    let bases = ty.bases().into_iter().filter_map(|(base, offset)| Some(all_members(base, start + offset?, overlaps)));
    let mut members: Vec<_> = bases.flatten().collect();
    for member in ty.members() {
        let offset = start + member.member_offset().unwrap_or(0) / 8;
        match member.ty().shape() {
            Shape::Record { is_union, .. } if member.ty().is_anonymous_record() => {
                members.extend(all_members(member.ty(), offset, overlaps || is_union));
            }
            _ => members.push((member, offset, overlaps)),
        }
    }
    members
}

/// What stands for a real or complex `long double`.
pub fn narrowed(ty: clang::Type) -> Option<Type> {
    match ty.shape() {
        Shape::LongDouble => Some(Type::F64),
        Shape::Complex(part) => narrowed(part).map(|_| Type::Complex { part_bytes: 8 }),
        _ => None,
    }
}

impl<'a> Lowerer<'_, '_, 'a> {
    /// The type of a value, or of a variable that only device code sees.
    pub(super) fn value_type(&mut self, ty: clang::Type<'a>) -> CType {
        let Some(narrow) = narrowed(ty) else { return self.unit.object_type(ty) };
        self.warn_of_narrowing();
        CType::Plain(narrow)
    }

    pub(super) fn warn_of_narrowing(&mut self) {
        if !std::mem::replace(&mut self.has_narrowed, true) {
            self.unit.diagnostics.emit(LongDoubleNarrowed { span: self.span });
        }
    }

    /// The type of a variable that device code declares. Its variable extents are evaluated here.
    pub(super) fn declared_type(&mut self, declaration: Cursor<'a>) -> Lowered<CType> {
        let mut ty = self.value_type(declaration.ty());
        let mut sizes = written_sizes(declaration).into_iter();
        let (mut level, mut written) = (&mut ty, declaration.ty());
        // The first extent of a parameter says nothing about its type.
        let mut is_decayed = declaration.kind() == clang::Kind::Parameter;
        loop {
            (level, written) = match (level, written.shape()) {
                (CType::Pointer(inner), Shape::Pointer(next)) => (&mut **inner, next),
                (CType::Array(inner, _), Shape::Array(next, length)) => {
                    length.and_then(|_| sizes.next());
                    (&mut **inner, next)
                }
                (CType::Array(inner, extent), Shape::VariableArray(next)) => {
                    if let Some(size) = sizes.next().filter(|_| !is_decayed) {
                        let size = self.number(size)?.cast(Type::I64);
                        *extent = Some(self.snapshot(size));
                    }
                    (&mut **inner, next)
                }
                _ => return Ok(ty),
            };
            is_decayed = false;
        }
    }
}

/// The expressions between the brackets of a declarator, outermost array first.
pub fn written_sizes(declaration: Cursor) -> Vec<Cursor> {
    let initializer = declaration.initializer().map(Cursor::range);
    let mut sizes = declaration.operands();
    sizes.retain(|size| Some(size.range()) != initializer);
    sizes.sort_by_key(|size| size.range().map(|range| range.start));
    sizes
}
