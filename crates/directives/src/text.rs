//! Cutting a directive's text at the punctuation that all languages share.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    C,
    /// Keywords may be in any case, the blanks inside a directive's name are optional, and `end` forms exist.
    Fortran,
}

/// A part of a directive, with no blanks at its ends.
#[derive(Clone, Copy, Debug)]
pub struct Text<'a> {
    whole: &'a [u8],
    start: usize,
    end: usize,
    syntax: Syntax,
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

impl<'a> Text<'a> {
    pub fn new(whole: &'a [u8], range: Range<usize>, syntax: Syntax) -> Self {
        let bytes = &whole[range.clone()];
        let start = range.end - bytes.trim_ascii_start().len();
        Self { whole, start, end: start + bytes.trim_ascii().len(), syntax }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    pub fn bytes(self) -> &'a [u8] {
        &self.whole[self.range()]
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// In lower case for Fortran.
    pub fn spelling(self) -> String {
        let text = String::from_utf8_lossy(self.bytes());
        if self.syntax == Syntax::Fortran { text.to_ascii_lowercase() } else { text.into_owned() }
    }

    pub fn before(self, length: usize) -> Self {
        Self::new(self.whole, self.start..self.start + length, self.syntax)
    }

    pub fn after(self, length: usize) -> Self {
        Self::new(self.whole, self.start + length..self.end, self.syntax)
    }

    /// The leading name, which may be empty, and the rest.
    pub fn word(self) -> (Self, Self) {
        let length = self.bytes().iter().take_while(|byte| is_word_byte(**byte)).count();
        (self.before(length), self.after(length))
    }

    /// What follows `keywords`, if they are whole words at the start.
    pub(crate) fn strip_keywords(self, keywords: &str) -> Option<Self> {
        let (mut wanted, mut rest) = (keywords.split(' ').peekable(), self);
        while wanted.peek().is_some() {
            let (word, after) = rest.word();
            let spelling = word.spelling();
            let mut left = spelling.strip_prefix(wanted.next()?)?;
            while !left.is_empty() && self.syntax == Syntax::Fortran {
                left = left.strip_prefix(wanted.next()?)?;
            }
            rest = left.is_empty().then_some(after)?;
        }
        Some(rest)
    }

    /// What follows `modifier:`, if that is at the start.
    pub(crate) fn strip_modifier(self, modifier: &str) -> Option<Self> {
        let rest = self.strip_keywords(modifier)?;
        (rest.bytes().starts_with(b":") && !rest.bytes().starts_with(b"::")).then(|| rest.after(1))
    }

    /// The offset of each byte that is outside quotes and brackets. Outermost brackets count as outside.
    pub fn outermost(self) -> impl Iterator<Item = (usize, u8)> {
        let (mut depth, mut quote, mut is_escaped) = (0usize, None, false);
        self.bytes().iter().copied().enumerate().filter(move |&(_, byte)| {
            match (quote, byte) {
                (Some(_), _) if is_escaped => is_escaped = false,
                (Some(_), b'\\') if self.syntax == Syntax::C => is_escaped = true,
                (Some(open), _) => quote = (byte != open).then_some(open),
                (None, b'"' | b'\'') => quote = Some(byte),
                (None, b'(' | b'[' | b'{') => {
                    depth += 1;
                    return depth == 1;
                }
                (None, b')' | b']' | b'}') => {
                    depth = depth.saturating_sub(1);
                    return depth == 0;
                }
                (None, _) => return depth == 0,
            }
            false
        })
    }

    /// What is inside the bracket at the start, and what follows its partner. `None` if it has none.
    pub fn bracketed(self) -> Option<(Self, Self)> {
        let mut outermost = self.outermost();
        let ((_, open), (end, close)) = (outermost.next()?, outermost.next()?);
        matches!((open, close), (b'(', b')') | (b'[', b']')).then(|| (self.before(end).after(1), self.after(end + 1)))
    }

    /// The two sides of the first colon that is no part of `?:` or `::`.
    pub fn split_at_colon(self) -> Option<(Self, Self)> {
        let bytes = self.bytes();
        let mut open_questions = 0;
        let (colon, _) = self.outermost().find(|&(at, byte)| {
            let is_colon = byte == b':' && !bytes[at..].starts_with(b"::") && !bytes[..at].ends_with(b":");
            open_questions += i32::from(byte == b'?') - i32::from(is_colon);
            open_questions < 0
        })?;
        Some((self.before(colon), self.after(colon + 1)))
    }

    /// The parts between commas. There is at least one, and any may be empty.
    pub(crate) fn list(self) -> Vec<Self> {
        let commas = self.outermost().filter(|&(_, byte)| byte == b',').map(|(at, _)| self.start + at);
        let mut start = self.start;
        let part = |end: usize| Self::new(self.whole, std::mem::replace(&mut start, end + 1)..end, self.syntax);
        commas.chain([self.end]).map(part).collect()
    }
}
