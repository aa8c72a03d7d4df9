//! Fork-join parallelism: device code in which threads have numbers and meet at barriers.
//!
//! What such a construct means depends on those around it, also in callers. So it stays as it is until calls are
//! inlined, and the first pass after that turns it into loops with directives.

use crate::{Block, Expr, Reduction, Span, Stmt, StmtKind};

/// A private variable is a fresh one, declared in the body. No jump enters or leaves the body.
#[derive(Clone, Debug, PartialEq)]
pub struct Threaded {
    pub role: Role,
    /// As many `i64`s as the role names. Zero leaves a count or a chunk open.
    pub operands: Vec<Expr>,
    pub reductions: Vec<Reduction>,
    pub body: Block,
}

/// A role that shares a loop shares the last one of its body, which has a directive with no levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    /// The whole body of a `Compute`, which one thread starts. Operands: the numbers of the device and of the host.
    Initial,
    /// Each of several teams runs the body. Operands: the most teams, and the most threads in each.
    League,
    /// Each thread of a new team runs the body. Operand: the most threads.
    Team,
    /// The teams share a loop. Operand: the chunk, or -1 for equal blocks.
    AmongTeams,
    /// The team's threads share a loop, and do not wait at its end. Operand: the chunk, or -1 for equal blocks.
    AmongThreads,
    /// The teams share a loop, and the threads share their team's part. Operands: the chunks of both.
    AmongAll,
    /// A loop whose iterations are independent, shared by the league or team directly around it if there is one.
    AmongNearest,
    /// A loop of one thread whose iterations may run in step.
    AmongLanes,
    /// A loop that the team's threads could share, but that must seem to run in order.
    InOrder,
    /// In such a loop, it parts what adds to the reductions from what reads them. Operand: 1 if the adding comes first.
    Scan,
    /// Each thread that comes here runs the body, and they all combine the reductions.
    Reducing,
    /// Only one thread runs the body. Operand: its number.
    Masked,
    /// The same, but the operand counts round the team as often as it takes.
    Turn,
    /// One thread at a time runs the body.
    Exclusive,
    /// The team's threads wait for each other. It has no body.
    Barrier,
    /// Other threads see the thread's earlier accesses before its later ones. It has no body.
    Fence,
    /// Deferrable work, which the thread runs at once. Operands: the addresses of what it shares with that thread.
    Task,
    /// The questions. Each body is one assignment of the answer that a lone thread would get.
    ThreadNumber,
    ThreadCount,
    ThreadLimit,
    TeamNumber,
    TeamCount,
    Depth,
    DeviceNumber,
    /// 1 or 0.
    IsHost,
}

impl Role {
    /// `None` if there may be any number.
    pub fn operand_count(self) -> Option<usize> {
        use Role::*;
        match self {
            Task => None,
            Initial | League | AmongAll => Some(2),
            Team | AmongTeams | AmongThreads | Masked | Turn | Scan => Some(1),
            _ => Some(0),
        }
    }

    pub fn is_question(self) -> bool {
        use Role::*;
        matches!(
            self,
            ThreadNumber | ThreadCount | ThreadLimit | TeamNumber | TeamCount | Depth | DeviceNumber | IsHost
        )
    }

    pub fn shares_loop(self) -> bool {
        use Role::*;
        matches!(self, AmongTeams | AmongThreads | AmongAll | AmongNearest | AmongLanes | InOrder)
    }
}

impl Threaded {
    /// With no reductions.
    pub fn new(role: Role, operands: impl IntoIterator<Item = Expr>, body: Block) -> Self {
        Self { role, operands: operands.into_iter().collect(), reductions: Vec::new(), body }
    }

    pub fn at(self, span: Span) -> Stmt {
        Stmt::new(StmtKind::Threaded(Box::new(self)), span)
    }
}
