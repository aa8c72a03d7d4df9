//! Whether an array has a second name.

use super::{Program, ScopeId, Var, root_name};
use crate::model::{Storage, Symbol, Variable};

impl Program<'_> {
    /// Whether code in `scope` that uses only the variables `used` can reach the array by no other name.
    pub fn is_unaliased(&mut self, array: &Var, scope: ScopeId, used: &[Var]) -> bool {
        let may_cover = |other: &Var| match (&array.storage, &other.storage) {
            _ if other.attributes.overlaid => true,
            (Storage::Common { symbol, .. }, Storage::Common { symbol: block, .. }) if other != array => {
                symbol == block && (self.home(array).is_none() || self.home(array) != self.home(other))
            }
            _ => false,
        };
        !(array.attributes.pointer
            || array.attributes.target
            || used.iter().any(may_cover)
            || self.is_selector(array, scope))
    }

    /// Whether an associate name around `scope` stands for it, or for a part of it.
    pub fn is_selector(&mut self, array: &Variable, scope: ScopeId) -> bool {
        let around = self.outward(scope).map(|id| &self.scopes[id]);
        let selectors: Vec<_> =
            around.flat_map(|it| it.entries.values().filter_map(|entry| it.parent.zip(entry.selector))).collect();
        selectors.into_iter().any(|(outer, selector)| {
            let found = root_name(selector).and_then(|name| self.lookup(outer, name, selector.span).ok()?);
            matches!(found, Some(Symbol::Variable(it)) if std::ptr::eq(&*it, array))
        })
    }
}
