//! Program units and procedures.

use super::cursor::{Cursor, Parsed};
use super::keyword::{Keyword, Nest};
use super::{Head, Item, Open, Parser, directive};
use crate::syntax::{
    Declaration, DeclarationKind, Extent, Name, SourceFile, Statement, StatementKind, Unit, UnitKind, Unparsed,
};

impl<'s> Parser<'s, '_> {
    pub(super) fn source_file(&mut self) -> SourceFile {
        let mut units = Vec::new();
        loop {
            let directives: Vec<_> = std::iter::from_fn(|| self.next_directive_if(directive::is_declarative))
                .map(directive::declaration)
                .collect();
            let is_over = self.items.is_empty();
            if !is_over {
                units.push(self.program_unit());
            }
            self.attach(directives, units.last_mut());
            if is_over {
                return SourceFile { units };
            }
        }
    }

    /// Gives a unit the directives that stand just before it, or after the last.
    pub(super) fn attach(&mut self, mut directives: Vec<Declaration>, unit: Option<&mut Unit>) {
        if let Some(unit) = unit {
            return unit.declarations.append(&mut directives);
        }
        for declaration in directives {
            if let DeclarationKind::Directive(directive) = declaration.kind {
                self.misplaced(&directive);
            }
        }
    }

    fn program_unit(&mut self) -> Unit {
        let head = self.peek().filter(|head| head.keyword != Keyword::Assignment);
        if let Some((name, kind)) = head.and_then(|head| head.cursor.clone().unit_heading().ok()) {
            self.next();
            return self.unit(name, kind, false);
        }
        let span = match self.items.front() {
            Some(Item::Statement(head)) => head.span(),
            Some(Item::Directive(directive)) => directive.span,
            None => self.last_span,
        };
        self.unit(Name { text: String::new(), span }, UnitKind::Program, false)
    }

    /// A contained procedure or an interface body, after its first statement.
    pub(super) fn procedure(&mut self, head: &Head<'s>) -> Result<Unit, Unparsed> {
        let mut separate = head.cursor.clone();
        let (name, kind) = match head.parse(Cursor::procedure_heading) {
            Ok((name, procedure)) => (name, UnitKind::Procedure(Box::new(procedure))),
            Err(_)
                if separate.eat("module procedure")
                    && let Ok(name) = separate.whole(Cursor::name) =>
            {
                (name, UnitKind::SeparateProcedure)
            }
            Err(unparsed)
                if !unparsed
                    .words
                    .iter()
                    .any(|word| word.starts_with("subroutine") || word.starts_with("function")) =>
            {
                return Err(unparsed);
            }
            // Its body is still read, to keep in step with the `end` statements.
            Err(unparsed) => {
                let name = Name { text: String::new(), span: head.span() };
                let mut unit = self.unit(name, UnitKind::Procedure(Box::default()), true);
                unit.declarations
                    .insert(0, Declaration { span: head.span(), kind: DeclarationKind::Unparsed(unparsed) });
                return Ok(unit);
            }
        };
        Ok(self.unit(name, kind, true))
    }

    fn unit(&mut self, name: Name, kind: UnitKind, has_host: bool) -> Unit {
        // `end block data` looks like the end of a `block`.
        let nest = if kind == UnitKind::BlockData { Nest::Block } else { Nest::Unit };
        let has_host = has_host || matches!(kind, UnitKind::Submodule { .. });
        let outer = std::mem::take(&mut self.open);
        let unit = self.within(Open::Nest(nest), |parser| {
            let (mut declarations, body_start, body) = parser.scope(has_host);
            let after_last = Extent { start: parser.last_end, end: parser.last_end };
            let body_end = parser.peek().map_or(after_last, |head| head.extent);
            let contains = parser.contained(&mut declarations);
            let end = parser.next_statement_if(|head| matches!(head.keyword, Keyword::End(_)));
            let (end_label, end) = end.map_or((None, body_end), |end| (end.label, end.extent));
            let end_span = parser.last_span;
            Unit { kind, name, declarations, body, contains, end_label, body_start, body_end, end, end_span }
        });
        self.open = outer;
        if matches!(unit.kind, UnitKind::Module | UnitKind::Submodule { .. } | UnitKind::BlockData) {
            self.refuse_directives(&unit.body);
        }
        unit
    }

    fn refuse_directives(&mut self, block: &[Statement]) {
        for statement in block {
            match &statement.kind {
                StatementKind::Directive(directive) => self.misplaced(directive),
                StatementKind::Construct(construct) => self.misplaced(&construct.directive),
                _ => statement.blocks().into_iter().for_each(|inner| self.refuse_directives(inner)),
            }
        }
    }

    fn contained(&mut self, declarations: &mut Vec<Declaration>) -> Vec<Unit> {
        let mut units = Vec::new();
        if self.next_keyword(Keyword::Contains).is_none() {
            return units;
        }
        loop {
            let mut directives = Vec::new();
            self.declarative_directives(&mut directives);
            let Some(head) = self.next_statement_if(|head| head.keyword != Keyword::End(Nest::Unit)) else {
                declarations.append(&mut directives);
                return units;
            };
            match self.procedure(&head) {
                Ok(mut unit) => {
                    // A `routine` with no name is about the procedure that follows it.
                    let (own, others): (Vec<_>, Vec<_>) = directives.into_iter().partition(is_unnamed_routine);
                    unit.declarations.extend(own);
                    directives = others;
                    units.push(unit);
                }
                Err(unparsed) => {
                    directives.push(Declaration { span: head.span(), kind: DeclarationKind::Unparsed(unparsed) })
                }
            }
            declarations.append(&mut directives);
        }
    }
}

fn is_unnamed_routine(declaration: &Declaration) -> bool {
    matches!(&declaration.kind, DeclarationKind::Directive(directive)
        if directive.parsed.name == gangway_directives::Name::Routine && directive.parsed.routine.names.is_empty())
}

impl Cursor<'_> {
    fn unit_heading(&mut self) -> Parsed<(Name, UnitKind)> {
        let (name, kind) = if self.eat("program") {
            (self.name()?, UnitKind::Program)
        } else if self.eat("module") {
            (self.name()?, UnitKind::Module)
        } else if self.eat("submodule") {
            let (ancestor, parent) =
                self.parenthesised(|inside| Ok((inside.name()?, inside.after(":", Self::name)?)))?;
            (self.name()?, UnitKind::Submodule { ancestor, parent })
        } else if self.eat("block data") {
            let unnamed = Name { text: String::new(), span: self.span() };
            (self.unless_at_end(Self::name)?.unwrap_or(unnamed), UnitKind::BlockData)
        } else {
            let (name, procedure) = self.procedure_heading()?;
            (name, UnitKind::Procedure(Box::new(procedure)))
        };
        self.expect_end()?;
        Ok((name, kind))
    }
}
