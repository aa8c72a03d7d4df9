//! Statements, and the directives that stand among them in device code.

use gangway_directives::{AtomicForm, IdleDirective, Lowered, MalformedAtomic, Name, make_atomic};
use gangway_ir::{Block, FunctionKind, Stmt, StmtKind};

use super::Lowerer;
use crate::clang::{Cursor, Kind, UnaryOperator};
use crate::errors::{IllegalJump, MisplacedDirective, NestedCompute};
use crate::program::Site;

impl<'a> Lowerer<'_, '_, 'a> {
    /// Reports a mistake and goes on, so that one run finds all of them.
    pub(super) fn statement(&mut self, node: Cursor<'a>) {
        let inner = self.span_of(node);
        let outer = std::mem::replace(&mut self.span, inner);
        if let Err(report) = self.try_statement(node) {
            self.unit.report(report);
        }
        self.span = outer;
    }

    /// A statement that has a block of its own in the IR, so that its braces add nothing.
    pub(super) fn body(&mut self, node: Cursor<'a>) -> Block {
        let outer = std::mem::take(&mut self.block);
        let statements = if node.kind() == Kind::Block { node.children() } else { vec![node] };
        let errors = self.unit.error_count();
        for statement in statements {
            // One mistake says enough about code that is not the user's, or that no device may ever run.
            if self.unit.error_count() == errors || (statement.range().is_some() && !self.unit.is_offering) {
                self.statement(statement);
            }
        }
        std::mem::replace(&mut self.block, outer)
    }

    fn try_statement(&mut self, node: Cursor<'a>) -> Lowered<()> {
        if let Some(site) = self.unit.program.site(node) {
            return self.directive(&site);
        }
        match (node.kind(), &node.children()[..]) {
            (Kind::Block, _) => {
                let body = self.body(node);
                self.emit(StmtKind::Scope(body));
            }
            (Kind::Declarations, declarations) => {
                // Each is declared even if one before it is refused, or its uses would be errors too.
                let results: Vec<Lowered<()>> = declarations.iter().map(|&it| self.any_declaration(it)).collect();
                results.into_iter().collect::<Lowered<()>>()?;
            }
            (Kind::If, _) if self.unit.program.is_cxx => self.cxx_if(node)?,
            (Kind::If, &[condition, then, ref otherwise @ ..]) => {
                let condition = self.condition(condition);
                let then = self.body(then);
                let otherwise = otherwise.iter().flat_map(|&otherwise| self.body(otherwise)).collect();
                self.emit(StmtKind::If { condition: condition?, then, otherwise });
            }
            (Kind::For | Kind::RangeFor, _) => self.for_loop(node, None)?,
            (Kind::While, &[condition, body]) => self.while_loop(condition, body)?,
            (Kind::Do, &[body, condition]) => self.do_loop(body, condition)?,
            (Kind::Switch, &[selector, body]) => self.switch(selector, body)?,
            (Kind::Case | Kind::Default, &[ref values @ .., next]) => {
                self.case(values)?;
                self.statement(next);
            }
            (Kind::Label, &[.., next]) => {
                let label = self.named_label(node.name());
                self.emit(StmtKind::Label(label));
                self.statement(next);
            }
            (Kind::Goto, &[target]) => {
                let label = self.named_label(target.name());
                self.emit(StmtKind::Goto(label));
            }
            (Kind::Break, _) => self.emit(StmtKind::Break),
            (Kind::Continue, _) => self.emit(StmtKind::Continue),
            (Kind::Return, value) => self.return_statement(value.first().copied())?,
            (Kind::Empty, _) => {}
            (Kind::Attributed, &[.., inner]) => self.statement(inner),
            _ if node.is_expression() => self.effect(node)?,
            _ => self.refuse_node(node)?,
        }
        Ok(())
    }

    fn return_statement(&mut self, value: Option<Cursor<'a>>) -> Lowered<()> {
        let result = match &self.function.kind {
            FunctionKind::Routine(routine) => routine.result.clone(),
            _ => return Err(IllegalJump { span: self.span }.into()),
        };
        let value = match (value, result) {
            (Some(value), Some(_)) if let Some(source) = self.source.filter(|_| self.unit.program.is_cxx) => {
                return self.cxx_return(value, source.result_type());
            }
            (Some(value), Some(ty)) => Some(self.number(value)?.cast(ty)),
            (None, Some(_)) => return self.refuse("`return` with no value, in a function that has a result,"),
            (value, None) => value.map_or(Ok(()), |value| self.effect(value)).map(|()| None)?,
        };
        self.emit(StmtKind::Return(value));
        Ok(())
    }

    fn directive(&mut self, site: &Site<'a>) -> Lowered<()> {
        let (name, span) = (site.directive.name, site.directive.span);
        site.directive.check_for_device()?;
        match (name, site.body) {
            (Name::OpenMp(_), _) => return self.openmp_directive(site),
            (Name::Loop, Some(body)) => {
                self.unit.reached_loops.insert(site.line.range.start);
                return self.governed_loop(site, body);
            }
            (Name::Atomic, Some(body)) => return self.atomic(site, body),
            (Name::Compute(_) | Name::Combined(_), _) => {
                return Err(NestedCompute { span, outer: self.function.span }.into());
            }
            (Name::Cache, _) => {}
            _ if self.captures.is_some() => {
                return Err(MisplacedDirective { span, name, rule: "cannot stand inside a compute construct" }.into());
            }
            _ => self.unit.diagnostics.emit(IdleDirective { span, name, place: "when a device runs this function" }),
        }
        site.body.into_iter().for_each(|body| self.statement(body));
        Ok(())
    }

    fn atomic(&mut self, site: &Site<'a>, body: Cursor<'a>) -> Lowered<()> {
        let (form, span) = (site.directive.atomic, self.span_of(body));
        self.span = span;
        let statements = if body.kind() == Kind::Block { body.children() } else { vec![body] };
        let changes =
            |node: &Cursor| matches!(node.stripped().kind(), Kind::Assign(_) | Kind::Unary(UnaryOperator::Step { .. }));
        let (block, ()) = self.collect(|this| match (form, &statements[..]) {
            _ if !statements.iter().all(changes) => Err(MalformedAtomic { span, form }.into()),
            (AtomicForm::Capture, &[first, second]) => this.effect(first).and_then(|()| this.effect(second)),
            (AtomicForm::Capture, &[only]) => this.split_capture(only.stripped()),
            (_, &[only]) => this.effect(only),
            _ => Err(MalformedAtomic { span, form }.into()),
        })?;
        let block = make_atomic(form, block, &mut self.function, span)?;
        self.block
            .extend(site.directive.fenced(block, self.unit.program.pragmas.iter().map(|pragma| &pragma.directive)));
        Ok(())
    }

    /// Lowers `v = x++` as `v = x; x++;`, and `v = x += e` as `x += e; v = x;`.
    fn split_capture(&mut self, node: Cursor<'a>) -> Lowered<()> {
        let malformed = MalformedAtomic { span: self.span, form: AtomicForm::Capture };
        let (Kind::Assign(None), &[copy, update]) = (node.kind(), &node.operands()[..]) else {
            return Err(malformed.into());
        };
        let copy = self.object(copy)?;
        self.effect(update.stripped())?;
        let Some(Stmt { kind: StmtKind::Assign { place, .. }, .. }) = self.block.last() else {
            return Err(malformed.into());
        };
        let read = Stmt::assign(copy.expr, self.convert(super::Operand::plain(place.clone()), &copy.ty)?, self.span);
        let is_before = matches!(update.stripped().kind(), Kind::Unary(UnaryOperator::Step { is_postfix: true, .. }));
        self.block.insert(self.block.len() - usize::from(is_before), read);
        Ok(())
    }
}
