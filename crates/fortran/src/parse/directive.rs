//! Directives, and the statements that they govern.

use std::ops::Range;

use gangway_diagnostics::{Diagnostics, Span};
use gangway_directives::{AtomicForm, Language, Leaf, Name, Syntax};

use super::cursor::{Cursor, Parsed};
use super::keyword::{Keyword, Nest};
use super::{MalformedArgument, MisplacedDirective, NothingToGovern, Open, Parser, UnclosedConstruct, UnmatchedEnd};
use crate::prescan::{Scanned, ScannedKind, Sentinel, Source};
use crate::syntax::{
    Block, Construct, Declaration, DeclarationKind, Directive, Expr, ExprKind, Extent, Statement, StatementKind,
    Unparsed,
};

pub fn read(source: &Source, scanned: &Scanned, diagnostics: &mut Diagnostics) -> Option<Directive> {
    let text = source.text(scanned.text.clone());
    let is_openmp = scanned.kind == ScannedKind::Directive(Sentinel::Omp);
    let parse = if is_openmp { gangway_directives::parse_openmp } else { gangway_directives::parse };
    let parsed = parse(text, &mut Fortran { source, scanned }, diagnostics)?;
    Some(Directive { span: parsed.span, parsed, extent: scanned.extent })
}

struct Fortran<'s> {
    source: &'s Source,
    scanned: &'s Scanned,
}

impl<'s> Fortran<'s> {
    fn in_source(&self, range: Range<usize>) -> Range<usize> {
        self.scanned.text.start + range.start..self.scanned.text.start + range.end
    }

    fn parse(
        &self,
        range: Range<usize>,
        parse: fn(&mut Cursor<'s>) -> Parsed<Expr>,
        diagnostics: &mut Diagnostics,
    ) -> Option<Expr> {
        let span = self.span(range.clone());
        if range.is_empty() {
            diagnostics.emit(MalformedArgument { span, problem: "it is empty".to_owned() });
            return None;
        }
        let mut cursor = Cursor::new(self.source, self.in_source(range));
        let parsed = cursor.whole(parse).map_err(|failure| cursor.unparsed(failure));
        parsed.map_err(|failed| diagnostics.emit(MalformedArgument { span: failed.span, problem: failed.problem })).ok()
    }
}

impl Language for Fortran<'_> {
    type Expr = Expr;
    type Var = Expr;
    const SYNTAX: Syntax = Syntax::Fortran;

    fn span(&self, range: Range<usize>) -> Span {
        self.source.span(if range.is_empty() { self.scanned.extent } else { self.source.extent(self.in_source(range)) })
    }

    fn expr(&mut self, range: Range<usize>, diagnostics: &mut Diagnostics) -> Option<Expr> {
        self.parse(range, Cursor::expr, diagnostics)
    }

    fn var(&mut self, range: Range<usize>, diagnostics: &mut Diagnostics) -> Option<Expr> {
        self.parse(range, Cursor::listed_variable, diagnostics)
    }
}

impl Cursor<'_> {
    fn listed_variable(&mut self) -> Parsed<Expr> {
        if self.sees("/") {
            let name = self.common_block_name()?;
            Ok(Expr { kind: ExprKind::Name(name.text), span: name.span })
        } else if self.sees_name() {
            self.operand()
        } else {
            self.fail("expected a variable")
        }
    }
}

pub fn is_declarative(directive: &Directive) -> bool {
    matches!(directive.parsed.name, Name::Declare | Name::Routine)
        || [Leaf::Mapper, Leaf::Variant, Leaf::Requires].into_iter().any(|leaf| directive.parsed.has_leaf(leaf))
}

pub fn declaration(directive: Box<Directive>) -> Declaration {
    Declaration { span: directive.span, kind: DeclarationKind::Directive(directive) }
}

impl Parser<'_, '_> {
    /// Takes the directives that are next, where no statement can be executed.
    pub(super) fn declarative_directives(&mut self, declarations: &mut Vec<Declaration>) {
        while let Some(directive) = self.next_directive_if(|_| true) {
            if is_declarative(&directive) {
                declarations.push(declaration(directive));
            } else {
                self.misplaced(&directive);
            }
        }
    }

    pub(super) fn misplaced(&mut self, directive: &Directive) {
        // gfortran judges its own directives.
        if !directive.parsed.is_host_openmp() {
            self.diagnostics.emit(MisplacedDirective { span: directive.span, name: directive.parsed.name });
        }
    }

    /// Whether it is the `end` of a construct that no `do` or `if` keeps it from.
    pub(super) fn ends_construct(&self, directive: &Directive) -> bool {
        let mut reachable = self.open.iter().rev().take_while(|open| matches!(open, Open::Directive(_)));
        directive.parsed.is_end && reachable.any(|&open| matches!(open, Open::Directive(name) if name == directive.parsed.name || directive.parsed.openmp.is_some() && directive.parsed.name.closes(name)))
    }

    pub(super) fn directive_statement(&mut self, directive: Box<Directive>, block: &mut Block) {
        let (name, span, start) = (directive.parsed.name, directive.span, directive.extent.start);
        let kind = if is_declarative(&directive) {
            return self.hoisted.push(declaration(directive));
        } else if directive.parsed.is_end {
            // That of an OpenMP loop is optional, and may belong to one that OpenACC has taken.
            let is_optional =
                directive.parsed.is_host_openmp() || directive.parsed.openmp.is_some() && name.takes_loop();
            if !self.has_lost_directives && !is_optional {
                self.diagnostics.emit(UnmatchedEnd { span, name });
            }
            return;
        } else if name.takes_block() || name.takes_loop() || name == Name::Atomic {
            match self.governed(&directive, block) {
                Some((body, end)) => StatementKind::Construct(Box::new(Construct {
                    directive: *directive,
                    body,
                    end: end.map(|end| *end),
                })),
                None => return,
            }
        } else {
            StatementKind::Directive(directive)
        };
        block.push(Statement { kind, label: None, name: None, span, extent: Extent { start, end: self.last_end } });
    }

    /// The body and the `end` directive. After a mistake, what was read goes to `outer`.
    fn governed(&mut self, directive: &Directive, outer: &mut Block) -> Option<(Block, Option<Box<Directive>>)> {
        let (name, span) = (directive.parsed.name, directive.span);
        let (mut body, is_whole) = self.within(Open::Directive(name), |parser| parser.body(directive));
        // A compute construct may share its loop's terminal statement with an outer loop, since it is dead code on the host.
        let may_share =
            name.compute_kind().is_some() && body.last().is_some_and(|last| !last.loops_sharing_terminal().is_empty());
        let is_cut_short = name.takes_block() && self.has_ended_loop() && !may_share;
        let end = self.next_directive_if(|end| !is_cut_short && end.parsed.is_end && end.parsed.name.closes(name));
        if directive.parsed.is_host_openmp() && (!is_whole || end.is_none() && name.takes_block()) {
            // Device code must not run the statements as if the directive were not there.
            let unparsed = Unparsed { span, words: Vec::new(), problem: "its OpenMP construct is not complete".into() };
            outer.push(Statement {
                kind: StatementKind::Unparsed(unparsed),
                label: None,
                name: None,
                span,
                extent: directive.extent,
            });
        } else if !is_whole {
            self.diagnostics.emit(NothingToGovern { span, name });
            self.has_lost_directives = true;
        } else if end.is_some() || !name.takes_block() {
            return Some((body, end));
        } else if !self.has_lost_directives {
            let block_end = if is_cut_short { Some(self.last_span) } else { self.peek().map(|head| head.span()) };
            self.diagnostics.emit(UnclosedConstruct { span, name, block_end });
        }
        outer.append(&mut body);
        None
    }

    fn body(&mut self, directive: &Directive) -> (Block, bool) {
        let (keyword, count) = match directive.parsed.name {
            Name::Atomic => (Keyword::Assignment, if directive.parsed.atomic == AtomicForm::Capture { 2 } else { 1 }),
            name if name.takes_loop() => (Keyword::Start(Nest::Do), 1),
            _ => return (self.block(), true),
        };
        let mut body = Block::new();
        let is_whole =
            (0..count).all(|_| self.next_keyword(keyword).map(|head| self.statement(head, &mut body)).is_some());
        (body, is_whole)
    }
}
