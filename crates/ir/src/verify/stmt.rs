use super::{Check, Checker, Context, Fault, Stage, VarState, fault, require};
use crate::*;

/// What the GPU's `printf` allows.
const MOST_PRINT_ARGUMENTS: usize = 32;

impl<'a> Checker<'a> {
    pub(super) fn block(&mut self, block: &'a [Stmt]) -> Check<'a> {
        self.scoped(|checker| checker.stmts(block))
    }

    /// Leaves their declarations in scope.
    pub(super) fn stmts(&mut self, stmts: &'a [Stmt]) -> Check<'a> {
        stmts.iter().try_for_each(|stmt| blaming(stmt, self.stmt(stmt)))
    }

    fn stmt(&mut self, stmt: &'a Stmt) -> Check<'a> {
        match &stmt.kind {
            StmtKind::Declare { var, value } => {
                let ty = &self.declare(*var, VarState::Assignable)?.ty;
                value.iter().try_for_each(|value| self.typed(value, ty))
            }
            StmtKind::Allocate { var, count, space } => self.allocate(*var, count, *space),
            StmtKind::Assign { place, value } => {
                self.target(place)?;
                self.typed(value, &place.ty)
            }
            StmtKind::If { condition, .. } | StmtKind::While { condition, .. } => {
                self.typed(condition, &Type::Bool)?;
                stmt.blocks().try_for_each(|block| self.block(block))
            }
            StmtKind::Loop(counted) => self.counted_loop(counted),
            StmtKind::Scope(body) => self.block(body),
            StmtKind::Break | StmtKind::Continue | StmtKind::Label(_) | StmtKind::Goto(_) => Ok(()),
            StmtKind::Call { function, arguments, result } => self.call(*function, arguments, *result),
            StmtKind::Return(value) => self.returned(value.as_ref()),
            StmtKind::Atomic { place, old, value } => self.atomic(place, *old, value.as_ref()),
            StmtKind::Print { arguments, .. } => self.print(arguments),
            StmtKind::Stop { .. } => Ok(()),
            StmtKind::Fetch { var, address } => {
                self.in_context(Context::Region)?;
                self.typed(address, &self.assignable(*var)?.clone().pointer_to())
            }
            StmtKind::Prefetch { place, .. } => {
                self.in_scheduled_device_code()?;
                self.typed(place, &place.ty)
            }
            StmtKind::Note { .. } => self.in_context(Context::Region),
            StmtKind::Compute(compute) => self.compute(compute),
            StmtKind::Threaded(threaded) => self.threaded(threaded),
            StmtKind::Data(data) => self.data(data),
            StmtKind::Wait(WaitDirective { device, queues, queue }) => {
                self.in_context(Context::Host)?;
                self.all_i64(device.iter().chain(queues).chain([queue]))
            }
            StmtKind::Control(control) => {
                self.in_context(Context::Host)?;
                self.all_i64(&control.number)
            }
            StmtKind::Region(region) => self.region(region),
            StmtKind::Launch(launch) => self.launch(launch),
            StmtKind::Collective(collective) => self.collective(collective),
        }
    }

    fn allocate(&mut self, var: VarId, count: &'a Expr, space: Space) -> Check<'a> {
        self.typed(count, &Type::I64)?;
        require(self.declare(var, VarState::Fixed)?.ty.is_pointer(), "an array's variable is a pointer")?;
        self.at_stage(if space == Space::Undecided { Stage::Lowered } else { Stage::Scheduled })?;
        let has_literal_count = require(count.as_int().is_some_and(|count| count >= 0), "the count is no literal");
        match space {
            Space::Undecided => Ok(()),
            Space::Thread => has_literal_count,
            Space::Shared => self.in_context(Context::Device).and(has_literal_count),
            Space::Scratch => self.in_context(Context::Region),
        }
    }

    fn counted_loop(&mut self, counted: &'a Loop) -> Check<'a> {
        let Loop { var, start, limit, step, mode, body, .. } = counted;
        let ty = self.assignable(*var)?;
        require(ty.is_int(), "a loop's variable is an integer")?;
        self.typed(start, ty)?;
        self.typed(limit, ty)?;
        self.typed(step, &Type::I64)?;
        require(step.as_int() != Some(0), "the step is zero")?;
        self.states[var.index()] = VarState::Fixed;
        self.scoped(|checker| {
            match mode {
                LoopMode::Plain => {}
                LoopMode::Rolled | LoopMode::Unrolled => checker.at_stage(Stage::Scheduled)?,
                LoopMode::Directive(directive) => checker.loop_directive(directive, body)?,
                LoopMode::Simd => checker.simd()?,
            }
            checker.stmts(body)
        })?;
        self.states[var.index()] = VarState::Assignable;
        Ok(())
    }

    fn call(&self, id: FunctionId, arguments: &'a [Expr], result: Option<VarId>) -> Check<'a> {
        self.in_context(Context::Device)?;
        let Some(callee @ Function { kind: FunctionKind::Routine(routine), .. }) = self.module.functions.get(id) else {
            return Err(fault("only a routine is called"));
        };
        self.arguments(callee, &routine.params, arguments)?;
        match (result, &routine.result) {
            (Some(var), Some(ty)) => self.same_type(self.assignable(var)?, ty),
            (Some(_), None) => Err(fault("the routine has no result")),
            (None, _) => Ok(()),
        }
    }

    pub(super) fn arguments(&self, callee: &Function, params: &[VarId], arguments: &'a [Expr]) -> Check<'a> {
        require(params.len() == arguments.len(), format_args!("`{}` takes {} arguments", callee.name, params.len()))?;
        params.iter().zip(arguments).try_for_each(|(param, argument)| {
            self.typed(argument, &callee.vars.get(*param).ok_or_else(|| fault("the callee lacks a parameter"))?.ty)
        })
    }

    fn returned(&self, value: Option<&'a Expr>) -> Check<'a> {
        let result = match &self.function.kind {
            FunctionKind::Routine(routine) => routine.result.as_ref(),
            _ => None,
        };
        match (value, result) {
            (Some(value), Some(ty)) => self.typed(value, ty),
            (Some(_), None) => Err(fault("the function has no result")),
            (None, Some(_)) => Err(fault("the result is missing")),
            (None, None) => Ok(()),
        }
    }

    fn atomic(&self, place: &'a Expr, old: VarId, value: Option<&'a Expr>) -> Check<'a> {
        match value {
            Some(value) => self.target(place).and_then(|()| self.typed(value, &place.ty))?,
            None => self.expr(place).and(require(place.is_place(), "only a place is read atomically"))?,
        }
        let is_one_word = matches!(place.ty, Type::Int { .. } | Type::Float { .. } | Type::Complex { part_bytes: 4 });
        require(is_one_word, "this type has no atomic operations")?;
        self.same_type(self.assignable(old)?, &place.ty)
    }

    fn print(&self, arguments: &'a [Expr]) -> Check<'a> {
        require(arguments.len() <= MOST_PRINT_ARGUMENTS, "there are too many arguments")?;
        arguments.iter().try_for_each(|argument| {
            self.expr(argument)?;
            let is_promoted = matches!(argument.ty, Type::Int { bytes: 4 | 8, .. } | Type::F64 | Type::Pointer(_));
            require(is_promoted, "an argument is not promoted")
        })
    }
}

pub(super) fn blaming<'a>(stmt: &'a Stmt, check: Check<'a>) -> Check<'a> {
    check.map_err(|fault| Fault { stmt: fault.stmt.or(Some(stmt)), ..fault })
}
