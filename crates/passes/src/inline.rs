//! Puts the bodies of routines in place of their calls. Only recursive routines stay calls.

use std::collections::{BTreeMap, BTreeSet};

use gangway_diagnostics::Diagnostics;
use gangway_ir::*;

use crate::edit::{self, Labels};
use crate::errors::RoutineWithoutBody;

pub fn callees(block: &[Stmt]) -> BTreeSet<FunctionId> {
    let mut callees = BTreeSet::new();
    walk_stmts(block, &mut |stmt| {
        if let StmtKind::Call { function, .. } = stmt.kind {
            callees.insert(function);
        }
    });
    callees
}

/// The routines that one or more calls lead to from `block`.
pub fn reachable(functions: &Arena<Function>, block: &[Stmt]) -> BTreeSet<FunctionId> {
    let mut found = callees(block);
    let mut pending: Vec<_> = found.iter().copied().collect();
    while let Some(caller) = pending.pop() {
        pending.extend(callees(&functions[caller].body).into_iter().filter(|callee| found.insert(*callee)));
    }
    found
}

pub fn recursive_routines(functions: &Arena<Function>) -> BTreeSet<FunctionId> {
    let is_recursive = |id: &FunctionId| reachable(functions, &functions[*id].body).contains(id);
    functions.ids().filter(|id| matches!(functions[*id].kind, FunctionKind::Routine(_))).filter(is_recursive).collect()
}

pub fn inline_calls(
    caller: &mut Function,
    functions: &Arena<Function>,
    recursive: &BTreeSet<FunctionId>,
    diagnostics: &mut Diagnostics,
) {
    let mut body = std::mem::take(&mut caller.body);
    let labels = Labels::after(&body);
    Inliner { caller, functions, recursive, diagnostics, labels, chain: Vec::new() }.block(&mut body);
    caller.body = body;
}

struct Inliner<'a> {
    caller: &'a mut Function,
    functions: &'a Arena<Function>,
    recursive: &'a BTreeSet<FunctionId>,
    diagnostics: &'a mut Diagnostics,
    labels: Labels,
    /// The calls that led here.
    chain: Vec<(Span, String)>,
}

impl Inliner<'_> {
    fn block(&mut self, block: &mut Block) {
        edit::expand(block, &mut |stmt| match stmt.kind {
            StmtKind::Call { function, arguments, result }
                if !self.recursive.contains(&function) && Provided::of(&self.functions[function]).is_none() =>
            {
                vec![edit::stmt(StmtKind::Scope(self.call(function, arguments, result, stmt.span)), stmt.span)]
            }
            _ => vec![stmt],
        });
    }

    fn call(&mut self, id: FunctionId, arguments: Vec<Expr>, result: Option<VarId>, span: Span) -> Block {
        let callee = &self.functions[id];
        let FunctionKind::Routine(routine) = &callee.kind else { unreachable!("only routines are called") };
        if !routine.is_defined {
            self.diagnostics.emit(RoutineWithoutBody { name: callee.name.clone(), span, chain: self.chain.clone() });
            return Block::new();
        }
        let names: BTreeMap<_, _> =
            callee.vars.iter().map(|(id, var)| (id, self.caller.vars.add(var.clone()))).collect();
        let mut body = callee.body.clone();
        edit::rename(&mut body, &names);
        self.labels.renew(&mut body);
        self.jump_to_end(&mut body, result, span);
        confine_loops(&mut body, routine.level);

        self.chain.push((span, callee.name.clone()));
        self.block(&mut body);
        self.chain.pop();
        let params = routine.params.iter().zip(arguments);
        params.map(|(param, argument)| Stmt::declare(names[param], Some(argument), span)).chain(body).collect()
    }

    fn jump_to_end(&mut self, body: &mut Block, result: Option<VarId>, span: Span) {
        let end = self.labels.next();
        edit::expand(body, &mut |stmt| match stmt.kind {
            StmtKind::Return(value) => {
                let place = result.map(|var| self.caller.read(var));
                let assignment = place.zip(value).map(|(place, value)| Stmt::assign(place, value, stmt.span));
                assignment.into_iter().chain([edit::stmt(StmtKind::Goto(end), stmt.span)]).collect()
            }
            _ => vec![stmt],
        });
        body.push(edit::stmt(StmtKind::Label(end), span));
    }
}

/// A loop with no level may use no more than its routine's.
fn confine_loops(block: &mut [Stmt], level: Option<Level>) {
    for stmt in block {
        let has_inner_levels = stmt
            .blocks()
            .any(|inner| any_stmt(inner, |inner| edit::directive_of(inner).is_some_and(|d| !d.levels.is_empty())));
        match edit::as_loop_mut(stmt).and_then(edit::directive_mut) {
            Some(directive) if directive.order == LoopOrder::Independent && !directive.is_implied => match level {
                // The user's promise of independence holds, but nothing obliges the scheduler to use it.
                None if directive.levels.is_empty() => directive.is_implied = true,
                Some(Level::Worker | Level::Vector) if directive.levels.is_empty() => {
                    directive.is_implied = has_inner_levels;
                    directive.levels.extend((!has_inner_levels).then_some(Level::Vector));
                }
                _ => {}
            },
            _ => stmt.blocks_mut().for_each(|inner| confine_loops(inner, level)),
        }
    }
}
