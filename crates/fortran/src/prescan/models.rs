//! Which of OpenMP's directives Gangway reads.

use gangway_directives::{Syntax, is_openmp_offload};

use super::{Scanned, ScannedKind, Sentinel};
use crate::Request;

const OPENMP: ScannedKind = ScannedKind::Directive(Sentinel::Omp);

/// Gives all OpenMP directives, and what the parser gets. Where both models govern one statement, OpenACC takes it.
pub fn part(scanned: Vec<Scanned>, text: &[u8], request: &Request) -> (Vec<Scanned>, Vec<Scanned>) {
    let openmp = scanned.iter().filter(|each| each.kind == OPENMP).cloned().collect();
    let words = |each: &Scanned| -> String {
        text[each.text.clone()].iter().filter(|byte| **byte != b' ').map(|byte| char::from(*byte)).collect()
    };
    let starts = |each: &Scanned, names: &[&str]| {
        let words = words(each);
        names.iter().any(|name| words.strip_prefix("end").unwrap_or(&words).starts_with(name))
    };
    let governs = |each: &Scanned| {
        each.kind == ScannedKind::Directive(Sentinel::Acc)
            && starts(each, &["parallel", "kernels", "serial", "loop", "atomic"])
    };
    let moves_data =
        |each: &Scanned| starts(each, &["targetdata", "targetenter", "targetexit", "targetupdate", "declare"]);
    let mut read = Vec::new();
    for run in scanned.split_inclusive(|each| each.kind == ScannedKind::Statement) {
        let is_claimed = run.iter().any(governs);
        let is_read = |each: &&Scanned| {
            let is_ours = || is_openmp_offload(&text[each.text.clone()], Syntax::Fortran) && moves_data(each);
            each.kind != OPENMP || request.openmp_target && (!is_claimed || is_ours())
        };
        read.extend(run.iter().filter(is_read).cloned());
    }
    (openmp, read)
}
