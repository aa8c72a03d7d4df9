//! Has a thread run several iterations of a band at once, statement by statement.
//!
//! The iterations are independent, so any interleaving is right. Their loads are then in flight together, and what is
//! the same for all of them is done once.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::band::Band;
use crate::builder::Builder;
use crate::early_loads::far_loads;
use crate::memory::Footprint;
use crate::usage::{self, Vars};
use crate::{edit, together};

/// How many iterations go together, for bodies with at most so many loads that differ between them.
const TOGETHER: [(i64, usize); 2] = [(4, 10), (2, 20)];
/// A larger body has enough work of its own to hide its loads, and would crowd the registers.
const MOST_NODES: usize = 1200;
/// Iterations along the lanes are this far apart, so that each load of a gang stays side by side.
const LANE_SPACING: i64 = 256;

#[derive(Clone, Copy)]
pub struct Jam {
    /// The loop's position in the band.
    pub at: usize,
    pub together: i64,
    /// How far apart the iterations are that go together: 1, or a higher power of two.
    pub spacing: i64,
}

impl Jam {
    /// `body` is the band's, lowered. `arrays` are the kernel's own.
    pub fn is_right(body: &[Stmt], arrays: &Vars) -> bool {
        let footprint = Footprint::of(body);
        !usage::has_jumps(body)
            && usage::addressed(body).is_subset(&usage::declared(body))
            && !any_stmt(body, |stmt| !can_interleave(stmt))
            && !(arrays - &usage::arrays(body)).iter().any(|array| footprint.may_write(*array))
    }

    pub fn choose(band: &Band, body: &[Stmt], arrays: &Vars) -> Option<Self> {
        if usage::nodes_in(body) > MOST_NODES || !Self::is_right(body, arrays) {
            return None;
        }
        let has_lanes = band.directive.levels.contains(&Level::Vector);
        let is_along_lanes = has_lanes && band.loops.len() == 1;
        let candidates = 0..band.loops.len() - usize::from(has_lanes && !is_along_lanes);
        let own_loads = |at: usize| {
            let differing = differing(body, band.loops[at].var);
            let loads = far_loads(body, arrays).into_iter().filter(|place| usage::mentions_any(place, &differing));
            let is_long = band.trips[at].as_int().is_none_or(|trips| trips >= 2 * TOGETHER[0].0);
            (is_long && gains(body, &differing)).then(|| (loads.count(), at))
        };
        let (loads, at) = candidates.rev().filter_map(own_loads).min_by_key(|(loads, _)| *loads)?;
        let (together, _) = TOGETHER.into_iter().find(|(_, most)| loads <= *most)?;
        Some(Self { at, together, spacing: if is_along_lanes { LANE_SPACING } else { 1 } })
    }

    /// Makes each iteration of the band a tile of the old ones, and returns the body for that.
    pub fn apply(self, builder: &mut Builder, band: &mut Band, body: Block, before: &mut Block) -> Block {
        let Self { at, together, spacing } = self;
        let (span, counted, trips) = (band.span, band.loops[at].clone(), band.trips[at].clone());
        let tiles = |trips| edit::ceiling(trips, Expr::i64(together * spacing)) * Expr::i64(spacing);
        let tile = band.renumber(builder, at, tiles, before);
        let mut code = Block::new();
        let within = if spacing == 1 {
            Expr::i64(0)
        } else {
            Expr::binary(BinaryOp::BitAnd, tile.clone(), Expr::i64(spacing - 1))
        };
        let first = builder.bind(&mut code, "", (tile - within.clone()) * Expr::i64(together) + within);

        let rest = builder.stride(first.clone(), trips.clone(), Expr::i64(spacing), |builder, number| {
            let start = Stmt::declare(counted.var, Some(counted.value_at(number)), span);
            edit::fresh_copy(builder.cx.function, &[&[start], &body[..]].concat())
        });
        let rest = edit::rolled(rest);

        let mut copies = Copies {
            function: builder.cx.function,
            differing: differing(&body, counted.var),
            names: vec![BTreeMap::new(); together as usize],
        };
        let mut whole = vec![Stmt::declare(counted.var, Some(counted.value_at(first.clone())), span)];
        for (copy, names) in (0..).zip(&mut copies.names) {
            let var = edit::twin(copies.function, counted.var);
            whole.push(Stmt::declare(var, Some(later(&counted, copy * spacing)), span));
            names.insert(counted.var, var);
        }
        whole.append(&mut copies.interleave(&body));
        let is_whole = Expr::binary(BinaryOp::Lt, first + Expr::i64((together - 1) * spacing), trips);
        code.append(&mut edit::branch(is_whole, whole, vec![rest], span));
        code
    }
}

/// The value of a loop's variable `iterations` later. A small sum stays in its own type, which cannot overflow there, so
/// that the compiler sees which subscripts of two copies are the same.
fn later(counted: &Loop, iterations: i64) -> Expr {
    let (ty, distance) = (counted.start.ty.clone(), Expr::i64(iterations) * counted.step.clone());
    let is_small = ty == Type::I32 && distance.as_int().is_some_and(|it| i32::try_from(it).is_ok());
    let sum_type = if is_small { Type::I32 } else { Type::I64 };
    (Expr::var(counted.var, ty.clone()).cast(sum_type.clone()) + distance.cast(sum_type)).cast(ty)
}

fn can_interleave(stmt: &Stmt) -> bool {
    use StmtKind::*;
    match &stmt.kind {
        Declare { .. } | Assign { .. } | If { .. } | Loop(_) | Scope(_) => true,
        Allocate { count, .. } => count.as_int().is_some_and(|count| count <= 8),
        kind => matches!(kind, Collective(gangway_ir::Collective::Barrier(_))),
    }
}

pub fn differing(body: &[Stmt], index: VarId) -> Vars {
    together::differing(body, index, is_common)
}

fn is_common(stmt: &Stmt, differing: &Vars) -> bool {
    !matches!(stmt.kind, StmtKind::Assign { .. } | StmtKind::Allocate { .. }) && together::is_uniform(stmt, differing)
}

/// Calls `visit` on the statements that each iteration needs a copy of.
fn for_copied<'a>(block: &'a [Stmt], differing: &Vars, visit: &mut impl FnMut(&'a [Stmt])) {
    for stmt in block {
        match is_common(stmt, differing) {
            true => stmt.blocks().for_each(|inner| for_copied(inner, differing, visit)),
            false => visit(std::slice::from_ref(stmt)),
        }
    }
}

/// Loops must run in step. A thread's part of a reduction must be updated in one statement, which then stays whole.
pub fn gains(body: &[Stmt], differing: &Vars) -> bool {
    let (parts, mut updated, mut gains) = (usage::assigned_outer(body), Vars::new(), true);
    for_copied(body, differing, &mut |stmt| {
        gains &= !any_stmt(stmt, |stmt| edit::as_loop(stmt).is_some());
        for part in &parts & &usage::mentioned(stmt) {
            gains &= updated.insert(part) && usage::read(stmt).contains(&part);
        }
    });
    gains
}

struct Copies<'a> {
    function: &'a mut Function,
    differing: Vars,
    /// Each iteration's own variables.
    names: Vec<BTreeMap<VarId, VarId>>,
}

impl Copies<'_> {
    fn interleave(&mut self, block: &[Stmt]) -> Block {
        let mut code = Block::new();
        for stmt in block {
            if is_common(stmt, &self.differing) {
                let mut common = stmt.clone();
                common.blocks_mut().for_each(|inner| *inner = self.interleave(inner));
                code.push(common);
                continue;
            }
            for names in &mut self.names {
                let mut copy = vec![stmt.clone()];
                names.extend(usage::declared(&copy).into_iter().map(|var| (var, edit::twin(self.function, var))));
                edit::rename(&mut copy, names);
                code.append(&mut copy);
            }
        }
        code
    }
}
