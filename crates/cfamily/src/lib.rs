//! The C and C++ front end: it lowers each directive and the code under it to IR, and rewrites the host source to call that.
//!
//! gcc's preprocessor decides what the program says. Its output is cut into [`lines`], whose directives become
//! [`pragma`]s. libclang parses a [`reading`] of those lines in which each directive is a call, so that it types the
//! clauses too. [`walk`] finds the calls, [`lower`] makes the IR, and [`host`] edits gcc's own text.

mod clang;
mod cxx;
mod errors;
mod host;
mod lines;
mod lower;
mod neighbours;
mod pragma;
mod program;
mod reading;
mod series;
mod walk;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gangway_diagnostics::Diagnostics;
use gangway_ir::Module;

use crate::clang::Library;
use crate::host::HostSource;
use crate::lower::Unit;
use crate::program::Program;
use crate::reading::Reading;

/// What `gcc -E` needs, after the user's flags, to give [`Request::source`]. `-fopenacc` makes it expand the macros
/// in directives, and also defines `_OPENACC` as gcc's own version.
pub const PREPROCESSOR_FLAGS: &[&str] = &["-dI", "-dD", "-fopenacc"];

pub struct Request<'a> {
    pub path: &'a Path,
    /// Preprocessed with [`PREPROCESSOR_FLAGS`].
    pub source: &'a [u8],
    pub is_cxx: bool,
    /// The gcc that preprocessed it.
    pub compiler: &'a Path,
    /// The user's flags for gcc. Those that change the language or the search for system headers are used.
    pub flags: &'a [OsString],
    /// Whether host OpenMP is on.
    pub openmp: bool,
    /// Whether OpenMP's `target` directives are carried out.
    pub openmp_target: bool,
    pub openacc: bool,
    /// Makes the launchers' symbols unique in the program.
    pub unit: &'a str,
}

pub struct Translation {
    pub module: Module,
    /// Preprocessed text, for gcc. `None` if the file has no directives, and after an error.
    pub host_source: Option<Vec<u8>>,
}

/// No libclang of version 20 or later could be loaded.
#[derive(Debug)]
pub struct LibclangMissing {
    pub reason: String,
}

pub struct Libclang {
    pub path: PathBuf,
    pub version: String,
}

/// Loads libclang, and says which.
pub fn find_libclang() -> Result<Libclang, LibclangMissing> {
    Library::load().map(|library| library.about)
}

/// Needs libclang only if the file has directives.
pub fn translate(request: &Request, diagnostics: &mut Diagnostics) -> Result<Translation, LibclangMissing> {
    read(request, false, diagnostics)
}

/// The external functions of a file with no directives that a device could run, for other files' device code to call.
pub fn offered_routines(request: &Request) -> Result<Module, LibclangMissing> {
    read(request, true, &mut Diagnostics::default()).map(|translation| translation.module)
}

fn read(request: &Request, always: bool, diagnostics: &mut Diagnostics) -> Result<Translation, LibclangMissing> {
    let mut module = Module::default();
    let mut lines = lines::split(request.source, request.path, &mut module.sources);
    neighbours::choose(&mut lines, request);
    let mut host = HostSource::new(request.source, &lines, request.unit, request.is_cxx);
    let first = lines.iter().find(|line| line.is_ours());
    let mut taken = Vec::new();
    let is_needed = first.is_some() || always;
    if is_needed && let Some(span) = lines::nested_deeper_than(&lines, errors::NestedTooDeeply::MOST) {
        diagnostics.emit(errors::NestedTooDeeply { span });
    } else if is_needed {
        let pragmas = pragma::parse_all(&lines, request.compiler, &module.sources, diagnostics);
        let reading = Reading::new(&lines, &pragmas, request.is_cxx, diagnostics);
        match (Library::load()?.parse(&reading.text, &reading.arguments(request.flags)), first) {
            (Some(parsed), _) => {
                let program = Program::new(&lines, &pragmas, &reading, &parsed, diagnostics);
                taken = walk::lower_file(&mut Unit::new(&program, &mut module, &mut host, diagnostics));
                if !taken.is_empty() {
                    series::mark(&program, request.openmp, &mut host);
                }
            }
            (None, Some(line)) => diagnostics
                .emit(errors::UnreadableCode { span: line.span, reason: "libclang failed on this file".into() }),
            (None, None) => {}
        }
    }
    neighbours::settle(&lines, &taken, request.openmp, &mut host, diagnostics);
    Ok(Translation {
        module,
        host_source: (first.is_some() && !diagnostics.has_errors()).then(|| host.finish(request.source)),
    })
}
