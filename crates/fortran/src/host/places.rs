//! What the rewriter must know about the code around a place.

use std::collections::HashMap;

use crate::syntax::{Extent, LoopControl, Position, Prefix, SourceFile, Statement, StatementKind, Unit, UnitKind};

#[derive(Default)]
pub struct Places {
    pure: Vec<Extent>,
    /// Where the labels of `do 10` loops are written, by the end of the statement that terminates them.
    pub loop_labels: HashMap<Position, Vec<Extent>>,
}

impl Places {
    pub fn new(file: &SourceFile) -> Self {
        let mut places = Self::default();
        file.units.iter().for_each(|unit| places.add_unit(unit, false));
        places
    }

    /// Whether only pure procedures may be called there.
    pub fn is_pure(&self, at: Position) -> bool {
        self.pure.iter().any(|extent| extent.contains(at))
    }

    fn add_unit(&mut self, unit: &Unit, is_host_pure: bool) {
        let is_pure = is_host_pure
            || match &unit.kind {
                UnitKind::Procedure(procedure) => {
                    let has = |prefix| procedure.prefixes.contains(&prefix);
                    has(Prefix::Pure) || has(Prefix::Elemental) && !has(Prefix::Impure)
                }
                // Its interface, which may be in another file, could say so.
                UnitKind::SeparateProcedure => true,
                _ => false,
            };
        self.pure.extend(is_pure.then_some(Extent { start: unit.body_start, end: unit.body_end.end }));
        self.add_block(&unit.body);
        unit.contains.iter().for_each(|inner| self.add_unit(inner, is_pure));
    }

    fn add_block(&mut self, block: &[Statement]) {
        for statement in block {
            if let StatementKind::Do(repeat) = &statement.kind {
                self.pure.extend(matches!(repeat.control, LoopControl::Concurrent(_)).then_some(statement.extent));
                if let Some((_, label)) = repeat.terminal {
                    self.loop_labels.entry(statement.extent.end).or_default().push(label);
                }
            }
            statement.blocks().into_iter().for_each(|inner| self.add_block(inner));
        }
    }
}
