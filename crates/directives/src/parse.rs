//! The entry point, and directives' names.

use std::ops::Range;

use gangway_diagnostics::{Diagnostics, Span};

use crate::table::{SPELLINGS, Spelling};
use crate::{Directive, DirectiveSyntax, Name, Syntax, Text, UnknownDirective};

/// What a front end knows about one directive. Ranges are in the text given to [`parse`], and are trimmed.
pub trait Language {
    type Expr;
    type Var;
    const SYNTAX: Syntax;

    fn span(&self, range: Range<usize>) -> Span;
    /// `None` after an error, which it reports. The range is not empty.
    fn expr(&mut self, range: Range<usize>, diagnostics: &mut Diagnostics) -> Option<Self::Expr>;
    /// One entry of a list of variables: a name, a member, a section, or a common block with its slashes.
    fn var(&mut self, range: Range<usize>, diagnostics: &mut Diagnostics) -> Option<Self::Var>;
}

/// Parses what follows the `acc` sentinel, with its lines joined and its comments removed.
///
/// After a mistake in a clause the result lacks that clause, so that the caller can go on. It is `None` only if the
/// directive's name is unknown.
pub fn parse<L: Language>(
    text: &[u8],
    language: &mut L,
    diagnostics: &mut Diagnostics,
) -> Option<Directive<L::Expr, L::Var>> {
    Parser { language, diagnostics }.directive(Text::new(text, 0..text.len(), L::SYNTAX))
}

pub(crate) struct Parser<'a, L> {
    pub language: &'a mut L,
    pub diagnostics: &'a mut Diagnostics,
}

impl<L: Language> Parser<'_, L> {
    fn directive(&mut self, text: Text) -> Option<Directive<L::Expr, L::Var>> {
        let is_end = L::SYNTAX == Syntax::Fortran && text.spelling().starts_with("end");
        let named = if is_end { text.after("end".len()) } else { text };
        let candidates = SPELLINGS.iter().filter(|spelling| !is_end || has_end(spelling.name));
        let found = candidates.clone().find_map(|spelling| Some((spelling, named.strip_keywords(spelling.words)?)));
        let Some((spelling, rest)) = found else {
            self.unknown_directive(named, candidates);
            return None;
        };
        let span = self.span(text.before(rest.range().start - text.range().start));
        let mut directive = Directive { is_end, is_pgi: spelling.is_pgi, ..Directive::new(spelling.name, span) };
        if !is_end {
            self.build(&mut directive, spelling, rest);
        } else if !rest.is_empty() {
            self.expected(rest, "nothing after an `end` directive");
        }
        Some(directive)
    }

    fn unknown_directive<'s>(&mut self, text: Text, candidates: impl Iterator<Item = &'s Spelling>) {
        let (first, rest) = text.word();
        let names: Vec<String> = candidates.filter(|name| !name.is_pgi).map(|name| name.words.to_owned()).collect();
        let two_words = format!("{} {}", first.spelling(), rest.word().0.spelling());
        let longer = || names.iter().find(|name| name.split(' ').next() == Some(&first.spelling())).cloned();
        let nearest = nearest(&two_words, names.iter().filter(|name| name.contains(' ')).cloned())
            .or_else(|| nearest(&first.spelling(), names.iter().cloned()))
            .or_else(longer);
        self.diagnostics.emit(UnknownDirective { span: self.span(first), written: first.spelling(), nearest });
    }

    pub fn span(&self, text: Text) -> Span {
        self.language.span(text.range())
    }

    pub fn expected(&mut self, at: Text, expected: impl Into<String>) {
        self.diagnostics.emit(DirectiveSyntax { span: self.span(at), expected: expected.into() });
    }
}

fn has_end(name: Name) -> bool {
    name.takes_block() || name.takes_loop() || name == Name::Atomic
}

/// The candidate that a slip of the fingers could have made into `written`.
pub(crate) fn nearest(written: &str, candidates: impl Iterator<Item = String>) -> Option<String> {
    let written = written.to_ascii_lowercase();
    let distances = candidates.map(|candidate| (strsim::osa_distance(&written, &candidate), candidate));
    distances.min().filter(|(distance, _)| *distance <= written.len().div_ceil(4)).map(|(_, candidate)| candidate)
}
