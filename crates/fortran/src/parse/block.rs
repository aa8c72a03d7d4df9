//! Runs of executable statements.

use super::cursor::Cursor;
use super::keyword::{Keyword, Nest};
use super::{Head, Item, Open, Parser};
use crate::syntax::{Block, Statement, StatementKind};

impl<'s> Parser<'s, '_> {
    /// Up to whatever ends or divides something that is open.
    pub(super) fn block(&mut self) -> Block {
        let mut block = Block::new();
        while !self.is_at_block_end() {
            match self.next() {
                Some(Item::Statement(head)) => self.statement(head, &mut block),
                Some(Item::Directive(directive)) => self.directive_statement(directive, &mut block),
                None => break,
            }
            if self.has_ended_loop() {
                break;
            }
        }
        block
    }

    /// Whether the last statement was the terminal one of a loop that is still open.
    pub(super) fn has_ended_loop(&self) -> bool {
        self.last_label.is_some_and(|label| self.open.contains(&Open::LabelledDo(label)))
    }

    fn is_at_block_end(&self) -> bool {
        match self.items.front() {
            None => true,
            Some(Item::Directive(directive)) => self.ends_construct(directive),
            Some(Item::Statement(head)) => match head.keyword {
                Keyword::Contains | Keyword::End(Nest::Unit) => true,
                Keyword::End(Nest::Do) => {
                    self.open.iter().any(|open| matches!(open, Open::Nest(Nest::Do) | Open::LabelledDo(_)))
                }
                Keyword::End(nest) | Keyword::Divide(nest) => self.open.contains(&Open::Nest(nest)),
                _ => false,
            },
        }
    }

    pub(super) fn statement(&mut self, head: Head<'s>, block: &mut Block) {
        let parsed = match head.keyword {
            Keyword::Format => return,
            Keyword::Assignment | Keyword::Action | Keyword::Unknown => head.parse(Cursor::action),
            Keyword::Declaration | Keyword::Start(Nest::Enum | Nest::Interface | Nest::Structure | Nest::Type) => {
                let declaration = self.declaration(&head);
                return self.hoisted.push(declaration);
            }
            Keyword::Start(nest) => return self.construct(head, nest, block),
            Keyword::Divide(_) | Keyword::End(_) | Keyword::Contains => {
                Err(head.unparsed("it belongs to no construct"))
            }
        };
        block.push(head.statement(parsed.unwrap_or_else(StatementKind::Unparsed)));
    }
}

impl Head<'_> {
    pub(super) fn statement(&self, kind: StatementKind) -> Statement {
        Statement { kind, label: self.label, name: self.name.clone(), span: self.span(), extent: self.extent }
    }

    /// What stands for an `end` or `else` statement that can be jumped to.
    pub(super) fn landing(&self) -> Option<Statement> {
        self.label.map(|_| self.statement(StatementKind::Continue))
    }
}
