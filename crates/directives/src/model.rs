//! A checked directive. `E` and `V` are the front end's expressions and variables.

use gangway_diagnostics::Span;
use gangway_ir::{Action, ComputeKind, DataDefault, ItemFlag, Level, LoopOrder, ReductionOp};

use crate::{Construct, Leaf, OpenMp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Name {
    #[strum(to_string = "{0}")]
    Compute(ComputeKind),
    #[strum(to_string = "{0} loop")]
    Combined(ComputeKind),
    Loop,
    Data,
    #[strum(to_string = "enter data")]
    EnterData,
    #[strum(to_string = "exit data")]
    ExitData,
    HostData,
    Update,
    Wait,
    Init,
    Shutdown,
    Set,
    Declare,
    Routine,
    Atomic,
    Cache,
    /// One that has no twin among the others.
    #[strum(to_string = "{0}")]
    OpenMp(Construct),
}

impl Name {
    pub fn compute_kind(self) -> Option<ComputeKind> {
        match self {
            Self::Compute(kind) | Self::Combined(kind) => Some(kind),
            Self::OpenMp(construct) if construct.has(Leaf::Target) => Some(ComputeKind::Parallel),
            _ => None,
        }
    }

    /// Whether it governs a block, which in Fortran an `end` directive must close.
    pub fn takes_block(self) -> bool {
        matches!(self, Self::Compute(_) | Self::Data | Self::HostData)
            || matches!(self, Self::OpenMp(it) if it.takes_block())
    }

    /// Whether a loop must follow. In Fortran its `end` directive is optional, like that of `atomic`.
    pub fn takes_loop(self) -> bool {
        matches!(self, Self::Combined(_) | Self::Loop) || matches!(self, Self::OpenMp(it) if it.takes_loop())
    }

    /// Whether the `end` directive of this name may close `opened`. `end kernels` may close `kernels loop`.
    pub fn closes(self, opened: Name) -> bool {
        let is_chosen = matches!((self, opened), (Self::OpenMp(end), Self::OpenMp(start)) if end.has(Leaf::Metadirective) && start.is_chosen);
        self == opened
            || is_chosen
            || matches!((self, opened), (Self::Compute(end), Self::Combined(start)) if end == start)
    }
}

/// The clauses that `name` does not allow are empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Directive<E, V> {
    pub name: Name,
    pub span: Span,
    /// Fortran's `end NAME`, which has no clauses.
    pub is_end: bool,
    /// Spelled as in the PGI Accelerator model, whose C sections are `[lower:upper]`.
    pub is_pgi: bool,
    /// `if`
    pub condition: Option<E>,
    /// `self` on a compute construct, with its condition if it has one.
    pub stay_on_host: Option<Option<E>>,
    /// `async`, with its queue if it names one.
    pub asynchronous: Option<Option<E>>,
    /// The `wait` clauses, or the `wait` directive's own argument.
    pub waits: Vec<Wait<E>>,
    /// The data clauses, and those of `update`, `declare` and `host_data`, in their order. A variable that is named
    /// twice in the same words is here once, with the joint action.
    pub data: Vec<DataVar<V>>,
    pub default: Option<DataDefault>,
    pub sizes: Sizes<E>,
    /// Of a combined construct, `private` and `reduction` are in `looping`.
    pub private: Vec<V>,
    pub firstprivate: Vec<V>,
    pub reductions: Vec<(ReductionOp, V)>,
    /// For `loop` and the combined constructs.
    pub looping: Option<Loop<E, V>>,
    /// For `routine`.
    pub routine: Routine,
    /// For `atomic`.
    pub atomic: AtomicForm,
    /// For `cache`. It is a hint.
    pub cached: Vec<V>,
    /// For `init`, `shutdown` and `set`: each is one of [`gangway_ir::device_type`].
    pub device_types: Vec<i32>,
    pub device_number: Option<E>,
    pub default_queue: Option<E>,
    /// For every OpenMP directive.
    pub openmp: Option<Box<OpenMp<E, V>>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wait<E> {
    pub device: Option<E>,
    /// With none, all.
    pub queues: Vec<E>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DataVar<V> {
    pub var: V,
    /// `use_device` is `Lookup`. `device_resident` is `Create`.
    pub action: Action,
    pub flags: Vec<ItemFlag>,
    /// `declare link`: nothing is mapped until a data clause names the variable.
    pub is_link: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sizes<E> {
    pub gangs: Vec<E>,
    pub workers: Option<E>,
    pub vector: Option<E>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop<E, V> {
    pub span: Span,
    /// As written.
    pub order: Option<LoopOrder>,
    /// Outermost first.
    pub levels: Vec<Level>,
    pub gang_dimension: Option<E>,
    /// `gang(static:)`, with `None` for `*`.
    pub gang_chunk: Option<Option<E>>,
    pub sizes: Sizes<E>,
    pub collapse: Option<E>,
    /// `collapse(force:)`
    pub is_forced: bool,
    /// Innermost first, with `None` for `*`.
    pub tile: Vec<Option<E>>,
    /// PGI's `kernel`: the body is one thread's work.
    pub is_kernel: bool,
    pub private: Vec<V>,
    pub reductions: Vec<(ReductionOp, V)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routine {
    /// With none, the directive is about the procedure that it stands in or before.
    pub names: Vec<Word>,
    /// `None` for `seq`.
    pub level: Option<Level>,
    pub bind: Option<Bind>,
    pub is_nohost: bool,
}

/// A name, in lower case for Fortran.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

/// The procedure that a device calls in the routine's place.
#[derive(Clone, Debug, PartialEq)]
pub enum Bind {
    Name(Word),
    /// A linker symbol, from a string.
    Symbol(Word),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum AtomicForm {
    Read,
    Write,
    Update,
    Capture,
}

impl<E, V> Directive<E, V> {
    pub(crate) fn new(name: Name, span: Span) -> Self {
        Self {
            name,
            span,
            is_end: false,
            is_pgi: false,
            condition: None,
            stay_on_host: None,
            asynchronous: None,
            waits: Vec::new(),
            data: Vec::new(),
            default: None,
            sizes: Sizes::none(),
            private: Vec::new(),
            firstprivate: Vec::new(),
            reductions: Vec::new(),
            looping: None,
            routine: Routine::default(),
            atomic: AtomicForm::Update,
            cached: Vec::new(),
            device_types: Vec::new(),
            device_number: None,
            default_queue: None,
            openmp: None,
        }
    }
}

impl<E, V> Loop<E, V> {
    pub(crate) fn new(span: Span) -> Self {
        Self {
            span,
            order: None,
            levels: Vec::new(),
            gang_dimension: None,
            gang_chunk: None,
            sizes: Sizes::none(),
            collapse: None,
            is_forced: false,
            tile: Vec::new(),
            is_kernel: false,
            private: Vec::new(),
            reductions: Vec::new(),
        }
    }
}

impl<E> Sizes<E> {
    fn none() -> Self {
        Self { gangs: Vec::new(), workers: None, vector: None }
    }
}
