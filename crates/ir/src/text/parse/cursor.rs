use std::str::FromStr;

use gangway_diagnostics::FileId;

use super::Parse;
use crate::Span;
use crate::text::ParseError;
use crate::text::lex::{Line, is_word};
use crate::text::names::{unescape, unspell};

/// A position among the tokens and the spans of the text.
#[derive(Clone)]
pub(super) struct Cursor<'t> {
    /// The current one and those after it.
    lines: &'t [Line<'t>],
    tokens: &'t [&'t str],
    spans: std::str::SplitWhitespace<'t>,
    number: usize,
    last_span: Span,
}

impl<'t> Cursor<'t> {
    pub fn new(lines: &'t [Line<'t>]) -> Self {
        let mut cursor =
            Self { lines, tokens: &[], spans: "".split_whitespace(), number: 1, last_span: Span::default() };
        cursor.load();
        cursor
    }

    fn load(&mut self) {
        self.tokens = &[];
        if let Some(Line { number, tokens, spans }) = self.lines.first() {
            (self.number, self.tokens, self.spans) = (*number, tokens, spans.split_whitespace());
        }
    }

    pub fn is_done(&self) -> bool {
        self.lines.is_empty()
    }

    /// The current line, and if it opens a block, the lines up to the end of that.
    pub fn item_lines(&self) -> &'t [Line<'t>] {
        let mut depth = 0;
        let closes = |line: &Line| {
            depth += i64::from(line.tokens.ends_with(&["{"])) - i64::from(line.tokens.starts_with(&["}"]));
            depth <= 0
        };
        self.lines.iter().position(closes).map_or(self.lines, |last| &self.lines[..=last])
    }

    pub fn skip_lines(&mut self, count: usize) {
        self.lines = self.lines.get(count..).unwrap_or_default();
        self.load();
    }

    pub fn end_line(&mut self) -> Parse<()> {
        if !self.tokens.is_empty() {
            return self.expected("the end of the line");
        }
        if self.spans.next().is_some() {
            return self.fail("there are more spans than nodes");
        }
        self.skip_lines(1);
        Ok(())
    }

    pub fn fail<T>(&self, message: impl Into<String>) -> Parse<T> {
        Err(ParseError { line: self.number, message: message.into() })
    }

    pub fn expected<T>(&self, what: &str) -> Parse<T> {
        match self.tokens.first() {
            Some(token) => self.fail(format!("expected {what}, found `{token}`")),
            None => self.fail(format!("expected {what}")),
        }
    }

    /// Empty past the end of the line.
    pub fn peek(&self, ahead: usize) -> &'t str {
        self.tokens.get(ahead).copied().unwrap_or_default()
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'t str) -> Option<T>) -> Option<T> {
        let (token, rest) = self.tokens.split_first()?;
        read(token).inspect(|_| self.tokens = rest)
    }

    pub fn need<T>(&mut self, what: &str, read: impl FnOnce(&'t str) -> Option<T>) -> Parse<T> {
        self.take(read).map_or_else(|| self.expected(what), Ok)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.take(|next| (next == token).then_some(())).is_some()
    }

    pub fn expect(&mut self, token: &str) -> Parse<()> {
        if self.eat(token) { Ok(()) } else { self.expected(&format!("`{token}`")) }
    }

    /// A number, or a variant of an enumeration.
    pub fn maybe<T: FromStr>(&mut self) -> Option<T> {
        self.take(|token| token.parse().ok())
    }

    pub fn value<T: FromStr>(&mut self) -> Parse<T> {
        let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
        self.need(&format!("a value of `{kind}`"), |token| token.parse().ok())
    }

    /// A word as it is spelled, and the name that it stands for.
    pub fn name(&mut self) -> Parse<(&'t str, String)> {
        self.need("a name", |word| Some((word, unspell(word).filter(|_| is_word(word))?)))
    }

    pub fn bytes(&mut self) -> Parse<Vec<u8>> {
        self.need("a string", |token| unescape(token.strip_prefix('"')?.strip_suffix('"')?))
    }

    pub fn string(&mut self) -> Parse<String> {
        String::from_utf8(self.bytes()?).or_else(|_| self.fail("the string is not UTF-8"))
    }

    pub fn maybe_string(&mut self) -> Parse<Option<String>> {
        self.peek(0).starts_with('"').then(|| self.string()).transpose()
    }

    /// The span of the line's next node.
    pub fn span(&mut self) -> Parse<Span> {
        if let Some(text) = self.spans.next() {
            let Some(span) = read_span(text, self.last_span) else { return self.fail(format!("`{text}` is no span")) };
            self.last_span = span;
        }
        Ok(self.last_span)
    }
}

fn read_span(text: &str, before: Span) -> Option<Span> {
    let (file, text) = match text.split_once('/') {
        Some((file, rest)) => (FileId(file.parse().ok()?), rest),
        None => (before.file, text),
    };
    let (line, part) = text.split_once(':').unwrap_or((text, "0+0"));
    let (column, length) = part.split_once('+')?;
    let line = if line.is_empty() { before.line } else { line.parse().ok()? };
    Some(Span { file, line, column: column.parse().ok()?, length: length.parse().ok()? })
}
