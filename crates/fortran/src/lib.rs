//! The Fortran front end.

pub mod host;
mod layout;
mod lower;
pub mod model;
pub mod module_file;
mod names;
pub mod parse;
pub mod prescan;
mod refusals;
pub mod syntax;
#[cfg(test)]
mod testing;

use std::path::{Path, PathBuf};

use gangway_diagnostics::Diagnostics;
use gangway_ir::{Module, Notation};
pub use host::HOST_MODULE;

/// One source file, and the flags that decide what it means.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    pub path: &'a Path,
    /// After the preprocessor, if the file needs one. It may hold line markers.
    pub source: &'a [u8],
    pub form: SourceForm,
    /// The columns that count, or `None` for all of them.
    pub line_length: Option<usize>,
    /// Whether fixed-form lines with `D` in column 1 are code.
    pub debug_lines: bool,
    /// Searched in order for `include` files and `.mod` files, after the source's folder and the current one.
    pub search_paths: &'a [PathBuf],
    pub kinds: DefaultKinds,
    /// Whether `!$acc` lines are directives.
    pub openacc: bool,
    /// Whether `do concurrent` is offloaded.
    pub stdpar: bool,
    /// Whether `!$` lines are code.
    pub openmp: bool,
    /// Whether OpenMP's `target` directives are carried out.
    pub openmp_target: bool,
    /// `-gpu=deepcopy`: clauses move the members of their objects too.
    pub deep_copy: bool,
    /// Makes the launchers' symbols unique in the program.
    pub unit: &'a str,
}

impl<'a> Request<'a> {
    /// With OpenACC on, and gfortran's defaults.
    pub fn new(path: &'a Path, source: &'a [u8], form: SourceForm) -> Self {
        Self {
            path,
            source,
            form,
            line_length: (form == SourceForm::Fixed).then_some(72),
            debug_lines: false,
            search_paths: &[],
            kinds: DefaultKinds::default(),
            openacc: true,
            stdpar: false,
            openmp: false,
            openmp_target: false,
            deep_copy: false,
            unit: "0",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceForm {
    Free,
    Fixed,
}

/// What `-fdefault-real-8` and its kin change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DefaultKinds {
    /// Also of `logical`.
    pub integer: u8,
    pub real: u8,
    /// With `-fdefault-real-8` it is 16, unless `-fdefault-double-8` is given too.
    pub double: u8,
}

impl Default for DefaultKinds {
    fn default() -> Self {
        Self { integer: 4, real: 4, double: 8 }
    }
}

#[derive(Debug)]
pub struct Translation {
    /// Its `sources` render the diagnostics, also after errors.
    pub module: Module,
    /// The source for gfortran, or `None` if it is the same.
    pub host_source: Option<Vec<u8>>,
}

pub fn translate(request: &Request, diagnostics: &mut Diagnostics) -> Translation {
    let mut module = Module { notation: Notation::Parentheses, ..Module::default() };
    let source = prescan::prescan(request, &mut module.sources);
    // A file with no directives is parsed too: device code in another file may call its procedures.
    let file = parse::parse(&source, diagnostics);
    let mut program = names::Program::new(&file, request, lower::Output::new(module));
    let mut host = host::Rewriter::new(&source, &file);
    lower::lower_file(&mut program, &mut host, diagnostics);
    if source.has_directives() {
        file.units.iter().for_each(|unit| host.drop_broken_intents(unit, diagnostics));
    }
    let module = program.output.module;
    let host_source = (source.has_directives() || host.has_edits()).then(|| host.finish(&module.sources, diagnostics));
    Translation { module, host_source }
}
