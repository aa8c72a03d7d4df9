//! Has GCC compile the user's own code, and decides which of its messages the user sees.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use gangway_fortran::SourceForm;

use super::Job;
use super::front_end::Preprocessed;
use crate::error::Result;
use crate::gcc::Gcc;
use crate::options::{Goal, Role};
use crate::{Language, build, cuda_libraries};

impl Job<'_> {
    /// GCC with the user's flags.
    pub(super) fn user_compiler(&self) -> Result<Gcc> {
        let language = self.kind.language;
        let mut gcc = Gcc::new(language).args(self.session.console.colored.then_some("-fdiagnostics-color=always"));
        if language == Language::Fortran {
            // NVIDIA's compilers do not compare a call with other calls, and `mpif.h` counts on that.
            gcc = gcc.arg("-fallow-argument-mismatch").arg("-I").arg(self.source_folder());
        }
        // With `-fpreprocessed`, gfortran garbles a file that does not start with two line markers.
        let flags = self.options.words(&[Role::General, Role::Everywhere]).map(|word| {
            if language == Language::Fortran && word == "-fpreprocessed" { OsStr::new("-nocpp") } else { word }
        });
        Ok(gcc
            .args(self.session.definitions())
            .args(flags)
            .args(self.session.line_length_flag(&[language]))
            .args(build::search_flags(&[language])?)
            .args(cuda_libraries::header_flags(self.options)?))
    }

    /// The words that name the user's file.
    pub(super) fn original(&self) -> Vec<OsString> {
        let mut words = vec![];
        if self.input.forced.is_some() || self.kind.language == Language::Cxx {
            words.extend(["-x".into(), self.kind.name.into()]);
        }
        words.push(self.path.clone().into());
        words
    }

    /// Compiles the rewritten source, or the user's file if it has no directives.
    pub(super) fn compile_host(&self, source: &Preprocessed, rewritten: Option<&[u8]>, output: &Path) -> Result<()> {
        let Some(text) = rewritten else {
            return self
                .stop_at(self.user_compiler()?, output)
                .args(self.dependency_flags())
                .args(self.original())
                .run();
        };
        if self.kind.language == Language::Fortran && !self.dependency_flags().is_empty() {
            self.write_fortran_dependencies()?;
        }
        self.compile_rewritten(text, &source.warnings, output)
    }

    /// They include modules, which the preprocessor alone does not see.
    fn write_fortran_dependencies(&self) -> Result<()> {
        self.user_compiler()?.args(["-fsyntax-only", "-w"]).args(self.dependency_flags()).args(self.original()).run()
    }

    fn compile_rewritten(&self, text: &[u8], preprocessor_warnings: &[u8], output: &Path) -> Result<()> {
        let is_fortran = self.kind.language == Language::Fortran;
        let (suffix, flags): (_, &[&str]) = match (is_fortran, self.source_form()) {
            (false, _) if self.kind.language == Language::Cxx => ("user.ii", &["-x", "c++-cpp-output"]),
            (false, _) => ("user.i", &["-x", "cpp-output"]),
            (true, SourceForm::Free) => ("user.f90", &["-nocpp", "-ffree-form", "-ffree-line-length-none"]),
            (true, SourceForm::Fixed) => ("user.f", &["-nocpp", "-ffixed-form"]),
        };
        let path = self.back_end.save(suffix, text)?;
        // The calls that stand for the directives are Fortran 2018.
        let standard =
            self.options.values("-std=").last().filter(|name| is_fortran && *name != "legacy").map(|_| "-std=gnu");
        let gcc = || {
            Ok(self
                .stop_at(self.user_compiler()?, output)
                .args(flags)
                .args(standard)
                .args([self.back_end.hiding_scratch().as_os_str(), path.as_os_str()]))
        };
        let first = gcc()?.capture()?;
        if first.status.success() && (is_fortran || first.stderr.is_empty()) {
            self.session.console.relay([preprocessor_warnings, &first.stderr].concat());
            return Ok(());
        }
        // Expanded macros and lost comments earn warnings that the user's text does not.
        self.check_original()?;
        if first.status.success() { Ok(()) } else { gcc()?.arg("-w").run() }
    }

    /// Lets GCC tell what it thinks of the user's file as it stands, with the directives as comments.
    pub(super) fn check_original(&self) -> Result<()> {
        // GCC would judge the directives for devices too, and knows fewer of them.
        let offloads = self.options.models.openmp_target;
        let unjudged: &[&str] = if offloads { &["-fno-openmp", "-pthread", "-D_OPENMP=201511"] } else { &[] };
        let gcc = self.user_compiler()?.args(unjudged).args(self.original());
        match self.kind.language {
            // Without OpenMP, its `!$` lines would be missing.
            Language::Fortran if offloads => Ok(()),
            Language::Fortran => gcc.arg("-fsyntax-only").run(),
            // Some warnings come only from the optimiser.
            _ => {
                gcc.args(["-Wno-unknown-pragmas", "-S"]).output(&self.back_end.scratch.path().join("original.s")).run()
            }
        }
    }

    fn stop_at(&self, gcc: Gcc, output: &Path) -> Gcc {
        let gcc = gcc.arg(self.back_end.stop_flag());
        if self.options.goal == Goal::CheckSyntax {
            return gcc;
        } else if output == self.output {
            return gcc.output(output);
        }
        // Files such as `--coverage` writes belong beside the real output. `ld -r` would drop link-time code.
        let named = if self.options.goal == Goal::Link { self.input.sibling_name("o") } else { self.output.into() };
        gcc.output(output).arg("-dumpbase").arg(named.with_extension("")).args(["-dumpdir", "", "-fno-lto"])
    }

    /// The user's `-M` flags, with the names that GCC would take from the output if it saw that.
    pub(super) fn dependency_flags(&self) -> Vec<OsString> {
        let mut words: Vec<OsString> = self.options.words(&[Role::Dependency]).cloned().collect();
        if !self.options.has("-MD") && !self.options.has("-MMD") {
            return words;
        }
        let target: PathBuf = self.options.output.clone().unwrap_or_else(|| self.input.sibling_name("o"));
        let is_given = |flag| self.options.values(flag).next().is_some();
        if !is_given("-MF") {
            words.extend(["-MF".into(), target.with_extension("d").into()]);
        }
        if !is_given("-MT") && !is_given("-MQ") {
            words.extend(["-MQ".into(), target.into()]);
        }
        words
    }
}
