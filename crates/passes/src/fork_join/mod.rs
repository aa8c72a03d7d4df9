//! Turns fork-join code into loops with directives, so that the rest of the scheduler knows no other model.
//!
//! Most code cannot tell how many teams and threads run it. Then there is one of each, and a loop that they share is an
//! independent loop, which the scheduler spreads as it does any other. Where the code can tell, the teams are the
//! iterations of a gang loop, and the threads those of a vector loop for each stretch between two barriers:
//!
//! ```text
//! team(8) {                      vector for t in 0..8 { a[t] = t }
//!   a[thread] = thread     =>    vector for t in 0..8 { b[t] = a[7 - t] }
//!   barrier
//!   b[thread] = a[7 - thread]
//! }
//! ```

mod phases;
mod privates;
mod scan;
mod sharing;

use gangway_diagnostics::Diagnostics;
use gangway_ir::*;

use crate::errors::{ConditionalAmongCounted, ThreadsInRecursion};
use crate::usage::{self, Vars};
use crate::{edit, memory};

/// For code that counts its teams or threads, and does not say how many it wants.
const USUAL_TEAMS: i64 = 256;
const USUAL_THREADS: i64 = 128;
const MOST_THREADS: i64 = 1024;

/// One of several teams or threads. Both are `i64`.
#[derive(Clone)]
struct Member {
    number: Expr,
    count: Expr,
}

/// Who runs a piece of code.
#[derive(Clone)]
struct Place {
    device: Expr,
    is_host: Expr,
    /// `None` where there is only one.
    team: Option<Member>,
    thread: Option<Member>,
    thread_limit: Expr,
    /// How many teams of threads are around.
    depth: i64,
    /// The league or team that a loop here would be shared by.
    binding: Option<Role>,
    /// What the lone team and the lone thread leave to their loops.
    reductions: Vec<Reduction>,
    /// The variables of which a task takes a copy, with the sizes of the arrays among them.
    own: privates::Owned,
}

struct Lowerer<'a> {
    function: &'a mut Function,
    diagnostics: &'a mut Diagnostics,
    /// What the clauses of lone leagues and teams ask for.
    sizes: Sizes,
    /// The construct is OpenMP's, so its loops are meant for the device.
    is_asked: bool,
}

/// A fence means the same whoever runs it, so this comes before inlining.
pub fn lower_fences(functions: &mut Arena<Function>) {
    for id in functions.ids() {
        if has_role(&functions[id].body, |role| role == Role::Fence) {
            let function = Provided::Fence.declare(functions, functions[id].span);
            walk_stmts_mut(&mut functions[id].body, &mut |stmt| {
                if threaded(stmt).is_some_and(|it| it.role == Role::Fence) {
                    stmt.kind = StmtKind::Call { function, arguments: Vec::new(), result: None };
                }
            });
        }
    }
}

/// For a launcher whose calls are inlined.
pub fn lower_constructs(function: &mut Function, diagnostics: &mut Diagnostics) {
    let mut body = std::mem::take(&mut function.body);
    walk_stmts_mut(&mut body, &mut |stmt| match &mut stmt.kind {
        StmtKind::Compute(compute) if has_role(&compute.body, |_| true) => {
            let is_asked = has_role(&compute.body, |role| role == Role::Initial);
            Lowerer { function, diagnostics, sizes: Sizes::default(), is_asked }.construct(compute)
        }
        _ => {}
    });
    function.body = body;
}

/// A recursive routine is compiled once, so it cannot know the threads that call it.
pub fn lower_routine(function: &mut Function, diagnostics: &mut Diagnostics) {
    let mut body = std::mem::take(&mut function.body);
    walk_stmts(&body, &mut |stmt| {
        if threaded(stmt).is_some_and(|it| !matches!(it.role, Role::Task | Role::AmongLanes | Role::IsHost)) {
            diagnostics.emit(ThreadsInRecursion { name: &function.name, span: stmt.span });
        }
    });
    let mut place = Place::alone(&body);
    if let FunctionKind::Routine(routine) = &function.kind {
        place.own.extend(routine.params.iter().map(|param| (*param, None)));
    }
    Lowerer { function, diagnostics, sizes: Sizes::default(), is_asked: false }.block(&mut body, &place);
    function.body = body;
}

fn threaded(stmt: &Stmt) -> Option<&Threaded> {
    if let StmtKind::Threaded(threaded) = &stmt.kind { Some(threaded) } else { None }
}

fn has_role(block: &[Stmt], test: impl Fn(Role) -> bool) -> bool {
    any_stmt(block, |stmt| threaded(stmt).is_some_and(|it| test(it.role)))
}

/// An operand that zero leaves open.
fn stated_or(stated: Expr, usual: i64) -> Expr {
    Expr::select(stated.clone().compare(BinaryOp::Gt, 0), stated, Expr::i64(usual))
}

fn scope(block: Block, span: Span) -> Block {
    vec![edit::stmt(StmtKind::Scope(block), span)]
}

/// `for (var = 0; var < count; var++) body`, at `level`, or in order.
fn each_member(
    var: VarId,
    count: Expr,
    level: Option<Level>,
    reductions: Vec<Reduction>,
    body: Block,
    span: Span,
) -> Block {
    let order = if level.is_some() { LoopOrder::Independent } else { LoopOrder::Seq };
    let directive =
        LoopDirective { levels: level.into_iter().collect(), reductions, ..LoopDirective::new(order, span) };
    let counted = Loop { mode: LoopMode::Directive(Box::new(directive)), ..Loop::counting(var, count, body) };
    vec![Stmt::declare(var, None, span), counted.at(span)]
}

impl Member {
    fn only() -> Self {
        Self { number: Expr::i64(0), count: Expr::i64(1) }
    }
}

impl Place {
    fn alone(body: &[Stmt]) -> Self {
        let host = Expr::int(device_type::HOST.into(), Type::I32);
        Self {
            device: Expr::i64(0),
            is_host: Expr { kind: ExprKind::OnDevice(Box::new(host)), ty: Type::Bool },
            team: None,
            thread: None,
            thread_limit: Expr::i64(0),
            depth: 0,
            binding: None,
            reductions: Vec::new(),
            own: privates::owned(body),
        }
    }

    fn answer(&self, question: Role) -> Expr {
        let [team, thread] = [&self.team, &self.thread].map(|member| member.clone().unwrap_or_else(Member::only));
        match question {
            Role::ThreadNumber => thread.number,
            Role::ThreadCount => thread.count,
            Role::ThreadLimit => stated_or(self.thread_limit.clone(), MOST_THREADS).min(Expr::i64(MOST_THREADS)),
            Role::TeamNumber => team.number,
            Role::TeamCount => team.count,
            Role::Depth => Expr::i64(self.depth),
            Role::IsHost => self.is_host.clone().cast(Type::I64),
            _ => self.device.clone(),
        }
    }
}

impl Lowerer<'_> {
    fn construct(&mut self, compute: &mut Compute) {
        let mut place = Place::alone(&compute.body);
        place.own.extend(compute.firstprivate.iter().map(|var| (*var, None)));
        let is_serial =
            !has_role(&compute.body, |role| role.shares_loop() || matches!(role, Role::League | Role::Team))
                && !any_stmt(&compute.body, |stmt| edit::directive_of(stmt).is_some_and(|it| !it.is_implied));
        privates::sink(&mut compute.body);
        self.block(&mut compute.body, &place);
        if !self.is_asked {
            return;
        }
        // What stands around the loops must run once and in order, which is what `kernels` does with it.
        let shares_copy = compute.items.iter().any(|item| item.action == Action::FirstPrivate);
        if is_serial {
            compute.kind = ComputeKind::Serial;
        } else if !is_one_loop(&compute.body) || shares_copy {
            compute.kind = ComputeKind::Kernels;
            self.sizes.gangs.clear();
        }
        compute.sizes = std::mem::take(&mut self.sizes);
    }

    fn block(&mut self, block: &mut Block, place: &Place) {
        for mut stmt in std::mem::take(block) {
            if let StmtKind::Threaded(threaded) = stmt.kind {
                block.append(&mut self.statement(*threaded, place, stmt.span));
            } else {
                stmt.blocks_mut().for_each(|inner| self.block(inner, place));
                block.push(stmt);
            }
        }
    }

    /// Leaves in the code of counted threads the roles that [`phases`] carries out.
    fn statement(&mut self, mut threaded: Threaded, place: &Place, span: Span) -> Block {
        match threaded.role {
            Role::Initial => {
                let (host, device) = (threaded.operands.remove(1), threaded.operands.remove(0));
                let is_host = Expr::binary(BinaryOp::Eq, device.clone(), host);
                self.block(&mut threaded.body, &Place { device, is_host, ..place.clone() })
            }
            Role::League => return self.league(threaded, place, span),
            Role::Team => return self.team(threaded, place, span),
            role if role.shares_loop() => return self.shared_loop(threaded, place, span),
            role if role.is_question() => {
                if let [Stmt { kind: StmtKind::Assign { value, .. }, .. }] = &mut threaded.body[..] {
                    *value = place.answer(role);
                }
                return threaded.body;
            }
            Role::Task => {
                privates::copy_for_task(self.function, &mut threaded, &place.own, span);
                let own = privates::owned(&threaded.body).into_iter().chain(place.own.clone()).collect();
                self.block(&mut threaded.body, &Place { own, ..place.clone() });
            }
            Role::Reducing => {
                self.block(&mut threaded.body, place);
                return self.reducing(threaded.reductions, threaded.body, place, span);
            }
            role => {
                self.block(&mut threaded.body, place);
                match (role, &place.thread) {
                    (Role::Turn, Some(thread)) => {
                        let number = threaded.operands.remove(0) % thread.count.clone();
                        return vec![Threaded::new(Role::Masked, [number], threaded.body).at(span)];
                    }
                    (Role::Scan, _) => return Block::new(),
                    (_, Some(_)) => return vec![threaded.at(span)],
                    (Role::Masked, None) => {
                        let is_chosen = threaded.operands.remove(0).compare(BinaryOp::Eq, 0);
                        return edit::branch(is_chosen, scope(threaded.body, span), Block::new(), span);
                    }
                    (Role::Barrier, None) => return Block::new(),
                    _ => {}
                }
            }
        }
        scope(threaded.body, span)
    }

    fn league(&mut self, league: Threaded, place: &Place, span: Span) -> Block {
        let is_lone = privates::can_be_lone(&league, self.function);
        let Threaded { mut operands, reductions, mut body, .. } = league;
        let (thread_limit, teams) = (operands.remove(1), operands.remove(0));
        let mut inner = Place { thread_limit, binding: Some(Role::League), ..place.clone() };
        self.sizes.gangs.extend(self.hint(&teams));
        self.sizes.vector = self.hint(&inner.thread_limit);
        if is_lone {
            inner.reductions = reductions;
            self.block(&mut body, &inner);
            return scope(body, span);
        }
        let mut code = Block::new();
        let count = edit::hold(self.function, &mut code, stated_or(teams, USUAL_TEAMS), span);
        let number = self.function.add_var("team", Type::I64, span);
        inner.team = Some(Member { number: self.function.read(number), count: count.clone() });
        let level = self.may_run_at_once(&body, span).then_some(Level::Gang);
        self.block(&mut body, &inner);
        let mut combine = self.accumulate(&reductions, &mut body, span);
        body.append(&mut combine);
        code.append(&mut each_member(number, count, level, reductions, body, span));
        scope(code, span)
    }

    fn team(&mut self, team: Threaded, place: &Place, span: Span) -> Block {
        // A team inside another has one thread.
        let is_lone = place.depth > 0 || privates::can_be_lone(&team, self.function);
        let Threaded { mut operands, reductions, mut body, .. } = team;
        let (most, own) = (operands.remove(0), privates::owned(&body));
        let mut inner = Place { thread: None, depth: place.depth + 1, binding: Some(Role::Team), own, ..place.clone() };
        self.sizes.vector = self.hint(&most).filter(|_| place.depth == 0).or(self.sizes.vector.take());
        if is_lone {
            let mut combine = Block::new();
            if place.depth > 0 {
                combine = self.accumulate(&reductions, &mut body, span);
            } else {
                inner.reductions.extend(reductions);
            }
            self.block(&mut body, &inner);
            return scope([body, combine].concat(), span);
        }
        let mut code = Block::new();
        let count = stated_or(most, USUAL_THREADS).min(place.answer(Role::ThreadLimit));
        let count = edit::hold(self.function, &mut code, count, span);
        let number = self.function.add_var("thread", Type::I64, span);
        inner.thread = Some(Member { number: self.function.read(number), count: count.clone() });
        inner.reductions.clear();
        self.block(&mut body, &inner);
        let mut combine = self.accumulate(&reductions, &mut body, span);
        if has_role(&body, |role| matches!(role, Role::Barrier | Role::Masked | Role::Exclusive)) {
            combine.append(&mut privates::accumulate_arrays_apart(self.function, &reductions, &mut body));
        }
        body.push(Threaded { reductions: reductions.clone(), ..Threaded::new(Role::Reducing, [], combine) }.at(span));
        let arrays = reductions.into_iter().filter(|it| !privates::is_scalar(it)).collect();
        code.append(&mut phases::cut(self.function, self.diagnostics, body, number, count, arrays, span));
        scope(code, span)
    }

    /// Code in which each thread that comes by adds its part to the reductions.
    fn reducing(&mut self, reductions: Vec<Reduction>, mut body: Block, place: &Place, span: Span) -> Block {
        let mut combine = self.accumulate(&reductions, &mut body, span);
        body.append(&mut combine);
        match place.thread.is_some() && !reductions.is_empty() {
            true => vec![Threaded { reductions, ..Threaded::new(Role::Reducing, [], body) }.at(span)],
            false => scope(body, span),
        }
    }

    fn accumulate(&mut self, reductions: &[Reduction], body: &mut Block, span: Span) -> Block {
        if let Some(last) = reductions.iter().find(|it| it.op == ReductionOp::Last) {
            self.diagnostics.emit(ConditionalAmongCounted { span: last.span });
        }
        privates::accumulate_apart(self.function, reductions, body, span)
    }

    /// A device has no locks, so the threads that would need one take turns.
    fn may_run_at_once(&mut self, body: &[Stmt], span: Span) -> bool {
        let has_lock = has_role(body, |role| role == Role::Exclusive);
        if has_lock {
            self.diagnostics.remark(span, "loop runs in order: it has a critical section");
        }
        !has_lock
    }

    /// A stated size, if the host can tell it.
    fn hint(&self, size: &Expr) -> Option<Expr> {
        let FunctionKind::Launcher { captures, .. } = &self.function.kind else { return None };
        let is_on_device = |node: &Expr| match node.kind {
            ExprKind::Var(var) => captures.iter().all(|capture| capture.var != var),
            _ => matches!(node.kind, ExprKind::Select(_) | ExprKind::Global(_)),
        };
        (size.as_int() != Some(0) && !memory::loads(size) && !size.any(is_on_device)).then(|| size.clone())
    }
}

/// Whether the block is a parallel loop, after declarations that each gang can make for itself.
fn is_one_loop(block: &[Stmt]) -> bool {
    let Some((last, before)) = block.split_last() else { return false };
    let is_plain =
        |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Declare { value, .. } if !value.iter().any(memory::loads));
    let value_of =
        |stmt: &Stmt| if let StmtKind::Declare { var, value: Some(_) } = stmt.kind { Some(var) } else { None };
    let given: Vars = before.iter().filter_map(value_of).collect();
    before.iter().all(is_plain)
        && usage::assigned(std::slice::from_ref(last)).is_disjoint(&given)
        && match &last.kind {
            StmtKind::Scope(inner) => is_one_loop(inner),
            _ => edit::directive_of(last).is_some_and(|it| it.order == LoopOrder::Independent && !it.is_implied),
        }
}
