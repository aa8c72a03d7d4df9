//! Tiles for a band whose inner loop pairs the rows of one array with the columns of another, as a dense product does.
//!
//! A thread keeps a small tile of results in registers, so each load serves several. The warps of a gang take the same
//! columns, and so find in the cache what the first of them fetched.

use gangway_ir::*;

use crate::band::Band;
use crate::builder::Builder;
use crate::gpu::WARP;
use crate::jam::Jam;
use crate::memory::Footprint;
use crate::usage::{self, Vars};
use crate::{edit, jam, simd};

/// Of a thread's tile.
const SIDE: i64 = 4;
/// In a gang.
const WARPS: i64 = 8;
/// Each is repeated for every result of a tile, and again for the tiles at the edges.
const MOST_NODES: usize = 200;

pub struct Tiles {
    /// The positions in the band of the loop across the warps, and of the one along the lanes.
    across: usize,
    along: usize,
}

impl Tiles {
    /// `body` is the band's, lowered. `arrays` are the kernel's own, and those that are `apart` overlap nothing.
    pub fn choose(band: &Band, body: &[Stmt], arrays: &Vars, apart: &Vars) -> Option<Self> {
        let along = band.loops.len() - 1;
        let is_plain =
            usage::nodes_in(body) <= MOST_NODES && arrays.is_empty() && usage::assigned_outer(body).is_empty();
        if !is_plain || !band.directive.levels.contains(&Level::Vector) || !Jam::is_right(body, arrays) {
            return None;
        }
        let mut inner = Footprint::of(body).references;
        inner.retain(|it| !it.loops.is_empty());
        // A store that might meet the loads would keep the copies from sharing them.
        if inner.iter().any(|it| it.writes() && it.root_var().is_none_or(|root| !apart.contains(&root))) {
            return None;
        }
        inner.retain(|it| it.loops.iter().any(|counted| it.place.mentions(counted.var)));
        let uses = |at: usize| {
            let differing = jam::differing(body, band.loops[at].var);
            let uses = inner.iter().map(|it| usage::mentions_any(it.place, &differing));
            jam::gains(body, &differing).then(|| uses.collect::<Vec<_>>())
        };
        let by_lanes = uses(along)?;
        let pairs_with_lanes = |at: &usize| {
            let pairs: Vec<_> = uses(*at).into_iter().flatten().zip(by_lanes.iter().copied()).collect();
            pairs.contains(&(true, false)) && pairs.contains(&(false, true)) && !pairs.contains(&(true, true))
        };
        let tiles = Self { across: (0..along).rfind(pairs_with_lanes)?, along };
        (tiles.are_filled(band).as_int() != Some(0)).then_some(tiles)
    }

    /// For the host: whether there are whole tiles, and more gangs than multiprocessors by half.
    pub fn requirement(&self, band: &Band, total: Expr) -> Expr {
        let least = Expr::from(Builtin::Processors) * Expr::i64(SIDE * SIDE * WARP * WARPS * 3 / 2);
        self.are_filled(band).and(Expr::binary(BinaryOp::Ge, total, least))
    }

    fn are_filled(&self, band: &Band) -> Expr {
        let has = |at, least| band.estimated_trips(at).compare(BinaryOp::Ge, least);
        has(self.across, SIDE * WARPS).and(has(self.along, SIDE * WARP))
    }

    pub fn counters(&self, band: &Band) -> [VarId; 2] {
        [self.across, self.along].map(|at| band.loops[at].var)
    }

    pub fn apply(&self, builder: &mut Builder, band: &mut Band, mut body: Block, before: &mut Block) -> Block {
        for (at, spacing) in [(self.across, 1), (self.along, WARP)] {
            body = Jam { at, together: SIDE, spacing }.apply(builder, band, body, before);
        }
        unroll_whole_tiles(&mut body);
        // A tile past the last row has no iterations, so the rows need no test here.
        let [row, column] = self.counters(band);
        let rows = band.renumber(builder, self.across, |trips| edit::ceiling(trips, Expr::i64(WARPS)), before);
        let thread = band.renumber(builder, self.along, |trips| trips * Expr::i64(WARPS), before);
        let (warp, lane) = (thread.clone() / Expr::i64(WARP), thread % Expr::i64(WARP));
        let values = [
            (row, rows * Expr::i64(WARPS) + warp.clone() % Expr::i64(WARPS)),
            (column, warp / Expr::i64(WARPS) * Expr::i64(WARP) + lane),
        ];
        values.into_iter().map(|(var, value)| Stmt::declare(var, Some(value), band.span)).chain(body).collect()
    }
}

/// The tiles at the edges lie in `else` branches, and are too few to be worth the compiler's time.
fn unroll_whole_tiles(block: &mut Block) {
    for stmt in block {
        match &mut stmt.kind {
            StmtKind::If { then, .. } => unroll_whole_tiles(then),
            StmtKind::Loop(counted) if simd::is_straight(&counted.body) => counted.mode = LoopMode::Unrolled,
            StmtKind::Loop(counted) => unroll_whole_tiles(&mut counted.body),
            _ => {}
        }
    }
}
