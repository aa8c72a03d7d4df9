use crate::{Arena, Id};

/// A Fortran `logical` is stored as an integer, and a character or C's `void` as a byte.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// One byte.
    Bool,
    /// 1, 2, 4 or 8 bytes.
    Int {
        bytes: u8,
        signed: bool,
    },
    /// 4 or 8 bytes.
    Float {
        bytes: u8,
    },
    /// Two floats of `part_bytes` each.
    Complex {
        part_bytes: u8,
    },
    Pointer(Box<Type>),
    Record(RecordId),
}

impl Type {
    pub const U8: Type = Type::Int { bytes: 1, signed: false };
    pub const I32: Type = Type::Int { bytes: 4, signed: true };
    pub const U32: Type = Type::Int { bytes: 4, signed: false };
    pub const I64: Type = Type::Int { bytes: 8, signed: true };
    pub const U64: Type = Type::Int { bytes: 8, signed: false };
    pub const F32: Type = Type::Float { bytes: 4 };
    pub const F64: Type = Type::Float { bytes: 8 };

    pub fn pointer_to(self) -> Type {
        Type::Pointer(Box::new(self))
    }

    pub fn pointee(&self) -> Option<&Type> {
        match self {
            Type::Pointer(pointee) => Some(pointee),
            _ => None,
        }
    }

    pub fn is_int(&self) -> bool {
        matches!(self, Type::Int { .. })
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Type::Float { .. })
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    pub fn bytes(&self, records: &Arena<Record>) -> u64 {
        match self {
            Type::Bool => 1,
            Type::Int { bytes, .. } | Type::Float { bytes } => u64::from(*bytes),
            Type::Complex { part_bytes } => 2 * u64::from(*part_bytes),
            Type::Pointer(_) => 8,
            Type::Record(record) => records[*record].bytes,
        }
    }

    pub fn alignment(&self, records: &Arena<Record>) -> u64 {
        match self {
            Type::Complex { part_bytes } => u64::from(*part_bytes),
            Type::Record(record) => records[*record].alignment,
            _ => self.bytes(records),
        }
    }
}

pub type RecordId = Id<Record>;

/// A struct, derived type or array descriptor, laid out as the host compiler lays it out.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub name: String,
    pub bytes: u64,
    pub alignment: u64,
    /// In order, aligned, and not overlapping. Members that a front end does not model are left as gaps.
    pub fields: Vec<Field>,
    /// It describes an array, whose address is its first field. Like a pointer member, it is read on the host if
    /// a kernel does not change it.
    pub is_descriptor: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub offset: u64,
    /// For an array stored in place, its elements. The field then stands for the first of them.
    pub count: Option<u64>,
}
