//! References, `this`, and the casts that keep an object's identity.

use gangway_directives::Lowered;
use gangway_ir::{Expr, Passing, Section, Stmt, StmtKind};

use crate::clang::{self, Cursor, Kind, Shape, UnaryOperator};
use crate::cxx::closure;
use crate::lower::Lowerer;
use crate::lower::operand::{Operand, root_var};
use crate::lower::types::CType;

impl<'a> Lowerer<'_, '_, 'a> {
    /// `*this`
    pub(in crate::lower) fn this(&mut self) -> Lowered<Operand> {
        match (self.context.receiver.clone(), &self.captures) {
            (Some(lambda), _) if self.context.in_lambda => {
                let held = self.member(lambda, closure::THIS)?;
                if held.ty.element().is_some() { self.target(held) } else { Ok(held) }
            }
            (Some(object), _) => Ok(object),
            (None, Some(captures)) => {
                let mut classes = captures.around.function.ancestors().filter(|it| it.kind() == Kind::Class);
                let Some(class) = classes.find(|class| !class.is_closure()) else { return self.refuse("this `this`") };
                let ty = self.unit.object_type(class.ty());
                let whole = Passing::Array(Some(Section::scalar()));
                let pointer = self.capture("this", ty.leaf().pointer_to(), whole, true, "this".into());
                self.context.receiver = Some(Operand::new(pointer.deref(self.span), ty));
                self.this()
            }
            (None, None) => self.refuse("this `this`"),
        }
    }

    /// The object whose member the node names. It keeps its own class, where C++ converts it to a base.
    pub(in crate::lower) fn receiver(&mut self, member: Cursor<'a>) -> Lowered<Operand> {
        let Some(base) = base_of(member) else { return self.this() };
        if !matches!(base.ty().shape(), Shape::Pointer(_)) {
            return self.referent(base);
        }
        let pointer = self.value(base.stripped())?;
        self.target(pointer)
    }

    /// The object that a reference of this type would be bound to.
    pub(super) fn bound(&mut self, node: Cursor<'a>, referent: clang::Type<'a>) -> Lowered<Operand> {
        // A constant may have no storage.
        match self.constant(node).filter(|_| referent.is_const()) {
            Some(constant) => Ok(Operand::plain(constant)),
            None => self.referent(node),
        }
    }

    /// The object that the node names, or else a new one that holds its value.
    pub(super) fn referent(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        if node.stripped().kind() == Kind::Conditional && node.stripped().ty().is_same(node.ty()) {
            return self.chosen(node.stripped());
        }
        let object = match self.constant(node).filter(|_| is_temporary(node)) {
            Some(constant) => Operand::plain(constant),
            None => self.object(node)?,
        };
        let is_own = root_var(&object.expr).is_some_and(|var| self.is_fresh(var));
        Ok(if is_temporary(node) && object.expr.is_place() && !is_own { self.copied(object) } else { object })
    }

    /// Whether the variable is a temporary that no name or reference stands for.
    fn is_fresh(&self, var: gangway_ir::VarId) -> bool {
        let is_bound = |object: &Operand| root_var(&object.expr) == Some(var);
        self.function.vars[var].name.is_empty() && !self.exposed.contains(&var) && !self.bindings.values().any(is_bound)
    }

    fn copied(&mut self, object: Operand) -> Operand {
        Operand::new(self.declare_temporary(object.expr.ty.clone(), Some(object.expr)), object.ty)
    }

    /// `condition ? a : b`, which names one of two objects if both are objects.
    fn chosen(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let [condition, then, otherwise] = self.operands(node)?;
        if is_temporary(node) {
            return self.object(node);
        }
        let condition = self.condition(condition)?;
        let mut branch = |node| self.collect(|this| this.referent(node));
        let ((mut then, first), (mut otherwise, second)) = (branch(then)?, branch(otherwise)?);
        let declares = |stmt: &Stmt, wanted| matches!(stmt.kind, StmtKind::Declare { var, .. } if var == wanted);
        let is_new = |var| then.iter().chain(&otherwise).any(|stmt| declares(stmt, var));
        let lasts = |object: &Operand| {
            object.ty.is_array() || object.expr.is_place() && !root_var(&object.expr).is_some_and(is_new)
        };
        let are_objects = lasts(&first) && lasts(&second);
        let [first, second] = [first, second].map(|object| if are_objects { self.address_of(object) } else { object });
        let ty = if are_objects {
            CType::Pointer(Box::new(self.unit.object_type(node.ty())))
        } else {
            self.value_type(node.ty())
        };
        let (first, second) = (self.convert(first, &ty)?, self.convert(second, &ty)?);
        let result = if then.is_empty() && otherwise.is_empty() {
            Expr::select(condition, first, second)
        } else {
            let result = self.declare_temporary(first.ty.clone(), None);
            then.push(Stmt::assign(result.clone(), first, self.span));
            otherwise.push(Stmt::assign(result.clone(), second, self.span));
            self.emit(StmtKind::If { condition, then, otherwise });
            result
        };
        if are_objects { self.target(Operand::new(result, ty)) } else { Ok(Operand::new(result, ty)) }
    }

    /// The left side of an assignment.
    pub(in crate::lower) fn lvalue(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        if self.unit.program.is_cxx { self.referent(node) } else { self.object(node) }
    }

    /// A pointer to the object. A value is put in a variable first.
    pub(in crate::lower) fn address_of(&mut self, mut object: Operand) -> Operand {
        if !object.ty.is_array() && !object.expr.is_place() {
            object = self.copied(object);
        }
        self.expose(&object.expr);
        object.address(self.span)
    }

    /// The same object, whatever is assigned later.
    pub(in crate::lower) fn pinned(&mut self, object: Operand) -> Lowered<Operand> {
        if root_var(&object.expr).is_some() && !object.ty.is_array() {
            return Ok(object);
        }
        let pointer = self.address_of(object);
        let fixed = self.snapshot(pointer.expr);
        self.target(Operand::new(fixed, pointer.ty))
    }

    /// `T &name = value`
    pub(in crate::lower) fn reference_declaration(&mut self, declaration: Cursor<'a>) -> Lowered<()> {
        let Some(value) = declaration.initializer() else { return self.refuse_node(declaration) };
        let object = match self.extreme_object(value)? {
            Some(object) => object,
            None => self.bound(value, declaration.ty().referent())?,
        };
        let object = self.pinned(object)?;
        self.bindings.insert(declaration.canonical(), object);
        Ok(())
    }

    /// `None` if C's rules cover the cast.
    pub(in crate::lower) fn cxx_cast(&mut self, node: Cursor<'a>, inner: Cursor<'a>) -> Lowered<Option<Operand>> {
        if node.ty().standard_name().is_some_and(|name| name == "initializer_list")
            && inner.ty().tag().is_none()
            && inner.kind() != Kind::Call
        {
            return self.initializer_list(node, inner).map(Some);
        }
        let is_class = matches!(node.ty().shape(), Shape::Record { .. });
        let changes_nothing = node.kind() == Kind::Implicit && node.ty().is_same(inner.ty());
        if !is_class && !changes_nothing && !is_reference_cast(node) {
            return Ok(None);
        }
        let object = if is_reference_cast(node) { self.referent(inner)? } else { self.object(inner)? };
        let is_within = |class| crate::cxx::traits::base_offset(class, node.ty()).is_some();
        if node.ty().is_same(inner.ty()) || self.unit.class_of(&object.ty).is_some_and(is_within) {
            return Ok(Some(object));
        }
        let (pointer, ty) = (self.address_of(object), CType::Pointer(Box::new(self.unit.object_type(node.ty()))));
        let pointer = self.convert(pointer, &ty)?;
        self.target(Operand::new(pointer, ty)).map(Some)
    }
}

/// What stands before the `.` or `->`. `None` for an implicit `this`.
fn base_of(member: Cursor) -> Option<Cursor> {
    member.operands().into_iter().find(|operand| operand.extent()[0] == member.extent()[0])
}

fn is_reference_cast(node: Cursor) -> bool {
    let Some(operand) = node.operands().pop().filter(|_| node.kind() == Kind::Cast) else { return false };
    let head = node.text_between(node.extent()[0], operand.extent()[0]);
    let last = head.iter().rev().find(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b'(' | b')' | b'>'));
    let is_alias = |child: &Cursor| child.kind() == Kind::Other && child.ty().is_reference();
    last == Some(&b'&') || node.children().iter().any(is_alias) && node.ty().is_same(operand.ty())
}

/// Whether the node is a value, and not an object that something else can name.
fn is_temporary(node: Cursor) -> bool {
    let inner = node.stripped();
    match inner.kind() {
        Kind::Call => inner.referenced().is_none_or(|function| !function.result_type().is_reference()),
        Kind::Cast => !is_reference_cast(inner),
        Kind::Member => {
            base_of(inner).is_some_and(|base| base.ty().tag().is_some() && is_temporary(base))
                && inner.referenced().is_some_and(|field| field.kind() == Kind::Field && !field.ty().is_reference())
        }
        Kind::Comma | Kind::Conditional => inner.operands().into_iter().skip(1).any(is_temporary),
        Kind::Unary(op) => matches!(op, UnaryOperator::Identity | UnaryOperator::Minus | UnaryOperator::Address),
        Kind::Name => inner.referenced().is_some_and(|named| {
            named.kind() == Kind::OtherDeclaration && named.ty().tag().is_some() && inner.evaluate().is_some()
        }),
        kind => !matches!(kind, Kind::Subscript | Kind::Assign(_) | Kind::String),
    }
}
