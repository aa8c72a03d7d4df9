//! Lowers directives, and the code under them, to IR.

mod allocation;
mod arguments;
mod assign;
mod call;
mod clauses;
mod compute;
mod concurrent;
mod constant;
mod constructor;
mod declare;
mod deep_copy;
mod designator;
mod evaluate;
mod expr;
mod flow;
mod host_data;
mod intrinsics;
mod launcher;
mod loops;
mod mappers;
mod openmp;
mod overlap;
mod polymorphic;
mod print;
mod routine;
mod series;
mod statement;
mod units;
mod value;
mod variables;

use std::collections::HashMap;

use gangway_diagnostics::{Report, Severity, Span};
use gangway_ir::{self as ir, Block, Expr, Function, FunctionKind, GlobalId, RecordId, Stmt, StmtKind, VarId};

pub use units::lower_file;

use crate::model::TypeId;
use crate::names::{Program, ScopeId, Var};
use crate::refusals::Result;
use value::{Part, Value};

/// The module, and what is in it already.
#[derive(Default)]
pub struct Output {
    pub module: ir::Module,
    pub type_records: HashMap<TypeId, RecordId>,
    /// By element type and rank.
    pub descriptors: HashMap<(ir::Type, usize), RecordId>,
    /// By linker symbol.
    routines: HashMap<String, routine::Callee>,
    /// By linker symbol and type.
    statics: HashMap<(String, ir::Type), GlobalId>,
    launchers: usize,
}

impl Output {
    pub fn new(module: ir::Module) -> Self {
        Self { module, ..Self::default() }
    }
}

/// Builds one function.
pub struct Body<'p, 'a> {
    program: &'p mut Program<'a>,
    scope: ScopeId,
    role: Role,
    function: Function,
    /// The block that is being filled.
    block: Block,
    /// The statement that is being lowered.
    span: Span,
    /// Innermost last. The first belongs to the function.
    frames: Vec<Frame>,
    /// Those of statements that were skipped, so that the rest could be looked at.
    errors: Vec<Report>,
    captures: launcher::Captures,
    parameters: routine::Parameters,
    flow: flow::Flow,
    aliases: overlap::Aliases,
    /// The variables that hold each local pointer, by the one that holds its address.
    pointers: HashMap<VarId, Vec<(Part, VarId)>>,
    is_in_kernels: bool,
    /// The OpenMP constructs around the statement.
    leaves: Vec<gangway_directives::Leaf>,
}

/// It decides what becomes of a variable that the function does not declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// The host source passes it, by the name that it has in this scope.
    Launcher(ScopeId),
    /// It is static, or the caller passes it.
    Routine,
    /// The function is thrown away: only a constant or a type is wanted.
    Scratch,
}

/// What variables stand for in a construct.
#[derive(Default)]
struct Frame {
    /// The scope whose local variables are declared here.
    owner: Option<ScopeId>,
    values: HashMap<Var, Value>,
    /// Declarations, which are added as variables are first used, and run first.
    prologue: Block,
}

impl<'p, 'a> Body<'p, 'a> {
    fn new(program: &'p mut Program<'a>, scope: ScopeId, role: Role, span: Span) -> Self {
        let unit = program.scopes[program.unit_around(scope)].unit;
        let name = unit.map(|unit| unit.name.text.as_str()).filter(|name| !name.is_empty()).unwrap_or("main");
        Self {
            program,
            scope,
            role,
            function: Function::new(name, span, FunctionKind::Startup),
            block: Block::new(),
            span,
            frames: vec![Frame { owner: (role == Role::Routine).then_some(scope), ..Frame::default() }],
            errors: Vec::new(),
            captures: launcher::Captures::default(),
            parameters: routine::Parameters::default(),
            flow: flow::Flow::default(),
            aliases: overlap::Aliases::default(),
            pointers: HashMap::new(),
            is_in_kernels: false,
            leaves: Vec::new(),
        }
    }

    pub fn scratch(program: &'p mut Program<'a>, scope: ScopeId) -> Self {
        Self::new(program, scope, Role::Scratch, Span::default())
    }

    fn is_scratch(&self) -> bool {
        self.role == Role::Scratch
    }

    /// The function, and all that was wrong with it.
    fn finish(&mut self, kind: FunctionKind) -> (Function, Vec<Report>) {
        let mut body = std::mem::take(&mut self.frames[0].prologue);
        body.append(&mut self.block);
        self.check_jumps(&mut body);
        let (name, vars) = (self.function.name.clone(), std::mem::take(&mut self.function.vars));
        (Function { name, span: self.function.span, kind, vars, body }, std::mem::take(&mut self.errors))
    }

    fn emit(&mut self, kind: StmtKind) {
        self.block.push(Stmt::new(kind, self.span));
    }

    fn emit_assign(&mut self, place: Expr, value: Expr) {
        self.emit(StmtKind::Assign { place, value });
    }

    fn emit_when(&mut self, condition: Expr, then: Block) {
        match condition.as_int() {
            Some(0) => {}
            Some(_) => self.emit(StmtKind::Scope(then)),
            None => self.emit(StmtKind::If { condition, then, otherwise: Block::new() }),
        }
    }

    /// Gives the statements that `lower` emits as a block of their own.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<(Block, T)> {
        let outer = std::mem::take(&mut self.block);
        let result = lower(self);
        let inner = std::mem::replace(&mut self.block, outer);
        Ok((inner, result?))
    }

    fn block_of(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<Block> {
        Ok(self.nested(lower)?.0)
    }

    /// For what `lower` gives, without its statements.
    fn probe<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Ok(self.nested(lower)?.1)
    }

    /// Lowers with names resolved in `scope`, and in a frame of its own.
    fn framed<T>(&mut self, scope: ScopeId, frame: Frame, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (outer, start) = (std::mem::replace(&mut self.scope, scope), self.block.len());
        self.frames.push(frame);
        let result = lower(self);
        self.block.splice(start..start, self.frames.pop().into_iter().flat_map(|frame| frame.prologue));
        self.scope = outer;
        result
    }

    /// Lowers with some variables standing for other values.
    fn rebinding<T>(
        &mut self,
        values: impl IntoIterator<Item = (Var, Value)>,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.framed(self.scope, Frame { values: values.into_iter().collect(), ..Frame::default() }, lower)
    }

    fn has_errors(&self) -> bool {
        self.errors.iter().any(|report| report.severity == Severity::Error)
    }

    /// Notes an error, and goes on.
    fn recover<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|report| self.errors.push(*report)).ok()
    }

    fn add_var(&mut self, name: &str, ty: ir::Type) -> VarId {
        self.function.add_var(name, ty, self.span)
    }

    fn declare(&mut self, name: &str, ty: ir::Type, value: Option<Expr>) -> Expr {
        let var = self.add_var(name, ty);
        self.emit(StmtKind::Declare { var, value });
        self.function.read(var)
    }

    /// The value that `expr` has now.
    fn keep(&mut self, expr: Expr) -> Expr {
        let expr = evaluate::evaluated(expr);
        if evaluate::is_literal(&expr) { expr } else { self.declare("", expr.ty.clone(), Some(expr)) }
    }

    /// A pointer to fresh elements.
    fn allocate(&mut self, name: &str, element: ir::Type, count: Expr) -> Expr {
        let var = self.add_var(name, element.pointer_to());
        self.block.push(Stmt::allocate(var, count, self.span));
        self.function.read(var)
    }
}
