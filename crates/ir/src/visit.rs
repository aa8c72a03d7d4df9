//! Traversals. Each exists for shared and for mutable references, from one definition.

use crate::*;

macro_rules! children {
    ($operands:ident, $exprs:ident, $blocks:ident, $iter:ident $(, $mutable:tt)?) => {
        impl Expr {
            /// Calls `visit` on each direct operand.
            pub fn $operands<'a>(&'a $($mutable)? self, visit: &mut impl FnMut(&'a $($mutable)? Expr)) {
                match & $($mutable)? self.kind {
                    ExprKind::Int(_)
                    | ExprKind::Float(_)
                    | ExprKind::Var(_)
                    | ExprKind::Global(_)
                    | ExprKind::Builtin(_) => {}
                    ExprKind::Access(access) => {
                        let Access { base, subscripts, .. } = & $($mutable)? **access;
                        visit(base);
                        for Subscript { index, lower, extent, stride } in subscripts {
                            [index, lower].into_iter().chain(extent).chain([stride]).for_each(&mut *visit);
                        }
                    }
                    ExprKind::Field(operand, _)
                    | ExprKind::AddressOf(operand)
                    | ExprKind::Unary(_, operand)
                    | ExprKind::Cast(operand)
                    | ExprKind::OnDevice(operand) => visit(operand),
                    ExprKind::Binary(_, operands) => operands.$iter().for_each(visit),
                    ExprKind::Select(operands) => operands.$iter().for_each(visit),
                    ExprKind::Math(_, operands) => operands.$iter().for_each(visit),
                }
            }
        }

        impl Section {
            pub fn $exprs<'a>(&'a $($mutable)? self, visit: &mut impl FnMut(&'a $($mutable)? Expr)) {
                visit(& $($mutable)? self.offset);
                for Dimension { count, stride } in & $($mutable)? self.dimensions {
                    visit(count);
                    visit(stride);
                }
                if let Some(rows) = & $($mutable)? self.rows {
                    rows.$exprs(visit);
                }
            }
        }

        impl DataItem {
            pub fn $exprs<'a>(&'a $($mutable)? self, visit: &mut impl FnMut(&'a $($mutable)? Expr)) {
                visit(& $($mutable)? self.base);
                self.section.$exprs(visit);
                self.holder.$iter().for_each(visit);
            }
        }

        impl Sizes {
            pub fn $exprs<'a>(&'a $($mutable)? self, visit: &mut impl FnMut(&'a $($mutable)? Expr)) {
                self.gangs.$iter().chain(self.workers.$iter()).chain(self.vector.$iter()).for_each(visit);
            }
        }

        impl Reduction {
            pub fn $exprs<'a>(&'a $($mutable)? self, visit: &mut impl FnMut(&'a $($mutable)? Expr)) {
                visit(& $($mutable)? self.place);
                self.count.$iter().for_each(visit);
            }
        }

        impl Stmt {
            /// Calls `visit` on the statement's own expressions, places included, but not on those of its blocks.
            pub fn $exprs<'a>(&'a $($mutable)? self, visit: &mut impl FnMut(&'a $($mutable)? Expr)) {
                match & $($mutable)? self.kind {
                    StmtKind::Declare { value, .. } | StmtKind::Return(value) => value.$iter().for_each(visit),
                    StmtKind::Allocate { count: expr, .. }
                    | StmtKind::Fetch { address: expr, .. }
                    | StmtKind::Prefetch { place: expr, .. }
                    | StmtKind::If { condition: expr, .. }
                    | StmtKind::While { condition: expr, .. }
                    | StmtKind::Collective(Collective::Broadcast { is_source: expr, .. })
                    | StmtKind::Collective(Collective::Finish { counter: expr, .. }) => visit(expr),
                    StmtKind::Assign { place, value } => [place, value].into_iter().for_each(visit),
                    StmtKind::Atomic { place, value, .. } => [place].into_iter().chain(value).for_each(visit),
                    StmtKind::Call { arguments, .. } | StmtKind::Print { arguments, .. } => {
                        arguments.$iter().for_each(visit)
                    }
                    StmtKind::Loop(counted) => {
                        let Loop { start, limit, step, mode, .. } = & $($mutable)? **counted;
                        [start, limit, step].into_iter().for_each(&mut *visit);
                        if let LoopMode::Directive(directive) = mode {
                            let LoopDirective { gang_chunk, sizes, reductions, .. } = & $($mutable)? **directive;
                            gang_chunk.$iter().for_each(&mut *visit);
                            sizes.$exprs(visit);
                            reductions.$iter().for_each(|reduction| reduction.$exprs(visit));
                        }
                    }
                    StmtKind::Compute(compute) => {
                        let Compute { offload, queue, sizes, items, reductions, .. } = & $($mutable)? **compute;
                        [offload, queue].into_iter().for_each(&mut *visit);
                        sizes.$exprs(visit);
                        items.$iter().for_each(|item| item.$exprs(visit));
                        reductions.$iter().for_each(|reduction| reduction.$exprs(visit));
                    }
                    StmtKind::Threaded(threaded) => {
                        let Threaded { operands, reductions, .. } = & $($mutable)? **threaded;
                        operands.$iter().for_each(&mut *visit);
                        reductions.$iter().for_each(|reduction| reduction.$exprs(visit));
                    }
                    StmtKind::Data(DataDirective { items, queue, .. }) => {
                        items.$iter().for_each(|item| item.$exprs(visit));
                        visit(queue);
                    }
                    StmtKind::Wait(WaitDirective { device, queues, queue }) => {
                        device.$iter().chain(queues).chain([queue]).for_each(visit)
                    }
                    StmtKind::Control(ControlDirective { number, .. }) => number.$iter().for_each(visit),
                    StmtKind::Region(region) => {
                        let Region { offload, queue, items, .. } = & $($mutable)? **region;
                        [offload, queue].into_iter().for_each(&mut *visit);
                        items.$iter().for_each(|item| item.$exprs(visit));
                    }
                    StmtKind::Launch(launch) => {
                        let Launch { gangs, workers, vector, arguments, .. } = & $($mutable)? **launch;
                        gangs.$iter().chain([workers, vector]).chain(arguments).for_each(visit);
                    }
                    StmtKind::Scope(_)
                    | StmtKind::Break
                    | StmtKind::Continue
                    | StmtKind::Label(_)
                    | StmtKind::Goto(_)
                    | StmtKind::Note { .. }
                    | StmtKind::Stop { .. }
                    | StmtKind::Collective(Collective::Barrier(_) | Collective::Combine { .. }) => {}
                }
            }

            /// The blocks directly inside the statement. A loop's private declarations come before its body.
            pub fn $blocks(& $($mutable)? self) -> impl Iterator<Item = & $($mutable)? Block> {
                let blocks = match & $($mutable)? self.kind {
                    StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
                    StmtKind::Loop(counted) => match & $($mutable)? **counted {
                        Loop { mode: LoopMode::Directive(directive), body, .. } => {
                            [Some(& $($mutable)? directive.private), Some(body)]
                        }
                        Loop { body, .. } => [Some(body), None],
                    },
                    StmtKind::While { body, .. } | StmtKind::Scope(body) => [Some(body), None],
                    StmtKind::Compute(compute) => [Some(& $($mutable)? compute.body), None],
                    StmtKind::Threaded(threaded) => [Some(& $($mutable)? threaded.body), None],
                    StmtKind::Region(region) => [Some(& $($mutable)? region.body), None],
                    _ => [None, None],
                };
                blocks.into_iter().flatten()
            }
        }
    };
}
children!(for_each_operand, for_each_expr, blocks, iter);
children!(for_each_operand_mut, for_each_expr_mut, blocks_mut, iter_mut, mut);

impl Expr {
    /// Visits every node, parents first.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_operand(&mut |operand| operand.walk(visit));
    }

    pub fn any(&self, mut test: impl FnMut(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |node| found = found || test(node));
        found
    }

    pub fn mentions(&self, var: VarId) -> bool {
        self.any(|node| node.as_var() == Some(var))
    }

    /// Lets `change` alter every node, operands first, and folds the results.
    pub fn rewrite(&mut self, change: &mut impl FnMut(&mut Expr)) {
        self.for_each_operand_mut(&mut |operand| operand.rewrite(change));
        *self = std::mem::replace(self, Expr::bool(false)).folded();
        change(self);
    }
}

/// Visits every statement, parents first.
pub fn walk_stmts<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().for_each(|inner| walk_stmts(inner, visit));
    }
}

/// Visits every statement, parents first, so the blocks visited are those that `visit` left.
pub fn walk_stmts_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks_mut().for_each(|inner| walk_stmts_mut(inner, visit));
    }
}

pub fn any_stmt(block: &[Stmt], mut test: impl FnMut(&Stmt) -> bool) -> bool {
    let mut found = false;
    walk_stmts(block, &mut |stmt| found = found || test(stmt));
    found
}

/// Visits every node of every expression.
pub fn walk_exprs<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    walk_stmts(block, &mut |stmt| stmt.for_each_expr(&mut |expr| expr.walk(visit)));
}

/// Applies [`Expr::rewrite`] to every expression.
pub fn rewrite_exprs(block: &mut [Stmt], change: &mut impl FnMut(&mut Expr)) {
    walk_stmts_mut(block, &mut |stmt| stmt.for_each_expr_mut(&mut |expr| expr.rewrite(change)));
}

impl Expr {
    /// The variable that this place is, or is a member of.
    pub fn root_var(&self) -> Option<VarId> {
        match &self.kind {
            ExprKind::Field(record, _) => record.root_var(),
            _ => self.as_var(),
        }
    }
}

impl Stmt {
    /// The variable that the statement itself assigns, wholly or in part. A declaration does not count.
    pub fn assigned_var(&self) -> Option<VarId> {
        match &self.kind {
            StmtKind::Assign { place, .. } => place.root_var(),
            StmtKind::Loop(counted) => Some(counted.var),
            StmtKind::Call { result, .. } => *result,
            StmtKind::Atomic { old: var, .. }
            | StmtKind::Fetch { var, .. }
            | StmtKind::Collective(
                Collective::Combine { var, .. }
                | Collective::Broadcast { var, .. }
                | Collective::Finish { is_last: var, .. },
            ) => Some(*var),
            _ => None,
        }
    }

    /// The variables that the statement itself declares or names outside its expressions.
    pub fn for_each_var_mut(&mut self, visit: &mut impl FnMut(&mut VarId)) {
        match &mut self.kind {
            StmtKind::Loop(counted) => visit(&mut counted.var),
            StmtKind::Call { result, .. } => result.iter_mut().for_each(visit),
            StmtKind::Declare { var, .. }
            | StmtKind::Allocate { var, .. }
            | StmtKind::Fetch { var, .. }
            | StmtKind::Atomic { old: var, .. }
            | StmtKind::Collective(
                Collective::Combine { var, .. }
                | Collective::Broadcast { var, .. }
                | Collective::Finish { is_last: var, .. },
            ) => visit(var),
            _ => {}
        }
    }
}
