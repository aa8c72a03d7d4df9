//! Cuts a construct into kernels, so that each parallel loop sees all that the code before it did.
//!
//! The result is host code in which each `Scope` stands for one kernel.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::memory::{self, Footprint, Reference};
use crate::usage::{self, Vars};
use crate::{edit, exits, gang_copies, nests, roots, rows};

/// A loop with fewer iterations cannot fill a device by itself.
const FEW_ITERATIONS: i64 = 32;

pub fn has_parallel_loop(block: &[Stmt]) -> bool {
    any_stmt(block, |stmt| edit::directive_of(stmt).is_some())
}

/// Whether the program cannot tell the gangs of a `parallel` construct from one gang that is very wide.
pub fn can_split(compute: &Compute) -> bool {
    let mut gang_state = false;
    let arrays = outer_arrays(&compute.body);
    for_outer_loops(&compute.body, &mut |stmt, counted| {
        let Some(directive) = counted.directive().filter(|directive| !directive.is_implied) else { return };
        let reduced: Vars = directive.reductions.iter().filter_map(|it| it.place.root_var()).collect();
        gang_state |= !usage::assigned_outer(&counted.body).is_subset(&reduced);
        gang_state |= !usage::mentioned(std::slice::from_ref(stmt)).is_disjoint(&arrays);
    });
    match compute.kind {
        ComputeKind::Kernels => true,
        ComputeKind::Serial => false,
        ComputeKind::Parallel => compute.sizes.gangs.is_empty() && compute.reductions.is_empty() && !gang_state,
    }
}

/// Visits the parallel loops that no other holds.
pub fn for_outer_loops<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt, &'a Loop)) {
    for stmt in block {
        match edit::as_loop(stmt).filter(|counted| counted.directive().is_some()) {
            Some(counted) => visit(stmt, counted),
            None => stmt.blocks().for_each(|inner| for_outer_loops(inner, visit)),
        }
    }
}

/// The arrays that are declared outside all parallel loops.
pub fn outer_arrays(block: &[Stmt]) -> Vars {
    let mut arrays = Vars::new();
    for stmt in block.iter().filter(|stmt| edit::directive_of(stmt).is_none()) {
        if let StmtKind::Allocate { var, .. } = stmt.kind {
            arrays.insert(var);
        }
        stmt.blocks().for_each(|inner| arrays.append(&mut outer_arrays(inner)));
    }
    arrays
}

/// Returns the addresses of the scalars that pass from one kernel to another. The host does not know `on_device`.
/// `versions`, the variables that choose between versions of some code, gets those that stand in for them.
pub fn split(
    function: &mut Function,
    body: &mut Block,
    kind: ComputeKind,
    on_device: &Vars,
    unaliased: &Vars,
    versions: &mut Vars,
    span: Span,
) -> BTreeMap<VarId, Expr> {
    let mut fetched = Vars::new();
    if kind == ComputeKind::Kernels {
        expose_inner_loops(function, body);
        fetched = exits::copy_conditions(function, body);
    }
    name_conditions(function, body, versions);
    name_overwritten_bounds(function, body);
    let apart = &(&(unaliased | &usage::arrays(body)) - &Footprint::of(body).escaping);
    let mut splitter = Splitter { kind, apart, on_device: on_device.clone(), fetched: &fetched, span };
    *body = loop {
        let cut = splitter.block(body.clone());
        let known = splitter.on_device.len();
        for_kernels(&cut, &mut |kernel| splitter.on_device.append(&mut usage::varying(kernel)));
        if splitter.on_device.len() == known {
            break cut;
        }
    };
    if kind == ComputeKind::Parallel {
        gang_copies::give_own_copies(function, body);
    }
    let cells = store_crossing(function, body, span);
    exits::fetch_conditions(body, &fetched, &cells);
    lift_scratch(body);
    cells
}

/// Gives a variable to the condition of each `if` around parallel loops, so that it is evaluated once.
fn name_conditions(function: &mut Function, block: &mut Block, versions: &mut Vars) {
    for mut stmt in std::mem::take(block) {
        if edit::directive_of(&stmt).is_none() && has_parallel_loop(std::slice::from_ref(&stmt)) {
            stmt.blocks_mut().for_each(|inner| name_conditions(function, inner, versions));
            if !exits::is_exit(&stmt)
                && let StmtKind::If { condition, .. } = &mut stmt.kind
            {
                let is_version = usage::mentions_any(condition, versions);
                *condition = edit::bind(function, block, "", condition.clone(), stmt.span);
                versions.extend(condition.as_var().filter(|_| is_version));
            }
        }
        block.push(stmt);
    }
}

/// Gives a variable to each bound that its own parallel loop may overwrite, which a late gang would read too late.
fn name_overwritten_bounds(function: &mut Function, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        let span = stmt.span;
        if edit::directive_of(&stmt).is_none() {
            stmt.blocks_mut().for_each(|inner| name_overwritten_bounds(function, inner));
        } else if overwrites_its_bounds(&stmt) {
            let counted = edit::as_loop_mut(&mut stmt).expect("it has a directive");
            for bound in [&mut counted.start, &mut counted.limit, &mut counted.step] {
                *bound = edit::hold(function, block, bound.clone(), span);
            }
        }
        block.push(stmt);
    }
}

fn overwrites_its_bounds(stmt: &Stmt) -> bool {
    let (bounds, whole) = (Footprint::of_head(stmt), Footprint::of(std::slice::from_ref(stmt)));
    let mut writes = whole.references.iter().filter(|it| it.writes());
    writes.any(|write| bounds.references.iter().any(|read| read.path.may_meet(&write.path)))
}

/// Makes each kernel of `cut` end at once if `condition` holds.
fn skip_if(condition: &Expr, cut: &mut Block) {
    walk_stmts_mut(cut, &mut |stmt| {
        if let StmtKind::Scope(kernel) = &mut stmt.kind {
            kernel.insert(
                0,
                Stmt::when(condition.clone(), vec![edit::stmt(StmtKind::Return(None), stmt.span)], stmt.span),
            );
        }
    });
}

/// Whether the statement ends its kernel when one of `conditions` holds.
pub fn skips_if_any(stmt: &Stmt, conditions: &Vars) -> bool {
    matches!(&stmt.kind, StmtKind::If { condition, then, .. } if condition.as_var().is_some_and(|var| conditions.contains(&var))
        && then.first().is_some_and(|first| first.kind == StmtKind::Return(None)))
}

pub fn for_kernels<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Block)) {
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Scope(kernel) = &stmt.kind {
            visit(kernel);
        }
    });
}

fn for_host_statements(cut: &[Stmt], visit: &mut impl FnMut(&Stmt)) {
    for stmt in cut.iter().filter(|stmt| !matches!(stmt.kind, StmtKind::Scope(_))) {
        visit(stmt);
        stmt.blocks().for_each(|inner| for_host_statements(inner, visit));
    }
}

struct Splitter<'a> {
    kind: ComputeKind,
    on_device: Vars,
    /// Copies of the conditions of exits, which the host can get from the device.
    fetched: &'a Vars,
    /// The arrays that overlap nothing.
    apart: &'a Vars,
    span: Span,
}

impl Splitter<'_> {
    fn is_host_exit(&self, stmt: &Stmt) -> bool {
        let is_fetched = |condition: &Expr| condition.as_var().is_some_and(|var| self.fetched.contains(&var));
        matches!(&stmt.kind, StmtKind::If { condition, .. } if is_fetched(condition)) && self.is_on_host(stmt)
    }

    fn is_on_host(&self, stmt: &Stmt) -> bool {
        let mut is_known =
            stmt.assigned_var().is_none_or(|var| !self.on_device.contains(&var) || edit::as_loop(stmt).is_some());
        stmt.for_each_expr(&mut |expr| {
            let is_device_only = expr.any(|node| matches!(node.kind, ExprKind::OnDevice(_) | ExprKind::Global(_)));
            is_known &= memory::is_fixed(expr, &self.on_device) && !is_device_only;
        });
        is_known
    }

    fn can_cut(&self, block: &[Stmt]) -> bool {
        let has_unknown_array =
            block.iter().any(|it| matches!(it.kind, StmtKind::Allocate { .. }) && !self.is_on_host(it));
        let outer_labels = block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
        let stray_jumps =
            block.iter().any(|stmt| usage::jumps_out(std::slice::from_ref(stmt)) && !self.is_host_exit(stmt));
        !has_unknown_array && !outer_labels && !stray_jumps
    }

    /// A sequential loop around the gang loops of a `parallel` construct costs less inside one kernel.
    fn prefers_one_kernel(&self, stmt: &Stmt) -> bool {
        fn is_all_in_gang_loops(stmt: &Stmt) -> bool {
            match edit::directive_of(stmt) {
                Some(directive) => !directive.is_implied && directive.reductions.is_empty(),
                None if stmt.blocks().next().is_some() => stmt.blocks().flatten().all(is_all_in_gang_loops),
                None => !memory::has_effects(std::slice::from_ref(stmt)),
            }
        }
        let is_repeated = !matches!(stmt.kind, StmtKind::If { .. });
        let keeps_nothing = usage::assigned_outer(std::slice::from_ref(stmt)).is_empty();
        self.kind == ComputeKind::Parallel && is_repeated && keeps_nothing && is_all_in_gang_loops(stmt)
    }

    fn block(&self, block: Block) -> Block {
        let (mut cut, mut pending) = (Block::new(), Block::new());
        if !self.can_cut(&block) || !has_parallel_loop(&block) {
            self.flush(&mut { block }, &mut cut);
            return cut;
        }
        for (at, stmt) in block.iter().enumerate() {
            let mut stmt = stmt.clone();
            let is_nest =
                has_parallel_loop(std::slice::from_ref(&stmt)) && !rows::is_inspection(std::slice::from_ref(&stmt));
            match &mut stmt.kind {
                StmtKind::Declare { var, .. } if self.fetched.contains(var) && !self.on_device.contains(var) => {
                    self.flush(&mut pending, &mut cut);
                    cut.push(stmt);
                    continue;
                }
                StmtKind::If { then, .. } if self.is_host_exit(&block[at]) => {
                    let jump = then.pop();
                    *then = self.block(std::mem::take(then)).into_iter().chain(jump).collect();
                    cut.push(stmt);
                    continue;
                }
                StmtKind::Allocate { space, .. } => {
                    *space = Space::Scratch;
                    cut.push(stmt);
                    continue;
                }
                StmtKind::Declare { var, .. } if !self.on_device.contains(var) && self.is_on_host(&block[at]) => {
                    cut.push(stmt);
                    continue;
                }
                StmtKind::Assign { place, .. } if place.as_var().is_some() && self.is_on_host(&block[at]) => {}
                _ if !is_nest => {
                    pending.push(stmt);
                    continue;
                }
                _ => {}
            }
            if is_nest && let Some(mut kernels) = self.branch_on_device(&stmt, &mut pending) {
                self.flush(&mut pending, &mut cut);
                cut.append(&mut kernels);
                continue;
            }
            let is_control = edit::directive_of(&stmt).is_none()
                && self.is_on_host(&stmt)
                && !self.prefers_one_kernel(&stmt)
                && stmt.blocks().all(|inner| self.can_cut(inner));
            if is_control || !is_nest || !self.can_repeat(&pending, &stmt, &block[at + 1..]) {
                self.flush(&mut pending, &mut cut);
            }
            if is_control || !is_nest {
                stmt.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner)));
                cut.push(stmt);
            } else {
                pending.push(stmt);
                self.flush(&mut pending, &mut cut);
            }
        }
        self.flush(&mut pending, &mut cut);
        cut
    }

    /// The host launches the kernels of both branches of an `if` that it cannot decide, and those of one do nothing.
    /// After an inspection, which is in `pending`, that kernel itself runs a second branch that has no parallel loop.
    fn branch_on_device(&self, stmt: &Stmt, pending: &mut Block) -> Option<Block> {
        let StmtKind::If { condition, then, otherwise } = &stmt.kind else { return None };
        if self.is_on_host(stmt) || !self.can_cut(then) || !self.can_cut(otherwise) {
            return None;
        }
        let on_device = &self.on_device | &usage::assigned_outer(std::slice::from_ref(stmt));
        let inside = Self { on_device, ..*self };
        let (at_once, otherwise) = match rows::is_inspection(pending) && !has_parallel_loop(otherwise) {
            true => (otherwise.clone(), Block::new()),
            false => (Block::new(), otherwise.clone()),
        };
        let (mut then, mut otherwise) = (inside.block(then.clone()), inside.block(otherwise));
        let mut needs_condition = false;
        for_host_statements(&[&then[..], &otherwise].concat(), &mut |stmt| {
            needs_condition |= matches!(stmt.kind, StmtKind::While { .. } | StmtKind::Break | StmtKind::Continue);
            stmt.for_each_expr(&mut |expr| needs_condition |= !roots::is_safe_to_evaluate(expr));
        });
        skip_if(&!condition.clone(), &mut then);
        skip_if(condition, &mut otherwise);
        if !needs_condition && !at_once.is_empty() {
            pending.push(Stmt::when(!condition.clone(), at_once, stmt.span));
        }
        (!needs_condition).then(|| [then, otherwise].concat())
    }

    fn flush(&self, pending: &mut Block, cut: &mut Block) {
        if !pending.is_empty() {
            cut.push(edit::stmt(StmtKind::Scope(std::mem::take(pending)), self.span));
        }
    }

    /// Whether every gang of `nest` can run `prefix` for itself.
    fn can_repeat(&self, prefix: &[Stmt], nest: &Stmt, later: &[Stmt]) -> bool {
        let nest = std::slice::from_ref(nest);
        let footprint = Footprint::of(nest);
        let is_apart = |it: &Reference| it.root_var().is_some_and(|root| self.apart.contains(&root));
        // In `parallel`, each gang runs the prefix anyway.
        let writes_unknown =
            self.kind == ComputeKind::Kernels && footprint.references.iter().any(|it| it.writes() && !is_apart(it));
        let is_overwritten = |read: &Reference| {
            read.root_var().is_none_or(|root| footprint.may_write(root)) || writes_unknown && !is_apart(read)
        };
        !memory::has_effects(prefix)
            && usage::assigned_outer(prefix).is_empty()
            && usage::mentioned(prefix).is_disjoint(&usage::assigned_outer(nest))
            && usage::declared(prefix).is_disjoint(&(&usage::mentioned(later) | &usage::assigned_outer(nest)))
            && !Footprint::of(prefix).references.iter().any(is_overwritten)
    }
}

fn store_crossing(function: &mut Function, body: &mut Block, span: Span) -> BTreeMap<VarId, Expr> {
    let (mut declared, mut free) = (Vars::new(), Vars::new());
    for_kernels(body, &mut |kernel| {
        declared.append(&mut usage::declared(kernel));
        free.append(&mut usage::free(kernel));
    });
    for_host_statements(body, &mut |stmt| usage::add_own_reads(stmt, &mut free));
    let mut cells = BTreeMap::new();
    for var in &declared & &free {
        edit::expand(body, &mut |stmt| match stmt.kind {
            StmtKind::Declare { var: found, value } if found == var => {
                value.map(|value| Stmt::assign(function.read(var), value, stmt.span)).into_iter().collect()
            }
            _ => vec![stmt],
        });
        let Var { name, ty, .. } = function.vars[var].clone();
        let cell = function.add_var(name, ty.pointer_to(), span);
        body.insert(0, edit::stmt(StmtKind::Allocate { var: cell, count: Expr::i64(1), space: Space::Scratch }, span));
        cells.insert(var, function.read(cell));
    }
    edit::expand(body, &mut |stmt| if stmt.kind == StmtKind::Scope(Block::new()) { Block::new() } else { vec![stmt] });
    cells
}

/// Taking scratch memory locks the device, so a loop of the host should take it once.
pub fn lift_scratch(block: &mut Block) {
    edit::expand(block, &mut |mut stmt| {
        let varying = usage::varying(std::slice::from_ref(&stmt));
        let mut lifted = Block::new();
        if let StmtKind::While { body, .. } = &mut stmt.kind {
            lifted = take_scratch(body, &varying);
        } else if let Some(counted) = edit::as_loop_mut(&mut stmt) {
            lifted = take_scratch(&mut counted.body, &varying);
        }
        lifted.push(stmt);
        lifted
    });
}

fn take_scratch(body: &mut Block, varying: &Vars) -> Block {
    let is_steady = |stmt: &mut Stmt| matches!(&stmt.kind, StmtKind::Allocate { count, space: Space::Scratch, .. } if memory::is_fixed(count, varying));
    body.extract_if(.., is_steady).collect()
}

/// An outer loop that Gangway found parallel must not hide the parallelism of those inside it. It is distributed
/// over them, or if it is short, left to the host.
fn expose_inner_loops(function: &mut Function, block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        let span = stmt.span;
        if let Some(counted) = edit::as_loop_mut(&mut stmt).filter(|counted| is_free_choice(counted)) {
            if is_distributable(counted) {
                let mut parts: Block = (std::mem::take(&mut counted.body).into_iter())
                    .flat_map(|inner| {
                        edit::fresh_copy(function, &[Loop { body: vec![inner], ..counted.clone() }.at(span)])
                    })
                    .collect();
                expose_inner_loops(function, &mut parts);
                block.append(&mut parts);
                continue;
            }
            let band = nests::rectangle(counted);
            let is_short = |counted: &Loop| counted.trips().as_int().is_some_and(|trips| trips < FEW_ITERATIONS);
            let is_long = |stmt: &Stmt| edit::as_loop(stmt).is_some_and(|it| it.directive().is_some() && !is_short(it));
            if band.len() == 1 && is_short(counted) && any_stmt(&counted.body, is_long) {
                counted.mode = LoopMode::Plain;
            }
        }
        if edit::directive_of(&stmt).is_none() {
            stmt.blocks_mut().for_each(|inner| expose_inner_loops(function, inner));
        }
        block.push(stmt);
    }
}

fn is_free_choice(counted: &Loop) -> bool {
    let has_levels = |stmt: &Stmt| edit::directive_of(stmt).is_some_and(|it| !it.levels.is_empty());
    counted.directive().is_some_and(|it| it.levels.is_empty() && it.depth == 1 && it.reductions.is_empty())
        && !any_stmt(&counted.body, has_levels)
}

fn is_distributable(counted: &Loop) -> bool {
    let makes_rectangle =
        |inner: &Stmt| nests::rectangle(&Loop { body: vec![inner.clone()], ..counted.clone() }).len() > 1;
    counted.body.len() > 1 && !memory::loads(&counted.trips()) && counted.body.iter().all(makes_rectangle)
}
