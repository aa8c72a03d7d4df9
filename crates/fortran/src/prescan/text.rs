//! Builds the text of statements byte by byte, for both source forms.

use super::{Scanned, ScannedKind, is_blank};
use crate::SourceForm;
use crate::syntax::{Extent, Label, Position};

pub struct Text {
    form: SourceForm,
    bytes: Vec<u8>,
    positions: Vec<Position>,
    scanned: Vec<Scanned>,
    /// Where the open statement starts in `bytes`.
    start: usize,
    /// For a directive, what it is and where its sentinel is.
    directive: Option<(ScannedKind, Position)>,
    context: Context,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Code,
    Quoted(u8),
    /// With the bytes still to come.
    Hollerith(u16),
}

impl Text {
    pub fn new(form: SourceForm) -> Self {
        let (bytes, positions, scanned) = Default::default();
        Self { form, bytes, positions, scanned, start: 0, directive: None, context: Context::Code }
    }

    pub fn finish(mut self) -> (Vec<u8>, Vec<Position>, Vec<Scanned>) {
        self.end_statement();
        (self.bytes, self.positions, self.scanned)
    }

    pub fn is_in_constant(&self) -> bool {
        self.context != Context::Code
    }

    /// That of the open statement.
    pub fn kind(&self) -> ScannedKind {
        self.directive.map_or(ScannedKind::Statement, |(kind, _)| kind)
    }

    pub fn start_directive(&mut self, kind: ScannedKind, sentinel: Position) {
        self.end_statement();
        self.directive = Some((kind, sentinel));
    }

    /// Records a mistake without ending the open statement.
    pub fn broken_directive(&mut self, start: Position) {
        let extent = Extent { start, end: Position { offset: start.offset + "!$acc".len() as u32, ..start } };
        let text = self.start..self.start;
        self.scanned.push(Scanned { kind: ScannedKind::BrokenDirective, label: None, text, extent });
    }

    /// Takes any byte but the start of a comment or a continuation mark.
    pub fn push(&mut self, byte: u8, at: Position) {
        match self.context {
            Context::Code => self.push_code(byte, at),
            Context::Quoted(quote) => {
                self.put(byte, at);
                if byte == quote {
                    self.context = Context::Code;
                }
            }
            Context::Hollerith(left) => {
                self.put(byte, at);
                if byte == b'\'' {
                    self.put(byte, at);
                }
                self.context = Context::Hollerith(left - 1);
                if left == 1 {
                    self.put(b'\'', at);
                    self.context = Context::Code;
                }
            }
        }
    }

    fn push_code(&mut self, byte: u8, at: Position) {
        match byte {
            b'\'' | b'"' => {
                self.context = Context::Quoted(byte);
                self.put(byte, at);
            }
            b';' if self.directive.is_none() => self.end_statement(),
            b'h' | b'H' if self.start_hollerith() => {}
            _ if is_blank(byte) => {
                let is_significant = self.form == SourceForm::Free || self.directive.is_some();
                if is_significant && self.open().last().is_some_and(|&last| last != b' ') {
                    self.put(b' ', at);
                }
            }
            _ => self.put(byte.to_ascii_lowercase(), at),
        }
    }

    /// At an `h`: if a count is before it where only a constant can stand, replaces the count by a quote.
    fn start_hollerith(&mut self) -> bool {
        let open = self.open();
        let digits = open.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let (before, count) = open.split_at(open.len() - digits);
        let Some(count) = number::<u16>(count).filter(|&count| count > 0) else { return false };
        let is_constant = match before.trim_ascii_end() {
            [.., b'(' | b',' | b'/' | b'=' | b'.'] => true,
            // Not in `real*8 h`.
            [keyword @ .., b'*'] => !keyword.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b' '),
            _ => false,
        };
        if is_constant {
            let quote = self.bytes.len() - digits;
            self.truncate(quote + 1);
            self.bytes[quote] = b'\'';
            self.context = Context::Hollerith(count);
        }
        is_constant
    }

    pub fn end_statement(&mut self) {
        self.truncate(self.start + self.open().trim_ascii_end().len());
        let text = self.start..self.bytes.len();
        let end = self.positions[text.clone()].last().map(|&last| after(last));
        if let Some((kind, start)) = self.directive.take() {
            let extent = Extent { start, end: end.unwrap_or(after(start)) };
            self.scanned.push(Scanned { kind, label: None, text, extent });
        } else if let Some(end) = end {
            let start = self.positions[text.start];
            let (label, length) = self.label().unzip();
            let text = text.start + length.unwrap_or(0)..text.end;
            self.scanned.push(Scanned { kind: ScannedKind::Statement, label, text, extent: Extent { start, end } });
        }
        self.start = self.bytes.len();
        self.context = Context::Code;
    }

    /// With the bytes that it takes.
    fn label(&self) -> Option<((Label, Extent), usize)> {
        let open = self.open();
        let digits = open.iter().position(|byte| !byte.is_ascii_digit())?;
        let label = number(&open[..digits])?;
        let extent = Extent { start: self.positions[self.start], end: after(self.positions[self.start + digits - 1]) };
        Some(((label, extent), digits + usize::from(open[digits] == b' ')))
    }

    fn open(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    fn put(&mut self, byte: u8, at: Position) {
        self.bytes.push(byte);
        self.positions.push(at);
    }

    fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
        self.positions.truncate(length);
    }
}

fn after(position: Position) -> Position {
    Position { offset: position.offset + 1, ..position }
}

fn number<T: std::str::FromStr>(digits: &[u8]) -> Option<T> {
    str::from_utf8(digits).ok()?.parse().ok()
}
