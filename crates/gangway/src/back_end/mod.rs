//! Lowered IR to objects. It runs when a file is compiled, and at link time for code that calls into other files.

mod generated;
mod gpu;
mod resources;

use std::fs;
use std::path::PathBuf;

use gangway_abi::Target;
use gangway_diagnostics::{Diagnostics, Remark, Severity, SourceMap};
use gangway_ir::{Module, Stage, Verified};

use crate::error::{Console, Error, OnPath, Result};
use crate::interrupt::{self, Scratch};
use crate::language::Input;
use crate::options::{Goal, Options, Remarks};

pub struct BackEnd<'a> {
    console: Console,
    options: &'a Options,
    input: &'a Input,
    /// What the names of kept files have after the source's own.
    mark: &'static str,
    pub scratch: Scratch,
}

impl<'a> BackEnd<'a> {
    pub fn new(console: Console, options: &'a Options, input: &'a Input, mark: &'static str) -> Result<Self> {
        Ok(Self { console, options, input, mark, scratch: Scratch::new()? })
    }

    pub fn schedule(&self, module: &mut Module, diagnostics: &mut Diagnostics) -> Result<()> {
        self.keep("lowered.ir", || module.to_string())?;
        self.verify(module, Stage::Lowered)?;
        let gpu = [Target::Gpu, Target::Emu].into_iter().any(|target| self.options.targets.contains(target));
        let multicore = self.options.targets.contains(Target::Multicore);
        gangway_passes::schedule(module, &gangway_passes::Options { gpu, multicore }, diagnostics);
        self.keep("scheduled.ir", || module.to_string())
    }

    pub fn verify<'m>(&self, module: &'m Module, stage: Stage) -> Result<Verified<'m>> {
        gangway_ir::verify(module, stage).map_err(|error| Error::internal(&self.input.path, error))
    }

    /// Fails if there are errors, or warnings under `-Werror`.
    pub fn report(&self, diagnostics: &Diagnostics, sources: &SourceMap) -> Result<()> {
        let render = |report| match self.options.remarks {
            Remarks::Json => gangway_diagnostics::render_json(report, sources),
            Remarks::Off | Remarks::Text => gangway_diagnostics::render(report, sources, self.console.colored),
        };
        let is_quiet = self.options.has("-w");
        let shown = diagnostics.reports().iter().filter(|report| report.severity == Severity::Error || !is_quiet);
        let text: String = shown.map(render).collect();
        self.console.relay(&text);
        if diagnostics.has_errors() {
            return Err(Error::Reported);
        } else if self.options.has_strict_warnings() && !text.is_empty() {
            self.console.error(&Error::Message("`-Werror` makes these warnings errors".into()));
            return Err(Error::Reported);
        }
        self.remark(diagnostics.remarks(), sources);
        Ok(())
    }

    fn remark(&self, remarks: &[Remark], sources: &SourceMap) {
        match self.options.remarks {
            Remarks::Off => {}
            Remarks::Text => self.console.relay(gangway_diagnostics::render_remarks(remarks, sources)),
            Remarks::Json => self.console.relay(gangway_diagnostics::render_remarks_json(remarks, sources)),
        }
    }

    /// Under `-gpu=keep`, leaves a file in the current folder.
    fn keep<T: AsRef<[u8]>>(&self, suffix: &str, contents: impl FnOnce() -> T) -> Result<()> {
        if !self.options.gpu.keep {
            return Ok(());
        }
        let path = self.input.sibling_name(&format!("{}.{suffix}", self.mark));
        interrupt::writing(&path, || fs::write(&path, contents()).on("write", &path))
    }

    /// Saves text for another compiler to read.
    pub fn save(&self, suffix: &str, text: &[u8]) -> Result<PathBuf> {
        self.keep(suffix, || text)?;
        self.scratch.write(suffix, text)
    }

    /// The flag that makes GCC write what the user asked for.
    pub fn stop_flag(&self) -> &'static str {
        self.options.goal.flag().unwrap_or("-c")
    }

    /// Where GCC is to write one part of the output.
    pub fn part(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name).with_extension(if self.options.goal == Goal::Assemble { "s" } else { "o" })
    }
}
