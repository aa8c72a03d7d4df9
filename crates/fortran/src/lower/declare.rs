//! The `declare` directive: static data is mapped when a device starts, a procedure's data for the length of a call, and
//! an allocatable for as long as it is allocated.

use gangway_diagnostics::Span;
use gangway_directives::{DataVar, Name};
use gangway_ir::{Action, DataDirective, DataItem, DataOperation, Expr, FunctionKind, QUEUE_SYNC, StmtKind};

use super::compute::Enclosing;
use super::units::Walker;
use super::{Body, Role};
use crate::host::Call;
use crate::model::{Literal, Storage, Symbol};
use crate::names::{Program, ScopeId, Var, root_name};
use crate::refusals::{Result, ShapeInDeclare, invalid};
use crate::syntax::{self, Directive, ExprKind, Unit, UnitKind};

/// One variable of a `declare` directive.
struct Declared<'a> {
    var: Var,
    data: &'a DataVar<syntax::Expr>,
}

impl Declared<'_> {
    fn makes_copy(&self) -> bool {
        makes_copy(self.data)
    }

    /// Whether its device copy outlives a call.
    fn is_lasting(&self) -> bool {
        self.makes_copy() && !matches!(self.var.storage, Storage::Local | Storage::Dummy)
    }

    fn is_static(&self) -> bool {
        matches!(self.var.storage, Storage::Module { .. } | Storage::Common { .. })
    }

    fn lasting_action(&self) -> Action {
        if matches!(self.data.action, Action::Copy | Action::CopyIn) { Action::CopyIn } else { Action::Create }
    }
}

fn makes_copy(data: &DataVar<syntax::Expr>) -> bool {
    !data.is_link && matches!(data.action, Action::Create | Action::CopyIn | Action::Copy | Action::CopyOut)
}

/// A module's constant of this name lists its variables under `declare`, so that its `.mod` file tells other files.
fn list_name(module: &str) -> String {
    format!("gangway_declared_{module}").chars().take(63).collect()
}

impl<'a> Program<'a> {
    fn declare_directives(&self, scope: ScopeId) -> Vec<&'a Directive> {
        self.scopes[scope].directives().filter(|directive| directive.parsed.name == Name::Declare).collect()
    }

    /// Whether a `declare` directive beside the variable's declaration gives it a device copy.
    pub(super) fn is_declared(&mut self, var: &Var) -> bool {
        let Some((home, entry)) = self.entry_of(var) else {
            let Storage::Module { module, .. } = &var.storage else { return false };
            let list = self.module_constant(module, &list_name(module));
            let Some(Literal::Character(names)) = list else { return false };
            return names.split(|byte| *byte == b' ').any(|name| name == var.name.as_bytes());
        };
        let block = entry.common.map(|block| format!("/{block}/"));
        let operands = self.declare_directives(home).into_iter().flat_map(|directive| &directive.parsed.data);
        let mut names = operands.filter(|data| makes_copy(data)).filter_map(|data| root_name(&data.var));
        names.any(|name| name == var.name || Some(name) == block.as_deref())
    }
}

impl<'a> Walker<'_, '_, 'a> {
    /// Carries out the unit's `declare` directives. Gives what holds in its body.
    pub(super) fn declares(&mut self, unit: &'a Unit, scope: ScopeId, outer: &Enclosing) -> Enclosing {
        let (mut enclosing, mut entering, mut leaving) = (outer.clone(), Vec::new(), Vec::new());
        let has_body = matches!(unit.kind, UnitKind::Program | UnitKind::Procedure(_) | UnitKind::SeparateProcedure);
        let mut listed = Vec::new();
        for startup in
            self.program.scopes[scope].directives().filter_map(|it| it.parsed.requirement()).collect::<Vec<_>>()
        {
            self.program.output.module.functions.add(startup);
        }
        for directive in self.program.declare_directives(scope) {
            enclosing = self.inside(directive, scope, &enclosing);
            let declared = self.declared(directive, scope);
            let (statics, others): (Vec<_>, Vec<_>) = declared.iter().partition(|it| it.is_lasting() && it.is_static());
            self.startup(directive.span, scope, &statics);
            listed.extend(statics.iter().map(|it| it.var.name.clone()));
            let others: Vec<_> = others.into_iter().filter(|it| !it.data.is_link).collect();
            if has_body && !others.is_empty() {
                let (start, end) = self.around_call(directive, scope, &others);
                entering.push(start);
                leaving.insert(0, end);
            }
        }
        if !entering.is_empty() {
            self.host.bracket(unit, &entering, &leaving);
        }
        if unit.kind == UnitKind::Module && !listed.is_empty() {
            self.host.export(unit, &list_name(&unit.name.text), &listed.join(" "));
        }
        enclosing
    }

    fn declared(&mut self, directive: &'a Directive, scope: ScopeId) -> Vec<Declared<'a>> {
        let mut declared = Vec::new();
        for data in &directive.parsed.data {
            // `declare target` names procedures too.
            let name = data.var.as_name().filter(|name| directive.parsed.openmp.is_some() && !name.starts_with('/'));
            let symbol = name.map(|name| self.program.lookup(scope, name, data.var.span));
            if symbol.is_some_and(|symbol| !matches!(symbol, Ok(Some(Symbol::Variable(_))))) {
                continue;
            }
            let roots = check_whole(data).and_then(|()| Body::scratch(self.program, scope).roots(&data.var));
            match roots {
                Ok(roots) => declared.extend(roots.into_iter().map(|var| Declared { var, data })),
                Err(report) => self.report(vec![*report]),
            }
        }
        declared.retain(|it| it.var.storage != Storage::Parameter);
        declared
    }

    fn startup(&mut self, span: Span, scope: ScopeId, statics: &[&Declared]) {
        let mut body = Body::new(self.program, scope, Role::Routine, span);
        let mut items = Vec::new();
        for declared in statics {
            // What a device cannot hold, it cannot use either, and a use is refused.
            items.extend(body.static_item(declared).ok());
        }
        if !items.is_empty() {
            // A region that is never closed, so that no `exit data` removes the copies.
            body.emit_data(DataOperation::Begin, items);
            let (function, _) = body.finish(FunctionKind::Startup);
            self.program.output.module.functions.add(function);
        }
    }

    /// The launchers for the start and the end of a procedure.
    fn around_call(&mut self, directive: &Directive, scope: ScopeId, declared: &[&Declared]) -> (Call, Call) {
        let start = self.launcher(scope, directive.span, |body| {
            let (mut lasting, mut passing) = (Vec::new(), Vec::new());
            for it in
                declared.iter().filter(|it| !(it.makes_copy() && it.var.attributes.allocatable && it.is_lasting()))
            {
                let (list, action) =
                    if it.is_lasting() { (&mut lasting, it.lasting_action()) } else { (&mut passing, it.data.action) };
                let mut items = match it.data.var.as_name() {
                    Some(_) => vec![body.whole_item(&it.var, &it.var.name, action)?],
                    None => body.items(&it.data.var, action)?,
                };
                items.iter_mut().for_each(|item| item.flags.extend(&it.data.flags));
                list.append(&mut items);
            }
            body.span = directive.span;
            if !lasting.is_empty() {
                body.emit_data(DataOperation::Enter, lasting);
            }
            body.emit_data(DataOperation::Begin, passing);
            Ok(())
        });
        let end = self.launcher(scope, directive.span, |body| {
            // The host is about to deallocate these.
            let locals = declared.iter().filter(|it| it.var.storage == Storage::Local && it.var.attributes.allocatable);
            for local in locals.filter(|it| it.makes_copy()) {
                body.drop_copy(&local.var, &local.var.name)?;
            }
            body.block.push(directive.parsed.end_statement());
            Ok(())
        });
        (start, end)
    }
}

/// `create(a(2,3))` is a shape that was written by mistake. Sections are allowed.
fn check_whole(data: &DataVar<syntax::Expr>) -> Result<()> {
    let operand = &data.var;
    match &operand.kind {
        ExprKind::Apply(base, subscripts) if subscripts.iter().all(|it| it.as_expr().is_some()) => {
            let clause = match data.action {
                Action::DevicePointer => "deviceptr".to_owned(),
                action => format!("{action:?}").to_ascii_lowercase(),
            };
            Err(ShapeInDeclare { span: operand.span, clause, name: base.to_string() }.into())
        }
        _ if super::clauses::has_member(operand) => {
            Err(invalid("`declare` takes whole variables, and not their members", operand.span))
        }
        _ => Ok(()),
    }
}

impl Body<'_, '_> {
    pub(super) fn emit_data(&mut self, operation: DataOperation, items: Vec<DataItem>) {
        self.emit(StmtKind::Data(DataDirective { operation, items, queue: Expr::i64(QUEUE_SYNC) }));
    }

    pub(super) fn whole_item(&mut self, var: &Var, name: &str, action: Action) -> Result<DataItem> {
        let value = self.variable(var, name)?;
        self.item(name.to_owned(), &value, action)
    }

    /// For an allocatable or a pointer it is the descriptor, which is copied so that it starts out as null.
    fn static_item(&mut self, declared: &Declared) -> Result<DataItem> {
        let var = &declared.var;
        let item = self.whole_item(var, &var.name, declared.lasting_action())?;
        Ok(match item.holder {
            Some(holder) => DataItem {
                base: holder.address(),
                section: gangway_ir::Section::scalar(),
                action: Action::CopyIn,
                holder: None,
                ..item
            },
            None => item,
        })
    }
}
