//! Initializers, with designators and with braces left out.

use std::iter::Peekable;
use std::vec::IntoIter;

use gangway_directives::Lowered;
use gangway_ir::{Expr, ExprKind, MathFn, Stmt, StmtKind, Type};

use super::Lowerer;
use super::expr::string_bytes;
use super::operand::Operand;
use super::types::{CType, MemberAccess};
use crate::clang::{Cursor, Kind, Shape};
use crate::cxx::traits;

/// The scalars and records that an initializer sets, with their values.
#[derive(Default)]
struct Settings {
    list: Vec<(Operand, Operand)>,
    /// Something is left out, and so is zero.
    has_gaps: bool,
    /// The objects whose parts from an index on are left out. In C++ those may have initializers of their own.
    unfinished: Vec<(Operand, usize)>,
}

type Items<'a> = Peekable<IntoIter<Cursor<'a>>>;

impl<'a> Lowerer<'_, '_, 'a> {
    pub(super) fn initialize(&mut self, object: &Operand, initializer: Cursor<'a>) -> Lowered<()> {
        let mut settings = Settings::default();
        self.take(object, &mut vec![initializer].into_iter().peekable(), &mut settings)?;
        if settings.has_gaps {
            self.clear(object.clone())?;
        }
        settings.list.into_iter().try_for_each(|(place, value)| self.store(&place, value))?;
        settings.unfinished.into_iter().try_for_each(|(object, index)| self.finish(object, index))?;
        // `T x; x = v;` becomes `T x = v;`, which may move past what `v` needs.
        if let Some((var, Stmt { kind: StmtKind::Assign { place, value }, .. })) =
            object.expr.as_var().zip(self.block.last())
            && *place == object.expr
        {
            let (value, declare) = (value.clone(), StmtKind::Declare { var, value: None });
            let Some(at) = self.block.iter().rposition(|stmt| stmt.kind == declare) else { return Ok(()) };
            let mut uses = 0;
            gangway_ir::walk_exprs(&self.block[at..], &mut |node| uses += usize::from(node.as_var() == Some(var)));
            if uses == 1 {
                self.block.pop();
                self.block.remove(at);
                self.emit(StmtKind::Declare { var, value: Some(value) });
            }
        }
        Ok(())
    }

    /// The elements of a number or an array of numbers, if all are literals.
    pub(super) fn constant_table(&mut self, ty: &CType, initializer: Cursor<'a>) -> Option<Vec<Expr>> {
        let (leaf, count) = (ty.leaf(), ty.count()?.as_int()?);
        (leaf.is_int() || leaf.is_float() || leaf == Type::Bool).then_some(())?;
        let table = Operand::stored_at(Expr::int(0, leaf.clone().pointer_to()).deref(self.span), ty.clone());
        let (mut settings, mut items) = (Settings::default(), vec![initializer].into_iter().peekable());
        self.collect(|this| this.take(&table, &mut items, &mut settings)).ok()?;
        let mut literals = vec![Expr::i64(0).cast(leaf.clone()); count as usize];
        for (place, value) in settings.list {
            let ExprKind::Access(access) = place.expr.kind else { return None };
            let offsets = access.subscripts.into_iter().map(|part| (part.index * part.stride).as_int());
            let value = Some(value.expr.cast(leaf.clone()));
            *literals.get_mut(offsets.sum::<Option<i64>>()? as usize)? =
                value.filter(|value| matches!(value.kind, ExprKind::Int(_) | ExprKind::Float(_)))?;
        }
        Some(literals)
    }

    /// Initializes `object` from the next item, or from the next several if its braces are left out.
    fn take(&mut self, object: &Operand, items: &mut Items<'a>, settings: &mut Settings) -> Lowered<()> {
        let Some(&item) = items.peek() else { return Ok(()) };
        // C++ wraps a list that makes temporaries.
        let item = Some(item.stripped())
            .filter(|list| list.kind() == Kind::List && list.ty().is_same(item.ty()))
            .unwrap_or(item);
        let is_aggregate = matches!(object.ty, CType::Array(..) | CType::Plain(Type::Record(_)));
        if let (Kind::List, Type::Complex { part_bytes }, &[real, imaginary]) =
            (item.kind(), &object.expr.ty, &item.operands()[..])
        {
            items.next();
            let parts =
                [self.number(real)?, self.number(imaginary)?].map(|it| it.cast(Type::Float { bytes: *part_bytes }));
            settings.list.push((
                object.clone(),
                Operand::plain(Expr::math(MathFn::Complex, parts.to_vec(), object.expr.ty.clone())),
            ));
            return Ok(());
        }
        if let Some(class) =
            self.unit.class_of(&object.ty).filter(|class| !class.is_same(item.ty()) && traits::has_constructors(*class))
        {
            items.next();
            return self.set(object, settings, |this| this.constructed_from(class, item));
        }
        if item.kind() == Kind::List {
            items.next();
            let mut inner = item.operands().into_iter().peekable();
            settings.has_gaps |= inner.peek().is_none();
            let is_copy =
                |first: &Cursor<'a>| self.unit.class_of(&object.ty).is_some_and(|class| class.is_same(first.ty()));
            let is_one = !is_aggregate
                || inner.peek().is_some_and(is_copy)
                || inner.peek().is_some_and(|first| string_for(object, *first).is_some());
            return if is_one {
                self.take(object, &mut inner, settings)
            } else {
                self.fill(object, &mut inner, true, settings)
            };
        }
        if let Some(bytes) = string_for(object, item) {
            items.next();
            settings.has_gaps = true;
            for (index, byte) in bytes.into_iter().enumerate().take(self.part_count(object)?) {
                settings.list.push((self.part(object, index)?, Operand::plain(Expr::i64(byte.into()))));
            }
            return Ok(());
        }
        if let Some(class) =
            self.unit.class_of(&object.ty).filter(|class| class.is_same(item.ty()) && traits::has_copier(*class))
            && item.stripped().kind() != Kind::Call
            && item.stripped().kind() != Kind::Cast
        {
            items.next();
            return self.set(object, settings, |this| this.constructed_from(class, item));
        }
        let is_whole =
            matches!(item.ty().shape(), Shape::Record { .. }) && self.unit.object_type(item.ty()) == object.ty;
        if is_aggregate && !is_whole {
            return self.fill(object, items, false, settings);
        }
        items.next();
        self.set(object, settings, |this| this.value(item))
    }

    fn set(
        &mut self,
        object: &Operand,
        settings: &mut Settings,
        lower: impl FnOnce(&mut Self) -> Lowered<Operand>,
    ) -> Lowered<()> {
        let value = self.after(settings.list.iter_mut().map(|(_, earlier)| earlier), lower)?;
        settings.list.push((object.clone(), value));
        Ok(())
    }

    /// Lowers a value of a list, whose side effects must not reach the values before it.
    pub(super) fn after<'o>(
        &mut self,
        earlier: impl Iterator<Item = &'o mut Operand>,
        lower: impl FnOnce(&mut Self) -> Lowered<Operand>,
    ) -> Lowered<Operand> {
        let (effects, value) = self.collect(lower)?;
        if self.unit.program.is_cxx && !effects.is_empty() {
            let is_held = |value: &Expr, function: &gangway_ir::Function| {
                value.as_var().is_some_and(|var| function.vars[var].name.is_empty())
            };
            for operand in earlier {
                if !operand.ty.is_array() && !is_held(&operand.expr, &self.function) {
                    operand.expr = self.snapshot(operand.expr.clone());
                }
            }
        }
        self.block.extend(effects);
        Ok(value)
    }

    fn fill(
        &mut self,
        object: &Operand,
        items: &mut Items<'a>,
        is_braced: bool,
        settings: &mut Settings,
    ) -> Lowered<()> {
        let (mut index, count) = (0, self.part_count(object)?);
        let class = self.unit.class_of(&object.ty);
        if class.is_some_and(|class| !class.bases().is_empty()) && items.peek().is_some() {
            return self.refuse("a list of values for a class that has a base");
        }
        while let Some(&item) = items.peek() {
            match designation(item) {
                Some((designators, value)) if is_braced => {
                    items.next();
                    settings.has_gaps = true;
                    if class.is_some_and(traits::has_default_code) {
                        return self.refuse("a designator for a class whose members have initializers");
                    }
                    let mut part = object.clone();
                    for (level, &designator) in designators.iter().enumerate() {
                        let designated = self.designated(&part, designator)?;
                        part = self.part(&part, designated)?;
                        index = if level == 0 { designated } else { index };
                    }
                    let goes_on_inside = designators.len() > 1 || (value.kind() != Kind::List && part.ty.is_array());
                    if goes_on_inside && items.peek().is_some_and(|next| designation(*next).is_none()) {
                        return self.refuse("an initializer that goes on inside a designated part");
                    }
                    *items = [value].into_iter().chain(&mut *items).collect::<Vec<_>>().into_iter().peekable();
                    self.take(&part, items, settings)?;
                }
                None if index < count => {
                    let part = self.part(object, index)?;
                    if self.declaration_of(object, index).is_some_and(|field| field.ty().is_reference()) {
                        items.next();
                        let referent = self.lvalue(item)?;
                        settings.list.push((part, self.address_of(referent)));
                    } else {
                        self.take(&part, items, settings)?;
                    }
                }
                _ => break,
            }
            index += 1;
        }
        settings.has_gaps |= index < count;
        settings.unfinished.extend((index < count && self.unit.program.is_cxx).then(|| (object.clone(), index)));
        Ok(())
    }

    fn declaration_of(&self, object: &Operand, index: usize) -> Option<Cursor<'a>> {
        let CType::Plain(Type::Record(id)) = object.ty else { return None };
        Some(self.unit.members[&id].get(index)?.declaration)
    }

    /// Runs the constructors and the default initializers of the parts from `first` on.
    fn finish(&mut self, object: Operand, first: usize) -> Lowered<()> {
        let class =
            self.unit.class_of(&CType::Plain(object.ty.leaf())).filter(|class| traits::has_default_code(*class));
        match class {
            None => Ok(()),
            Some(class) if first == 0 && !object.ty.is_array() => self.construct_by_default(&object, class),
            Some(_) => {
                (first..self.part_count(&object)?).try_for_each(|index| match self.declaration_of(&object, index) {
                    Some(field) => self.field_by_default(&object, field),
                    None => self.part(&object, index).and_then(|element| self.finish(element, 0)),
                })
            }
        }
    }

    fn designated(&mut self, object: &Operand, designator: Cursor<'a>) -> Lowered<usize> {
        let index = match object.ty {
            CType::Plain(Type::Record(id)) => {
                self.unit.members[&id].iter().position(|member| member.name == designator.name())
            }
            _ => self.constant(designator).and_then(|index| index.as_int()).map(|index| index as usize),
        };
        index.map_or_else(|| self.refuse("this designator"), Ok)
    }

    fn part_count(&self, object: &Operand) -> Lowered<usize> {
        match &object.ty {
            CType::Array(_, extent) => Ok(extent.as_ref().and_then(Expr::as_int).unwrap_or(0) as usize),
            CType::Plain(Type::Record(id)) => {
                let members = &self.unit.members[id];
                let overlapping = members.iter().filter(|member| member.access == MemberAccess::Offset);
                let is_union = overlapping.clone().all(|member| member.offset == 0);
                match overlapping.count() {
                    0 => Ok(members.len()),
                    all if all == members.len() && is_union => Ok(1),
                    _ => self.refuse("an initializer for a struct with an unnamed union or a flexible array"),
                }
            }
            other => self.refuse_type(other),
        }
    }

    fn part(&mut self, object: &Operand, index: usize) -> Lowered<Operand> {
        match object.ty {
            CType::Plain(Type::Record(id)) => self.member(object.clone(), &self.unit.members[&id][index].name.clone()),
            _ => self.element(object.clone(), Expr::i64(index as i64)),
        }
    }

    /// Sets all of an object to zero.
    pub(super) fn clear(&mut self, object: Operand) -> Lowered<()> {
        match &object.ty {
            CType::Array(..) => self.for_each_element(object, |this, element, _| this.clear(element)),
            CType::Plain(Type::Record(id)) => (0..self.unit.members[id].len())
                .try_for_each(|index| self.part(&object, index).and_then(|member| self.clear(member))),
            _ => self.store(&object, Operand::plain(Expr::i64(0))),
        }
    }
}

/// The string's bytes, if the item is a string and the object an array of characters.
fn string_for(object: &Operand, item: Cursor) -> Option<Vec<u8>> {
    let is_text = object.ty.is_array() && matches!(object.ty.element(), Some(CType::Plain(Type::Int { bytes: 1, .. })));
    string_bytes(item.stripped()).filter(|_| is_text)
}

/// The designators and the value of `.a[2] = value`.
fn designation(item: Cursor) -> Option<(Vec<Cursor>, Cursor)> {
    let is_designated = item.kind() == Kind::Implicit && matches!(item.ty().shape(), Shape::Void);
    let mut designators = is_designated.then(|| item.children())?;
    designators.pop().map(|value| (designators, value))
}
