//! `host_data`.

use gangway_ir::{self as ir, Action, DataOperation, StmtKind, walk_stmts_mut};

use super::Body;
use super::clauses::Clauses;
use super::compute::Enclosing;
use super::units::Walker;
use crate::host::{DeviceView, Word};
use crate::model::{Storage, Type};
use crate::names::ScopeId;
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{self, Construct, ExprKind, Statement};

impl<'a> Walker<'_, '_, 'a> {
    pub(super) fn host_data(
        &mut self,
        statement: &'a Statement,
        extent: syntax::Extent,
        construct: &'a Construct,
        directive: &'a gangway_directives::Directive<syntax::Expr, syntax::Expr>,
        scope: ScopeId,
        enclosing: &Enclosing,
    ) {
        let mut views = Vec::new();
        let call = self.launcher(scope, directive.span, |body| {
            let operands = directive.data.iter().filter(|data| data.action == Action::Lookup);
            views = operands.map(|data| body.device_view(&data.var)).collect::<Result<_>>()?;
            let mut statements = directive.statements(&mut Clauses::on_host(body))?;
            let mut results = Vec::new();
            walk_stmts_mut(&mut statements, &mut |stmt| {
                let StmtKind::Data(ir::DataDirective { operation: DataOperation::UseDevice, items, .. }) =
                    &mut stmt.kind
                else {
                    return;
                };
                for item in items {
                    // With a false `if`, the host's address stands.
                    let result = body.declare("", item.base.ty.clone(), Some(item.base.clone()));
                    item.device_base = result.as_var();
                    results.push(result);
                }
            });
            body.block.extend(statements);
            for (index, result) in results.into_iter().enumerate() {
                let word = body.value_word(Word::DeviceAddress(index)).cast(ir::Type::I64.pointer_to());
                body.emit_assign(word.deref(directive.span), result.cast(ir::Type::I64));
            }
            Ok(())
        });
        self.host.use_device(statement, extent, &call, &views);

        // Directives in the body see the pointers that hide the variables.
        let (inner, mut enclosing) = (self.program.block_scope(&[], scope), enclosing.clone());
        for view in &views {
            let Some(name) = view.designator.as_name() else { continue };
            let name = syntax::Name { text: name.to_owned(), span: view.designator.span };
            let var = self.program.name_value(inner, &name, view.variable.ty.clone(), view.rank());
            enclosing.device_pointers.push(var);
        }
        self.block(&construct.body, inner, &enclosing);
    }
}

impl Body<'_, '_> {
    fn device_view(&mut self, operand: &syntax::Expr) -> Result<DeviceView> {
        let span = operand.span;
        let designator = if let ExprKind::Apply(base, _) = &operand.kind { base } else { operand };
        let root = match &self.roots(designator)?[..] {
            [root] if root.storage != Storage::Parameter && !designator.to_string().starts_with('/') => root.clone(),
            _ => return Err(invalid("`use_device` takes variables", span)),
        };
        let variable = match &designator.kind {
            ExprKind::Member(whole, name) => {
                let (ty, _) = Body::scratch(self.program, self.scope).type_and_rank(whole)?;
                let path = if let Type::Derived(id) = ty { self.component_path(id, &name.text) } else { None };
                let last = path.and_then(|mut path| path.pop());
                last.ok_or_else(|| invalid(format!("there is no member `{}`", name.text), name.span))?.1.into()
            }
            _ => root.0.clone(),
        };
        let ty = match &variable.ty {
            Type::Character(Some(length)) => format!("character({length})"),
            Type::Character(None) | Type::Unsupported(_) => {
                return Err(unsupported(format!("`use_device` of `{designator}`, for its type,"), span));
            }
            ty => self.program.describe_type(ty).replace('`', ""),
        };
        let optional = crate::names::root_name(designator).filter(|_| root.attributes.optional).map(str::to_owned);
        Ok(DeviceView { designator: designator.clone(), variable, ty, optional })
    }
}
