//! What the host does next with a scalar, after a construct has assigned it.

use gangway_diagnostics::Span;

use super::mentions::{expr_mentions, heading_mentions};
use super::{Program, ScopeId, Var, root_name};
use crate::model::Storage;
use crate::syntax::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// No statement reads the value.
    Dead,
    /// This statement of the host reads it, and nothing between can have replaced it.
    Read(Span),
    Unclear,
}

impl<'a> Program<'a> {
    /// `construct` stands in `scope`.
    pub fn fate_after(&mut self, construct: &Statement, scope: ScopeId, var: &Var) -> Fate {
        let own = self.unit_around(scope);
        let (Some(unit), Some(home)) = (self.scopes[own].unit, self.home(var)) else { return Fate::Unclear };
        let entry = self.entry_of(var).map(|(_, entry)| entry).unwrap_or_default();
        let has_other_name = var.attributes.target || var.is_indirect() || entry.is_equivalenced;
        let is_own = var.storage == Storage::Local && !entry.is_result && self.unit_around(home) == own;
        if !is_own || has_other_name || self.is_used_elsewhere(unit, own, &var.name) {
            return Fate::Unclear;
        }
        let mut search = Search { name: &var.name, may_be_replaced: false };
        match search.after(construct, &unit.body) {
            Some(Next::Nothing | Next::Set) => Fate::Dead,
            Some(Next::Read(span)) => Fate::Read(span),
            Some(Next::Unclear) | None => Fate::Unclear,
        }
    }

    /// Whether it can be read where the order of the unit's statements does not show it.
    fn is_used_elsewhere(&mut self, unit: &'a Unit, scope: ScopeId, name: &str) -> bool {
        let is_listed = |declaration: &Declaration| match &declaration.kind {
            DeclarationKind::Namelist(groups) => groups.iter().flat_map(|(_, all)| all).any(|it| it.text == name),
            DeclarationKind::StatementFunction(function) => expr_mentions(&function.value, name),
            _ => false,
        };
        let is_hidden = |kind: &StatementKind| match kind {
            StatementKind::Associate(..) | StatementKind::SelectType(_) => heading_mentions(kind, name),
            _ => may_jump(kind),
        };
        let is_inherited = |inner: &'a Unit| {
            let inner = self.unit_scope(inner, Some(scope));
            !self.scopes[inner].entries.contains_key(name) && self.scopes[inner].mentions(name)
        };
        unit.declarations.iter().any(is_listed)
            || any_statement(&unit.body, &is_hidden)
            || unit.contains.iter().any(is_inherited)
    }
}

fn may_jump(kind: &StatementKind) -> bool {
    use StatementKind::*;
    let is_branch = |it: &Argument| it.keyword.as_ref().is_some_and(|it| ["err", "end", "eor"].contains(&&*it.text));
    match kind {
        Goto(_) | ComputedGoto(..) | AssignedGoto(..) | ArithmeticIf(..) | Unparsed(_) => true,
        Call(_, arguments) => arguments.iter().any(|it| matches!(it.value, ArgumentValue::AlternateReturn(_))),
        Io(io) => io.control.iter().any(is_branch),
        _ => false,
    }
}

/// The first thing that some statements do with the variable.
#[derive(Clone, Copy, PartialEq)]
enum Next {
    /// Also an assignment on some paths only.
    Nothing,
    Set,
    Read(Span),
    Unclear,
}

impl Next {
    fn or_else(self, later: impl FnOnce() -> Next) -> Next {
        if self == Next::Nothing { later() } else { self }
    }

    /// For statements that may be skipped.
    fn perhaps(self) -> Next {
        if self == Next::Set { Next::Nothing } else { self }
    }
}

struct Search<'n> {
    name: &'n str,
    may_be_replaced: bool,
}

impl Search<'_> {
    /// From the end of `start` to the end of the block. `None` if it is not in the block.
    fn after(&mut self, start: &Statement, block: &[Statement]) -> Option<Next> {
        let index = block.iter().position(|it| it.extent.contains(start.extent.start))?;
        let (holder, rest) = (&block[index], &block[index + 1..]);
        let mut next = Next::Nothing;
        if !std::ptr::eq(holder, start) {
            next = holder.blocks().into_iter().find_map(|inner| self.after(start, inner))?;
            if any_statement(std::slice::from_ref(holder), &is_exit_or_cycle) {
                next = next.perhaps();
            }
            if let StatementKind::Do(repeat) = &holder.kind {
                let test = if let LoopControl::While(test) = &repeat.control { Some(test) } else { None };
                next = next.or_else(|| self.reads(test, holder.span)).or_else(|| self.block(&repeat.body).perhaps());
            }
        }
        Some(next.or_else(|| self.block(rest)))
    }

    fn block(&mut self, block: &[Statement]) -> Next {
        block.iter().fold(Next::Nothing, |next, statement| next.or_else(|| self.statement(statement)))
    }

    fn statement(&mut self, statement: &Statement) -> Next {
        let span = statement.span;
        let next = match &statement.kind {
            StatementKind::Assign(it) if root_name(&it.target) == Some(self.name) => {
                self.reads([&it.value], span).or_else(|| self.set(it.target.as_name().is_some()))
            }
            StatementKind::Assign(it) => self.reads([&it.value, &it.target], span),
            StatementKind::Io(io) if matches!(io.keyword, "print" | "write") => {
                let is_counter = |item: &Expr| matches!(item.kind, ExprKind::ImpliedDo(_));
                self.reads(io.items.iter().filter(|item| !is_counter(item)), span).or_else(|| self.other(statement))
            }
            StatementKind::If(choice) => self.choice(choice, span),
            StatementKind::Do(repeat) if let LoopControl::Counted(counter) = &repeat.control => self
                .reads([&counter.first, &counter.last].into_iter().chain(&counter.step), span)
                .or_else(|| if counter.variable.text == self.name { self.set(true) } else { Next::Nothing })
                .or_else(|| self.block(&repeat.body).perhaps()),
            StatementKind::Do(repeat) if self.is_index_or_local(repeat) => Next::Nothing,
            StatementKind::Construct(construct) if !heading_mentions(&statement.kind, self.name) => {
                self.construct(construct)
            }
            StatementKind::Return(None) | StatementKind::Stop { code: None, .. } => Next::Set,
            // Its declarations may read the variable, or hide it.
            StatementKind::Block(declarations, _) if !declarations.is_empty() => Next::Unclear,
            _ => self.other(statement),
        };
        if statement.name.is_some() && !matches!(statement.kind, StatementKind::Do(_)) { next.perhaps() } else { next }
    }

    fn is_index_or_local(&self, repeat: &Do) -> bool {
        let LoopControl::Concurrent(header) = &repeat.control else { return false };
        let locals =
            header.locality.iter().flat_map(|it| if let Locality::Local(names) = it { &names[..] } else { &[] });
        header.counters.iter().map(|counter| &counter.variable).chain(locals).any(|it| it.text == self.name)
    }

    fn other(&mut self, statement: &Statement) -> Next {
        if heading_mentions(&statement.kind, self.name) {
            return Next::Unclear;
        }
        statement.blocks().into_iter().fold(Next::Nothing, |next, inner| next.or_else(|| self.block(inner).perhaps()))
    }

    fn construct(&mut self, construct: &Construct) -> Next {
        let directive = &construct.directive.parsed;
        let mut private = directive.private.iter().chain(directive.looping.iter().flat_map(|it| &it.private));
        if private.any(|it| root_name(it) == Some(self.name)) {
            return Next::Nothing;
        }
        match self.block(&construct.body) {
            // What a device assigns may not reach the host.
            next if directive.name.compute_kind().is_some() => next.perhaps(),
            next => next,
        }
    }

    fn choice(&mut self, choice: &If, span: Span) -> Next {
        let mut is_always_set = true;
        let conditions = self.reads(choice.branches.iter().map(|branch| &branch.condition), span);
        let bodies = choice.branches.iter().map(|branch| &branch.body[..]);
        let bodies = bodies.chain([choice.otherwise.as_deref().unwrap_or_default()]);
        let any = bodies.fold(conditions, |next, body| {
            next.or_else(|| {
                let own = self.block(body);
                is_always_set &= own == Next::Set;
                own.perhaps()
            })
        });
        any.or_else(|| if is_always_set { Next::Set } else { Next::Nothing })
    }

    fn set(&mut self, is_whole: bool) -> Next {
        self.may_be_replaced = true;
        if is_whole { Next::Set } else { Next::Nothing }
    }

    fn reads<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, span: Span) -> Next {
        match exprs.into_iter().any(|expr| expr_mentions(expr, self.name)) {
            false => Next::Nothing,
            true if self.may_be_replaced => Next::Unclear,
            true => Next::Read(span),
        }
    }
}

fn is_exit_or_cycle(kind: &StatementKind) -> bool {
    matches!(kind, StatementKind::Exit(_) | StatementKind::Cycle(_))
}
