//! What the passes tell the user about a program.

use gangway_diagnostics::{Diagnostic, Report};
use gangway_ir::{Level, Span};

/// Device code calls a procedure whose body Gangway has not seen. Compile the file that defines it with Gangway too,
/// with the same `-acc` or `-mp` flag, and link with `gwcc`, `gwcxx` or `gwfc`. A procedure of a library that was built
/// for the host cannot run on a device.
pub struct RoutineWithoutBody {
    pub name: String,
    pub span: Span,
    /// The calls that lead there, outermost first.
    pub chain: Vec<(Span, String)>,
}

impl Diagnostic for RoutineWithoutBody {
    const CODE: &'static str = "routine-without-body";
    fn report(&self) -> Report {
        let report =
            Report::error(self.span, format!("device code calls `{}`, which has no device version", self.name));
        let report = self
            .chain
            .iter()
            .fold(report, |report, (span, name)| report.label(*span, format!("`{name}` is called here")));
        report.help("compile the file that defines it with Gangway, or move the call out of the compute construct")
    }
}

/// With `default(none)`, every variable that a compute construct uses must be in one of its clauses, in a clause of a
/// `data` construct around it, or in a `declare` directive. Loop variables and variables declared inside need none.
pub struct NoDataClause<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for NoDataClause<'_> {
    const CODE: &'static str = "no-data-clause";
    fn report(&self) -> Report {
        Report::error(
            self.span,
            format!("`{}` is in no data clause, and this construct has `default(none)`", self.name),
        )
        .help(format!("add `copy({0})`, `present({0})` or `firstprivate({0})`", self.name))
    }
}

/// The iterations of a parallel loop run in no order, so none can use a scalar that an earlier one set. Gangway keeps
/// such a loop in order, which is slow. Compute the value from the loop's variable, or if the loop sums or searches,
/// write that as a `reduction`. `seq` on the loop says that the order is meant. Either way, a `parallel` construct works
/// on its own copy of a scalar, and the host sees the last value only if a clause such as `copy` names it.
pub struct CarriedScalar<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for CarriedScalar<'_> {
    const CODE: &'static str = "carried-scalar";
    fn report(&self) -> Report {
        let message =
            format!("this loop runs in order, because `{}` passes a value from one iteration to the next", self.name);
        Report::warning(self.span, message)
            .help(format!("set `{0}` first in each iteration, name it in a `reduction`, or write `seq`; the host sees its last value only with `copy({0})`", self.name))
    }
}

/// The iterations of a `do concurrent` write and read the same elements of an array, or members of an object. Gangway gives
/// each iteration its own copy of an array that it is seen to write before it reads. Otherwise the loop runs in order, which
/// is slow. Name the variable in `local`, or declare it in a `block` inside the loop.
pub struct SharedScratch<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for SharedScratch<'_> {
    const CODE: &'static str = "shared-scratch";
    fn report(&self) -> Report {
        Report::warning(self.span, format!("this loop runs in order, because its iterations share `{}`", self.name))
            .help(format!("if it is scratch space, write `local({})`", self.name))
    }
}

/// `parallel`, `serial` and `target` work on copies of the scalars that no clause names, so the host does not see what
/// they assign. For a flag that any iteration may raise, use a `reduction` with `max` or `||`. For a value that one
/// thread computes, use `copy` or `map`.
pub struct LostAssignment<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for LostAssignment<'_> {
    const CODE: &'static str = "lost-assignment";
    fn report(&self) -> Report {
        let name = self.name;
        Report::warning(self.span, format!("this assigns the device's own copy of `{name}`, which the host never sees"))
            .help(format!("add `reduction(op:{name})`, or `copy({name})` (in OpenMP, `map({name})`) if all threads store the same value"))
    }
}

/// The iterations of a parallel loop run at the same time, so one of them cannot end the others. Gangway keeps such a
/// loop in order, which is right but slow. To search in parallel, let every iteration run, and find the first match
/// with `reduction(min:...)`. `seq` on the loop says that the order is meant.
pub struct ExitFromParallelLoop {
    pub span: Span,
    pub exit: Span,
}

impl Diagnostic for ExitFromParallelLoop {
    const CODE: &'static str = "exit-from-parallel-loop";
    fn report(&self) -> Report {
        Report::warning(self.span, "this loop runs in order, because an iteration may end it")
            .label(self.exit, "this leaves the loop")
            .help("let every iteration run, or write `seq`")
    }
}

/// Gangs hold workers, and workers hold vector lanes. A loop can use only the levels below those of the loops around
/// it, also when a routine stands between them. Gangs in two or three dimensions nest from `gang(dim:3)` inwards.
pub struct LevelInUse {
    pub level: Level,
    pub span: Span,
    pub outer_level: Level,
    pub outer: Span,
}

impl Diagnostic for LevelInUse {
    const CODE: &'static str = "level-in-use";
    fn report(&self) -> Report {
        Report::error(self.span, format!("a `{}` loop cannot stand inside a `{}` loop", self.level, self.outer_level))
            .label(self.outer, format!("this loop has `{}`", self.outer_level))
            .help("leave the level out of one loop, and Gangway chooses it")
    }
}

/// A routine that calls itself runs on the stack of one thread, so the sizes of its arrays must be known when it is
/// compiled. Give the array a constant size, or pass it in from the caller.
pub struct SizedArrayInRecursion<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for SizedArrayInRecursion<'_> {
    const CODE: &'static str = "sized-array-in-recursion";
    fn report(&self) -> Report {
        Report::error(
            self.span,
            format!("the size of `{}` must be a constant, since its routine is recursive", self.name),
        )
        .help("give it a constant size, or pass it as an argument")
    }
}

/// Gangway works out which threads run a piece of OpenMP by inlining the routines around it, and a recursive routine
/// cannot be inlined. Tasks and `simd` loops are allowed in it. Pass a thread's number to it as an argument.
pub struct ThreadsInRecursion<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for ThreadsInRecursion<'_> {
    const CODE: &'static str = "threads-in-recursion";
    fn report(&self) -> Report {
        Report::error(self.span, format!("this depends on the threads that call `{}`, which is recursive", self.name))
    }
}

/// The private arrays of a team's threads are laid out together if they last beyond a barrier, so their size must be
/// known when the team starts. Work the size out before the `parallel` directive.
pub struct SizeAcrossBarrier<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for SizeAcrossBarrier<'_> {
    const CODE: &'static str = "size-across-barrier";
    fn report(&self) -> Report {
        Report::error(self.span, format!("`{}` lasts beyond a barrier, and each thread works out its size", self.name))
    }
}

/// Where code counts its threads or teams, each runs its own share of a loop, and Gangway does not keep track of which
/// iteration assigned a variable last. Use a `max` reduction of the iteration's number.
pub struct ConditionalAmongCounted {
    pub span: Span,
}

impl Diagnostic for ConditionalAmongCounted {
    const CODE: &'static str = "conditional-among-counted-threads";
    fn report(&self) -> Report {
        Report::error(self.span, "`lastprivate(conditional:)` is not supported where code can tell its threads apart")
    }
}
