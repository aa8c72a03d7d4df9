//! `if`, `do`, `select` and the other constructs. Their nesting is read first and their headings afterwards, so a
//! heading that cannot be parsed does not upset the statements around it.

use std::mem::take;

use super::cursor::{Cursor, Parsed};
use super::keyword::{Keyword, Nest};
use super::{Head, Open, Parser};
use crate::syntax::{
    Block, Branch, Case, Declaration, DeclarationKind, Do, Extent, If, Label, Position, SelectCase, SelectType,
    Statement, StatementKind, Unparsed,
};

/// A construct's headings, each with the statements under it.
struct Arms<'s> {
    heads: Vec<Head<'s>>,
    bodies: Vec<Block>,
    /// Those of a `block`.
    declarations: Vec<Declaration>,
    end: Option<Head<'s>>,
    terminal: Option<(Label, Extent)>,
    is_closed: bool,
    shares_terminal: bool,
}

impl<'s> Parser<'s, '_> {
    pub(super) fn construct(&mut self, head: Head<'s>, nest: Nest, block: &mut Block) {
        let terminal = head.cursor.clone().attempt(Cursor::do_label);
        let open = terminal.map_or(Open::Nest(nest), |(label, _)| Open::LabelledDo(label));
        let shares_terminal = terminal.is_some() && self.open.contains(&open);
        let mut arms = Box::new(Arms {
            heads: vec![head],
            bodies: Vec::new(),
            declarations: Vec::new(),
            end: None,
            terminal,
            is_closed: false,
            shares_terminal,
        });
        self.within(open, |parser| parser.arms(nest, &mut arms));
        arms.finish(nest, self.last_end, block);
    }

    fn arms(&mut self, nest: Nest, arms: &mut Arms<'s>) {
        if nest == Nest::Block {
            let (declarations, _, body) = self.scope(true);
            (arms.declarations, arms.bodies) = (declarations, vec![body]);
        } else {
            arms.bodies.push(self.block());
        }
        while let Some(head) = self.next_keyword(Keyword::Divide(nest)) {
            arms.bodies.last_mut().into_iter().for_each(|body| body.extend(head.landing()));
            arms.heads.push(head);
            arms.bodies.push(self.block());
        }
        let is_terminated = arms.terminal.is_some_and(|(label, _)| self.last_label == Some(label));
        if !is_terminated {
            arms.end = self.next_keyword(Keyword::End(nest));
        }
        arms.is_closed = is_terminated || arms.end.is_some();
    }
}

impl<'s> Arms<'s> {
    fn finish(&mut self, nest: Nest, end: Position, block: &mut Block) {
        let mut landing = self.end.as_ref().and_then(Head::landing);
        if nest == Nest::Do {
            self.bodies[0].extend(landing.take());
        }
        let parsed =
            if self.is_closed { self.parse(nest) } else { Err(self.heads[0].unparsed("its `end` is missing")) };
        let kind = parsed.unwrap_or_else(|unparsed| self.unparsed(nest, unparsed));
        let statement = self.heads[0].statement(kind);
        block.push(Statement { extent: Extent { end, ..statement.extent }, ..statement });
        block.extend(landing);
    }

    /// Keeps the statements inside, since there may be directives among them.
    fn unparsed(&mut self, nest: Nest, unparsed: Unparsed) -> StatementKind {
        if matches!(nest, Nest::Associate | Nest::Select) {
            let named = Unparsed { words: self.heads[0].cursor.words(), ..unparsed.clone() };
            self.declarations.push(Declaration { span: unparsed.span, kind: DeclarationKind::Unparsed(named) });
        }
        let first = Statement { label: None, name: None, ..self.heads[0].statement(StatementKind::Unparsed(unparsed)) };
        let body = [first].into_iter().chain(take(&mut self.bodies).into_iter().flatten()).collect();
        StatementKind::Block(take(&mut self.declarations), body)
    }

    /// Takes the bodies only if it succeeds.
    fn parse(&mut self, nest: Nest) -> Result<StatementKind, Unparsed> {
        let head = &self.heads[0];
        Ok(match nest {
            Nest::If => StatementKind::If(self.choice("if", "else", "else if (")?),
            Nest::Where => StatementKind::Where(self.choice("where", "else where", "else where (")?),
            Nest::Select => self.select()?,
            Nest::Do => {
                let control = head.parse(|cursor| {
                    cursor.expect("do")?;
                    cursor.attempt(Cursor::label);
                    cursor.loop_control()
                })?;
                let Self { terminal, shares_terminal, .. } = *self;
                StatementKind::Do(Box::new(Do { control, body: self.body(), terminal, shares_terminal }))
            }
            Nest::Forall => {
                let header = head.parse(|cursor| cursor.expect("forall").and_then(|()| cursor.concurrent()))?;
                StatementKind::Forall(Box::new(header), self.body())
            }
            Nest::Associate => {
                let associations = head.parse(|cursor| {
                    cursor.expect("associate")?;
                    cursor.parenthesised_list(Cursor::association)
                })?;
                StatementKind::Associate(associations, self.body())
            }
            Nest::Critical => {
                head.parse(|cursor| cursor.expect("critical").map(|()| cursor.skip_brackets()))?;
                StatementKind::Critical(self.body())
            }
            _ => {
                head.parse(|cursor| cursor.expect("block"))?;
                StatementKind::Block(take(&mut self.declarations), self.body())
            }
        })
    }

    fn body(&mut self) -> Block {
        take(&mut self.bodies[0])
    }

    fn choice(&mut self, first: &'static str, otherwise: &'static str, other: &'static str) -> Result<If, Unparsed> {
        let mut conditions = Vec::new();
        for (index, head) in self.heads.iter().enumerate() {
            let is_last = index + 1 == self.heads.len();
            conditions.extend(head.parse(|cursor| {
                if index > 0 && is_last && !cursor.clone().eat(other) {
                    cursor.expect(otherwise)?;
                    cursor.word();
                    return Ok(None);
                }
                if index == 0 {
                    cursor.expect(first).and_then(|()| cursor.expect("("))?
                } else {
                    cursor.expect(other)?
                }
                let condition = cursor.expr()?;
                cursor.expect(")")?;
                // `then`, and the construct's name.
                while cursor.word().is_some() {}
                Ok(Some(condition))
            })?);
        }
        let otherwise = self.bodies.split_off(conditions.len()).pop();
        let branches = conditions.into_iter().zip(take(&mut self.bodies));
        Ok(If { branches: branches.map(|(condition, body)| Branch { condition, body }).collect(), otherwise })
    }

    fn select(&mut self) -> Result<StatementKind, Unparsed> {
        let (is_case, (name, selector)) = self.heads[0].parse(|cursor| {
            let kinds = [("select case", true), ("select type", false), ("select rank", false)];
            let is_case = cursor.eat_one_of(&kinds).ok_or(cursor.failure("expected `case` or `type`"))?;
            Ok((is_case, cursor.parenthesised(Cursor::selector)?))
        })?;
        if self.bodies[0].iter().any(|statement| statement.kind != StatementKind::Continue) {
            return Err(self.heads[0].unparsed("a statement comes before its first case"));
        }
        Ok(if is_case {
            let cases = self.cases(Cursor::case_values)?.into_iter().zip(&self.heads[1..]);
            let cases = cases.map(|((values, body), head)| Case { values, body, span: head.span() }).collect();
            StatementKind::SelectCase(Box::new(SelectCase { selector, cases }))
        } else {
            StatementKind::SelectType(Box::new(SelectType { name, selector, cases: self.cases(Cursor::guard)? }))
        })
    }

    fn cases<T>(&mut self, heading: fn(&mut Cursor<'s>) -> Parsed<T>) -> Result<Vec<(T, Block)>, Unparsed> {
        let named = |cursor: &mut Cursor<'s>| heading(cursor).inspect(|_| _ = cursor.word());
        let headings: Vec<T> = self.heads[1..].iter().map(|head| head.parse(named)).collect::<Result<_, _>>()?;
        Ok(headings.into_iter().zip(self.bodies.drain(1..)).collect())
    }
}

impl Cursor<'_> {
    fn do_label(&mut self) -> Parsed<(Label, Extent)> {
        self.expect("do")?;
        let start = self.mark();
        Ok((self.label()?, self.extent_from(start)))
    }
}
