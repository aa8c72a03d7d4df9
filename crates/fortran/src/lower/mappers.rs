//! `declare mapper`: what a clause maps in the place of an object.

use gangway_directives::{Operands, through_mapper};
use gangway_ir::{Action, DataItem};

use super::Body;
use super::clauses::Clauses;
use crate::model::{Symbol, Type};
use crate::refusals::{Result, unsupported};
use crate::syntax::{ArgumentValue, Directive, Expr, ExprKind};

impl<'a> Body<'_, 'a> {
    /// The mapper of this name for the type: the nearest around, or else one of a module in this file.
    fn mapper(&mut self, ty: &Type, name: &str) -> Option<&'a Directive> {
        let modules = self.program.scopes.ids().filter(|id| self.program.scopes[*id].module_name().is_some());
        let scopes: Vec<_> = self.program.outward(self.scope).chain(modules).collect();
        scopes.into_iter().find_map(|scope| {
            let directives: Vec<&'a Directive> = self.program.scopes[scope].directives().collect();
            directives.into_iter().find(|directive| {
                let mapper = directive.parsed.openmp.as_ref().and_then(|it| it.mapper.as_ref()).filter(|it| it.name == name);
                let symbol = mapper.map(|mapper| self.program.lookup(scope, &mapper.ty, directive.span));
                matches!(symbol, Some(Ok(Some(Symbol::Type(id) | Symbol::Generic { ty: Some(id), .. }))) if *ty == Type::Derived(id))
            })
        })
    }

    /// `None` if the object has no mapper of this name.
    pub(super) fn mapped_items(&mut self, object: &Expr, name: &str, action: Action) -> Result<Option<Vec<DataItem>>> {
        let Ok((ty @ Type::Derived(_), rank)) = Body::scratch(self.program, self.scope).type_and_rank(object) else {
            return Ok(None);
        };
        let Some(Directive { parsed, .. }) = self.mapper(&ty, name) else { return Ok(None) };
        if rank > 0 {
            return Err(unsupported("an array of objects that have a mapper", object.span));
        }
        let own = parsed.openmp.as_ref().and_then(|it| it.mapper.as_ref()?.var.as_name()).unwrap_or_default();
        let mut items = Vec::new();
        for (at, data) in parsed.data.iter().enumerate() {
            let Some(action) = through_mapper(data.action, action) else { continue };
            let mut part = data.var.clone();
            substitute(&mut part, own, object);
            let member = if part == *object { None } else { self.mapped_items(&part, parsed.mapper_of(at), action)? };
            let found = member.map_or_else(|| Clauses::on_host(self).items(&part, action), Ok)?;
            items.extend(found.into_iter().map(|item| DataItem { flags: data.flags.clone(), ..item }));
        }
        Ok(Some(items))
    }
}

fn substitute(expr: &mut Expr, name: &str, by: &Expr) {
    let mut operands: Vec<&mut Expr> = Vec::new();
    if expr.as_name() == Some(name) {
        return *expr = by.clone();
    }
    match &mut expr.kind {
        ExprKind::Apply(base, arguments) => {
            operands.push(base);
            for argument in arguments {
                match &mut argument.value {
                    ArgumentValue::Expr(value) => operands.push(value),
                    ArgumentValue::Range(range) => {
                        operands.extend([&mut range.lower, &mut range.upper, &mut range.stride].into_iter().flatten())
                    }
                    _ => {}
                }
            }
        }
        ExprKind::Member(operand, _) | ExprKind::Parentheses(operand) | ExprKind::Unary(_, operand) => {
            operands.push(operand)
        }
        ExprKind::Binary(_, left, right) => operands.extend([&mut **left, right]),
        _ => {}
    }
    operands.into_iter().for_each(|operand| substitute(operand, name, by));
}
