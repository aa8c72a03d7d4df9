//! The link. If device code calls into other files, a first link gathers their IR, and a second adds the finished code.

pub mod carried;
mod mpi;
mod openmp;
mod runtime;

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gangway_diagnostics::Diagnostics;
use gangway_ir::{Module, Stage};

use crate::back_end::BackEnd;
use crate::error::{Console, Error, Result};
use crate::gcc::Gcc;
use crate::interrupt::{self, Scratch};
use crate::language::Input;
use crate::options::Options;
use crate::{Language, guard};
use carried::Carried;
pub use runtime::run_path;

/// `words` are all that GCC would need if there were no directives.
pub fn link(driver: Language, console: Console, options: &Options, mut words: Vec<OsString>) -> Result<()> {
    let is_query = options.inputs().next().is_none() && options.values("-l").next().is_none();
    if is_query || options.has("-r") || options.has("-nostdlib") {
        return Gcc::new(driver).args(words).run();
    }
    let scratch = Scratch::new()?;
    if let Some(mpicc) = &options.staged_mpi {
        words.insert(0, mpi::staging_layer(mpicc, &scratch)?.into());
    }
    words.splice(0..0, openmp::task_layer(options, &scratch)?.map(Into::into));
    let command = |finished: Vec<PathBuf>| {
        let words = runtime::add(options, finished.into_iter().map(Into::into).chain(words.clone()).collect())?;
        Ok(Gcc::new(driver).args(words).arg(format!("-Wl,--defsym={}=0", carried::LINK_MARKER)))
    };
    command(vec![])?.run()?;

    let output = options.output.as_deref().unwrap_or(Path::new("a.out"));
    interrupt::writing(output, || {
        let program = Program::new(carried::read(output)?);
        if !program.files.iter().any(|file| file.carried.is_open) {
            return Ok(());
        }
        let second = command(guard::guarded(output, || program.finish(console, &scratch))?)?.capture()?;
        // The first link has given the warnings.
        if !second.status.success() {
            console.relay(second.stderr);
            return Err(Error::Reported);
        }
        Ok(())
    })
}

struct Program {
    files: Vec<File>,
    /// The index of the file that defines each routine.
    definitions: HashMap<String, usize>,
}

struct File {
    carried: Carried,
    /// Parsed when first needed. `None` if it does not parse.
    module: OnceLock<Option<Module>>,
}

impl File {
    fn module(&self) -> Option<&Module> {
        self.module.get_or_init(|| self.carried.ir.parse().ok()).as_ref()
    }
}

impl Program {
    fn new(carried: Vec<Carried>) -> Self {
        let exports =
            carried.iter().enumerate().flat_map(|(index, file)| file.exports.iter().map(move |it| (it, index)));
        let definitions = exports.rev().map(|(symbol, index)| (symbol.clone(), index)).collect();
        Self {
            files: carried.into_iter().map(|carried| File { carried, module: OnceLock::new() }).collect(),
            definitions,
        }
    }

    /// Compiles every open launcher, and gives the objects.
    fn finish(&self, console: Console, scratch: &Scratch) -> Result<Vec<PathBuf>> {
        let open = self.files.iter().filter(|file| file.carried.is_open).enumerate();
        let objects = guard::in_parallel(open, |(index, file)| {
            let object = scratch.path().join(format!("{index}.o"));
            guard::guarded(&file.carried.source, || self.finish_file(console, file, &object)).map(|()| object)
        });
        objects.into_iter().collect()
    }

    fn finish_file(&self, console: Console, file: &File, object: &Path) -> Result<()> {
        let Carried { source, unit, flags, .. } = &file.carried;
        let (options, input) = (Options::parse(flags.clone())?, Input { path: source.clone(), forced: None });
        let back_end = BackEnd::new(console, &options, &input, "gw.linked")?;
        let home = file.module().ok_or_else(|| carried::stale(source))?;
        let library = |symbol: &str| self.files[*self.definitions.get(symbol)?].module();
        let mut diagnostics = Diagnostics::default();
        let mut module = gangway_linker::open_part(home, &library, &mut diagnostics);
        if let Some(unreadable) = self.files.iter().find(|file| matches!(file.module.get(), Some(None))) {
            return Err(carried::stale(&unreadable.carried.source));
        }
        if !diagnostics.has_errors() {
            back_end.schedule(&mut module, &mut diagnostics)?;
        }
        back_end.report(&diagnostics, &module.sources)?;
        let parts = back_end.compile(&back_end.verify(&module, Stage::Scheduled)?, &format!("{unit}_linked"))?;
        Gcc::merge(&parts, object)
    }
}
