//! What only the scheduler writes.

use crate::{Block, DataItem, Expr, FunctionId, ReductionOp, Type, VarId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Processor {
    Gpu,
    Cpu,
}

/// A scheduled compute construct: it maps the items, runs the body on the host, and unmaps them.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub offload: Expr,
    pub queue: Expr,
    pub items: Vec<DataItem>,
    pub body: Block,
}

/// Stands in a [`Region`]. The sizes are `i64`, and at least 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    pub kernel: FunctionId,
    pub gangs: [Expr; 3],
    pub workers: Expr,
    pub vector: Expr,
    pub arguments: Vec<Expr>,
}

/// The threads that take part in a [`Collective`]. Every one of them must reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Team {
    /// All threads of the gang, whose number is a multiple of 32.
    Gang,
    /// The lanes of one worker, which are one warp.
    Worker,
    /// The lanes of a worker that is a quarter of a warp.
    Quarter,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Collective {
    /// Waits for the team, and orders its memory accesses.
    Barrier(Team),
    /// Every thread's `var` becomes the combination of all, taken in a fixed order. It is no barrier.
    Combine { team: Team, op: ReductionOp, var: VarId },
    /// Every thread's `var` becomes that of the one thread for which `is_source` holds. It is no barrier.
    Broadcast { team: Team, var: VarId, is_source: Expr },
    /// Counts the gang as finished. The `Bool` variable `is_last` is set in all threads of the gang that finishes
    /// last, which then sees what the others wrote. `counter` is [`Builtin::FinishedCounter`].
    Finish { counter: Expr, is_last: VarId },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Builtin {
    /// In a kernel: where the thread is, from 0, and the sizes of the launch.
    GangX,
    GangY,
    GangZ,
    GangsX,
    GangsY,
    GangsZ,
    Worker,
    Workers,
    Lane,
    Lanes,
    /// In a `Region`: the fields of `gangway_abi::Region`.
    IsGpu,
    Processors,
    ScratchBudget,
    FinishedCounter,
    /// In a `Region`: whether the next launch should take its gangs from last to first. Asking promises to obey.
    TurnsBack,
}

impl Builtin {
    pub fn ty(self) -> Type {
        match self {
            Self::IsGpu | Self::TurnsBack => Type::Bool,
            Self::FinishedCounter => Type::U32.pointer_to(),
            _ => Type::I64,
        }
    }
}

impl From<Builtin> for Expr {
    fn from(builtin: Builtin) -> Expr {
        Expr { kind: crate::ExprKind::Builtin(builtin), ty: builtin.ty() }
    }
}
