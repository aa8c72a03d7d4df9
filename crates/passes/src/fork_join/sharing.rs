//! The loops that teams and threads share.

use gangway_ir::*;

use super::{Lowerer, Member, Place, USUAL_THREADS, privates, scan, scope};
use crate::{edit, usage};

/// How one level of members deals the iterations out.
struct Deal {
    member: Member,
    /// Zero for single iterations, and -1 for equal blocks.
    chunk: Expr,
}

impl Lowerer<'_> {
    pub(super) fn shared_loop(&mut self, threaded: Threaded, place: &Place, span: Span) -> Block {
        let Threaded { role, operands, mut reductions, mut body } = threaded;
        let deal = |member: &Option<Member>, chunk: Expr| member.clone().map(|member| Deal { member, chunk });
        let is_leagues = role == Role::AmongNearest && place.binding == Some(Role::League);
        let (teams, threads) = match role {
            Role::AmongTeams => (deal(&place.team, operands[0].clone()), None),
            Role::AmongThreads => (None, deal(&place.thread, operands[0].clone())),
            Role::AmongAll => {
                let width = place.thread.as_ref().map_or(Expr::i64(USUAL_THREADS), |it| it.count.clone());
                let round = width * operands[1].clone().max(Expr::i64(1));
                let chunk = Expr::select(operands[0].clone().compare(BinaryOp::Eq, 0), round, operands[0].clone());
                (deal(&place.team, chunk), deal(&place.thread, operands[1].clone()))
            }
            _ if is_leagues => (deal(&place.team, Expr::i64(-1)), None),
            Role::AmongNearest if place.binding.is_some() => (None, deal(&place.thread, Expr::i64(0))),
            _ => (None, None),
        };
        let Some(stmt) = privates::last_loop(&mut body) else { return scope(body, span) };
        let is_free = self.may_run_at_once(std::slice::from_ref(stmt), stmt.span);
        if role == Role::InOrder {
            let scanned = std::mem::take(&mut reductions);
            let is_lone = is_free && place.team.is_none() && place.thread.is_none();
            if let Some(passes) = is_lone.then(|| scan::in_parallel(self.function, stmt, &scanned)).flatten() {
                stmt.kind = StmtKind::Scope(passes);
                self.block(&mut body, &Place { binding: None, reductions: Vec::new(), ..place.clone() });
                return scope(body, span);
            }
            self.diagnostics
                .remark(stmt.span, "loop runs in order: it has `ordered`, or a scan that does more than add up");
        }
        let used = usage::mentioned(std::slice::from_ref(stmt));
        let is_used = |it: &&Reduction| privates::root(it).is_none_or(|root| used.contains(&root));
        let mut all: Vec<Reduction> = Vec::new();
        for reduction in reductions.iter().chain(place.reductions.iter().filter(is_used)) {
            if all.iter().all(|known| known.place != reduction.place) {
                all.push(reduction.clone());
            }
        }
        if let Some(directive) = edit::as_loop_mut(stmt).and_then(edit::directive_mut) {
            directive.order = if is_free { directive.order } else { LoopOrder::Seq };
            directive.is_implied = !self.is_asked;
            directive.reductions = all;
        }
        let is_dealt = threads.is_some();
        let deals: Vec<Deal> = teams.into_iter().chain(threads).collect();
        if !deals.is_empty() {
            // The lanes of a team that does not count its threads take the team's part as they like.
            let has_lanes = !is_dealt && role != Role::AmongTeams;
            *stmt = self.deal_out(stmt.clone(), &deals, has_lanes);
        }
        self.block(&mut body, &Place { binding: None, reductions: Vec::new(), ..place.clone() });
        match role {
            Role::InOrder if place.thread.is_some() => {
                let barrier = Threaded::new(Role::Barrier, [], Block::new());
                vec![barrier.at(span), Threaded::new(Role::Masked, [Expr::i64(0)], body).at(span)]
            }
            _ if is_dealt => self.reducing(reductions, body, place, span),
            _ => scope(body, span),
        }
    }

    /// The part of a loop that one member runs.
    fn deal_out(&mut self, stmt: Stmt, deals: &[Deal], has_lanes: bool) -> Stmt {
        let span = stmt.span;
        let StmtKind::Loop(mut head) = stmt.kind else { unreachable!("only a loop is shared") };
        let LoopMode::Directive(mut directive) = std::mem::replace(&mut head.mode, LoopMode::Plain) else {
            unreachable!("a shared loop has a directive")
        };
        let (nest, body) = take_nest(*head, directive.depth);
        let (mut code, number) = (Block::new(), self.function.add_var("", Type::I64, span));
        let (mut body, mut total) = ([std::mem::take(&mut directive.private), body].concat(), Expr::i64(1));
        for mut counted in nest.into_iter().rev() {
            for bound in [&mut counted.start, &mut counted.limit, &mut counted.step] {
                *bound = edit::hold(self.function, &mut code, bound.clone(), span);
            }
            let trips = edit::hold(self.function, &mut code, counted.trips().max(Expr::i64(0)), span);
            let passed = self.function.read(number) / total.clone().max(Expr::i64(1)) % trips.clone().max(Expr::i64(1));
            let index = edit::twin(self.function, counted.var);
            edit::rename_one(&mut body, counted.var, index);
            body.insert(0, Stmt::declare(index, Some(counted.value_at(passed)), span));
            total = total * trips;
        }
        directive.depth = 1;
        let mode = if has_lanes { LoopMode::Directive(directive) } else { LoopMode::Plain };
        let whole = Loop { mode, ..Loop::counting(number, total, body) };
        code.append(&mut self.part_of(whole, deals, span));
        edit::stmt(StmtKind::Scope(code), span)
    }

    /// `whole` has a step of one.
    fn part_of(&mut self, mut whole: Loop, deals: &[Deal], span: Span) -> Block {
        let Some((Deal { member: Member { number, count }, chunk }, inner)) = deals.split_first() else {
            return vec![Stmt::declare(whole.var, None, span), whole.at(span)];
        };
        let (first, end) = (whole.start.clone(), whole.limit.clone());
        let block = edit::ceiling(end.clone() - first.clone(), count.clone());
        let chunk = Expr::select(chunk.clone().compare(BinaryOp::Lt, 0), block, chunk.clone()).max(Expr::i64(1));
        if chunk.as_int() == Some(1) && inner.is_empty() {
            return self.part_of(Loop { start: first + number.clone(), step: count.clone(), ..whole }, inner, span);
        }
        let mut code = Block::new();
        let chunk = edit::hold(self.function, &mut code, chunk, span);
        let base = self.function.add_var("", Type::I64, span);
        whole.start = self.function.read(base);
        whole.limit = (whole.start.clone() + chunk.clone()).min(end.clone());
        let chunks = Loop::counting(base, end, self.part_of(whole, inner, span));
        let chunks = Loop { start: first + number.clone() * chunk.clone(), step: count.clone() * chunk, ..chunks };
        code.extend([Stmt::declare(base, None, span), chunks.at(span)]);
        code
    }
}

/// As many of `depth` loops as make a rectangle, outermost first, and the body of the last.
fn take_nest(mut head: Loop, depth: u32) -> (Vec<Loop>, Block) {
    let mut varying = usage::varying(&head.body);
    varying.insert(head.var);
    let (mut body, mut nest) = (std::mem::take(&mut head.body), vec![head]);
    while nest.len() < depth as usize
        && let Some(mut inner) = only_loop(&body)
            .filter(|it| [&it.start, &it.limit, &it.step].iter().all(|bound| !usage::mentions_any(bound, &varying)))
            .cloned()
    {
        body = std::mem::take(&mut inner.body);
        nest.push(inner);
    }
    (nest, body)
}

fn only_loop(block: &[Stmt]) -> Option<&Loop> {
    match block {
        [Stmt { kind: StmtKind::Scope(inner), .. }] => only_loop(inner),
        [only] => edit::as_loop(only),
        [Stmt { kind: StmtKind::Declare { var, value: None }, .. }, last] => {
            edit::as_loop(last).filter(|it| it.var == *var)
        }
        _ => None,
    }
}
