//! The text for gcc: launchers, CPU kernels, and the tables that describe the module to the runtime.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gangway_abi::{KernelFlag, ModuleFlag, Target};
use gangway_ir::*;

use crate::checks::Checks;
use crate::cuda::emulator_entry;
use crate::definitions::device_types;
use crate::images;
use crate::names::quoted;
use crate::printer::{Place, Printer};

pub struct Build<'a> {
    /// Makes symbols unique in the program.
    pub unit: &'a str,
    pub source: &'a Path,
    /// [`Target`] bits.
    pub targets: u32,
    /// Whether the object also has an [`images_text`](crate::images_text).
    pub has_images: bool,
    pub probes: Probes,
}

/// What the program is to find out about itself as it runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Probes {
    /// Subscripts, and device copies that are out of date.
    pub check: bool,
    /// Each region's results, against the CPU's.
    pub compare: bool,
    pub time: bool,
    /// The GPU's code says which of the user's lines it came from.
    pub lines: bool,
}

impl Probes {
    pub(crate) fn checks(self) -> Checks {
        if self.check { Checks::Subscripts } else { Checks::None }
    }

    fn module_flags(self) -> u32 {
        let flags = [(self.check, ModuleFlag::Check), (self.time, ModuleFlag::Time)];
        flags.into_iter().filter(|(is_on, _)| *is_on).map(|(_, flag)| flag as u32).sum()
    }
}

/// In the order of the runtime's table.
pub(crate) fn kernels(module: &Module) -> impl Iterator<Item = (FunctionId, &Kernel)> {
    module.functions.iter().filter_map(|(id, function)| match &function.kind {
        FunctionKind::Kernel(kernel) => Some((id, kernel)),
        _ => None,
    })
}

pub fn host_text(module: &Verified, build: &Build) -> String {
    let mut printer = Printer::new(module, Place::Cpu);
    (printer.checks, printer.compares) = (build.probes.checks(), build.probes.compare);
    let entries: Vec<String> = kernels(module).map(|(id, kernel)| printer.kernel(id, kernel, build)).collect();
    printer.table("static struct gw_kernel kernels[]", &entries);
    printer.line("static struct gw_module module;");
    printer.line("static const struct gw_site sites[];");
    printer.place = Place::Launcher;
    printer.launchers();
    let sites: Vec<String> =
        printer.sites.iter().map(|span| format!("{{{}, {}}}", printer.file_literal(*span), span.line)).collect();
    printer.table("static const struct gw_site sites[]", &sites);
    printer.module_table(build, entries.len());
    let (libm, host) = (include_str!("../prelude/libm.h"), include_str!("../prelude/host.h"));
    [&gangway_abi::c_header(), &device_types(), libm, host, &printer.finish(Place::Cpu)].join("\n")
}

impl Build<'_> {
    fn has(&self, target: Target) -> bool {
        self.targets & target as u32 != 0
    }
}

impl Printer<'_> {
    fn table(&mut self, declaration: &str, rows: &[String]) {
        self.line(format!("{declaration} = {{"));
        rows.iter().for_each(|row| self.line(format!("{row},")));
        self.line("};");
    }

    /// Prints what the host needs of a kernel, and returns its row of the table.
    fn kernel(&mut self, id: FunctionId, kernel: &Kernel, build: &Build) -> String {
        let name = self.function_name(id);
        self.line("");
        self.argument_struct(id, kernel);
        let entries = match kernel.processor {
            Processor::Cpu => {
                self.cpu_kernel(&name, kernel);
                self.line(format!("GW_PLAIN_VERSION({name})"));
                let mut entries = format!(".cpu = {name}_plain,");
                if build.has(Target::Multicore) {
                    self.line(format!("GW_WIDE_VERSIONS({name})"));
                    entries += &format!(" GW_WIDE_ENTRIES({name})");
                }
                entries
            }
            Processor::Gpu if build.has(Target::Emu) => {
                let entry = emulator_entry(build.unit, id);
                self.line(format!("__attribute__((visibility(\"hidden\"))) void {entry}();"));
                let synchronizes = any_stmt(&self.current().body, |stmt| matches!(stmt.kind, StmtKind::Collective(_)));
                let flags = if synchronizes { KernelFlag::Synchronizes.c_name() } else { "0".into() };
                format!(".flags = {flags}, .emu = {entry}")
            }
            Processor::Gpu => String::new(),
        };
        format!("{{.name = \"{name}\", {entries}}}")
    }

    fn launchers(&mut self) {
        for (_, function) in self.module.functions.iter() {
            let FunctionKind::Launcher { symbol, captures, .. } = &function.kind else { continue };
            self.enter(function);
            self.line("");
            self.line(format!("GW_LAUNCHER void {symbol}(long *frame) {{"));
            for (word, capture) in captures.iter().enumerate() {
                let ty = self.ty(&function.vars[capture.var].ty);
                let line = format!("{} = ({ty})frame[{word}];", self.declaration(capture.var));
                self.line(line);
            }
            self.block(&function.body);
            self.line("}");
        }
        self.line("static void startup(void) {");
        for (_, function) in self.module.functions.iter().filter(|(_, function)| function.kind == FunctionKind::Startup)
        {
            self.enter(function);
            self.braced("", &function.body);
        }
        self.line("}");
    }

    fn module_table(&mut self, build: &Build, kernel_count: usize) {
        let mut members = vec![
            format!(".version = gw_abi_version, .targets = {}", build.targets),
            format!(".flags = {}", build.probes.module_flags()),
            format!(".source = {}", quoted(build.source.as_os_str().as_bytes())),
            format!(".kernels = kernels, .kernel_count = {kernel_count}"),
        ];
        if self.module.functions.iter().any(|(_, function)| function.kind == FunctionKind::Startup) {
            members.push(".startup = startup".into());
        }
        self.table("static struct gw_module module", &members);
        let (head, filler) = images::filler(build.unit);
        let filling = if build.has_images { format!("{filler}(&module); ") } else { String::new() };
        self.line(head + ";");
        // Before the user's own constructors, which may use a device.
        self.line(format!(
            "__attribute__((constructor(101))) static void enrol(void) {{ {filling}gw_register(&module); }}"
        ));
    }
}
