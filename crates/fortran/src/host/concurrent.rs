//! Takes out of `do concurrent` what older versions of gfortran refuse: the type of the indices, and the locality.

use super::Rewriter;
use super::edits::Generated;
use crate::syntax::{Concurrent, Extent, LoopControl, Statement, StatementKind};

impl Rewriter<'_> {
    /// For the loops in code that never runs, since the locality changes what a loop means.
    pub(super) fn simplify_concurrent_loops(&mut self, statement: &Statement) {
        statement.blocks().into_iter().flatten().for_each(|inner| self.simplify_concurrent_loops(inner));
        if let StatementKind::Do(repeat) = &statement.kind
            && let LoopControl::Concurrent(header) = &repeat.control
            && header.is_beyond_gfortran()
        {
            self.simplify_heading(statement.extent, header);
        }
    }

    fn simplify_heading(&mut self, Extent { start, end }: Extent, header: &Concurrent) {
        let Some(heading) = self.source.statement_at(start) else { return };
        let length_to = |at| self.source.split_text(heading, at).0.len();
        let mut text = self.source.text(heading.text.clone()).to_vec();
        text.truncate(header.locality_start.map_or(text.len(), length_to));
        let mut generated = Vec::new();
        if let Some(ty) = header.type_extent {
            let indices: Vec<&str> = header.counters.iter().map(|counter| counter.variable.text.as_str()).collect();
            let declaration = text.drain(length_to(ty.start)..length_to(ty.end)).chain(indices.join(",").into_bytes());
            generated.extend([Generated::statement("block"), Generated::Statement(None, declaration.collect())]);
            self.edits.insert(end, vec![Generated::statement("end block")]);
        }
        let label = heading.label.filter(|(_, written)| !self.edits.is_blank(written.start));
        generated.push(Generated::Statement(label.map(|(label, _)| label), text));
        self.edits.replace(heading.extent, generated);
    }
}
