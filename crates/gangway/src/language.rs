//! The three languages, and how a file's name or `-x` tells which one it is in.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub const ALL: [Self; 3] = [Self::C, Self::Cxx, Self::Fortran];

    /// Gangway's command.
    pub fn driver(self) -> &'static str {
        match self {
            Self::C => "gwcc",
            Self::Cxx => "gwcxx",
            Self::Fortran => "gwfc",
        }
    }

    /// GCC's command, which is also the name of its Debian package.
    pub fn compiler(self) -> &'static str {
        match self {
            Self::C => "gcc",
            Self::Cxx => "g++",
            Self::Fortran => "gfortran",
        }
    }

    /// The environment variable that names another command for [`Self::compiler`].
    pub fn compiler_variable(self) -> &'static str {
        match self {
            Self::C => "GANGWAY_CC",
            Self::Cxx => "GANGWAY_CXX",
            Self::Fortran => "GANGWAY_FC",
        }
    }
}

/// A kind of source file that may hold directives.
#[derive(Debug, PartialEq, Eq)]
pub struct SourceKind {
    /// Its name after `-x`.
    pub name: &'static str,
    pub language: Language,
    /// Whether GCC runs the preprocessor on it by default.
    pub needs_preprocessor: bool,
    suffixes: &'static [&'static str],
}

const KINDS: &[SourceKind] = &[
    kind("c", Language::C, true, &["c"]),
    kind("cpp-output", Language::C, false, &["i"]),
    kind("c++", Language::Cxx, true, &["cc", "cp", "cxx", "cpp", "CPP", "c++", "C"]),
    kind("c++-cpp-output", Language::Cxx, false, &["ii"]),
    kind("f77", Language::Fortran, false, &["f", "for", "ftn"]),
    kind("f77-cpp-input", Language::Fortran, true, &["F", "FOR", "FTN", "fpp", "FPP"]),
    kind("f95", Language::Fortran, false, &["f90", "f95", "f03", "f08"]),
    kind("f95-cpp-input", Language::Fortran, true, &["F90", "F95", "F03", "F08"]),
];

const fn kind(
    name: &'static str,
    language: Language,
    needs_preprocessor: bool,
    suffixes: &'static [&'static str],
) -> SourceKind {
    SourceKind { name, language, needs_preprocessor, suffixes }
}

impl SourceKind {
    pub fn is_fixed_form(&self) -> bool {
        self.name.starts_with("f77")
    }

    fn named(name: &OsStr) -> Option<&'static Self> {
        KINDS.iter().find(|kind| name == kind.name)
    }
}

/// A file on the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub path: PathBuf,
    /// The `-x` that stands before it.
    pub forced: Option<OsString>,
}

impl Input {
    /// `None` for objects, libraries, assembly and whatever else GCC alone deals with.
    pub fn kind(&self, driver: Language) -> Option<&'static SourceKind> {
        if let Some(name) = &self.forced {
            return SourceKind::named(name);
        }
        let suffix = match (self.path.extension()?.to_str()?, driver) {
            ("c", Language::Cxx) => "cc",
            ("i", Language::Cxx) => "ii",
            (suffix, _) => suffix,
        };
        KINDS.iter().find(|kind| kind.suffixes.contains(&suffix))
    }

    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    /// The file's name with another suffix and no folder, as GCC names what it makes of it.
    pub fn sibling_name(&self, suffix: &str) -> PathBuf {
        let mut name = self.path.file_stem().unwrap_or_default().to_owned();
        name.push(format!(".{suffix}"));
        name.into()
    }

    /// How to hand it to GCC among other files.
    pub fn words(&self) -> Vec<OsString> {
        match &self.forced {
            Some(name) => vec!["-x".into(), name.clone(), self.path.clone().into(), "-x".into(), "none".into()],
            None => vec![self.path.clone().into()],
        }
    }
}
