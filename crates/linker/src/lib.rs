//! Joins the IR of several files, for device code that calls across them. Knows no object format.
//!
//! A launcher is *open* if it reaches a routine whose body is in another file. [`closed_part`] can be compiled with
//! its file. [`open_part`] is made at link time, when the other files' modules are at hand.

mod import;
mod records;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use gangway_diagnostics::Diagnostics;
use gangway_ir::{Function, FunctionId, FunctionKind, Module, Routine, StmtKind, walk_stmts};

use import::Importer;

/// Finds the module that defines a linker symbol.
pub type Library<'a> = dyn Fn(&str) -> Option<&'a Module> + 'a;

/// What a module needs from other files.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Needs<'a> {
    /// The symbols of the open launchers.
    pub launchers: Vec<&'a str>,
    /// The symbols of the routines that they reach and that have no body here.
    pub routines: BTreeSet<&'a str>,
}

pub fn needs(module: &Module) -> Needs<'_> {
    let mut needs = Needs::default();
    for (id, function) in module.functions.iter() {
        if let FunctionKind::Launcher { symbol, .. } = &function.kind {
            let missing = missing_routines(module, id);
            needs.launchers.extend((!missing.is_empty()).then_some(symbol.as_str()));
            needs.routines.extend(missing);
        }
    }
    needs
}

/// The symbols of the routines that have a body here.
pub fn definitions(module: &Module) -> impl Iterator<Item = &str> {
    let routines = module.functions.iter().filter_map(|(_, function)| as_routine(function));
    routines.filter(|routine| routine.is_defined).map(|routine| routine.symbol.as_str())
}

/// The host code that needs no other file, with the routines that it calls.
pub fn closed_part(module: &Module) -> Module {
    let roots = host_functions(module).filter(|&id| missing_routines(module, id).is_empty());
    Importer::new(module, &|_| None).import(roots, &mut Diagnostics::default())
}

/// The open launchers, with the routines that they call. One that the library lacks stays without a body.
pub fn open_part<'a>(module: &'a Module, library: &Library<'a>, diagnostics: &mut Diagnostics) -> Module {
    let roots = host_functions(module).filter(|&id| !missing_routines(module, id).is_empty());
    Importer::new(module, library).import(roots, diagnostics)
}

fn host_functions(module: &Module) -> impl Iterator<Item = FunctionId> {
    module.functions.iter().filter(|(_, function)| as_routine(function).is_none()).map(|(id, _)| id)
}

fn missing_routines(module: &Module, root: FunctionId) -> Vec<&str> {
    let (mut reached, mut pending) = (BTreeSet::from([root]), vec![root]);
    while let Some(caller) = pending.pop() {
        walk_stmts(&module.functions[caller].body, &mut |stmt| match stmt.kind {
            StmtKind::Call { function, .. } if reached.insert(function) => pending.push(function),
            _ => {}
        });
    }
    let routines = reached.into_iter().filter_map(|id| as_routine(&module.functions[id]));
    routines
        .filter(|routine| !routine.is_defined && routine.symbol.parse::<gangway_ir::Provided>().is_err())
        .map(|routine| routine.symbol.as_str())
        .collect()
}

fn as_routine(function: &Function) -> Option<&Routine> {
    match &function.kind {
        FunctionKind::Routine(routine) => Some(routine),
        _ => None,
    }
}
