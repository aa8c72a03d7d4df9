//! Rewrites the source for gfortran: each directive becomes a call of its launcher.
//!
//! ```fortran
//! !$acc parallel loop        block
//! do i = 1, n                  ... fill gangway_frame ...
//!   a(i) = 0          =>       call gangway_3f2a_1(gangway_frame)
//! end do                     end block
//!                            if (.false.) then; do i = 1, n; a(i) = 0; end do; end if
//! ```
//!
//! The loop stays, so that gfortran still checks it and finds nothing unused. The directives stay too, as comments.

mod edits;
mod frame;
mod openmp;
#[cfg(test)]
mod tests;

use std::rc::Rc;

use gangway_diagnostics::{Diagnostics, SourceMap};

use crate::model::Variable;
use crate::prescan::Source;
use crate::syntax::{
    Directive, Expr, Extent, Label, LoopControl, Position, Prefix, SourceFile, Statement, StatementKind, Unit, UnitKind,
};
use edits::{Edits, Generated};
use openmp::OpenMp;

/// The module that rewritten source uses. It has no object code.
pub const HOST_MODULE: &str = include_str!("gangway_host.f90");

/// A whole variable, by the name that it has at the directive.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub variable: Rc<Variable>,
}

/// One 64-bit word of a frame. Those of a variable that is absent, unallocated or disassociated are zero.
#[derive(Clone, Debug)]
pub enum Word {
    /// Of an array, that of its first element.
    Address(Named),
    /// Dimensions count from 0.
    Lower(Named, usize),
    Extent(Named, usize),
    /// In elements.
    Stride(Named, usize),
    /// The bytes of an element: for a character variable, its length.
    Length(Named),
    IsPresent(Named),
    Integer(Expr),
    /// 0 or 1.
    Logical(Expr),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub symbol: String,
    pub words: Vec<Word>,
    /// If it is false, the `Integer` words are zero and are not evaluated.
    pub guard: Option<Expr>,
}

pub struct Rewriter<'s> {
    source: &'s Source,
    edits: Edits,
    openmp: OpenMp<'s>,
    /// Where only pure procedures may be called.
    pure: Vec<Extent>,
}

impl<'s> Rewriter<'s> {
    pub fn new(source: &'s Source, file: &SourceFile) -> Self {
        let mut pure = Vec::new();
        file.units.iter().for_each(|unit| find_pure_in_unit(unit, false, &mut pure));
        Self { source, edits: Edits::default(), openmp: OpenMp::new(source), pure }
    }

    /// For a directive with no body, and for each end of a data construct.
    pub fn replace_directive(&mut self, directive: &Directive, call: &Call) {
        let start = directive.extent.start;
        self.edits.insert(start, self.launch(call, start));
    }

    /// For a compute construct.
    pub fn replace_construct(&mut self, construct: &Statement, call: &Call) {
        let Extent { start, end } = construct.extent;
        let mut before: Vec<_> = self.take_first_label(construct).into_iter().map(Generated::Label).collect();
        let launch = self.launch(call, start);
        if self.openmp.give_way(construct.extent) {
            before.push(Generated::OpenMp("single"));
            before.extend(launch);
            before.push(Generated::OpenMp("end single"));
        } else {
            before.extend(launch);
        }
        before.push(Generated::statement("if (.false.) then"));
        self.edits.insert(start, before);

        let (loops, terminal) = self.take_shared_terminal(construct);
        let mut after = vec![Generated::statement("end do"); loops];
        after.push(Generated::statement("end if"));
        after.extend(terminal.map(Generated::Label));
        self.edits.insert(end, after);
    }

    pub fn finish(mut self, files: &SourceMap, diagnostics: &mut Diagnostics) -> Vec<u8> {
        self.openmp.finish(&mut self.edits, diagnostics);
        self.edits.apply(self.source, files)
    }

    fn launch(&self, call: &Call, at: Position) -> Vec<Generated> {
        let is_pure = self.pure.iter().any(|extent| extent.contains(at));
        frame::statements(call, is_pure).into_iter().map(Generated::Statement).collect()
    }

    /// A jump to the first statement must reach the launcher, and not the dead code.
    fn take_first_label(&mut self, mut statement: &Statement) -> Option<Label> {
        while let StatementKind::Construct(construct) = &statement.kind {
            statement = construct.body.first()?;
        }
        self.take_label(statement.extent.start)
    }

    /// Removes the label of the statement that is written at a position.
    fn take_label(&mut self, at: Position) -> Option<Label> {
        let statements = &self.source.statements;
        let (label, extent) = statements[..statements.partition_point(|each| each.extent.start <= at)].last()?.label?;
        self.edits.blank(extent);
        Some(label)
    }

    /// If the construct's last statement also ends a loop around it, frees that label for the outer loop. Returns how
    /// many loops inside now need an `end do`.
    fn take_shared_terminal(&mut self, construct: &Statement) -> (usize, Option<Label>) {
        let loops = construct.loops_sharing_terminal();
        for (_, label) in loops.iter().filter_map(|(repeat, _)| repeat.terminal) {
            self.edits.blank(label);
        }
        (loops.len(), loops.last().and_then(|&(_, end)| self.take_label(Position { offset: end.offset - 1, ..end })))
    }
}

fn find_pure_in_unit(unit: &Unit, is_host_pure: bool, pure: &mut Vec<Extent>) {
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
    if is_pure {
        pure.push(Extent { start: unit.body_start, end: unit.body_end.end });
    } else {
        find_concurrent_loops(&unit.body, pure);
    }
    unit.contains.iter().for_each(|inner| find_pure_in_unit(inner, is_pure, pure));
}

fn find_concurrent_loops(block: &[Statement], pure: &mut Vec<Extent>) {
    for statement in block {
        match &statement.kind {
            StatementKind::Do(repeat) if matches!(repeat.control, LoopControl::Concurrent(_)) => {
                pure.push(statement.extent);
            }
            _ => statement.blocks().into_iter().for_each(|inner| find_concurrent_loops(inner, pure)),
        }
    }
}
