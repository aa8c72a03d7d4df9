use gangway_diagnostics::{Diagnostic, Report, Span};

use gangway_ir::Level;

use crate::{AtomicForm, Name};

/// The word after the sentinel names no OpenACC directive. Gangway never ignores a directive.
pub struct UnknownDirective {
    pub span: Span,
    pub written: String,
    pub nearest: Option<String>,
}

impl Diagnostic for UnknownDirective {
    const CODE: &'static str = "unknown-directive";
    fn report(&self) -> Report {
        let message = match self.written.as_str() {
            "" => "expected the name of an OpenACC directive".to_owned(),
            written => format!("unknown OpenACC directive `{written}`"),
        };
        suggest(Report::error(self.span, message), &self.nearest)
    }
}

/// No directive has a clause of this name.
pub struct UnknownClause {
    pub span: Span,
    pub written: String,
    pub directive: Name,
    pub nearest: Option<String>,
}

impl Diagnostic for UnknownClause {
    const CODE: &'static str = "unknown-clause";
    fn report(&self) -> Report {
        let Self { span, written, directive, nearest } = self;
        suggest(Report::error(*span, format!("unknown clause `{written}` on `{directive}`")), nearest)
    }
}

fn suggest(report: Report, nearest: &Option<String>) -> Report {
    nearest.iter().fold(report, |report, nearest| report.help(format!("did you mean `{nearest}`?")))
}

/// The clause exists, but on other directives: `enter data` takes `copyin`, and not `copy`.
pub struct ClauseNotAllowed {
    pub span: Span,
    pub written: String,
    pub directive: Name,
    pub section: &'static str,
    pub allowed: String,
}

impl Diagnostic for ClauseNotAllowed {
    const CODE: &'static str = "clause-not-allowed";
    fn report(&self) -> Report {
        let Self { span, written, directive, section, allowed } = self;
        let allowed = if allowed.is_empty() { "no clause" } else { allowed };
        Report::error(*span, format!("`{written}` is not a clause of `{directive}`"))
            .help(format!("`{directive}` takes {allowed} (OpenACC 3.3, section {section})"))
    }
}

/// Only clauses that tune a construct may differ between devices. Data clauses go before any `device_type`.
pub struct NotDeviceSpecific {
    pub span: Span,
    pub written: String,
}

impl Diagnostic for NotDeviceSpecific {
    const CODE: &'static str = "not-device-specific";
    fn report(&self) -> Report {
        Report::error(self.span, format!("`{}` cannot follow `device_type`", self.written))
            .help("move it before the first `device_type`")
    }
}

/// Two clauses contradict each other, such as `seq` and `independent`, or two different `if` clauses.
pub struct ConflictingClauses {
    pub span: Span,
    pub written: String,
    pub earlier_span: Span,
    pub earlier: String,
}

impl Diagnostic for ConflictingClauses {
    const CODE: &'static str = "conflicting-clauses";
    fn report(&self) -> Report {
        let Self { span, written, earlier_span, earlier } = self;
        Report::error(*span, format!("`{written}` conflicts with `{earlier}`"))
            .label(*earlier_span, format!("`{earlier}` is here"))
            .help("keep one of the two")
    }
}

/// A loop cannot be both sequential and spread over threads. `seq` holds, since that is right for any loop.
pub struct SeqOverridesLevel {
    pub span: Span,
    pub level: Level,
}

impl Diagnostic for SeqOverridesLevel {
    const CODE: &'static str = "seq-overrides-level";
    fn report(&self) -> Report {
        Report::warning(self.span, format!("this loop is both `seq` and `{}`, so it runs sequentially", self.level))
            .help("keep one of the two")
    }
}

/// The directive would do nothing: `update` needs `self` or `device`, for example.
pub struct MissingClause {
    pub span: Span,
    pub directive: Name,
    pub choices: String,
}

impl Diagnostic for MissingClause {
    const CODE: &'static str = "missing-clause";
    fn report(&self) -> Report {
        Report::error(self.span, format!("`{}` needs one of the clauses {}", self.directive, self.choices))
    }
}

/// The directive's punctuation, or a clause's argument, is not what OpenACC's grammar asks for.
pub struct DirectiveSyntax {
    pub span: Span,
    pub expected: String,
}

impl Diagnostic for DirectiveSyntax {
    const CODE: &'static str = "directive-syntax";
    fn report(&self) -> Report {
        Report::error(self.span, format!("expected {}", self.expected))
    }
}

/// `collapse` and `gang(dim:)` shape the generated code, so their arguments must be known when compiling.
pub struct NotAConstant {
    pub span: Span,
    pub clause: &'static str,
    pub most: i64,
}

impl Diagnostic for NotAConstant {
    const CODE: &'static str = "not-a-constant";
    fn report(&self) -> Report {
        Report::error(
            self.span,
            format!("the argument of `{}` must be a constant from 1 to {}", self.clause, self.most),
        )
    }
}

/// `collapse(n)`, and `tile` with `n` sizes, need `n` counted loops, each directly inside the one before.
pub struct TooFewLoops {
    pub span: Span,
    pub wanted: u32,
    pub found: u32,
}

impl Diagnostic for TooFewLoops {
    const CODE: &'static str = "too-few-loops";
    fn report(&self) -> Report {
        let Self { span, wanted, found } = self;
        Report::error(*span, format!("this directive governs {wanted} nested loops, but the nest has {found}"))
            .help("each inner loop must be a counted loop with no directive of its own, and the only one in its parent")
    }
}

/// An `atomic` construct takes one of a few statements: `v = x` to read, `x = expr` to write, `x = x + expr` and the
/// like to update, and an update or a write beside `v = x` to capture.
pub struct MalformedAtomic {
    pub span: Span,
    pub form: AtomicForm,
}

impl Diagnostic for MalformedAtomic {
    const CODE: &'static str = "malformed-atomic";
    fn report(&self) -> Report {
        let shape = match self.form {
            AtomicForm::Read => "`v = x`",
            AtomicForm::Write => "`x = expr`",
            AtomicForm::Update => "`x = x + expr`, with any operator",
            AtomicForm::Capture => "an update of `x`, with `v = x` before or after it",
        };
        Report::error(self.span, format!("this statement cannot be an `atomic {}`", self.form))
            .help(format!("write {shape}, where `x` is a number of at most 8 bytes"))
    }
}

/// The directive does nothing where it stands: a `loop` that no compute construct reaches, or a data directive in the
/// device's version of a function.
pub struct IdleDirective {
    pub span: Span,
    pub name: Name,
    pub place: &'static str,
}

impl Diagnostic for IdleDirective {
    const CODE: &'static str = "idle-directive";
    fn report(&self) -> Report {
        Report::warning(self.span, format!("`{}` has no effect {}", self.name, self.place))
    }
}
