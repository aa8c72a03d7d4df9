//! `switch`, labels, and the loops whose `break` and `continue` become `goto`.

use std::collections::HashSet;

use gangway_directives::Lowered;
use gangway_ir::{BinaryOp, Block, Expr, Label, Stmt, StmtKind};

use super::Lowerer;
use crate::clang::Cursor;
use crate::errors::IllegalJump;

pub struct Case {
    /// One value, the two ends of a range, or none for `default`.
    values: Vec<Expr>,
    label: Label,
}

impl<'a> Lowerer<'_, '_, 'a> {
    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    pub(super) fn named_label(&mut self, name: String) -> Label {
        let fresh = self.new_label();
        *self.labels.entry(name).or_insert(fresh)
    }

    pub(super) fn switch(&mut self, selector: Cursor<'a>, body: Cursor<'a>) -> Lowered<()> {
        let selector = self.number(selector)?;
        let selector = self.snapshot(selector);
        let outer = std::mem::take(&mut self.cases);
        let mut body = self.body(body);
        let mut fallback = StmtKind::Break;
        let mut tests = Block::new();
        for Case { values, label } in std::mem::replace(&mut self.cases, outer) {
            let compare =
                |op, value: &Expr| Expr::binary(op, selector.clone(), value.clone().cast(selector.ty.clone()));
            let matches = match &values[..] {
                [value] => compare(BinaryOp::Eq, value),
                [low, high] => Expr::binary(BinaryOp::And, compare(BinaryOp::Ge, low), compare(BinaryOp::Le, high)),
                _ => {
                    fallback = StmtKind::Goto(label);
                    continue;
                }
            };
            tests.push(Stmt::when(matches, vec![Stmt::new(StmtKind::Goto(label), self.span)], self.span));
        }
        tests.push(Stmt::new(fallback, self.span));
        body.splice(0..0, tests);
        let body = self.leave_by_goto(body, &[StmtKind::Break]);
        self.block.extend(body);
        Ok(())
    }

    pub(super) fn case(&mut self, values: &[Cursor<'a>]) -> Lowered<()> {
        let values = values.iter().map(|&value| self.number(value)).collect::<Lowered<_>>()?;
        let label = self.new_label();
        self.cases.push(Case { values, label });
        self.emit(StmtKind::Label(label));
        Ok(())
    }

    pub(super) fn while_loop(&mut self, condition: Cursor<'a>, body: Cursor<'a>) -> Lowered<()> {
        let test = self.collect(|this| this.condition(condition));
        let body = self.body(body);
        self.repeat(test?, body, Block::new());
        Ok(())
    }

    pub(super) fn do_loop(&mut self, body: Cursor<'a>, condition: Cursor<'a>) -> Lowered<()> {
        let body = self.body(body);
        let (mut test, condition) = self.collect(|this| this.condition(condition))?;
        // A macro's `do { ... } while (0)` is no loop.
        if test.is_empty() && condition == Expr::bool(false) {
            let once = self.leave_by_goto(body, &[StmtKind::Break, StmtKind::Continue]);
            self.emit(StmtKind::Scope(once));
        } else {
            test.push(self.break_unless(condition));
            self.repeat((Block::new(), Expr::bool(true)), body, test);
        }
        Ok(())
    }

    /// `for (; test; step) body`, where the test is a condition with the statements that it needs first.
    pub(super) fn repeat(&mut self, (mut effects, mut condition): (Block, Expr), mut body: Block, step: Block) {
        if !step.is_empty() {
            body = self.leave_by_goto(body, &[StmtKind::Continue]);
        }
        if !effects.is_empty() {
            effects.push(self.break_unless(std::mem::replace(&mut condition, Expr::bool(true))));
        }
        self.emit(StmtKind::While { condition, body: [effects, body, step].concat() });
    }

    fn break_unless(&self, condition: Expr) -> Stmt {
        Stmt::when(!condition, vec![Stmt::new(StmtKind::Break, self.span)], self.span)
    }

    /// Makes the block's own jumps of these kinds go to its end.
    fn leave_by_goto(&mut self, mut block: Block, kinds: &[StmtKind]) -> Block {
        let end = self.new_label();
        if !redirect(&mut block, kinds, end) {
            return block;
        }
        vec![Stmt::new(StmtKind::Scope(block), self.span), Stmt::new(StmtKind::Label(end), self.span)]
    }

    /// Checks a routine's or a compute construct's whole body.
    pub(super) fn check_jumps(&mut self, body: &Block) {
        self.check_jumps_in(body, &labels_in(body), false);
    }

    fn check_jumps_in(&mut self, block: &Block, labels: &HashSet<Label>, in_loop: bool) {
        for stmt in block {
            let is_legal = match &stmt.kind {
                StmtKind::Goto(label) => labels.contains(label),
                StmtKind::Break | StmtKind::Continue => in_loop,
                _ => true,
            };
            if !is_legal {
                self.unit.diagnostics.emit(IllegalJump { span: stmt.span });
            }
            for inner in stmt.blocks() {
                match is_loop(stmt) {
                    true => self.check_jumps_in(inner, &(labels | &labels_in(inner)), true),
                    false => self.check_jumps_in(inner, labels, in_loop),
                }
            }
        }
    }
}

fn is_loop(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. })
}

/// Returns whether there was any jump to redirect.
fn redirect(block: &mut Block, kinds: &[StmtKind], label: Label) -> bool {
    let mut found = false;
    for stmt in block.iter_mut().filter(|stmt| !is_loop(stmt)) {
        if kinds.contains(&stmt.kind) {
            (stmt.kind, found) = (StmtKind::Goto(label), true);
        }
        stmt.blocks_mut().for_each(|inner| found |= redirect(inner, kinds, label));
    }
    found
}

/// Those outside its loops.
fn labels_in(block: &Block) -> HashSet<Label> {
    let of_stmt = |stmt: &Stmt| match stmt.kind {
        StmtKind::Label(label) => vec![label],
        _ => stmt.blocks().flat_map(labels_in).collect(),
    };
    block.iter().filter(|stmt| !is_loop(stmt)).flat_map(of_stmt).collect()
}
