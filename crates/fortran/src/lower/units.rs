//! Walks the host code of a file, and makes a launcher for each directive.

use gangway_diagnostics::{Diagnostics, Report, Span};
use gangway_directives::Name;
use gangway_ir::{Action, DataOperation};

use super::clauses::{Clauses, has_member};
use super::compute::Enclosing;
use super::{Body, Role};
use crate::host::{Call, Rewriter};
use crate::names::{Program, ScopeId};
use crate::refusals::{Result, invalid};
use crate::syntax::{
    Construct, Directive, Extent, Guard, LoopControl, Statement, StatementKind, Unit, UnitKind, any_statement,
};

pub(super) struct Walker<'w, 's, 'a> {
    pub program: &'w mut Program<'a>,
    pub host: &'w mut Rewriter<'s>,
    diagnostics: &'w mut Diagnostics,
    /// The line of the outermost loop around the current statement.
    host_loop: Option<u32>,
    /// The current statement is in no series, and one may start at it.
    seeks_series: bool,
}

/// Fills the program's module, and tells the rewriter what to call.
pub fn lower_file(program: &mut Program, host: &mut Rewriter, diagnostics: &mut Diagnostics) {
    let units = &program.file.units;
    let mut walker = Walker { program, host, diagnostics, host_loop: None, seeks_series: false };
    units.iter().for_each(|unit| walker.unit(unit, None, &Enclosing::default()));
}

impl<'a> Walker<'_, '_, 'a> {
    fn unit(&mut self, unit: &'a Unit, host: Option<ScopeId>, enclosing: &Enclosing) {
        let scope = self.program.unit_scope(unit, host);
        let is_routine = self.export_routine(unit, scope);
        let mut enclosing = enclosing.clone();
        enclosing.is_in_routine |= is_routine && !has_compute(&unit.body);
        if !enclosing.is_in_routine {
            enclosing = self.declares(unit, scope, &enclosing);
        }
        self.seeks_series = self.host.may_offload(self.program.stdpar)
            && !enclosing.is_in_routine
            && !self.host.has_host_directives(unit);
        self.block(&unit.body, scope, &enclosing);
        unit.contains.iter().for_each(|inner| self.unit(inner, Some(scope), &enclosing));
    }

    /// Lowers a procedure that device code in another file may call. Tells whether it has a `routine` directive.
    fn export_routine(&mut self, unit: &'a Unit, scope: ScopeId) -> bool {
        let is_internal =
            self.program.scopes[scope].parent.is_some_and(|host| self.program.scopes[host].module_name().is_none());
        let is_procedure = matches!(unit.kind, UnitKind::Procedure(_) | UnitKind::SeparateProcedure);
        let is_candidate = is_procedure && !is_internal && !needs_host(&unit.body);
        let has_directive = self
            .program
            .outward(scope)
            .flat_map(|id| self.program.scopes[id].directives())
            .any(|it| it.parsed.name == Name::Routine);
        let Some(id) =
            (is_candidate || is_procedure && has_directive).then(|| self.program.procedure_of(scope).ok()).flatten()
        else {
            return false;
        };
        let directive = self.program.routine_directive(id, scope);
        // With `bind`, the device has another procedure in its place.
        if directive.map_or(is_candidate, |directive| directive.bind.is_none()) {
            let procedure = self.program.model.procedures[id].clone();
            let lowered = self.program.routine(id, &procedure, scope, unit.name.span);
            if directive.is_some() && !has_compute(&unit.body) {
                self.report(lowered.map_or_else(|report| vec![*report], |(_, reports)| reports));
            }
        }
        directive.is_some()
    }

    pub fn report(&mut self, reports: Vec<Report>) {
        reports.into_iter().for_each(|report| self.diagnostics.emit(Box::new(report)));
    }

    pub fn block(&mut self, block: &'a [Statement], scope: ScopeId, enclosing: &Enclosing) {
        let seeks_series = self.seeks_series;
        for (stretch, is_series) in if seeks_series { self.series_in(block, scope) } else { vec![(block, false)] } {
            let is_series = is_series && self.host.begin_series(stretch);
            self.seeks_series = seeks_series && !is_series;
            stretch.iter().for_each(|statement| self.statement(statement, scope, enclosing));
            if is_series {
                self.host.end_series(stretch);
            }
        }
        self.seeks_series = seeks_series;
    }

    fn statement(&mut self, statement: &'a Statement, scope: ScopeId, enclosing: &Enclosing) {
        match &statement.kind {
            StatementKind::Directive(directive) => self.standalone(directive, scope),
            StatementKind::Construct(construct) => self.construct(statement, construct, scope, enclosing),
            StatementKind::Block(declarations, block) => {
                let inner = self.program.block_scope(declarations, scope);
                let declares = self.program.scopes[inner].directives().filter(|it| it.parsed.name == Name::Declare);
                let misplaced = |it: &Directive| *invalid("`declare` cannot stand in a `block`: use `data`", it.span);
                self.report(declares.map(misplaced).collect());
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
            StatementKind::Do(repeat)
                if let LoopControl::Concurrent(header) = &repeat.control
                    && (self.program.stdpar && !enclosing.is_in_routine && !has_compute(&repeat.body)
                        || header.is_beyond_gfortran()) =>
            {
                self.concurrent_construct(statement, repeat, scope, enclosing)
            }
            StatementKind::Do(repeat) => {
                let outer = self.host_loop;
                self.host_loop = outer.or(Some(statement.span.line));
                self.block(&repeat.body, scope, enclosing);
                self.host_loop = outer;
            }
            // No directive stands in these, and no assignment in them allocates.
            StatementKind::Where(_) | StatementKind::Forall(..) => self.refuse_directives(statement),
            _ => {
                self.follow_allocation(statement, scope);
                statement.blocks().into_iter().for_each(|block| self.block(block, scope, enclosing));
            }
        }
    }

    fn refuse_directives(&mut self, statement: &Statement) {
        match statement.kind {
            StatementKind::Directive(_) | StatementKind::Construct(_) => {
                self.report(vec![*invalid("a directive cannot stand inside `where` or `forall`", statement.span)]);
            }
            _ => statement.blocks().into_iter().flatten().for_each(|inner| self.refuse_directives(inner)),
        }
    }

    /// Makes a launcher whose body `lower` emits.
    pub fn launcher<'p>(
        &'p mut self,
        scope: ScopeId,
        span: Span,
        lower: impl FnOnce(&mut Body<'p, 'a>) -> Result<()>,
    ) -> Call {
        let mut body = Body::new(self.program, scope, Role::Launcher(scope), span);
        let lowered = lower(&mut body);
        body.recover(lowered);
        let (call, reports) = body.finish_launcher(self.host_loop);
        reports.into_iter().for_each(|report| self.diagnostics.emit(Box::new(report)));
        call
    }

    fn standalone(&mut self, directive: &'a Directive, scope: ScopeId) {
        if let Err(report) = directive.parsed.check_for_host() {
            return self.report(vec![*report]);
        } else if directive.parsed.name == Name::Cache || directive.parsed.is_host_openmp() {
            return;
        }
        let call = self.launcher(scope, directive.span, |body| {
            let statements = directive.parsed.statements(&mut Clauses::of_data_directive(body))?;
            let parts = match directive.parsed.name {
                Name::Data | Name::EnterData => [statements, body.deep_copies(directive, DataOperation::Enter)?],
                Name::Update => [statements, body.deep_copies(directive, DataOperation::Update)?],
                Name::ExitData => [body.deep_copies(directive, DataOperation::Exit)?, statements],
                _ => [statements, Vec::new()],
            };
            body.block.extend(parts.concat());
            Ok(())
        });
        self.host.replace_directive(directive, &Call { guard: directive.parsed.condition.clone(), ..call });
    }

    fn construct(&mut self, statement: &'a Statement, construct: &'a Construct, scope: ScopeId, enclosing: &Enclosing) {
        let directive = &construct.directive;
        match directive.parsed.name {
            _ if let Err(report) = directive.parsed.check_for_host() => self.report(vec![*report]),
            _ if directive.parsed.is_host_openmp() => {
                let seeks_series = std::mem::take(&mut self.seeks_series);
                self.block(&construct.body, scope, enclosing);
                self.seeks_series = seeks_series;
            }
            Name::OpenMp(_) => {
                let call = self.launcher(scope, directive.span, |body| body.target(statement, construct, enclosing));
                self.host.replace_construct(statement, &call);
            }
            Name::Compute(kind) | Name::Combined(kind) => {
                let call =
                    self.launcher(scope, directive.span, |body| body.compute(statement, construct, kind, enclosing));
                self.host.replace_construct(statement, &call);
            }
            Name::Data => {
                self.standalone(directive, scope);
                let inner = self.inside(directive, scope, enclosing);
                match directive.parsed.openmp.as_ref().and_then(|openmp| openmp.use_device.as_ref()) {
                    Some(implied) => {
                        let end = construct.end.as_ref().map_or(statement.extent.end, |end| end.extent.start);
                        let inside = Extent { start: directive.extent.end, end };
                        self.host_data(statement, inside, construct, implied, scope, &inner)
                    }
                    None => self.block(&construct.body, scope, &inner),
                }
                let call = self.launcher(scope, directive.span, |body| {
                    let members = body.deep_copies(directive, DataOperation::Exit)?;
                    body.block.extend(members.into_iter().chain([directive.parsed.end_statement()]));
                    Ok(())
                });
                construct.end.iter().for_each(|end| self.host.replace_directive(end, &call));
            }
            Name::HostData => {
                self.host_data(statement, statement.extent, construct, &directive.parsed, scope, enclosing)
            }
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
        for data in
            directive.parsed.data.iter().filter(|data| !has_member(&data.var) && directive.parsed.openmp.is_none())
        {
            let roots = Body::scratch(self.program, scope).roots(&data.var).unwrap_or_default();
            if data.action == Action::DevicePointer {
                inner.device_pointers.extend(roots.iter().cloned());
            }
            inner.declared.extend(roots);
        }
        inner
    }
}

/// A `routine` that launches kernels of its own is still good for the host. A call from a device is refused.
fn has_compute(block: &[Statement]) -> bool {
    any_statement(
        block,
        &|kind| matches!(kind, StatementKind::Construct(it) if it.directive.parsed.name.compute_kind().is_some()),
    )
}

/// A quick test that spares lowering most of the procedures that no device could run.
fn needs_host(block: &[Statement]) -> bool {
    any_statement(block, &|kind| match kind {
        StatementKind::Io(io) => !matches!(io.keyword, "print" | "write"),
        StatementKind::Directive(directive) => {
            directive.parsed.name != Name::Cache && !directive.parsed.is_host_openmp()
        }
        StatementKind::Construct(it) if it.directive.parsed.is_host_openmp() => false,
        StatementKind::Construct(it) => !matches!(it.directive.parsed.name, Name::Loop | Name::Atomic),
        _ => false,
    })
}
