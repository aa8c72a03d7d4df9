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

mod around;
mod concurrent;
mod edits;
mod frame;
mod intent;
mod openmp;
mod places;
mod series;
#[cfg(test)]
mod tests;
mod use_device;

use std::rc::Rc;

use gangway_diagnostics::{Diagnostics, SourceMap};

use crate::model::Variable;
use crate::names::Var;
use crate::prescan::Source;
use crate::syntax::{Directive, Expr, Extent, Label, Position, SourceFile, Statement, StatementKind};
use edits::{Edits, Generated};
use openmp::OpenMp;
use places::Places;
pub use use_device::DeviceView;

/// The module that rewritten source uses. It has no object code.
pub const HOST_MODULE: &str = include_str!("gangway_host.f90");

/// A whole variable, by the name that it has at the directive.
#[derive(Clone, Debug)]
pub struct Named {
    pub name: String,
    pub variable: Rc<Variable>,
}

impl Named {
    pub fn new(var: &Var, name: &str) -> Self {
        Self { name: name.to_owned(), variable: var.0.clone() }
    }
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
    /// OpenMP's number of the default device, or of the host.
    Device {
        is_host: bool,
    },
    /// 0 or 1.
    Logical(Expr),
    /// The address of a word in which the launcher of `host_data` leaves the address of this view.
    DeviceAddress(usize),
    /// In a call that follows a statement: the word as it was before that statement.
    Earlier(Box<Word>),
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
    places: Places,
}

impl<'s> Rewriter<'s> {
    pub fn new(source: &'s Source, file: &SourceFile) -> Self {
        Self { source, edits: Edits::default(), openmp: OpenMp::new(source), places: Places::new(file) }
    }

    /// For a directive with no body, and for each end of a data construct.
    pub fn replace_directive(&mut self, directive: &Directive, call: &Call) {
        let start = directive.extent.start;
        self.edits.insert(start, [awaited_tasks(directive), self.launch(call, start)].concat());
    }

    /// For a compute construct.
    pub fn replace_construct(&mut self, construct: &Statement, call: &Call) {
        let Extent { start, end } = construct.extent;
        let mut before: Vec<_> = self.take_first_label(construct).into_iter().map(Generated::landing).collect();
        let launch = self.launch(call, start);
        if let StatementKind::Construct(target) = &construct.kind
            && target.directive.parsed.openmp.is_some()
        {
            self.openmp.take(construct.extent);
            before.extend(awaited_tasks(&target.directive).into_iter().chain(launch));
        } else if self.openmp.give_way(construct.extent) {
            before.push(Generated::OpenMp("single".into()));
            before.extend(launch);
            before.push(Generated::OpenMp("end single".into()));
        } else {
            before.extend(launch);
        }
        before.push(Generated::statement("if (.false.) then"));
        self.edits.insert(start, before);
        self.simplify_concurrent_loops(construct);

        let (loops, terminal) = self.take_shared_terminal(construct);
        let mut after = vec![Generated::statement("end do"); loops];
        after.push(Generated::statement("end if"));
        after.extend(terminal.map(Generated::landing));
        self.edits.insert(end, after);
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    pub fn finish(mut self, files: &SourceMap, diagnostics: &mut Diagnostics) -> Vec<u8> {
        self.openmp.finish(&mut self.edits, diagnostics);
        self.edits.apply(self.source, files)
    }

    fn launch(&self, call: &Call, at: Position) -> Vec<Generated> {
        self.launch_after(call, at, Vec::new())
    }

    /// `first` runs before the call, and after its `Word::Earlier` words are taken.
    fn launch_after(&self, call: &Call, at: Position, first: Vec<Generated>) -> Vec<Generated> {
        let (opening, closing) = frame::statements(call, self.places.is_pure(at));
        let generated = |statements: Vec<String>| statements.into_iter().map(Generated::statement);
        // gfortran 12 ends an OpenMP directive at the end of a `block` that follows it at once.
        let spacer = (!self.source.openmp.is_empty()).then(|| Generated::statement("continue"));
        spacer.into_iter().chain(generated(opening)).chain(first).chain(generated(closing)).collect()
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
        let (label, extent) = self.source.statement_at(at)?.label?;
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

fn awaited_tasks(directive: &Directive) -> Vec<Generated> {
    let Some(task) = directive.parsed.awaited_tasks() else { return Vec::new() };
    let task = vec![Generated::OpenMp(task), Generated::OpenMp("end task".into())];
    if !directive.parsed.is_deferrable() {
        return task;
    }
    let before =
        ["continue", "block", "use gangway_host, only: gangway_omp_defers", "if (gangway_omp_defers() == 0) then"];
    [&before.map(Generated::statement)[..], &task, &["end if", "end block"].map(Generated::statement)].concat()
}
