//! Finds the directives in the host's code, and gives each its launcher and its call.

use std::ops::Range;

use gangway_directives::{IdleDirective, Leaf, Lowered, Name};

use crate::clang::{Cursor, Kind};
use crate::errors::MisplacedDirective;
use crate::lower::{self, DeviceAddress, Surroundings, Unit};
use crate::program::Site;

/// Returns the compute constructs, as ranges of gcc's text.
pub fn lower_file<'a>(unit: &mut Unit<'_, 'a>) -> Vec<Range<usize>> {
    let program = unit.program;
    lower::meet_requirements(unit);
    let is_exported = |function: Cursor<'a>| {
        let is_everywhere = program.is_cxx && (function.is_inline() || program.is_instance(function));
        function.kind() == Kind::Function && function.is_external() && !is_everywhere
    };
    let (mut taken, mut orphans, mut declares) = (Vec::new(), Vec::new(), Vec::new());
    for &function in &program.definitions {
        let around = Surroundings { function, directives: declares, device_addresses: Vec::new(), host_loop: None };
        let mut walker = Walker { unit, around, lambda: None, taken: &mut taken, orphans: &mut orphans };
        walker.visit(function);
        declares = walker.around.directives;
    }
    if let Err(report) = lower::declare_target(unit) {
        unit.diagnostics.emit(report);
    }
    for &function in &program.definitions {
        if is_exported(function) && program.routine_of(function).is_some() {
            unit.export_routine(function);
        }
    }
    if program.is_cxx {
        trap_unvisited(unit);
        unit.finish_cxx();
    }
    for (function, site) in orphans {
        if !unit.reached_loops.contains(&site.line.range.start) && program.routine_of(function).is_none() {
            let place = "outside compute constructs, the functions that they call, and `routine`s";
            unit.diagnostics.emit(IdleDirective { span: site.directive.span, name: Name::Loop, place });
        }
    }
    for &function in program.definitions.iter().filter(|function| is_exported(**function) && function.name() != "main")
    {
        unit.offer_routine(function);
    }
    taken
}

/// A directive in a template that nothing instantiates has no launcher. If g++ disagrees, the program must not link.
fn trap_unvisited(unit: &mut Unit) {
    const TRAP: &str = "gangway_found_no_instantiation_of_a_directive";
    for (directive, line) in unit.program.directives() {
        let name = directive.name;
        let is_hint = matches!(name, Name::Loop | Name::Atomic | Name::Cache) || directive.is_host_openmp();
        if !is_hint && !unit.frames.contains_key(&(line.range.start, name == Name::HostData)) {
            unit.host.declare(&format!("int {TRAP}(void)"));
            let text = if name.takes_block() || name.takes_loop() {
                format!("if ({TRAP}());else")
            } else {
                format!("{TRAP}();")
            };
            unit.host.replace_directive(line, &text);
        }
    }
}

struct Walker<'w, 'u, 'a> {
    unit: &'w mut Unit<'u, 'a>,
    around: Surroundings<'a>,
    /// The `operator()` of the innermost lambda around.
    lambda: Option<Cursor<'a>>,
    taken: &'w mut Vec<Range<usize>>,
    /// The `loop` directives outside compute constructs, with their functions.
    orphans: &'w mut Vec<(Cursor<'a>, Site<'a>)>,
}

impl<'a> Walker<'_, '_, 'a> {
    fn visit(&mut self, node: Cursor<'a>) {
        if !self.unit.program.has_directives(node) {
            return;
        }
        let Some(site) = self.unit.program.site(node) else {
            let (outer, function, lambda) = (self.around.directives.len(), self.around.function, self.lambda);
            let host_loop = self.around.host_loop;
            match (node.kind(), node.ty().tag().and_then(Cursor::call_operator)) {
                // Each instantiation is a definition of its own.
                (Kind::Lambda, Some(operator)) if operator.kind() == Kind::FunctionTemplate => return,
                (Kind::Function, _) if node != function && self.unit.program.is_instance(node) => return,
                (Kind::Lambda, operator) => self.lambda = operator,
                (Kind::Function, _) => self.around.function = node,
                (Kind::For | Kind::While | Kind::Do, _) => {
                    self.around.host_loop = host_loop.or(self.unit.program.span(node).map(|span| span.line))
                }
                _ => {}
            }
            node.children().into_iter().for_each(|child| self.visit(child));
            (self.around.function, self.lambda, self.around.host_loop) = (function, lambda, host_loop);
            // A `declare` lasts to the end of its block.
            if node.kind() == Kind::Block {
                let inner = self.around.directives.split_off(outer);
                self.around.directives.extend(inner.into_iter().filter(|site| site.is_at_file_scope));
            }
            return;
        };
        let outer = self.around.device_addresses.len();
        if let Err(report) = self.rewrite(&site) {
            self.unit.diagnostics.emit(report);
        }
        match (site.directive.name, site.body) {
            (name, _) if name.compute_kind().is_some() => {}
            (Name::Declare, _) => self.around.directives.push(site),
            (Name::Data, Some(body)) => {
                self.around.directives.push(site);
                self.visit(body);
                self.around.directives.pop();
            }
            (_, body) => body.into_iter().for_each(|body| self.visit(body)),
        }
        self.around.device_addresses.truncate(outer);
    }

    fn rewrite(&mut self, site: &Site<'a>) -> Lowered<()> {
        let (program, name, span) = (self.unit.program, site.directive.name, site.directive.span);
        site.directive.check_for_host()?;
        if site.directive.is_host_openmp() || site.directive.has_leaf(Leaf::Mapper) {
            return Ok(());
        }
        if site.body.is_some_and(|body| body.kind() == Kind::Declarations) {
            return Err(
                MisplacedDirective { span, name, rule: "must precede a statement, and not a declaration" }.into()
            );
        }
        // Another instantiation of a template may have been here, and has then closed the statement.
        let is_first = !self.unit.frames.contains_key(&site.key());
        let end = site.body.map(|body| program.source_offset(program.statement_end(body) - 1) + 1);
        let (opening, closing) = match name {
            Name::Loop => {
                self.orphans.push((self.lambda.unwrap_or(self.around.function), site.clone()));
                return Ok(());
            }
            Name::Atomic | Name::Cache | Name::Routine => return Ok(()),
            _ if site.is_at_file_scope => return lower::startup(self.unit, site),
            _ if let Some(kind) = name.compute_kind() => {
                self.taken.extend(end.map(|end| site.line.range.start..end));
                // The user's statement stays, so that gcc checks it and finds its variables used.
                (lower::compute(self.unit, &self.around, site, kind)?.open_block() + "if (0) {", "}}")
            }
            Name::Data | Name::Declare => {
                let frame = lower::executable(self.unit, &self.around, site)?;
                let guard = frame.guard(&lower::data_end(self.unit, &self.around, site));
                match site.directive.openmp.as_ref().and_then(|openmp| openmp.use_device.as_ref()) {
                    Some(directive) => (format!("{{ {guard} {}", self.host_data(&site.with(directive))?), "}}"),
                    None => (if name == Name::Data { format!("{{ {guard}") } else { guard }, "}"),
                }
            }
            Name::HostData => (self.host_data(site)?, "}"),
            _ => (lower::executable(self.unit, &self.around, site)?.open_block() + "}", ""),
        };
        let guard = match site.directive.is_deferrable() && site.directive.awaited_tasks().is_some() {
            true => self.unit.host.declare("int gangway_omp_defers(void)") + "if (!gangway_omp_defers())",
            false => String::new(),
        };
        let (opening, closing) = match site.directive.awaited_tasks() {
            Some(task) if end.is_some() => {
                (format!("{{ {guard}\n#pragma omp {task}\n;{opening}"), format!("}}{closing}"))
            }
            Some(task) => (format!("{{ {guard}\n#pragma omp {task}\n;{opening}}}"), String::new()),
            None => (opening, closing.to_owned()),
        };
        self.unit.host.replace_directive(site.line, &opening);
        end.into_iter().filter(|_| is_first).for_each(|end| self.unit.host.insert(end, &closing));
        Ok(())
    }

    fn host_data(&mut self, site: &Site<'a>) -> Lowered<String> {
        let is_first = !self.unit.frames.contains_key(&site.key());
        let (frame, addresses) = lower::host_data(self.unit, &self.around, site)?;
        site.body.into_iter().filter(|_| is_first).for_each(|body| self.redirect(body, &addresses));
        self.around.device_addresses.extend(addresses);
        Ok(frame.open_block())
    }

    /// Rewrites each use of a `use_device` variable to go through its device address.
    fn redirect(&mut self, node: Cursor<'a>, addresses: &[DeviceAddress<'a>]) {
        let program = self.unit.program;
        if let Some(site) = program.site(node) {
            return site.body.into_iter().for_each(|body| self.redirect(body, addresses));
        }
        match addresses.iter().find(|address| address.is_named_by(node)).zip(node.range()) {
            Some((address, range)) => {
                let (opening, closing) = address.wrapping();
                self.unit.host.insert(program.source_offset(range.start), opening);
                self.unit.host.insert(program.source_offset(range.end - 1) + 1, &closing);
            }
            None => node.children().into_iter().for_each(|child| self.redirect(child, addresses)),
        }
    }
}
