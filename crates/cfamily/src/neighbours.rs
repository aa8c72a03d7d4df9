//! Other models' pragmas beside OpenACC's. OpenACC takes a loop that both claim, and gcc gets no offload directive.

use std::ops::Range;

use gangway_diagnostics::Diagnostics;
use gangway_directives::{OpenMpOffload, Syntax, is_openmp_declaration, is_openmp_offload};

use crate::Request;
use crate::host::HostSource;
use crate::lines::{Line, LineKind, tokens};

/// Marks the lines that are directives. Of those that both models put on one statement, OpenACC's count.
pub fn choose(lines: &mut [Line], request: &Request) {
    for run in lines.split_mut(|line| line.kind == LineKind::Code && !line.is_blank()) {
        let governs = |line: &Line| {
            let name = tokens(line.rest).next();
            line.kind == LineKind::Acc
                && matches!(name, Some(b"parallel" | b"kernels" | b"serial" | b"loop" | b"atomic"))
        };
        let is_claimed = request.openacc && run.iter().any(governs);
        for line in run {
            line.is_directive = match line.kind {
                LineKind::Acc => request.openacc,
                LineKind::Omp if is_claimed && (claims_loop(line) || line.rest.starts_with(b"atomic")) => false,
                LineKind::Omp => request.openmp_target,
                _ => false,
            };
        }
    }
}

/// `taken` are the compute constructs, as ranges of gcc's text.
pub fn settle(
    lines: &[Line],
    taken: &[Range<usize>],
    openmp: bool,
    host: &mut HostSource,
    diagnostics: &mut Diagnostics,
) {
    for (index, line) in lines.iter().enumerate() {
        let is_omp = line.kind == LineKind::Omp;
        if !is_omp && line.kind != LineKind::OtherPragma || line.is_ours() {
            continue;
        }
        let is_taken = |line: &Line| taken.iter().any(|construct| construct.contains(&line.range.start));
        let mut pragmas_after = lines[index..].iter().take_while(|line| line.is_blank() || line.kind != LineKind::Code);
        if (is_omp && is_taken(line)) || (claims_loop(line) && !is_taken(line) && pragmas_after.any(is_taken)) {
            host.replace(line.range.clone(), "");
        } else if is_omp && is_openmp_offload(line.rest, Syntax::C) {
            host.replace(line.range.clone(), "");
            if openmp && !is_openmp_declaration(line.rest, Syntax::C) {
                diagnostics.emit(OpenMpOffload { span: line.span });
            }
        }
    }
}

/// Whether gcc wants a loop after the pragma, or would offload what follows.
fn claims_loop(line: &Line) -> bool {
    let words: Vec<&[u8]> = tokens(line.rest).take_while(|word| *word != b"(").collect();
    match (line.kind, &words[..]) {
        (LineKind::Omp, [b"target", b"data" | b"enter" | b"exit" | b"update", ..]) => false,
        (LineKind::Omp, _) => words
            .iter()
            .any(|word| matches!(*word, b"for" | b"simd" | b"loop" | b"taskloop" | b"target" | b"distribute")),
        (_, words) => matches!(words, [b"GCC", b"ivdep" | b"unroll" | b"novector", ..]),
    }
}
