//! The calls around a series of compute constructs.

use super::Rewriter;
use super::edits::Generated;
use crate::prescan::Line;
use crate::syntax::{Extent, Statement, Unit};

impl Rewriter<'_> {
    pub fn may_offload(&self, stdpar: bool) -> bool {
        stdpar || self.source.has_directives()
    }

    /// Whether the unit has directives that only gfortran reads. No call may come between one and its statement.
    pub fn has_host_directives(&self, unit: &Unit) -> bool {
        let body = Extent { start: unit.body_start, end: unit.body_end.end };
        let is_gccs = |line: &Line| {
            self.source.line_bytes(line).trim_ascii_start().get(1..5).is_some_and(|it| it.eq_ignore_ascii_case(b"gcc$"))
        };
        self.source.openmp.iter().any(|it| body.contains(it.extent.start) && !self.source.is_read(it))
            || self
                .source
                .lines
                .iter()
                .take(body.end.line as usize)
                .skip(body.start.line.saturating_sub(1) as usize)
                .any(is_gccs)
    }

    /// Returns whether calls may stand around these statements. They may not inside a one-line `if`.
    pub fn begin_series(&mut self, statements: &[Statement]) -> bool {
        let Some(start) = statements.first().map(|first| first.extent.start) else { return false };
        let is_action = self.source.statement_at(start).is_some_and(|whole| whole.extent.start != start);
        let may_call = !is_action && !self.places.is_pure(start);
        if may_call {
            self.edits.insert(start, call("gw_series_begin"));
        }
        may_call
    }

    pub fn end_series(&mut self, statements: &[Statement]) {
        statements.last().into_iter().for_each(|last| self.edits.insert(last.extent.end, call("gw_series_end")));
    }
}

fn call(name: &str) -> Vec<Generated> {
    // gfortran 12 ends an OpenMP directive at the end of a `block` that follows it at once.
    let statements =
        ["continue", "block", &format!("use gangway_host, only: {name}"), &format!("call {name}()"), "end block"];
    statements.map(Generated::statement).into()
}
