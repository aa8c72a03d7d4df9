//! Gives SIMD to a CPU thread's parallel loop that has loops inside it, such as one over columns.
//!
//! A strip of its iterations goes through the inner loops abreast. They are independent, so any interleaving is right.

use gangway_ir::*;

use crate::builder::Builder;
use crate::memory;
use crate::usage::{self, Vars};
use crate::{coalescing, edit, simd, simplify, storage, together};

/// A wide strip reads long runs of memory, which the CPU fetches ahead.
pub const MOST_LANES: i64 = 256;
/// One vector of doubles on the widest machines.
const LEAST_LANES: i64 = 8;
/// The private arrays of a strip should stay in a core's own cache.
const STRIP_BYTES: i64 = 256 << 10;

/// A larger body takes long to compile, and has enough work to outweigh its loops over few lanes.
const MOST_DOUBLED_NODES: usize = 3000;

pub struct Abreast {
    /// The loop's, with no directives left in it.
    body: Block,
    /// The variables whose values may differ between lanes.
    differing: Vars,
    /// For the host: how many bytes of arrays one iteration has.
    private_bytes: Expr,
}

impl Abreast {
    /// `None` unless it is right, and the inner loops would otherwise stride through memory.
    pub fn choose(builder: &Builder, counted: &Loop, directive: &LoopDirective) -> Option<Self> {
        let body = &counted.body;
        let needs_order = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Atomic { .. } | StmtKind::Call { .. } | StmtKind::Print { .. })
                || edit::is_gang_loop(stmt)
        };
        if !simd::has_free_lanes(counted, directive)
            || !directive.reductions.is_empty()
            || counted.trips().as_int().is_some_and(|trips| trips < LEAST_LANES)
            || usage::has_jumps(body)
            || any_stmt(body, needs_order)
        {
            return None;
        }
        let mut body = body.clone();
        rewrite_exprs(&mut body, &mut simplify::join_accesses);
        usage::arrays(&body).is_disjoint(&storage::unspreadable(&body)).then_some(())?;
        edit::make_loops_plain(&mut body);
        let differing = together::differing(&body, counted.var, is_common);
        let lead = coalescing::outer_lead(counted, &differing, |inner| !differing.contains(&inner.var));
        let mut private_bytes = Some(Expr::i64(0));
        walk_stmts(&body, &mut |stmt| {
            if let StmtKind::Allocate { var, count, .. } = &stmt.kind {
                let count = builder.estimate(count).filter(|_| !usage::mentions_any(count, &differing));
                let bytes = count.map(|count| count.max(Expr::i64(0)) * Expr::i64(builder.cx.element_bytes(*var)));
                private_bytes = private_bytes.take().zip(bytes).map(|(sum, bytes)| sum + bytes);
            }
        });
        Some(Self { body, differing, private_bytes: private_bytes.filter(|_| lead > 0)? })
    }

    /// When a thread's iterations are too few for it, if that is worth a second version.
    pub fn is_too_narrow(&self, counted: &Loop) -> Option<Expr> {
        let is_narrow = counted.trips().compare(BinaryOp::Lt, 2 * LEAST_LANES);
        (usage::nodes_in(&self.body) <= MOST_DOUBLED_NODES && is_narrow.as_int().is_none()).then_some(is_narrow)
    }

    pub fn lower(self, builder: &mut Builder, mut counted: Loop, span: Span) -> Block {
        let index = builder.cx.words(&builder.cx.read(counted.var));
        builder.cx.diagnostics.remark(span, format!("SIMD lanes run along `{index}`, through the loops inside it"));
        let body = self.body;
        counted.body.clear();

        let fitting = Expr::i64(STRIP_BYTES / LEAST_LANES) / self.private_bytes.max(Expr::i64(1));
        let width = (fitting * Expr::i64(LEAST_LANES)).min(Expr::i64(MOST_LANES)).max(Expr::i64(1));
        let width = builder.hold_on_host(width);
        let mut code = Block::new();
        let trips = builder.bind(&mut code, "", counted.trips());
        counted.start = builder.bind(&mut code, "", counted.start.clone());
        let strips = edit::ceiling(trips.clone(), width.clone());
        code.push(builder.stride(Expr::i64(0), strips, Expr::i64(1), |builder, strip| {
            let (mut code, done) = (Block::new(), strip * width.clone());
            let first = builder.bind(&mut code, "", counted.value_at(done.clone()));
            let lanes = builder.bind(&mut code, "", (trips - done).min(width.clone()).cast(Type::I32));
            let mut strip = Strip { builder, counted, differing: self.differing, width, first, lanes, own: Vec::new() };
            code.append(&mut strip.block(body));
            code
        }));
        code
    }
}

fn is_common(stmt: &Stmt, differing: &Vars) -> bool {
    let may_be = match &stmt.kind {
        StmtKind::Declare { .. } | StmtKind::Allocate { .. } => true,
        StmtKind::Loop(_) | StmtKind::If { .. } | StmtKind::Scope(_) => {
            !simd::is_straight(std::slice::from_ref(stmt)) && !stmt.blocks().any(|inner| usage::jumps_out(inner))
        }
        _ => false,
    };
    may_be && together::is_uniform(stmt, differing)
}

struct Strip<'b, 'c, 'a> {
    builder: &'b mut Builder<'c, 'a>,
    /// Without its body.
    counted: Loop,
    differing: Vars,
    /// The most lanes of any strip.
    width: Expr,
    /// This strip's first value of the loop's variable, and its number of lanes.
    first: Expr,
    lanes: Expr,
    /// The variables and arrays that last from one loop over the lanes to another, and where all lanes' copies lie.
    own: Vec<(VarId, Expr)>,
}

impl Strip<'_, '_, '_> {
    fn block(&mut self, block: Block) -> Block {
        let mut code = Block::new();
        let mut rest = &block[..];
        while !rest.is_empty() {
            let is_boundary = |stmt: &Stmt| is_common(stmt, &self.differing) && !is_movable(stmt);
            let (run, later) = rest.split_at(rest.iter().position(is_boundary).unwrap_or(rest.len()));
            let (common, each): (Block, Block) = run.iter().cloned().partition(|it| is_common(it, &self.differing));
            common.into_iter().for_each(|stmt| code.push(self.common(stmt)));
            code.append(&mut self.for_lanes(each, &usage::mentioned(later)));
            code.extend(later.first().map(|stmt| self.common(stmt.clone())));
            rest = later.get(1..).unwrap_or_default();
        }
        code
    }

    fn common(&mut self, mut stmt: Stmt) -> Stmt {
        if let StmtKind::Allocate { var, count, .. } = &stmt.kind {
            let Var { name, ty, .. } = self.builder.cx.function.vars[*var].clone();
            let copies = self.builder.add_var(&name, ty);
            self.own.push((*var, copies.clone()));
            return Stmt::allocate(edit::var_of(&copies), count.clone() * self.width.clone(), stmt.span);
        }
        stmt.blocks_mut().for_each(|inner| *inner = self.block(std::mem::take(inner)));
        stmt
    }

    /// One loop over the lanes. `needed` are the variables that the code after it uses.
    fn for_lanes(&mut self, each: Block, needed: &Vars) -> Block {
        let (mut code, mut body) = (Block::new(), Block::new());
        for stmt in each {
            match stmt.kind {
                StmtKind::Declare { var, value } if needed.contains(&var) => {
                    let scalar = self.builder.cx.read(var);
                    let copies = self.builder.add_var("", scalar.ty.clone().pointer_to());
                    let room = self.width.as_int().unwrap_or(MOST_LANES);
                    code.push(Stmt::allocate(edit::var_of(&copies), Expr::i64(room), stmt.span));
                    self.own.push((var, copies));
                    body.extend(value.map(|value| Stmt::assign(scalar, value, stmt.span)));
                }
                _ => body.push(stmt),
            }
        }
        let Some(span) = body.first().map(|stmt| stmt.span) else { return code };
        let lane = self.builder.add_var("", Type::I32);
        self.use_copies(&mut body, &lane, span);
        let (ty, index) = (self.first.ty.clone(), edit::twin(self.builder.cx.function, self.counted.var));
        edit::rename_one(&mut body, self.counted.var, index);
        let value = self.first.clone() + lane.clone().cast(ty.clone()) * self.counted.step.clone().cast(ty);
        body.insert(0, Stmt::declare(index, Some(value), span));
        let mode = if simd::is_straight(&body) { LoopMode::Simd } else { LoopMode::Plain };
        let lanes = Loop::counting(edit::var_of(&lane), self.lanes.clone(), body);
        code.push(Loop { start: Expr::int(0, Type::I32), mode, ..lanes }.at(span));
        code
    }

    /// The lanes' copies of an element lie side by side.
    fn use_copies(&mut self, body: &mut Block, lane: &Expr, span: Span) {
        let used = usage::mentioned(body);
        for (var, copies) in self.own.iter().filter(|(var, _)| used.contains(var)) {
            let (original, copy) = (self.builder.cx.read(*var), edit::element(copies, lane.clone(), span));
            if original.ty == copy.ty {
                edit::replace(body, &original, &copy);
                continue;
            }
            storage::spread_elements(body, &Vars::from([*var]), &self.width);
            let array = edit::twin(self.builder.cx.function, *var);
            edit::rename_one(body, *var, array);
            body.insert(0, Stmt::declare(array, Some(copy.address()), span));
        }
    }
}

/// Whether a common statement may go ahead of those before it.
fn is_movable(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::Declare { value, .. } => !value.iter().any(memory::loads),
        kind => matches!(kind, StmtKind::Allocate { .. }),
    }
}
