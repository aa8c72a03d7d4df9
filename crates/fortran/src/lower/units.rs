//! Walks the host code of a file, and makes a launcher for each directive.

use gangway_diagnostics::{Diagnostics, Report, Span};
use gangway_directives::Name;
use gangway_ir::Action;

use super::clauses::{Clauses, has_member};
use super::compute::Enclosing;
use super::{Body, Role};
use crate::host::{Call, Rewriter};
use crate::names::{Program, ScopeId};
use crate::refusals::{Result, invalid, unsupported};
use crate::syntax::{Construct, Directive, Guard, Prefix, Statement, StatementKind, Unit};

pub(super) struct Walker<'w, 's, 'a> {
    pub program: &'w mut Program<'a>,
    pub host: &'w mut Rewriter<'s>,
    diagnostics: &'w mut Diagnostics,
}

/// Fills the program's module, and tells the rewriter what to call.
pub fn lower_file(program: &mut Program, host: &mut Rewriter, diagnostics: &mut Diagnostics) {
    let units = &program.file.units;
    let mut walker = Walker { program, host, diagnostics };
    units.iter().for_each(|unit| walker.unit(unit, None, &Enclosing::default()));
}

impl<'a> Walker<'_, '_, 'a> {
    fn unit(&mut self, unit: &'a Unit, host: Option<ScopeId>, enclosing: &Enclosing) {
        let scope = self.program.unit_scope(unit, host);
        let is_routine = self.export_routine(unit, scope);
        if !is_routine {
            self.block(&unit.body, scope, enclosing);
        }
        unit.contains.iter().for_each(|inner| self.unit(inner, Some(scope), enclosing));
    }

    /// Lowers a procedure that device code in another file may call. Tells whether it has a `routine` directive.
    fn export_routine(&mut self, unit: &'a Unit, scope: ScopeId) -> bool {
        let is_pure = |prefix: &Prefix| matches!(prefix, Prefix::Pure | Prefix::Elemental);
        let is_internal =
            self.program.scopes[scope].parent.is_some_and(|host| self.program.scopes[host].module_name().is_none());
        let is_pure =
            !is_internal && self.program.scopes[scope].procedure().is_some_and(|it| it.prefixes.iter().any(is_pure));
        let has_directive = self
            .program
            .outward(scope)
            .flat_map(|id| self.program.scopes[id].directives())
            .any(|it| it.parsed.name == Name::Routine);
        let Some(id) = (is_pure || has_directive).then(|| self.program.procedure_of(scope).ok()).flatten() else {
            return false;
        };
        let directive = self.program.routine_directive(id, scope);
        // With `bind`, the device has another procedure in its place.
        if directive.map_or(is_pure, |directive| directive.bind.is_none()) {
            let procedure = self.program.model.procedures[id].clone();
            let lowered = self.program.routine(id, &procedure, scope, unit.name.span);
            if directive.is_some() {
                self.report(lowered.map_or_else(|report| vec![*report], |(_, reports)| reports));
            }
        }
        directive.is_some()
    }

    pub fn report(&mut self, reports: Vec<Report>) {
        reports.into_iter().for_each(|report| self.diagnostics.emit(Box::new(report)));
    }

    fn block(&mut self, block: &'a [Statement], scope: ScopeId, enclosing: &Enclosing) {
        block.iter().for_each(|statement| self.statement(statement, scope, enclosing));
    }

    fn statement(&mut self, statement: &'a Statement, scope: ScopeId, enclosing: &Enclosing) {
        match &statement.kind {
            StatementKind::Directive(directive) => self.standalone(directive, scope),
            StatementKind::Construct(construct) => self.construct(statement, construct, scope, enclosing),
            StatementKind::Block(declarations, block) => {
                let inner = self.program.block_scope(declarations, scope);
                self.block(block, inner, enclosing);
            }
            StatementKind::Associate(associations, block) => {
                let names = associations.iter().map(|it| (it.name.text.as_str(), &it.selector));
                let inner = self.program.associate_scope(names, None, scope);
                self.block(block, inner, enclosing);
            }
            StatementKind::SelectType(select) => {
                let name = select.name.as_ref().map(|name| name.text.as_str()).or(select.selector.as_name());
                for (guard, block) in &select.cases {
                    let ty = if let Guard::Type(ty) = guard { Some(ty) } else { None };
                    let inner = self.program.associate_scope(name.map(|name| (name, &select.selector)), ty, scope);
                    self.block(block, inner, enclosing);
                }
            }
            _ => statement.blocks().into_iter().for_each(|block| self.block(block, scope, enclosing)),
        }
    }

    /// Makes a launcher whose body `lower` emits.
    pub fn launcher(
        &mut self,
        scope: ScopeId,
        span: Span,
        lower: impl FnOnce(&mut Body<'_, 'a>) -> Result<()>,
    ) -> Call {
        let mut body = Body::new(self.program, scope, Role::Launcher(scope), span);
        let lowered = lower(&mut body);
        body.recover(lowered);
        let (call, reports) = body.finish_launcher();
        self.report(reports);
        call
    }

    fn standalone(&mut self, directive: &'a Directive, scope: ScopeId) {
        if directive.parsed.name == Name::Cache {
            return;
        }
        let call = self.launcher(scope, directive.span, |body| {
            let statements = directive.parsed.statements(&mut Clauses::on_host(body))?;
            body.block.extend(statements);
            Ok(())
        });
        self.host.replace_directive(directive, &Call { guard: directive.parsed.condition.clone(), ..call });
    }

    fn construct(&mut self, statement: &'a Statement, construct: &'a Construct, scope: ScopeId, enclosing: &Enclosing) {
        let directive = &construct.directive;
        match directive.parsed.name {
            Name::Compute(kind) | Name::Combined(kind) => {
                let call = self.launcher(scope, directive.span, |body| body.compute(construct, kind, enclosing));
                self.host.replace_construct(statement, &call);
            }
            Name::Data => {
                self.standalone(directive, scope);
                let inner = self.inside(directive, scope, enclosing);
                self.block(&construct.body, scope, &inner);
                let call = self.launcher(scope, directive.span, |body| {
                    body.block.push(directive.parsed.end_statement());
                    Ok(())
                });
                construct.end.iter().for_each(|end| self.host.replace_directive(end, &call));
            }
            Name::HostData => self.report(vec![*unsupported("`host_data`", directive.span)]),
            // It has its meaning when device code calls the procedure. The host runs it as it is written.
            _ if self.program.scopes[self.program.unit_around(scope)].procedure().is_some() => {
                self.block(&construct.body, scope, enclosing)
            }
            name => self.report(vec![*invalid(
                format!("`{name}` must stand inside a compute construct or a procedure"),
                directive.span,
            )]),
        }
    }

    /// What holds inside a `data` construct, or after a `declare` directive.
    pub fn inside(&mut self, directive: &Directive, scope: ScopeId, outer: &Enclosing) -> Enclosing {
        let mut inner = Enclosing { default: directive.parsed.default.or(outer.default), ..outer.clone() };
        for data in directive.parsed.data.iter().filter(|data| !has_member(&data.var)) {
            let roots = Body::scratch(self.program, scope).roots(&data.var).unwrap_or_default();
            if data.action == Action::DevicePointer {
                inner.device_pointers.extend(roots.iter().cloned());
            }
            inner.declared.extend(roots);
        }
        inner
    }
}
