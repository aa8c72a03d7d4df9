//! Finds the names that statements use.

use std::collections::HashSet;

use crate::syntax::*;

/// The variable at the start of a designator, or of the first designator in an implied `do`.
pub fn root_name(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name),
        ExprKind::Apply(base, _) | ExprKind::Member(base, _) => root_name(base),
        ExprKind::ImpliedDo(implied) => root_name(implied.values.first()?),
        _ => None,
    }
}

pub(super) fn names_in(block: &[Statement]) -> HashSet<&str> {
    let mut names = Names::default();
    names.block(block);
    names.0
}

#[derive(Default)]
struct Names<'a>(HashSet<&'a str>);

impl<'a> Names<'a> {
    fn block(&mut self, block: &'a [Statement]) {
        for statement in block {
            self.statement(&statement.kind);
            statement.blocks().into_iter().for_each(|inner| self.block(inner));
        }
    }

    fn statement(&mut self, statement: &'a StatementKind) {
        use StatementKind::*;
        match statement {
            Assign(assignment) | PointerAssign(assignment) => self.exprs([&assignment.target, &assignment.value]),
            Call(_, arguments) | Allocate(_, arguments) | Deallocate(arguments) | Other(_, arguments) => {
                self.arguments(arguments);
            }
            If(choice) | Where(choice) => self.exprs(choice.branches.iter().map(|branch| &branch.condition)),
            Do(repeat) => match &repeat.control {
                LoopControl::Counted(counter) => self.counter(counter),
                LoopControl::While(condition) => self.exprs([condition]),
                LoopControl::Concurrent(_) | LoopControl::Forever => {}
            },
            SelectCase(select) => self.exprs([&select.selector]),
            Associate(associations, _) => self.exprs(associations.iter().map(|association| &association.selector)),
            ComputedGoto(_, expr) | ArithmeticIf(expr, _) => self.exprs([expr]),
            Io(io) => {
                self.arguments(&io.control);
                self.exprs(&io.items);
            }
            Unparsed(unparsed) => self.0.extend(unparsed.words.iter().map(String::as_str)),
            _ => {}
        }
    }

    fn counter(&mut self, counter: &'a Counter) {
        self.0.insert(&counter.variable.text);
        self.exprs([&counter.first, &counter.last].into_iter().chain(&counter.step));
    }

    fn arguments(&mut self, arguments: &'a [Argument]) {
        for argument in arguments {
            match &argument.value {
                ArgumentValue::Range(range) => self.exprs(range.lower.iter().chain(&range.upper).chain(&range.stride)),
                _ => self.exprs(argument.as_expr()),
            }
        }
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| self.expr(expr));
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Literal(_) => {}
            ExprKind::Name(name) => self.0.extend([name.as_str()]),
            ExprKind::Apply(base, arguments) | ExprKind::Coindexed(base, arguments) => {
                self.expr(base);
                self.arguments(arguments);
            }
            ExprKind::Member(inner, _) | ExprKind::Parentheses(inner) | ExprKind::Unary(_, inner) => self.expr(inner),
            ExprKind::Complex(left, right) | ExprKind::Binary(_, left, right) => self.exprs([&**left, right]),
            ExprKind::Array(_, values) => self.exprs(values),
            ExprKind::ImpliedDo(implied) => {
                self.exprs(&implied.values);
                self.counter(&implied.counter);
            }
        }
    }
}
