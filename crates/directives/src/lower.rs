//! What clauses mean in IR, for every language.

use gangway_diagnostics::{Report, Span};
use gangway_ir::{self as ir, *};

use crate::{DEFAULT_MAPPER, Directive, InvalidOpenMp, Name, NotAConstant, TooFewLoops};

pub type Lowered<T> = Result<T, Box<Report>>;

const DEEPEST_NEST: i64 = 64;

/// How a front end lowers the arguments of clauses.
pub trait Operands<E, V> {
    /// Of any integer type, and a literal if it is a constant.
    fn integer(&mut self, expr: &E) -> Lowered<Expr>;
    /// A `Bool`.
    fn condition(&mut self, expr: &E) -> Lowered<Expr>;
    /// One item for a variable, or several for a common block. The clause's flags are added to theirs.
    fn items(&mut self, var: &V, action: Action) -> Lowered<Vec<DataItem>>;
    fn reduction(&mut self, var: &V, op: ReductionOp) -> Lowered<Reduction>;
    /// The items that stand for the variable, if its type has an OpenMP mapper of this name.
    fn mapped_items(&mut self, _var: &V, _mapper: &str, _action: Action) -> Lowered<Option<Vec<DataItem>>> {
        Ok(None)
    }
}

fn word<E, V>(expr: &E, operands: &mut impl Operands<E, V>) -> Lowered<Expr> {
    Ok(operands.integer(expr)?.cast(Type::I64))
}

fn optional<E, V>(expr: &Option<E>, operands: &mut impl Operands<E, V>) -> Lowered<Option<Expr>> {
    expr.as_ref().map(|expr| word(expr, operands)).transpose()
}

fn words<E, V>(exprs: &[E], operands: &mut impl Operands<E, V>) -> Lowered<Vec<Expr>> {
    exprs.iter().map(|expr| word(expr, operands)).collect()
}

fn sizes<E, V>(sizes: &crate::Sizes<E>, operands: &mut impl Operands<E, V>) -> Lowered<Sizes> {
    Ok(Sizes {
        gangs: words(&sizes.gangs, operands)?,
        workers: optional(&sizes.workers, operands)?,
        vector: optional(&sizes.vector, operands)?,
    })
}

fn reductions<E, V>(list: &[(ReductionOp, V)], operands: &mut impl Operands<E, V>) -> Lowered<Vec<Reduction>> {
    list.iter().map(|(op, var)| operands.reduction(var, *op)).collect()
}

impl<E, V> Directive<E, V> {
    /// The waits that come before a compute construct, and the construct. The caller adds `firstprivate`, and the body
    /// with `private` declared at its start. `enclosing` is the `default` of the nearest data construct that has one.
    pub fn compute(
        &self,
        kind: ComputeKind,
        enclosing: Option<DataDefault>,
        operands: &mut impl Operands<E, V>,
    ) -> Lowered<(Block, Compute)> {
        let stays = match &self.stay_on_host {
            Some(Some(condition)) => operands.condition(condition)?,
            clause => Expr::bool(clause.is_some()),
        };
        let queue = self.queue(operands)?;
        let waits = self.wait_statements(&queue, operands)?;
        let compute = Compute {
            kind,
            offload: Expr::binary(BinaryOp::And, self.guard(operands)?, !stays),
            queue,
            sizes: sizes(&self.sizes, operands)?,
            items: self.items(operands)?,
            default: self.default.or(enclosing).unwrap_or(DataDefault::Implicit),
            firstprivate: Vec::new(),
            reductions: reductions(&self.reductions, operands)?,
            body: Block::new(),
        };
        Ok((waits, compute))
    }

    /// What the host does, under the `if` clause, at `data`, `declare` (both as a `Begin`), `enter data`, `exit data`,
    /// `update`, `host_data`, `wait`, `init`, `shutdown` and `set`.
    pub fn statements(&self, operands: &mut impl Operands<E, V>) -> Lowered<Block> {
        let (condition, queue) = (self.guard(operands)?, self.queue(operands)?);
        let mut then = self.wait_statements(&queue, operands)?;
        let operation = match self.name {
            Name::Data | Name::Declare => Some(DataOperation::Begin),
            Name::EnterData => Some(DataOperation::Enter),
            Name::ExitData => Some(DataOperation::Exit),
            Name::Update => Some(DataOperation::Update),
            Name::HostData => Some(DataOperation::UseDevice),
            _ => None,
        };
        match operation {
            Some(operation) => then.push(self.data_statement(operation, self.items(operands)?, queue)),
            None => then.extend(self.controls(operands)?),
        }
        if let Some(device) = self.openmp.as_ref().and_then(|openmp| openmp.device.as_ref()) {
            then = crate::on_device(word(device, operands)?, then, self.span);
        }
        if condition == Expr::bool(true) {
            return Ok(then);
        }
        // A region is opened either way, so that its end need not remember the condition.
        let opened = operation.filter(|operation| *operation == DataOperation::Begin);
        let otherwise = opened.map(|begin| self.data_statement(begin, Vec::new(), Expr::i64(QUEUE_SYNC)));
        Ok(vec![Stmt::new(StmtKind::If { condition, then, otherwise: otherwise.into_iter().collect() }, self.span)])
    }

    /// Closes the region of `data` or of a procedure's `declare`.
    pub fn end_statement(&self) -> Stmt {
        self.data_statement(DataOperation::End, Vec::new(), Expr::i64(QUEUE_SYNC))
    }

    fn data_statement(&self, operation: DataOperation, items: Vec<DataItem>, queue: Expr) -> Stmt {
        Stmt::new(StmtKind::Data(DataDirective { operation, items, queue }), self.span)
    }

    pub fn guard(&self, operands: &mut impl Operands<E, V>) -> Lowered<Expr> {
        self.condition.as_ref().map_or(Ok(Expr::bool(true)), |condition| operands.condition(condition))
    }

    pub fn queue(&self, operands: &mut impl Operands<E, V>) -> Lowered<Expr> {
        match &self.asynchronous {
            Some(queue) => Ok(optional(queue, operands)?.unwrap_or(Expr::i64(QUEUE_DEFAULT))),
            None => Ok(Expr::i64(if self.is_deferrable() { QUEUE_TASKS } else { QUEUE_SYNC })),
        }
    }

    fn items(&self, operands: &mut impl Operands<E, V>) -> Lowered<Vec<DataItem>> {
        let mut all = Vec::new();
        for (at, data) in self.data.iter().enumerate().filter(|(_, data)| !data.is_link) {
            let is_mapped = self.openmp.is_some() && !matches!(data.action, Action::DevicePointer | Action::Lookup);
            let (mapper, span) = (self.mapper_of(at), self.span);
            let items =
                match is_mapped.then(|| operands.mapped_items(&data.var, mapper, data.action)).transpose()?.flatten() {
                    Some(items) => items,
                    None if mapper == DEFAULT_MAPPER => operands.items(&data.var, data.action)?,
                    None => {
                        return Err(InvalidOpenMp {
                            span,
                            problem: format!("this file has no mapper `{mapper}` for the type"),
                        }
                        .into());
                    }
                };
            for mut item in items {
                item.flags.extend(&data.flags);
                all.push(item);
            }
        }
        Ok(all)
    }

    pub fn wait_statements(&self, queue: &Expr, operands: &mut impl Operands<E, V>) -> Lowered<Block> {
        let statement = |wait: &crate::Wait<E>| {
            let (device, queues) = (optional(&wait.device, operands)?, words(&wait.queues, operands)?);
            Ok(Stmt::new(StmtKind::Wait(WaitDirective { device, queues, queue: queue.clone() }), self.span))
        };
        self.waits.iter().map(statement).collect()
    }

    fn controls(&self, operands: &mut impl Operands<E, V>) -> Lowered<Block> {
        let control = match self.name {
            Name::Init => Some(Control::Init),
            Name::Shutdown => Some(Control::Shutdown),
            _ => (self.device_number.is_some() || !self.device_types.is_empty()).then_some(Control::SetDevice),
        };
        let mut controls = Vec::new();
        if let Some(control) = control {
            let number = optional(&self.device_number, operands)?;
            let types = if self.device_types.is_empty() { &[device_type::CURRENT] } else { &self.device_types[..] };
            controls.extend(types.iter().map(|&device_type| (control, device_type, number.clone())));
        }
        if let Some(queue) = optional(&self.default_queue, operands)? {
            controls.push((Control::SetDefaultQueue, device_type::CURRENT, Some(queue)));
        }
        let statement = |(control, device_type, number)| {
            Stmt::new(StmtKind::Control(ControlDirective { control, device_type, number }), self.span)
        };
        Ok(controls.into_iter().map(statement).collect())
    }
}

impl<E, V> crate::Loop<E, V> {
    /// All but `private`. Call it before `private` rebinds any name.
    pub fn lower(&self, in_kernels: bool, operands: &mut impl Operands<E, V>) -> Lowered<LoopDirective> {
        let implied = if in_kernels { LoopOrder::Auto } else { LoopOrder::Independent };
        let collapse = constant(optional(&self.collapse, operands)?, "collapse", DEEPEST_NEST, self.span)?;
        // A tile's size only tunes, so one that is not a constant is left to the scheduler.
        let tile_size = |size| Ok(optional(size, operands)?.and_then(|size| u32::try_from(size.as_int()?).ok()));
        let tile: Vec<Option<u32>> = self.tile.iter().map(tile_size).collect::<Lowered<_>>()?;
        let gang_chunk = match &self.gang_chunk {
            Some(chunk) => Some(optional(chunk, operands)?.unwrap_or(Expr::i64(1))),
            None => None,
        };
        Ok(LoopDirective {
            levels: self.levels.clone(),
            gang_dimension: constant(optional(&self.gang_dimension, operands)?, "gang(dim:)", 3, self.span)? as u8,
            gang_chunk,
            sizes: sizes(&self.sizes, operands)?,
            depth: collapse.max(tile.len() as u32),
            tile: tile.into_iter().map(|size| size.filter(|size| *size > 0)).collect(),
            reductions: reductions(&self.reductions, operands)?,
            ..LoopDirective::new(self.order.unwrap_or(implied), self.span)
        })
    }

    /// Puts the lowered directive on its lowered loop, and checks that the loops which it governs are there.
    pub fn attach(&self, directive: LoopDirective, counted: &mut ir::Loop) -> Lowered<()> {
        let mut body = &mut counted.body;
        for found in 1..directive.depth {
            let mut inner = Vec::new();
            loops_in(body, &mut inner);
            match inner.pop() {
                Some(only) if inner.is_empty() && only.mode == LoopMode::Plain => body = &mut only.body,
                _ => return Err(TooFewLoops { span: self.span, wanted: directive.depth, found }.into()),
            }
        }
        if self.is_kernel {
            make_sequential(body, 0);
        }
        counted.mode = LoopMode::Directive(Box::new(directive));
        Ok(())
    }
}

/// Leaves to one thread the loops that the user gave no directive. The first `collapsed` of them have one further out.
fn make_sequential(block: &mut Block, collapsed: u32) {
    for stmt in block {
        let mut inner = collapsed;
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            inner = counted.directive().map_or(collapsed, |directive| directive.depth).saturating_sub(1);
            let sequential = LoopDirective { is_implied: true, ..LoopDirective::new(LoopOrder::Seq, stmt.span) };
            match &mut counted.mode {
                LoopMode::Plain if collapsed == 0 => counted.mode = LoopMode::Directive(Box::new(sequential)),
                LoopMode::Directive(directive) if directive.is_implied => directive.order = LoopOrder::Seq,
                _ => {}
            }
        }
        stmt.blocks_mut().for_each(|block| make_sequential(block, inner));
    }
}

/// The user's loops that run whenever the block does.
fn loops_in<'a>(block: &'a mut Block, found: &mut Vec<&'a mut ir::Loop>) {
    for stmt in block {
        match &mut stmt.kind {
            StmtKind::Loop(counted) if !counted.directive().is_some_and(|directive| directive.is_implied) => {
                found.push(counted)
            }
            StmtKind::Scope(inner) => loops_in(inner, found),
            _ => {}
        }
    }
}

/// 1 if the clause is absent.
fn constant(value: Option<Expr>, clause: &'static str, most: i64, span: Span) -> Lowered<u32> {
    let known = value.map_or(Some(1), |value| value.as_int()).filter(|value| (1..=most).contains(value));
    Ok(known.ok_or(NotAConstant { span, clause, most })? as u32)
}
