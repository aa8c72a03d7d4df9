//! Starts an iteration's loads before its arithmetic and its stores, so that they are in flight together.
//!
//! NVIDIA's compiler moves no load past a store, a branch or a division, which has a branch inside it.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::context::Context;
use crate::edit;
use crate::memory::{self, Footprint, Path, Reference, Step};
use crate::polynomial::Polynomial;
use crate::usage::{self, Vars};

/// Each load that is in flight holds registers.
const MOST_LOADS: usize = 32;
/// What leaves a branch is issued by the threads that skip it too.
const MOST_MASKED: usize = 8;

struct EarlyLoads<'a, 'c> {
    cx: &'a mut Context<'c>,
    /// The kernel's own arrays, which are near.
    private: &'a Vars,
    /// The arrays that overlap nothing.
    apart: &'a Vars,
    assigned: Vars,
    /// Those that outlive an iteration, such as the parts of reductions.
    carried: Vars,
    /// The loads of the statement at hand, and their variables.
    named: Vec<(Expr, Expr)>,
    has_moved: bool,
}

pub fn suits(body: &[Stmt], private: &Vars) -> bool {
    far_loads(body, private).len() <= MOST_LOADS && usage::labels(body).is_empty()
}

/// Returns whether that changed the order of anything.
pub fn start_loads_early(cx: &mut Context, body: &mut Block, private: &Vars, apart: &Vars) -> bool {
    let (assigned, carried) = (changeable(body), usage::assigned_outer(body));
    let mut pass = EarlyLoads { cx, private, apart, assigned, carried, named: Vec::new(), has_moved: false };
    pass.block(body);
    pass.has_moved
}

/// Keeps the loads that precede a division or a root ahead of it. NVIDIA's compiler would sink each to its first use.
/// `counters` are those of the nearest loop. Returns whether there were any.
pub fn pin_loads(function: &mut Function, block: &mut Block, private: &Vars, counters: &Vars) -> bool {
    let (own, assigned) = (counters | &usage::varying(block), changeable(block));
    // That compiler merges no two pins, so divisions that it should merge get the same one.
    let (mut loaded, mut pins, mut has_inner_pins) = (Vec::new(), BTreeMap::new(), false);
    for mut stmt in std::mem::take(block) {
        let span = stmt.span;
        if is_fence(&stmt) {
            loaded.clear();
        }
        let counters = edit::as_loop(&stmt).map_or_else(|| own.clone(), |counted| Vars::from([counted.var]));
        stmt.blocks_mut().for_each(|inner| has_inner_pins |= pin_loads(function, inner, private, &counters));
        let mut pin = |node: &mut Expr| {
            let branches = matches!(node.kind, ExprKind::Binary(BinaryOp::Div, _) | ExprKind::Math(MathFn::Sqrt, _));
            let alike = loaded.iter().filter(|it: &&Expr| branches && it.ty == node.ty);
            let (used, later): (Vec<_>, Vec<_>) = alike.partition(|load| node.any(|it| it == *load));
            let Some(&used) = used.first().filter(|_| !later.is_empty()) else { return };
            let pinned = pins.entry(edit::var_of(used)).or_insert_with(|| {
                let after = |value, load: &Expr| Expr::math(MathFn::After, vec![value, load.clone()], used.ty.clone());
                edit::bind(function, block, "", later.into_iter().fold(used.clone(), after), span)
            });
            node.rewrite(&mut |it| {
                if it == used {
                    *it = pinned.clone();
                }
            });
        };
        stmt.for_each_expr_mut(&mut |value| value.rewrite(&mut pin));
        // What is loaded from one place in every round can leave the loop, with its arithmetic.
        if let StmtKind::Declare { var, value: Some(value) } = &stmt.kind
            && matches!(value.ty, Type::F32 | Type::F64)
            && !assigned.contains(var)
            && usage::mentions_any(value, &own)
            && far_loads(std::slice::from_ref(&stmt), private).contains(&value)
        {
            loaded.push(Expr::var(*var, value.ty.clone()));
        }
        block.push(stmt);
    }
    has_inner_pins || !pins.is_empty()
}

/// The different places that `block` reads outside the `private` arrays.
pub fn far_loads<'a>(block: &'a [Stmt], private: &Vars) -> Vec<&'a Expr> {
    let mut places = Vec::new();
    for reference in Footprint::of(block).references {
        let is_near = reference.root_var().is_some_and(|root| private.contains(&root));
        if !reference.writes() && !is_near && !places.contains(&reference.place) {
            places.push(reference.place);
        }
    }
    places
}

fn changeable(block: &[Stmt]) -> Vars {
    &usage::assigned(block) | &usage::addressed(block)
}

/// No load may pass it, or would gain by that.
fn is_fence(stmt: &Stmt) -> bool {
    use StmtKind::*;
    let is_plain = |stmt: &Stmt| matches!(stmt.kind, Declare { .. } | Allocate { .. } | Assign { .. } | If { .. });
    any_stmt(std::slice::from_ref(stmt), |stmt| !is_plain(stmt))
}

impl EarlyLoads<'_, '_> {
    /// Returns how many statements at its start are now early.
    fn block(&mut self, block: &mut Block) -> usize {
        let mut parts = Block::new();
        std::mem::take(block).into_iter().for_each(|stmt| self.take_apart(stmt, &mut parts));
        let mut leading = None;
        for stretch in parts.split_inclusive(is_fence) {
            let (mut early, mut late) = self.sort(stretch);
            merge_repeats(&mut early, &mut late);
            leading.get_or_insert(early.len());
            block.append(&mut early);
            block.append(&mut late);
        }
        leading.unwrap_or(0)
    }

    /// Gives each of the statement's loads a declaration of its own.
    fn take_apart(&mut self, mut stmt: Stmt, out: &mut Block) {
        let span = stmt.span;
        self.named.clear();
        match &mut stmt.kind {
            StmtKind::Declare { var, value: Some(value) } if !self.assigned.contains(var) && value.is_place() => {
                self.name_address_loads(value, out, span)
            }
            StmtKind::Declare { value: Some(value), .. } => self.name_loads(value, out, span),
            StmtKind::Assign { place, value } => {
                self.name_loads(value, out, span);
                self.name_address_loads(place, out, span);
            }
            StmtKind::If { condition, then, otherwise } => {
                self.name_loads(condition, out, span);
                for (branch, holds) in [(then, true), (otherwise, false)] {
                    let leading = self.block(branch);
                    if (1..=MOST_MASKED).contains(&leading) && !usage::mentions_any(condition, &self.carried) {
                        if condition.as_var().is_none_or(|var| self.assigned.contains(&var)) {
                            *condition = edit::bind(self.cx.function, out, "", condition.clone(), span);
                        }
                        let mask = if holds { condition.clone() } else { !condition.clone() };
                        out.extend(branch.drain(..leading).map(|stmt| masked(stmt, &mask)));
                    }
                }
            }
            _ => stmt.blocks_mut().for_each(|inner| _ = self.block(inner)),
        }
        out.push(stmt);
    }

    fn name_loads(&mut self, value: &mut Expr, out: &mut Block, span: Span) {
        let is_far = Path::of(value).map(|path| !path.root.as_var().is_some_and(|root| self.private.contains(&root)));
        match (&mut value.kind, is_far) {
            (_, Some(is_far)) => {
                self.name_address_loads(value, out, span);
                if let Some((_, named)) = self.named.iter().find(|(place, _)| place == value) {
                    *value = named.clone();
                } else if is_far && !matches!(value.ty, Type::Record(_)) {
                    // The emulator names an array by its base.
                    let name = if value.ty.is_pointer() { self.cx.array_name(value) } else { String::new() };
                    let named = edit::bind(self.cx.function, out, &name, value.clone(), span);
                    self.named.push((std::mem::replace(value, named.clone()), named));
                }
            }
            (ExprKind::AddressOf(place), _) => self.name_address_loads(place, out, span),
            // The other operands may not be evaluated.
            (ExprKind::Select(parts), _) => self.name_loads(&mut parts[0], out, span),
            (ExprKind::Binary(BinaryOp::And | BinaryOp::Or, parts), _) => self.name_loads(&mut parts[0], out, span),
            _ => value.for_each_operand_mut(&mut |operand| self.name_loads(operand, out, span)),
        }
    }

    fn name_address_loads(&mut self, place: &mut Expr, out: &mut Block, span: Span) {
        match &mut place.kind {
            ExprKind::Field(record, _) => self.name_address_loads(record, out, span),
            ExprKind::Access(access) => {
                self.name_loads(&mut access.base, out, span);
                access.subscripts.iter_mut().for_each(|at| self.name_loads(&mut at.index, out, span));
            }
            _ => {}
        }
    }

    /// The loads that can come first, with what they need, and then the rest. Each keeps its order.
    fn sort(&mut self, stretch: &[Stmt]) -> (Block, Block) {
        let mut can_lead = Vec::new();
        let (mut unready, mut writes) = (Vars::new(), Vec::new());
        for stmt in stretch {
            let whole = std::slice::from_ref(stmt);
            let footprint = Footprint::of(whole);
            let is_free = self.constant(stmt).is_some_and(|(_, value)| !usage::mentions_any(value, &unready))
                && footprint.references.iter().all(|read| writes.iter().all(|write| self.are_apart(read, write)));
            if !is_free {
                unready.append(&mut usage::varying(whole));
                writes.extend(footprint.references.into_iter().filter(Reference::writes));
            }
            can_lead.push(is_free);
        }
        let (mut early, mut late, mut needed) = (Block::new(), Block::new(), Vars::new());
        for (stmt, can_lead) in stretch.iter().zip(can_lead).rev() {
            let whole = std::slice::from_ref(stmt);
            let is_wanted =
                |(var, _): &(VarId, &Expr)| needed.contains(var) || !far_loads(whole, self.private).is_empty();
            if let Some((_, value)) = self.constant(stmt).filter(|_| can_lead).filter(is_wanted) {
                usage::add_vars(value, &mut needed);
                early.push(stmt.clone());
            } else {
                self.has_moved |= !early.is_empty() && holds_loads_back(stmt);
                late.push(stmt.clone());
            }
        }
        early.reverse();
        late.reverse();
        (early, late)
    }

    /// The declaration of a scalar that never changes.
    fn constant<'s>(&self, stmt: &'s Stmt) -> Option<(VarId, &'s Expr)> {
        let StmtKind::Declare { var, value: Some(value) } = &stmt.kind else { return None };
        (!self.assigned.contains(var) && !matches!(value.ty, Type::Record(_))).then_some((*var, value))
    }

    fn are_apart(&self, read: &Reference, write: &Reference) -> bool {
        if read.path.root != write.path.root {
            return [read, write].iter().any(|it| it.root_var().is_some_and(|root| self.apart.contains(&root)));
        }
        let ([Step::Element(one)], [Step::Element(other)]) = (&read.path.steps[..], &write.path.steps[..]) else {
            return false;
        };
        let is_steady = |it: &Reference| memory::is_fixed(&it.place.clone().address(), &self.assigned);
        let distance = (Polynomial::offset(one) - Polynomial::offset(other)).as_constant();
        is_steady(read) && is_steady(write) && distance.is_some_and(|distance| distance != 0)
    }
}

/// Nothing is stored between the `early` declarations, so those with one value can go by one name.
fn merge_repeats(early: &mut Block, late: &mut Block) {
    let declared = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Declare { var, value: Some(value) } => (Expr::var(*var, value.ty.clone()), value.clone()),
        _ => unreachable!("only constants start early"),
    };
    for at in 0..early.len() {
        let (name, value) = declared(&early[at]);
        if let Some((first, _)) = early[..at].iter().map(declared).find(|(_, earlier)| *earlier == value) {
            early[at].for_each_expr_mut(&mut |value| *value = first.clone());
            edit::replace(&mut early[at + 1..], &name, &first);
            edit::replace(late, &name, &first);
        }
    }
}

fn holds_loads_back(stmt: &Stmt) -> bool {
    let whole = std::slice::from_ref(stmt);
    let mut branches = matches!(stmt.kind, StmtKind::If { .. });
    walk_exprs(whole, &mut |node| {
        branches |= matches!(node.kind, ExprKind::Binary(BinaryOp::Div, _) | ExprKind::Math(..)) && !node.ty.is_int()
    });
    branches || memory::has_effects(whole)
}

/// A declaration that evaluates nothing unless `mask` holds.
fn masked(mut stmt: Stmt, mask: &Expr) -> Stmt {
    stmt.for_each_expr_mut(&mut |value| *value = Expr::select(mask.clone(), value.clone(), Expr::number(0, &value.ty)));
    stmt
}
