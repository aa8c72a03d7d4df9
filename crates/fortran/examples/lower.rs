//! Translates the preprocessed Fortran files named as arguments, and prints their verified IR and their messages.
//! Folders among the arguments are searched for modules. With `--host`, it prints the source for gfortran instead.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use gangway_diagnostics::{Diagnostics, render};
use gangway_fortran::{Request, SourceForm, translate};
use gangway_ir::{Stage, verify};

fn main() -> std::io::Result<ExitCode> {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args_os().skip(1).partition(|word| word == "--host");
    let (search_paths, paths): (Vec<_>, Vec<_>) = paths.into_iter().map(PathBuf::from).partition(|path| path.is_dir());
    let mut status = ExitCode::SUCCESS;
    for path in &paths {
        let is_fixed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("f"));
        let (source, form) = (std::fs::read(path)?, if is_fixed { SourceForm::Fixed } else { SourceForm::Free });
        let request = Request { search_paths: &search_paths, stdpar: true, ..Request::new(path, &source, form) };
        let mut diagnostics = Diagnostics::default();
        let translation = translate(&request, &mut diagnostics);
        let module = &translation.module;
        diagnostics.reports().iter().for_each(|report| eprint!("{}", render(report, &module.sources, false)));
        if diagnostics.has_errors() {
            status = ExitCode::FAILURE;
            continue;
        }
        match verify(module, Stage::Lowered) {
            Ok(_) if flags.is_empty() => print!("{module}"),
            Ok(_) => std::io::stdout().write_all(translation.host_source.as_ref().unwrap_or(&source))?,
            Err(error) => {
                eprintln!("{}: invalid IR: {error}", path.display());
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}
