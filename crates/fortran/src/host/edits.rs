//! Writes the source out again with changes, in its own form, and with markers that keep the user's line numbers.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;

use gangway_diagnostics::{FileId, SourceMap};

use crate::SourceForm;
use crate::prescan::{Line, Source};
use crate::syntax::{Extent, Label, Position};

#[derive(Clone, Debug)]
pub enum Generated {
    Statement(Option<Label>, Vec<u8>),
    OpenMp(String),
}

impl Generated {
    pub fn statement(text: impl Into<Vec<u8>>) -> Self {
        Self::Statement(None, text.into())
    }

    /// Something to jump to.
    pub fn landing(label: Label) -> Self {
        Self::Statement(Some(label), b"continue".into())
    }
}

#[derive(Default)]
pub struct Edits {
    insertions: BTreeMap<Position, Vec<Generated>>,
    /// The offset at which each ends on its line.
    blanks: BTreeMap<Position, u32>,
}

impl Edits {
    pub fn is_empty(&self) -> bool {
        self.insertions.is_empty() && self.blanks.is_empty()
    }

    /// At the start or the end of a statement, after whatever was inserted there before.
    pub fn insert(&mut self, at: Position, generated: Vec<Generated>) {
        self.insertions.entry(at).or_default().extend(generated);
    }

    pub fn insert_first(&mut self, at: Position, generated: Vec<Generated>) {
        self.insertions.entry(at).or_default().splice(..0, generated);
    }

    pub fn blank(&mut self, Extent { start, end }: Extent) {
        for line in start.line..=end.line {
            let from = if line == start.line { start } else { Position { line, offset: 0 } };
            let to = self.blanks.entry(from).or_default();
            *to = if line == end.line { end.offset.max(*to) } else { u32::MAX };
        }
    }

    pub fn is_blank(&self, at: Position) -> bool {
        self.blanks.contains_key(&at)
    }

    pub fn drop_lines(&mut self, Extent { start, end }: Extent) {
        self.blank(Extent { start: Position { offset: 0, ..start }, end: Position { offset: u32::MAX, ..end } });
    }

    pub fn replace(&mut self, statement: Extent, generated: Vec<Generated>) {
        self.blank(statement);
        self.insert(statement.start, generated);
        // So that a statement after it on its last line starts afresh.
        self.insert(statement.end, Vec::new());
    }

    pub fn apply(&self, source: &Source, files: &SourceMap) -> Vec<u8> {
        let mut output = Output { source, files, bytes: Vec::new(), next: None };
        // gfortran names the whole compilation after the first marker.
        // With `-fpreprocessed` it misreads a second line that is none.
        output.mark(source.main_file, 1);
        output.bytes.extend_from_within(..);
        for (index, line) in (0..).zip(&source.lines) {
            let whole = Position { line: index, offset: 0 }..Position { line: index + 1, offset: 0 };
            let mut text = source.line_bytes(line).to_vec();
            for (start, &end) in self.blanks.range(whole.clone()) {
                let end = text.len().min(end as usize);
                text.get_mut(start.offset as usize..end).into_iter().for_each(blank);
            }
            for (at, generated) in self.insertions.range(whole) {
                cut(&mut text, at.offset as usize).inspect(|before| output.line(line, before));
                generated.iter().for_each(|each| output.generate(line, each));
            }
            output.line(line, &text);
        }
        output.bytes
    }
}

/// Tabs stay, since in fixed form they decide the columns.
fn blank(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte != b'\t').for_each(|byte| *byte = b' ');
}

/// Takes the text before `offset`, if there is any. What follows keeps its columns, and loses a leading `;`.
fn cut(text: &mut [u8], offset: usize) -> Option<Vec<u8>> {
    let before = text.get(..offset)?.to_vec();
    let separators = text[offset..].iter().take_while(|byte| b" \t;".contains(byte)).count();
    blank(&mut text[..offset + separators]);
    (!before.trim_ascii().is_empty()).then_some(before)
}

struct Output<'a> {
    source: &'a Source,
    files: &'a SourceMap,
    bytes: Vec<u8>,
    /// The line that gfortran would take the next one for.
    next: Option<(FileId, u32)>,
}

impl Output<'_> {
    fn mark(&mut self, file: FileId, number: u32) {
        if self.next.replace((file, number)) == Some((file, number)) {
            return;
        }
        self.bytes.extend(format!("# {number} \"").bytes());
        for &byte in self.files.path(file).as_os_str().as_bytes() {
            match byte {
                b'"' | b'\\' => self.bytes.extend([b'\\', byte]),
                // A marker has no way to write these.
                b'\n' | b'\r' => self.bytes.push(b'?'),
                _ => self.bytes.push(byte),
            }
        }
        self.bytes.extend(b"\"\n");
    }

    fn line(&mut self, origin: &Line, text: &[u8]) {
        self.mark(origin.file, origin.number);
        self.bytes.extend(text);
        self.bytes.push(b'\n');
        self.next = Some((origin.file, origin.number.wrapping_add(1)));
    }

    fn generate(&mut self, origin: &Line, generated: &Generated) {
        match generated {
            Generated::Statement(label, text) => self.statement(origin, *label, text),
            Generated::OpenMp(text) => self.line(origin, format!("!$omp {text}").as_bytes()),
        }
    }

    /// Lines are filled exactly, so they may break anywhere, even in a character constant.
    fn statement(&mut self, origin: &Line, label: Option<Label>, text: &[u8]) {
        let margin = format!("{:6}", label.map(|label| label.to_string()).unwrap_or_default());
        let continued: &[u8] = if self.source.form == SourceForm::Free { b"&" } else { b"" };
        let room =
            self.source.line_length.map_or(text.len(), |length| length.saturating_sub(margin.len() + continued.len()));
        let pieces = text.chunks(room.max(1));
        let count = pieces.len();
        for (index, piece) in pieces.enumerate() {
            let (start, end) =
                (if index == 0 { &margin } else { "     &" }, if index + 1 < count { continued } else { b"" });
            self.line(origin, &[start.as_bytes(), piece, end].concat());
        }
    }
}
