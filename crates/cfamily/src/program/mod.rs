//! The parsed file: its syntax tree, and the way back from there to gcc's text and the user's lines.

mod entities;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gangway_diagnostics::{Diagnostics, Span};
use gangway_directives::{Leaf, Name, Routine, Syntax, Text};

use crate::clang::{Cursor, Kind, Problem, TranslationUnit};
use crate::errors::{BadArgument, MisplacedDirective, UnreadableCode};
use crate::lines::Line;
use crate::pragma::{Directive, Piece, Pragma, Variable};
use crate::reading::Reading;
use entities::{callable, declarations};

pub struct Program<'a> {
    pub is_cxx: bool,
    lines: &'a [Line<'a>],
    pub pragmas: &'a [Pragma],
    reading: &'a Reading,
    parsed: &'a TranslationUnit,
    problems: Vec<Problem>,
    /// The functions, templates and variables outside functions and system headers, in their order.
    written: Vec<Cursor<'a>>,
    /// The functions of those that have a body and are no templates, the variables that hold directives in lambdas, and
    /// the instantiations that hold directives.
    pub definitions: Vec<Cursor<'a>>,
    /// A declaration of each function at file scope, and the `operator()` of each lambda there by its variable's name.
    pub functions: HashMap<String, Cursor<'a>>,
    /// The `routine` directives, by the function's name, or in C++ by its place if they do not name it.
    routines: HashMap<String, &'a Routine>,
    /// The variables of `declare target`, with the directive of each.
    pub device_variables: Vec<(Cursor<'a>, Span)>,
    pub mappers: Vec<Site<'a>>,
    /// The `declare variant` directives, with the function that each is about.
    pub variants: Vec<(String, &'a Directive)>,
}

/// A directive, as it stands in the syntax tree.
#[derive(Clone)]
pub struct Site<'a> {
    pub directive: &'a Directive,
    pub line: &'a Line<'a>,
    pub is_at_file_scope: bool,
    /// The statement that it governs.
    pub body: Option<Cursor<'a>>,
    pieces: &'a [String],
    arguments: Vec<Cursor<'a>>,
}

/// The parts of a `for` statement.
pub struct ForLoop<'a> {
    pub init: Option<Cursor<'a>>,
    pub condition: Option<Cursor<'a>>,
    pub step: Option<Cursor<'a>>,
    pub body: Cursor<'a>,
}

impl<'a> Site<'a> {
    /// For a directive that this one implies.
    pub fn with(&self, directive: &'a Directive) -> Self {
        Self { directive, ..self.clone() }
    }

    /// The start of its line, and whether it is `host_data`, which one line may imply beside a data region.
    pub fn key(&self) -> (usize, bool) {
        (self.line.range.start, self.directive.name == Name::HostData)
    }

    pub fn text(&self, piece: Piece) -> &'a str {
        &self.pieces[piece.index]
    }

    /// The piece as a value, with the promotions of an argument.
    pub fn value(&self, piece: Piece) -> Cursor<'a> {
        self.arguments[piece.index]
    }

    pub fn values(&self) -> &[Cursor<'a>] {
        &self.arguments
    }

    /// The variable without its section.
    pub fn base(&self, variable: &Variable) -> Cursor<'a> {
        self.value(variable.base).stripped()
    }

    /// The declaration that the variable is all or part of, or is reached from.
    pub fn root(&self, variable: &Variable) -> Option<Cursor<'a>> {
        let mut node = self.base(variable);
        while node.kind() != Kind::Name {
            node = *node.operands().first()?;
        }
        node.referenced().map(Cursor::canonical)
    }
}

impl<'a> Program<'a> {
    pub fn new(
        lines: &'a [Line<'a>],
        pragmas: &'a [Pragma],
        reading: &'a Reading,
        parsed: &'a TranslationUnit,
        diagnostics: &mut Diagnostics,
    ) -> Self {
        let top_level = declarations(parsed.root());
        let mut program = Self {
            is_cxx: reading.is_cxx,
            written: top_level.iter().copied().filter(|node| node.range().is_some()).collect(),
            lines,
            pragmas,
            reading,
            parsed,
            problems: parsed.problems(),
            definitions: Vec::new(),
            functions: top_level.iter().filter_map(|node| Some((node.name(), callable(*node)?))).collect(),
            routines: HashMap::new(),
            device_variables: Vec::new(),
            mappers: Vec::new(),
            variants: Vec::new(),
        };
        program.find_definitions(parsed);
        program.bind_routines(&top_level, diagnostics);
        program.bind_declare_target(&top_level, diagnostics);
        program.find_mappers_and_variants(&top_level);
        program.check_markers(diagnostics);
        program
    }

    fn bind_routines(&mut self, top_level: &[Cursor<'a>], diagnostics: &mut Diagnostics) {
        for (number, Pragma { line, directive, .. }) in self.pragmas.iter().enumerate() {
            let Directive { name: name @ Name::Routine, span, ref routine, openmp: None, .. } = *directive else {
                continue;
            };
            let is_at_file_scope = self.reading.at_file_scope.contains(&number);
            for word in &routine.names {
                if is_at_file_scope && !self.functions.contains_key(&word.text) {
                    let reason = "is not a function that this file declares".into();
                    diagnostics.emit(BadArgument { span: word.span, written: word.text.clone(), reason });
                }
                self.routines.insert(word.text.clone(), routine);
            }
            if routine.names.is_empty() {
                // Inside a function, it is about that function.
                let ends_later = |node: &&Cursor| node.range().is_some_and(|range| self.line_index(range.end) > *line);
                let mut following = top_level.iter().filter(ends_later);
                let is_local = |node: &Cursor| node.range().is_some_and(|range| self.line_index(range.start) < *line);
                match following
                    .next()
                    .filter(|node| node.kind() == Kind::FunctionTemplate || callable(**node).is_some())
                {
                    // There it precedes a lambda, which needs no directive.
                    Some(function) if self.is_cxx && is_local(function) && routine.bind.is_none() => {}
                    Some(function) => drop(self.routines.insert(self.routine_key(*function), routine)),
                    None => diagnostics.emit(MisplacedDirective {
                        span,
                        name,
                        rule: "must name a function, or precede one",
                    }),
                }
            }
        }
    }

    fn bind_declare_target(&mut self, top_level: &[Cursor<'a>], diagnostics: &mut Diagnostics) {
        let is_entity = |node: &&Cursor| matches!(node.kind(), Kind::Function | Kind::Variable);
        let (mut open, mut declared) = (Vec::new(), Vec::new());
        for (number, pragma @ Pragma { line, directive, .. }) in self.pragmas.iter().enumerate() {
            let names = &directive.routine.names;
            if directive.has_leaf(Leaf::EndDeclareTarget) {
                let Some(start): Option<&Pragma> = open.pop() else {
                    let (span, name) = (directive.span, directive.name);
                    diagnostics.emit(MisplacedDirective { span, name, rule: "closes nothing" });
                    continue;
                };
                let is_inside = |node: &&Cursor| {
                    node.range().is_some_and(|it| (start.line..*line).contains(&self.line_index(it.start)))
                };
                declared
                    .extend(top_level.iter().filter(is_entity).filter(is_inside).map(|node| (*node, &start.directive)));
            } else if directive.has_leaf(Leaf::DeclareTarget) && names.is_empty() {
                open.push(pragma);
            } else if directive.has_leaf(Leaf::DeclareTarget) {
                for (word, data) in names.iter().zip(&directive.data) {
                    match top_level
                        .iter()
                        .filter(is_entity)
                        .find(|node| node.name() == pragma.pieces[data.var.base.index])
                    {
                        Some(node) => declared.extend((!data.is_link).then_some((*node, directive))),
                        None if self.reading.at_file_scope.contains(&number) => {
                            let reason = "is not a function or a variable that this file declares".into();
                            diagnostics.emit(BadArgument { span: word.span, written: word.text.clone(), reason });
                        }
                        None => {}
                    }
                }
            }
        }
        for (node, directive) in declared {
            if node.kind() == Kind::Function {
                self.routines.entry(self.routine_key(node)).or_insert(&directive.routine);
            } else if !self.is_device_variable(node.canonical()) {
                self.device_variables.push((node.canonical(), directive.span));
            }
        }
    }

    fn find_mappers_and_variants(&mut self, top_level: &[Cursor<'a>]) {
        let mut mappers = Vec::new();
        for function in self.definitions.iter().filter(|function| self.has_directives(**function)) {
            function.any(&mut |node| {
                mappers.extend(self.site(node).filter(|site| site.directive.has_leaf(Leaf::Mapper)));
                false
            });
        }
        self.mappers = mappers;
        for Pragma { line, directive, .. } in self.pragmas.iter().filter(|it| it.directive.has_leaf(Leaf::Variant)) {
            let follows = |node: &&Cursor| node.range().is_some_and(|range| self.line_index(range.start) > *line);
            self.variants.extend(top_level.iter().find(follows).map(|base| (base.name(), directive)));
        }
    }

    pub fn is_device_variable(&self, canonical: Cursor<'a>) -> bool {
        self.device_variables.iter().any(|(known, _)| *known == canonical)
    }

    /// No directive may be lost with code that clang could not read.
    fn check_markers(&self, diagnostics: &mut Diagnostics) {
        let mut found = HashSet::new();
        for function in self.written.iter().filter(|function| self.has_directives(**function)) {
            function.any(&mut |node| {
                found.extend(self.site(node).map(|site| site.line.range.start));
                false
            });
        }
        for (range, number) in &self.reading.markers {
            let Pragma { line, directive: Directive { name, span, .. }, .. } = self.pragmas[*number];
            if self.pragmas[*number].directive.is_host_openmp() {
                continue;
            }
            if self.is_readable(range.clone(), diagnostics) && !found.contains(&self.lines[line].range.start) {
                match self.reading.text[range.end..].trim_ascii_start().first() {
                    Some(b'}') => diagnostics.emit(MisplacedDirective { span, name, rule: "must precede a statement" }),
                    _ => diagnostics.emit(self.blame(span)),
                }
            }
        }
    }

    /// Reports clang's errors in a part of the text. Elsewhere they do not count: gcc judges the host's code.
    pub fn is_readable(&self, range: Range<usize>, diagnostics: &mut Diagnostics) -> bool {
        let mut is_readable = true;
        for Problem { offset, message } in &self.problems {
            if let Some(offset) = offset.filter(|offset| range.contains(offset)) {
                diagnostics.emit(UnreadableCode { span: self.span_at(offset), reason: message.clone() });
                is_readable = false;
            }
        }
        is_readable
    }

    /// The error for code at `span` that clang has given up on because of something else.
    pub fn blame(&self, span: Span) -> UnreadableCode {
        match self.problems.first() {
            Some(Problem { offset, message }) => UnreadableCode {
                span: offset.map_or(span, |offset| self.span_at(offset)),
                reason: format!("{message}, so the directive or device code on line {} cannot be read", span.line),
            },
            None => UnreadableCode { span, reason: "a directive must stand where a statement can".into() },
        }
    }

    pub fn has_problems(&self, node: Cursor) -> bool {
        let range = node.range().unwrap_or_default();
        self.problems.iter().any(|problem| problem.offset.is_some_and(|offset| range.contains(&offset)))
    }

    pub fn has_directives(&self, node: Cursor) -> bool {
        let markers = &self.reading.markers;
        node.range().is_some_and(|range| {
            let first = markers.partition_point(|(marker, _)| marker.start < range.start);
            markers.get(first).is_some_and(|(marker, _)| marker.start < range.end)
        })
    }

    pub fn site(&self, node: Cursor<'a>) -> Option<Site<'a>> {
        let start = matches!(node.kind(), Kind::If | Kind::Call).then(|| node.range())??.start;
        let marker = self.reading.markers.binary_search_by_key(&start, |(range, _)| range.start).ok()?;
        let number = self.reading.markers[marker].1;
        let Pragma { line, directive, pieces } = &self.pragmas[number];
        let (call, body) = match node.children()[..] {
            [call, _, body] if node.kind() == Kind::If => (call.stripped(), Some(body)),
            _ => (node, None),
        };
        let first = |node: Cursor<'a>| node.operands().first().copied().unwrap_or(node);
        let piece = |argument| if self.is_cxx { first(first(first(argument))) } else { argument };
        let arguments: Vec<Cursor> = call.operands().into_iter().skip(2).map(piece).collect();
        let is_at_file_scope = self.reading.at_file_scope.contains(&number);
        (call.kind() == Kind::Call && arguments.len() == pieces.len()).then(|| Site {
            directive,
            line: &self.lines[*line],
            is_at_file_scope,
            body,
            pieces,
            arguments,
        })
    }

    fn kept_line(&self, offset: usize) -> (usize, usize) {
        let starts = &self.reading.starts;
        starts[starts.partition_point(|(start, _)| *start <= offset).saturating_sub(1)]
    }

    fn line_index(&self, offset: usize) -> usize {
        self.kept_line(offset).1
    }

    pub fn lines_of(&self, node: Cursor) -> &'a [Line<'a>] {
        node.range().map_or(&[], |range| &self.lines[self.line_index(range.start)..=self.line_index(range.end)])
    }

    fn span_at(&self, offset: usize) -> Span {
        self.lines[self.line_index(offset)].span
    }

    /// `None` in a system header.
    pub fn span(&self, node: Cursor) -> Option<Span> {
        node.range().map(|range| self.span_at(range.start))
    }

    /// The place in gcc's text of a place in clang's that is not in a directive.
    pub fn source_offset(&self, offset: usize) -> usize {
        let (start, line) = self.kept_line(offset);
        self.lines[line].range.start + (offset - start)
    }

    pub fn text(&self, range: Range<usize>) -> &'a [u8] {
        &self.reading.text[range]
    }

    /// Where a statement ends in clang's text. Its node may stop short of the semicolon.
    pub fn statement_end(&self, statement: Cursor) -> usize {
        use Kind::*;
        let end = statement.range().map_or(0, |range| range.end);
        match (statement.kind(), statement.children().pop()) {
            (If | For | RangeFor | While | Switch | Label | Case | Default | Attributed, Some(last)) => {
                self.statement_end(last)
            }
            (Block | Empty | Declarations | HostOnly(_), _) if !statement.is_expression() => end,
            _ => self.reading.text[end..].iter().position(|&byte| byte == b';').map_or(end, |at| end + at + 1),
        }
    }

    /// libclang leaves out the parts that are absent, so the semicolons tell which are there.
    pub fn for_loop(&self, node: Cursor<'a>) -> Option<ForLoop<'a>> {
        let mut parts = node.children();
        let body = parts.pop()?;
        // C++ can declare a variable in the condition.
        if parts.iter().any(|part| part.kind() == Kind::Variable) {
            return None;
        }
        if let [init, condition, step] = parts[..] {
            return Some(ForLoop { init: Some(init), condition: Some(condition), step: Some(step), body });
        }
        let (text, start) = (node.text(), node.extent()[0] as usize);
        let (header, _) =
            text.starts_with(b"for").then(|| Text::new(text, 0..text.len(), Syntax::C))?.word().1.bracketed()?;
        let semicolons = header.outermost().filter(|&(_, byte)| byte == b';').map(|(at, _)| header.range().start + at);
        let semicolons: Vec<usize> = semicolons.collect();
        let slot = |part: &Cursor| semicolons.partition_point(|&at| start + at < part.extent()[0] as usize);
        let [init, condition, step] = [0, 1, 2].map(|wanted| parts.iter().copied().find(|part| slot(part) == wanted));
        Some(ForLoop { init, condition, step, body })
    }
}
