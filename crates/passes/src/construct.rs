//! The steps from one compute construct to a region that launches kernels.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::builder::Plan;
use crate::classify::{self, Classifier};
use crate::context::Context;
use crate::edit::{self, Labels};
use crate::idioms::{self, Target};
use crate::inputs::{self, Inputs};
use crate::items::{self, Cells, Extent};
use crate::outline::{self, Kernels};
use crate::roots::{self, Roots};
use crate::tuning::Tuning;
use crate::usage::{self, Vars};
use crate::{
    Options, common_values, cpu, fallback, gpu, hoist, induction, kernel, localize, nests, report, row_widths, rows,
    scalarize, simplify, split, spread, tallies, unroll,
};

pub struct Scheduler<'s, 'a> {
    pub cx: Context<'a>,
    pub options: &'s Options,
    pub kernels: &'s mut Kernels,
}

impl Scheduler<'_, '_> {
    pub fn construct(&mut self, mut compute: Compute, span: Span) -> Block {
        let cx = &mut self.cx;
        let mut inputs = prepare(cx, &mut compute, span);
        let extents = items::extents(cx, &compute, &inputs);
        let mut demoted = Vec::new();
        let mut versions = settle_loops(cx, &mut compute, &mut inputs, &extents, &mut demoted, span);
        inputs::share_reduced(cx, &compute, &mut inputs);
        inputs::copy_firstprivate(cx, &mut compute, &inputs, span);
        let kept = hoist::kept(&compute, &inputs);
        simplify::simplify(&mut compute.body, &kept);
        nests::tighten(&mut compute.body);
        move_reductions_to_loops(&mut compute);

        let mut cells = items::bind_items(cx, &mut compute, &mut inputs, extents, span);
        flag_results(cx, &mut compute, &cells);
        report::remark_on_items(cx, &compute.items, span);
        let mut region = std::mem::take(&mut cells.setup);

        let is_split = split::can_split(&compute);
        let mut body = std::mem::take(&mut compute.body);
        if is_split {
            let on_device = &inputs.shared | &inputs.hints();
            cells.shared.append(&mut split::split(
                cx.function,
                &mut body,
                compute.kind,
                &on_device,
                &cells.unaliased,
                &mut versions,
                span,
            ));
        } else {
            body = vec![edit::stmt(StmtKind::Scope(body), span)];
        }
        self.launch_kernels(&mut body, &Construct { compute: &compute, cells, versions, demoted, is_split, span });
        split::lift_scratch(&mut body);
        common_values::name_common_values(&mut self.cx, &mut body, &inputs.shared, span);
        nests::declare_variables(&mut body);
        region.append(&mut body);

        let Compute { offload, queue, items, .. } = compute;
        inputs.host.push(edit::stmt(StmtKind::Region(Box::new(Region { offload, queue, items, body: region })), span));
        inputs.host
    }

    fn launch_kernels(&mut self, block: &mut Block, construct: &Construct) {
        for mut stmt in std::mem::take(block) {
            match &mut stmt.kind {
                StmtKind::Scope(body) => {
                    let is_fallback = body.iter().any(|stmt| split::skips_if_any(stmt, &construct.versions));
                    let is_silent = is_fallback || rows::is_inspection(body);
                    let body = std::mem::take(body);
                    block.extend(match is_silent {
                        true => self.quietly(|this| this.launch(body, construct)),
                        false => self.launch(body, construct),
                    });
                    continue;
                }
                StmtKind::If { condition, then, otherwise } if usage::mentions_any(condition, &construct.versions) => {
                    let note = fallback::note(then, &construct.cells.shared.keys().copied().collect());
                    self.launch_kernels(then, construct);
                    self.quietly(|this| this.launch_kernels(otherwise, construct));
                    otherwise.splice(0..0, note);
                }
                _ => stmt.blocks_mut().for_each(|inner| self.launch_kernels(inner, construct)),
            }
            block.push(stmt);
        }
    }

    fn launch(&mut self, body: Block, construct: &Construct) -> Block {
        let Construct { compute, cells, demoted, is_split, span, .. } = construct;
        let mut compute = (*compute).clone();
        if any_stmt(&body, |stmt| edit::as_loop(stmt).is_some() && demoted.contains(&stmt.span)) {
            // Each gang would run all of that loop.
            compute.sizes.gangs = vec![Expr::i64(1)];
        }
        if rows::is_inspection(&body) {
            compute.sizes.vector = Some(Expr::i64(rows::LANES));
        }
        let compute = &compute;
        let plan = kernel::plan(&mut self.cx, body.clone(), compute, cells, *is_split, false, *span);
        if !self.options.gpu {
            return self.best_on_cpu(&plan, cells);
        }
        let counting = tallies::count_atomically(&mut self.cx, &plan, cells);
        let for_gpu = counting.as_ref().unwrap_or(&plan);
        let mut on_gpu = match spread::spread_rows(&mut self.cx, for_gpu, cells) {
            Some((wide, requirement)) if requirement.as_int() == Some(1) => self.best_on_gpu(&wide, cells),
            Some((wide, requirement)) => {
                let narrow = self.quietly(|this| this.outline(for_gpu.clone(), Processor::Gpu, cells));
                edit::branch(requirement, self.best_on_gpu(&wide, cells), narrow, *span)
            }
            None => self.best_on_gpu(for_gpu, cells),
        };
        for (narrow, requirement) in row_widths::narrower_plans(&mut self.cx, for_gpu, cells) {
            on_gpu = edit::branch(requirement, self.quietly(|this| this.best_on_gpu(&narrow, cells)), on_gpu, *span);
        }
        if let Some((wide, requirement)) = row_widths::wider_plan(&mut self.cx, for_gpu, cells) {
            let wide = self.quietly(|this| this.outline(wide, Processor::Gpu, cells));
            on_gpu = edit::branch(requirement, wide, on_gpu, *span);
        }
        on_gpu = self.unless_tallied(on_gpu, for_gpu, Processor::Gpu, cells);
        if let Some(is_short) = plan.few_if.clone() {
            self.cx.diagnostics.remark(
                plan.span,
                "if the outer loop is short at run time, it goes to gangs and those inside it to lanes",
            );
            let deep = self.quietly(|this| {
                let plan = kernel::plan(&mut this.cx, body, compute, cells, *is_split, true, *span);
                this.outline(plan, Processor::Gpu, cells)
            });
            on_gpu = edit::branch(roots::without_traps(is_short), deep, on_gpu, *span);
        }
        let on_cpu = self.quietly(|this| this.best_on_cpu(&plan, cells));
        edit::branch(Builtin::IsGpu.into(), on_gpu, on_cpu, *span)
    }

    fn outline(&mut self, plan: Plan, processor: Processor, cells: &Cells) -> Block {
        let is_gpu = processor == Processor::Gpu;
        let lowered = if is_gpu {
            gpu::lower(&mut self.cx, plan.clone(), None)
        } else {
            cpu::lower(&mut self.cx, plan.clone(), self.options.multicore)
        };
        report::remark_on_loops(&mut self.cx, &plan, &lowered.shape, is_gpu);
        outline::outline(self.cx.function, self.kernels, lowered, processor, &cells.unaliased, plan.span)
    }

    fn best_on_cpu(&mut self, plan: &Plan, cells: &Cells) -> Block {
        let usual = self.outline(plan.clone(), Processor::Cpu, cells);
        self.unless_tallied(usual, plan, Processor::Cpu, cells)
    }

    fn best_on_gpu(&mut self, plan: &Plan, cells: &Cells) -> Block {
        let usual = self.outline(plan.clone(), Processor::Gpu, cells);
        self.unless_tuned(usual, plan, cells, true)
    }

    /// Prefers a version whose gangs add up their own atomic updates to the `usual` launch.
    fn unless_tallied(&mut self, usual: Block, plan: &Plan, processor: Processor, cells: &Cells) -> Block {
        let Some(tallied) = tallies::tally(&mut self.cx, plan, cells, processor) else { return usual };
        self.cx.diagnostics.remark(plan.span, tallied.remark);
        let mut launch = tallied.before;
        for plan in [tallied.plan].into_iter().chain(tallied.after) {
            launch.append(&mut self.quietly(|this| this.outline(plan, processor, cells)));
        }
        edit::branch(tallied.requirement, launch, usual, plan.span)
    }

    /// Prefers faster versions to the `usual` launch, where they may run.
    fn unless_tuned(&mut self, mut usual: Block, plan: &Plan, cells: &Cells, may_tile: bool) -> Block {
        let Some(mut tuning) = Tuning::of(plan, &cells.unaliased, may_tile) else { return usual };
        let mut faster = plan.clone();
        tuning.keep_elements(&mut self.cx, &mut faster, cells);
        let lowered = self.quietly(|this| gpu::lower(&mut this.cx, faster, Some(tuning)));
        let tuning = lowered.tuning.as_ref().expect("it was given one");
        if tuning.tiled.is_some() {
            usual = self.unless_tuned(usual, plan, cells, false);
        }
        let requirement = tuning.requirement.clone();
        let remark = tuning.remark(|var| self.cx.words(&self.cx.read(var)));
        let Some(remark) = remark.filter(|_| requirement.as_int() != Some(0)) else { return usual };
        self.cx.diagnostics.remark(plan.span, remark);
        let launch =
            outline::outline(self.cx.function, self.kernels, lowered, Processor::Gpu, &cells.unaliased, plan.span);
        edit::branch(requirement, launch, usual, plan.span)
    }

    /// For a second version of code that the report has described.
    fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let told = std::mem::take(self.cx.diagnostics);
        let result = work(self);
        *self.cx.diagnostics = told;
        result
    }
}

struct Construct<'a> {
    compute: &'a Compute,
    cells: Cells,
    /// The launcher's variables that choose between a parallel version of some code and its fallback.
    versions: Vars,
    /// The loops that the user gave to gangs, but that run in order.
    demoted: Vec<Span>,
    is_split: bool,
    span: Span,
}

/// Brings the body into normal form, with every pointer that the host can resolve as a variable.
fn prepare(cx: &mut Context, compute: &mut Compute, span: Span) -> Inputs {
    if compute.default == DataDefault::None {
        inputs::check_default_none(cx, compute, span);
    }
    nests::spread_directives(&mut compute.body);
    let mut inputs = inputs::bind_second_names(cx, compute, span);
    let everything = usage::free(&compute.body);
    simplify::simplify(&mut compute.body, &everything);
    while scalarize::split_records(cx, &mut compute.body) {
        simplify::simplify(&mut compute.body, &everything);
    }
    let shared = inputs::shared_captures(cx, compute);
    inputs::warn_of_lost_assignments(cx, compute, &shared);
    nests::own_variables(cx.function, &mut compute.body);
    simplify::simplify(&mut compute.body, &shared);

    inputs::bind_captures(cx, compute, &mut inputs, &shared, span);
    let kept = hoist::kept(compute, &inputs);
    localize::localize_scalars(cx.function, &mut compute.body, &kept, &Vars::new());
    simplify::simplify(&mut compute.body, &kept);
    hoist::hoist_chains(cx, compute, &mut inputs, span);
    items::copy_private_arrays(cx, compute, &inputs);
    let private = &usage::mentioned(&compute.body) - &shared;
    localize::localize_addressed(cx.function, &mut compute.body, &private);
    localize::store_addressed(cx.function, &mut compute.body, &private);
    simplify::simplify(&mut compute.body, &kept);
    if compute.kind != ComputeKind::Serial && compute.reductions.is_empty() {
        induction::substitute_counters(cx.function, &mut compute.body, &kept);
    }
    if compute.kind != ComputeKind::Serial && unroll::unroll_updates(cx.function, &mut compute.body) {
        simplify::simplify(&mut compute.body, &kept);
    }
    inputs
}

/// Classifies the loops. Returns the variables that choose between versions.
fn settle_loops(
    cx: &mut Context,
    compute: &mut Compute,
    inputs: &mut Inputs,
    extents: &BTreeMap<VarId, Extent>,
    demoted: &mut Vec<Span>,
    span: Span,
) -> Vars {
    let mut versions = Vars::new();
    if compute.kind == ComputeKind::Serial {
        inputs::share_reduced(cx, compute, inputs);
        edit::make_loops_plain(&mut compute.body);
        return versions;
    }
    let mut roots = Roots::of(&compute.body, &(&inputs.hints() | &inputs.shared));
    let mut lasting = usage::free(&compute.body);
    for &root in &lasting {
        if cx.is_unaliased(root) {
            roots.unaliased.insert(root);
        }
        if let Some(Extent { reach: Some(section), .. }) = extents.get(&root) {
            roots.bounds.insert(root, roots::address_bounds(&cx.read(root), cx.element_bytes(root), section));
        }
    }
    lasting.retain(|var| {
        !cx.capture(*var).is_some_and(|it| it.is_dead_after && !it.is_declared && it.passing != Passing::Address)
    });
    compute.items.iter().for_each(|item| usage::add_vars(&item.base, &mut lasting));
    let kept = hoist::kept(compute, inputs);
    let dead = classify::dead_after_loops(&mut compute.body, &kept, &lasting);
    let sections = extents
        .iter()
        .filter(|(_, it)| it.section.rows.is_none())
        .map(|(var, it)| (*var, it.section.clone()))
        .collect();
    let reduced = compute.reductions.iter().filter(|it| it.count.is_none()).cloned().collect();
    let mut labels = Labels::after(&compute.body);
    let mut classifier = Classifier {
        cx,
        roots: &mut roots,
        kind: compute.kind,
        sections,
        dead: &dead,
        reduced,
        condition: None,
        nest: Vec::new(),
        demoted,
    };
    for stmt in std::mem::take(&mut compute.body) {
        let (mut fast, mut safe) = (vec![stmt.clone()], vec![stmt]);
        let is_entered = !usage::labels(&fast).is_empty() && edit::as_loop(&fast[0]).is_none();
        classifier.condition = (!is_entered).then(|| Expr::bool(true));
        classifier.roots.inspection = rows::inspect(classifier.cx.function, &fast, &classifier.roots.varying, extents);
        classifier.block(&mut fast);
        let Some(condition) = classifier.condition.take().filter(|condition| condition.as_int().is_none()) else {
            compute.body.append(&mut fast);
            continue;
        };
        let told = std::mem::take(classifier.cx.diagnostics);
        classifier.block(&mut safe);
        *classifier.cx.diagnostics = told;
        let mut safe = edit::fresh_copy(classifier.cx.function, &safe);
        labels.renew(&mut safe);
        let inspection = classifier.roots.inspection.take().filter(|it| condition.any(|node| *node == it.is_apart));
        let on_host = edit::substituted(&condition, |var| {
            inspection.as_ref().filter(|it| it.is_apart.as_var() == Some(var)).map(|_| Expr::bool(true))
        });
        let mut choice = edit::hold(classifier.cx.function, &mut inputs.host, on_host, span);
        if let Some(inspection) = inspection {
            compute.body.append(&mut inspection.code(classifier.cx.function, fast[0].span));
            choice = choice.and(inspection.is_apart);
        }
        usage::add_vars(&choice, &mut versions);
        compute.body.append(&mut edit::branch(choice, fast, safe, span));
    }
    versions
}

/// A construct's reduction that only its loops touch is theirs, and leaves the construct free to be split.
fn move_reductions_to_loops(compute: &mut Compute) {
    let mut body = std::mem::take(&mut compute.body);
    let is_kernels = compute.kind == ComputeKind::Kernels;
    compute.reductions.retain(|reduction| {
        let root = reduction.place.root_var().or_else(|| crate::memory::pointer_of(&reduction.place));
        let uses_it =
            |stmt: &Stmt| root.is_none_or(|root| usage::mentioned(std::slice::from_ref(stmt)).contains(&root));
        let takes_gangs = |stmt: &Stmt| {
            edit::directive_of(stmt)
                .is_some_and(|it| !it.is_implied && it.levels.first().is_none_or(|level| *level == Level::Gang))
        };
        if !is_kernels && !body.iter().filter(|stmt| uses_it(stmt)).all(takes_gangs) {
            return true;
        }
        for stmt in body.iter_mut().filter(|stmt| uses_it(stmt) && takes_gangs(stmt)) {
            let directive = edit::as_loop_mut(stmt).and_then(edit::directive_mut).expect("it takes gangs");
            if !directive.reductions.iter().any(|it| it.place == reduction.place) {
                directive.reductions.push(reduction.clone());
            }
        }
        false
    });
    compute.body = body;
}

/// A scalar that only reductions touch can come home without a transfer.
fn flag_results(cx: &Context, compute: &mut Compute, cells: &Cells) {
    for (var, cell) in &cells.shared {
        let is_result = idioms::reduction_of(&compute.body, Target::Place(&cx.read(*var))).is_some()
            || compute.reductions.iter().any(|reduction| reduction.place.as_var() == Some(*var));
        let item =
            compute.items.iter_mut().find(|item| item.device_base == cell.as_var() && item.action == Action::Copy);
        if let Some(item) = item.filter(|_| is_result) {
            item.flags.push(ItemFlag::ReductionResult);
        }
    }
}
