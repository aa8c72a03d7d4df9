//! Lowers directives, and the C under them, to IR. What is not listed here is refused.

mod calls;
mod clauses;
mod constructs;
mod cxx;
mod expr;
mod extended;
mod fate;
mod initializer;
mod jumps;
mod library;
mod loops;
mod mappers;
mod openmp;
mod operand;
mod operators;
mod pointer_loops;
mod stmt;
mod types;
mod variables;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gangway_diagnostics::{Diagnostics, Report, Span};
use gangway_directives::Lowered;
use gangway_ir::{Block, Expr, Function, FunctionId, FunctionKind, Label, Module, RecordId, Stmt, StmtKind, VarId};

pub use constructs::{DeviceAddress, Surroundings, compute, data_end, executable, host_data, startup};
pub use openmp::{declare_target, meet_requirements};

use crate::clang::{self, Cursor};
use crate::cxx::Support;
use crate::errors::Unsupported;
use crate::host::{Frame, HostSource};
use crate::program::Program;
use operand::Operand;
use types::Member;
use variables::Captures;

/// What all functions of one file share.
pub struct Unit<'u, 'a> {
    pub program: &'u Program<'a>,
    pub host: &'u mut HostSource,
    pub diagnostics: &'u mut Diagnostics,
    module: &'u mut Module,
    records: HashMap<Cursor<'a>, RecordId>,
    members: HashMap<RecordId, Vec<Member<'a>>>,
    /// In C++, the class of each record.
    classes: HashMap<RecordId, clang::Type<'a>>,
    globals: HashMap<Cursor<'a>, Operand>,
    /// By symbol.
    routines: HashMap<String, FunctionId>,
    /// The routine at hand may never be used, so the host source must not change for it.
    is_offering: bool,
    /// By [`crate::program::Site::key`]. A template's instantiations share one, as they share the host's text.
    pub frames: HashMap<(usize, bool), Frame>,
    /// The same for the end of a data region.
    ends: HashMap<usize, Frame>,
    /// The starts of the lines of the `loop` directives that device code has reached.
    pub reached_loops: HashSet<usize>,
    /// The calls that led to the routine at hand, outermost first.
    calls: Vec<(Span, String)>,
    support: Support<'a>,
    unexpandable: cxx::Unexpandable<'a>,
    /// The C++ functions whose symbols may not be unique.
    private_functions: Vec<Cursor<'a>>,
}

impl<'u, 'a> Unit<'u, 'a> {
    pub fn new(
        program: &'u Program<'a>,
        module: &'u mut Module,
        host: &'u mut HostSource,
        diagnostics: &'u mut Diagnostics,
    ) -> Self {
        let (records, members, classes, globals, routines, frames, ends) = Default::default();
        let (is_offering, reached_loops, calls, support, unexpandable, private_functions) = Default::default();
        Self {
            program,
            host,
            diagnostics,
            module,
            records,
            members,
            classes,
            globals,
            routines,
            is_offering,
            frames,
            ends,
            reached_loops,
            calls,
            support,
            unexpandable,
            private_functions,
        }
    }

    /// Reports a mistake in device code, with the calls that led there.
    fn report(&mut self, mut report: Box<Report>) {
        let mut seen = vec![report.span];
        for (span, name) in self.calls.iter().rev() {
            if !seen.contains(span) {
                seen.push(*span);
                report.labels.push((*span, format!("`{name}` is called here")));
            }
        }
        if let Some((_, name)) = self.calls.iter().find(|(span, _)| *span == report.span) {
            report.help.push(format!("this comes from the call of `{name}`"));
        }
        self.diagnostics.emit(report);
    }

    /// Completes the host source, once all device code is lowered.
    pub fn finish_cxx(&mut self) {
        let shared: Vec<clang::Type> =
            self.module.records.ids().filter_map(|id| self.classes.get(&id).copied()).collect();
        if let Err(report) = std::mem::take(&mut self.support).finish(self.program, &shared, self.host) {
            self.diagnostics.emit(report);
        }
    }
}

/// Lowers one launcher or routine.
struct Lowerer<'l, 'u, 'a> {
    unit: &'l mut Unit<'u, 'a>,
    function: Function,
    /// Where statements go, and also the side effects of the expression at hand.
    block: Block,
    /// Of the statement at hand.
    span: Span,
    /// By canonical declaration.
    bindings: HashMap<Cursor<'a>, Operand>,
    /// In a launcher, how variables from outside come in.
    captures: Option<Captures<'l, 'a>>,
    in_kernels: bool,
    /// The OpenMP constructs around the statement.
    leaves: Vec<gangway_directives::Leaf>,
    /// The pointers that stand for whole arrays, and so never overlap.
    arrays: HashSet<VarId>,
    /// The variables whose address is taken.
    exposed: HashSet<VarId>,
    /// The inner loops that `collapse` or `tile` declares to be counted.
    governed_loops: Vec<Option<Range<usize>>>,
    /// How many expressions are around the one at hand.
    nesting: u32,
    labels: HashMap<String, Label>,
    label_count: u32,
    /// The labels of the innermost `switch`.
    cases: Vec<jumps::Case>,
    has_narrowed: bool,
    context: cxx::Context,
    /// In a routine, the function that it is made from.
    source: Option<Cursor<'a>>,
}

impl<'l, 'u, 'a> Lowerer<'l, 'u, 'a> {
    fn new(unit: &'l mut Unit<'u, 'a>, name: String, span: Span, kind: FunctionKind) -> Self {
        Self {
            unit,
            function: Function::new(name, span, kind),
            block: Block::new(),
            span,
            bindings: HashMap::new(),
            captures: None,
            in_kernels: false,
            leaves: Vec::new(),
            arrays: HashSet::new(),
            exposed: HashSet::new(),
            governed_loops: Vec::new(),
            nesting: 0,
            labels: HashMap::new(),
            label_count: 0,
            cases: Vec::new(),
            has_narrowed: false,
            context: cxx::Context::default(),
            source: None,
        }
    }

    fn span_of(&self, node: Cursor) -> Span {
        self.unit.program.span(node).unwrap_or(self.span)
    }

    fn refuse<T>(&self, what: impl Into<String>) -> Lowered<T> {
        Err(Unsupported { span: self.span, what: what.into() }.into())
    }

    fn emit(&mut self, kind: StmtKind) {
        self.block.push(Stmt::new(kind, self.span));
    }

    /// Runs `lower`, and keeps what it emits apart.
    fn collect<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Block, T)> {
        let outer = std::mem::take(&mut self.block);
        let result = lower(self);
        let block = std::mem::replace(&mut self.block, outer);
        Ok((block, result?))
    }

    fn declare_temporary(&mut self, ty: gangway_ir::Type, value: Option<Expr>) -> Expr {
        let var = self.function.add_var("", ty, self.span);
        self.emit(StmtKind::Declare { var, value });
        self.function.read(var)
    }

    /// The value as it is now, whatever is assigned later.
    fn snapshot(&mut self, value: Expr) -> Expr {
        if value.as_int().is_some() { value } else { self.declare_temporary(value.ty.clone(), Some(value)) }
    }

    /// The node's expression children, if there are as many as expected.
    fn operands<const N: usize>(&self, node: Cursor<'a>) -> Lowered<[Cursor<'a>; N]> {
        node.operands().try_into().or_else(|_| self.refuse_node(node))
    }

    fn refuse_node<T>(&self, node: Cursor) -> Lowered<T> {
        if let clang::Kind::HostOnly(what) = node.kind() {
            return self.refuse(what);
        }
        let text = String::from_utf8_lossy(node.text());
        let words: Vec<&str> = text.split_whitespace().collect();
        self.refuse(if words.is_empty() { "this code".into() } else { format!("`{:.60}`", words.join(" ")) })
    }
}
