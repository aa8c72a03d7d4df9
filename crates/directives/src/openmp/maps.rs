//! What becomes of the variables that no clause of `target` names.

use gangway_ir::*;

use super::{InvalidOpenMp, Unlisted};
use crate::{Directive, Lowered};

/// The kinds of variable that `defaultmap` tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Scalar,
    Aggregate,
    Pointer,
    Allocatable,
}

impl Category {
    /// As far as the IR tells. `None` for what is no variable of the user's.
    pub fn of(capture: &Capture, function: &Function) -> Option<Self> {
        match (&capture.passing, &function.vars[capture.var].ty) {
            (Passing::Value, _) => None,
            (Passing::Array(_), _) | (_, Type::Record(_)) => Some(Self::Aggregate),
            (_, Type::Pointer(_)) => Some(Self::Pointer),
            _ => Some(Self::Scalar),
        }
    }
}

impl<E, V> Directive<E, V> {
    /// Carries out `defaultmap` for one variable that the construct captures.
    pub fn map_by_default(
        &self,
        compute: &mut Compute,
        capture: &Capture,
        category: Category,
        function: &Function,
    ) -> Lowered<()> {
        let mut rules = self.openmp.iter().flat_map(|openmp| &openmp.defaultmap);
        let rule = rules.find(|(wanted, _)| wanted.is_none_or(|wanted| wanted == category));
        let rule = match rule.map_or(Unlisted::Default, |(_, rule)| *rule) {
            Unlisted::Default if category == Category::Scalar && !capture.is_declared => {
                Unlisted::Mapped(Action::FirstPrivate)
            }
            rule => rule,
        };
        let var = capture.var;
        let is_listed = compute.firstprivate.contains(&var) || compute.items.iter().any(|item| item.base.mentions(var));
        let mut is_used = false;
        walk_exprs(&compute.body, &mut |node| is_used |= node.as_var() == Some(var));
        let is_index = any_stmt(&compute.body, |stmt| matches!(&stmt.kind, StmtKind::Loop(it) if it.var == var));
        if is_index && !is_listed && !capture.is_declared && rule != Unlisted::Mapped(Action::Copy) {
            compute.firstprivate.push(var);
        }
        if is_listed || is_index || !is_used {
            return Ok(());
        }
        let (name, span, value) = (function.vars[var].name.clone(), self.span, function.read(var));
        let (action, base, section) = match (rule, &capture.passing) {
            (Unlisted::Refused, _) if !capture.is_declared => {
                let problem = format!("`{name}` is in no clause, which `defaultmap(none)` asks for");
                return Err(InvalidOpenMp { span, problem }.into());
            }
            (Unlisted::Mapped(Action::FirstPrivate), Passing::Address) => {
                compute.firstprivate.push(var);
                return Ok(());
            }
            (Unlisted::Mapped(action), Passing::Address) if category != Category::Pointer => {
                (action, value.address(), Section::scalar())
            }
            (Unlisted::Mapped(action), Passing::Array(Some(whole))) => (action, value, whole.clone()),
            _ => return Ok(()),
        };
        let flags = Vec::new();
        compute.items.push(DataItem { name, span, action, flags, base, section, holder: None, device_base: None });
        Ok(())
    }
}
