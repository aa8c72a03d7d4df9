//! Compute constructs.

use gangway_ir::{Action, Compute, ComputeKind, DataDefault};

use super::Body;
use super::clauses::{Clauses, has_member};
use super::value::Value;
use crate::model::{Storage, Symbol};
use crate::names::{Fate, Var, pointers_aimed_first, root_name};
use crate::refusals::{PrivateReadAfter, Result, unsupported};
use crate::syntax::{self, Construct, Directive, Statement, StatementKind, any_statement};

/// What the data constructs around a compute construct tell it.
#[derive(Clone, Default)]
pub struct Enclosing {
    pub declared: Vec<Var>,
    pub device_pointers: Vec<Var>,
    pub default: Option<DataDefault>,
    /// This is the host's version of a procedure with a `routine` directive.
    pub is_in_routine: bool,
}

impl<'a> Body<'_, 'a> {
    pub(super) fn compute(
        &mut self,
        statement: &'a Statement,
        construct: &'a Construct,
        kind: ComputeKind,
        enclosing: &Enclosing,
    ) -> Result<()> {
        let (directive, span) = (&construct.directive.parsed, construct.directive.span);
        self.is_in_kernels = kind == ComputeKind::Kernels;
        self.captures.declared.extend(enclosing.declared.iter().cloned());
        let head = directive.compute(kind, enclosing.default, &mut Clauses::on_host(self));
        let body = self.block_of(|body| {
            let is_reduced = |operand: &&syntax::Expr| {
                directive.reductions.iter().any(|(_, it)| it.as_name().is_some() && it.as_name() == operand.as_name())
            };
            let private = body.private_copies(directive.private.iter().filter(|it| !is_reduced(it)), &construct.body);
            let mut private = body.recover(private).unwrap_or_default();
            let aimed = body.aimed_pointers(construct)?;
            private.splice(0..0, aimed);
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
        self.block.extend(waits);
        self.warn_of_lost_values(statement, construct);
        self.finish_compute(statement, Some(&construct.directive), compute, enclosing)
    }

    /// A pointer that is given a target before any other use is a temporary, and private as other scalars are.
    pub(super) fn aimed_pointers(&mut self, construct: &'a Construct) -> Result<Vec<(Var, Value)>> {
        let mut pointers = Vec::new();
        for name in pointers_aimed_first(&construct.body) {
            let Ok(Some(Symbol::Variable(variable))) = self.program.lookup(self.scope, name, self.span) else {
                continue;
            };
            let var = Var(variable);
            if var.attributes.pointer && var.storage == Storage::Local {
                let pointer = self.local_pointer(&var)?;
                self.note_aliasing(&var, &pointer)?;
                pointers.push((var, pointer));
            }
        }
        Ok(pointers)
    }

    /// Emits a construct whose clauses and body are lowered.
    pub(super) fn finish_compute(
        &mut self,
        statement: &Statement,
        directive: Option<&Directive>,
        mut compute: Compute,
        enclosing: &Enclosing,
    ) -> Result<()> {
        self.inherit_device_pointers(&enclosing.device_pointers, &mut compute)?;
        self.note_fates(statement, &compute, false);
        self.block.append(&mut self.captures.checks);
        self.with_deep_copies(directive, compute)
    }

    fn warn_of_lost_values(&mut self, statement: &Statement, construct: &Construct) {
        let directive = &construct.directive.parsed;
        let looping = directive.looping.as_ref();
        let reduced = directive.reductions.iter().chain(looping.iter().flat_map(|it| &it.reductions));
        let reduced: Vec<_> = reduced.filter_map(|(_, it)| root_name(it)).collect();
        for operand in directive.private.iter().chain(looping.iter().flat_map(|it| &it.private)) {
            let Some(name) = root_name(operand).filter(|name| !reduced.contains(name)) else { continue };
            let assigns =
                |it: &StatementKind| matches!(it, StatementKind::Assign(it) if root_name(&it.target) == Some(name));
            if any_statement(&construct.body, &assigns)
                && let Ok(var) = self.program.variable(self.scope, name, operand.span)
                && let Fate::Read(span) = self.program.fate_after(statement, self.scope, &var)
            {
                self.errors.push(*Box::from(PrivateReadAfter { name, span, clause: operand.span }));
            }
        }
    }

    pub(super) fn firstprivate(&mut self, operand: &syntax::Expr, compute: &mut Compute) -> Result<()> {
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
    pub(super) fn inherit_device_pointers(&mut self, pointers: &[Var], compute: &mut Compute) -> Result<()> {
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
