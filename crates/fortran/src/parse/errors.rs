use gangway_diagnostics::{Diagnostic, Report, Span};
use gangway_directives::Name;

/// An argument of a clause is not a Fortran expression.
pub struct MalformedArgument {
    pub span: Span,
    pub problem: String,
}

impl Diagnostic for MalformedArgument {
    const CODE: &'static str = "malformed-argument";
    fn report(&self) -> Report {
        Report::error(self.span, format!("cannot read this argument of the directive: {}", self.problem))
    }
}

/// A continued directive goes on in the next line that is not a comment, and that line starts with the sentinel too.
/// A directive cannot stand between the lines of a statement.
pub struct BrokenContinuation {
    pub span: Span,
}

impl Diagnostic for BrokenContinuation {
    const CODE: &'static str = "broken-continuation";
    fn report(&self) -> Report {
        Report::error(self.span, "this directive line does not fit with the continuation around it").help(
            "start each line of a continued directive with `!$acc`, and keep directives out of continued statements",
        )
    }
}

/// `parallel`, `serial`, `kernels`, `data` and `host_data` need an `end` directive, in the same block of statements.
pub struct UnclosedConstruct {
    pub span: Span,
    pub name: Name,
    pub block_end: Option<Span>,
}

impl Diagnostic for UnclosedConstruct {
    const CODE: &'static str = "unclosed-construct";
    fn report(&self) -> Report {
        let Self { span, name, block_end } = self;
        let report = Report::error(*span, format!("this `{name}` construct is never closed"))
            .help(format!("add `!$acc end {name}` after its last statement"));
        block_end.iter().fold(report, |report, end| report.label(*end, "the block around it ends here"))
    }
}

/// An `end` directive must close the innermost open construct, in the block of statements where that started.
pub struct UnmatchedEnd {
    pub span: Span,
    pub name: Name,
}

impl Diagnostic for UnmatchedEnd {
    const CODE: &'static str = "unmatched-end";
    fn report(&self) -> Report {
        let Self { span, name } = self;
        Report::error(*span, format!("`end {name}` closes no `{name}` construct"))
            .help("remove it, or move it to the same `do` or `if` level as the directive that it ends")
    }
}

/// A loop directive stands just before a `do` loop, and `atomic` just before its statements.
pub struct NothingToGovern {
    pub span: Span,
    pub name: Name,
}

impl Diagnostic for NothingToGovern {
    const CODE: &'static str = "nothing-to-govern";
    fn report(&self) -> Report {
        let Self { span, name } = self;
        if name.takes_loop() {
            Report::error(*span, format!("`{name}` must be followed by a `do` loop"))
                .help("move it to just before the loop; for array assignments, use `kernels`")
        } else {
            Report::error(*span, format!("`{name}` must be followed by an assignment, or with `capture` by two"))
        }
    }
}

/// Only `declare` and `routine` may stand outside the executable statements of a program or a procedure.
pub struct MisplacedDirective {
    pub span: Span,
    pub name: Name,
}

impl Diagnostic for MisplacedDirective {
    const CODE: &'static str = "misplaced-directive";
    fn report(&self) -> Report {
        let help = match self.name {
            Name::Declare | Name::Routine => "put it among the declarations of a procedure or a module",
            _ => "put it among the executable statements of a procedure",
        };
        Report::error(self.span, format!("`{}` cannot stand here", self.name)).help(help)
    }
}

/// Constructs, procedures and interfaces may be nested 150 deep.
pub struct NestedTooDeeply {
    pub span: Span,
}

impl Diagnostic for NestedTooDeeply {
    const CODE: &'static str = "nested-too-deeply";
    fn report(&self) -> Report {
        Report::error(self.span, format!("constructs are nested more than {} deep", super::MOST_DEPTH))
            .help("move the inner ones to a procedure")
    }
}
