//! A second, faster version of a GPU kernel, for launches that meet its requirements.

use gangway_ir::*;

use crate::band::{self, Band};
use crate::builder::{Builder, Plan};
use crate::context::Context;
use crate::items::Cells;
use crate::jam::Jam;
use crate::memory::Footprint;
use crate::products::Tiles;
use crate::usage::{self, Vars};
use crate::{early_loads, promote, small_arrays};

/// With fewer threads for each multiprocessor, more threads are better than more work for each.
const BUSY_THREADS: i64 = 1024;
const BUSY_GANGS: i64 = 16;
/// A larger kernel gains too little to be compiled twice.
const MOST_NODES: usize = 20_000;

pub struct Tuning {
    /// The arrays that overlap nothing.
    apart: Vars,
    /// For the host: when this version may run, and should.
    pub requirement: Expr,
    /// The arrays whose offsets fit 32 bits.
    pub small: Vars,
    has_early_loads: bool,
    /// How many iterations a thread takes at once, and of which loop.
    together: Option<(i64, VarId)>,
    /// The elements that stay in registers during a loop.
    kept: Vec<String>,
    may_tile: bool,
    /// The loops that it tiles.
    pub tiled: Option<[VarId; 2]>,
}

impl Tuning {
    /// `unaliased` are the arrays that the language keeps apart from all others.
    pub fn of(plan: &Plan, unaliased: &Vars, may_tile: bool) -> Option<Self> {
        let is_unsized =
            |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Allocate { count, .. } if count.as_int().is_none());
        if !plan.is_free
            || plan.is_one_gang
            || usage::nodes_in(&plan.body) > MOST_NODES
            || any_stmt(&plan.body, is_unsized)
        {
            return None;
        }
        let apart = &(unaliased | &usage::arrays(&plan.body)) - &Footprint::of(&plan.body).escaping;
        Some(Self {
            apart,
            requirement: Expr::bool(true),
            small: Vars::new(),
            has_early_loads: false,
            together: None,
            kept: Vec::new(),
            may_tile,
            tiled: None,
        })
    }

    /// Takes the kernel before it is lowered.
    pub fn keep_elements(&mut self, cx: &mut Context, plan: &mut Plan, cells: &Cells) {
        for (place, is_right) in promote::keep_elements(cx, plan, cells) {
            self.require(is_right);
            self.kept.push(cx.words(&place));
        }
    }

    /// Takes the lowered body of the kernel's gang loop, and returns a faster one.
    pub fn tune(
        &mut self,
        builder: &mut Builder,
        band: &mut Band,
        mut body: Block,
        arrays: &Vars,
        before: &mut Block,
    ) -> Block {
        let has_few_loads = early_loads::suits(&body, arrays);
        let counters = band.loops.iter().map(|counted| counted.var).collect();
        self.has_early_loads =
            has_few_loads && early_loads::start_loads_early(builder.cx, &mut body, arrays, &self.apart);
        let Some(total) = band.estimated_total() else { return body };
        // Each copy of such an array would need room in shared memory.
        let has_shared_arrays = usage::arrays(&body).iter().any(|array| builder.owner(*array).is_some());
        if let Some(tiles) = self.may_tile.then(|| Tiles::choose(band, &body, arrays, &self.apart)).flatten() {
            self.require(tiles.requirement(band, total));
            self.tiled = Some(tiles.counters(band));
            body = tiles.apply(builder, band, body, before);
        } else if let Some(jam) = Jam::choose(band, &body, arrays).filter(|_| !has_shared_arrays) {
            let busy = if band.directive.levels.contains(&Level::Vector) { BUSY_THREADS } else { BUSY_GANGS };
            self.require(Expr::binary(
                BinaryOp::Ge,
                total,
                Expr::from(Builtin::Processors) * Expr::i64(busy * jam.together),
            ));
            self.require(band.estimated_trips(jam.at).compare(BinaryOp::Ge, 2 * jam.together));
            self.together = Some((jam.together, band.loops[jam.at].var));
            body = jam.apply(builder, band, body, before);
        }
        self.has_early_loads |=
            has_few_loads && early_loads::pin_loads(builder.cx.function, &mut body, arrays, &counters);
        if band.is_known_to_host(builder) {
            band.is_small = true;
            self.require(band.estimated_total().expect("the host knows it").compare(BinaryOp::Lt, band::SMALL_COUNT));
        }
        body
    }

    /// Takes the finished kernel.
    pub fn narrow(&mut self, builder: &mut Builder, body: &mut Block) {
        builder.on_device.append(&mut usage::varying(body));
        let small = small_arrays::assume_small(builder, body);
        self.small = small.arrays;
        self.require(small.requirement);
    }

    fn require(&mut self, condition: Expr) {
        self.requirement = self.requirement.clone().and(condition);
    }

    /// What it does better, if anything.
    pub fn remark(&self, words: impl Fn(VarId) -> String) -> Option<String> {
        if let Some([across, along]) = self.tiled.map(|counters| counters.map(&words)) {
            return Some(format!("where the sizes suit, `{across}` and `{along}` run in tiles that share their loads"));
        }
        let gains: Vec<String> = [
            self.together.map(|(count, var)| format!("takes {count} iterations of `{}` at once", words(var))),
            (!self.kept.is_empty()).then(|| format!("keeps `{}` in registers", self.kept.join("`, `"))),
            self.has_early_loads.then(|| "starts its loads early".into()),
            (!self.small.is_empty()).then(|| "has 32-bit offsets".into()),
        ]
        .into_iter()
        .flatten()
        .collect();
        (!gains.is_empty()).then(|| format!("where the sizes suit, a second version {}", gains.join(", ")))
    }
}
