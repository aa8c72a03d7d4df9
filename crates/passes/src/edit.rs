//! Small rewrites that several passes share.

use std::collections::BTreeMap;

use gangway_ir::*;

use crate::usage;

pub const fn stmt(kind: StmtKind, span: Span) -> Stmt {
    Stmt { kind, span }
}

pub fn branch(condition: Expr, then: Block, otherwise: Block, span: Span) -> Block {
    match condition.as_int() {
        Some(0) => otherwise,
        Some(_) => then,
        None => vec![stmt(StmtKind::If { condition, then, otherwise }, span)],
    }
}

/// Declares a new variable at the end of `block`, and returns it as an expression.
pub fn bind(function: &mut Function, block: &mut Block, name: &str, value: Expr, span: Span) -> Expr {
    let var = function.add_var(name, value.ty.clone(), span);
    block.push(Stmt::declare(var, Some(value), span));
    function.read(var)
}

/// Like [`bind`], but a literal stays as it is.
pub fn hold(function: &mut Function, block: &mut Block, value: Expr, span: Span) -> Expr {
    if value.as_int().is_some() { value } else { bind(function, block, "", value, span) }
}

/// The variable of an expression that [`bind`] made.
pub fn var_of(expr: &Expr) -> VarId {
    expr.as_var().expect("a bound value is a variable")
}

pub fn twin(function: &mut Function, var: VarId) -> VarId {
    function.vars.add(function.vars[var].clone())
}

/// `for (k = 0; k < count; k++) body(k)`
pub fn repeat(
    function: &mut Function,
    count: Expr,
    span: Span,
    body: impl FnOnce(&mut Function, Expr) -> Block,
) -> Stmt {
    let var = function.add_var("", Type::I64, span);
    let index = function.read(var);
    Loop::counting(var, count, body(function, index)).at(span)
}

/// Keeps the compiler from unrolling a loop.
pub fn rolled(mut stmt: Stmt) -> Stmt {
    as_loop_mut(&mut stmt).expect("only a loop is rolled").mode = LoopMode::Rolled;
    stmt
}

/// Takes the directive off every loop in the block, so that each runs in order.
pub fn make_loops_plain(block: &mut [Stmt]) {
    walk_stmts_mut(block, &mut |stmt| as_loop_mut(stmt).into_iter().for_each(|it| it.mode = LoopMode::Plain));
}

pub fn element(array: &Expr, index: Expr, span: Span) -> Expr {
    array.clone().element(vec![Subscript::unbounded(index)], span)
}

pub fn ceiling(dividend: Expr, divisor: Expr) -> Expr {
    (dividend + divisor.clone() - Expr::i64(1)) / divisor
}

pub fn product(factors: impl IntoIterator<Item = Expr>) -> Expr {
    factors.into_iter().fold(Expr::i64(1), |product, factor| product * factor)
}

pub fn is_among_first(index: Expr, count: Expr) -> Expr {
    Expr::binary(BinaryOp::Lt, index.cast(Type::U64), count.max(Expr::i64(0)).cast(Type::U64))
}

pub fn is_null(pointer: Expr) -> Expr {
    let null = Expr::int(0, pointer.ty.clone());
    Expr::binary(BinaryOp::Eq, pointer, null)
}

pub fn rename(block: &mut [Stmt], names: &BTreeMap<VarId, VarId>) {
    let mut change = |var: &mut VarId| *var = names.get(var).copied().unwrap_or(*var);
    walk_stmts_mut(block, &mut |stmt| stmt.for_each_var_mut(&mut change));
    rewrite_exprs(block, &mut |node| {
        if let ExprKind::Var(var) = &mut node.kind {
            change(var);
        }
    });
}

pub fn rename_one(block: &mut [Stmt], old: VarId, new: VarId) {
    rename(block, &BTreeMap::from([(old, new)]));
}

pub fn replace(block: &mut [Stmt], old: &Expr, new: &Expr) {
    rewrite_exprs(block, &mut |node| replace_node(node, old, new));
}

pub fn substituted(expr: &Expr, value_of: impl Fn(VarId) -> Option<Expr>) -> Expr {
    let mut result = expr.clone();
    result.rewrite(&mut |node| {
        if let Some(value) = node.as_var().and_then(&value_of) {
            *node = value;
        }
    });
    result
}

/// Replaces each statement by what `change` makes of it, inner blocks first.
pub fn expand(block: &mut Block, change: &mut impl FnMut(Stmt) -> Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| expand(inner, change));
        block.extend(change(stmt));
    }
}

/// A copy that declares variables of its own.
pub fn fresh_copy(function: &mut Function, block: &[Stmt]) -> Block {
    let names = usage::declared(block).into_iter().map(|var| (var, twin(function, var))).collect();
    let mut copy = block.to_vec();
    rename(&mut copy, &names);
    copy
}

/// Hands out labels that a function does not have yet.
pub struct Labels(u32);

impl Labels {
    pub fn after(block: &[Stmt]) -> Self {
        Self(usage::labels(block).last().map_or(0, |label| label.0 + 1))
    }

    pub fn next(&mut self) -> Label {
        self.0 += 1;
        Label(self.0 - 1)
    }

    /// Renames the labels that the block defines.
    pub fn renew(&mut self, block: &mut [Stmt]) {
        let renamed: BTreeMap<_, _> = usage::labels(block).into_iter().map(|label| (label, self.next())).collect();
        walk_stmts_mut(block, &mut |stmt| {
            if let StmtKind::Label(label) | StmtKind::Goto(label) = &mut stmt.kind {
                *label = renamed.get(label).copied().unwrap_or(*label);
            }
        });
    }
}

pub fn as_loop(stmt: &Stmt) -> Option<&Loop> {
    match &stmt.kind {
        StmtKind::Loop(counted) => Some(counted),
        _ => None,
    }
}

pub fn as_loop_mut(stmt: &mut Stmt) -> Option<&mut Loop> {
    match &mut stmt.kind {
        StmtKind::Loop(counted) => Some(counted),
        _ => None,
    }
}

pub fn directive_of(stmt: &Stmt) -> Option<&LoopDirective> {
    as_loop(stmt)?.directive()
}

pub fn gang_directive(stmt: &Stmt) -> Option<&LoopDirective> {
    directive_of(stmt).filter(|directive| directive.levels.first() == Some(&Level::Gang))
}

pub fn is_gang_loop(stmt: &Stmt) -> bool {
    gang_directive(stmt).is_some()
}

pub fn directive_mut(counted: &mut Loop) -> Option<&mut LoopDirective> {
    match &mut counted.mode {
        LoopMode::Directive(directive) => Some(directive),
        _ => None,
    }
}

pub fn replace_node(node: &mut Expr, old: &Expr, new: &Expr) {
    if node == old {
        *node = new.clone();
    }
}

/// Marks a loop that the passes made as free to run in parallel.
pub fn imply_independent(stmt: &mut Stmt) {
    let directive = LoopDirective { is_implied: true, ..LoopDirective::new(LoopOrder::Independent, stmt.span) };
    as_loop_mut(stmt).expect("only a loop has an order").mode = LoopMode::Directive(Box::new(directive));
}
