//! Parses the preprocessed Fortran files named as arguments. Lists what it could not read, and says how fast it was.
//! Folders among the arguments are searched for included files.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use gangway_diagnostics::{Diagnostics, SourceMap};
use gangway_fortran::{Request, SourceForm, parse, prescan};

fn main() -> std::io::Result<ExitCode> {
    let (search_paths, paths): (Vec<_>, Vec<_>) =
        std::env::args_os().skip(1).map(PathBuf::from).partition(|path| path.is_dir());
    let (mut lines, mut problems, mut time) = (0, 0, Duration::ZERO);
    for path in &paths {
        let is_fixed = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("f"));
        let (source, form) = (std::fs::read(path)?, if is_fixed { SourceForm::Fixed } else { SourceForm::Free });
        let request = Request { search_paths: &search_paths, openmp: true, ..Request::new(path, &source, form) };
        let (mut files, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
        let start = Instant::now();
        let source = prescan::prescan(&request, &mut files);
        let tree = parse::parse(&source, &mut diagnostics);
        time += start.elapsed();
        lines += source.lines.len();
        let reported = diagnostics.reports().iter().map(|report| (report.span, &report.message));
        for (span, problem) in reported.chain(tree.unparsed().into_iter().map(|each| (each.span, &each.problem))) {
            println!("{}:{}: {problem}", files.locate(span), span.column);
            problems += 1;
        }
    }
    let speed = lines as f64 / time.as_secs_f64();
    println!("{} files, {lines} lines, {problems} problems, {speed:.0} lines a second", paths.len());
    Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
