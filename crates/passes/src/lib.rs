//! Analysis and scheduling of the IR: from compute constructs to kernels with explicit threads and barriers.
//!
//! This file takes the functions of a module through the passes, and `construct` does the same for one construct.

mod abreast;
mod accumulate;
mod balance;
mod band;
mod builder;
mod classify;
mod coalescing;
mod common_values;
mod construct;
mod context;
mod cpu;
mod dependence;
mod early_loads;
mod edit;
mod errors;
mod exits;
mod fallback;
mod fork_join;
mod fuse;
mod gang_copies;
mod gpu;
mod hoist;
mod idioms;
mod induction;
mod inline;
mod inputs;
mod items;
mod jam;
mod kernel;
mod liveness;
mod localize;
mod lockstep;
mod mapping;
mod memory;
mod nests;
mod outline;
mod polynomial;
mod prefetch;
mod privatize;
mod products;
mod promote;
mod range;
mod report;
mod roots;
mod routines;
mod row_widths;
mod rows;
mod scalarize;
mod simd;
mod simplify;
mod small_arrays;
mod split;
mod spread;
mod storage;
mod tallies;
mod together;
mod tuning;
mod unroll;
mod unset;
mod usage;
mod wording;
mod work;

use std::collections::BTreeSet;

use gangway_diagnostics::Diagnostics;
use gangway_ir::*;

use crate::construct::Scheduler;
use crate::context::Context;
use crate::outline::Kernels;

pub struct Options {
    /// Whether to make GPU kernels besides the CPU's.
    pub gpu: bool,
    /// Whether the CPU's kernels are meant for speed, and are no mere fallback.
    pub multicore: bool,
}

/// Takes a module from [`Stage::Lowered`] to [`Stage::Scheduled`], unless it reports an error.
pub fn schedule(module: &mut Module, options: &Options, diagnostics: &mut Diagnostics) {
    unset::warn_of_unset_variables(module, diagnostics);
    fork_join::lower_fences(&mut module.functions);
    let recursive = inline::recursive_routines(&module.functions);
    let statics = routines::pass_statics(module, &recursive);
    let mut kernels = Kernels { first: module.functions.len(), functions: Vec::new() };
    for id in module.functions.ids() {
        if matches!(module.functions[id].kind, FunctionKind::Launcher { .. } | FunctionKind::Startup) {
            let mut function = module.functions[id].clone();
            inline::inline_calls(&mut function, &module.functions, &recursive, diagnostics);
            fork_join::lower_constructs(&mut function, diagnostics);
            schedule_launcher(&mut function, module, options, &mut kernels, diagnostics);
            module.functions[id] = function;
        }
    }

    let mut pending: Vec<FunctionId> =
        kernels.functions.iter().flat_map(|kernel| inline::callees(&kernel.body)).collect();
    let mut lowered = BTreeSet::new();
    while let Some(id) = pending.pop() {
        if Provided::of(&module.functions[id]).is_none() && lowered.insert(id) {
            let mut function = module.functions[id].clone();
            inline::inline_calls(&mut function, &module.functions, &recursive, diagnostics);
            fork_join::lower_routine(&mut function, diagnostics);
            routines::lower(&mut function, &statics[&id], diagnostics);
            pending.extend(inline::callees(&function.body));
            module.functions[id] = function;
        }
    }
    kernels.functions.into_iter().for_each(|kernel| _ = module.functions.add(kernel));
}

fn schedule_launcher(
    function: &mut Function,
    module: &Module,
    options: &Options,
    kernels: &mut Kernels,
    diagnostics: &mut Diagnostics,
) {
    let mut body = std::mem::take(&mut function.body);
    let cx = Context {
        function,
        records: &module.records,
        globals: &module.globals,
        notation: module.notation,
        diagnostics,
    };
    let mut scheduler = Scheduler { cx, options, kernels };
    edit::expand(&mut body, &mut |stmt| match stmt.kind {
        StmtKind::Compute(compute) => scheduler.construct(*compute, stmt.span),
        StmtKind::Data(ref data) => {
            report::remark_on_items(&mut scheduler.cx, &data.items, stmt.span);
            vec![stmt]
        }
        _ => vec![stmt],
    });
    inputs::take_addresses(function, &mut body);
    function.body = body;
}
