//! The invariants of the IR. Printers take a [`Verified`] module, so they need not check any of these.
//!
//! - **Ids and records.** Every id is in its arena. A record's fields are in order, aligned, apart and inside it, and
//!   no record holds itself. A constant global has one literal of its type for each element.
//! - **Types.** Every node has the type that its operands give it, and nothing converts implicitly. A literal fits its
//!   type. Conditions are `Bool`. Subscripts, steps, counts, sizes and queues are `i64`. Arguments and results match
//!   the callee.
//! - **Scopes.** A variable is declared at most once, as a parameter, a capture or by a statement, and is used only
//!   from there to the end of that block.
//! - **Places.** Only a place is assigned, reduced, updated atomically or has its address taken. Nothing assigns an
//!   allocated array's pointer, a value or array capture, or a loop's variable inside that loop.
//! - **Jumps.** A label is defined once. A `goto` never enters a loop. `break` and `continue` have a loop. No jump or
//!   `return` crosses the edge of a compute construct or a region.
//! - **Loop directives.** Levels go from the outermost in, a directive governs as many loops as it says, and its
//!   private part holds only declarations.
//! - **Host and device.** Compute constructs, regions and the other directives stand in launchers and start-up code,
//!   and not inside one another. Calls, which go to routines, and loop directives stand in device code.
//! - **Lowered** IR has no kernels, regions, launches, collectives, builtins or SIMD loops, and no array has a space.
//! - **Scheduled** IR has no compute constructs or loop directives, and every array has a space. Launches, scratch
//!   arrays and a region's builtins stand in a region. Collectives, shared arrays and a thread's builtins stand in
//!   device code. GPU kernels have no SIMD loops. A routine that no kernel calls stays lowered.

mod directive;
mod expr;
mod jumps;
mod stmt;

use std::collections::HashSet;
use std::fmt;
use std::ops::Deref;

use crate::*;
pub(crate) use expr::math_result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// As a front end leaves it.
    Lowered,
    /// As the passes leave it.
    Scheduled,
}

/// A module that [`verify`] has accepted.
#[derive(Clone, Copy, Debug)]
pub struct Verified<'a>(&'a Module);

impl Deref for Verified<'_> {
    type Target = Module;
    fn deref(&self) -> &Module {
        self.0
    }
}

/// A broken invariant: a fault of the compiler, not of the user's program.
#[derive(Clone, Debug, PartialEq)]
pub struct VerifyError {
    /// The function, record or global.
    pub owner: String,
    /// `file:line`. Records and globals have none.
    pub location: Option<String>,
    pub node: String,
    pub problem: String,
}

impl fmt::Display for VerifyError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "invalid IR in `{}`: {}: `{}`", self.owner, self.problem, self.node)
    }
}

impl std::error::Error for VerifyError {}

/// Finds the first broken invariant.
pub fn verify(module: &Module, stage: Stage) -> Result<Verified<'_>, VerifyError> {
    let blame = |owner: &str, node: &str, fault: Fault| VerifyError {
        owner: owner.into(),
        location: None,
        node: node.into(),
        problem: fault.problem,
    };
    for (id, record) in module.records.iter() {
        check_record(module, id).map_err(|fault| blame(&record.name, "record", fault))?;
    }
    for (_, global) in module.globals.iter() {
        check_global(module, global).map_err(|fault| blame(&global.name, "global", fault))?;
    }
    let called = called_by_kernels(module);
    let mut symbols = HashSet::new();
    for (id, function) in module.functions.iter() {
        let stays_lowered = matches!(function.kind, FunctionKind::Routine(_)) && !called.contains(&id);
        let mut checker = Checker::new(module, function, if stays_lowered { Stage::Lowered } else { stage });
        checker.function(&mut symbols).map_err(|fault| VerifyError {
            owner: function.name.clone(),
            location: Some(module.sources.locate(fault.stmt.map_or(function.span, |stmt| stmt.span))),
            node: fault.node(module, function),
            problem: fault.problem,
        })?;
    }
    Ok(Verified(module))
}

/// What is wrong, and the innermost expression and statement that hold it.
struct Fault<'a> {
    problem: String,
    expr: Option<&'a Expr>,
    stmt: Option<&'a Stmt>,
}

impl Fault<'_> {
    fn node(&self, module: &Module, function: &Function) -> String {
        let text = match (self.expr, self.stmt) {
            (Some(expr), _) => module.expr_text(function, expr),
            (None, Some(stmt)) => module.stmt_text(function, stmt),
            (None, None) => module.function_text(function),
        };
        text.lines().next().unwrap_or_default().trim_end_matches(" {").to_owned()
    }
}

type Check<'a, T = ()> = Result<T, Fault<'a>>;

fn fault<'a>(problem: impl fmt::Display) -> Fault<'a> {
    Fault { problem: problem.to_string(), expr: None, stmt: None }
}

fn require<'a>(holds: bool, problem: impl fmt::Display) -> Check<'a> {
    if holds { Ok(()) } else { Err(fault(problem)) }
}

fn check_type<'a>(module: &Module, ty: &Type) -> Check<'a> {
    let exists = match ty {
        Type::Bool => true,
        Type::Int { bytes, .. } => matches!(bytes, 1 | 2 | 4 | 8),
        Type::Float { bytes } | Type::Complex { part_bytes: bytes } => matches!(bytes, 4 | 8),
        Type::Pointer(pointee) => return check_type(module, pointee),
        Type::Record(record) => module.records.get(*record).is_some(),
    };
    require(exists, format_args!("there is no type {ty:?}"))
}

fn check_record(module: &Module, id: RecordId) -> Check<'_> {
    let Record { bytes, alignment, fields, is_descriptor, .. } = &module.records[id];
    require(alignment.is_power_of_two() && bytes % alignment == 0, "its size is not a multiple of its alignment")?;
    let mut end = 0;
    for Field { name, ty, offset, count } in fields {
        check_type(module, ty)?;
        let needed = ty.alignment(&module.records);
        require(offset.is_multiple_of(needed) && needed <= *alignment, format_args!("`{name}` is not aligned"))?;
        require(*offset >= end, format_args!("`{name}` starts before the end of the field before it"))?;
        end = ty.bytes(&module.records).saturating_mul(count.unwrap_or(1)).saturating_add(*offset);
        require(end <= *bytes, format_args!("`{name}` ends outside the record"))?;
    }
    let starts_with_address = fields.first().is_some_and(|field| field.ty.is_pointer());
    require(!is_descriptor || starts_with_address, "a descriptor starts with a pointer")?;
    let held = reachable([id], |holder| {
        let fields = module.records.get(holder).into_iter().flat_map(|record| &record.fields);
        fields.filter_map(|field| if let Type::Record(inner) = field.ty { Some(inner) } else { None }).collect()
    });
    require(!held.contains(&id), "it holds itself")
}

fn check_global<'a>(module: &Module, global: &'a Global) -> Check<'a> {
    check_type(module, &global.ty)?;
    let GlobalStorage::Constant(elements) = &global.storage else { return Ok(()) };
    require(elements.len() as u64 == global.count.unwrap_or(1), "it needs one literal for each element")?;
    elements.iter().try_for_each(|element| {
        require(element.ty == global.ty, "an element has another type")?;
        expr::check_literal(element)
    })
}

fn called_by_kernels(module: &Module) -> HashSet<FunctionId> {
    let kernels = module.functions.ids().filter(|id| matches!(module.functions[*id].kind, FunctionKind::Kernel(_)));
    reachable(kernels, |caller| {
        let mut callees = Vec::new();
        walk_stmts(module.functions.get(caller).map_or(&[], |function| &function.body), &mut |stmt| {
            if let StmtKind::Call { function, .. } = stmt.kind {
                callees.push(function);
            }
        });
        callees
    })
}

/// All that one or more steps of `next` lead to.
fn reachable<T>(roots: impl IntoIterator<Item = Id<T>>, next: impl Fn(Id<T>) -> Vec<Id<T>>) -> HashSet<Id<T>> {
    let mut found = HashSet::new();
    let mut pending: Vec<_> = roots.into_iter().collect();
    while let Some(id) = pending.pop() {
        pending.extend(next(id).into_iter().filter(|id| found.insert(*id)));
    }
    found
}

/// Where a statement or an expression stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Host,
    /// Host code inside a [`Region`].
    Region,
    Device,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum VarState {
    Undeclared,
    Assignable,
    Fixed,
    /// Its block has ended.
    Dead,
}

/// Walks one function in the order of its text.
struct Checker<'a> {
    module: &'a Module,
    function: &'a Function,
    stage: Stage,
    context: Context,
    states: Vec<VarState>,
    in_scope: Vec<VarId>,
}

impl<'a> Checker<'a> {
    fn new(module: &'a Module, function: &'a Function, stage: Stage) -> Self {
        let context = match function.kind {
            FunctionKind::Launcher { .. } | FunctionKind::Startup => Context::Host,
            FunctionKind::Routine(_) | FunctionKind::Kernel(_) => Context::Device,
        };
        let states = vec![VarState::Undeclared; function.vars.len()];
        Self { module, function, stage, context, states, in_scope: Vec::new() }
    }

    fn function(&mut self, symbols: &mut HashSet<&'a str>) -> Check<'a> {
        let function = self.function;
        function.vars.iter().try_for_each(|(_, var)| check_type(self.module, &var.ty))?;
        match &function.kind {
            FunctionKind::Launcher { symbol, captures, .. } => {
                require(symbols.insert(symbol), format_args!("another launcher is `{symbol}` too"))?;
                self.captures(captures)?;
            }
            FunctionKind::Startup => {}
            FunctionKind::Routine(routine) => {
                routine.result.iter().try_for_each(|ty| check_type(self.module, ty))?;
                require(routine.is_defined || function.body.is_empty(), "it has a body, but is not defined")?;
                self.parameters(&routine.params)?;
            }
            FunctionKind::Kernel(kernel) => {
                self.at_stage(Stage::Scheduled)?;
                require(kernel.most_threads > 0, "a gang has at least one thread")?;
                require(
                    kernel.unaliased.iter().chain(&kernel.small).all(|var| kernel.params.contains(var)),
                    "only a parameter is unaliased or small",
                )?;
                self.parameters(&kernel.params)?;
            }
        }
        self.block(&function.body)?;
        jumps::check(&function.body)
    }

    fn parameters(&mut self, params: &[VarId]) -> Check<'a> {
        params.iter().try_for_each(|param| self.declare(*param, VarState::Assignable).map(drop))
    }

    fn captures(&mut self, captures: &'a [Capture]) -> Check<'a> {
        for Capture { var, passing, .. } in captures {
            let state = if *passing == Passing::Address { VarState::Assignable } else { VarState::Fixed };
            let Var { name, ty, .. } = self.declare(*var, state)?;
            match passing {
                Passing::Value => require(ty.is_int(), format_args!("the value capture `{name}` is no integer"))?,
                Passing::Array(_) => require(ty.is_pointer(), format_args!("the array `{name}` is no pointer"))?,
                Passing::Address => {}
            }
        }
        captures.iter().try_for_each(|capture| match &capture.passing {
            Passing::Array(Some(section)) => self.section(section),
            _ => Ok(()),
        })
    }

    fn at_stage(&self, stage: Stage) -> Check<'a> {
        match stage {
            Stage::Lowered => require(self.stage == stage, "this cannot stand in scheduled IR"),
            Stage::Scheduled => require(self.stage == stage, "this stands in scheduled IR only"),
        }
    }

    fn in_context(&self, context: Context) -> Check<'a> {
        let place = match context {
            Context::Host => "host code, outside any region,",
            Context::Region => "a region",
            Context::Device => "device code",
        };
        require(self.context == context, format_args!("this stands in {place} only"))
    }

    fn lookup(&self, id: VarId) -> Check<'a, &'a Var> {
        self.function.vars.get(id).ok_or_else(|| fault(format_args!("there is no variable {id:?}")))
    }

    fn declare(&mut self, id: VarId, state: VarState) -> Check<'a, &'a Var> {
        let var = self.lookup(id)?;
        let before = std::mem::replace(&mut self.states[id.index()], state);
        require(before == VarState::Undeclared, format_args!("`{}` is declared twice", var.name))?;
        self.in_scope.push(id);
        Ok(var)
    }

    /// The type of a variable that is used here.
    fn visible(&self, id: VarId) -> Check<'a, &'a Type> {
        let var = self.lookup(id)?;
        let is_live = matches!(self.states[id.index()], VarState::Assignable | VarState::Fixed);
        require(is_live, format_args!("`{}` is not in scope", var.name))?;
        Ok(&var.ty)
    }

    /// The type of a variable that is assigned here.
    fn assignable(&self, id: VarId) -> Check<'a, &'a Type> {
        let ty = self.visible(id)?;
        let name = &self.function.vars[id].name;
        require(self.states[id.index()] != VarState::Fixed, format_args!("`{name}` cannot be assigned here"))?;
        Ok(ty)
    }

    /// Ends the life of what `check` declares.
    fn scoped(&mut self, check: impl FnOnce(&mut Self) -> Check<'a>) -> Check<'a> {
        let outer = self.in_scope.len();
        check(self)?;
        for id in self.in_scope.drain(outer..) {
            self.states[id.index()] = VarState::Dead;
        }
        Ok(())
    }

    fn same_type(&self, found: &Type, expected: &Type) -> Check<'a> {
        if found == expected {
            return Ok(());
        }
        let [expected, found] = [expected, found].map(|ty| self.module.type_text(ty));
        Err(fault(format_args!("expected {expected}, found {found}")))
    }
}
