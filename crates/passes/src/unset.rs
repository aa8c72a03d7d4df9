//! Warns of a variable that device code reads when no statement can have set it.

use std::collections::BTreeSet;

use gangway_diagnostics::{Diagnostic, Diagnostics, Report};
use gangway_ir::*;

type Vars = BTreeSet<VarId>;

/// A local variable of device code, and a `private` copy, start with no value. On a CPU they often hold an earlier one
/// by luck, and on a GPU they do not. To start a copy from the host's value, write `firstprivate`. To add to the
/// host's value, write `reduction`. If a routine meant its caller's variable, pass that as an argument.
pub struct UnsetVariable<'a> {
    pub var: &'a Var,
    pub span: Span,
}

impl Diagnostic for UnsetVariable<'_> {
    const CODE: &'static str = "unset-variable";
    fn report(&self) -> Report {
        let Var { name, span, .. } = self.var;
        Report::warning(self.span, format!("`{name}` is read before it is given a value"))
            .label(*span, format!("this `{name}` starts with no value"))
            .help(format!("set it first, pass it as an argument, or for the host's value write `firstprivate({name})`"))
    }
}

/// Looks at the launchers and at the routines that they reach. `private(s)` around `s = s + a(i)` earns the warning.
pub fn warn_of_unset_variables(module: &Module, diagnostics: &mut Diagnostics) {
    let launchers = module.functions.iter().filter(|(_, it)| matches!(it.kind, FunctionKind::Launcher { .. }));
    let mut pending: Vec<FunctionId> = launchers.map(|(id, _)| id).collect();
    let mut seen = BTreeSet::new();
    pending.reverse();
    while let Some(id) = pending.pop() {
        let function = &module.functions[id];
        walk_stmts(&function.body, &mut |stmt| match stmt.kind {
            StmtKind::Call { function: callee, .. } if seen.insert(callee) => pending.push(callee),
            _ => {}
        });
        Walk { function, diagnostics, arrays: Vars::new(), unset: Vars::new(), carried: Vars::new() }
            .block(&function.body);
    }
}

struct Walk<'a> {
    function: &'a Function,
    diagnostics: &'a mut Diagnostics,
    arrays: Vars,
    /// No path has set these, or for an array any element.
    unset: Vars,
    /// What an earlier iteration may have set. That excuses only the code that a first iteration may skip.
    carried: Vars,
}

impl Walk<'_> {
    fn block(&mut self, block: &[Stmt]) {
        block.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Declare { var, value: None } => self.declare(*var),
            StmtKind::Allocate { var, count, .. } => {
                self.read(count, stmt.span);
                self.arrays.insert(*var);
                self.declare(*var);
            }
            // A part of a complex number is assigned together with the other part's old value.
            StmtKind::Assign { place, .. } if matches!(place.ty, Type::Complex { .. }) && place.as_var().is_some() => {}
            StmtKind::Assign { place, value } => {
                self.read(value, stmt.span);
                self.read_subscripts(place, stmt.span);
            }
            StmtKind::If { condition, then, otherwise } => {
                self.read(condition, stmt.span);
                let before = self.unset.clone();
                self.unset = &before - &self.carried;
                self.block(then);
                self.unset = &before - &self.carried;
                self.block(otherwise);
                self.unset = before;
            }
            StmtKind::Loop(counted) => {
                [&counted.start, &counted.limit, &counted.step].into_iter().for_each(|it| self.read(it, stmt.span));
                counted.directive().into_iter().for_each(|directive| self.block(&directive.private));
                self.unset.remove(&counted.var);
                self.repeat(&counted.body);
            }
            StmtKind::While { condition, body } => {
                self.read(condition, stmt.span);
                self.repeat(body);
            }
            StmtKind::Declare { .. } | StmtKind::Call { .. } | StmtKind::Print { .. } => {
                stmt.for_each_expr(&mut |expr| self.read(expr, stmt.span));
            }
            StmtKind::Label(_) => self.unset.clear(),
            _ => stmt.blocks().for_each(|inner| self.block(inner)),
        }
        let stmt = std::slice::from_ref(stmt);
        self.unset = &self.unset - &self.set_by(stmt);
        if any_stmt(stmt, |it| matches!(it.kind, StmtKind::Continue | StmtKind::Goto(_))) {
            self.unset = &self.unset - &self.carried;
        }
    }

    fn declare(&mut self, var: VarId) {
        self.carried.remove(&var);
        self.unset.extend((!self.function.vars[var].name.is_empty()).then_some(var));
    }

    fn repeat(&mut self, body: &[Stmt]) {
        let (before, set) = (self.unset.clone(), self.set_by(body));
        self.unset = &before - &self.carried;
        let outer = std::mem::replace(&mut self.carried, set);
        self.block(body);
        (self.unset, self.carried) = (before, outer);
    }

    /// What the statements assign, or hand out the address of.
    fn set_by(&self, block: &[Stmt]) -> Vars {
        let mut set = Vars::new();
        walk_stmts(block, &mut |stmt| {
            set.extend(stmt.assigned_var());
            if let StmtKind::Assign { place, .. } | StmtKind::Atomic { place, .. } = &stmt.kind {
                set.extend(self.owner(place));
            }
            stmt.for_each_expr(&mut |expr| self.add_escapes(expr, &mut set));
        });
        set
    }

    fn add_escapes(&self, expr: &Expr, escapes: &mut Vars) {
        match &expr.kind {
            ExprKind::Var(var) if self.arrays.contains(var) => escapes.extend([*var]),
            ExprKind::AddressOf(place) => escapes.extend(self.owner(place)),
            ExprKind::Access(access) if access.base.as_var().is_some() => {
                return access.subscripts.iter().for_each(|it| self.add_escapes(&it.index, escapes));
            }
            _ => {}
        }
        expr.for_each_operand(&mut |operand| self.add_escapes(operand, escapes));
    }

    /// The local variable or array that holds a place.
    fn owner(&self, place: &Expr) -> Option<VarId> {
        match &place.kind {
            ExprKind::Field(whole, _) => self.owner(whole),
            ExprKind::Access(access) => access.base.as_var().filter(|var| self.arrays.contains(var)),
            _ => place.as_var().filter(|var| !self.arrays.contains(var)),
        }
    }

    fn read_subscripts(&mut self, place: &Expr, span: Span) {
        match &place.kind {
            ExprKind::Field(whole, _) => self.read_subscripts(whole, span),
            ExprKind::Access(_) => place.for_each_operand(&mut |operand| self.read(operand, span)),
            _ => {}
        }
    }

    fn read(&mut self, expr: &Expr, span: Span) {
        match &expr.kind {
            ExprKind::AddressOf(place) => self.read_subscripts(place, span),
            // The other operands may be skipped.
            ExprKind::Select(parts) => self.read(&parts[0], span),
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, parts) => self.read(&parts[0], span),
            _ if expr.is_place() => {
                if let Some(var) = self.owner(expr).filter(|var| self.unset.remove(var)) {
                    self.diagnostics.emit(UnsetVariable { var: &self.function.vars[var], span });
                }
                self.read_subscripts(expr, span);
            }
            _ => expr.for_each_operand(&mut |operand| self.read(operand, span)),
        }
    }
}
