//! Expressions. Those of the IR are pure, so side effects are emitted as statements, ahead of the result's use.

use gangway_directives::Lowered;
use gangway_ir::{Expr, ExprKind, Global, GlobalStorage, MathFn, StmtKind, Type};

use super::Lowerer;
use super::operand::{Operand, truth};
use super::types::{CType, narrowed};
use crate::clang::{Constant, Cursor, Kind, Shape, UnaryOperator};
use crate::errors::ExpressionTooLarge;
use crate::lines::unescape;

/// Keeps every walk of an expression quick, and within the stack. Conversions count too.
const MOST_NESTING: u32 = 2010;

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn value(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        if let Some(constant) = self.constant(node) {
            return Ok(Operand::plain(constant));
        }
        if self.nesting == MOST_NESTING {
            return Err(ExpressionTooLarge { span: self.span }.into());
        }
        self.nesting += 1;
        let object = self.object(node);
        self.nesting -= 1;
        self.load(object?)
    }

    pub(super) fn number(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        Ok(self.value(node)?.into_expr(self.span))
    }

    pub(super) fn condition(&mut self, node: Cursor<'a>) -> Lowered<Expr> {
        self.number(node).map(truth)
    }

    /// The literal that an integer or real expression folds to.
    pub(super) fn constant(&mut self, node: Cursor<'a>) -> Option<Expr> {
        if !matches!(node.ty().shape(), Shape::Bool | Shape::Integer { .. } | Shape::Float | Shape::LongDouble) {
            return None;
        }
        let constant = node.evaluate().filter(|_| !has_effects(node))?;
        let ty = narrowed(node.ty()).unwrap_or_else(|| self.unit.object_type(node.ty()).leaf());
        Some(match constant {
            Constant::Int(value) => Expr::i64(value).cast(ty),
            Constant::Float(value) => Expr::float(value, ty),
        })
    }

    /// Evaluates an expression whose result is not used.
    pub(super) fn effect(&mut self, node: Cursor<'a>) -> Lowered<()> {
        match node.kind() {
            Kind::Assign(op) => self.assignment(node, op, false).map(drop),
            Kind::Unary(UnaryOperator::Step { op, .. }) => self.step(node, op, None).map(drop),
            Kind::Call => self.call(node).map(drop),
            Kind::Delete => self.delete_expression(node),
            Kind::StatementExpression => {
                node.children().into_iter().for_each(|block| self.statement(block));
                Ok(())
            }
            Kind::Conditional => {
                let [condition, then, otherwise] = self.operands(node)?;
                let condition = self.condition(condition)?;
                let (then, ()) = self.collect(|this| this.effect(then))?;
                let (otherwise, ()) = self.collect(|this| this.effect(otherwise))?;
                self.emit(StmtKind::If { condition, then, otherwise });
                Ok(())
            }
            Kind::Cast => node.operands().pop().map_or(Ok(()), |operand| self.effect(operand)),
            Kind::Comma | Kind::Parentheses | Kind::Unary(UnaryOperator::Identity) => {
                node.operands().into_iter().try_for_each(|operand| self.effect(operand))
            }
            _ => match node.converted() {
                Some(inner) => self.effect(inner),
                None if node.kind() == Kind::Implicit && node.text() == b"void()" => Ok(()),
                None => self.value(node).map(drop),
            },
        }
    }

    /// The place that an expression names, or its value if it names none.
    pub(super) fn object(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        match node.kind() {
            _ if let Some(element) = self.context.element.clone().filter(|_| self.is_range_element(node)) => {
                Ok(element)
            }
            Kind::Name => self.variable(node),
            Kind::This => self.this().map(|object| object.address(self.span)),
            Kind::NullPointer => Ok(Operand::plain(Expr::i64(0))),
            Kind::Lambda => self.lambda(node),
            Kind::New => self.new_expression(node),
            Kind::Member if self.unit.program.is_cxx => self.cxx_member(node),
            Kind::List => {
                self.check_destructor(node.ty())?;
                let ty = self.value_type(node.ty());
                self.local("", ty, Some(node))
            }
            Kind::Parentheses => self.object(self.operands::<1>(node)?[0]),
            Kind::Subscript => {
                let [left, right] = self.operands(node)?;
                let (left, right) = (self.value(left)?, self.value(right)?);
                let (array, index) = if left.ty.element().is_some() { (left, right) } else { (right, left) };
                self.element(array, index.expr)
            }
            Kind::Member => {
                let record = self.object(self.operands::<1>(node)?[0])?;
                let record = if record.ty.element().is_some() { self.target(record)? } else { record };
                self.member(record, &node.name())
            }
            Kind::Implicit | Kind::Cast => self.cast(node),
            Kind::Unary(op) => self.unary(node, op),
            Kind::Binary(op) => self.binary(node, op),
            Kind::Assign(op) => self.assignment(node, op, true),
            Kind::Conditional => self.conditional(node),
            Kind::Comma => {
                let [first, second] = self.operands(node)?;
                self.effect(first)?;
                if self.unit.program.is_cxx { self.object(second) } else { self.value(second) }
            }
            Kind::Call => self.call(node)?.map_or_else(|| self.refuse("using the result of this call"), Ok),
            Kind::SizeOf => self.variable_size(node),
            Kind::Imaginary => {
                let imaginary = self.number(self.operands::<1>(node)?[0])?;
                let Type::Float { bytes } = imaginary.ty else { return self.refuse("a complex integer") };
                let parts = vec![Expr::float(0.0, imaginary.ty.clone()), imaginary];
                Ok(Operand::plain(Expr::math(MathFn::Complex, parts, Type::Complex { part_bytes: bytes })))
            }
            Kind::String => self.string(node),
            Kind::CompoundLiteral => {
                let Some(list) = node.operands().pop() else { return self.refuse_node(node) };
                let ty = self.value_type(node.ty());
                self.local("", ty, Some(list))
            }
            Kind::StatementExpression => {
                let mut statements: Vec<Cursor> = node.children().into_iter().flat_map(Cursor::children).collect();
                let Some(last) = statements.pop() else { return self.refuse_node(node) };
                statements.into_iter().for_each(|statement| self.statement(statement));
                self.value(last)
            }
            _ => self.refuse_node(node),
        }
    }

    fn cast(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let is_written = node.kind() == Kind::Cast;
        let Some(inner) = (if is_written { node.operands().pop() } else { node.converted() }) else {
            return self.unexposed(node);
        };
        if self.unit.program.is_cxx
            && let Some(object) = self.cxx_cast(node, inner)?
        {
            return Ok(object);
        }
        let value = self.value(inner)?;
        let ty = self.value_type(node.ty()).decayed();
        // The operand knows more than clang's type: its variable extents, and which array it is part of.
        if !is_written && value.ty.clone().decayed().leaf() == ty.leaf() && depth(&value.ty) == depth(&ty) {
            return Ok(value);
        }
        Ok(Operand::new(self.convert(value, &ty)?, ty))
    }

    fn unexposed(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        // C++20's `a != b`, which it reads as `!(a == b)`.
        if let (Shape::Bool, &[rewritten]) = (node.ty().shape(), &node.children()[..])
            && matches!(rewritten.kind(), Kind::Unary(UnaryOperator::Not) | Kind::Call)
        {
            return self.object(rewritten);
        }
        // C++'s `T()`.
        if matches!(node.ty().shape(), Shape::Pointer(_)) && node.operands().is_empty() && node.extent()[1] > 0 {
            let ty = self.value_type(node.ty());
            return Ok(Operand::new(Expr::int(0, ty.leaf()), ty));
        }
        // What clang puts in place of an expression that uses a broken declaration.
        if matches!(node.ty().shape(), Shape::Other) {
            return Err(self.unit.program.blame(self.span).into());
        }
        self.refuse_node(node)
    }

    fn conditional(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let [condition, then, otherwise] = self.operands(node)?;
        let condition = self.condition(condition)?;
        let mut branch = |node| self.collect(|this| this.value(node));
        let ((mut then, first), (mut otherwise, second)) = (branch(then)?, branch(otherwise)?);
        let is_class = matches!(node.ty().shape(), Shape::Record { .. });
        let ty = if is_class { self.value_type(node.ty()) } else { first.ty.clone().decayed() };
        let (first, second) = (self.convert(first, &ty)?, self.convert(second, &ty)?);
        if then.is_empty() && otherwise.is_empty() {
            return Ok(Operand::new(Expr::select(condition, first, second), ty));
        }
        let result = self.declare_temporary(first.ty.clone(), None);
        then.push(gangway_ir::Stmt::assign(result.clone(), first, self.span));
        otherwise.push(gangway_ir::Stmt::assign(result.clone(), second, self.span));
        self.emit(StmtKind::If { condition, then, otherwise });
        Ok(Operand::new(result, ty))
    }

    /// `sizeof` of a variable-length array. Any other is a constant.
    fn variable_size(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let [array] = self.operands(node)?;
        if !matches!(array.ty().shape(), Shape::Array(..) | Shape::VariableArray(_)) {
            return self.refuse_node(node);
        }
        let ty = self.object(array)?.ty;
        let Some(count) = ty.count() else { return self.refuse_node(node) };
        let bytes = Expr::i64(ty.leaf().bytes(&self.unit.module.records) as i64);
        Ok(Operand::plain((count * bytes).cast(Type::U64)))
    }

    fn string(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let Some(bytes) = string_bytes(node) else { return self.refuse("a wide string") };
        let Shape::Array(element, _) = node.ty().shape() else { return self.refuse_node(node) };
        let element = self.unit.object_type(element);
        let literals: Vec<Expr> =
            bytes.into_iter().chain([0]).map(|byte| Expr::i64(byte.into()).cast(element.leaf())).collect();
        let ty = CType::Array(Box::new(element), Some(Expr::i64(literals.len() as i64)));
        Ok(self.add_global("string".into(), ty, GlobalStorage::Constant(literals)))
    }

    pub(super) fn add_global(&mut self, name: String, ty: CType, storage: GlobalStorage) -> Operand {
        let count = ty.is_array().then(|| ty.count().and_then(|count| count.as_int()).unwrap_or(0) as u64);
        let global = self.unit.module.globals.add(Global { name, ty: ty.leaf(), count, storage });
        Operand::stored_at(Expr { kind: ExprKind::Global(global), ty: ty.leaf() }, ty)
    }
}

/// Without the closing zero. `None` for anything but a string of `char`.
pub fn string_bytes(node: Cursor) -> Option<Vec<u8>> {
    let literal = (node.kind() == Kind::String).then(|| node.name())?;
    Some(unescape(literal.trim_start_matches("u8").strip_prefix('"')?.strip_suffix('"')?.as_bytes()))
}

fn depth(ty: &CType) -> usize {
    ty.element().map_or(0, |element| 1 + depth(element))
}

fn has_effects(node: Cursor) -> bool {
    node.any(&mut |node| match node.kind() {
        Kind::Assign(_)
        | Kind::Unary(UnaryOperator::Step { .. })
        | Kind::StatementExpression
        | Kind::New
        | Kind::Delete => true,
        Kind::Call => !node.name().starts_with("__builtin_") && !is_library_constant(node),
        _ => false,
    }) && node.stripped().kind() != Kind::SizeOf
}

/// Such as `std::numeric_limits<double>::max()`: it has nothing that it could change.
fn is_library_constant(call: Cursor) -> bool {
    call.parameters().is_empty()
        && call.referenced().is_some_and(|function| function.is_standard() && !function.has_this())
}
