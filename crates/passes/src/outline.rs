//! Makes a function of a lowered kernel, and the statements that launch it.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::builder::Lowered;
use crate::memory::{self, Footprint, Reference};
use crate::usage::{self, Vars};
use crate::{edit, nests, roots};

/// The kernels of a module, while its functions are borrowed.
pub struct Kernels {
    /// The index that the first of them will have.
    pub first: usize,
    pub functions: Vec<Function>,
}

pub fn outline(
    launcher: &mut Function,
    kernels: &mut Kernels,
    lowered: Lowered,
    processor: Processor,
    unaliased: &Vars,
    span: Span,
) -> Block {
    let Lowered { mut host, mut body, shape, most_threads, tuning } = lowered;
    hoist_shapes(launcher, &mut host, &mut body, span);
    let free = usage::free(&body);
    let unaliased = unaliased_pointers(&body, &free, unaliased, processor);
    let mut function = Function::new(launcher.name.clone(), span, FunctionKind::Startup);
    let vars = &free | &usage::declared(&body);
    let names: BTreeMap<_, _> =
        vars.into_iter().map(|var| (var, function.vars.add(launcher.vars[var].clone()))).collect();
    edit::rename(&mut body, &names);
    nests::declare_variables(&mut body);
    function.body = body;
    let small = tuning.map_or_else(Vars::new, |tuning| &tuning.small & &free);
    let [params, unaliased, small] =
        [&free, &unaliased, &small].map(|vars| vars.iter().map(|var| names[var]).collect());
    function.kind = FunctionKind::Kernel(Kernel { processor, params, most_threads, unaliased, small });

    let kernel = FunctionId::from_index(kernels.first + kernels.functions.len());
    kernels.functions.push(function);
    let gangs = [shape.gangs, Expr::i64(1), Expr::i64(1)];
    let arguments = free.into_iter().map(|var| launcher.read(var)).collect();
    let launch = Launch { kernel, gangs, workers: shape.workers, vector: shape.lanes, arguments };
    host.push(edit::stmt(StmtKind::Launch(Box::new(launch)), span));
    host
}

/// The parameters whose loads and stores the compiler may move past those of others. `promised` overlap nothing.
fn unaliased_pointers(body: &[Stmt], params: &Vars, promised: &Vars, processor: Processor) -> Vars {
    let footprint = Footprint::of(body);
    let apart = promised | &usage::arrays(body);
    let is_apart = |it: &Reference| it.root_var().is_some_and(|root| apart.contains(&root));
    let writes_are_known = !footprint.has_calls && footprint.references.iter().filter(|it| it.writes()).all(is_apart);
    // The compiler takes a barrier, or the call that is a fence, for one that cannot touch such memory.
    let has_barriers = footprint.has_calls || any_stmt(body, |stmt| matches!(stmt.kind, StmtKind::Collective(_)));
    let qualifies = |root: &VarId| match footprint.may_write(*root) {
        true => promised.contains(root) && !has_barriers && !footprint.escaping.contains(root),
        false => promised.contains(root) || writes_are_known,
    };
    let is_plain =
        |root: &VarId| footprint.to(*root).next().is_some() && !footprint.to(*root).any(Reference::is_atomic);
    let mut pointers: Vars = params.iter().copied().filter(is_plain).filter(qualifies).collect();
    // Once a store goes through such a pointer, NVVM 13.0 overlooks the other stores, and reads stale values from its
    // read-only cache.
    let known = &pointers | &usage::arrays(body);
    let is_unknown = |it: &Reference| it.writes() && it.root_var().is_none_or(|root| !known.contains(&root));
    if processor == Processor::Gpu && footprint.references.iter().any(is_unknown) {
        pointers.retain(|root| !footprint.may_write(*root));
    }
    pointers
}

/// Has the launcher compute the bounds and strides of arrays, which every thread would otherwise.
fn hoist_shapes(launcher: &mut Function, host: &mut Block, body: &mut Block, span: Span) {
    let varying = usage::varying(body);
    let mut known: Vec<(Expr, Expr)> = Vec::new();
    let mut hoist = |part: &mut Expr| {
        let is_compound = part.any(|node| matches!(node.kind, ExprKind::Binary(..)));
        let is_device_only = part.any(|node| matches!(node.kind, ExprKind::Builtin(_) | ExprKind::OnDevice(_)));
        if is_compound && !is_device_only && memory::is_fixed(part, &varying) {
            if !known.iter().any(|(value, _)| value == part) {
                known.push((part.clone(), edit::bind(launcher, host, "", roots::without_traps(part.clone()), span)));
            }
            known.iter().for_each(|(value, bound)| edit::replace_node(part, value, bound));
        }
    };
    rewrite_exprs(body, &mut |node| {
        if let ExprKind::Access(access) = &mut node.kind {
            for Subscript { lower, extent, stride, .. } in &mut access.subscripts {
                [lower, stride].into_iter().chain(extent).for_each(&mut hoist);
            }
        }
    });
}
