//! What constructs mean in IR, for every language: a combined one is a nest of its leaves.

use gangway_ir::*;

use super::privates::{advance_linearly, copy_out_last, keep_indices, last_loop};
use super::{InvalidOpenMp, Leaf, OpenMp, PrivateCopy, Sharing};
use crate::{Directive, Lowered, Operands};

/// How a front end lowers one construct. The operands of `target` and of what is combined with it are the host's.
pub trait Governed<E, V>: Operands<E, V> {
    fn function(&mut self) -> &mut Function;
    /// Tells variables apart, whatever their sections.
    fn name(&self, var: &V) -> String;
    /// An expression that mentions the variable, as it is bound now.
    fn mention(&mut self, var: &V) -> Lowered<Expr>;
    /// The variables that the statements use, and that `default(private)` may apply to.
    fn used_variables(&mut self) -> Lowered<Vec<V>>;
    /// Declares a copy that will stand for the variable in [`Self::statements`]. A common block has several.
    fn private_copies(&mut self, var: &V, is_copied: bool) -> Lowered<Vec<PrivateCopy>>;
    /// What the directive governs. A loop has the directive of its `collapse` clause.
    fn statements(&mut self) -> Lowered<Block>;
    /// The number of the default device, or that of the host. An `i64`.
    fn device_number(&mut self, is_host: bool) -> Expr;
}

/// The clauses that several leaves share.
struct Parts {
    reductions: Vec<Reduction>,
    /// The `if` clause of `target`.
    offload: Expr,
}

fn open_or<E, V>(expr: Option<&E>, front: &mut impl Governed<E, V>) -> Lowered<Expr> {
    expr.map_or(Ok(Expr::i64(0)), |expr| Ok(front.integer(expr)?.cast(Type::I64)))
}

/// Makes a device current for the length of one directive.
pub(crate) fn on_device(number: Expr, block: Block, span: Span) -> Block {
    let control = |control, number| {
        Stmt::new(StmtKind::Control(ControlDirective { control, device_type: device_type::CURRENT, number }), span)
    };
    [vec![control(Control::BorrowDevice, Some(number))], block, vec![control(Control::ReturnDevice, None)]].concat()
}

impl<E, V> Directive<E, V> {
    fn clauses(&self) -> &OpenMp<E, V> {
        self.openmp.as_ref().expect("only an OpenMP directive is lowered as one")
    }

    /// Fills in `compute`, which is what [`Self::compute`] gave for this `target` construct.
    pub fn target(&self, compute: &mut Compute, front: &mut impl Governed<E, V>) -> Lowered<()> {
        let openmp = self.clauses();
        let results = self.reductions.iter().map(|(_, var)| var).chain(&openmp.lastprivate);
        for var in results.chain(openmp.linear.iter().map(|(var, _)| var)) {
            for item in front.items(var, Action::Copy)? {
                compute.firstprivate.retain(|var| !item.base.mentions(*var));
                compute.items.retain(|own| own.base != item.base || own.action != Action::FirstPrivate);
                if compute.items.iter().all(|own| own.base != item.base) {
                    compute.items.push(item);
                }
            }
        }
        let chosen = match &openmp.device {
            Some(device) => front.integer(device)?.cast(Type::I64),
            None => front.device_number(false),
        };
        let host = front.device_number(true);
        let number = Expr::select(compute.offload.clone(), chosen, host.clone());
        let parts = Parts { reductions: std::mem::take(&mut compute.reductions), offload: compute.offload.clone() };
        compute.body = vec![Threaded::new(Role::Initial, [number, host], self.nest(&parts, front)?).at(self.span)];
        Ok(())
    }

    /// The statements of a launcher that run the `compute` of [`Self::target`] on its device.
    pub fn launch(&self, compute: Compute) -> Block {
        let number = compute.body.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Threaded(initial) => initial.operands.first().cloned(),
            _ => None,
        });
        let block = vec![Stmt::new(StmtKind::Compute(Box::new(compute)), self.span)];
        match number.filter(|_| self.clauses().device.is_some()) {
            Some(number) => on_device(number, block, self.span),
            None => block,
        }
    }

    /// What `requires` does when a device starts. It must come before the file's other start-up code.
    pub fn requirement(&self) -> Option<Function> {
        self.openmp.as_ref().filter(|openmp| openmp.shares_memory)?;
        let control =
            ControlDirective { control: Control::ShareMemory, device_type: device_type::CURRENT, number: None };
        let body = vec![Stmt::new(StmtKind::Control(control), self.span)];
        Some(Function { body, ..Function::new("requires", self.span, FunctionKind::Startup) })
    }

    /// An `atomic` construct's statements, in the order that its clauses or a `requires` among `declarations` ask for.
    pub fn fenced<'a>(&'a self, atomic: Block, declarations: impl Iterator<Item = &'a Self>) -> Block {
        let mut deciding = declarations.filter(|it| it.has_leaf(Leaf::Requires) && self.openmp.is_some()).chain([self]);
        let is_fenced = deciding.any(|it| it.openmp.as_ref().is_some_and(|openmp| openmp.is_fenced));
        let fence = Vec::from_iter(is_fenced.then(|| Threaded::new(Role::Fence, [], Block::new()).at(self.span)));
        [fence.clone(), atomic, fence].concat()
    }

    /// Fails with the first mistake of a directive that has turned out to be in device code.
    pub fn check_for_device(&self) -> Lowered<()> {
        let Some(openmp) = &self.openmp else { return Ok(()) };
        if openmp.construct.is_offload() && !openmp.construct.has(Leaf::Metadirective) {
            let problem = format!("`{}` cannot stand in device code", openmp.construct);
            return Err(InvalidOpenMp { span: self.span, problem }.into());
        }
        openmp.mistakes.first().map_or(Ok(()), |mistake| Err(Box::new(mistake.clone())))
    }

    /// Any directive in device code but `atomic`.
    pub fn in_device_code(&self, front: &mut impl Governed<E, V>) -> Lowered<Block> {
        let reductions = self.reductions.iter().map(|(op, var)| front.reduction(var, *op)).collect::<Lowered<_>>()?;
        self.nest(&Parts { reductions, offload: Expr::bool(true) }, front)
    }

    fn nest(&self, parts: &Parts, front: &mut impl Governed<E, V>) -> Lowered<Block> {
        let (construct, span) = (self.clauses().construct, self.span);
        // The operands come first, since they name the original variables.
        let mut roles = self.roles(parts, front)?;
        let (before, mut block) = match construct.takes_block() || construct.takes_loop() {
            true => self.with_private_copies(front)?,
            false => Default::default(),
        };
        self.place_reductions(&mut roles, &parts.reductions);
        if let Some(directive) = last_loop(&mut block).filter(|_| construct.takes_loop()).and_then(directive_of) {
            directive.order = self.order();
        }
        if matches!(construct.leaves()[..], [Leaf::Loop | Leaf::Simd]) {
            keep_indices(&mut block, front.function());
        }
        let barrier = || Threaded::new(Role::Barrier, [], Block::new()).at(span);
        let is_orphan = !construct.has(Leaf::Parallel);
        if is_orphan && construct.has(Leaf::For) && !before.is_empty() {
            // Every thread must have read a `linear` variable before the last iteration changes it.
            block.insert(0, barrier());
        }
        for role in roles.into_iter().rev() {
            block = vec![Threaded { body: block, ..role }.at(span)];
        }
        let is_bound_to_team = construct.leaves() == [Leaf::Loop] && self.clauses().bind != Some(Leaf::Simd);
        if is_orphan && construct.has_any(&[Leaf::For, Leaf::Sections, Leaf::Single]) || is_bound_to_team {
            block.push(barrier());
        }
        Ok([before, block].concat())
    }

    /// `simd` promises only that iterations may run in step, so the analysis has the last word.
    fn order(&self) -> LoopOrder {
        let openmp = self.clauses();
        let is_shared = openmp.construct.has_any(&[Leaf::Distribute, Leaf::For, Leaf::Loop]);
        let is_on_lanes = openmp.construct.has(Leaf::Simd) && openmp.limits_lanes;
        match is_shared {
            _ if openmp.is_in_order => LoopOrder::Seq,
            true => LoopOrder::Independent,
            false if is_on_lanes => LoopOrder::Seq,
            false => LoopOrder::Auto,
        }
    }

    /// Outermost first, with no bodies.
    fn roles(&self, parts: &Parts, front: &mut impl Governed<E, V>) -> Lowered<Vec<Threaded>> {
        let openmp = self.clauses();
        let construct = openmp.construct;
        let team_chunk = |front: &mut _| match &openmp.team_schedule {
            Some(None) => Ok(Expr::i64(-1)),
            schedule => open_or(schedule.as_ref().and_then(Option::as_ref), front),
        };
        let mut roles = Vec::new();
        let mut add = |role, operands: Vec<Expr>| roles.push(Threaded::new(role, operands, Block::new()));
        for leaf in construct.leaves() {
            match leaf {
                Leaf::Target if openmp.thread_limit.is_some() && !construct.has(Leaf::Teams) => {
                    add(Role::League, vec![Expr::i64(1), open_or(openmp.thread_limit.as_ref(), front)?])
                }
                Leaf::Teams => {
                    let teams = open_or(openmp.num_teams.as_ref(), front)?;
                    add(Role::League, vec![teams, open_or(openmp.thread_limit.as_ref(), front)?])
                }
                Leaf::Distribute if !construct.has(Leaf::For) => add(Role::AmongTeams, vec![team_chunk(front)?]),
                Leaf::Parallel => {
                    let is_forked = match &openmp.parallel_if {
                        Some(condition) => front.condition(condition)?,
                        None => parts.offload.clone().or(Expr::bool(!openmp.shares_condition)),
                    };
                    let most = open_or(openmp.num_threads.as_ref(), front)?;
                    add(Role::Team, vec![Expr::select(is_forked, most, Expr::i64(1))])
                }
                Leaf::For if openmp.is_in_order => add(Role::InOrder, Vec::new()),
                Leaf::For => {
                    let chunk = match &openmp.thread_schedule {
                        Some(None) => Expr::i64(-1),
                        schedule => open_or(schedule.as_ref().and_then(Option::as_ref), front)?,
                    };
                    match construct.has(Leaf::Distribute) {
                        true => add(Role::AmongAll, vec![team_chunk(front)?, chunk]),
                        false => add(Role::AmongThreads, vec![chunk]),
                    }
                }
                Leaf::Loop if openmp.bind == Some(Leaf::Simd) => add(Role::AmongLanes, Vec::new()),
                Leaf::Loop => add(Role::AmongNearest, Vec::new()),
                Leaf::Simd if !construct.has_any(&[Leaf::Distribute, Leaf::For, Leaf::Taskloop]) => {
                    add(Role::AmongLanes, Vec::new())
                }
                Leaf::Task | Leaf::Taskloop => {
                    if openmp.is_in_reduction {
                        add(Role::Exclusive, Vec::new());
                    }
                    if openmp.default != Some(Sharing::Shared) {
                        add(Role::Task, self.shared_with_task(front)?);
                    }
                    if leaf == Leaf::Taskloop {
                        add(Role::AmongLanes, Vec::new());
                    }
                }
                Leaf::Single | Leaf::Masked => add(Role::Masked, vec![open_or(openmp.filter.as_ref(), front)?]),
                Leaf::Critical => add(Role::Exclusive, Vec::new()),
                Leaf::Scan => add(Role::Scan, vec![Expr::i64(openmp.is_inclusive.into())]),
                Leaf::Flush => add(Role::Fence, Vec::new()),
                Leaf::Barrier => add(Role::Barrier, Vec::new()),
                // It marks the place where `sections` cuts its body.
                Leaf::Section => add(Role::Turn, vec![Expr::i64(0)]),
                // Tasks run at once, and a loop with `ordered` runs in order, so the rest have no work.
                _ => {}
            }
        }
        Ok(roles)
    }

    fn shared_with_task(&self, front: &mut impl Governed<E, V>) -> Lowered<Vec<Expr>> {
        let openmp = self.clauses();
        let shared = openmp.shared.iter().chain(&openmp.lastprivate).chain(self.reductions.iter().map(|(_, var)| var));
        shared.map(|var| Ok(front.mention(var)?.cast(Type::I64))).collect()
    }

    /// They belong to the league and the team, or else to the innermost leaf. Those of a scan are its loop's.
    fn place_reductions(&self, roles: &mut Vec<Threaded>, reductions: &[Reduction]) {
        let construct = self.clauses().construct;
        if reductions.is_empty() || self.clauses().is_in_order {
            roles.iter_mut().filter(|it| it.role == Role::InOrder).for_each(|it| it.reductions = reductions.to_vec());
            return;
        }
        if construct.leaves() == [Leaf::Sections] {
            roles.push(Threaded::new(Role::Reducing, [], Block::new()));
        }
        let forks = |role: &Threaded| match role.role {
            Role::League => construct.has(Leaf::Teams),
            role => role == Role::Team,
        };
        let is_forked = roles.iter().any(forks);
        let owners = roles.iter_mut().rev().filter(|role| !is_forked || forks(role));
        owners.take(if is_forked { 2 } else { 1 }).for_each(|role| role.reductions = reductions.to_vec());
    }

    /// What must run before the construct, and its statements after the declarations of the copies.
    fn with_private_copies(&self, front: &mut impl Governed<E, V>) -> Lowered<(Block, Block)> {
        let (openmp, span) = (self.clauses(), self.span);
        let names = |vars: &mut dyn Iterator<Item = &V>| vars.map(|var| front.name(var)).collect::<Vec<_>>();
        let linear = || openmp.linear.iter().map(|(var, _)| var);
        // `target` alone has made its copies already.
        let first = if openmp.construct.leaves() == [Leaf::Target] { &[] } else { &self.firstprivate[..] };
        let (mut firsts, lasts) = (names(&mut first.iter()), names(&mut openmp.lastprivate.iter().chain(linear())));
        let mut done = names(&mut openmp.shared.iter().chain(self.reductions.iter().map(|(_, var)| var)));
        let linears = names(&mut linear());
        let mut unlisted = match openmp.default {
            Some(Sharing::Private | Sharing::Firstprivate) => front.used_variables()?,
            _ => Vec::new(),
        };
        unlisted.retain(|var| self.private.iter().all(|own| front.name(own) != front.name(var)));
        if openmp.default == Some(Sharing::Firstprivate) {
            firsts.extend(unlisted.iter().map(|var| front.name(var)));
        }
        let steps =
            openmp.linear.iter().map(|(_, step)| step.as_ref().map_or(Ok(Expr::i64(1)), |it| front.integer(it)));
        let steps = steps.collect::<Lowered<Vec<_>>>()?;

        let mut copies = Vec::new();
        for var in first.iter().chain(&openmp.lastprivate).chain(linear()).chain(&self.private).chain(&unlisted) {
            let name = front.name(var);
            if !done.contains(&name) {
                let own = front.private_copies(var, firsts.contains(&name) || lasts.contains(&name))?;
                copies.extend(own.into_iter().map(|copy| (name.clone(), copy)));
                done.push(name);
            }
        }
        let (mut before, mut body) = (Block::new(), front.statements()?);
        for (name, step) in linears.iter().zip(steps) {
            let Some((_, PrivateCopy { fresh, original: Some(original), .. })) = copies.iter().find(|it| it.0 == *name)
            else {
                return Err(InvalidOpenMp { span, problem: format!("`{name}` cannot be `linear`") }.into());
            };
            let start = front.function().add_var("", original.ty.clone(), span);
            before.push(Stmt::declare(start, Some(original.clone()), span));
            advance_linearly(&mut body, fresh, front.function().read(start), step.cast(Type::I64), span);
        }
        let last: Vec<_> = copies.iter().filter(|(name, _)| lasts.contains(name)).map(|(_, it)| it.clone()).collect();
        if openmp.construct.has(Leaf::Sections) {
            body.extend(last.iter().flat_map(|copy| copy.copy_out.clone()));
            body = cut_into_sections(body, span);
        } else if openmp.construct.takes_loop() {
            copy_out_last(&mut body, &last, front.function(), span);
        }
        let mut block = Block::new();
        for (name, copy) in copies {
            block.extend(if firsts.contains(&name) { copy.initialized(&mut body) } else { copy.declarations });
        }
        block.extend(body);
        Ok((before, block))
    }
}

fn directive_of(counted: &mut Loop) -> Option<&mut LoopDirective> {
    if let LoopMode::Directive(directive) = &mut counted.mode { Some(directive) } else { None }
}

fn cut_into_sections(body: Block, span: Span) -> Block {
    let is_mark =
        |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Threaded(it) if it.role == Role::Turn && it.body.is_empty());
    let sections = body.split(is_mark).filter(|section| !section.is_empty()).zip(0..);
    sections
        .map(|(section, number)| Threaded::new(Role::Turn, [Expr::i64(number)], section.to_vec()).at(span))
        .collect()
}
