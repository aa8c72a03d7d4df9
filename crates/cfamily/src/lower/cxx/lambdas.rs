//! Lambdas: a record of what is captured, and a method that finds those names in it.

use gangway_directives::Lowered;
use gangway_ir::Type;

use crate::clang::{Cursor, Kind};
use crate::cxx::{closure, traits};
use crate::lower::Lowerer;
use crate::lower::operand::Operand;
use crate::lower::types::CType;

impl<'a> Lowerer<'_, '_, 'a> {
    pub(in crate::lower) fn lambda(&mut self, node: Cursor<'a>) -> Lowered<Operand> {
        let Some(class) = node.ty().tag() else { return self.refuse_node(node) };
        self.check_destructor(node.ty())?;
        let ty = self.unit.object_type(node.ty());
        let record = self.local("", ty, None)?;
        for captured in closure::captures(class) {
            let (field, place) = (captured.field, self.stored_field(record.clone(), captured.field)?);
            let variable =
                closure::mentioned_at(node, field).and_then(|it| closure::namesakes(it).get(captured.index).copied());
            let is_initialized = |variable: &Cursor| variable.position() == field.position();
            let source = match (variable, variable.filter(is_initialized).and_then(Cursor::initializer)) {
                (_, Some(value)) if !field.ty().is_reference() => {
                    self.construct(&place, value, field.ty())?;
                    continue;
                }
                (_, Some(value)) => self.referent(value)?,
                (Some(variable), None) => self.named(variable, None)?,
                (None, None) => self.this()?,
            };
            if field.ty().is_reference() || (variable.is_none() && field.ty().tag().is_none()) {
                let pointer = self.address_of(source);
                self.store(&place, pointer)?;
            } else if traits::has_copier(field.ty()) {
                return self.refuse(format!("capturing `{}`, which has a copy constructor, by value", captured.word));
            } else if field.ty().tag().is_some() {
                self.copy_class(&place, source, field.ty())?;
            } else {
                self.copy_object(place, source)?;
            }
        }
        Ok(record)
    }

    /// The variable as the body of the lambda at hand sees it, if it is captured.
    pub(in crate::lower) fn captured(&mut self, variable: Cursor<'a>) -> Lowered<Option<Operand>> {
        let is_outer = self.context.in_lambda
            && !variable.has_static_storage()
            && matches!(variable.kind(), Kind::Variable | Kind::Parameter);
        let Some(record @ Operand { ty: CType::Plain(Type::Record(id)), .. }) =
            self.context.receiver.clone().filter(|_| is_outer)
        else {
            return Ok(None);
        };
        // libclang does not tell which member holds which element, and only a written capture keeps their order.
        let class = self.unit.classes.get(&id).and_then(|class| class.tag()).filter(|_| closure::is_pack(variable));
        let is_unordered = |captured: &closure::Captured| {
            captured.is_implicit && captured.index > 0 && captured.word == variable.name()
        };
        if class.is_some_and(|class| closure::captures(class).iter().any(is_unordered)) {
            return self
                .refuse(format!("a pack that the lambda's brackets do not list, as in `[{}...]`,", variable.name()));
        }
        let name = closure::member_for(variable);
        let field = self.unit.members[&id].iter().find(|member| member.name == name).map(|member| member.declaration);
        field.map(|field| self.field(record, field)).transpose()
    }
}
