//! As much of OpenMP as it takes to live beside it.

use gangway_diagnostics::{Diagnostic, Report, Span};

use crate::{Syntax, Text};

/// Whether the text after an `omp` sentinel is a directive for devices, which the host compiler must never see.
pub fn is_openmp_offload(text: &[u8], syntax: Syntax) -> bool {
    let words = Text::new(text, 0..text.len(), syntax).spelling().split_whitespace().collect::<String>();
    let name = ["end", "begin"].iter().find_map(|prefix| words.strip_prefix(prefix)).unwrap_or(&words);
    ["target", "declaretarget", "declaremapper", "distribute"].iter().any(|offload| name.starts_with(offload))
}

/// Gangway offloads OpenACC only. Without `-fopenmp`, or on a loop that OpenACC takes, the directive is ignored.
pub struct OpenMpOffload {
    pub span: Span,
}

impl Diagnostic for OpenMpOffload {
    const CODE: &'static str = "openmp-offload";
    fn report(&self) -> Report {
        Report::error(self.span, "OpenMP offload directives are not supported yet")
            .help("use OpenACC for this code, or build without -fopenmp to ignore the directive")
    }
}
