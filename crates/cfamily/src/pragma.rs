//! Parses directives, leaving their expressions as text for clang to type.

use std::collections::HashMap;
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use gangway_diagnostics::{Diagnostics, SourceMap, Span};
use gangway_directives::{DirectiveSyntax, Language, Syntax, Text};

use crate::errors::UnreadableCode;
use crate::lines::{Line, LineKind, tokens};

pub type Directive = gangway_directives::Directive<Piece, Variable>;
pub type Loop = gangway_directives::Loop<Piece, Variable>;

pub struct Pragma {
    /// Its index among the lines.
    pub line: usize,
    pub directive: Directive,
    /// The text of every [`Piece`].
    pub pieces: Vec<String>,
}

/// An expression in a directive.
#[derive(Clone, Copy, PartialEq)]
pub struct Piece {
    pub index: usize,
    pub span: Span,
}

/// `base[lower:length][lower:length]`
pub struct Variable {
    pub written: String,
    pub span: Span,
    pub base: Piece,
    pub bounds: Vec<Bounds>,
}

pub enum Bounds {
    Range { lower: Option<Piece>, length: Option<Piece>, step: Option<Piece> },
    Index(Piece),
}

/// gcc expands macros only in the directives that it knows itself.
const KNOWN_TO_GCC: &str =
    "atomic cache data declare enter exit host_data kernels loop parallel routine serial update wait";

pub fn parse_all(lines: &[Line], compiler: &Path, sources: &SourceMap, diagnostics: &mut Diagnostics) -> Vec<Pragma> {
    let mut files = HashMap::new();
    let mut pragmas = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.is_directive) {
        let is_openmp = line.kind == LineKind::Omp;
        let text = if is_openmp { Ok(line.rest.to_vec()) } else { expanded(line.rest, &lines[..index], compiler) };
        let text = text.unwrap_or_else(|error| {
            let reason = format!("cannot expand the macros of this directive: {error}");
            diagnostics.emit(UnreadableCode { span: line.span, reason });
            line.rest.to_vec()
        });
        let file = files.entry(line.span.file).or_insert_with(|| file_lines(sources.path(line.span.file)));
        let written =
            (line.span.line as usize).checked_sub(1).and_then(|at| file.get(at)).map_or(&[][..], Vec::as_slice);
        let mut reader = Reader { text: &text, line: line.span, written, pieces: Vec::new() };
        let parse = if is_openmp { gangway_directives::parse_openmp } else { gangway_directives::parse };
        if let Some(directive) = parse(&text, &mut reader, diagnostics) {
            pragmas.push(Pragma { line: index, directive, pieces: reader.pieces });
        }
    }
    pragmas
}

/// They only sharpen the columns of messages, so a file that cannot be read has none.
fn file_lines(path: &Path) -> Vec<Vec<u8>> {
    std::fs::read(path).unwrap_or_default().split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect()
}

fn expanded(text: &[u8], before: &[Line], compiler: &Path) -> io::Result<Vec<u8>> {
    let words: Vec<&[u8]> = tokens(text).collect();
    let is_known = KNOWN_TO_GCC.split(' ').any(|name| words.first() == Some(&name.as_bytes()));
    if is_known || !before.iter().filter_map(Line::macro_name).any(|name| words.contains(&name)) {
        return Ok(text.to_vec());
    }
    let macros = before.iter().filter(|line| line.kind == LineKind::Macro).map(|line| line.bytes);
    let mut input = tempfile::tempfile()?;
    input.write_all(&macros.chain([text]).collect::<Vec<_>>().join(&b'\n'))?;
    input.rewind()?;
    let output = Command::new(compiler).args(["-E", "-P", "-w", "-undef", "-x", "c", "-"]).stdin(input).output()?;
    if !output.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
    }
    Ok(output.stdout.trim_ascii().to_vec())
}

struct Reader<'a> {
    text: &'a [u8],
    line: Span,
    /// The user's own line, before macros were expanded and blanks squeezed.
    written: &'a [u8],
    pieces: Vec<String>,
}

impl Reader<'_> {
    fn piece(&mut self, text: Text) -> Piece {
        self.pieces.push(text.spelling());
        Piece { index: self.pieces.len() - 1, span: self.span(text.range()) }
    }

    fn optional_piece(&mut self, text: Text) -> Option<Piece> {
        (!text.is_empty()).then(|| self.piece(text))
    }
}

fn occurrences<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    (0..haystack.len()).filter(move |&at| haystack[at..].starts_with(needle))
}

impl Language for Reader<'_> {
    type Expr = Piece;
    type Var = Variable;
    const SYNTAX: Syntax = Syntax::C;

    fn span(&self, range: Range<usize>) -> Span {
        let wanted = &self.text[range.clone()];
        let earlier = occurrences(self.text, wanted).take_while(|&at| at < range.start).count();
        let sentinel = occurrences(self.written, b"acc").chain(occurrences(self.written, b"omp")).min();
        let column = sentinel.filter(|_| !wanted.is_empty()).and_then(|sentinel| {
            occurrences(self.written, wanted).filter(|&at| at >= sentinel + "acc".len()).nth(earlier)
        });
        column.map_or(self.line, |at| Span { column: at as u32 + 1, length: wanted.len() as u32, ..self.line })
    }

    fn expr(&mut self, range: Range<usize>, _: &mut Diagnostics) -> Option<Piece> {
        Some(self.piece(Text::new(self.text, range, Syntax::C)))
    }

    fn var(&mut self, range: Range<usize>, diagnostics: &mut Diagnostics) -> Option<Variable> {
        let text = Text::new(self.text, range.clone(), Syntax::C);
        let is_range = |at| text.after(at).bracketed().is_some_and(|(inside, _)| inside.split_at_colon().is_some());
        let first_range = text.outermost().find(|&(at, byte)| byte == b'[' && is_range(at));
        let base_length = first_range.map_or(range.len(), |(at, _)| at);
        let (mut rest, mut bounds) = (text.after(base_length), Vec::new());
        while !rest.is_empty() {
            let Some((inside, after)) = rest.bracketed().filter(|_| rest.bytes().starts_with(b"[")) else {
                let expected = "only subscripts after a section: name the members of each element in a loop".into();
                diagnostics.emit(DirectiveSyntax { span: self.span(rest.range()), expected });
                return None;
            };
            bounds.push(match inside.split_at_colon() {
                Some((lower, length)) => {
                    let (length, step) = length.split_at_colon().unwrap_or((length, length.before(0)));
                    let [lower, length, step] = [lower, length, step].map(|text| self.optional_piece(text));
                    Bounds::Range { lower, length, step }
                }
                None => Bounds::Index(self.piece(inside)),
            });
            rest = after;
        }
        let base = self.piece(text.before(base_length));
        Some(Variable { written: text.spelling(), span: self.span(range), base, bounds })
    }
}
