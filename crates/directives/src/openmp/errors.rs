use gangway_diagnostics::{Diagnostic, Report, Span};

/// The file has a directive for a device, but OpenMP is on for the host alone. Build with `-mp=gpu` to offload it, or
/// without `-fopenmp` and `-mp` to ignore it. On a loop that OpenACC takes, the directive is ignored.
pub struct OpenMpOffload {
    pub span: Span,
}

impl Diagnostic for OpenMpOffload {
    const CODE: &'static str = "openmp-offload";
    fn report(&self) -> Report {
        Report::error(self.span, "this OpenMP directive is for a device, and would not be carried out")
            .help("build with -mp=gpu to offload it, or without -fopenmp and -mp to ignore it")
    }
}

/// Gangway does not carry out this part of OpenMP on a device, and never ignores a directive. The page on OpenMP lists
/// what is supported.
pub struct UnsupportedOpenMp {
    pub span: Span,
    pub what: String,
}

impl Diagnostic for UnsupportedOpenMp {
    const CODE: &'static str = "unsupported-openmp";
    fn report(&self) -> Report {
        Report::error(self.span, format!("{} is not supported for devices", self.what))
    }
}

/// The directive breaks a rule of OpenMP: it has a clause of another directive, for example, or stands in device code
/// although only the host can carry it out.
pub struct InvalidOpenMp {
    pub span: Span,
    pub problem: String,
}

impl Diagnostic for InvalidOpenMp {
    const CODE: &'static str = "invalid-openmp";
    fn report(&self) -> Report {
        Report::error(self.span, &self.problem)
    }
}
