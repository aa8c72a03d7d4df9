//! Makes the baseline of multicore: a benchmark with the host OpenMP that `threads.txt` places in it.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::Language;

/// `list` is the text of `threads.txt`, and `path` the source's name in it.
pub fn with_host_openmp(source: &str, path: &Path, language: Language, list: &str) -> Result<String> {
    let sentinel = if language == Language::Fortran { "!$omp" } else { "#pragma omp" };
    // The compiler ignores directives of a model that it does not know.
    let mut text = source.replace("$omp", "$off").replace("pragma omp", "pragma off").replace("\"omp ", "\"off ");
    let mut is_listed = false;
    for entry in list.lines().filter(|line| !line.starts_with('#')) {
        let [name, start, directive] = entry.split('|').map(str::trim).collect::<Vec<_>>()[..] else {
            bail!("`{entry}` does not have three parts");
        };
        if path != Path::new(name) {
            continue;
        }
        let start = start.replace('$', "\n");
        let is_meant = |line: &str| line.trim_start().starts_with(&start);
        ensure!(text.split_inclusive('\n').any(is_meant), "no line of {name} starts with `{start}`");
        let place = |line: &str| if is_meant(line) { format!("{sentinel} {directive}\n{line}") } else { line.into() };
        text = text.split_inclusive('\n').map(place).collect();
        is_listed = true;
    }
    ensure!(is_listed, "threads.txt has no directive for {}", path.display());
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(list: &str) -> Result<String> {
        with_host_openmp("!$omp target\n do i\n do ii\n", Path::new("a.f90"), Language::Fortran, list)
    }

    #[test]
    fn the_listed_directives_replace_the_programs() {
        let text = placed("# List\na.f90 | do i$ | parallel do\nb.f90 | do | simd").unwrap();
        assert_eq!(text, "!$off target\n!$omp parallel do\n do i\n do ii\n");
    }

    #[test]
    fn a_baseline_cannot_stay_serial_unnoticed() {
        assert!(placed("a.f90 | do k | parallel do").is_err());
        assert!(placed("b.f90 | do i | parallel do").is_err());
    }
}
