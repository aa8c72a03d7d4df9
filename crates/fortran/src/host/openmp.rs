//! Where both models are on one loop, OpenACC takes it, and the OpenMP directives are removed.

use std::ops::Range;

use gangway_diagnostics::Diagnostics;
use gangway_directives::{OpenMpOffload, Syntax, is_openmp_declaration};

use super::edits::Edits;
use crate::prescan::{Scanned, ScannedKind, Source};
use crate::syntax::{Extent, Position};

/// What the names of directives that have an `end` are made of. One that starts another comes after it.
const WORDS: &[&str] = &[
    "atomic",
    "critical",
    "data",
    "distribute",
    "do",
    "loop",
    "masked",
    "master",
    "ordered",
    "parallel",
    "sections",
    "simd",
    "single",
    "target",
    "taskgroup",
    "taskloop",
    "task",
    "teams",
    "workshare",
];
const TAKE_A_LOOP: &[&str] = &["distribute", "do", "loop", "simd", "taskloop"];
const SHARE_WORK: &[&str] = &["do", "loop", "masked", "master", "sections", "single", "workshare"];

struct Directive {
    extent: Extent,
    words: Vec<&'static str>,
    is_end: bool,
    /// The other end.
    partner: Option<usize>,
    is_removed: bool,
}

impl Directive {
    fn new(text: &[u8], extent: Extent) -> Self {
        let is_end = text.starts_with(b"end");
        let mut rest = text.strip_prefix(b"end").unwrap_or(text);
        let mut words = Vec::new();
        // `ordered` after another word is a clause.
        while let Some((word, after)) =
            WORDS.iter().find_map(|word| Some((*word, rest.trim_ascii_start().strip_prefix(word.as_bytes())?)))
            && (words.is_empty() || word != "ordered")
        {
            words.push(word);
            rest = after;
        }
        Self { extent, words, is_end, partner: None, is_removed: false }
    }

    fn has_any(&self, words: &[&str]) -> bool {
        self.words.iter().any(|word| words.contains(word))
    }
}

pub struct OpenMp<'s> {
    source: &'s Source,
    /// One for each of the source's.
    directives: Vec<Directive>,
}

impl<'s> OpenMp<'s> {
    pub fn new(source: &'s Source) -> Self {
        let mut directives: Vec<_> =
            source.openmp.iter().map(|each| Directive::new(source.text(each.text.clone()), each.extent)).collect();
        let mut open: Vec<usize> = Vec::new();
        for index in 0..directives.len() {
            if !directives[index].is_end {
                open.push(index);
            } else if let Some(depth) =
                open.iter().rposition(|&start| directives[start].words == directives[index].words)
            {
                (directives[index].partner, directives[open[depth]].partner) = (Some(open[depth]), Some(index));
                open.truncate(depth);
            }
        }
        Self { source, directives }
    }

    /// Removes the directives in and on a compute construct. Returns whether they shared its work among the threads of
    /// an outer `parallel`, of which only one must then call the launcher.
    pub fn give_way(&mut self, construct: Extent) -> bool {
        let (previous, next) = self.neighbours(construct);
        let inside = self.between(construct.start, construct.end);
        let is_on_loop = |each: &Directive| !each.is_end && (each.has_any(TAKE_A_LOOP) || each.has_any(&["workshare"]));
        let on_loop =
            self.between(previous, construct.start).rev().take_while(|&index| is_on_loop(&self.directives[index]));
        let (mut has_team, mut shares_work) = (false, false);
        for index in on_loop.last().unwrap_or(inside.start)..inside.end {
            let directive = &self.directives[index];
            if !directive.is_end {
                has_team |= directive.has_any(&["parallel", "target"]);
                shares_work |= !has_team && directive.has_any(SHARE_WORK);
            }
            // A loop's `end` is optional, so one that is far away is another loop's.
            let is_own =
                |&partner: &usize| !directive.has_any(TAKE_A_LOOP) || self.directives[partner].extent.start < next;
            for removed in directive.partner.filter(is_own).into_iter().chain([index]) {
                self.directives[removed].is_removed = true;
            }
        }
        shares_work
    }

    /// Removes the directives inside a `target` construct.
    pub fn take(&mut self, construct: Extent) {
        self.between(construct.start, construct.end).for_each(|index| self.directives[index].is_removed = true);
    }

    /// The starts of the statements before and after it.
    fn neighbours(&self, construct: Extent) -> (Position, Position) {
        let statements = &self.source.statements;
        let is_statement = |each: &&Scanned| each.kind == ScannedKind::Statement;
        let count_before = |at: Position| statements.partition_point(|each| each.extent.start < at);
        let previous = statements[..count_before(construct.start)].iter().rfind(is_statement);
        let next = statements[count_before(construct.end)..].iter().find(is_statement);
        (
            previous.map_or(Position::default(), |each| each.extent.start),
            next.map_or(construct.end, |each| each.extent.start),
        )
    }

    fn between(&self, start: Position, end: Position) -> Range<usize> {
        let count_before = |at: Position| self.directives.partition_point(|each| each.extent.start < at);
        count_before(start)..count_before(end)
    }

    pub fn finish(&self, edits: &mut Edits, diagnostics: &mut Diagnostics) {
        for (directive, scanned) in self.directives.iter().zip(&self.source.openmp) {
            let is_read = self.source.is_read(scanned);
            let only_declares = is_openmp_declaration(self.source.text(scanned.text.clone()), Syntax::Fortran);
            if directive.is_removed || only_declares || is_read && self.source.is_offload(scanned) {
                edits.drop_lines(directive.extent);
            } else if !directive.is_end && self.source.is_offload(scanned) {
                diagnostics.emit(OpenMpOffload { span: self.source.span(directive.extent) });
            }
        }
    }
}
