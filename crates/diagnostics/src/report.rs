use crate::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// One kind of mistake. The doc comment of the implementing type explains it to users.
pub trait Diagnostic {
    /// Stable, in kebab case.
    const CODE: &'static str;
    fn report(&self) -> Report;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub severity: Severity,
    pub code: &'static str,
    pub span: Span,
    pub message: String,
    pub labels: Vec<(Span, String)>,
    pub help: Vec<String>,
}

impl Report {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code: "", span, message: message.into(), labels: vec![], help: vec![] }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    /// Another place that the message is about.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// A way out.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }
}

impl<D: Diagnostic> From<D> for Box<Report> {
    fn from(diagnostic: D) -> Self {
        Box::new(Report { code: D::CODE, ..diagnostic.report() })
    }
}

/// One line of the `-Minfo` report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub span: Span,
    pub text: String,
}

/// Everything said about one source file.
#[derive(Debug, Default)]
pub struct Diagnostics {
    reports: Vec<Report>,
    remarks: Vec<Remark>,
}

impl Diagnostics {
    /// Takes a [`Diagnostic`], or the `Box<Report>` that `?` made of one.
    pub fn emit(&mut self, report: impl Into<Box<Report>>) {
        let report = *report.into();
        // Inlined code is looked at once for each call, but its mistakes are told once.
        if !self.reports.contains(&report) {
            self.reports.push(report);
        }
    }

    pub fn remark(&mut self, span: Span, text: impl Into<String>) {
        self.remarks.push(Remark { span, text: text.into() });
    }

    pub fn has_errors(&self) -> bool {
        self.reports.iter().any(|report| report.severity == Severity::Error)
    }

    pub fn reports(&self) -> &[Report] {
        &self.reports
    }

    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }
}
