//! Settles source form, so that the parser sees whole statements in one spelling, and can trace each byte of them
//! back to where it was written.

mod fixed;
mod free;
mod lines;
mod models;
mod text;

use std::ops::Range;

use gangway_diagnostics::{FileId, SourceMap, Span};
use gangway_directives::{Syntax, is_openmp_offload};

use crate::syntax::{Extent, Label, Position};
use crate::{Request, SourceForm};

/// A source file with its `include` lines expanded and its line markers applied.
#[derive(Debug)]
pub struct Source {
    /// The file that the user compiles, which for preprocessed text its first marker names.
    pub main_file: FileId,
    pub form: SourceForm,
    pub line_length: Option<usize>,
    pub lines: Vec<Line>,
    /// Statements and the directives of the models that are offloaded, in order.
    pub statements: Vec<Scanned>,
    /// All OpenMP directives, if OpenMP is on.
    pub openmp: Vec<Scanned>,
    /// Whether any line started with `!@acc`.
    has_conditional_lines: bool,
    /// The files' bytes, one after another.
    bytes: Vec<u8>,
    /// The statements, without comments or continuation marks. Outside character constants, letters are in lower case
    /// and blanks are single, or in a fixed-form statement, gone. Hollerith constants are in quotes.
    text: Vec<u8>,
    /// Where each byte of `text` was written.
    positions: Vec<Position>,
}

/// A physical line, without its line ending.
#[derive(Clone, Debug)]
pub struct Line {
    pub file: FileId,
    pub number: u32,
    bytes: Range<usize>,
}

/// A statement or a directive, without its label or sentinel.
#[derive(Clone, Debug)]
pub struct Scanned {
    pub kind: ScannedKind,
    pub label: Option<(Label, Extent)>,
    /// Its place in [`Source::text`]. Only a directive's can be empty.
    pub text: Range<usize>,
    /// With its label. A directive's starts at its sentinel.
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScannedKind {
    Statement,
    Directive(Sentinel),
    /// A directive that promises a continuation line and has none, or that interrupts a statement.
    BrokenDirective,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sentinel {
    Acc,
    Omp,
}

pub fn prescan(request: &Request, files: &mut SourceMap) -> Source {
    let (bytes, lines, has_conditional_lines) = lines::load(request, files);
    let mut text = text::Text::new(request.form);
    let numbered = (0..).zip(lines.iter().map(|line| &bytes[line.bytes.clone()]));
    match request.form {
        SourceForm::Free => free::scan(numbered, request, &mut text),
        SourceForm::Fixed => fixed::scan(numbered, request, &mut text),
    }
    let (text, positions, scanned) = text.finish();
    let (openmp, statements) = models::part(scanned, &text, request);
    let main_file = lines::main_file(request, files);
    Source {
        main_file,
        form: request.form,
        line_length: request.line_length,
        lines,
        statements,
        openmp,
        has_conditional_lines,
        bytes,
        text,
        positions,
    }
}

impl Source {
    pub fn has_directives(&self) -> bool {
        self.has_conditional_lines
            || self
                .statements
                .iter()
                .any(|each| !matches!(each.kind, ScannedKind::Statement | ScannedKind::Directive(Sentinel::Omp)))
            || self.openmp.iter().any(|each| self.is_offload(each))
    }

    /// Whether an OpenMP directive is among the statements.
    pub fn is_read(&self, directive: &Scanned) -> bool {
        self.statement_at(directive.extent.start).is_some_and(|found| found.extent == directive.extent)
    }

    /// Whether an OpenMP directive is for a device.
    pub fn is_offload(&self, directive: &Scanned) -> bool {
        is_openmp_offload(self.text(directive.text.clone()), Syntax::Fortran)
    }

    pub fn line_bytes(&self, line: &Line) -> &[u8] {
        &self.bytes[line.bytes.clone()]
    }

    pub fn text(&self, range: Range<usize>) -> &[u8] {
        &self.text[range]
    }

    /// The last statement or directive that starts at or before a position.
    pub fn statement_at(&self, at: Position) -> Option<&Scanned> {
        self.statements[..self.statements.partition_point(|each| each.extent.start <= at)].last()
    }

    /// A statement's text before a position, and from it on.
    pub fn split_text(&self, statement: &Scanned, at: Position) -> (&[u8], &[u8]) {
        let before = self.positions[statement.text.clone()].partition_point(|&position| position < at);
        self.text(statement.text.clone()).split_at(before)
    }

    /// Where a part of the text, which must not be empty, was written.
    pub fn extent(&self, text: Range<usize>) -> Extent {
        let last = self.positions[text.end - 1];
        Extent { start: self.positions[text.start], end: Position { offset: last.offset + 1, ..last } }
    }

    /// As much of it as is on its first line.
    pub fn span(&self, Extent { start, end }: Extent) -> Span {
        let line = &self.lines[start.line as usize];
        let end = if end.line == start.line { end.offset } else { line.bytes.len() as u32 };
        Span { file: line.file, line: line.number, column: start.offset + 1, length: end.saturating_sub(start.offset) }
    }
}

/// What follows `!$`, or in fixed form `c$` or `*$`.
fn sentinel(after_dollar: &[u8], request: &Request) -> Option<Sentinel> {
    match after_dollar.get(..3)? {
        name if name.eq_ignore_ascii_case(b"acc") && request.openacc => Some(Sentinel::Acc),
        name if name.eq_ignore_ascii_case(b"omp") && request.openmp => Some(Sentinel::Omp),
        _ => None,
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn is_blank(byte: u8) -> bool {
    byte.is_ascii_whitespace()
}

/// The first offset from `offset` on that holds no blank, or the line's length.
fn skip_blanks(line: &[u8], offset: usize) -> usize {
    (offset..line.len()).find(|&at| !is_blank(line[at])).unwrap_or(line.len())
}

fn position(line: u32, offset: usize) -> Position {
    Position { line, offset: offset as u32 }
}
