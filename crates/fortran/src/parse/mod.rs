//! The parser. It always returns a tree: a statement that it cannot read becomes an `Unparsed` node, and is left for
//! the host compiler to judge. Only mistakes in directives are reported here.

mod action;
mod block;
mod construct;
mod cursor;
mod declaration;
mod directive;
mod errors;
mod expr;
mod keyword;
mod literal;
mod specification;
#[cfg(test)]
mod tests;
mod types;
mod unit;

use std::collections::VecDeque;

pub use errors::*;
use gangway_diagnostics::{Diagnostics, Span};

use crate::prescan::{Scanned, ScannedKind, Source};
use crate::syntax::{Declaration, Directive, Extent, Label, Name, Position, SourceFile, Unparsed};
use cursor::{Cursor, Parsed};
use keyword::{Keyword, Nest};

/// Keeps every walk of the tree within a thread's stack.
const MOST_DEPTH: usize = 150;

pub fn parse(source: &Source, diagnostics: &mut Diagnostics) -> SourceFile {
    let items: VecDeque<_> = source.statements.iter().filter_map(|each| item(source, each, diagnostics)).collect();
    let has_lost_directives = items.len() < source.statements.len() && diagnostics.has_errors();
    let mut parser = Parser {
        items,
        diagnostics,
        has_lost_directives,
        open: Vec::new(),
        depth: 0,
        hoisted: Vec::new(),
        last_label: None,
        last_end: Position::default(),
        last_span: Span::default(),
    };
    parser.source_file()
}

fn item<'s>(source: &'s Source, scanned: &Scanned, diagnostics: &mut Diagnostics) -> Option<Item<'s>> {
    match scanned.kind {
        ScannedKind::Statement => Some(Item::Statement(Head::new(source, scanned))),
        ScannedKind::Directive(_) => directive::read(source, scanned, diagnostics).map(Box::new).map(Item::Directive),
        ScannedKind::BrokenDirective => {
            diagnostics.emit(BrokenContinuation { span: source.span(scanned.extent) });
            None
        }
    }
}

enum Item<'s> {
    Statement(Head<'s>),
    Directive(Box<Directive>),
}

/// A statement whose kind is known, but which is not parsed yet.
struct Head<'s> {
    keyword: Keyword,
    label: Option<Label>,
    name: Option<Name>,
    /// After the label and the construct name.
    cursor: Cursor<'s>,
    extent: Extent,
}

impl<'s> Head<'s> {
    fn new(source: &'s Source, scanned: &Scanned) -> Self {
        let mut cursor = Cursor::new(source, scanned.text.clone());
        let mut ahead = cursor.clone();
        let is_named = ahead.word().is_some() && !ahead.sees("::") && ahead.eat(":");
        // Fixed form's `use m, only: x` has a comma before its colon, so it is not taken for a name.
        let name = is_named.then(|| std::mem::replace(&mut cursor, ahead).name().ok()).flatten();
        let label = scanned.label.map(|(label, _)| label);
        Self { keyword: keyword::classify(&cursor), label, name, cursor, extent: scanned.extent }
    }

    fn span(&self) -> Span {
        self.cursor.span()
    }

    /// `parse` must take the whole statement.
    fn parse<T>(&self, parse: impl FnOnce(&mut Cursor<'s>) -> Parsed<T>) -> Result<T, Unparsed> {
        self.cursor.clone().whole(parse).map_err(|failure| self.cursor.unparsed(failure))
    }

    fn unparsed(&self, problem: &'static str) -> Unparsed {
        Unparsed { span: self.span(), ..self.cursor.unparsed(self.cursor.failure(problem)) }
    }
}

/// Something whose end is still to come.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Nest(Nest),
    LabelledDo(Label),
    Directive(gangway_directives::Name),
}

struct Parser<'s, 'd> {
    items: VecDeque<Item<'s>>,
    diagnostics: &'d mut Diagnostics,
    /// One could not be read, so a directive's missing partner is no news.
    has_lost_directives: bool,
    /// In the current unit, outermost first.
    open: Vec<Open>,
    depth: usize,
    /// Declarations that were found among the executable statements of the innermost unit or `block`.
    hoisted: Vec<Declaration>,
    /// That of the last statement.
    last_label: Option<Label>,
    /// That of the last statement or directive.
    last_end: Position,
    last_span: Span,
}

impl<'s> Parser<'s, '_> {
    fn peek(&self) -> Option<&Head<'s>> {
        match self.items.front()? {
            Item::Statement(head) => Some(head),
            Item::Directive(_) => None,
        }
    }

    fn next(&mut self) -> Option<Item<'s>> {
        let item = self.items.pop_front()?;
        match &item {
            Item::Statement(head) => {
                (self.last_label, self.last_end, self.last_span) = (head.label, head.extent.end, head.span());
            }
            Item::Directive(directive) => (self.last_end, self.last_span) = (directive.extent.end, directive.span),
        }
        Some(item)
    }

    fn next_statement_if(&mut self, is_wanted: impl FnOnce(&Head) -> bool) -> Option<Head<'s>> {
        self.peek().filter(|head| is_wanted(head))?;
        match self.next()? {
            Item::Statement(head) => Some(head),
            Item::Directive(_) => None,
        }
    }

    fn next_keyword(&mut self, keyword: Keyword) -> Option<Head<'s>> {
        self.next_statement_if(|head| head.keyword == keyword)
    }

    fn next_directive_if(&mut self, is_wanted: impl FnOnce(&Directive) -> bool) -> Option<Box<Directive>> {
        self.items.front().filter(|item| matches!(item, Item::Directive(directive) if is_wanted(directive)))?;
        match self.next()? {
            Item::Directive(directive) => Some(directive),
            Item::Statement(_) => None,
        }
    }

    /// Runs `parse` one level deeper. Past the limit, the rest of the file is given up.
    fn within<T>(&mut self, open: Open, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == MOST_DEPTH {
            self.diagnostics.emit(NestedTooDeeply { span: self.last_span });
            self.items.clear();
            self.has_lost_directives = true;
        }
        self.depth += 1;
        self.open.push(open);
        let parsed = parse(self);
        self.open.pop();
        self.depth -= 1;
        parsed
    }
}
