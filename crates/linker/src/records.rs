//! Each file describes a struct or derived type anew. Records that agree in every member become one.

use gangway_ir::{Arena, Record, RecordId, Type};

/// The record of `known` that is the same as `wanted` of `foreign`.
pub fn find_same(known: &Arena<Record>, foreign: &Arena<Record>, wanted: RecordId) -> Option<RecordId> {
    known.ids().find(|&candidate| Comparison { known, foreign, assumed: vec![] }.records(candidate, wanted))
}

struct Comparison<'a> {
    known: &'a Arena<Record>,
    foreign: &'a Arena<Record>,
    /// The pairs met so far. A record may point to itself, and one difference anywhere ends the comparison.
    assumed: Vec<(RecordId, RecordId)>,
}

impl Comparison<'_> {
    fn records(&mut self, known: RecordId, foreign: RecordId) -> bool {
        if self.assumed.contains(&(known, foreign)) {
            return true;
        }
        self.assumed.push((known, foreign));
        let (one, other) = (&self.known[known], &self.foreign[foreign]);
        let outline = |record: &Record| (record.bytes, record.alignment, record.is_descriptor, record.fields.len());
        outline(one) == outline(other)
            && one.fields.iter().zip(&other.fields).all(|(one, other)| {
                (&one.name, one.offset, one.count) == (&other.name, other.offset, other.count)
                    && self.types(&one.ty, &other.ty)
            })
    }

    fn types(&mut self, known: &Type, foreign: &Type) -> bool {
        match (known, foreign) {
            (Type::Pointer(known), Type::Pointer(foreign)) => self.types(known, foreign),
            (Type::Record(known), Type::Record(foreign)) => self.records(*known, *foreign),
            _ => known == foreign,
        }
    }
}
