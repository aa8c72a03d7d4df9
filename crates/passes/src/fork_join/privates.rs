//! The variables that each team, thread or task has for itself.

use std::collections::BTreeMap;

use gangway_ir::*;

use super::{has_role, threaded};
use crate::idioms::{self, Target};
use crate::memory::{self, Footprint, Path};
use crate::usage::{self, Vars};
use crate::{edit, liveness, localize};

/// Variables, with the sizes of those that are arrays.
pub type Owned = BTreeMap<VarId, Option<Expr>>;

pub fn owned(block: &[Stmt]) -> Owned {
    let mut owned = Owned::new();
    walk_stmts(block, &mut |stmt| match &stmt.kind {
        StmtKind::Declare { var, .. } => owned.extend([(*var, None)]),
        StmtKind::Allocate { var, count, .. } => owned.extend([(*var, Some(count.clone()))]),
        _ => {}
    });
    owned
}

/// The loop of a role that shares one.
pub fn last_loop(block: &mut [Stmt]) -> Option<&mut Stmt> {
    fn holds_it(stmt: &Stmt) -> bool {
        matches!(&stmt.kind, StmtKind::Scope(inner) if inner.iter().any(holds_it)) || edit::directive_of(stmt).is_some()
    }
    match block.iter_mut().rfind(|stmt| holds_it(stmt))? {
        Stmt { kind: StmtKind::Scope(inner), .. } => last_loop(inner),
        stmt => Some(stmt),
    }
}

fn mentions(stmt: &Stmt, var: VarId) -> bool {
    usage::mentioned(std::slice::from_ref(stmt)).contains(&var)
}

/// Gives a variable to the iterations of a shared loop, if nothing else uses it and they do not need its first value.
pub fn sink(block: &mut Block) {
    block.iter_mut().for_each(|stmt| stmt.blocks_mut().for_each(sink));
    for at in (0..block.len()).rev() {
        let (StmtKind::Declare { var, .. } | StmtKind::Allocate { var, .. }) = block[at].kind else { continue };
        let (mut declaration, later) = (block[at].clone(), &mut block[at + 1..]);
        let mut needed = Vars::new();
        usage::add_own_reads(&declaration, &mut needed);
        let is_steady = usage::assigned(later).is_disjoint(&needed);
        let Some(counted) = only_user(later, var) else { continue };
        match &mut declaration.kind {
            StmtKind::Declare { value: value @ Some(_), .. } => {
                if liveness::exposed(&counted.body).contains(&var) || usage::addressed(&counted.body).contains(&var) {
                    continue;
                }
                *value = None;
            }
            _ if !is_steady => continue,
            _ => {}
        }
        if let Some(directive) = edit::directive_mut(counted) {
            directive.private.insert(0, declaration);
            block.remove(at);
        }
    }
}

/// The outermost loop with a stated directive whose body has all the uses of the variable.
fn only_user(block: &mut [Stmt], var: VarId) -> Option<&mut Loop> {
    let mut users = block.iter_mut().filter(|stmt| mentions(stmt, var));
    let (stmt, None) = (users.next()?, users.next()) else { return None };
    let mut is_in_head = stmt.assigned_var() == Some(var);
    stmt.for_each_expr(&mut |expr| is_in_head |= expr.mentions(var));
    match &mut stmt.kind {
        _ if is_in_head => None,
        StmtKind::Loop(counted) => {
            counted.directive().is_some_and(|it| it.order == LoopOrder::Independent).then_some(&mut **counted)
        }
        StmtKind::Scope(inner) => only_user(inner, var),
        StmtKind::Threaded(inner) if !matches!(inner.role, Role::AmongLanes | Role::InOrder) => {
            only_user(&mut inner.body, var)
        }
        _ => None,
    }
}

/// What a league or a team does in its shared loops, and around them.
#[derive(Default)]
struct Survey<'a> {
    loops: Vec<&'a Stmt>,
    around: Vec<&'a Stmt>,
    /// The teams of threads that share a loop with the league.
    teams: Vec<&'a Threaded>,
    /// Every member does something that the others do too.
    is_redundant: bool,
}

impl<'a> Survey<'a> {
    fn add(&mut self, block: &'a [Stmt], fork: Role, is_shared: bool) {
        for stmt in block {
            let role = threaded(stmt).map(|it| it.role);
            let shares = match role {
                Some(Role::AmongTeams) => fork == Role::League,
                Some(Role::AmongThreads | Role::InOrder) => fork == Role::Team,
                Some(Role::AmongAll | Role::AmongNearest) => true,
                _ => false,
            };
            match &stmt.kind {
                StmtKind::Loop(counted) if is_shared && counted.directive().is_some_and(|it| !it.is_implied) => {
                    self.loops.push(stmt)
                }
                StmtKind::Threaded(inner) if shares => self.add(&inner.body, fork, true),
                StmtKind::Threaded(team)
                    if team.role == Role::Team && has_role(&team.body, |it| it == Role::AmongAll) =>
                {
                    self.teams.push(team);
                    self.add(&team.body, fork, false);
                }
                StmtKind::Scope(inner) => self.add(inner, fork, is_shared),
                StmtKind::Threaded(_) if matches!(role, Some(Role::Team | Role::Masked | Role::Turn)) => {
                    self.is_redundant |= role == Some(Role::Team);
                    walk_stmts(std::slice::from_ref(stmt), &mut |inner| self.around.push(inner));
                }
                kind => {
                    let declares = matches!(kind, StmtKind::Declare { .. } | StmtKind::Allocate { .. });
                    self.is_redundant |= !declares && !is_shared && role != Some(Role::Barrier);
                    self.around.push(stmt);
                    stmt.blocks().for_each(|inner| self.add(inner, fork, false));
                }
            }
        }
    }
}

/// Whether one team, or one thread, would do all that the program may expect of this league or team.
pub fn can_be_lone(fork: &Threaded, function: &Function) -> bool {
    let asks = |role| match fork.role {
        Role::League => matches!(role, Role::TeamNumber | Role::TeamCount),
        _ => matches!(role, Role::ThreadNumber | Role::ThreadCount),
    };
    let names_another =
        |stmt: &Stmt| threaded(stmt).is_some_and(|it| it.role == Role::Masked && it.operands[0].as_int() != Some(0));
    let mut survey = Survey::default();
    survey.add(&fork.body, fork.role, false);
    let (mut own, mut used_around) = (Vars::new(), Vars::new());
    for stmt in &survey.around {
        match stmt.kind {
            StmtKind::Declare { var, .. } | StmtKind::Allocate { var, .. } => own.extend([var]),
            _ => used_around.extend(stmt.assigned_var()),
        }
        stmt.for_each_expr(&mut |expr| usage::add_vars(expr, &mut used_around));
    }
    let is_counted = !matches!(fork.operands[0].as_int(), Some(0 | 1)) && survey.is_redundant;
    let is_reduced_around = fork.reductions.iter().any(|it| root(it).is_none_or(|root| used_around.contains(&root)));
    !(has_role(&fork.body, asks)
        || is_counted
        || is_reduced_around
        || fork.role == Role::Team && any_stmt(&fork.body, names_another)
        || survey.loops.iter().any(|stmt| keeps_state(stmt, &own, function))
        || survey.teams.iter().any(|team| !can_be_lone(team, function)))
}

/// The variable that is reduced, or that points to what is.
pub fn root(reduction: &Reduction) -> Option<VarId> {
    reduction.place.root_var().or_else(|| Path::of(&reduction.place)?.root.as_var())
}

/// Whether the iterations that one member runs pass values on in its own variables.
fn keeps_state(stmt: &Stmt, own: &Vars, function: &Function) -> bool {
    let Some(counted) = edit::as_loop(stmt) else { return false };
    let body = &counted.body;
    let is_carried =
        |var: &VarId| own.contains(var) && idioms::reduction_of(body, Target::Place(&function.read(*var))).is_none();
    let footprint = Footprint::of(body);
    (&usage::assigned_outer(body) & &liveness::exposed(body)).iter().any(is_carried)
        || usage::addressed(body).iter().any(|var| own.contains(var) && *var != counted.var)
        || (own & &usage::mentioned(body))
            .iter()
            .any(|var| function.vars[*var].ty.is_pointer() && footprint.may_write(*var))
}

pub fn is_scalar(reduction: &Reduction) -> bool {
    reduction.count.is_none() && !matches!(reduction.place.ty, Type::Record(_))
}

/// Makes the body work on a copy of each scalar that it reduces. Returns what adds those copies to the originals.
pub fn accumulate_apart(function: &mut Function, reductions: &[Reduction], body: &mut Block, span: Span) -> Block {
    let combine = |Reduction { op, place, .. }: &Reduction| {
        let name = place.as_var().map(|var| function.vars[var].name.clone()).unwrap_or_default();
        let part = function.add_var(name, place.ty.clone(), span);
        edit::replace(body, place, &function.read(part));
        body.insert(0, Stmt::declare(part, Some(op.identity(&place.ty)), span));
        Stmt::assign(place.clone(), op.apply(place.clone(), function.read(part)), span)
    };
    reductions.iter().filter(|it| is_scalar(it)).map(combine).collect()
}

/// The same for the arrays that the body does more than add to. A thread must then find its part again after a barrier.
pub fn accumulate_arrays_apart(function: &mut Function, reductions: &[Reduction], body: &mut Block) -> Block {
    let mut combine = Block::new();
    for Reduction { op, place, count, span } in reductions {
        let (ExprKind::Access(first), Some(count), Some(root)) = (&place.kind, count, memory::pointer_of(place)) else {
            continue;
        };
        if matches!(place.ty, Type::Record(_)) || idioms::intended_reduction_of(body, Target::Array(root)).is_some() {
            continue;
        }
        let part = function.add_var(function.vars[root].name.clone(), place.ty.clone().pointer_to(), *span);
        let (own, index) = (function.read(part), function.add_var("", Type::I64, *span));
        edit::replace(body, &first.base, &own.clone().offset(Expr::i64(0) - first.offset(), *span));
        let [cell, total] = [own, place.clone().address()].map(|it| edit::element(&it, function.read(index), *span));
        let for_each = |place: Expr, value| {
            let all = Loop::counting(index, count.clone(), vec![Stmt::assign(place, value, *span)]);
            super::scope(vec![Stmt::declare(index, None, *span), all.at(*span)], *span)
        };
        let start = for_each(cell.clone(), op.identity(&cell.ty));
        body.splice(0..0, [Stmt::allocate(part, count.clone(), *span)].into_iter().chain(start));
        combine.append(&mut edit::fresh_copy(function, &for_each(total.clone(), op.apply(total, cell))));
    }
    combine
}

/// What a task changes of its thread's own variables is a copy, unless it says that it shares them.
pub fn copy_for_task(function: &mut Function, task: &mut Threaded, own: &Owned, span: Span) {
    let changed = &usage::assigned(&task.body) | &usage::addressed(&task.body);
    for var in usage::free(&task.body) {
        match own.get(&var).filter(|_| !task.operands.iter().any(|shared| shared.mentions(var))) {
            Some(None) if changed.contains(&var) => {
                let value = function.read(var);
                localize::make_local(function, &mut task.body, var, Some(value), span);
            }
            Some(Some(count)) if Footprint::of(&task.body).may_write(var) => {
                let copy = edit::twin(function, var);
                edit::rename_one(&mut task.body, var, copy);
                let (to, from, index) =
                    (function.read(copy), function.read(var), function.add_var("", Type::I64, span));
                let element = |array| edit::element(array, function.read(index), span);
                let fill = Loop::counting(index, count.clone(), vec![Stmt::assign(element(&to), element(&from), span)]);
                let start =
                    [Stmt::allocate(copy, count.clone(), span), Stmt::declare(index, None, span), fill.at(span)];
                task.body.splice(0..0, start);
            }
            _ => {}
        }
    }
}
