//! Cuts the code of a team's threads at its barriers. Each stretch, or *phase*, becomes a loop over the threads.
//!
//! A private variable that outlives a phase becomes an array with an element for each thread. All threads take the same
//! way through a branch or loop that holds a barrier, so the team as a whole follows the first of them.

use gangway_diagnostics::Diagnostics;
use gangway_ir::*;

use super::{MOST_THREADS, each_member, has_role, privates, threaded};
use crate::errors::SizeAcrossBarrier;
use crate::idioms::{self, Target};
use crate::usage::{self, Vars};
use crate::{edit, liveness, localize, nests};

struct Cutter<'a> {
    function: &'a mut Function,
    diagnostics: &'a mut Diagnostics,
    /// Stands for the thread's number until each phase has a variable of its own.
    thread: VarId,
    count: Expr,
    /// What every phase reduces in place.
    reductions: Vec<Reduction>,
    span: Span,
}

pub fn cut(
    function: &mut Function,
    diagnostics: &mut Diagnostics,
    body: Block,
    thread: VarId,
    count: Expr,
    reductions: Vec<Reduction>,
    span: Span,
) -> Block {
    Cutter { function, diagnostics, thread, count, reductions, span }.block(body, false)
}

/// How the team runs one statement.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    AtOnce,
    InTurn,
    /// One thread runs it, while the others wait.
    Alone,
    /// It steers the whole team.
    Together,
}

fn has_barrier(block: &[Stmt]) -> bool {
    has_role(block, |role| role == Role::Barrier)
}

fn manner(stmt: &Stmt, has_common_jumps: bool) -> Manner {
    let whole = std::slice::from_ref(stmt);
    let jumps = || usage::jumps_out(whole) || matches!(stmt.kind, StmtKind::Label(_));
    match threaded(stmt).map(|it| it.role) {
        Some(Role::Masked) => Manner::Alone,
        _ if has_barrier(whole) || has_common_jumps && jumps() => Manner::Together,
        _ if has_role(whole, |role| role == Role::Exclusive) => Manner::InTurn,
        _ => Manner::AtOnce,
    }
}

impl Cutter<'_> {
    /// `is_steering` tells that the block's jumps are the whole team's.
    fn block(&mut self, mut block: Block, is_steering: bool) -> Block {
        let has_common_jumps = is_steering || has_barrier(&block);
        if !has_common_jumps && usage::has_jumps(&block) && block.iter().any(|it| matches!(it.kind, StmtKind::Label(_)))
        {
            let is_parallel = !has_role(&block, |role| role == Role::Exclusive);
            return self.phase(block, is_parallel);
        }
        block = block.into_iter().flat_map(|stmt| self.prepare(stmt, has_common_jumps)).collect();
        let manners: Vec<Manner> = block.iter().map(|stmt| manner(stmt, has_common_jumps)).collect();
        let mut code = self.keep_across_phases(&mut block, &manners);
        let mut statements = block.into_iter().zip(manners).peekable();
        while let Some((stmt, manner)) = statements.next() {
            code.append(&mut match manner {
                Manner::Together => self.together(stmt),
                Manner::Alone => self.alone(stmt),
                _ => {
                    let rest = std::iter::from_fn(|| statements.next_if(|(_, next)| *next == manner));
                    self.phase([stmt].into_iter().chain(rest.map(|(stmt, _)| stmt)).collect(), manner == Manner::AtOnce)
                }
            });
        }
        code
    }

    /// Has each thread work out what steers the team, in a phase before it.
    fn prepare(&mut self, mut stmt: Stmt, has_common_jumps: bool) -> Block {
        let (span, mut before) = (stmt.span, Block::new());
        if manner(&stmt, has_common_jumps) != Manner::Together {
            return vec![stmt];
        }
        match &mut stmt.kind {
            StmtKind::If { condition, .. } => {
                *condition = edit::hold(self.function, &mut before, condition.clone(), span)
            }
            StmtKind::While { condition, body } if condition.as_int().is_none() => {
                let is_done = !std::mem::replace(condition, Expr::bool(true));
                body.insert(0, Stmt::when(is_done, vec![edit::stmt(StmtKind::Break, span)], span));
            }
            StmtKind::Loop(counted) => {
                for bound in [&mut counted.start, &mut counted.limit, &mut counted.step] {
                    *bound = edit::hold(self.function, &mut before, bound.clone(), span);
                }
                let (round, index) =
                    (self.function.add_var("", Type::I64, span), edit::twin(self.function, counted.var));
                let mut body = std::mem::take(&mut counted.body);
                edit::rename_one(&mut body, counted.var, index);
                body.insert(0, Stmt::declare(index, Some(counted.value_at(self.function.read(round))), span));
                let private = counted.directive().map(|it| it.private.clone()).unwrap_or_default();
                if counted.directive().is_none() {
                    // The program's own variable tells afterwards where the loop ended.
                    let own = self.function.read(counted.var);
                    before.push(Stmt::assign(own.clone(), counted.value_at(counted.trips().max(Expr::i64(0))), span));
                    let (inside, note) = (usage::labels(&body), Stmt::assign(own, self.function.read(index), span));
                    nests::note_exits(&mut body, &|label| !inside.contains(&label), true, &note);
                }
                **counted = Loop::counting(round, counted.trips(), [private, body].concat());
            }
            _ => {}
        }
        before.push(stmt);
        before
    }

    /// Makes arrays of the variables that are used outside the phase that declares them, and returns their declarations.
    fn keep_across_phases(&mut self, block: &mut Block, manners: &[Manner]) -> Block {
        let (mut arrays, own) = (Block::new(), usage::declared(block));
        let capacity = Expr::i64(self.count.as_int().unwrap_or(MOST_THREADS));
        let thread = self.function.read(self.thread);
        for at in 0..block.len() {
            let (StmtKind::Declare { var, .. } | StmtKind::Allocate { var, .. }) = block[at].kind else { continue };
            let end = (at..block.len()).find(|later| manners[*later] != Manner::AtOnce).unwrap_or(block.len());
            if !usage::mentioned(&block[end..]).contains(&var) {
                continue;
            }
            let (Var { name, ty, .. }, span) = (self.function.vars[var].clone(), block[at].span);
            let nothing = StmtKind::Scope(Block::new());
            match std::mem::replace(&mut block[at].kind, nothing) {
                StmtKind::Allocate { count, .. } => {
                    if usage::mentions_any(&count, &own) || count.mentions(self.thread) {
                        self.diagnostics.emit(SizeAcrossBarrier { name: &name, span });
                    }
                    let array = edit::twin(self.function, var);
                    arrays.push(Stmt::allocate(array, count.clone() * capacity.clone(), span));
                    let part = self.function.read(array).offset(thread.clone() * count, span);
                    edit::replace(block, &self.function.read(var), &part);
                }
                StmtKind::Declare { value, .. } => {
                    let array = self.function.add_var(name, ty.pointer_to(), span);
                    arrays.push(Stmt::allocate(array, capacity.clone(), span));
                    let cell = edit::element(&self.function.read(array), thread.clone(), span);
                    block[at].kind =
                        StmtKind::Scope(value.map(|it| Stmt::assign(cell.clone(), it, span)).into_iter().collect());
                    block.iter_mut().for_each(|stmt| self.move_to_memory(stmt, var, &cell));
                }
                _ => unreachable!("the statement declares a variable"),
            }
        }
        arrays
    }

    fn move_to_memory(&mut self, stmt: &mut Stmt, var: VarId, cell: &Expr) {
        let (mut block, span) = (vec![stmt.clone()], stmt.span);
        edit::expand(&mut block, &mut |mut stmt| {
            let Some(counted) = edit::as_loop_mut(&mut stmt).filter(|it| it.var == var) else { return vec![stmt] };
            counted.var = edit::twin(self.function, var);
            edit::rename_one(&mut counted.body, var, counted.var);
            let (declaration, last) = (Stmt::declare(counted.var, None, span), self.function.read(counted.var));
            vec![edit::stmt(StmtKind::Scope(vec![declaration, stmt, Stmt::assign(cell.clone(), last, span)]), span)]
        });
        localize::move_to_memory(self.function, &mut block, var, cell);
        *stmt = if block.len() == 1 { block.remove(0) } else { edit::stmt(StmtKind::Scope(block), span) };
    }

    fn of_thread(&self, expr: &Expr, number: &Expr) -> Expr {
        edit::substituted(expr, |var| (var == self.thread).then(|| number.clone()))
    }

    fn together(&mut self, mut stmt: Stmt) -> Block {
        let span = stmt.span;
        let mut steering = Vec::new();
        match &mut stmt.kind {
            StmtKind::Threaded(inner) => {
                let outer = self.reductions.len();
                self.reductions.append(&mut inner.reductions);
                let code = self.block(std::mem::take(&mut inner.body), true);
                self.reductions.truncate(outer);
                return code;
            }
            StmtKind::If { condition, .. } => steering.push(condition.clone()),
            StmtKind::Loop(counted) => steering.push(counted.limit.clone()),
            _ => {}
        }
        let mut code = Block::new();
        steering.retain(|value| value.mentions(self.thread));
        for value in steering {
            let differs = Expr::binary(BinaryOp::Ne, self.of_thread(&value, &Expr::i64(0)), value);
            let reason = "the threads of a team take different ways here, and a barrier depends on it".into();
            code.append(
                &mut self
                    .phase(vec![Stmt::when(differs, vec![edit::stmt(StmtKind::Stop { reason }, span)], span)], true),
            );
        }
        code.extend(edit::as_loop(&stmt).map(|counted| Stmt::declare(counted.var, None, span)));
        stmt.for_each_expr_mut(&mut |expr| *expr = self.of_thread(expr, &Expr::i64(0)));
        stmt.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner), true));
        code.push(stmt);
        code
    }

    fn alone(&mut self, stmt: Stmt) -> Block {
        let StmtKind::Threaded(masked) = stmt.kind else { unreachable!("only a role picks a thread") };
        let (mut body, span) = (masked.body, stmt.span);
        let mut code = Block::new();
        let number = edit::hold(self.function, &mut code, masked.operands[0].clone(), span);
        if masked.operands[0].mentions(self.thread) {
            return self.phase(
                vec![Threaded { body, ..Threaded::new(Role::Masked, masked.operands, Block::new()) }.at(span)],
                false,
            );
        }
        self.settle(&mut body, &mut Vec::new());
        edit::replace(&mut body, &self.function.read(self.thread), &number);
        let exists =
            number.clone().compare(BinaryOp::Ge, 0).and(Expr::binary(BinaryOp::Lt, number, self.count.clone()));
        code.push(Stmt::when(exists, body, span));
        code
    }

    /// Carries out the roles that are left in one thread's code, and gathers what it reduces.
    fn settle(&self, block: &mut Block, reductions: &mut Vec<Reduction>) {
        edit::expand(block, &mut |stmt| {
            let StmtKind::Threaded(mut inner) = stmt.kind else { return vec![stmt] };
            reductions.append(&mut inner.reductions);
            match inner.role {
                Role::Masked => {
                    let is_chosen =
                        Expr::binary(BinaryOp::Eq, self.function.read(self.thread), inner.operands.remove(0));
                    vec![Stmt::when(is_chosen, inner.body, stmt.span)]
                }
                _ => super::scope(inner.body, stmt.span),
            }
        });
    }

    fn phase(&mut self, mut body: Block, is_parallel: bool) -> Block {
        let mut stated = self.reductions.clone();
        self.settle(&mut body, &mut stated);
        let (used, declared): (Vars, Vars) = (usage::mentioned(&body), usage::declared(&body));
        let mut reductions: Vec<Reduction> = Vec::new();
        for reduction in stated {
            let is_outer =
                privates::root(&reduction).is_none_or(|root| used.contains(&root) && !declared.contains(&root));
            if is_outer
                && !reduction.place.mentions(self.thread)
                && reductions.iter().all(|it| it.place != reduction.place)
            {
                reductions.push(reduction);
            }
        }
        // Threads share a scalar only by reducing it, or by assigning it without a look at its value.
        let is_carried = |var: &VarId| {
            let place = self.function.read(*var);
            let is_atomic = usage::addressed(&body).contains(var);
            !is_atomic
                && reductions.iter().all(|it| it.place != place)
                && idioms::reduction_of(&body, Target::Place(&place)).is_none()
        };
        let carried = (&usage::assigned_outer(&body) & &liveness::exposed(&body)).into_iter().find(is_carried);
        if let Some(var) = carried.filter(|_| is_parallel) {
            let name = &self.function.vars[var].name;
            self.diagnostics
                .remark(self.span, format!("the threads take turns, since they read and change the shared `{name}`"));
        }
        let is_parallel = is_parallel && carried.is_none();
        let thread = edit::twin(self.function, self.thread);
        edit::rename_one(&mut body, self.thread, thread);
        each_member(thread, self.count.clone(), is_parallel.then_some(Level::Vector), reductions, body, self.span)
    }
}
