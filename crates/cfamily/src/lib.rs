//! The C front end: it lowers each directive and the code under it to IR, and rewrites the host source to call that.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use gangway_diagnostics::Diagnostics;
use gangway_ir::Module;

/// What `gcc -E` needs, after the user's flags, to give [`Request::source`]. `-fopenacc` makes it expand the macros
/// in directives, and also defines `_OPENACC` as gcc's own version.
pub const PREPROCESSOR_FLAGS: &[&str] = &["-dI", "-dD", "-fopenacc"];

pub struct Request<'a> {
    pub path: &'a Path,
    /// Preprocessed with [`PREPROCESSOR_FLAGS`].
    pub source: &'a [u8],
    /// The gcc that preprocessed it.
    pub compiler: &'a Path,
    /// The user's flags for gcc. Those that change the language or the search for system headers are used.
    pub flags: &'a [OsString],
    /// Whether host OpenMP is on.
    pub openmp: bool,
    /// Makes the launchers' symbols unique in the program.
    pub unit: &'a str,
}

pub struct Translation {
    pub module: Module,
    /// Preprocessed C, for `gcc -x cpp-output`. `None` if the file has no directives, and after an error.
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
    Err(LibclangMissing { reason: "this build cannot read C".into() })
}

pub fn translate(_: &Request, _: &mut Diagnostics) -> Result<Translation, LibclangMissing> {
    find_libclang().map(|_| Translation { module: Module::default(), host_source: None })
}
