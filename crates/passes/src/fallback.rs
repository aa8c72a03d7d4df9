//! Tells the user when a test at run time takes the sequential version of a loop, which could cost much unnoticed.

use gangway_ir::*;

use crate::usage::{self, Vars};
use crate::{edit, memory, nests, roots, split};

/// A shorter loop gains little from running in parallel, and often fails its test only because it is short.
const NOTABLE_ITERATIONS: i64 = 4096;

const TEXT: &str = "a loop runs in order, because with these addresses and bounds its iterations may depend on each \
                    other\n  help: if they do not, write `loop independent`; if they do, write the results to a second array";

/// What the host does before it passes over the `parallel` version. It does not know `on_device`.
pub fn note(parallel: &[Stmt], on_device: &Vars) -> Block {
    let unknown = &usage::varying(parallel) | on_device;
    let (mut span, mut is_notable) = (None, Expr::bool(false));
    split::for_outer_loops(parallel, &mut |stmt, counted| {
        let iterations = nests::iterations(&nests::rectangle(counted));
        let is_long = match memory::is_fixed(&iterations, &unknown) {
            true => roots::without_traps(iterations).compare(BinaryOp::Ge, NOTABLE_ITERATIONS),
            false => Expr::bool(true),
        };
        is_notable = is_notable.clone().or(is_long);
        span.get_or_insert(stmt.span);
    });
    let note = |span| edit::stmt(StmtKind::Note { text: TEXT.into() }, span);
    span.map_or_else(Block::new, |span| vec![Stmt::when(is_notable, vec![note(span)], span)])
}
