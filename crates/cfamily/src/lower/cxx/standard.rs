//! The parts of the standard library that mean more than their headers' code shows. The rest is lowered from there.

use gangway_directives::Lowered;
use gangway_ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, Type};

use crate::clang::{Cursor, Kind, Shape};
use crate::lower::Lowerer;
use crate::lower::operand::Operand;
use crate::lower::types::CType;

const GROWING: &[&str] =
    &["push_back", "emplace_back", "emplace", "insert", "resize", "reserve", "assign", "shrink_to_fit", "operator="];
const SHRINKING: &[&str] = &["pop_back", "erase", "clear", "swap"];

impl<'a> Lowerer<'_, '_, 'a> {
    /// The elements of a `vector`, `span`, `array` or `initializer_list`, as an array whose extent is its size.
    pub(in crate::lower) fn view(&mut self, object: &Operand) -> Lowered<Option<Operand>> {
        let Some(class) = self.unit.class_of(&object.ty) else { return Ok(None) };
        let (name, first) =
            (class.standard_name().unwrap_or_default(), class.template_arguments().into_iter().flatten().next());
        let mut path = |names: &[&str]| names.iter().try_fold(object.clone(), |outer, name| self.member(outer, name));
        let (start, count) = match &name[..] {
            "array" => return Ok(Some(path(&["_M_elems"])?).filter(|elements| elements.ty.is_array())),
            "vector" if first.is_some_and(|element| matches!(element.shape(), Shape::Bool)) => {
                return self.refuse("`std::vector<bool>`, whose elements share their bytes,");
            }
            "vector" if first.and_then(|element| element.standard_name()).is_some_and(|name| name == "vector") => {
                return self.refuse("a `std::vector` of vectors");
            }
            "vector" => {
                let (start, end) = (path(&["_M_impl", "_M_start"])?, path(&["_M_impl", "_M_finish"])?);
                (start.clone(), self.apply(BinaryOp::Sub, end, start)?.expr)
            }
            "initializer_list" => (path(&["_M_array"])?, path(&["_M_len"])?.expr),
            "span" => {
                let fixed = class.name().trim_end_matches('>').rsplit(' ').next().and_then(|count| count.parse().ok());
                let count = fixed.map_or_else(
                    || path(&["_M_extent", "_M_extent_value"]).map(|it| it.expr),
                    |count| Ok(Expr::i64(count)),
                );
                (path(&["_M_ptr"])?, count?)
            }
            _ => return Ok(None),
        };
        let element = start.ty.element().cloned().map(Box::new);
        Ok(element.map(|element| Operand::new(start.expr, CType::Array(element, Some(count.cast(Type::I64))))))
    }

    /// `None` if the function is left to its header, and otherwise the call's result if it has one.
    pub(super) fn standard_call(
        &mut self,
        function: Cursor<'a>,
        receiver: Option<&Operand>,
        arguments: &[Cursor<'a>],
    ) -> Lowered<Option<Option<Operand>>> {
        if let Some(receiver) = receiver {
            return Ok(self.container_call(function, receiver, arguments)?.map(Some));
        }
        let name = function.name();
        let result = match (&name[..], arguments) {
            ("move" | "forward" | "as_const", &[only]) => self.referent(only)?,
            ("addressof" | "__addressof", &[only]) => self.referent(only).map(|object| self.address_of(object))?,
            ("min" | "max", [_, _]) | ("clamp", [_, _, _]) if arguments.iter().all(is_number) => {
                let ty = self.value_type(function.result_type().referent());
                let values =
                    arguments.iter().map(|&argument| self.value(argument).and_then(|it| self.convert(it, &ty)));
                let values: Vec<Expr> = values.collect::<Lowered<_>>()?;
                Operand::plain(match (&name[..], &values[..]) {
                    ("min", [a, b]) => least(a, b),
                    (_, [a, b]) => greatest(a, b),
                    _ => least(&greatest(&values[0], &values[1]), &values[2]),
                })
            }
            ("swap", &[first, second]) if is_number(&first) => {
                let (first, second) = (self.referent(first)?, self.referent(second)?);
                let (first, second) = (self.pinned(first)?, self.pinned(second)?);
                let old = self.load(first.clone())?.expr;
                let old = Operand::plain(self.snapshot(old));
                self.copy_object(first, second.clone())?;
                return self.store(&second, old).map(|()| Some(None));
            }
            _ => return Ok(None),
        };
        Ok(Some(Some(result)))
    }

    /// The object that a call of `min`, `max` or `clamp` names. Elsewhere its value will do, but a reference outlives that.
    pub(super) fn extreme_object(&mut self, value: Cursor<'a>) -> Lowered<Option<Operand>> {
        let call = value.stripped();
        let is_unconverted = call.kind() == Kind::Call && call.ty().is_same(value.ty());
        let function = call.referenced().filter(|it| is_unconverted && it.is_standard());
        let (name, arguments) = (function.map(Cursor::name).unwrap_or_default(), call.parameters());
        if !matches!((&name[..], arguments.len()), ("min" | "max", 2) | ("clamp", 3))
            || !arguments.iter().all(is_number)
        {
            return Ok(None);
        }
        let mut objects = Vec::new();
        for argument in arguments {
            let object = self.bound(argument, value.ty())?;
            objects.push(self.pinned(object)?);
        }
        let mut chosen = objects.remove(0);
        for (at, other) in objects.into_iter().enumerate() {
            let order = if name == "min" || at == 1 { BinaryOp::Gt } else { BinaryOp::Lt };
            let is_other = Expr::binary(order, chosen.expr.clone(), other.expr.clone());
            let [other, same] = [other, chosen].map(|object| self.address_of(object));
            let address = self.snapshot(Expr::select(is_other, other.expr, same.expr));
            chosen = self.target(Operand::new(address, same.ty))?;
        }
        Ok(Some(chosen))
    }

    fn container_call(
        &mut self,
        method: Cursor<'a>,
        container: &Operand,
        arguments: &[Cursor<'a>],
    ) -> Lowered<Option<Operand>> {
        let name = method.name();
        if method.parent().is_some_and(|class| class.name() == "vector") {
            if GROWING.contains(&&name[..]) {
                return self.refuse(format!("`std::vector::{name}`, which allocates,"));
            } else if SHRINKING.contains(&&name[..]) {
                return self.refuse(format!("`std::vector::{name}`, which changes the size,"));
            }
        }
        let Some(array @ Operand { ty: CType::Array(_, Some(_)), .. }) = self.view(container)? else { return Ok(None) };
        let CType::Array(_, Some(count)) = array.ty.clone() else { return Ok(None) };
        Ok(Some(match (&name[..], arguments) {
            ("operator[]" | "at", &[index]) => {
                let mut index = signed(self.number(index)?);
                if name == "at" {
                    index = self.snapshot(index);
                    let is_outside = Expr::binary(BinaryOp::Ge, index.clone().cast(Type::U64), count.cast(Type::U64));
                    let stop = StmtKind::Stop { reason: "the index of `at` is out of range".into() };
                    self.block.push(Stmt::when(is_outside, vec![Stmt::new(stop, self.span)], self.span));
                }
                self.element(array, index)?
            }
            ("front", []) => self.element(array, Expr::i64(0))?,
            ("back", []) => self.element(array, count - Expr::i64(1))?,
            ("size", []) => Operand::plain(count.cast(Type::U64)),
            ("empty", []) => Operand::plain(Expr::binary(BinaryOp::Eq, count, Expr::i64(0))),
            ("data", []) => Operand::new(array.clone().into_expr(self.span), array.ty.decayed()),
            ("begin" | "cbegin" | "end" | "cend", []) => {
                let first = Operand::new(array.clone().into_expr(self.span), array.ty.decayed());
                let at =
                    self.element(first, if name.ends_with("end") { count } else { Expr::i64(0) })?.address(self.span);
                let ty = self.value_type(method.result_type());
                if ty.element().is_some() {
                    return Ok(Some(at));
                }
                let iterator = self.local("", ty, None)?;
                let current = self.member(iterator.clone(), "_M_current")?;
                self.store(&current, at)?;
                iterator
            }
            _ => return Ok(None),
        }))
    }

    /// Moves a vector's or a span's iterator as one assignment, which a loop can count.
    pub(super) fn iterator_step(
        &mut self,
        method: Cursor<'a>,
        iterator: &Operand,
        arguments: &[Cursor<'a>],
    ) -> Lowered<Option<Operand>> {
        let name = method.name();
        let op = match &name[..] {
            _ if method.parent().is_none_or(|class| class.name() != "__normal_iterator") => return Ok(None),
            "operator++" | "operator+=" => BinaryOp::Add,
            "operator--" | "operator-=" => BinaryOp::Sub,
            _ => return Ok(None),
        };
        let (amount, result) = match arguments {
            &[amount] if name.ends_with('=') => (self.value(amount)?, iterator.clone()),
            [_] => (Operand::plain(Expr::i64(1)), Operand::plain(self.snapshot(iterator.expr.clone()))),
            _ => (Operand::plain(Expr::i64(1)), iterator.clone()),
        };
        let current = self.member(iterator.clone(), "_M_current")?;
        let moved = self.apply(op, current.clone(), amount)?;
        self.store(&current, moved).map(|()| Some(result))
    }

    pub(super) fn initializer_list(&mut self, node: Cursor<'a>, elements: Cursor<'a>) -> Lowered<Operand> {
        let (array, ty) = (self.object(elements)?, self.unit.object_type(node.ty()));
        let (CType::Array(_, Some(count)), list) = (array.ty.clone(), self.local("", ty, None)?) else {
            return self.refuse_node(node);
        };
        for (name, value) in [("_M_array", array), ("_M_len", Operand::plain(count))] {
            let member = self.member(list.clone(), name)?;
            self.store(&member, value)?;
        }
        Ok(list)
    }
}

fn is_number(argument: &Cursor) -> bool {
    matches!(argument.ty().shape(), Shape::Integer { .. } | Shape::Float | Shape::LongDouble)
}

/// `std::min` gives its first argument if either is a NaN.
fn least(a: &Expr, b: &Expr) -> Expr {
    match a.ty.is_int() {
        true => a.clone().min(b.clone()),
        false => Expr::select(Expr::binary(BinaryOp::Lt, b.clone(), a.clone()), b.clone(), a.clone()),
    }
}

fn greatest(a: &Expr, b: &Expr) -> Expr {
    match a.ty.is_int() {
        true => a.clone().max(b.clone()),
        false => Expr::select(Expr::binary(BinaryOp::Lt, a.clone(), b.clone()), b.clone(), a.clone()),
    }
}

/// The index as it was before it became a `size_t`.
fn signed(index: Expr) -> Expr {
    match index.kind {
        ExprKind::Cast(inner) if inner.ty.is_int() && index.ty == Type::U64 => inner.cast(Type::I64),
        _ => index.cast(Type::I64),
    }
}
