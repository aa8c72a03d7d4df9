//! The `declare` directive.

use gangway_directives::{DataVar, Name};

use crate::model::Storage;
use crate::names::{Program, ScopeId, Var, root_name};
use crate::syntax::{self, Directive};

impl<'a> Program<'a> {
    /// The operands of the scope's own `declare` directives.
    pub(super) fn declarations(&self, scope: ScopeId) -> Vec<(&'a Directive, &'a DataVar<syntax::Expr>)> {
        let directives = self.scopes[scope].directives().filter(|directive| directive.parsed.name == Name::Declare);
        directives.flat_map(|directive| directive.parsed.data.iter().map(move |data| (directive, data))).collect()
    }

    /// Whether a `declare` directive beside the variable's declaration names it.
    pub(super) fn is_declared(&mut self, var: &Var) -> bool {
        let Some((home, entry)) = self.entry_of(var) else {
            return matches!(&var.storage, Storage::Module { module, .. } if self.module_file_has(module, &marker(&var.name)));
        };
        let block = entry.common.map(|block| format!("/{block}/"));
        let names = self.declarations(home).into_iter().filter_map(|(_, data)| root_name(&data.var));
        names.into_iter().any(|name| name == var.name || Some(name) == block.as_deref())
    }
}

/// A module has a constant of this name for each variable under `declare`, so that its `.mod` file tells other files.
pub fn marker(variable: &str) -> String {
    format!("gangway_declared_{variable}").chars().take(63).collect()
}
