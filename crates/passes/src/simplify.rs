//! Makes subscripts and pointers visible to the analyses: it substitutes known values, and drops what is unused.

use std::collections::{BTreeMap, BTreeSet};

use gangway_ir::*;

use crate::edit;
use crate::liveness;
use crate::memory;
use crate::usage::{self, Vars};

/// In nodes. Larger values stay in their variables, or a chain of assignments could double the code at each link.
const LARGEST_SUBSTITUTE: usize = 40;
/// A round uncovers one more level of pointers to variables. What is left after the last is slower, but right.
const MOST_ROUNDS: usize = 8;

/// `kept` are the variables whose values matter after the block.
pub fn simplify(block: &mut Block, kept: &Vars) {
    for _ in 0..MOST_ROUNDS {
        let addressed = usage::addressed(block);
        straighten(block);
        let mut known = Known { values: BTreeMap::new(), addressed: &addressed };
        known.block(block, &usage::assigned(block));
        straighten(block);
        drop_unused(block, kept);
        if usage::addressed(block) == addressed {
            break;
        }
    }
}

/// Variables are unique, so a scope can join the block around it.
fn straighten(block: &mut Block) {
    edit::expand(block, &mut |stmt| match stmt.kind {
        StmtKind::Scope(body) => body,
        StmtKind::If { condition, then, otherwise }
            if usage::labels(&then).is_empty() && usage::labels(&otherwise).is_empty() =>
        {
            edit::branch(condition, then, otherwise, stmt.span)
        }
        _ => vec![stmt],
    });
    remove_jumps(block, None);
    let targets = usage::jump_targets(block);
    edit::expand(block, &mut |stmt| match stmt.kind {
        StmtKind::Label(label) if !targets.contains(&label) => Block::new(),
        _ => vec![stmt],
    });
    join_declarations(block);
}

/// Drops jumps to the label `next` that follows the block, making an `else` of what they skip.
fn remove_jumps(block: &mut Block, next: Option<Label>) {
    let mut at = 0;
    while at < block.len() {
        let label_at = (at + 1..block.len()).find(|later| matches!(block[*later].kind, StmtKind::Label(_)));
        let end = label_at.unwrap_or(block.len());
        let following = match label_at.map(|label_at| &block[label_at].kind) {
            Some(StmtKind::Label(label)) => Some(*label),
            _ => next,
        };
        let ends_in_jump =
            |inner: &Block| inner.last().map(|last| &last.kind) == following.map(StmtKind::Goto).as_ref();
        if let StmtKind::If { then, otherwise, .. } = &block[at].kind
            && following.is_some()
            && ends_in_jump(then)
            && otherwise.is_empty()
            && usage::declared(&block[at + 1..end]).is_disjoint(&usage::mentioned(&block[end..]))
        {
            let skipped: Block = block.drain(at + 1..end).collect();
            block[at].blocks_mut().last().expect("an `if` has two blocks").extend(skipped);
            continue_into(&mut block[at], following);
        } else {
            let after = following.filter(|_| at + 1 == end);
            if after.is_some_and(|label| block[at].kind == StmtKind::Goto(label)) {
                block.remove(at);
                at = at.saturating_sub(1);
                continue;
            }
            continue_into(&mut block[at], after);
        }
        at += 1;
    }
}

fn continue_into(stmt: &mut Stmt, next: Option<Label>) {
    let next = next.filter(|_| matches!(stmt.kind, StmtKind::If { .. }));
    stmt.blocks_mut().for_each(|inner| remove_jumps(inner, next));
}

/// Moves a declaration with no value to the assignment that first mentions the variable.
fn join_declarations(block: &mut Block) {
    let mut waiting: BTreeMap<VarId, usize> = BTreeMap::new();
    let mut moved = BTreeSet::new();
    for (at, stmt) in block.iter_mut().enumerate() {
        stmt.blocks_mut().for_each(join_declarations);
        if let StmtKind::Declare { var, value: None } = stmt.kind {
            waiting.insert(var, at);
        } else if !waiting.is_empty() {
            if let StmtKind::Assign { place, value } = &stmt.kind
                && let Some(var) = place.as_var().filter(|var| !value.mentions(*var))
                && let Some(declared_at) = waiting.remove(&var)
            {
                moved.insert(declared_at);
                stmt.kind = StmtKind::Declare { var, value: Some(value.clone()) };
            }
            let stmt = std::slice::from_ref(stmt);
            let (mentioned, has_labels) = (usage::mentioned(stmt), !usage::labels(stmt).is_empty());
            waiting.retain(|var, _| !has_labels && !mentioned.contains(var));
        }
    }
    let mut at = 0..;
    block.retain(|_| at.next().is_some_and(|at| !moved.contains(&at)));
}

/// The values that variables have at one point.
#[derive(Clone)]
struct Known<'a> {
    values: BTreeMap<VarId, Expr>,
    addressed: &'a Vars,
}

impl Known<'_> {
    /// `before_labels` is what a jump to a label of the block may have assigned.
    fn block(&mut self, block: &mut Block, before_labels: &Vars) {
        for stmt in block {
            self.stmt(stmt, before_labels);
        }
    }

    fn stmt(&mut self, stmt: &mut Stmt, before_labels: &Vars) {
        if matches!(stmt.kind, StmtKind::While { .. } | StmtKind::Atomic { .. }) {
            self.forget(&usage::assigned(std::slice::from_ref(stmt)));
        }
        match &mut stmt.kind {
            StmtKind::Assign { place, value } => {
                self.substitute(value);
                self.substitute_in_place(place);
            }
            StmtKind::Loop(counted) => self.loop_head(counted),
            _ => stmt.for_each_expr_mut(&mut |expr| self.substitute(expr)),
        }
        let whole = std::slice::from_ref(stmt);
        let changed = usage::assigned(whole);
        match &stmt.kind {
            StmtKind::Declare { var, value: Some(value) } => self.learn(*var, value),
            StmtKind::Assign { place: Expr { kind: ExprKind::Var(var), .. }, value } => self.learn(*var, value),
            StmtKind::Label(_) => self.forget(before_labels),
            StmtKind::Loop(_) | StmtKind::While { .. } => {
                self.forget(&changed);
                for body in stmt.blocks_mut() {
                    self.clone().block(body, &usage::assigned(body));
                }
            }
            _ => {
                let is_entered = !usage::labels(whole).is_empty();
                stmt.blocks_mut().for_each(|inner| self.clone().block(inner, before_labels));
                self.forget(if is_entered { before_labels } else { &changed });
            }
        }
    }

    fn loop_head(&self, counted: &mut Loop) {
        [&mut counted.start, &mut counted.limit].into_iter().for_each(|bound| self.substitute(bound));
        let mut step = counted.step.clone();
        self.substitute(&mut step);
        if step.as_int() != Some(0) {
            counted.step = step;
        }
        if let Some(LoopDirective { gang_chunk, sizes, reductions, .. }) = edit::directive_mut(counted) {
            gang_chunk.iter_mut().for_each(|chunk| self.substitute(chunk));
            sizes.for_each_expr_mut(&mut |size| self.substitute(size));
            for Reduction { place, count, .. } in reductions {
                self.substitute_in_place(place);
                count.iter_mut().for_each(|count| self.substitute(count));
            }
        }
    }

    fn learn(&mut self, var: VarId, value: &Expr) {
        self.forget(&Vars::from([var]));
        let is_simple =
            matches!(value.kind, ExprKind::Float(_) | ExprKind::Var(_)) && !matches!(value.ty, Type::Record(_));
        let is_index = matches!(value.ty, Type::Int { .. } | Type::Bool | Type::Pointer(_));
        let nodes = usage::nodes(value);
        if (is_simple || is_index)
            && (nodes <= LARGEST_SUBSTITUTE || value.ty.is_pointer() && nodes <= 10 * LARGEST_SUBSTITUTE)
            && !self.addressed.contains(&var)
            && !value.mentions(var)
            && !memory::loads(value)
            && !self.reads_addressed(value)
        {
            self.values.insert(var, value.clone());
        }
    }

    /// A store through a pointer may change such a variable.
    fn reads_addressed(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::AddressOf(place) if place.root_var().is_some() => false,
            ExprKind::Var(var) => self.addressed.contains(var),
            _ => {
                let mut found = false;
                expr.for_each_operand(&mut |operand| found |= self.reads_addressed(operand));
                found
            }
        }
    }

    fn forget(&mut self, changed: &Vars) {
        let is_address = |value: &Expr| matches!(&value.kind, ExprKind::AddressOf(place) if place.root_var().is_some());
        if !changed.is_empty() {
            self.values.retain(|var, value| {
                !changed.contains(var) && (is_address(value) || !usage::mentions_any(value, changed))
            });
        }
    }

    fn substitute(&self, expr: &mut Expr) {
        expr.rewrite(&mut |node| {
            if let Some(value) = node.as_var().and_then(|var| self.values.get(&var)) {
                *node = value.clone();
            }
            resolve_optional(node);
            join_accesses(node);
        });
    }

    fn substitute_in_place(&self, place: &mut Expr) {
        if place.root_var().is_none() {
            self.substitute(place);
        }
    }
}

/// An optional argument is `present ? &x : null`. Where it is used, it is there.
fn resolve_optional(node: &mut Expr) {
    let when_present = |pointer: &Expr| match &pointer.kind {
        ExprKind::Select(parts) if parts[2].as_int() == Some(0) => Some((parts[0].clone(), parts[1].clone())),
        _ => None,
    };
    match &mut node.kind {
        ExprKind::Access(access) => {
            if let Some((_, pointer)) = when_present(&access.base) {
                access.base = pointer;
                *node = node.clone().folded();
            }
        }
        ExprKind::Binary(op @ (BinaryOp::Eq | BinaryOp::Ne), parts)
            if parts[1].ty.is_pointer() && parts[1].as_int() == Some(0) =>
        {
            let (condition, pointer) = when_present(&parts[0]).unwrap_or((Expr::bool(true), parts[0].clone()));
            if matches!(&pointer.kind, ExprKind::AddressOf(place) if place.root_var().is_some()) {
                *node = if *op == BinaryOp::Ne { condition } else { !condition };
            }
        }
        _ => {}
    }
}

/// An element of a view that starts at `a[x]` is an element of `a`, with the subscripts of both. The view may run
/// past the end of a dimension of `a`, so those of `a` lose their extents.
pub fn join_accesses(node: &mut Expr) {
    let ExprKind::Access(outer) = &mut node.kind else { return };
    let ExprKind::AddressOf(place) = &outer.base.kind else { return };
    let ExprKind::Access(inner) = &place.kind else { return };
    let Access { base, subscripts, .. } = (**inner).clone();
    let offsets = subscripts.into_iter().filter(|at| at.index != at.lower);
    outer.subscripts.splice(0..0, offsets.map(|at| Subscript { extent: None, ..at }));
    outer.base = base;
}

fn drop_unused(block: &mut Block, kept: &Vars) {
    let addressed = usage::addressed(block);
    liveness::sweep(block, kept, &mut |stmt, live| {
        let is_dead = |var: &VarId| !live.contains(var) && !addressed.contains(var);
        match &mut stmt.kind {
            StmtKind::Assign { place, .. } => return !place.root_var().is_some_and(|var| is_dead(&var)),
            StmtKind::Declare { var, value } if is_dead(var) => *value = None,
            _ => {}
        }
        true
    });
    let mentioned = usage::mentioned(block);
    edit::expand(block, &mut |stmt| match &stmt.kind {
        StmtKind::Declare { var, .. } | StmtKind::Allocate { var, .. } if !mentioned.contains(var) => Block::new(),
        StmtKind::If { then, otherwise, .. } if then.is_empty() && otherwise.is_empty() => Block::new(),
        _ => vec![stmt],
    });
}
