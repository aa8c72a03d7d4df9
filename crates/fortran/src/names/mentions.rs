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

pub fn names_in(block: &[Statement]) -> HashSet<&str> {
    let mut names = HashSet::new();
    Names(|name| names.extend([name])).block(block);
    names
}

/// The names whose first mention is as the pointer of a pointer assignment.
pub fn pointers_aimed_first(block: &[Statement]) -> Vec<&str> {
    fn search<'a>(block: &'a [Statement], seen: &mut HashSet<&'a str>, aimed: &mut Vec<&'a str>) {
        for statement in block {
            if let StatementKind::PointerAssign(it) = &statement.kind {
                let pointer = if let ExprKind::Apply(base, _) = &it.target.kind { base } else { &it.target };
                aimed.extend(pointer.as_name().filter(|name| !seen.contains(name) && !expr_mentions(&it.value, name)));
            }
            Names(|name| seen.extend([name])).statement(&statement.kind);
            statement.blocks().into_iter().for_each(|inner| search(inner, seen, aimed));
        }
    }
    let mut aimed = Vec::new();
    search(block, &mut HashSet::new(), &mut aimed);
    aimed
}

/// Without the blocks inside it.
pub(super) fn heading_mentions(statement: &StatementKind, name: &str) -> bool {
    let mut is_found = false;
    Names(|other| is_found |= other == name).statement(statement);
    is_found
}

pub(super) fn expr_mentions(expr: &Expr, name: &str) -> bool {
    let mut is_found = false;
    Names(|other| is_found |= other == name).expr(expr);
    is_found
}

/// Whether a designator uses the name anywhere but at its start.
pub(super) fn subscripts_mention(designator: &Expr, name: &str) -> bool {
    let mut count = 0;
    Names(|other| count += usize::from(other == name)).expr(designator);
    count > usize::from(root_name(designator) == Some(name))
}

/// Shows each name to its function.
struct Names<F>(F);

impl<'a, F: FnMut(&'a str)> Names<F> {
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
            Call(callee, arguments) => {
                self.expr(callee);
                self.arguments(arguments);
            }
            Allocate(_, arguments) | Deallocate(arguments) | Nullify(arguments) | Other(_, arguments) => {
                self.arguments(arguments);
            }
            If(choice) | Where(choice) => self.exprs(choice.branches.iter().map(|branch| &branch.condition)),
            Do(repeat) => match &repeat.control {
                LoopControl::Counted(counter) => self.counter(counter),
                LoopControl::While(condition) => self.expr(condition),
                LoopControl::Concurrent(header) => self.concurrent(header),
                LoopControl::Forever => {}
            },
            Forall(header, _) => self.concurrent(header),
            SelectCase(select) => self.expr(&select.selector),
            SelectType(select) => self.expr(&select.selector),
            Associate(associations, _) => self.exprs(associations.iter().map(|association| &association.selector)),
            ComputedGoto(_, expr) | ArithmeticIf(expr, _) => self.expr(expr),
            Return(code) | Stop { code, .. } => self.exprs(code),
            AssignLabel(_, name) | AssignedGoto(name, _) => self.0(&name.text),
            Io(io) => {
                self.arguments(&io.control);
                self.exprs(&io.items);
            }
            Directive(directive) => self.directive(directive),
            Construct(construct) => self.directive(&construct.directive),
            Unparsed(unparsed) => unparsed.words.iter().for_each(|word| self.0(word)),
            _ => {}
        }
    }

    /// The operands whose values it may read.
    fn directive(&mut self, directive: &'a Directive) {
        let it = &directive.parsed;
        self.exprs([&it.condition, &it.device_number, &it.default_queue].into_iter().flatten());
        self.exprs([&it.stay_on_host, &it.asynchronous].into_iter().flatten().flatten());
        self.exprs(it.waits.iter().flat_map(|wait| wait.queues.iter().chain(&wait.device)));
        self.exprs(it.data.iter().map(|data| &data.var).chain(&it.firstprivate));
        let reductions = it.reductions.iter().chain(it.looping.iter().flat_map(|looping| &looping.reductions));
        self.exprs(reductions.map(|(_, var)| var));
        for sizes in it.looping.iter().map(|looping| &looping.sizes).chain([&it.sizes]) {
            self.exprs(sizes.gangs.iter().chain(&sizes.workers).chain(&sizes.vector));
        }
    }

    fn concurrent(&mut self, header: &'a Concurrent) {
        header.counters.iter().for_each(|counter| self.bounds(counter));
        self.exprs(&header.mask);
    }

    fn counter(&mut self, counter: &'a Counter) {
        self.0(&counter.variable.text);
        self.bounds(counter);
    }

    fn bounds(&mut self, counter: &'a Counter) {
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
            ExprKind::Name(name) => self.0(name),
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
