//! The statements that device code understands.

use gangway_diagnostics::Span;
use gangway_directives::{IdleDirective, Name as DirectiveName, make_atomic};
use gangway_ir::{BinaryOp, Block, Expr, StmtKind};

use super::value::{Value, zero};
use super::{Body, Frame, Role};
use crate::refusals::{ExpressionTooLarge, NestedCompute, Result, invalid, unsupported};
use crate::syntax::{self, Association, Branch, CaseValue, Construct, Label, SelectCase, Statement, StatementKind};

impl<'a> Body<'_, 'a> {
    /// A statement that is refused is noted and skipped.
    pub(super) fn statements(&mut self, block: &'a [Statement]) {
        for statement in block {
            self.span = statement.span;
            statement.label.into_iter().for_each(|label| self.place_label(label));
            let lowered = self.block_of(|body| body.plain_statement(statement));
            self.span = statement.span;
            let lowered = self.recover(lowered).unwrap_or_default();
            self.emit_scoped(lowered);
        }
    }

    /// Temporaries end with their statement, so that no jump passes a declaration.
    fn emit_scoped(&mut self, block: Block) {
        if block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Declare { .. } | StmtKind::Allocate { .. })) {
            self.emit(StmtKind::Scope(block));
        } else {
            self.block.extend(block);
        }
    }

    pub(super) fn lowered(&mut self, block: &'a [Statement]) -> Block {
        let (outer, span) = (std::mem::take(&mut self.block), self.span);
        self.statements(block);
        self.span = span;
        std::mem::replace(&mut self.block, outer)
    }

    /// Without its label.
    pub(super) fn plain_statement(&mut self, statement: &'a Statement) -> Result<()> {
        use StatementKind::*;
        let span = statement.span;
        match &statement.kind {
            Assign(assignment) => self.assignment(assignment, None),
            PointerAssign(assignment) => self.point(&assignment.target, Some(&assignment.value)),
            Nullify(pointers) => pointers.iter().filter_map(|it| it.as_expr()).try_for_each(|it| self.point(it, None)),
            Call(callee, arguments) => self.call_statement(callee, arguments),
            If(choice) => self.named(statement, |body| body.branches(&choice.branches, choice.otherwise.as_deref())),
            Do(repeat) => self.repetition(statement, repeat, None),
            SelectCase(select) => self.named(statement, |body| body.select_case(select)),
            Associate(associations, block) => self.named(statement, |body| body.associate(associations, block)),
            Block(declarations, block) => self.named(statement, |body| {
                let scope = body.program.block_scope(declarations, body.scope);
                body.in_scope(scope, Frame { owner: Some(scope), ..Frame::default() }, block)
            }),
            Where(choice) => self.masked(choice, None),
            Forall(header, block) => self.forall(header, block),
            Continue => Ok(()),
            Cycle(name) => self.exit_or_cycle(name.as_ref(), false),
            Exit(name) => self.exit_or_cycle(name.as_ref(), true),
            Goto(label) => self.goto_when(Expr::bool(true), *label),
            ComputedGoto(labels, choice) => self.computed_goto(labels, choice),
            ArithmeticIf(value, labels) => self.arithmetic_if(value, labels),
            Return(None) if self.role == Role::Routine => self.return_statement(),
            Return(None) => Err(invalid("this returns from inside a compute construct", span)),
            Stop { is_error, code } => self.stop(*is_error, code.as_ref()),
            Io(io) => self.output(io),
            Construct(construct) => self.inner_construct(construct),
            // It is a hint, and the scheduler decides what to keep close.
            Directive(directive) if directive.parsed.name == DirectiveName::Cache => Ok(()),
            Directive(directive) if directive.parsed.openmp.is_some() => self.openmp_directive(directive, None),
            Directive(directive) => self.host_directive(directive.parsed.name, directive.span),
            Unparsed(it) if it.is_past_the_limits() => {
                Err(ExpressionTooLarge { span: it.span, problem: &it.problem }.into())
            }
            Unparsed(unparsed) => Err(unsupported(format!("this statement ({})", unparsed.problem), unparsed.span)),
            Return(Some(_)) => Err(unsupported("an alternate return", span)),
            SelectType(_) => Err(unsupported("`select type` or `select rank`", span)),
            Critical(_) => Err(unsupported("`critical`", span)),
            AssignLabel(..) | AssignedGoto(..) => Err(unsupported("an assigned `goto`", span)),
            Allocate(..) => Err(unsupported("`allocate`", span)),
            Deallocate(_) => Err(unsupported("`deallocate`", span)),
            Other(keyword, _) => Err(unsupported(format!("`{keyword}`"), span)),
        }
    }

    /// A construct that is no loop, but that `exit` may name.
    fn named(&mut self, statement: &Statement, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (block, landings) = self.within(statement, 0, |body| body.block_of(lower));
        self.emit_scoped(block?);
        self.block.extend(landings.exit);
        Ok(())
    }

    fn in_scope(&mut self, scope: crate::names::ScopeId, frame: Frame, block: &'a [Statement]) -> Result<()> {
        self.framed(scope, frame, |body| {
            body.statements(block);
            Ok(())
        })
    }

    fn branches(&mut self, branches: &'a [Branch], otherwise: Option<&'a [Statement]>) -> Result<()> {
        let Some((first, rest)) = branches.split_first() else {
            self.statements(otherwise.unwrap_or_default());
            return Ok(());
        };
        let condition = self.condition(&first.condition);
        let condition = super::evaluate::evaluated(self.recover(condition).unwrap_or(Expr::bool(true)));
        // Code that a constant switches off may hold what a device cannot do, such as debugging output.
        if condition == Expr::bool(false) {
            return self.branches(rest, otherwise);
        }
        let then = self.lowered(&first.body);
        let otherwise = self.block_of(|body| body.branches(rest, otherwise))?;
        self.emit(StmtKind::If { condition, then, otherwise });
        Ok(())
    }

    fn select_case(&mut self, select: &'a SelectCase) -> Result<()> {
        let selector = match self.value(&select.selector)? {
            Value::Scalar(scalar) if scalar.expr.as_var().is_none() => Value::of(scalar.ty, self.keep(scalar.expr)),
            other => other,
        };
        let (mut cases, mut chain) = (Vec::new(), Block::new());
        for case in &select.cases {
            let mut matches = Expr::bool(false);
            for value in &case.values {
                matches = Expr::binary(BinaryOp::Or, matches, self.case_matches(&selector, value)?);
            }
            let body = self.lowered(&case.body);
            if case.values.is_empty() { chain = body } else { cases.push((matches, body, case.span)) }
        }
        for (condition, then, span) in cases.into_iter().rev() {
            chain = vec![gangway_ir::Stmt::new(StmtKind::If { condition, then, otherwise: chain }, span)];
        }
        self.block.extend(chain);
        Ok(())
    }

    fn case_matches(&mut self, selector: &Value, case: &CaseValue) -> Result<Expr> {
        let mut compare = |op, bound: Option<&syntax::Expr>| {
            let Some(bound) = bound else { return Ok(Expr::bool(true)) };
            let value = self.value(bound)?;
            self.operate(&op, selector, &value)?.condition(bound.span)
        };
        match case {
            CaseValue::Single(value) => compare(syntax::BinaryOp::Equal, Some(value)),
            CaseValue::Range(range) => {
                let is_above = compare(syntax::BinaryOp::GreaterOrEqual, range.lower.as_ref())?;
                Ok(Expr::binary(BinaryOp::And, is_above, compare(syntax::BinaryOp::LessOrEqual, range.upper.as_ref())?))
            }
        }
    }

    fn associate(&mut self, associations: &'a [Association], block: &'a [Statement]) -> Result<()> {
        let names = associations.iter().map(|it| (it.name.text.as_str(), &it.selector));
        let (scope, mut frame) = (self.program.associate_scope(names, None, self.scope), Frame::default());
        for Association { name, selector } in associations {
            let value = match self.is_designator(selector)? {
                true => self.designated(selector, Self::kept_subscript)?,
                false => self.value(selector).and_then(|value| self.materialize(&value))?,
            };
            frame.values.insert(self.program.name_value(scope, name, value.ty(), value.rank()), value);
        }
        self.in_scope(scope, frame, block)
    }

    /// The value that a subscript has now. A loop's variable cannot change, and tells more as it is.
    fn kept_subscript(&mut self, subscript: &syntax::Expr) -> Result<Value> {
        match self.value(subscript)? {
            Value::Scalar(it) if it.expr.any(|node| node.is_place() && !self.flow.is_counter(node)) => {
                Ok(Value::of(it.ty, self.keep(it.expr)))
            }
            value => Ok(value),
        }
    }

    fn goto_when(&mut self, condition: Expr, label: Label) -> Result<()> {
        self.guarded(condition, |body| {
            body.goto(label);
            Ok(())
        })
    }

    fn computed_goto(&mut self, labels: &[Label], choice: &syntax::Expr) -> Result<()> {
        let choice = self.integer(choice)?;
        let is_chosen = |position| Expr::binary(BinaryOp::Eq, choice.clone(), Expr::i64(position));
        labels.iter().zip(1..).try_for_each(|(label, position)| self.goto_when(is_chosen(position), *label))
    }

    fn arithmetic_if(&mut self, value: &syntax::Expr, [negative, none, positive]: &[Label; 3]) -> Result<()> {
        let value = self.value(value)?.scalar(value.span)?.expr;
        let is = |op| Expr::binary(op, value.clone(), zero(value.ty.clone()));
        self.goto_when(is(BinaryOp::Lt), *negative)?;
        self.goto_when(is(BinaryOp::Eq), *none)?;
        self.goto_when(Expr::bool(true), *positive)
    }

    fn stop(&mut self, is_error: bool, code: Option<&syntax::Expr>) -> Result<()> {
        let keyword = if is_error { "error stop" } else { "stop" };
        let reason = code.map_or(keyword.to_owned(), |code| format!("{keyword} {code}"));
        self.emit(StmtKind::Stop { reason });
        Ok(())
    }

    fn inner_construct(&mut self, construct: &'a Construct) -> Result<()> {
        let (directive, span) = (&construct.directive.parsed, construct.directive.span);
        directive.check_for_device()?;
        match directive.name {
            DirectiveName::OpenMp(_) => self.openmp_directive(&construct.directive, Some(construct)),
            DirectiveName::Loop => self.directed_loop(construct),
            DirectiveName::Atomic => {
                let block = self.block_of(|body| construct.body.iter().try_for_each(|it| body.plain_statement(it)))?;
                let atomic = make_atomic(directive.atomic, block, &mut self.function, span)?;
                let declarations = self.program.scopes.ids().flat_map(|scope| self.program.scopes[scope].directives());
                self.block.extend(directive.fenced(atomic, declarations.map(|it| &it.parsed)));
                Ok(())
            }
            name => {
                self.statements(&construct.body);
                match name.compute_kind() {
                    Some(_) => Err(NestedCompute { span }.into()),
                    None => self.host_directive(name, span),
                }
            }
        }
    }

    /// A routine that the host calls too may hold directives for the host.
    fn host_directive(&mut self, name: DirectiveName, span: Span) -> Result<()> {
        if self.role != Role::Routine {
            return Err(unsupported(format!("the `{name}` directive"), span));
        }
        self.errors.push(*Box::from(IdleDirective { span, name, place: "when a device runs this procedure" }));
        Ok(())
    }
}
