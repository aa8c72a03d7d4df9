//! What the host does next with a variable, after a construct has assigned it.

use gangway_diagnostics::Span;

use super::mentions::{expr_mentions, heading_mentions, subscripts_mention};
use super::{Entry, Program, ScopeId, Var, root_name};
use crate::model::Storage;
use crate::syntax::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// No statement outside the construct reads the value.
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
        let has_other_name = var.attributes.target || var.attributes.pointer || var.attributes.overlaid;
        let is_watched = entry.has(&Attribute::Volatile) || entry.has(&Attribute::Asynchronous);
        let ends_with_unit =
            var.storage == Storage::Local || var.storage == Storage::Saved && unit.kind == UnitKind::Program;
        let is_own = ends_with_unit && !entry.is_result && self.unit_around(home) == own;
        if !is_own || has_other_name || is_watched || self.is_used_elsewhere(unit, own, &var.name) {
            return Fate::Unclear;
        }
        let bounds = match entry.shape.filter(|_| var.shape.constant_size().is_some()) {
            Some(Shape::Dimensions(bounds)) => &bounds[..],
            _ => &[],
        };
        let mut search = Search { name: &var.name, construct, bounds, may_be_replaced: false };
        let next = search.after(construct, &unit.body);
        // A path with jumps reaches a read from the label where it last landed.
        let landings = landings(&unit.body);
        let mut from_labels = landings.iter().map(|it| match search.statement(it) {
            Next::Nothing => search.after(it, &unit.body),
            next => Some(next),
        });
        let is_unread = |next| matches!(next, Some(Next::Nothing | Next::Set));
        match next {
            Some(Next::Read(span)) if landings.is_empty() => Fate::Read(span),
            next if is_unread(next) && from_labels.all(is_unread) => Fate::Dead,
            _ => Fate::Unclear,
        }
    }

    /// Whether it can be read where the unit's statements do not show it.
    fn is_used_elsewhere(&mut self, unit: &'a Unit, scope: ScopeId, name: &str) -> bool {
        let is_listed = |declaration: &Declaration| match &declaration.kind {
            DeclarationKind::Namelist(groups) => groups.iter().flat_map(|(_, all)| all).any(|it| it.text == name),
            DeclarationKind::StatementFunction(function) => expr_mentions(&function.value, name),
            DeclarationKind::Entry(entry, procedure) => procedure.result.as_ref().unwrap_or(entry).text == name,
            DeclarationKind::Unparsed(it) => it.words.is_empty() || it.words.iter().any(|word| word == name),
            _ => false,
        };
        let is_hidden = |kind: &StatementKind| match kind {
            StatementKind::Associate(..) | StatementKind::SelectType(_) => heading_mentions(kind, name),
            _ => matches!(kind, StatementKind::Unparsed(_)),
        };
        let takes_addresses = self.scopes[scope].mentions("loc");
        let is_inherited = |inner: &'a Unit| {
            let id = self.unit_scope(inner, Some(scope));
            let scope = &mut self.scopes[id];
            !scope.entries.contains_key(name)
                && (scope.mentions(name)
                    || scope.entries.values().any(|entry| entry.is_sized_by(name))
                    || inner.declarations.iter().any(is_listed)
                    || any_statement(&inner.body, &|it| matches!(it, StatementKind::Block(own, _) if !own.is_empty())))
        };
        takes_addresses
            || unit.declarations.iter().any(is_listed)
            || any_statement(&unit.body, &is_hidden)
            || unit.contains.iter().any(is_inherited)
    }
}

impl Entry<'_> {
    fn is_sized_by(&self, name: &str) -> bool {
        let bounds = if let Some(Shape::Dimensions(bounds)) = self.shape { &bounds[..] } else { &[] };
        let limits = bounds.iter().flat_map(|it| [it.lower.as_ref(), it.explicit_upper()]);
        limits.chain([self.explicit_length()]).flatten().any(|it| expr_mentions(it, name))
    }
}

impl Bounds {
    fn explicit_upper(&self) -> Option<&Expr> {
        if let UpperBound::Explicit(upper) = &self.upper { Some(upper) } else { None }
    }

    fn is_spanned_by(&self, counter: &Counter) -> bool {
        counter.step.is_none()
            && counter.first.to_string() == self.lower.as_ref().map_or("1".to_owned(), Expr::to_string)
            && self.explicit_upper().is_some_and(|upper| upper.to_string() == counter.last.to_string())
    }
}

/// The statements at which a jump may land.
fn landings(body: &[Statement]) -> Vec<&Statement> {
    fn gather<'s>(block: &'s [Statement], all: &mut Vec<&'s Statement>) {
        for statement in block {
            all.push(statement);
            statement.blocks().into_iter().for_each(|inner| gather(inner, all));
        }
    }
    let mut all = Vec::new();
    gather(body, &mut all);
    let is_landing = |label: Label| all.iter().any(|it| may_jump_to(&it.kind, label));
    all.iter().copied().filter(|it| it.label.is_some_and(is_landing)).collect()
}

fn may_jump_to(kind: &StatementKind, label: Label) -> bool {
    use StatementKind::*;
    let is_branch = |it: &Argument| it.keyword.as_ref().is_some_and(|it| ["err", "end", "eor"].contains(&&*it.text));
    match kind {
        Goto(target) | AssignLabel(target, _) => *target == label,
        ComputedGoto(targets, _) => targets.contains(&label),
        ArithmeticIf(_, targets) => targets.contains(&label),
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
    construct: &'n Statement,
    /// Those of an array of constant size.
    bounds: &'n [Bounds],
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
            _ if std::ptr::eq(statement, self.construct) => self.set(false),
            StatementKind::Assign(it) if subscripts_mention(&it.target, self.name) => self.reads([&it.target], span),
            StatementKind::Assign(it) if root_name(&it.target) == Some(self.name) => {
                self.reads([&it.value], span).or_else(|| self.set(it.target.as_name().is_some()))
            }
            StatementKind::Assign(it) => self.reads([&it.value, &it.target], span),
            StatementKind::Io(io) if matches!(io.keyword, "print" | "write") => {
                let is_counter = |item: &Expr| matches!(item.kind, ExprKind::ImpliedDo(_));
                self.reads(io.items.iter().filter(|item| !is_counter(item)), span).or_else(|| self.other(statement))
            }
            StatementKind::If(choice) => self.choice(choice, span),
            StatementKind::Do(_) if self.fills(statement, &mut Vec::new()) => self.set(true),
            StatementKind::Do(repeat) if let LoopControl::Counted(counter) = &repeat.control => self
                .reads([&counter.first, &counter.last].into_iter().chain(&counter.step), span)
                .or_else(|| if counter.variable.text == self.name { self.set(true) } else { Next::Nothing })
                .or_else(|| self.block(&repeat.body).perhaps()),
            StatementKind::Do(repeat) if self.is_index_or_local(repeat) => Next::Nothing,
            StatementKind::Construct(construct) if !heading_mentions(&statement.kind, self.name) => {
                self.construct(construct)
            }
            StatementKind::Return(None) | StatementKind::Stop { code: None, .. } => Next::Set,
            StatementKind::Deallocate(all)
                if all
                    .iter()
                    .any(|it| it.keyword.is_none() && it.as_expr().and_then(Expr::as_name) == Some(self.name)) =>
            {
                self.set(true)
            }
            StatementKind::Associate(_, body) => {
                // Its names may hide those in the bounds.
                let bounds = std::mem::take(&mut self.bounds);
                let next = self.block(body).perhaps();
                self.bounds = bounds;
                next
            }
            // Its declarations may read the variable, or hide it.
            StatementKind::Block(declarations, _) if !declarations.is_empty() => Next::Unclear,
            _ => self.other(statement),
        };
        if statement.name.is_some() && !matches!(statement.kind, StatementKind::Do(_)) { next.perhaps() } else { next }
    }

    /// Whether it is a nest that assigns every element of the array, before anything else uses one.
    fn fills<'s>(&self, statement: &'s Statement, counters: &mut Vec<&'s Counter>) -> bool {
        let mentions = |it: &Statement| any_statement(std::slice::from_ref(it), &|it| heading_mentions(it, self.name));
        match &statement.kind {
            StatementKind::Do(repeat) if let LoopControl::Counted(counter) = &repeat.control => {
                counters.push(counter);
                let mut users = repeat.body.iter().filter(|it| mentions(it));
                let is_plain = |it: &StatementKind| {
                    matches!(it, StatementKind::Assign(_) | StatementKind::Do(_) | StatementKind::Continue)
                };
                counters.len() <= self.bounds.len()
                    && !heading_mentions(&statement.kind, self.name)
                    && !any_statement(&repeat.body, &|it| !is_plain(it))
                    && users.next().is_some_and(|first| self.fills(first, counters))
                    && users.next().is_none()
            }
            StatementKind::Assign(it) if let ExprKind::Apply(array, subscripts) = &it.target.kind => {
                let is_covered = |counter: &&Counter| {
                    subscripts.iter().zip(self.bounds).any(|(subscript, bounds)| {
                        subscript.as_expr().and_then(Expr::as_name) == Some(&*counter.variable.text)
                            && bounds.is_spanned_by(counter)
                    })
                };
                array.as_name() == Some(self.name)
                    && counters.len() == subscripts.len()
                    && counters.iter().all(is_covered)
                    && !expr_mentions(&it.value, self.name)
            }
            _ => false,
        }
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
