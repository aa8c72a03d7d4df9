//! Decides, for each variable of the host that a construct uses, whether it is copied or shared.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::context::Context;
use crate::errors::{LostAssignment, NoDataClause};
use crate::memory::Footprint;
use crate::usage::{self, Vars};
use crate::{edit, liveness, localize};

/// What a construct takes from the host. Every free variable of its body is one of the launcher's.
#[derive(Default)]
pub struct Inputs {
    /// What the launcher does before the construct.
    pub host: Block,
    /// For a variable that `host` declares, its value in terms of the captures.
    pub origins: BTreeMap<VarId, Expr>,
    /// Scalars that the body assigns and that live in device memory. They stay variables until kernels are formed.
    pub shared: Vars,
    /// Scalars that the body only reads: from the device's copy if there is one. The value is the host's address.
    pub mirrors: BTreeMap<VarId, Expr>,
    /// Pointers to records that `firstprivate` names.
    pub private_records: Vars,
    /// Pointers to scalars that the body also reaches as globals or as members.
    pub second_names: Vars,
}

impl Inputs {
    /// A variable of the launcher that holds `value`.
    pub fn bind(&mut self, cx: &mut Context, value: Expr, span: Span) -> Expr {
        let origin = self.origin_of(&value);
        if let Some((known, _)) = self.origins.iter().find(|(_, known)| **known == origin) {
            return cx.read(*known);
        }
        let name = cx.words(&origin);
        let bound = edit::bind(cx.function, &mut self.host, &name, value, span);
        self.origins.insert(edit::var_of(&bound), origin);
        bound
    }

    pub fn origin_of(&self, expr: &Expr) -> Expr {
        edit::substituted(expr, |var| self.origins.get(&var).cloned())
    }

    pub fn hints(&self) -> Vars {
        self.mirrors.keys().copied().collect()
    }
}

fn is_named_by_item(compute: &Compute, var: VarId) -> bool {
    compute
        .items
        .iter()
        .any(|item| matches!(&item.base.kind, ExprKind::AddressOf(place) if place.as_var() == Some(var)))
}

fn is_in_clause(cx: &Context, compute: &Compute, var: VarId) -> bool {
    is_named_by_item(compute, var)
        || cx.capture(var).is_some_and(|it| it.is_declared) && !cx.function.vars[var].ty.is_pointer()
}

/// The captured scalars and records that no `firstprivate` clause names.
fn shareable(cx: &Context, compute: &Compute) -> Vars {
    let mut vars = usage::mentioned(&compute.body);
    compute.reductions.iter().for_each(|reduction| vars.extend(reduction.place.root_var()));
    let reduced = reduced_by_construct(compute);
    vars.retain(|var| {
        cx.capture(*var).is_some_and(|it| it.passing == Passing::Address)
            && (!compute.firstprivate.contains(var) || reduced.contains(var))
    });
    vars
}

/// The variables whose reductions give the host a result.
fn reduced_by_construct(compute: &Compute) -> Vars {
    fn add_outermost(block: &[Stmt], is_combined: bool, vars: &mut Vars) {
        for stmt in block {
            let directive = edit::directive_of(stmt);
            let is_parallel = directive.is_some_and(|it| it.order != LoopOrder::Seq);
            let spans_gangs =
                is_parallel && directive.is_some_and(|it| it.levels.first().is_none_or(|it| *it == Level::Gang));
            if spans_gangs || is_combined {
                vars.extend(directive.iter().flat_map(|it| &it.reductions).filter_map(|it| it.place.root_var()));
            }
            if !is_parallel {
                stmt.blocks().for_each(|inner| add_outermost(inner, false, vars));
            }
        }
    }
    let mut vars: Vars = compute.reductions.iter().filter_map(|reduction| reduction.place.root_var()).collect();
    let loops = compute.body.iter().filter(|stmt| edit::as_loop(stmt).is_some()).count();
    add_outermost(&compute.body, loops == 1 || compute.kind == ComputeKind::Serial, &mut vars);
    vars
}

/// The captured variables whose values on the device the program sees afterwards.
pub fn shared_captures(cx: &Context, compute: &Compute) -> Vars {
    let reduced = reduced_by_construct(compute);
    let (mut atomic, mut assigned, mut counters) = (Vars::new(), Vars::new(), Vars::new());
    walk_stmts(&compute.body, &mut |stmt| match &stmt.kind {
        StmtKind::Loop(counted) => counters.extend([counted.var]),
        StmtKind::Atomic { place, old, .. } => {
            atomic.extend(place.root_var());
            assigned.insert(*old);
        }
        _ => assigned.extend(stmt.assigned_var()),
    });
    let counters = &counters - &telling_counters(cx, &compute.body);
    let exposed = &liveness::exposed(&compute.body) | &usage::addressed(&compute.body);
    let mut vars = shareable(cx, compute);
    vars.retain(|var| {
        let ty = &cx.function.vars[*var].ty;
        let is_counter = counters.contains(var) && !assigned.contains(var);
        let is_temporary = cx.capture(*var).is_some_and(|it| it.is_dead_after) && !exposed.contains(var);
        let is_copied = compute.kind == ComputeKind::Kernels && !ty.is_pointer() && !is_counter;
        is_in_clause(cx, compute, *var)
            || reduced.contains(var)
            || atomic.contains(var)
            || (is_copied || matches!(ty, Type::Record(_))) && !is_temporary
    });
    vars
}

/// The counters that `kernels` gives back: those that tell where a loop stopped, and an outermost one that the host is
/// seen to read. Each costs a kernel and a transfer, so the others are private.
fn telling_counters(cx: &Context, body: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk_stmts(body, &mut |stmt| {
        let Some(counted) = edit::as_loop(stmt) else { return };
        let is_outermost = body.iter().any(|outer| std::ptr::eq(outer, stmt));
        let is_read = is_outermost && cx.capture(counted.var).is_some_and(|it| it.is_read_after);
        vars.extend((is_read || usage::early_exit(&counted.body).is_some()).then_some(counted.var));
    });
    vars
}

/// Warns of a copied scalar that the construct only assigns, and that the host then reads.
pub fn warn_of_lost_assignments(cx: &mut Context, compute: &Compute, shared: &Vars) {
    let mut lost = &(&usage::assigned(&compute.body) - shared) - &usage::read(&compute.body);
    lost.retain(|var| cx.capture(*var).is_some_and(|it| it.is_read_after));
    walk_stmts(&compute.body, &mut |stmt| {
        if let StmtKind::Assign { place, .. } = &stmt.kind
            && let Some(var) = place.as_var().filter(|var| lost.remove(var))
        {
            let name = cx.name(var).to_owned();
            cx.diagnostics.emit(LostAssignment { name: &name, span: stmt.span });
        }
    });
}

pub fn check_default_none(cx: &mut Context, compute: &Compute, span: Span) {
    let mut named = reduced_by_construct(compute);
    named.extend(&compute.firstprivate);
    compute.items.iter().for_each(|item| usage::add_vars(&item.base, &mut named));
    walk_stmts(&compute.body, &mut |stmt| named.extend(edit::as_loop(stmt).map(|counted| counted.var)));
    for var in &usage::mentioned(&compute.body) - &named {
        if cx.capture(var).is_some_and(|it| it.passing != Passing::Value && !it.is_declared) && !cx.name(var).is_empty()
        {
            let name = cx.name(var).to_owned();
            cx.diagnostics.emit(NoDataClause { name: &name, span });
        }
    }
}

/// Moves to memory the scalars that the body also reaches by another name, before anything takes their values for known.
pub fn bind_second_names(cx: &mut Context, compute: &mut Compute, span: Span) -> Inputs {
    let (mut inputs, assigned) = (Inputs::default(), usage::assigned(&compute.body));
    let (footprint, mut vars) = (Footprint::of(&compute.body), shareable(cx, compute));
    let mut globals = Vec::new();
    walk_exprs(&compute.body, &mut |node| {
        if let ExprKind::Global(id) = node.kind
            && let Global { name, storage: GlobalStorage::Symbol(symbol), .. } = &cx.globals[id]
        {
            globals.extend([name, symbol]);
        }
    });
    vars.retain(|var| {
        let (capture, ty) = (cx.capture(*var).expect("it is shareable"), &cx.function.vars[*var].ty);
        let is_changed_member = |place: &Expr, writes: bool| {
            matches!(place.kind, ExprKind::Field(..)) && place.ty == *ty && (writes || assigned.contains(var))
        };
        let meets_member = || {
            let mut meets = footprint.references.iter().any(|it| is_changed_member(it.place, it.writes()));
            walk_exprs(&compute.body, &mut |node| {
                meets |= node
                    .root_var()
                    .is_some_and(|record| record != *var && is_changed_member(node, assigned.contains(&record)))
            });
            meets
        };
        (is_in_clause(cx, compute, *var) || compute.kind == ComputeKind::Kernels && !ty.is_pointer())
            && (capture.global.as_ref().is_some_and(|it| globals.contains(&it)) || capture.is_alias && meets_member())
    });
    // A parallel loop's counter is private, and any other's must be where the routine looks.
    walk_stmts(&compute.body, &mut |stmt| {
        let parallel =
            edit::as_loop(stmt).filter(|it| it.directive().is_some_and(|it| it.order == LoopOrder::Independent));
        parallel.into_iter().for_each(|counted| _ = vars.remove(&counted.var));
    });
    store_counters(cx, &mut compute.body, &vars);
    for var in vars {
        let cell = move_to_memory(cx, compute, &mut inputs, var, span);
        inputs.second_names.insert(cell);
    }
    inputs
}

/// Gives each loop over one of `vars` a counter of its own, and keeps the variable in step with that.
fn store_counters(cx: &mut Context, body: &mut Block, vars: &Vars) {
    edit::expand(body, &mut |mut stmt| {
        let span = stmt.span;
        let Some(counted) = edit::as_loop_mut(&mut stmt).filter(|it| vars.contains(&it.var)) else { return vec![stmt] };
        let (shared, own) = (cx.read(counted.var), edit::twin(cx.function, counted.var));
        let start = Stmt::assign(shared.clone(), counted.start.clone(), span);
        let next = Stmt::assign(shared.clone(), cx.read(own) + counted.step.clone().cast(shared.ty.clone()), span);
        counted.var = own;
        counted.body.insert(0, Stmt::assign(shared, cx.read(own), span));
        before_each_continue(&mut counted.body, &next);
        counted.body.push(next);
        vec![start, stmt]
    });
}

fn before_each_continue(block: &mut Block, inserted: &Stmt) {
    for mut stmt in std::mem::take(block) {
        match stmt.kind {
            StmtKind::Continue => block.push(inserted.clone()),
            StmtKind::Loop(_) | StmtKind::While { .. } => {}
            _ => stmt.blocks_mut().for_each(|inner| before_each_continue(inner, inserted)),
        }
        block.push(stmt);
    }
}

/// Returns the variable that holds its address.
fn move_to_memory(cx: &mut Context, compute: &mut Compute, inputs: &mut Inputs, var: VarId, span: Span) -> VarId {
    let address = inputs.bind(cx, cx.read(var).address(), span);
    let cell = address.clone().deref(span);
    localize::move_to_memory(cx.function, &mut compute.body, var, &cell);
    for Reduction { place, .. } in &mut compute.reductions {
        *place = edit::substituted(place, |found| (found == var).then(|| cell.clone()));
    }
    edit::var_of(&address)
}

/// Moves to memory what must be there, and gives the body its own copy of any other variable that it assigns.
pub fn bind_captures(cx: &mut Context, compute: &mut Compute, inputs: &mut Inputs, shared: &Vars, span: Span) {
    let (assigned, addressed) = (usage::assigned(&compute.body), usage::addressed(&compute.body));
    let shaping = &index_vars(&compute.body) | &deciding_vars(&compute.body);
    let mut free = usage::free(&compute.body);
    compute.reductions.iter().for_each(|reduction| free.extend(reduction.place.root_var()));
    for var in free {
        let value = cx.read(var);
        let is_reduced = compute.reductions.iter().any(|reduction| reduction.place.root_var() == Some(var));
        let is_record = matches!(value.ty, Type::Record(_));
        let is_changed = assigned.contains(&var) || addressed.contains(&var) || is_reduced;
        let is_named = is_in_clause(cx, compute, var);
        // The host cannot read a scalar that lies in the device's memory.
        let is_on_device = compute
            .items
            .iter()
            .any(|item| item.action == Action::DevicePointer && item.base == value.clone().address());
        if !shared.contains(&var) {
            if is_record && cx.capture(var).is_some() && liveness::exposed(&compute.body).contains(&var) {
                let pointer = inputs.bind(cx, value.clone().address(), span);
                inputs.private_records.insert(edit::var_of(&pointer));
                let (root, original) = (edit::var_of(&pointer), pointer.deref(span));
                let mut sharing = compute.body.clone();
                edit::replace(&mut sharing, &value, &original);
                match assigned.contains(&var) || Footprint::of(&sharing).may_write(root) {
                    true => _ = localize::make_local(cx.function, &mut compute.body, var, Some(original), span),
                    false => compute.body = sharing,
                }
            }
        } else if is_record || addressed.contains(&var) || is_on_device || value.ty.is_pointer() {
            move_to_memory(cx, compute, inputs, var, span);
        } else if is_changed {
            inputs.shared.insert(var);
        } else if is_named || !shaping.contains(&var) {
            inputs.mirrors.insert(var, value.address());
        }
    }
}

/// Called once reductions have been found: these give the host their results too.
pub fn share_reduced(cx: &Context, compute: &Compute, inputs: &mut Inputs) {
    inputs.shared.extend(&reduced_by_construct(compute) & &shareable(cx, compute));
}

/// The body may not assign the host's variables.
pub fn copy_firstprivate(cx: &mut Context, compute: &mut Compute, inputs: &Inputs, span: Span) {
    let exposed = liveness::exposed(&compute.body);
    for var in &usage::assigned_outer(&compute.body) - &inputs.shared {
        let value = exposed.contains(&var).then(|| cx.read(var));
        localize::make_local(cx.function, &mut compute.body, var, value, span);
    }
}

/// The integers in loop bounds and subscripts.
fn index_vars(block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    walk_stmts(block, &mut |stmt| {
        if let Some(Loop { start, limit, step, .. }) = edit::as_loop(stmt) {
            [start, limit, step].into_iter().for_each(|bound| usage::add_vars(bound, &mut vars));
        }
    });
    walk_exprs(block, &mut |node| {
        if let ExprKind::Access(access) = &node.kind {
            usage::add_vars(&access.offset(), &mut vars);
        }
    });
    vars
}

/// The variables in the conditions around whole loops. The host must know them to give each loop a kernel.
fn deciding_vars(block: &[Stmt]) -> Vars {
    let mut vars = Vars::new();
    for stmt in block {
        let is_shared = edit::directive_of(stmt).is_some_and(|it| it.order == LoopOrder::Independent);
        if !is_shared && stmt.blocks().any(|inner| any_stmt(inner, |it| edit::as_loop(it).is_some())) {
            stmt.for_each_expr(&mut |expr| usage::add_vars(expr, &mut vars));
            if edit::directive_of(stmt).is_none_or(|it| it.order == LoopOrder::Seq) {
                stmt.blocks().for_each(|inner| vars.append(&mut deciding_vars(inner)));
            }
        }
    }
    vars
}

/// Once kernels are outlined, only the launcher uses its captures. It reaches those that are variables by address.
pub fn take_addresses(function: &mut Function, body: &mut Block) {
    let FunctionKind::Launcher { captures, .. } = &mut function.kind else { return };
    let mut captures = std::mem::take(captures);
    for capture in captures.iter_mut().filter(|capture| capture.passing == Passing::Address) {
        let Var { name, ty, span } = function.vars[capture.var].clone();
        let pointer = function.add_var(name, ty.pointer_to(), span);
        let cell = function.read(pointer).deref(span);
        edit::expand(body, &mut |stmt| store_device_base(function, stmt, capture.var));
        edit::replace(body, &function.read(capture.var), &cell);
        (capture.var, capture.passing) = (pointer, Passing::Array(None));
    }
    if let FunctionKind::Launcher { captures: kept, .. } = &mut function.kind {
        captures.iter_mut().filter(|it| it.passing != Passing::Value).for_each(|it| it.passing = Passing::Array(None));
        *kept = captures;
    }
}

/// `host_data` leaves a device address in a captured variable.
fn store_device_base(function: &mut Function, mut stmt: Stmt, var: VarId) -> Block {
    let span = stmt.span;
    let StmtKind::Data(data) = &mut stmt.kind else { return vec![stmt] };
    let Some(item) = data.items.iter_mut().find(|item| item.device_base == Some(var)) else { return vec![stmt] };
    let found = edit::twin(function, var);
    item.device_base = Some(found);
    vec![Stmt::declare(found, None, span), stmt, Stmt::assign(function.read(var), function.read(found), span)]
}
