//! `-gpu=deepcopy`: a clause that names an object also moves what its allocatable and pointer members hold.
//!
//! The members are entered after their parent and exited before it, by loops on the host.

use gangway_ir::{Action, Block, Compute, DataDefault, DataDirective, DataOperation, Expr, ItemFlag, StmtKind};

use super::Body;
use super::clauses::Clauses;
use super::value::Value;
use crate::model::{Storage, Type, TypeId};
use crate::refusals::Result;
use crate::syntax::{self, Directive};

/// An object of a clause.
pub struct Object {
    name: String,
    value: Value,
    action: Action,
    flags: Vec<ItemFlag>,
}

/// What is done to each member.
struct Step<'s> {
    operation: DataOperation,
    action: Action,
    flags: &'s [ItemFlag],
    queue: &'s Expr,
}

/// `None` if the clause does nothing to members at this end.
fn action_at(operation: DataOperation, action: Action) -> Option<Action> {
    use Action::*;
    Some(match (operation, action) {
        (DataOperation::Enter, Copy | CopyIn) => CopyIn,
        (DataOperation::Enter, Create | CopyOut) => Create,
        (DataOperation::Exit, Copy | CopyOut) => CopyOut,
        (DataOperation::Exit, CopyIn | Create | Delete) => Delete,
        (DataOperation::Update, UpdateHost | UpdateDevice) => action,
        _ => return None,
    })
}

impl Body<'_, '_> {
    /// What a data directive does to the members of its objects. `operation` is `Enter`, `Exit` or `Update`.
    pub(super) fn deep_copies(&mut self, directive: &Directive, operation: DataOperation) -> Result<Block> {
        let objects = self.deep_objects(directive)?;
        if objects.is_empty() {
            return Ok(Block::new());
        }
        let mut clauses = Clauses::on_host(self);
        let (condition, queue) = (directive.parsed.guard(&mut clauses)?, directive.parsed.queue(&mut clauses)?);
        self.span = directive.span;
        self.block_of(|body| {
            body.guarded(condition, |body| {
                // The members leave before the directive's own statements, and so before its waits.
                if directive.parsed.name == gangway_directives::Name::ExitData {
                    let waits = directive.parsed.wait_statements(&queue, &mut Clauses::on_host(body))?;
                    body.block.extend(waits);
                }
                body.move_objects(&objects, operation, &queue, false)
            })
        })
    }

    /// Emits a compute construct, with the objects that it names or uses on the device around it.
    pub(super) fn with_deep_copies(&mut self, directive: Option<&Directive>, compute: Compute) -> Result<()> {
        let span = self.function.span;
        let mut objects = directive.map_or(Ok(Vec::new()), |directive| self.deep_objects(directive))?;
        if self.program.deep_copy && compute.default == DataDefault::Implicit {
            let clauses = directive.iter().flat_map(|directive| &directive.parsed.data);
            let named: Vec<_> = clauses.filter_map(|it| crate::names::root_name(&it.var)).collect();
            for (var, name) in self.captured_variables() {
                if !named.contains(&name.as_str()) && !self.captures.declared.contains(&var) && self.has_depth(&var.ty)
                {
                    let action = if var.attributes.intent_in { Action::CopyIn } else { Action::Copy };
                    objects.push(Object { value: self.variable(&var, &name)?, name, action, flags: Vec::new() });
                }
            }
        }
        self.span = span;
        let (offload, queue) = (compute.offload.clone(), compute.queue.clone());
        let around = |body: &mut Self, operation| match objects.is_empty() {
            true => Ok(()),
            false => body.guarded(offload.clone(), |body| body.move_objects(&objects, operation, &queue, true)),
        };
        around(self, DataOperation::Enter)?;
        self.emit(StmtKind::Compute(Box::new(compute)));
        around(self, DataOperation::Exit)
    }

    fn deep_objects(&mut self, directive: &Directive) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        let is_block = |operand: &syntax::Expr| operand.as_name().is_some_and(|name| name.starts_with('/'));
        for data in
            directive.parsed.data.iter().filter(|it| self.program.deep_copy && !is_block(&it.var)).collect::<Vec<_>>()
        {
            if self.roots(&data.var)?.iter().all(|root| root.storage != Storage::Parameter) {
                let value = self.data_of(&data.var)?;
                let object =
                    Object { name: data.var.to_string(), value, action: data.action, flags: data.flags.clone() };
                objects.extend(self.has_depth(&object.value.ty()).then_some(object));
            }
        }
        Ok(objects)
    }

    fn has_depth(&self, ty: &Type) -> bool {
        let Type::Derived(id) = ty else { return false };
        self.program.model.types[*id].components.iter().any(|it| it.is_indirect() || self.has_depth(&it.ty))
    }

    fn move_objects(&mut self, objects: &[Object], operation: DataOperation, queue: &Expr, whole: bool) -> Result<()> {
        for Object { name, value, action, flags } in objects {
            let Some(action) = action_at(operation, *action) else { continue };
            self.move_object(name, value, whole, &Step { operation, action, flags, queue }, &mut Vec::new())?;
        }
        Ok(())
    }

    /// `is_separate` tells that the value's own storage must be moved too. `path` holds the types around it.
    fn move_object(
        &mut self,
        name: &str,
        value: &Value,
        is_separate: bool,
        step: &Step,
        path: &mut Vec<TypeId>,
    ) -> Result<()> {
        let mut own = None;
        if is_separate {
            let mut item = self.item(name.to_owned(), value, step.action)?;
            item.flags.extend(step.flags);
            let data = DataDirective { operation: step.operation, items: vec![item], queue: step.queue.clone() };
            own = Some(StmtKind::Data(data));
        }
        own.take_if(|_| step.operation != DataOperation::Exit).into_iter().for_each(|data| self.emit(data));
        // A list or a tree is followed for one step only, since it may hold a cycle.
        if let Type::Derived(id) = value.ty()
            && self.has_depth(&value.ty())
            && !path.contains(&id)
        {
            path.push(id);
            let exists = self.exists(None, value)?.and(self.is_addressable(value)?);
            self.guarded(exists, |body| {
                body.in_order(&value.extents(body.span)?, |body, at| {
                    let element = value.nth(body, at)?;
                    body.move_members(name, id, &element, step, path)
                })
            })?;
            path.pop();
        }
        own.into_iter().for_each(|data| self.emit(data));
        Ok(())
    }

    /// A captured scalar that is absent or unallocated has a null address.
    fn is_addressable(&mut self, value: &Value) -> Result<Expr> {
        let Value::Scalar(scalar) = value else { return Ok(Expr::bool(true)) };
        let is_it = |known: &Value| matches!(known, Value::Scalar(it) if it.expr == scalar.expr);
        let var = self.frames[0].values.iter().find(|(_, known)| is_it(known)).map(|(var, _)| var.clone());
        self.exists(var.filter(|var| var.attributes.optional || var.is_indirect()).as_ref(), value)
    }

    fn move_members(
        &mut self,
        name: &str,
        id: TypeId,
        whole: &Value,
        step: &Step,
        path: &mut Vec<TypeId>,
    ) -> Result<()> {
        for (index, component) in self.program.model.types[id].components.clone().iter().enumerate() {
            // Device code cannot use a member that cannot be described, so it need not move.
            if let Ok(member) = self.component(whole.clone(), index, component) {
                self.move_object(&format!("{name}%{}", component.name), &member, component.is_indirect(), step, path)?;
            }
        }
        Ok(())
    }
}
