//! Executable statements that are not constructs, and the statements that start or divide a construct.

use super::cursor::{Cursor, Parsed};
use super::keyword::is_assignment;
use crate::syntax::{
    Argument, ArgumentValue, Assignment, Association, Branch, CaseValue, Concurrent, Expr, ExprKind, Guard, If, Io,
    Locality, LoopControl, Name, Statement, StatementKind,
};

const IO: &[&str] =
    &["write", "print", "read", "open", "close", "inquire", "rewind", "backspace", "end file", "flush", "wait"];

const OTHERS: &[&str] =
    &["pause", "sync all", "sync images", "sync memory", "lock", "unlock", "event post", "event wait", "fail image"];

impl Cursor<'_> {
    pub fn action(&mut self) -> Parsed<StatementKind> {
        Ok(if is_assignment(self) {
            self.assignment()?
        } else if self.eat("call") {
            self.call()?
        } else if self.eat("if") {
            self.if_statement()?
        } else if self.eat("where") {
            let condition = self.parenthesised(Self::expr)?;
            StatementKind::Where(self.guarded(condition)?)
        } else if self.eat("forall") {
            StatementKind::Forall(Box::new(self.concurrent()?), vec![self.inner_action()?])
        } else if self.eat("allocate") {
            self.parenthesised(|inside| {
                Ok(StatementKind::Allocate(inside.leading_type()?.map(Box::new), inside.list(Self::argument)?))
            })?
        } else if self.eat("deallocate") {
            StatementKind::Deallocate(self.arguments()?)
        } else if self.eat("nullify") {
            StatementKind::Nullify(self.arguments()?)
        } else if let Some(keyword) = IO.iter().find(|keyword| self.eat(keyword)) {
            StatementKind::Io(self.io(keyword)?)
        } else if let Some(keyword) = OTHERS.iter().find(|keyword| self.eat(keyword)) {
            StatementKind::Other(keyword, self.specifiers()?)
        } else {
            self.jump()?
        })
    }

    fn jump(&mut self) -> Parsed<StatementKind> {
        Ok(if self.eat("continue") {
            StatementKind::Continue
        } else if self.eat("cycle") {
            StatementKind::Cycle(self.unless_at_end(Self::name)?)
        } else if self.eat("exit") {
            StatementKind::Exit(self.unless_at_end(Self::name)?)
        } else if self.eat("return") {
            StatementKind::Return(self.unless_at_end(Self::expr)?)
        } else if let Some(is_error) = self.eat_one_of(&[("stop", false), ("error stop", true)]) {
            let code = self.bound()?;
            self.after(", quiet =", Self::expr)?;
            StatementKind::Stop { is_error, code }
        } else if self.eat("go to") {
            self.goto()?
        } else if self.eat("assign") {
            let label = self.label()?;
            self.expect("to")?;
            StatementKind::AssignLabel(label, self.name()?)
        } else {
            return self.fail("expected a statement");
        })
    }

    fn goto(&mut self) -> Parsed<StatementKind> {
        if self.sees_digit() {
            return self.label().map(StatementKind::Goto);
        }
        if self.sees("(") {
            let labels = self.parenthesised_list(Self::label)?;
            self.eat(",");
            return Ok(StatementKind::ComputedGoto(labels, self.expr()?));
        }
        let variable = self.name()?;
        self.eat(",");
        let labels = self.unless_at_end(|cursor| cursor.parenthesised_list(Self::label))?;
        Ok(StatementKind::AssignedGoto(variable, labels.unwrap_or_default()))
    }

    fn assignment(&mut self) -> Parsed<StatementKind> {
        let target = self.operand()?;
        let is_pointer = self.eat("=>");
        if !is_pointer {
            self.expect("=")?;
        }
        let assignment = Box::new(Assignment { target, value: self.expr()? });
        Ok(if is_pointer { StatementKind::PointerAssign(assignment) } else { StatementKind::Assign(assignment) })
    }

    fn call(&mut self) -> Parsed<StatementKind> {
        Ok(match self.operand()? {
            Expr { kind: ExprKind::Apply(procedure, arguments), .. } => StatementKind::Call(*procedure, arguments),
            procedure => StatementKind::Call(procedure, Vec::new()),
        })
    }

    fn if_statement(&mut self) -> Parsed<StatementKind> {
        let condition = self.parenthesised(Self::expr)?;
        if !self.sees_digit() {
            return self.guarded(condition).map(StatementKind::If);
        }
        let labels = self.list(Self::label)?.try_into().map_err(|_| self.failure("expected three labels"))?;
        Ok(StatementKind::ArithmeticIf(condition, labels))
    }

    fn guarded(&mut self, condition: Expr) -> Parsed<If> {
        Ok(If { branches: vec![Branch { condition, body: vec![self.inner_action()?] }], otherwise: None })
    }

    fn inner_action(&mut self) -> Parsed<Statement> {
        let start = self.mark();
        let kind = self.nested(Self::action)?;
        Ok(Statement { kind, label: None, name: None, span: self.span_from(start), extent: self.extent_from(start) })
    }

    /// In parentheses, or one with none, or none at all.
    fn specifiers(&mut self) -> Parsed<Vec<Argument>> {
        let mut ahead = self.clone();
        // `read (a) // b, x` starts with a format in parentheses.
        if ahead.skip_brackets() && !ahead.sees("//") {
            return self.arguments();
        }
        Ok(self.unless_at_end(Self::argument)?.into_iter().collect())
    }

    fn io(&mut self, keyword: &'static str) -> Parsed<Io> {
        let control = self.specifiers()?;
        self.eat(",");
        Ok(Io { keyword, control, items: self.unless_at_end(|cursor| cursor.list(Self::expr))?.unwrap_or_default() })
    }

    /// After `do` and its label.
    pub fn loop_control(&mut self) -> Parsed<LoopControl> {
        self.eat(",");
        Ok(if self.is_at_end() {
            LoopControl::Forever
        } else if self.clone().keyword().is_some() {
            LoopControl::Counted(Box::new(self.counter(",")?))
        } else if self.eat("while") {
            LoopControl::While(self.parenthesised(Self::expr)?)
        } else {
            self.expect("concurrent")?;
            let mut header = self.concurrent()?;
            let start = self.mark();
            while !self.is_at_end() {
                header.locality.push(self.locality()?);
                header.locality_start = Some(self.extent_from(start).start);
            }
            LoopControl::Concurrent(Box::new(header))
        })
    }

    pub fn concurrent(&mut self) -> Parsed<Concurrent> {
        self.parenthesised(|inside| {
            let start = inside.mark();
            let ty = inside.leading_type()?;
            let type_extent = ty.as_ref().map(|_| inside.extent_from(start));
            let (mut counters, mut mask) = (vec![inside.counter(":")?], None);
            while mask.is_none() && inside.eat(",") {
                if inside.clone().keyword().is_some() {
                    counters.push(inside.counter(":")?);
                } else {
                    mask = Some(inside.expr()?);
                }
            }
            Ok(Concurrent { ty, counters, mask, locality: Vec::new(), type_extent, locality_start: None })
        })
    }

    fn locality(&mut self) -> Parsed<Locality> {
        type Listed = fn(Vec<Name>) -> Locality;
        const LISTS: &[(&str, Listed)] =
            &[("local_init", Locality::LocalInit), ("local", Locality::Local), ("shared", Locality::Shared)];
        if let Some(listed) = self.eat_one_of(LISTS) {
            return self.parenthesised_list(Self::name).map(listed);
        }
        if self.eat("default ( none )") {
            return Ok(Locality::DefaultNone);
        }
        self.expect("reduce")?;
        self.parenthesised(|inside| {
            let start = inside.mark();
            let text = if inside.sees_name() { inside.name()?.text } else { inside.binary_operator()?.spelling() };
            let operator = Name { text, span: inside.span_from(start) };
            inside.expect(":")?;
            Ok(Locality::Reduce(operator, inside.list(Self::name)?))
        })
    }

    pub fn association(&mut self) -> Parsed<Association> {
        let name = self.name()?;
        self.expect("=>")?;
        Ok(Association { name, selector: self.expr()? })
    }

    /// What is in the parentheses of `select type`.
    pub fn selector(&mut self) -> Parsed<(Option<Name>, Expr)> {
        let name = self.attempt(|ahead| ahead.name().and_then(|name| ahead.expect("=>").map(|()| name)));
        Ok((name, self.expr()?))
    }

    pub fn case_values(&mut self) -> Parsed<Vec<CaseValue>> {
        if self.eat("case default") {
            return Ok(Vec::new());
        }
        self.expect("case")?;
        self.parenthesised(|inside| {
            inside.list(|cursor| match cursor.argument()?.value {
                ArgumentValue::Expr(value) => Ok(CaseValue::Single(value)),
                ArgumentValue::Range(range) => Ok(CaseValue::Range(range)),
                _ => cursor.fail("expected a value or a range"),
            })
        })
    }

    pub fn guard(&mut self) -> Parsed<Guard> {
        if self.eat("class default") || self.eat("rank default") {
            Ok(Guard::Default)
        } else if self.eat("type is") {
            self.parenthesised(|inside| inside.spanned_type(Self::named_type)).map(Guard::Type)
        } else if self.eat("class is") {
            self.parenthesised(|inside| inside.spanned_type(Self::class)).map(Guard::Type)
        } else {
            self.expect("rank")?;
            self.parenthesised(|inside| (!inside.eat("*")).then(|| inside.expr()).transpose()).map(Guard::Rank)
        }
    }
}
