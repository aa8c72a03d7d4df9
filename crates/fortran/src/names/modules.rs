//! Names that come from modules: of this file, intrinsic, or read from `.mod` files.

use std::rc::Rc;

use super::{Program, ScopeId, merge};
use crate::model::{Exports, Literal, Storage, Symbol};
use crate::module_file;
use crate::refusals::{Result, UnreadableModule};
use crate::syntax::{Access, Attribute, DeclarationKind, Name, Unit, UnitKind, Use};

impl<'a> Program<'a> {
    /// What the scope's `use` statements make of `name`. A module that cannot be read matters only if no other has it.
    pub(super) fn lookup_used(&mut self, scope: ScopeId, name: &str) -> Result<Option<Symbol>> {
        let declarations = self.scopes[scope].declarations.iter();
        let uses: Vec<&Use> = declarations
            .filter_map(
                |declaration| if let DeclarationKind::Use(used) = &declaration.kind { Some(used) } else { None },
            )
            .collect();
        let mut found = Ok(None);
        for (used, remote) in uses.iter().filter_map(|used| Some((used, remote_name(used, &uses, name)?))) {
            found = match (found, self.exported(used, remote)) {
                (Ok(Some(first)), next) => Ok(Some(merge(first, next.unwrap_or_default()))),
                (earlier, Ok(None)) => earlier,
                (_, next) => next,
            };
            if matches!(&found, Ok(Some(symbol)) if !matches!(symbol, Symbol::Generic { .. })) {
                break;
            }
        }
        match (found, self.scopes[scope].unit.map(|unit| &unit.kind)) {
            (Ok(None), Some(UnitKind::Submodule { ancestor, parent })) if self.scopes[scope].parent.is_none() => {
                let parent = parent.as_ref().map(|parent| format!("@{}", parent.text)).unwrap_or_default();
                self.exported_by_file(&format!("{}{parent}.smod", ancestor.text), ancestor, name)
            }
            (found, _) => found,
        }
    }

    fn exported(&mut self, used: &Use, name: &str) -> Result<Option<Symbol>> {
        let module = &used.module;
        if let Some(scope) = self.module_scope(&module.text).filter(|_| used.is_intrinsic != Some(true)) {
            return if self.is_public(scope, name) { self.lookup_own(scope, name, module.span) } else { Ok(None) };
        }
        if used.is_intrinsic != Some(false)
            && let Some(symbol) = self.intrinsic_module_export(&module.text, name)
        {
            return Ok(symbol.map(|symbol| self.shared(symbol)));
        }
        self.exported_by_file(&format!("{}.mod", module.text), module, name)
    }

    fn exported_by_file(&mut self, file_name: &str, module: &Name, name: &str) -> Result<Option<Symbol>> {
        match self.module_file(file_name) {
            Ok(exports) => Ok(exports.get(name).map(|symbol| self.shared(symbol.clone()))),
            Err(reason) => Err(UnreadableModule { module: &module.text, reason: &reason, span: module.span }.into()),
        }
    }

    /// The value of a scalar constant of a module that was compiled earlier.
    pub fn module_constant(&mut self, module: &str, name: &str) -> Option<Literal> {
        let exports = self.module_file(&format!("{module}.mod")).ok()?;
        let Symbol::Variable(constant) = exports.get(name)? else { return None };
        constant.values.as_ref()?.first().cloned()
    }

    fn module_file(&mut self, file_name: &str) -> std::result::Result<Rc<Exports>, String> {
        let read = || {
            let path = self.module_paths.iter().map(|folder| folder.join(file_name)).find(|path| path.is_file());
            let path = path.ok_or_else(|| format!("`{file_name}` was not found"))?;
            let blame = |problem: &dyn std::fmt::Display| format!("{}: {problem}", path.display());
            let bytes = std::fs::read(&path).map_err(|error| blame(&error))?;
            module_file::read(&bytes, &mut self.model).map(Rc::new).map_err(|error| blame(&error))
        };
        self.module_files.entry(file_name.to_owned()).or_insert_with(read).clone()
    }

    /// Gives a variable one identity, by whichever module it was reached.
    fn shared(&mut self, symbol: Symbol) -> Symbol {
        let Symbol::Variable(variable) = symbol else { return symbol };
        let (Storage::Module { symbol, .. } | Storage::Common { symbol, .. }) = &variable.storage else {
            return Symbol::Variable(variable);
        };
        let key = (symbol.clone(), variable.name.clone());
        Symbol::Variable(self.module_variables.entry(key).or_insert(variable).clone())
    }

    fn module_scope(&mut self, name: &str) -> Option<ScopeId> {
        let unit = self.file.units.iter().find(|unit| unit.kind == UnitKind::Module && unit.name.text == name)?;
        Some(self.unit_scope(unit, None))
    }

    /// The scope that a submodule extends, if it comes earlier in this file.
    pub(super) fn submodule_host(&mut self, unit: &'a Unit) -> Option<ScopeId> {
        let UnitKind::Submodule { ancestor, parent } = &unit.kind else { return None };
        let name = &parent.as_ref().unwrap_or(ancestor).text;
        let mut earlier = self.file.units.iter().take_while(|other| !std::ptr::eq(*other, unit));
        let host = earlier.find(|other| other.name.text == *name)?;
        Some(self.unit_scope(host, None))
    }

    fn is_public(&self, module: ScopeId, name: &str) -> bool {
        let scope = &self.scopes[module];
        let mut access = Access::Public;
        for declaration in scope.declarations {
            match &declaration.kind {
                DeclarationKind::Access(given, names) if names.is_empty() => access = *given,
                DeclarationKind::Access(given, names) if names.iter().any(|listed| listed.text == name) => {
                    return *given == Access::Public;
                }
                _ => {}
            }
        }
        if let Some(entry) = scope.entries.get(name) {
            let of_type = entry.derived.into_iter().flat_map(|derived| &derived.attributes);
            for attribute in entry.attributes.iter().copied().chain(of_type) {
                if let Attribute::Access(given) = attribute {
                    access = *given;
                }
            }
        }
        access == Access::Public
    }
}

/// The module's name for `local`, if this `use` statement could supply it.
fn remote_name<'n>(used: &'n Use, all: &[&Use], local: &'n str) -> Option<&'n str> {
    if let Some(listed) = used.names.iter().find(|listed| listed.local.text == local) {
        return Some(&listed.remote.text);
    }
    let of_same_module = all.iter().filter(|other| other.module.text == used.module.text);
    let is_renamed = of_same_module.flat_map(|other| &other.names).any(|listed| listed.remote.text == local);
    (!used.is_only && !is_renamed).then_some(local)
}
