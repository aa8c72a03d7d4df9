//! How gfortran lays out types, array descriptors and common blocks.

use gangway_diagnostics::Span;
use gangway_ir::{self as ir, Field, Record, RecordId};

use crate::model::{Shape, Storage, Type, TypeId, Variable};
use crate::names::{Program, Var};
use crate::refusals::{Result, unsupported};

/// A character is stored as this.
pub const BYTE: ir::Type = ir::Type::Int { bytes: 1, signed: true };

/// The places of a descriptor's fields in its record.
pub mod descriptor {
    pub const BASE: usize = 0;
    /// The bytes from one element of a pointer's target to the next, at stride 1.
    pub const SPAN: usize = 1;

    pub fn stride(dimension: usize) -> usize {
        2 + 3 * dimension
    }

    pub fn lower(dimension: usize) -> usize {
        stride(dimension) + 1
    }

    pub fn upper(dimension: usize) -> usize {
        stride(dimension) + 2
    }
}

const DESCRIPTOR_HEAD_BYTES: u64 = 40;
const DESCRIPTOR_DIMENSION_BYTES: u64 = 24;
/// Types cannot nest by value deeper than this, unless one wrongly holds itself.
const DEEPEST_NESTING: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Footprint {
    pub bytes: u64,
    pub alignment: u64,
}

/// The error describes what has no known size.
type Sized<T> = std::result::Result<T, String>;

impl Program<'_> {
    /// What a variable or a component takes in place.
    pub fn footprint(&self, variable: &Variable) -> Sized<Footprint> {
        self.footprint_at(variable, 0)
    }

    fn footprint_at(&self, variable: &Variable, depth: u32) -> Sized<Footprint> {
        if variable.is_indirect() {
            let address = match variable.shape {
                Shape::Deferred(rank) => DESCRIPTOR_HEAD_BYTES + DESCRIPTOR_DIMENSION_BYTES * rank as u64,
                _ => 8,
            };
            // A `class` has a pointer to its dynamic type, and `class(*)` a length too.
            let dynamic = match (variable.attributes.polymorphic, &variable.ty) {
                (false, _) => 0,
                (true, Type::Derived(_)) => 8,
                (true, _) => 16,
            };
            return Ok(Footprint { bytes: address + dynamic, alignment: 8 });
        }
        let element = self.element_footprint(&variable.ty, depth)?;
        let count = variable.shape.constant_size().ok_or_else(|| format!("the shape of `{}`", variable.name))?;
        Ok(Footprint { bytes: element.bytes.saturating_mul(count), ..element })
    }

    fn element_footprint(&self, ty: &Type, depth: u32) -> Sized<Footprint> {
        let parts = |kind: u8, count: u64| {
            let part = u64::from(kind).next_power_of_two();
            Footprint { bytes: count * part, alignment: part }
        };
        Ok(match ty {
            Type::Integer(kind) | Type::Real(kind) | Type::Logical(kind) => parts(*kind, 1),
            Type::Complex(kind) => parts(*kind, 2),
            Type::Character(length) => parts(1, length.ok_or("a character of varying length")? as u64),
            Type::Derived(_) if depth > DEEPEST_NESTING => return Err("a type that holds itself".to_owned()),
            Type::Derived(id) => self.offsets(*id, depth + 1)?.1,
            Type::Unsupported(what) => return Err(what.clone()),
        })
    }

    /// Those of a type's components, and the footprint of the whole.
    fn offsets(&self, id: TypeId, depth: u32) -> Sized<(Vec<u64>, Footprint)> {
        let (mut offsets, mut end, mut alignment) = (Vec::new(), 0_u64, 1);
        for component in &self.model.types[id].components {
            let footprint = self.footprint_at(component, depth)?;
            let offset = end.next_multiple_of(footprint.alignment);
            offsets.push(offset);
            end = offset + footprint.bytes;
            alignment = alignment.max(footprint.alignment);
        }
        Ok((offsets, Footprint { bytes: end.next_multiple_of(alignment), alignment }))
    }

    /// How one element is stored. For a character, one byte of it.
    pub fn stored_type(&mut self, ty: &Type, span: Span) -> Result<ir::Type> {
        Ok(match ty {
            Type::Integer(bytes @ (1 | 2 | 4 | 8)) | Type::Logical(bytes @ (1 | 2 | 4 | 8)) => {
                ir::Type::Int { bytes: *bytes, signed: true }
            }
            Type::Real(bytes @ (4 | 8)) => ir::Type::Float { bytes: *bytes },
            Type::Complex(bytes @ (4 | 8)) => ir::Type::Complex { part_bytes: *bytes },
            Type::Character(_) => BYTE,
            Type::Derived(id) => ir::Type::Record(self.record(*id, span)?),
            other => return Err(unsupported(self.describe_type(other), span)),
        })
    }

    pub fn describe_type(&self, ty: &Type) -> String {
        match ty {
            Type::Integer(kind) => format!("`integer({kind})`"),
            Type::Real(kind) => format!("`real({kind})`"),
            Type::Complex(kind) => format!("`complex({kind})`"),
            Type::Logical(kind) => format!("`logical({kind})`"),
            Type::Character(_) => "`character`".to_owned(),
            Type::Derived(id) => format!("`type({})`", self.model.types[*id].name),
            Type::Unsupported(what) => what.clone(),
        }
    }

    /// Components that device code cannot use are left as gaps.
    fn record(&mut self, id: TypeId, span: Span) -> Result<RecordId> {
        if let Some(known) = self.output.type_records.get(&id) {
            return Ok(*known);
        }
        let derived = self.model.types[id].clone();
        let (offsets, Footprint { bytes, alignment }) = self
            .offsets(id, 0)
            .map_err(|what| unsupported(format!("`type({})`, which holds {what},", derived.name), span))?;
        let record = Record { name: derived.name, bytes, alignment, fields: Vec::new(), is_descriptor: false };
        let record = self.output.module.records.add(record);
        self.output.type_records.insert(id, record);
        let placed = derived.components.iter().zip(offsets);
        let fields = placed.filter_map(|(component, offset)| self.field(component, offset, span).ok()).collect();
        self.output.module.records[record].fields = fields;
        Ok(record)
    }

    /// How a component or a static variable is stored in place.
    pub fn field(&mut self, variable: &Variable, offset: u64, span: Span) -> Result<Field> {
        let element = self.stored_type(&variable.ty, span)?;
        let (ty, count) = match (&variable.shape, &variable.ty) {
            (Shape::Deferred(rank), _) => (ir::Type::Record(self.descriptor(element, *rank)), None),
            _ if variable.is_indirect() => (element.pointer_to(), None),
            (Shape::Scalar, ty) if !matches!(ty, Type::Character(_)) => (element, None),
            _ => {
                let bytes = self.footprint(variable).map_err(|what| unsupported(what, span))?.bytes;
                let count = bytes.checked_div(element.bytes(&self.output.module.records)).filter(|count| *count > 0);
                (element, Some(count.ok_or_else(|| unsupported(format!("`{}`, of size zero,", variable.name), span))?))
            }
        };
        Ok(Field { name: variable.name.clone(), ty, offset, count })
    }

    fn descriptor(&mut self, element: ir::Type, rank: usize) -> RecordId {
        let field = |name: String, ty, offset| Field { name, ty, offset, count: None };
        let make = || {
            let mut fields = vec![
                field("base".to_owned(), element.clone().pointer_to(), 0),
                field("span".to_owned(), ir::Type::I64, DESCRIPTOR_HEAD_BYTES - 8),
            ];
            let mut bytes = DESCRIPTOR_HEAD_BYTES;
            for (dimension, part) in (1..=rank).flat_map(|at| ["stride", "lower", "upper"].map(|part| (at, part))) {
                fields.push(field(format!("{part}{dimension}"), ir::Type::I64, bytes));
                bytes += 8;
            }
            let record = Record { name: format!("array{rank}"), bytes, alignment: 8, fields, is_descriptor: true };
            self.output.module.records.add(record)
        };
        *self.output.descriptors.entry((element.clone(), rank)).or_insert_with(make)
    }

    /// The record of the common block that holds `member`, as far as its other members are known.
    pub fn common_record(&mut self, member: &Var, span: Span) -> Result<RecordId> {
        let (name, members) = match self.entry_of(member).and_then(|(home, entry)| Some((home, entry.common?))) {
            Some((home, block)) => (block.to_owned(), self.common_members(home, block, span)?),
            None => (member.name.clone(), vec![member.clone()]),
        };
        let mut record = Record { name, bytes: 0, alignment: 1, fields: Vec::new(), is_descriptor: false };
        for member in members {
            let (Storage::Common { offset: Some(offset), .. }, Ok(footprint)) =
                (&member.storage, self.footprint(&member))
            else {
                return Err(unsupported(
                    format!("`{}`, whose place in its common block is not known,", member.name),
                    span,
                ));
            };
            record.alignment = record.alignment.max(footprint.alignment);
            record.bytes = (offset + footprint.bytes).next_multiple_of(record.alignment);
            record.fields.extend(self.field(&member, *offset, span).ok());
        }
        let records = &mut self.output.module.records;
        let known = records.iter().find(|(_, known)| **known == record).map(|(id, _)| id);
        Ok(known.unwrap_or_else(|| records.add(record)))
    }
}
