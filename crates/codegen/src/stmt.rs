//! Statements.

use gangway_ir::*;

use crate::checks::{Checks, is_precaution};
use crate::expr::Binding;
use crate::names::quoted;
use crate::printer::{Place, Printer};

impl Printer<'_> {
    pub fn block(&mut self, block: &[Stmt]) {
        for (index, stmt) in block.iter().enumerate() {
            let checks = self.checks;
            if checks == Checks::Accesses && is_precaution(stmt, &block[index + 1..]) {
                self.checks = Checks::Subscripts;
            }
            self.stmt(stmt);
            self.checks = checks;
        }
    }

    /// `head { block }`
    pub fn braced(&mut self, head: &str, block: &[Stmt]) {
        self.line(format!("{head} {{").trim_start());
        self.block(block);
        self.line("}");
    }

    fn stmt(&mut self, stmt: &Stmt) {
        if self.marks_lines && stmt.span.line > 0 {
            self.line(format!("#line {} {}", stmt.span.line, self.file_literal(stmt.span)));
        }
        let line = match &stmt.kind {
            StmtKind::Declare { var, value: None } => self.declaration(*var),
            // C++ lets no jump pass an initializer.
            StmtKind::Declare { var, value: Some(value) } if self.has_labels => {
                format!("{}; {} = {}", self.declaration(*var), self.var(*var), self.expr(value))
            }
            StmtKind::Declare { var, value: Some(value) } => {
                format!("{} = {}", self.declaration(*var), self.expr(value))
            }
            StmtKind::Allocate { var, count, space } => {
                self.allocation(*var, count, *space) + &self.announcement(*var, *space)
            }
            StmtKind::Assign { place, value } => self.assignment(place, value),
            StmtKind::If { condition, then, otherwise } => return self.branch(condition, then, otherwise),
            StmtKind::Loop(counted) => return self.counted_loop(counted),
            StmtKind::While { condition, body } => {
                let head = format!("while ({})", self.expr(condition));
                return self.braced(&head, body);
            }
            StmtKind::Scope(body) => return self.braced("", body),
            StmtKind::Break => "break".into(),
            StmtKind::Continue => "continue".into(),
            StmtKind::Label(label) => format!("label{}:", label.0),
            StmtKind::Goto(label) => format!("goto label{}", label.0),
            StmtKind::Call { function, arguments, result } => {
                let name = Provided::of(&self.module.functions[*function]).map(|provided| provided.to_string());
                self.routines.extend(name.is_none().then_some(*function));
                let call = self.call(&name.unwrap_or_else(|| self.function_name(*function)), arguments).0;
                result.map_or_else(String::new, |result| self.var(result) + " = ") + &call
            }
            StmtKind::Return(None) => "return".into(),
            StmtKind::Return(Some(value)) => format!("return {}", self.expr(value)),
            StmtKind::Atomic { place, old, value } => return self.atomic(place, *old, value.as_ref()),
            StmtKind::Print { format, arguments } => {
                let separator = if arguments.is_empty() { "" } else { ", " };
                format!("printf({}{separator}{})", quoted(format), self.list(arguments))
            }
            StmtKind::Stop { reason } => {
                format!("gw_stop({}, {}, {})", self.file_literal(stmt.span), stmt.span.line, quoted(reason))
            }
            StmtKind::Fetch { var, address } => {
                format!("gw_region_fetch(&region, &{0}, {1}, sizeof {0})", self.var(*var), self.expr(address))
            }
            StmtKind::Prefetch { place, ahead, level } => {
                let locality = 4 - level;
                format!("__builtin_prefetch((char *){} + {ahead}, 0, {locality})", self.expr(&place.clone().address()))
            }
            StmtKind::Note { text } => format!("gw_note({}, {})", self.site(stmt.span), quoted(text)),
            StmtKind::Collective(collective) => self.collective(collective),
            StmtKind::Data(data) => return self.data(data, stmt.span),
            StmtKind::Wait(wait) => self.wait(wait, stmt.span),
            StmtKind::Control(control) => self.control(control, stmt.span),
            StmtKind::Region(region) => return self.region(region, stmt.span),
            StmtKind::Launch(launch) => return self.launch(launch, stmt.span),
            StmtKind::Compute(_) | StmtKind::Threaded(_) => unreachable!("scheduled IR has no such constructs"),
        };
        self.line(line + ";");
    }

    fn allocation(&mut self, var: VarId, count: &Expr, space: Space) -> String {
        let Var { name: users_name, ty, .. } = &self.current().vars[var];
        let element = ty.pointee().expect("an array is a pointer");
        if space == Space::Scratch {
            let bytes = count.clone() * Expr::i64(element.bytes(&self.module.records) as i64);
            let (declaration, bytes) = (self.declaration(var), self.expr(&bytes));
            return format!(
                "{declaration} = gw_region_scratch_for(&region, {}, {bytes}, {})",
                var.index(),
                quoted(users_name)
            );
        }
        let name = format!("{}[{}]", self.var(var), count.as_int().unwrap_or(1).max(1));
        let qualifier = if space == Space::Shared && self.place == Place::Gpu { "__shared__ " } else { "" };
        format!("{qualifier}{}", self.typed(element, &name))
    }

    fn branch(&mut self, condition: &Expr, then: &[Stmt], otherwise: &[Stmt]) {
        let condition = self.expr(condition);
        self.line(format!("if ({condition}) {{"));
        self.block(then);
        if !otherwise.is_empty() {
            self.line("} else {");
            self.block(otherwise);
        }
        self.line("}");
    }

    fn counted_loop(&mut self, counted: &Loop) {
        let mut scopes = 0;
        let [limit, step] = [("limit", &counted.limit), ("step", &counted.step)].map(|(name, value)| {
            if is_fixed_during(value, counted) {
                return value.clone();
            }
            let (var, name) = self.extra_var(name);
            let line = format!("{} = {};", self.typed(&value.ty, &name), self.expr(value));
            if std::mem::replace(&mut scopes, 1) == 0 {
                self.line("{");
            }
            self.line(line);
            Expr::var(var, value.ty.clone())
        });
        let index = self.current().read(counted.var);
        let (upward, downward) =
            if counted.is_inclusive { (BinaryOp::Le, BinaryOp::Ge) } else { (BinaryOp::Lt, BinaryOp::Gt) };
        let [upward, downward] = [upward, downward].map(|op| Expr::binary(op, index.clone(), limit.clone()));
        let rises = if is_positive(&counted.step) { Expr::bool(true) } else { step.clone().compare(BinaryOp::Gt, 0) };
        let test = Expr::select(rises, upward, downward);
        if counted.mode == LoopMode::Unrolled {
            self.line(if self.place == Place::Gpu { "#pragma unroll 8" } else { "#pragma GCC unroll 8" });
        }
        if counted.mode == LoopMode::Rolled && self.place == Place::Gpu {
            self.line("#pragma unroll 1");
        }
        if counted.mode == LoopMode::Simd {
            self.line("#pragma omp simd");
        }
        let (name, start, test) = (self.var(counted.var), self.expr(&counted.start), self.expr(&test));
        let head = format!("for ({name} = {start}; {test}; {name} += {})", self.expr(&step.cast(index.ty)));
        self.braced(&head, &counted.body);
        (0..scopes).for_each(|_| self.line("}"));
    }

    fn collective(&mut self, collective: &Collective) -> String {
        match collective {
            Collective::Barrier(Team::Gang) => "__syncthreads()".into(),
            Collective::Barrier(Team::Worker) => "__syncwarp()".into(),
            Collective::Barrier(Team::Quarter) => "__syncwarp(gw_own_quarter())".into(),
            Collective::Combine { team, op, var } => {
                let ty = &self.current().vars[*var].ty;
                let [(left, left_name), (right, right_name)] = ["left", "right"].map(|name| self.extra_var(name));
                let combined = self.expr(&op.apply(Expr::var(left, ty.clone()), Expr::var(right, ty.clone())));
                let (name, ty) = (self.var(*var), self.ty(ty));
                let lambda = format!("[]({ty} {left_name}, {ty} {right_name}) -> {ty} {{ return {combined}; }}");
                format!("{name} = gw_combine_{team}({name}, {lambda})")
            }
            Collective::Broadcast { team, var, is_source } => {
                let name = self.var(*var);
                format!("{name} = gw_broadcast_{team}({name}, {})", self.expr(is_source))
            }
            Collective::Finish { counter, is_last } => {
                let gangs = if self.place == Place::Gpu { "" } else { ", gangs" };
                format!("{} = gw_finish({}{gangs})", self.var(*is_last), self.operand(counter, Binding::Mixed))
            }
        }
    }
}

/// Whether C may evaluate `value` again in each iteration. No variable of scheduled device code has its address taken.
fn is_fixed_during(value: &Expr, counted: &Loop) -> bool {
    !value.any(|node| match node.kind {
        ExprKind::Var(var) => var == counted.var || any_stmt(&counted.body, |stmt| stmt.assigned_var() == Some(var)),
        ExprKind::Access(_) | ExprKind::Global(_) | ExprKind::Math(..) => true,
        _ => false,
    })
}

/// True of the steps by which threads share a loop.
fn is_positive(step: &Expr) -> bool {
    match &step.kind {
        ExprKind::Int(value) => *value > 0,
        ExprKind::Builtin(builtin) => matches!(builtin, Builtin::GangsX | Builtin::Workers | Builtin::Lanes),
        ExprKind::Binary(BinaryOp::Mul, factors) => factors.iter().all(is_positive),
        ExprKind::Binary(BinaryOp::Max, values) => values.iter().any(is_positive),
        _ => false,
    }
}
