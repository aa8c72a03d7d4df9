//! What directives ask for, free of their spelling. Outside `Compute::body`, expressions are evaluated on the host.

use crate::{Action, Block, Control, DataOperation, Expr, ItemFlag, Span, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Level {
    Gang,
    Worker,
    Vector,
}

/// A compute construct. A combined one has the loop as its body, and `private` and `reduction` on that loop.
#[derive(Clone, Debug, PartialEq)]
pub struct Compute {
    pub kind: ComputeKind,
    /// A `Bool`: the `if` clause, and not the `self` clause.
    pub offload: Expr,
    /// An `i64`. A `wait` clause is a [`WaitDirective`] before the construct.
    pub queue: Expr,
    pub sizes: Sizes,
    /// The data clauses, and `firstprivate` of arrays. The passes add the implicit ones.
    pub items: Vec<DataItem>,
    pub default: DataDefault,
    /// Captured scalars, pointers and records that a `firstprivate` clause names.
    pub firstprivate: Vec<VarId>,
    pub reductions: Vec<Reduction>,
    /// Device code. A `private` clause is a fresh variable or array, declared at its start.
    pub body: Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ComputeKind {
    Parallel,
    Serial,
    Kernels,
}

/// What happens to variables that no clause names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum DataDefault {
    Implicit,
    Present,
    None,
}

/// The numbers of gangs, workers and vector lanes that the user asked for. All are `i64`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sizes {
    /// Up to three dimensions.
    pub gangs: Vec<Expr>,
    pub workers: Option<Expr>,
    pub vector: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoopDirective {
    pub span: Span,
    pub order: LoopOrder,
    /// The user wrote no directive: the loop comes from an array statement or the like.
    pub is_implied: bool,
    /// As in `do concurrent`, an array that each iteration writes before it reads is its own, though no clause says so.
    pub has_unnamed_locals: bool,
    /// The levels that the user wrote, outermost first.
    pub levels: Vec<Level>,
    /// 1, 2 or 3.
    pub gang_dimension: u8,
    /// `gang(static:)`, an `i64`. `*` is 1.
    pub gang_chunk: Option<Expr>,
    /// The arguments of the levels, inside `kernels`.
    pub sizes: Sizes,
    /// How many nested loops it governs, by `collapse` or `tile`. The inner ones are `Plain`.
    pub depth: u32,
    /// The tile's size in each loop, innermost first, `None` for `*`. Empty with no `tile` clause.
    pub tile: Vec<Option<u32>>,
    /// Declarations of the fresh variables and arrays that stand for the `private` clause in the loop's body.
    /// Each thread that runs iterations has its own.
    pub private: Block,
    pub reductions: Vec<Reduction>,
}

impl LoopDirective {
    /// With no other clause.
    pub fn new(order: LoopOrder, span: Span) -> Self {
        Self {
            span,
            order,
            is_implied: false,
            has_unnamed_locals: false,
            levels: Vec::new(),
            gang_dimension: 1,
            gang_chunk: None,
            sizes: Sizes::default(),
            depth: 1,
            tile: Vec::new(),
            private: Block::new(),
            reductions: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum LoopOrder {
    /// Also what a bare `loop` means outside `kernels`, and what the loops of an array statement are once the front
    /// end has dealt with overlap.
    Independent,
    Auto,
    Seq,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reduction {
    pub op: ReductionOp,
    /// A scalar place, or the first element of a contiguous section.
    pub place: Expr,
    /// For a section, its elements, an `i64`.
    pub count: Option<Expr>,
    pub span: Span,
}

/// The logical operators take any arithmetic type, and give 0 or 1 in it. A record is reduced member by member.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum ReductionOp {
    Add,
    Mul,
    Min,
    Max,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eqv,
    Neqv,
    /// The value from the last iteration that assigns the scalar, which no iteration reads before assigning it.
    Last,
}

/// `Begin` and `End` stand in different launchers, and are paired by having the same statement span.
#[derive(Clone, Debug, PartialEq)]
pub struct DataDirective {
    pub operation: DataOperation,
    pub items: Vec<DataItem>,
    /// An `i64`.
    pub queue: Expr,
}

/// One variable of a data clause.
#[derive(Clone, Debug, PartialEq)]
pub struct DataItem {
    /// As the user wrote it, with its section.
    pub name: String,
    pub span: Span,
    pub action: Action,
    pub flags: Vec<ItemFlag>,
    /// A pointer: the address of a scalar or a record, or for an array the very expression that is the base of its
    /// accesses. A load through a null pointer in an item gives zero, so a member of an absent argument is skipped.
    pub base: Expr,
    /// For a C pointer with no bounds, the action is `Lookup`, `DevicePointer`, `Attach` or `Detach`, and this is
    /// ignored.
    pub section: Section,
    /// For a pointer or allocatable member, the place of the pointer or descriptor.
    pub holder: Option<Expr>,
    /// Declared elsewhere, with the type of `base`. It receives what stands for `base` on the device.
    pub device_base: Option<VarId>,
}

/// The elements at `base + offset + Σ kᵢ · strideᵢ`, for `0 <= kᵢ < countᵢ`. All are `i64`, counted in elements.
#[derive(Clone, Debug, PartialEq)]
pub struct Section {
    pub offset: Expr,
    /// Fastest first. None for a scalar.
    pub dimensions: Vec<Dimension>,
    /// If each element is a pointer whose target belongs to the item, as in `x[0:n][0:m]`.
    pub rows: Option<Box<Section>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub count: Expr,
    pub stride: Expr,
}

impl Section {
    pub fn scalar() -> Self {
        Self { offset: Expr::i64(0), dimensions: Vec::new(), rows: None }
    }

    pub fn contiguous(offset: Expr, count: Expr) -> Self {
        Self { offset, dimensions: vec![Dimension { count, stride: Expr::i64(1) }], rows: None }
    }
}

/// Makes `queue` wait for `queues`, or for all if there are none. All are `i64`.
#[derive(Clone, Debug, PartialEq)]
pub struct WaitDirective {
    pub device: Option<Expr>,
    pub queues: Vec<Expr>,
    pub queue: Expr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ControlDirective {
    pub control: Control,
    /// One of [`crate::device_type`].
    pub device_type: i32,
    /// A device or a queue, an `i64`.
    pub number: Option<Expr>,
}
