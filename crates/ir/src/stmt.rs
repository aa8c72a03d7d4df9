use crate::{
    Collective, Compute, ControlDirective, DataDirective, Expr, FunctionId, Launch, LoopDirective, Region, Span,
    Threaded, VarId, WaitDirective,
};

pub type Block = Vec<Stmt>;

#[derive(Clone, Debug, PartialEq)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// Unique in its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(pub u32);

#[derive(Clone, Debug, PartialEq)]
pub enum StmtKind {
    /// The variable lives from here to the end of the block. Each thread that comes here has its own.
    Declare {
        var: VarId,
        value: Option<Expr>,
    },
    /// Declares the pointer `var`, never assigned, to `count` (an `i64`) fresh elements that live to the end of
    /// the block: a local, private or temporary array.
    Allocate {
        var: VarId,
        count: Expr,
        space: Space,
    },
    /// Copies a record whole.
    Assign {
        place: Expr,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
    },
    Loop(Box<Loop>),
    While {
        condition: Expr,
        body: Block,
    },
    /// Only a scope.
    Scope(Block),
    /// These two belong to the innermost `Loop` or `While`.
    Break,
    Continue,
    Label(Label),
    /// To a label in this block or one around it, or into an `If` or a `Scope`. Never into a loop.
    Goto(Label),
    Call {
        function: FunctionId,
        arguments: Vec<Expr>,
        result: Option<VarId>,
    },
    Return(Option<Expr>),
    /// As one step: `old = place`, then `place = value`, which may use `old`. With no value it only reads.
    /// `old` is declared elsewhere. The place is an integer or a float, or a complex number of 8 bytes.
    Atomic {
        place: Expr,
        old: VarId,
        value: Option<Expr>,
    },
    /// `printf`, with at most 32 arguments that are already promoted.
    Print {
        format: Vec<u8>,
        arguments: Vec<Expr>,
    },
    /// Ends the program with an error that names this line and gives the reason.
    Stop {
        reason: String,
    },

    /// In device code, before scheduling.
    Threaded(Box<Threaded>),

    /// The directives. They stand in host code only.
    Compute(Box<Compute>),
    Data(DataDirective),
    Wait(WaitDirective),
    Control(ControlDirective),

    /// In scheduled code only.
    Region(Box<Region>),
    Launch(Box<Launch>),
    Collective(Collective),
    /// In a region: waits for its kernels, and gives `var` the scalar that the device holds at `address`.
    Fetch {
        var: VarId,
        address: Expr,
    },
    /// In a CPU's kernel: asks the cache of this `level` for the memory `ahead` bytes past the place. There need be none.
    Prefetch {
        place: Expr,
        ahead: i64,
        level: i64,
    },
    /// In host code: tells the user, once, of something slow at this line.
    Note {
        text: String,
    },
}

/// Where an array lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    /// What front ends say. None is left after scheduling.
    Undecided,
    /// The thread's registers or stack. The count is a literal.
    Thread,
    /// One copy for the gang, in shared memory. The count is a literal.
    Shared,
    /// Device memory that a `Region` takes for its kernels.
    Scratch,
}

/// A counted loop. `start`, `limit` and `step` are evaluated once, and the body never assigns `var`.
///
/// `var` is an integer that is declared elsewhere. A sequential loop leaves in it the value that ended the loop.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub var: VarId,
    /// Of `var`'s type, as is `limit`.
    pub start: Expr,
    pub limit: Expr,
    /// Whether `var` may equal `limit`.
    pub is_inclusive: bool,
    /// An `i64`, not zero. Its sign is the direction.
    pub step: Expr,
    pub mode: LoopMode,
    pub body: Block,
}

#[derive(Clone, Debug, PartialEq)]
pub enum LoopMode {
    /// No directive, or in scheduled code, sequential.
    Plain,
    Directive(Box<LoopDirective>),
    /// In scheduled CPU code: the iterations are independent.
    Simd,
    /// In scheduled code: sequential, and seldom more than one iteration, so that unrolling would only cost.
    Rolled,
    /// In scheduled code: sequential, and the loads of eight iterations should be in flight together.
    Unrolled,
}

impl Stmt {
    pub fn new(kind: StmtKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn declare(var: VarId, value: Option<Expr>, span: Span) -> Self {
        Self::new(StmtKind::Declare { var, value }, span)
    }

    pub fn allocate(var: VarId, count: Expr, span: Span) -> Self {
        Self::new(StmtKind::Allocate { var, count, space: Space::Undecided }, span)
    }

    pub fn assign(place: Expr, value: Expr, span: Span) -> Self {
        Self::new(StmtKind::Assign { place, value }, span)
    }

    pub fn when(condition: Expr, then: Block, span: Span) -> Self {
        Self::new(StmtKind::If { condition, then, otherwise: Block::new() }, span)
    }
}

impl Loop {
    /// `for (var = 0; var < count; var++)`, for an `i64` variable.
    pub fn counting(var: VarId, count: Expr, body: Block) -> Self {
        let (start, step) = (Expr::i64(0), Expr::i64(1));
        Self { var, start, limit: count, is_inclusive: false, step, mode: LoopMode::Plain, body }
    }

    pub fn directive(&self) -> Option<&LoopDirective> {
        match &self.mode {
            LoopMode::Directive(directive) => Some(directive),
            _ => None,
        }
    }

    pub fn at(self, span: Span) -> Stmt {
        Stmt::new(StmtKind::Loop(Box::new(self)), span)
    }
}
