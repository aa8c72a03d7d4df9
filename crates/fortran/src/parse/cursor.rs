//! Reads the words and marks of one statement. There are no tokens, because in fixed form only the grammar says where
//! a keyword ends.

use std::ops::Range;

use gangway_diagnostics::Span;

use crate::SourceForm;
use crate::prescan::{Source, is_name_byte};
use crate::syntax::{Extent, Label, Name, Unparsed};

/// Where parsing stopped, and what it wanted there.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    at: usize,
    problem: Problem,
}

#[derive(Clone, Copy, Debug)]
enum Problem {
    Mark(&'static str),
    Other(&'static str),
}

pub type Parsed<T> = Result<T, Failure>;

/// Never rests on a blank.
#[derive(Clone)]
pub struct Cursor<'s> {
    source: &'s Source,
    /// Where `text` starts in the source's text.
    base: usize,
    text: &'s [u8],
    at: usize,
    /// How many expressions are open.
    pub nesting: u32,
    /// That of the tallest operand read so far in the open expression.
    pub height: u32,
}

impl<'s> Cursor<'s> {
    /// The text must not be empty.
    pub fn new(source: &'s Source, text: Range<usize>) -> Self {
        let mut cursor = Self { source, base: text.start, text: source.text(text), at: 0, nesting: 0, height: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn rest(&self) -> &'s [u8] {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn sees(&self, mark: &str) -> bool {
        self.rest().starts_with(mark.as_bytes())
    }

    pub fn sees_digit(&self) -> bool {
        self.peek().is_some_and(|byte| byte.is_ascii_digit())
    }

    pub fn sees_name(&self) -> bool {
        self.peek().is_some_and(|byte| byte.is_ascii_alphabetic())
    }

    pub fn is_at_end(&self) -> bool {
        self.at == self.text.len()
    }

    /// Whether the last word ran straight on into the next.
    pub fn is_inside_word(&self) -> bool {
        self.at > 0 && is_name_byte(self.text[self.at - 1]) && self.peek().is_some_and(is_name_byte)
    }

    /// Whether what was taken for a keyword is only the start of a name. Fixed form cannot tell.
    pub fn runs_on(&self) -> bool {
        self.source.form == SourceForm::Free && self.is_inside_word()
    }

    pub fn advance(&mut self, count: usize) {
        self.at += count;
        while self.peek() == Some(b' ') {
            self.at += 1;
        }
    }

    /// Takes a mark or a keyword. A blank in `pattern` stands for an optional one.
    pub fn eat(&mut self, pattern: &str) -> bool {
        let mut at = self.at;
        for wanted in pattern.bytes() {
            if self.text.get(at) == Some(&wanted) {
                at += 1;
            } else if wanted != b' ' {
                return false;
            }
        }
        self.advance(at - self.at);
        true
    }

    /// Takes the first of the patterns that is there.
    pub fn eat_one_of<T: Clone>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(pattern, _)| self.eat(pattern)).map(|(_, value)| value.clone())
    }

    pub fn expect(&mut self, pattern: &'static str) -> Parsed<()> {
        if self.eat(pattern) { Ok(()) } else { Err(Failure { at: self.at, problem: Problem::Mark(pattern) }) }
    }

    pub fn expect_end(&self) -> Parsed<()> {
        if self.is_at_end() { Ok(()) } else { self.fail("unexpected text") }
    }

    pub fn fail<T>(&self, problem: &'static str) -> Parsed<T> {
        Err(self.failure(problem))
    }

    pub fn failure(&self, problem: &'static str) -> Failure {
        Failure { at: self.at, problem: Problem::Other(problem) }
    }

    /// Stays where it is if `parse` fails.
    pub fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Option<T> {
        let mut trial = self.clone();
        let parsed = parse(&mut trial).ok()?;
        *self = trial;
        Some(parsed)
    }

    /// `parse`, which must take all that is left.
    pub fn whole<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let parsed = parse(self)?;
        self.expect_end()?;
        Ok(parsed)
    }

    /// `item`, if `pattern` comes first.
    pub fn after<T>(&mut self, pattern: &str, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(pattern).then(|| item(self)).transpose()
    }

    /// `item`, unless the statement is over.
    pub fn unless_at_end<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        (!self.is_at_end()).then(|| item(self)).transpose()
    }

    /// One or more, with commas between.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn parenthesised<T>(&mut self, inside: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect("(")?;
        let parsed = inside(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    /// It may be empty.
    pub fn parenthesised_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.parenthesised(|cursor| if cursor.sees(")") { Ok(Vec::new()) } else { cursor.list(item) })
    }

    /// Passes over a name, if one is next.
    pub fn word(&mut self) -> Option<&'s [u8]> {
        let rest = self.rest();
        let length = self.sees_name().then(|| rest.iter().take_while(|&&byte| is_name_byte(byte)).count())?;
        self.advance(length);
        Some(&rest[..length])
    }

    pub fn name(&mut self) -> Parsed<Name> {
        let start = self.at;
        let word = self.word().ok_or(self.failure("expected a name"))?;
        Ok(Name { text: String::from_utf8_lossy(word).into_owned(), span: self.span_from(start) })
    }

    /// Takes `name =`, but not the start of `name == x` or `name => x`.
    pub fn keyword(&mut self) -> Option<Name> {
        let mut ahead = self.clone();
        ahead.word()?;
        if !ahead.sees("=") || ahead.sees("==") || ahead.sees("=>") {
            return None;
        }
        let name = self.name().ok();
        self.advance(1);
        name
    }

    pub fn digits<T: std::str::FromStr>(&mut self) -> Parsed<T> {
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        let problem = if count == 0 { "expected a number" } else { "this number is too large" };
        let value = String::from_utf8_lossy(&self.rest()[..count]).parse().map_err(|_| self.failure(problem))?;
        self.advance(count);
        Ok(value)
    }

    pub fn label(&mut self) -> Parsed<Label> {
        self.digits()
    }

    /// The bytes of the rest that are outside character constants, each with its offset and the brackets around it.
    /// A bracket is outside its own pair.
    pub fn outline(&self) -> impl Iterator<Item = (usize, u8, usize)> + 's {
        let (mut quote, mut depth) = (None, 0usize);
        self.rest().iter().enumerate().filter_map(move |(offset, &byte)| {
            match (quote, byte) {
                (Some(open), _) => quote = (open != byte).then_some(open),
                (None, b'\'' | b'"') => quote = Some(byte),
                (None, b'(' | b'[') => {
                    depth += 1;
                    return Some((offset, byte, depth - 1));
                }
                (None, b')' | b']') => {
                    depth = depth.saturating_sub(1);
                    return Some((offset, byte, depth));
                }
                _ => return Some((offset, byte, depth)),
            }
            None
        })
    }

    /// Passes over a pair of brackets and what is in it, if one is next.
    pub fn skip_brackets(&mut self) -> bool {
        if !matches!(self.peek(), Some(b'(' | b'[')) {
            return false;
        }
        let close = self.outline().skip(1).find(|&(_, _, depth)| depth == 0);
        close.map(|(offset, _, _)| self.advance(offset + 1)).is_some()
    }

    /// For [`Self::span_from`].
    pub fn mark(&self) -> usize {
        self.at
    }

    pub fn extent_from(&self, mark: usize) -> Extent {
        let start = mark.min(self.text.len() - 1);
        let end = self.text[..self.at].trim_ascii_end().len().max(start + 1);
        self.source.extent(self.base + start..self.base + end)
    }

    pub fn span_from(&self, mark: usize) -> Span {
        self.source.span(self.extent_from(mark))
    }

    /// Of all the text.
    pub fn span(&self) -> Span {
        self.source.span(self.source.extent(self.base..self.base + self.text.len()))
    }

    pub fn unparsed(&self, failure: Failure) -> Unparsed {
        let problem = match failure.problem {
            Problem::Mark(mark) => format!("expected `{mark}`"),
            Problem::Other(problem) => problem.to_owned(),
        };
        let span = Self { at: failure.at, ..self.clone() }.span_from(failure.at);
        Unparsed { span, problem, words: self.words() }
    }

    /// In fixed form a name may be joined to the keywords before it, so each ending of a word counts too.
    pub fn words(&self) -> Vec<String> {
        const LONGEST_NAME: usize = 63;
        let is_fixed = self.source.form == SourceForm::Fixed;
        let words = self.text.split(|&byte| !is_name_byte(byte));
        let endings = words.flat_map(|word| {
            let starts = if is_fixed { word.len().saturating_sub(LONGEST_NAME)..word.len() } else { 0..1 };
            starts.map(move |start| &word[start..])
        });
        let names = endings.filter(|word| word.first().is_some_and(u8::is_ascii_alphabetic));
        names.map(|name| String::from_utf8_lossy(name).into_owned()).collect()
    }
}
