//! Why code under a directive could not be lowered.

use gangway_diagnostics::{Diagnostic, Report, Span};

pub type Result<T> = std::result::Result<T, Box<Report>>;

/// Device code is built from the part of Fortran that Gangway understands, and this is outside it. Move the statement
/// out of the construct, or out of the procedure that the construct calls.
pub struct Unsupported {
    pub what: String,
    pub span: Span,
}

impl Diagnostic for Unsupported {
    const CODE: &'static str = "unsupported-fortran";
    fn report(&self) -> Report {
        Report::error(self.span, format!("{} is not supported in device code", self.what))
    }
}

pub fn unsupported(what: impl Into<String>, span: Span) -> Box<Report> {
    Unsupported { what: what.into(), span }.into()
}

/// A directive, or the code under it, breaks a rule of the language.
pub struct Invalid {
    pub problem: String,
    pub span: Span,
}

impl Diagnostic for Invalid {
    const CODE: &'static str = "invalid-fortran";
    fn report(&self) -> Report {
        Report::error(self.span, &self.problem)
    }
}

pub fn invalid(problem: impl Into<String>, span: Span) -> Box<Report> {
    Invalid { problem: problem.into(), span }.into()
}

/// Under `implicit none`, a name must be declared or come from a module.
pub struct Undeclared<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for Undeclared<'_> {
    const CODE: &'static str = "undeclared-name";
    fn report(&self) -> Report {
        Report::error(self.span, format!("`{}` is not declared", self.name))
    }
}

/// Device code uses a name that may come from this module, so Gangway must read the module's `.mod` file.
pub struct UnreadableModule<'a> {
    pub module: &'a str,
    pub reason: &'a str,
    pub span: Span,
}

impl Diagnostic for UnreadableModule<'_> {
    const CODE: &'static str = "unreadable-module";
    fn report(&self) -> Report {
        Report::error(self.span, format!("cannot read the module `{}`: {}", self.module, self.reason))
            .help("compile the module's source first, and name the folder of its `.mod` file with `-I`")
    }
}

/// A device has no tables of bindings, so a call on a `class` object goes to the procedure of its declared type. No
/// extension in sight overrides it. Call the procedure by its own name to say that this is meant.
pub struct StaticBinding {
    pub binding: String,
    pub ty: String,
    pub span: Span,
}

impl Diagnostic for StaticBinding {
    const CODE: &'static str = "static-binding";
    fn report(&self) -> Report {
        let Self { binding, ty, span } = self;
        Report::warning(
            *span,
            format!("device code calls the `{binding}` of `{ty}`, whatever the object's dynamic type"),
        )
        .help("if an extension in another file overrides it, call the right procedure by name")
    }
}

/// A compute construct is already running on the device. Loops inside it are shared out with `loop`.
pub struct NestedCompute {
    pub span: Span,
}

impl Diagnostic for NestedCompute {
    const CODE: &'static str = "nested-compute";
    fn report(&self) -> Report {
        Report::error(self.span, "a compute construct stands inside device code")
            .help("write `!$acc loop` here, with the same loop clauses")
    }
}

/// The iterations of a parallel loop run in no order, so none of them can end the loop.
pub struct LeavesParallelLoop {
    pub span: Span,
    pub directive: Span,
}

impl Diagnostic for LeavesParallelLoop {
    const CODE: &'static str = "leaves-parallel-loop";
    fn report(&self) -> Report {
        Report::error(self.span, "this leaves a parallel loop")
            .label(self.directive, "the loop is made parallel here")
            .help("mark the loop `seq`, or set a flag with a `reduction` and use `cycle`")
    }
}

/// A variable's shape is given where it is declared. In a directive, `a(2,3)` means one element of `a`.
pub struct ShapeInDeclare {
    pub span: Span,
    pub clause: String,
    pub name: String,
}

impl Diagnostic for ShapeInDeclare {
    const CODE: &'static str = "shape-in-declare";
    fn report(&self) -> Report {
        let Self { span, clause, name } = self;
        Report::error(*span, format!("this names one element of `{name}`, and not its shape"))
            .help(format!("for the whole array, write `{clause}({name})`"))
    }
}

/// Each thread has its own copy of a `private` variable, and the copies are gone when the construct ends. The host's
/// variable keeps the value that it had before. To combine the threads' values, use `reduction`.
pub struct PrivateReadAfter<'a> {
    pub name: &'a str,
    pub span: Span,
    pub clause: Span,
}

impl Diagnostic for PrivateReadAfter<'_> {
    const CODE: &'static str = "private-read-after";
    fn report(&self) -> Report {
        let Self { name, span, clause } = self;
        Report::warning(*span, format!("`{name}` is read here, but the construct assigned only private copies of it"))
            .label(*clause, format!("`{name}` is made private here"))
            .help(format!("to get a value out, write `reduction(op:{name})` or `copy({name})` in place of `private`"))
    }
}

/// In Fortran code that a device runs, brackets may nest 150 deep, and a chain of operators may be 2,000 long.
pub struct ExpressionTooLarge<'p> {
    pub span: Span,
    pub problem: &'p str,
}

impl Diagnostic for ExpressionTooLarge<'_> {
    const CODE: &'static str = "expression-too-large";
    fn report(&self) -> Report {
        Report::error(self.span, self.problem).help("compute its parts in statements of their own")
    }
}
