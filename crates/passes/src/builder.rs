//! The state of one kernel while it is lowered for one kind of processor.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::accumulate::Accumulator;
use crate::context::Context;
use crate::tuning::Tuning;
use crate::usage::{self, Vars};
use crate::{edit, memory, roots};

/// A kernel with mapped loops, and what the host knows about it.
#[derive(Clone)]
pub struct Plan {
    pub body: Block,
    pub span: Span,
    pub sizes: Sizes,
    /// Every gang reduces these for itself, from the first statement to the last.
    pub reductions: Vec<Reduction>,
    /// Only one gang may run it.
    pub is_one_gang: bool,
    /// For a variable that holds the device's copy of a scalar, the host's copy.
    pub hints: BTreeMap<VarId, Expr>,
    /// For the host: when the outer loop has so few iterations that a GPU needs another plan.
    pub few_if: Option<Expr>,
    /// It has one nest, and any thread may run any iteration.
    pub is_free: bool,
    /// Its gangs add up their own atomic updates, and have no other result that depends on their shares of the nest.
    pub has_open_order: bool,
    /// A worker is a quarter of a warp.
    pub has_quarter_warps: bool,
}

impl Plan {
    /// Whether its one nest may be dealt out to threads in another way.
    pub fn can_be_reshaped(&self) -> bool {
        self.is_free && !self.is_one_gang && self.reductions.is_empty()
    }

    /// The value in terms of the host's copies of the scalars.
    pub fn hinted(&self, value: &Expr) -> Expr {
        edit::substituted(value, |var| self.hints.get(&var).cloned())
    }
}

pub struct Builder<'c, 'a> {
    pub cx: &'c mut Context<'a>,
    pub plan: Plan,
    /// What the launcher does before the launch.
    pub host: Block,
    /// The variables that exist on the device only.
    pub on_device: Vars,
    /// What runs before the body.
    pub prologue: Block,
    /// The reductions across gangs, in the order in which they are completed.
    pub finishing: Vec<Accumulator>,
    /// The arrays of which several sections are reduced.
    pub reduced_in_parts: Vars,
    /// For each array, the threads that share one copy. `None` is one thread.
    pub owners: BTreeMap<VarId, Option<Team>>,
}

impl<'c, 'a> Builder<'c, 'a> {
    /// Also returns the body.
    pub fn new(cx: &'c mut Context<'a>, mut plan: Plan) -> (Self, Block) {
        let body = std::mem::take(&mut plan.body);
        let (host, prologue, on_device) = (Block::new(), Block::new(), usage::varying(&body));
        let reductions = usage::reductions(&body).into_iter().chain(&plan.reductions).filter(|it| it.count.is_some());
        let sections: Vec<_> = reductions.filter_map(|it| Some((memory::pointer_of(&it.place)?, &it.place))).collect();
        let has_sibling =
            |(root, place): &&(VarId, &Expr)| sections.iter().any(|other| other.0 == *root && other.1 != *place);
        let reduced_in_parts = sections.iter().filter(has_sibling).map(|(root, _)| *root).collect();
        (
            Self {
                cx,
                plan,
                host,
                on_device,
                prologue,
                reduced_in_parts,
                finishing: Vec::new(),
                owners: BTreeMap::new(),
            },
            body,
        )
    }

    pub fn owner(&self, array: VarId) -> Option<Team> {
        self.owners.get(&array).copied().flatten()
    }

    pub fn is_on_host(&self, value: &Expr) -> bool {
        let is_device_only = |node: &Expr| match node.kind {
            ExprKind::Builtin(builtin) => !matches!(builtin, Builtin::Processors | Builtin::ScratchBudget),
            _ => matches!(node.kind, ExprKind::OnDevice(_) | ExprKind::Global(_)),
        };
        memory::is_fixed(value, &self.on_device) && !value.any(is_device_only)
    }

    /// What the host takes the value to be. The device's may differ.
    pub fn estimate(&self, value: &Expr) -> Option<Expr> {
        let estimate = self.plan.hinted(value);
        self.is_on_host(&estimate).then(|| roots::without_traps(estimate))
    }

    pub fn hold_on_host(&mut self, value: Expr) -> Expr {
        edit::hold(self.cx.function, &mut self.host, value, self.plan.span)
    }

    /// Evaluates `value` once: in the launcher if it can, and otherwise at the end of `block`.
    pub fn hold(&mut self, block: &mut Block, value: Expr) -> Expr {
        match value.kind {
            ExprKind::Int(_) => value,
            _ if self.is_on_host(&value) => self.hold_on_host(roots::without_traps(value)),
            _ => self.bind(block, "", value),
        }
    }

    /// A new variable of the kernel, with its declaration at the end of `block`.
    pub fn bind(&mut self, block: &mut Block, name: &str, value: Expr) -> Expr {
        let bound = edit::bind(self.cx.function, block, name, value, self.plan.span);
        self.on_device.insert(edit::var_of(&bound));
        bound
    }

    /// A new variable of the kernel that nothing declares yet.
    pub fn add_var(&mut self, name: &str, ty: Type) -> Expr {
        let var = self.cx.function.add_var(name, ty, self.plan.span);
        self.on_device.insert(var);
        self.cx.read(var)
    }

    /// `for (k = first; k < end; k += step) body(k)`
    pub fn stride(&mut self, first: Expr, end: Expr, step: Expr, body: impl FnOnce(&mut Self, Expr) -> Block) -> Stmt {
        let index = self.add_var("", Type::I64);
        Loop { start: first, step, ..Loop::counting(edit::var_of(&index), end, body(self, index)) }.at(self.plan.span)
    }

    /// Device memory that the launcher takes for this kernel.
    pub fn scratch(&mut self, name: &str, element: Type, count: Expr) -> Expr {
        let var = self.cx.function.add_var(name, element.pointer_to(), self.plan.span);
        self.host.push(edit::stmt(StmtKind::Allocate { var, count, space: Space::Scratch }, self.plan.span));
        self.cx.read(var)
    }

    /// The gang's number and how many there are, in one dimension of the user's grid.
    pub fn gang_in(&mut self, dimension: u8) -> (Expr, Expr) {
        let (gang, gangs) = (Expr::from(Builtin::GangX), Expr::from(Builtin::GangsX));
        let (sizes, at) = (self.plan.sizes.gangs.clone(), usize::from(dimension) - 1);
        if self.plan.is_one_gang || at >= sizes.len().max(1) {
            return (Expr::i64(0), Expr::i64(1));
        } else if sizes.len() < 2 {
            return (gang, gangs);
        }
        let sizes: Vec<Expr> = sizes.into_iter().map(|size| self.hold_on_host(size.max(Expr::i64(1)))).collect();
        (gang / edit::product(sizes[..at].iter().cloned()) % sizes[at].clone(), sizes[at].clone())
    }

    /// How many gangs the program itself demands.
    pub fn stated_gangs(&self) -> Option<Expr> {
        let sizes = &self.plan.sizes.gangs;
        match self.plan.is_one_gang {
            true => Some(Expr::i64(1)),
            false => {
                (!sizes.is_empty()).then(|| edit::product(sizes.iter().map(|size| size.clone().max(Expr::i64(1)))))
            }
        }
    }
}

/// The size of a launch.
#[derive(Clone)]
pub struct Shape {
    pub gangs: Expr,
    pub workers: Expr,
    pub lanes: Expr,
}

/// A kernel that is ready to be outlined.
pub struct Lowered {
    pub host: Block,
    pub body: Block,
    pub shape: Shape,
    pub most_threads: u32,
    pub tuning: Option<Tuning>,
}
