//! Prepares the recursive routines, which stay calls. One thread runs each.

use std::collections::{BTreeMap, BTreeSet};

use gangway_diagnostics::Diagnostics;
use gangway_ir::*;

use crate::errors::SizedArrayInRecursion;
use crate::usage::Vars;
use crate::{edit, inline, localize, nests, simplify};

/// For each routine, the static variables whose device addresses it gets as its last arguments.
pub type Statics = BTreeMap<FunctionId, Vec<Expr>>;

/// Only a launcher can look a static variable up, so its address is handed down the calls.
pub fn pass_statics(module: &mut Module, recursive: &BTreeSet<FunctionId>) -> Statics {
    let mut statics = Statics::new();
    for &id in recursive {
        let used = statics.entry(id).or_default();
        for callee in inline::reachable(&module.functions, &module.functions[id].body) {
            walk_exprs(&module.functions[callee].body, &mut |node| match node.kind {
                ExprKind::Global(global)
                    if matches!(module.globals[global].storage, GlobalStorage::Symbol(_)) && !used.contains(node) =>
                {
                    used.push(node.clone())
                }
                _ => {}
            });
        }
    }
    for id in module.functions.ids() {
        let function = &mut module.functions[id];
        walk_stmts_mut(&mut function.body, &mut |stmt| {
            if let StmtKind::Call { function: callee, arguments, .. } = &mut stmt.kind {
                arguments.extend(statics.get(callee).into_iter().flatten().map(|global| global.clone().address()));
            }
        });
        for global in statics.get(&id).into_iter().flatten() {
            let param = function.add_var("", global.ty.clone().pointer_to(), function.span);
            if let FunctionKind::Routine(routine) = &mut function.kind {
                routine.params.push(param);
            }
        }
    }
    statics
}

/// Its other callees are inlined already.
pub fn lower(function: &mut Function, statics: &[Expr], diagnostics: &mut Diagnostics) {
    let FunctionKind::Routine(Routine { params, .. }) = function.kind.clone() else {
        unreachable!("only routines are called")
    };
    let mut body = std::mem::take(&mut function.body);
    for (global, param) in statics.iter().rev().zip(params.iter().rev()) {
        edit::replace(&mut body, global, &function.read(*param).deref(function.span));
    }
    nests::spread_directives(&mut body);
    edit::make_loops_plain(&mut body);
    simplify::simplify(&mut body, &Vars::new());
    nests::own_variables(function, &mut body);
    localize::store_addressed(function, &mut body, &params.into_iter().collect());
    walk_stmts_mut(&mut body, &mut |stmt| {
        if let StmtKind::Allocate { var, count, space } = &mut stmt.kind {
            *space = Space::Thread;
            *count = count.clone().max(Expr::i64(0));
            if count.as_int().is_none() {
                diagnostics.emit(SizedArrayInRecursion { name: &function.vars[*var].name, span: stmt.span });
            }
        }
    });
    nests::declare_variables(&mut body);
    function.body = body;
}
