//! Keeps the device copy of an allocatable under `declare` in step with the host's statements that allocate it.

use gangway_ir::{Action, BinaryOp, DataItem, DataOperation, Expr, ItemFlag, Section};

use super::Body;
use super::units::Walker;
use super::value::product;
use crate::host::{Call, Named, Word};
use crate::model::{Storage, Symbol};
use crate::names::{ScopeId, Var};
use crate::refusals::Result;
use crate::syntax::{self, Argument, ExprKind, Statement, StatementKind};

/// A variable under `declare`, and its name in the statement.
type Followed<'a> = (Var, &'a str);

impl<'a> Walker<'_, '_, 'a> {
    pub(super) fn follow_allocation(&mut self, statement: &'a Statement, scope: ScopeId) {
        let objects = |arguments: &'a [Argument]| {
            arguments.iter().filter(|it| it.keyword.is_none()).filter_map(Argument::as_expr)
        };
        let (before, after) = match &statement.kind {
            StatementKind::Allocate(_, arguments) => {
                let objects =
                    objects(arguments).map(|it| if let ExprKind::Apply(base, _) = &it.kind { base } else { it });
                let followed: Vec<_> = objects.filter_map(|it| self.followed(it, scope)).collect();
                // The host's values are defined only by `source`, but a type's defaults and descriptors count too.
                let has_values = arguments.iter().any(|it| it.keyword.as_ref().is_some_and(|it| it.text == "source"));
                (
                    None,
                    self.for_each(&followed, statement, scope, |body, var, name| body.make_copy(var, name, has_values)),
                )
            }
            StatementKind::Deallocate(arguments) => {
                let followed: Vec<_> = objects(arguments).filter_map(|it| self.followed(it, scope)).collect();
                (self.for_each(&followed, statement, scope, Body::drop_copy), None)
            }
            StatementKind::Assign(assignment) => {
                let followed = self.followed(&assignment.target, scope).filter(|(var, _)| var.attributes.allocatable);
                (None, self.for_each(followed.as_slice(), statement, scope, Body::follow_assignment))
            }
            StatementKind::Call(callee, arguments) if callee.as_name() == Some("move_alloc") => {
                self.follow_move(statement, arguments, scope)
            }
            _ => return,
        };
        if before.is_some() || after.is_some() {
            self.host.surround(statement, before.as_slice(), after.as_slice());
        }
    }

    fn followed(&mut self, object: &'a syntax::Expr, scope: ScopeId) -> Option<Followed<'a>> {
        let name = object.as_name()?;
        let Ok(Some(Symbol::Variable(variable))) = self.program.lookup(scope, name, object.span) else { return None };
        let var = Var(variable);
        (var.is_indirect() && self.program.is_declared(&var)).then_some((var, name))
    }

    fn for_each<'p>(
        &'p mut self,
        followed: &[Followed],
        statement: &Statement,
        scope: ScopeId,
        lower: impl Fn(&mut Body<'p, 'a>, &Var, &str) -> Result<()>,
    ) -> Option<Call> {
        let all = |body: &mut Body<'p, 'a>| followed.iter().try_for_each(|(var, name)| lower(body, var, name));
        (!followed.is_empty()).then(|| self.launcher(scope, statement.span, all))
    }

    /// The data keeps its address, and so its device copy, which changes hands.
    fn follow_move(
        &mut self,
        statement: &Statement,
        arguments: &'a [Argument],
        scope: ScopeId,
    ) -> (Option<Call>, Option<Call>) {
        let mut followed = |position: usize, keyword: &str| {
            let by_keyword = arguments.iter().find(|it| it.keyword.as_ref().is_some_and(|it| it.text == keyword));
            self.followed(by_keyword.or(arguments.get(position))?.as_expr()?, scope)
        };
        let (from, to) = (followed(0, "from"), followed(1, "to"));
        let is_handed_over = from.is_some() && to.is_some();
        let before = (from.is_some() || to.is_some()).then(|| {
            self.launcher(scope, statement.span, |body| {
                to.iter().try_for_each(|(var, name)| body.drop_copy(var, name))?;
                from.iter().try_for_each(|(var, name)| match is_handed_over {
                    true => body.change_attachment(var, name, DataOperation::Exit, Action::Detach),
                    false => body.drop_copy(var, name),
                })
            })
        });
        let after = self.for_each(to.as_slice(), statement, scope, |body, var, name| match is_handed_over {
            true => body.change_attachment(var, name, DataOperation::Enter, Action::Attach),
            false => body.make_copy(var, name, true),
        });
        (before, after)
    }
}

impl Body<'_, '_> {
    /// A module's variable is reached through its descriptor, so that the device's descriptor follows.
    fn allocation_item(&mut self, var: &Var, name: &str, action: Action) -> Result<DataItem> {
        let value = match var.storage {
            Storage::Module { .. } => self.static_variable(var)?,
            _ => self.variable(var, name)?,
        };
        self.item(name.to_owned(), &value, action)
    }

    fn make_copy(&mut self, var: &Var, name: &str, has_values: bool) -> Result<()> {
        let is_copied = has_values || matches!(var.ty, crate::model::Type::Derived(_));
        let item = self.allocation_item(var, name, if is_copied { Action::CopyIn } else { Action::Create })?;
        self.emit_data(DataOperation::Enter, vec![item]);
        Ok(())
    }

    pub(super) fn drop_copy(&mut self, var: &Var, name: &str) -> Result<()> {
        let item = self.allocation_item(var, name, Action::Delete)?;
        self.emit_data(DataOperation::Exit, vec![DataItem { flags: vec![ItemFlag::Finalize], ..item }]);
        Ok(())
    }

    fn change_attachment(&mut self, var: &Var, name: &str, operation: DataOperation, action: Action) -> Result<()> {
        let item = self.allocation_item(var, name, action)?;
        if item.holder.is_some() {
            self.emit_data(operation, vec![item]);
        }
        Ok(())
    }

    /// An assignment allocates its variable anew if the shapes differ.
    fn follow_assignment(&mut self, var: &Var, name: &str) -> Result<()> {
        let (named, item) = (Named::new(var, name), self.allocation_item(var, name, Action::Delete)?);
        let mut earlier = |word| self.value_word(Word::Earlier(Box::new(word)));
        let base = earlier(Word::Address(named.clone())).cast(item.base.ty.clone());
        let rank = var.shape.rank().unwrap_or(0);
        let mut counts: Vec<_> = (0..rank).map(|dimension| earlier(Word::Extent(named.clone(), dimension))).collect();
        if item.section.dimensions.len() > rank {
            counts.insert(0, earlier(Word::Length(named)));
        }
        let differs = |a: &Expr, b: &Expr| Expr::binary(BinaryOp::Ne, a.clone(), b.clone());
        let pairs = counts.iter().zip(&item.section.dimensions);
        let has_moved = pairs.fold(differs(&base, &item.base), |any, (old, new)| any.or(differs(old, &new.count)));
        let section = Section::contiguous(Expr::i64(0), product(counts));
        self.guarded(has_moved, |body| {
            let old = DataItem { base, section, flags: vec![ItemFlag::Finalize], ..item };
            body.emit_data(DataOperation::Exit, vec![old]);
            body.make_copy(var, name, true)
        })
    }
}
