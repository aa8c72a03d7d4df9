//! The lines of gcc's preprocessed text, and where the user wrote each.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gangway_diagnostics::{SourceMap, Span};
use gangway_directives::{Syntax, is_openmp_offload};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Code,
    /// A line marker, with the change in the depth of inclusion.
    Marker(i8),
    /// `#define` or `#undef`.
    Macro,
    Include,
    Acc,
    Omp,
    OtherPragma,
}

pub struct Line<'a> {
    pub kind: LineKind,
    pub range: Range<usize>,
    pub bytes: &'a [u8],
    /// What follows the words that tell its kind.
    pub rest: &'a [u8],
    /// For a marker, the place that it names.
    pub span: Span,
    /// As markers write it, without the quotes.
    pub file: &'a [u8],
    pub is_system: bool,
    /// It is a directive of a model that is turned on.
    pub is_directive: bool,
}

impl Line<'_> {
    /// Whether it is a directive that the host compiler must not see.
    pub fn is_ours(&self) -> bool {
        self.is_directive && (self.kind == LineKind::Acc || is_openmp_offload(self.rest, Syntax::C))
    }

    /// Whether it is a pragma that gcc acts on, and that Gangway does not read.
    pub fn is_for_gcc(&self, openmp: bool) -> bool {
        self.kind == LineKind::OtherPragma || self.kind == LineKind::Omp && openmp && !self.is_directive
    }

    pub fn is_blank(&self) -> bool {
        matches!(self.kind, LineKind::Marker(_) | LineKind::Macro) || self.bytes.trim_ascii().is_empty()
    }

    pub fn macro_name(&self) -> Option<&[u8]> {
        tokens(self.rest).next().filter(|_| self.kind == LineKind::Macro)
    }
}

pub fn split<'a>(source: &'a [u8], path: &'a Path, sources: &mut SourceMap) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    let (mut start, mut file, mut is_system) = (0, path.as_os_str().as_bytes(), false);
    let mut span = Span::whole_line(sources.intern(path), 1);
    for bytes in source.split(|&byte| byte == b'\n') {
        let (mut kind, rest) = classify(bytes);
        let marker = marker(bytes);
        if let Some((line, name, flags)) = marker {
            if name != file {
                span.file = sources.intern(Path::new(OsStr::from_bytes(&unescape(name))));
            }
            (span.line, file, is_system) = (line, name, flags.contains(&b'3'));
            kind = LineKind::Marker(i8::from(flags.contains(&b'1')) - i8::from(flags.contains(&b'2')));
        }
        lines.push(Line {
            kind,
            range: start..start + bytes.len(),
            bytes,
            rest,
            span,
            file,
            is_system,
            is_directive: false,
        });
        start += bytes.len() + 1;
        span.line += u32::from(marker.is_none());
    }
    lines
}

fn classify(bytes: &[u8]) -> (LineKind, &[u8]) {
    let Some((word, rest)) = bytes.strip_prefix(b"#").map(first_word) else { return (LineKind::Code, bytes) };
    match (word, first_word(rest)) {
        (b"define" | b"undef", _) => (LineKind::Macro, rest),
        (b"include" | b"include_next" | b"import", _) => (LineKind::Include, rest),
        (b"pragma", (b"acc", text)) => (LineKind::Acc, text),
        (b"pragma", (b"omp", text)) => (LineKind::Omp, text),
        _ => (LineKind::OtherPragma, rest),
    }
}

fn first_word(bytes: &[u8]) -> (&[u8], &[u8]) {
    let bytes = bytes.trim_ascii_start();
    let (word, rest) = bytes.split_at(tokens(bytes).next().map_or(0, <[u8]>::len));
    (word, rest.trim_ascii())
}

/// The line, the file and the flags of `# 12 "file" 1 3`.
fn marker(bytes: &[u8]) -> Option<(u32, &[u8], &[u8])> {
    let (number, rest) = first_word(bytes.strip_prefix(b"# ")?);
    let (quoted, flags) = first_word(rest);
    Some((str::from_utf8(number).ok()?.parse().ok()?, quoted.strip_prefix(b"\"")?.strip_suffix(b"\"")?, flags))
}

/// Names, numbers and literals whole, and anything else byte by byte.
pub fn tokens(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
    std::iter::from_fn(move || {
        bytes = bytes.trim_ascii_start();
        let length = match *bytes.first()? {
            quote @ (b'"' | b'\'') => {
                let mut at = 1;
                while bytes.get(at).is_some_and(|&byte| byte != quote) {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                bytes.len().min(at + 1)
            }
            // A quote may separate a number's digits.
            b'0'..=b'9' => bytes.iter().take_while(|byte| is_word(byte) || **byte == b'\'').count(),
            _ => bytes.iter().take_while(|byte| is_word(byte)).count().max(1),
        };
        bytes.split_off(..length)
    })
}

/// The first line on which brackets of any kind nest deeper than `most`.
pub fn nested_deeper_than(lines: &[Line], most: usize) -> Option<Span> {
    let mut depth = 0_usize;
    let mut goes_past = |token: &[u8]| {
        match token {
            b"(" | b"[" | b"{" => depth += 1,
            b")" | b"]" | b"}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > most
    };
    let mut code = lines.iter().filter(|line| matches!(line.kind, LineKind::Code | LineKind::Acc));
    code.find(|line| tokens(line.bytes).any(&mut goes_past)).map(|line| line.span)
}

/// Undoes the escapes that gcc writes in file names, and clang in strings.
pub fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let (byte, rest) = match text {
            [] => return bytes,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', rest @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), rest)
            }
            [b'\\', letter, rest @ ..] => {
                (b"abtnvfr".iter().position(|known| known == letter).map_or(*letter, |index| 7 + index as u8), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        text = rest;
    }
}
