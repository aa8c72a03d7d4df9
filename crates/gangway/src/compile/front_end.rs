//! Preprocesses a source, and asks its language's front end to translate it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use gangway_diagnostics::Diagnostics;
use gangway_fortran::{DefaultKinds, SourceForm};
use gangway_ir::Module;

use super::{Job, indented};
use crate::error::{Error, OnPath, Result};
use crate::gcc::Gcc;
use crate::language::Input;
use crate::options::Role;
use crate::{Language, build, cuda_libraries, info, installation};

pub struct Preprocessed {
    pub text: Vec<u8>,
    /// Not yet shown, since GCC gives them again if it gets the user's file itself.
    pub warnings: Vec<u8>,
}

pub struct Translation {
    pub module: Module,
    /// `None` if the file has no directives.
    pub host_source: Option<Vec<u8>>,
}

impl Job<'_> {
    fn needs_preprocessor(&self) -> bool {
        let asked = self.options.switch(&["-cpp"], &["-nocpp"]).filter(|_| self.kind.language == Language::Fortran);
        asked.unwrap_or(self.kind.needs_preprocessor) && !self.options.has("-fpreprocessed")
    }

    /// Rules for `make` must name the user's own file, so with those the source is left as it is.
    pub(super) fn unindent(&mut self) -> Result<()> {
        if self.kind.language == Language::Fortran && self.needs_preprocessor() && self.dependency_flags().is_empty() {
            let (text, form) = (fs::read(&self.path).on("read", &self.path)?, self.source_form());
            if let Some(copy) = indented::unindented(&text, &self.path, form == SourceForm::Fixed) {
                let name = if form == SourceForm::Fixed { "unindented.F" } else { "unindented.F90" };
                self.path = self.back_end.scratch.write(name, copy)?;
            }
        }
        Ok(())
    }

    pub(super) fn preprocess(&self) -> Result<Preprocessed> {
        if !self.needs_preprocessor() {
            return Ok(Preprocessed { text: fs::read(&self.path).on("read", &self.path)?, warnings: vec![] });
        }
        let flags: &[&str] = match self.kind.language {
            Language::C | Language::Cxx => gangway_cfamily::PREPROCESSOR_FLAGS,
            Language::Fortran => &["-cpp"],
        };
        let mut gcc = self.user_compiler()?.arg("-E").args(flags).args(self.original());
        if self.kind.language != Language::Fortran {
            gcc = gcc.args(self.dependency_flags());
        }
        let output = gcc.capture()?;
        if !output.status.success() {
            self.session.console.relay(&output.stderr);
            return Err(Error::Reported);
        }
        Ok(Preprocessed { text: output.stdout, warnings: output.stderr })
    }

    pub(super) fn translate(&self, text: &[u8], unit: &str, diagnostics: &mut Diagnostics) -> Result<Translation> {
        match self.kind.language {
            Language::C | Language::Cxx => self.translate_c(text, unit, diagnostics),
            Language::Fortran => self.translate_fortran(text, unit, diagnostics),
        }
    }

    fn translate_c(&self, source: &[u8], unit: &str, diagnostics: &mut Diagnostics) -> Result<Translation> {
        let mut flags: Vec<OsString> = self.options.words(&[Role::General, Role::Everywhere]).cloned().collect();
        flags.extend(build::search_flags(&[self.kind.language])?.into_iter().map(OsString::from));
        flags.extend(cuda_libraries::header_flags(self.options)?);
        let request = gangway_cfamily::Request {
            path: &self.path,
            source,
            is_cxx: self.kind.language == Language::Cxx,
            compiler: &PathBuf::from(Gcc::program(Language::C)),
            flags: &flags,
            openacc: self.options.models.openacc,
            openmp: self.options.has_openmp(),
            openmp_target: self.options.models.openmp_target,
            unit,
        };
        let translation = gangway_cfamily::translate(&request, diagnostics).map_err(|missing| {
            let (path, reason) = (self.input.path.display(), missing.reason);
            Error::Message(format!("the directives in {path} need libclang: {reason}\n  help: {}", info::GET_LIBCLANG))
        })?;
        Ok(Translation { module: translation.module, host_source: translation.host_source })
    }

    fn translate_fortran(&self, source: &[u8], unit: &str, diagnostics: &mut Diagnostics) -> Result<Translation> {
        let request = gangway_fortran::Request {
            path: if self.input.is_stdin() { &self.path } else { &self.input.path },
            source,
            form: self.source_form(),
            line_length: self.line_length(),
            search_paths: &self.module_search_paths()?,
            debug_lines: self.options.has("-fd-lines-as-code"),
            kinds: self.default_kinds()?,
            deep_copy: self.options.gpu.deep_copy,
            openacc: self.options.models.openacc,
            stdpar: self.options.models.stdpar,
            openmp: self.options.has_openmp(),
            openmp_target: self.options.models.openmp_target,
            unit,
        };
        let translation = gangway_fortran::translate(&request, diagnostics);
        Ok(Translation { module: translation.module, host_source: translation.host_source })
    }

    pub(super) fn source_form(&self) -> SourceForm {
        let by_suffix = Input { path: self.path.clone(), forced: None }.kind(Language::Fortran);
        let by_default = self.kind.is_fixed_form() || by_suffix.is_some_and(|kind| kind.is_fixed_form());
        match self.options.switch(&["-ffixed-form"], &["-ffree-form"]).unwrap_or(by_default) {
            true => SourceForm::Fixed,
            false => SourceForm::Free,
        }
    }

    /// Only fixed form drops what stands past the last column. In free form gfortran calls that an error.
    fn line_length(&self) -> Option<usize> {
        let asked = self.options.values("-ffixed-line-length-").last();
        let columns = asked.map_or(Some(72), |value| value.to_str()?.parse().ok());
        columns.filter(|&columns| columns > 0 && self.source_form() == SourceForm::Fixed)
    }

    fn module_search_paths(&self) -> Result<Vec<PathBuf>> {
        let flags = ["-I", "-J", "-fintrinsic-modules-path", "-fintrinsic-modules-path="];
        let mut paths: Vec<PathBuf> = flags.iter().flat_map(|flag| self.options.values(flag)).map(Into::into).collect();
        paths.extend([installation::module_folder()?, installation::header_folder()?]);
        paths.push(Gcc::new(Language::Fortran).arg("-print-file-name=finclude").answer()?.into());
        Ok(paths)
    }

    fn default_kinds(&self) -> Result<DefaultKinds> {
        let is_on = |name: &str| self.options.switch(&[&format!("-f{name}")], &[&format!("-fno-{name}")]) == Some(true);
        let remaps = ["real-4-real-8", "real-8-real-4", "integer-4-integer-8", "default-real-10", "default-real-16"];
        let wide = ["real-4-real-10", "real-4-real-16", "real-8-real-10", "real-8-real-16", "pack-derived"];
        if let Some(name) = remaps.into_iter().chain(wide).find(|name| is_on(name)) {
            return Err(Error::Message(format!("`-f{name}` is not supported with `-acc` yet")));
        }
        let wide_real = is_on("default-real-8");
        Ok(DefaultKinds {
            integer: if is_on("default-integer-8") { 8 } else { 4 },
            real: if wide_real { 8 } else { 4 },
            double: if wide_real && !is_on("default-double-8") { 16 } else { 8 },
        })
    }

    /// The folder where gfortran looks first for what the source includes.
    pub(super) fn source_folder(&self) -> &Path {
        self.input.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }
}
