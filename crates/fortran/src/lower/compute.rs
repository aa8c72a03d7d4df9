//! Compute constructs.

use gangway_ir::{Action, Compute, ComputeKind, DataDefault};

use super::Body;
use super::clauses::{Clauses, has_member};
use super::value::Value;
use crate::names::Var;
use crate::refusals::{Result, unsupported};
use crate::syntax::{self, Construct};

/// What the data constructs around a compute construct tell it.
#[derive(Clone, Default)]
pub struct Enclosing {
    pub declared: Vec<Var>,
    pub device_pointers: Vec<Var>,
    pub default: Option<DataDefault>,
}

impl<'a> Body<'_, 'a> {
    pub(super) fn compute(&mut self, construct: &'a Construct, kind: ComputeKind, enclosing: &Enclosing) -> Result<()> {
        let (directive, span) = (&construct.directive.parsed, construct.directive.span);
        self.is_in_kernels = kind == ComputeKind::Kernels;
        self.captures.declared.extend(enclosing.declared.iter().cloned());
        let head = directive.compute(kind, enclosing.default, &mut Clauses::on_host(self));
        let body = self.block_of(|body| {
            let is_reduced = |operand: &&syntax::Expr| {
                directive.reductions.iter().any(|(_, it)| it.as_name().is_some() && it.as_name() == operand.as_name())
            };
            let private = body.private_copies(directive.private.iter().filter(|it| !is_reduced(it)), &construct.body);
            let private = body.recover(private).unwrap_or_default();
            body.rebinding(private, |body| {
                if directive.looping.is_some() {
                    return body.directed_loop(construct);
                }
                body.statements(&construct.body);
                Ok(())
            })
        });
        let body = self.recover(body).unwrap_or_default();
        let (waits, mut compute) = head?;
        compute.body = body;
        directive.firstprivate.iter().try_for_each(|operand| self.firstprivate(operand, &mut compute))?;
        self.span = span;
        self.inherit_device_pointers(&enclosing.device_pointers, &mut compute)?;
        self.block.append(&mut self.captures.checks);
        self.block.extend(waits);
        self.with_deep_copies(&construct.directive, compute)
    }

    fn firstprivate(&mut self, operand: &syntax::Expr, compute: &mut Compute) -> Result<()> {
        if has_member(operand) {
            return Err(unsupported("a private copy of a member", operand.span));
        }
        for item in self.items(operand, Action::FirstPrivate)? {
            match item.base.clone().deref(operand.span).folded().as_var() {
                Some(scalar) => compute.firstprivate.push(scalar),
                None => compute.items.push(item),
            }
        }
        Ok(())
    }

    /// `deviceptr` on a data construct or in `declare` holds for the compute constructs inside.
    fn inherit_device_pointers(&mut self, pointers: &[Var], compute: &mut Compute) -> Result<()> {
        for var in pointers {
            let Some(value): Option<Value> = self.frames[0].values.get(var).cloned() else { continue };
            let item = self.item(var.name.clone(), &value, Action::DevicePointer)?;
            if compute.items.iter().all(|own| own.base != item.base) {
                compute.items.push(item);
            }
        }
        Ok(())
    }
}
