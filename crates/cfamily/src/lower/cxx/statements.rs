//! Range-`for`, `if` with an initializer, and structured bindings.

use gangway_directives::Lowered;
use gangway_ir::{BinaryOp, Block, Expr, Stmt, StmtKind, Type};

use crate::clang::{Cursor, Kind, UnaryOperator};
use crate::lower::Lowerer;
use crate::lower::loops::Header;
use crate::lower::types::CType;

impl<'a> Lowerer<'_, '_, 'a> {
    /// The header of the loop over the range's indices, and the body.
    pub(in crate::lower) fn range_header(&mut self, node: Cursor<'a>) -> Lowered<(Header<'a>, Cursor<'a>)> {
        let &[variable, range, body] = &node.children()[..] else {
            return self.refuse("a range-`for` with an initializer");
        };
        let (mut init, array) = self.collect(|this| {
            let object = this.referent(range)?;
            let object = this.pinned(object)?;
            Ok(this.view(&object)?.unwrap_or(object))
        })?;
        let CType::Array(_, Some(count)) = array.ty.clone() else {
            return self.refuse(format!("a range-`for` over a `{}`", range.ty().name()));
        };
        let var = self.function.add_var("", Type::I64, self.span);
        let index = self.function.read(var);
        init.push(Stmt::declare(var, Some(Expr::i64(0)), self.span));
        let header = Header {
            init,
            test: Block::new(),
            condition: Expr::binary(BinaryOp::Lt, index.clone(), count),
            step: vec![Stmt::assign(index.clone(), index.clone() + Expr::i64(1), self.span)],
            element: Some((variable, self.element(array, index)?)),
        };
        Ok((header, body))
    }

    /// The body of a loop, after the declaration of a range-`for`'s variable.
    pub(in crate::lower) fn iteration(&mut self, header: &Header<'a>, body: Cursor<'a>) -> Lowered<Block> {
        let Some((variable, element)) = header.element.clone() else { return Ok(self.body(body)) };
        self.context.element = Some(element);
        let declaration = self.collect(|this| this.any_declaration(variable));
        self.context.element = None;
        Ok([declaration?.0, self.body(body)].concat())
    }

    /// Whether it is the `*__begin` that clang puts in a range-`for`.
    pub(in crate::lower) fn is_range_element(&self, node: Cursor<'a>) -> bool {
        self.context.element.is_some()
            && matches!(node.kind(), Kind::Call | Kind::Unary(UnaryOperator::Dereference))
            && node
                .operands()
                .first()
                .is_some_and(|it| it.stripped().kind() == Kind::Name && it.name().starts_with("__begin"))
    }

    pub(in crate::lower) fn any_declaration(&mut self, declaration: Cursor<'a>) -> Lowered<()> {
        match declaration.kind() {
            Kind::Variable if declaration.ty().is_reference() && !declaration.has_static_storage() => {
                self.reference_declaration(declaration)
            }
            Kind::Variable => self.declaration(declaration),
            Kind::OtherDeclaration if declaration.name().starts_with('[') => self.bindings_declaration(declaration),
            _ => Ok(()),
        }
    }

    /// `auto [a, b] = value`
    fn bindings_declaration(&mut self, declaration: Cursor<'a>) -> Lowered<()> {
        let (ty, mut names) = (declaration.ty(), declaration.children());
        let value = declaration.initializer().or_else(|| declaration.operands().pop());
        let Some(value) = value else { return self.refuse_node(declaration) };
        names.retain(|name| name.kind() == Kind::OtherDeclaration);
        let whole = if ty.is_reference() {
            self.referent(value).and_then(|object| self.pinned(object))?
        } else {
            self.check_destructor(ty)?;
            let copy_type = self.value_type(ty);
            let copy = self.local("", copy_type, None)?;
            match value.operands().first().filter(|_| copy.ty.is_array()) {
                Some(&array) => self.object(array).and_then(|array| self.copy_object(copy.clone(), array))?,
                None => self.construct(&copy, value, ty)?,
            }
            copy
        };
        let standard = ty.referent().standard_name();
        let whole = if standard.as_deref() == Some("array") { self.view(&whole)?.unwrap_or(whole) } else { whole };
        // Any other class may choose its parts by `get`, which libclang does not show.
        let has_get = ty
            .referent()
            .tag()
            .is_some_and(|class| class.template().unwrap_or(class).children().iter().any(|it| it.name() == "get"));
        let fields = match whole.ty {
            CType::Plain(Type::Record(id)) if !has_get && standard.is_none_or(|name| name == "pair") => {
                self.unit.members[&id].iter().map(|member| member.declaration).collect()
            }
            _ => Vec::new(),
        };
        for (index, name) in names.iter().enumerate() {
            let part = match fields.get(index) {
                _ if whole.ty.is_array() => self.element(whole.clone(), Expr::i64(index as i64))?,
                Some(&field) if fields.len() == names.len() => self.field(whole.clone(), field)?,
                _ => return self.refuse(format!("a structured binding to a `{}`", ty.referent().name())),
            };
            self.bindings.insert(name.canonical(), part);
        }
        Ok(())
    }

    /// libclang lists the condition's variable, the initializer, the condition and the branches, if they are there.
    pub(in crate::lower) fn cxx_if(&mut self, node: Cursor<'a>) -> Lowered<()> {
        let mut parts = node.children();
        let variable = parts.first().copied().filter(|part| part.kind() == Kind::Variable);
        parts.drain(..usize::from(variable.is_some()));
        let has_initializer = match parts[..] {
            [_, _, _, _] => true,
            [first, second, _] => {
                let between = node.text_between(first.extent()[1], second.extent()[0]).trim_ascii();
                !first.is_expression() || between == b";"
            }
            _ => false,
        };
        if has_initializer {
            self.statement(parts.remove(0));
        }
        variable.map_or(Ok(()), |variable| self.any_declaration(variable))?;
        let &[condition, then, ref otherwise @ ..] = &parts[..] else { return self.refuse_node(node) };
        let is_constexpr =
            node.text_between(node.extent()[0], condition.extent()[0]).windows(9).any(|word| word == b"constexpr");
        let fixed = condition
            .evaluate()
            .filter(|_| is_constexpr)
            .map(|value| Expr::bool(!matches!(value, crate::clang::Constant::Int(0))));
        let condition = fixed.map_or_else(|| self.condition(condition), Ok)?;
        // A branch that is never taken may hold what a device cannot run.
        let mut branch = |node: Cursor<'a>, never: bool| {
            let is_entered = || node.any(&mut |node| matches!(node.kind(), Kind::Label | Kind::Case | Kind::Default));
            if condition == Expr::bool(never) && !is_entered() { Block::new() } else { self.body(node) }
        };
        let then = branch(then, false);
        let otherwise = otherwise.first().map(|&otherwise| branch(otherwise, true)).unwrap_or_default();
        self.emit(StmtKind::If { condition, then, otherwise });
        Ok(())
    }
}
