//! Directives, and what the scheduler makes of them.

use super::{Check, Checker, Context, Stage, fault, require};
use crate::*;

impl<'a> Checker<'a> {
    pub(super) fn compute(&mut self, compute: &'a Compute) -> Check<'a> {
        let Compute { offload, queue, sizes, items, firstprivate, reductions, body, .. } = compute;
        self.at_stage(Stage::Lowered)?;
        self.construct(offload, queue)?;
        self.sizes(sizes)?;
        self.items(items)?;
        firstprivate.iter().try_for_each(|var| self.visible(*var).map(drop))?;
        self.reductions(reductions)?;
        self.inside(Context::Device, |checker| checker.block(body))
    }

    pub(super) fn threaded(&mut self, Threaded { role, operands, reductions, body }: &'a Threaded) -> Check<'a> {
        self.at_stage(Stage::Lowered)?;
        self.in_context(Context::Device)?;
        require(role.operand_count().is_none_or(|count| count == operands.len()), "the role takes other operands")?;
        self.all_i64(operands)?;
        self.reductions(reductions)?;
        self.block(body)
    }

    pub(super) fn region(&mut self, region: &'a Region) -> Check<'a> {
        self.at_stage(Stage::Scheduled)?;
        self.construct(&region.offload, &region.queue)?;
        self.inside(Context::Region, |checker| {
            checker.items(&region.items)?;
            checker.block(&region.body)
        })
    }

    fn construct(&self, offload: &'a Expr, queue: &'a Expr) -> Check<'a> {
        self.in_context(Context::Host)?;
        self.typed(offload, &Type::Bool)?;
        self.typed(queue, &Type::I64)
    }

    fn inside(&mut self, context: Context, check: impl FnOnce(&mut Self) -> Check<'a>) -> Check<'a> {
        let outer = std::mem::replace(&mut self.context, context);
        check(self)?;
        self.context = outer;
        Ok(())
    }

    pub(super) fn data(&self, data: &'a DataDirective) -> Check<'a> {
        self.in_context(Context::Host)?;
        require(data.operation != DataOperation::End || data.items.is_empty(), "the end of a region has no items")?;
        self.items(&data.items)?;
        self.typed(&data.queue, &Type::I64)
    }

    fn items(&self, items: &'a [DataItem]) -> Check<'a> {
        items.iter().try_for_each(|DataItem { name, base, section, holder, device_base, .. }| {
            self.expr(base)?;
            require(base.ty.is_pointer(), format_args!("the base of `{name}` is no pointer"))?;
            self.section(section)?;
            if let Some(holder) = holder {
                self.expr(holder)?;
                require(holder.is_place(), format_args!("the holder of `{name}` is no place"))?;
            }
            device_base.map_or(Ok(()), |var| self.same_type(self.assignable(var)?, &base.ty))
        })
    }

    pub(super) fn section(&self, section: &'a Section) -> Check<'a> {
        let mut parts = Vec::new();
        section.for_each_expr(&mut |part| parts.push(part));
        self.all_i64(parts)
    }

    fn sizes(&self, sizes: &'a Sizes) -> Check<'a> {
        require(sizes.gangs.len() <= 3, "gangs have at most three dimensions")?;
        self.all_i64(sizes.gangs.iter().chain(&sizes.workers).chain(&sizes.vector))
    }

    fn reductions(&self, reductions: &'a [Reduction]) -> Check<'a> {
        reductions.iter().try_for_each(|Reduction { op, place, count, .. }| {
            self.target(place)?;
            self.all_i64(count)?;
            check_reducible(*op, &place.ty)
        })
    }

    /// Leaves the private variables in scope.
    pub(super) fn loop_directive(&mut self, directive: &'a LoopDirective, body: &[Stmt]) -> Check<'a> {
        let LoopDirective { levels, gang_dimension, gang_chunk, sizes, depth, tile, private, reductions, .. } =
            directive;
        self.at_stage(Stage::Lowered)?;
        self.in_context(Context::Device)?;
        require(levels.is_sorted_by(|outer, inner| outer < inner), "the levels are out of order")?;
        require((1..=3).contains(gang_dimension), "the gang dimension is 1, 2 or 3")?;
        require((1..=1 + plain_depth(body)).contains(depth), format_args!("there is no nest of {depth} loops"))?;
        require(tile.is_empty() || tile.len() == *depth as usize, "a tile has one size for each loop")?;
        self.all_i64(gang_chunk)?;
        self.sizes(sizes)?;
        self.reductions(reductions)?;
        let declares = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Allocate { .. });
        require(private.iter().all(declares), "the private part holds only declarations")?;
        self.stmts(private)
    }

    pub(super) fn simd(&self) -> Check<'a> {
        self.in_scheduled_device_code()?;
        let on_gpu = matches!(self.function.kind, FunctionKind::Kernel(Kernel { processor: Processor::Gpu, .. }));
        require(!on_gpu, "a GPU kernel has no SIMD loops")
    }

    pub(super) fn launch(&self, launch: &'a Launch) -> Check<'a> {
        let Launch { kernel, gangs, workers, vector, arguments } = launch;
        self.in_context(Context::Region)?;
        let Some(callee @ Function { kind: FunctionKind::Kernel(kernel), .. }) = self.module.functions.get(*kernel)
        else {
            return Err(fault("only a kernel is launched"));
        };
        let sizes = gangs.iter().chain([workers, vector]);
        self.all_i64(sizes.clone())?;
        require(sizes.filter_map(Expr::as_int).all(|size| size >= 1), "a launch's sizes are at least 1")?;
        self.arguments(callee, &kernel.params, arguments)
    }

    pub(super) fn collective(&self, collective: &'a Collective) -> Check<'a> {
        self.in_scheduled_device_code()?;
        match collective {
            Collective::Barrier(_) => Ok(()),
            Collective::Combine { op, var, .. } => check_reducible(*op, self.assignable(*var)?),
            Collective::Broadcast { var, is_source, .. } => {
                self.assignable(*var)?;
                self.typed(is_source, &Type::Bool)
            }
            Collective::Finish { counter, is_last } => {
                self.typed(counter, &Builtin::FinishedCounter.ty())?;
                self.same_type(self.assignable(*is_last)?, &Type::Bool)
            }
        }
    }

    pub(super) fn in_scheduled_device_code(&self) -> Check<'a> {
        self.at_stage(Stage::Scheduled)?;
        self.in_context(Context::Device)
    }
}

/// The deepest nest of loops with no directive that starts in `block`.
fn plain_depth(block: &[Stmt]) -> u32 {
    let depth = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Loop(inner) if inner.mode == LoopMode::Plain => 1 + plain_depth(&inner.body),
        StmtKind::Scope(body) => plain_depth(body),
        _ => 0,
    };
    block.iter().map(depth).max().unwrap_or(0)
}

fn check_reducible<'a>(op: ReductionOp, ty: &Type) -> Check<'a> {
    use ReductionOp::*;
    let takes = match ty {
        Type::Pointer(_) => false,
        Type::Complex { .. } => !matches!(op, Min | Max | BitAnd | BitOr | BitXor),
        Type::Float { .. } => !matches!(op, BitAnd | BitOr | BitXor),
        Type::Bool | Type::Int { .. } | Type::Record(_) => true,
    };
    require(takes, format_args!("`{op}` does not reduce this type"))
}
