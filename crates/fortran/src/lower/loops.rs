//! `do` loops, with and without a directive.

use gangway_ir::{self as ir, Block, Expr, Loop, LoopDirective, LoopMode, LoopOrder, Stmt, StmtKind};

use super::Body;
use super::clauses::Clauses;
use super::flow::{Landings, early_exit};
use super::value::{Value, one};
use crate::model::{Symbol, Type};
use crate::names::Var;
use crate::refusals::{LeavesParallelLoop, Result, invalid, unsupported};
use crate::syntax::{self, Construct, Counter, Do, LoopControl, Statement, StatementKind};

type Written = gangway_directives::Loop<syntax::Expr, syntax::Expr>;

/// A loop directive that is lowered, and the variables that stand for its `private` clause.
pub struct Governing<'a> {
    pub written: &'a Written,
    pub lowered: LoopDirective,
    pub private: Vec<(Var, Value)>,
}

impl<'a> Body<'_, 'a> {
    /// The loop of a `loop` directive or of a combined construct.
    pub(super) fn directed_loop(&mut self, construct: &'a Construct) -> Result<()> {
        let span = construct.directive.span;
        let (Some(written), [statement @ Statement { kind: StatementKind::Do(repeat), .. }]) =
            (&construct.directive.parsed.looping, &construct.body[..])
        else {
            return Err(invalid("a `do` loop must follow this directive", span));
        };
        self.span = span;
        let governing = self.governing(written, statement);
        let governing = self.recover(governing);
        self.span = statement.span;
        statement.label.into_iter().for_each(|label| self.place_label(label));
        self.repetition(statement, repeat, governing)
    }

    fn governing(&mut self, written: &'a Written, statement: &'a Statement) -> Result<Governing<'a>> {
        let mut lowered = written.lower(self.is_in_kernels, &mut Clauses::on_device(self))?;
        // The indices are private already, and so is what the loop reduces.
        let mut implied = nest_indices(statement, lowered.depth);
        implied.extend(written.reductions.iter().filter_map(|(_, reduced)| reduced.as_name()));
        // No iteration may assign the index of a loop around it, so a copy could never have a value.
        let names = written.private.iter().filter_map(|it| it.as_name());
        implied.extend(names.filter(|name| self.is_counting(name)));
        let named = written.private.iter().filter(|it| !it.as_name().is_some_and(|name| implied.contains(&name)));
        let private;
        (lowered.private, private) = self.nested(|body| body.private_copies(named, std::slice::from_ref(statement)))?;
        Ok(Governing { written, lowered, private })
    }

    fn is_counting(&mut self, name: &str) -> bool {
        let Ok(Some(Symbol::Variable(variable))) = self.program.lookup(self.scope, name, self.span) else {
            return false;
        };
        let var = Var(variable);
        let value = self.frames.iter().rev().find_map(|frame| frame.values.get(&var));
        matches!(value, Some(Value::Scalar(scalar)) if self.flow.is_counter(&scalar.expr))
    }

    pub(super) fn repetition(
        &mut self,
        statement: &'a Statement,
        repeat: &'a Do,
        governing: Option<Governing<'a>>,
    ) -> Result<()> {
        let condition = match &repeat.control {
            LoopControl::Counted(counter) => return self.counted_loop(statement, repeat, counter, governing),
            LoopControl::Concurrent(header) => return self.concurrent_loop(statement, repeat, header, governing),
            LoopControl::While(condition) => Some(condition),
            LoopControl::Forever => None,
        };
        if governing.as_ref().is_some_and(|it| !it.lowered.levels.is_empty() || it.lowered.depth > 1) {
            return Err(invalid("a loop with no counter cannot be shared among threads", statement.span));
        }
        let (declarations, private) = governing.map(|it| (it.lowered.private, it.private)).unwrap_or_default();
        self.block.extend(declarations);
        let (mut body, mut condition) =
            self.nested(|body| condition.map_or(Ok(Expr::bool(true)), |it| body.condition(it)))?;
        if !body.is_empty() {
            let is_over = !std::mem::replace(&mut condition, Expr::bool(true));
            body.push(Stmt::when(is_over, vec![Stmt::new(StmtKind::Break, self.span)], self.span));
        }
        let (inner, exit) = self.loop_body(statement, repeat, private)?;
        body.extend(inner);
        self.emit(StmtKind::While { condition, body });
        self.block.extend(exit);
        Ok(())
    }

    /// The body, and the label that must follow the loop.
    pub(super) fn loop_body(
        &mut self,
        statement: &Statement,
        repeat: &'a Do,
        values: Vec<(Var, Value)>,
    ) -> Result<(Block, Option<Stmt>)> {
        let (body, Landings { exit, cycle }) =
            self.within(statement, 1, |body| body.rebinding(values, |body| Ok(body.lowered(&repeat.body))));
        Ok((body?.into_iter().chain(cycle).collect(), exit))
    }

    /// A loop over `index` with no body yet.
    pub(super) fn loop_header(&mut self, counter: &Counter, index: &Expr) -> Result<Loop> {
        let span = counter.variable.span;
        let mut bound = |expr: &syntax::Expr| Ok::<_, Box<_>>(self.value(expr)?.scalar(expr.span)?.expr);
        let (start, limit) =
            (bound(&counter.first)?.cast(index.ty.clone()), bound(&counter.last)?.cast(index.ty.clone()));
        let step = super::evaluate::evaluated(counter.step.as_ref().map_or(Ok(one()), bound)?.cast(ir::Type::I64));
        match index.as_var() {
            _ if step.as_int() == Some(0) => Err(invalid("the step of this loop is zero", span)),
            Some(var) if !self.flow.is_counter(index) => {
                Ok(Loop { var, start, limit, is_inclusive: true, step, mode: LoopMode::Plain, body: Block::new() })
            }
            _ => Err(invalid("this variable is counting a loop already", span)),
        }
    }

    pub(super) fn counter_variable(&mut self, counter: &Counter) -> Result<Var> {
        let var = self.program.variable(self.scope, &counter.variable.text, counter.variable.span)?;
        match var.ty {
            Type::Integer(_) => Ok(var),
            _ => Err(unsupported("a `do` variable that is not an integer", counter.variable.span)),
        }
    }

    fn counted_loop(
        &mut self,
        statement: &Statement,
        repeat: &'a Do,
        counter: &Counter,
        mut governing: Option<Governing>,
    ) -> Result<()> {
        let var = self.counter_variable(counter)?;
        let place = self.variable(&var, &counter.variable.text)?.scalar(self.span)?.expr;
        let mut values = governing.as_mut().map(|it| std::mem::take(&mut it.private)).unwrap_or_default();
        // An argument or a variable of the host counts in a local, and is given the last value.
        let index =
            if place.as_var().is_some() { place.clone() } else { self.declare(&var.name, place.ty.clone(), None) };
        let kept = (index != place && governing.is_none()).then(|| Stmt::assign(place, index.clone(), self.span));
        values.push((var.clone(), Value::of(var.ty.clone(), index.clone())));
        let mut counted = self.loop_header(counter, &index)?;
        self.flow.counters.push(counted.var);
        let lowered = self.loop_body(statement, repeat, values);
        self.flow.counters.pop();
        let exit;
        (counted.body, exit) = lowered?;
        // A jump or a call may need the value before the loop ends.
        let is_seen_early = ir::any_stmt(&counted.body, |it| {
            matches!(it.kind, StmtKind::Goto(_) | StmtKind::Return(_) | StmtKind::Call { .. })
        });
        counted.body.splice(0..0, kept.clone().filter(|_| is_seen_early));
        governing.map(|governing| self.govern(governing, &mut counted)).transpose()?;
        self.block.push(counted.at(statement.span));
        self.block.extend(kept.into_iter().chain(exit));
        Ok(())
    }

    fn govern(&mut self, Governing { written, lowered, .. }: Governing, counted: &mut Loop) -> Result<()> {
        // Where the directive says less, the passes keep the loop in order.
        if (!lowered.levels.is_empty() || written.order == Some(LoopOrder::Independent))
            && let Some(span) = early_exit(&counted.body, lowered.depth - 1)
        {
            return Err(LeavesParallelLoop { span, directive: lowered.span }.into());
        }
        // An inner loop that was refused is missing from the nest.
        written.attach(lowered, counted).or_else(|report| if self.has_errors() { Ok(()) } else { Err(report) })
    }
}

/// The names that count the first `depth` loops of a nest.
fn nest_indices(statement: &Statement, depth: u32) -> Vec<&str> {
    let StatementKind::Do(repeat) = &statement.kind else { return Vec::new() };
    let mut names = match &repeat.control {
        LoopControl::Counted(counter) => vec![counter.variable.text.as_str()],
        _ => Vec::new(),
    };
    if depth > 1 {
        names.extend(repeat.body.iter().flat_map(|inner| nest_indices(inner, depth - 1)));
    }
    names
}
