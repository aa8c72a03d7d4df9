use gangway_diagnostics::{Diagnostic, Report, Span};
use gangway_directives::Name;

/// C and C++ that a device runs is limited to what Gangway can translate. Nothing falls back to the host in silence.
pub struct Unsupported {
    pub span: Span,
    pub what: String,
}

impl Diagnostic for Unsupported {
    const CODE: &'static str = "unsupported-c";
    fn report(&self) -> Report {
        Report::error(self.span, format!("{} is not supported in device code", self.what))
    }
}

/// In C or C++ code that a device runs, a chain of operators may be 2,000 long.
pub struct ExpressionTooLarge {
    pub span: Span,
}

impl Diagnostic for ExpressionTooLarge {
    const CODE: &'static str = "c-expression-too-large";
    fn report(&self) -> Report {
        Report::error(self.span, "this expression is too long").help("compute its parts in statements of their own")
    }
}

/// In a C or C++ file with directives, brackets of all kinds together may nest 256 deep.
pub struct NestedTooDeeply {
    pub span: Span,
}

impl NestedTooDeeply {
    /// Far deeper ones overflow libclang's stack.
    pub const MOST: usize = 256;
}

impl Diagnostic for NestedTooDeeply {
    const CODE: &'static str = "c-nested-too-deeply";
    fn report(&self) -> Report {
        Report::error(self.span, format!("brackets are nested more than {} deep", Self::MOST))
            .help("move the inner code to a function")
    }
}

/// Gangway reads directives and device code with libclang, which found this error. It may be a mistake in the program,
/// or one of the few extensions that only gcc has, such as nested functions and gcc's `tgmath.h`.
pub struct UnreadableCode {
    pub span: Span,
    pub reason: String,
}

impl Diagnostic for UnreadableCode {
    const CODE: &'static str = "unreadable-c";
    fn report(&self) -> Report {
        Report::error(self.span, &self.reason)
    }
}

/// A device cannot start a compute construct. Inside one, `acc loop` spreads an inner loop over threads.
pub struct NestedCompute {
    pub span: Span,
    pub outer: Span,
}

impl Diagnostic for NestedCompute {
    const CODE: &'static str = "nested-compute-construct";
    fn report(&self) -> Report {
        Report::error(self.span, "a compute construct is nested in another")
            .label(self.outer, "device code starts here")
            .help("write `#pragma acc loop` on the inner loop")
    }
}

/// The directive cannot stand here. One that governs no statement, for instance, cannot be the whole body of an `if`,
/// because the program would mean something else to a compiler that ignores it.
pub struct MisplacedDirective {
    pub span: Span,
    pub name: Name,
    pub rule: &'static str,
}

impl Diagnostic for MisplacedDirective {
    const CODE: &'static str = "misplaced-directive";
    fn report(&self) -> Report {
        Report::error(self.span, format!("`{}` {}", self.name, self.rule))
    }
}

/// Threads can share a loop only if its iterations can be counted before it starts.
pub struct UncountedLoop {
    pub span: Span,
    pub directive: Span,
    pub reason: &'static str,
}

impl Diagnostic for UncountedLoop {
    const CODE: &'static str = "uncounted-loop";
    fn report(&self) -> Report {
        Report::error(self.span, format!("the iterations of this loop cannot be counted: {}", self.reason))
            .label(self.directive, "this directive needs a counted loop")
            .help("write it as `for (i = first; i < limit; i += step)`, with an integer or a pointer `i`")
    }
}

/// A compute construct is entered at its top and left at its bottom, and a loop in device code is entered at its top.
pub struct IllegalJump {
    pub span: Span,
}

impl Diagnostic for IllegalJump {
    const CODE: &'static str = "illegal-jump";
    fn report(&self) -> Report {
        Report::error(self.span, "this jumps out of a compute construct, or into a loop")
            .help("set a flag here, and test it after the construct")
    }
}

/// The clause cannot take this variable, section or value.
pub struct BadArgument {
    pub span: Span,
    pub written: String,
    pub reason: String,
}

impl Diagnostic for BadArgument {
    const CODE: &'static str = "bad-clause-argument";
    fn report(&self) -> Report {
        Report::error(self.span, format!("`{}` {}", self.written, self.reason))
    }
}

/// GPUs have no `long double`. Device code computes with `double` in its place, on every device.
pub struct LongDoubleNarrowed {
    pub span: Span,
}

impl Diagnostic for LongDoubleNarrowed {
    const CODE: &'static str = "long-double";
    fn report(&self) -> Report {
        Report::warning(self.span, "`long double` has the precision of `double` in device code")
    }
}
