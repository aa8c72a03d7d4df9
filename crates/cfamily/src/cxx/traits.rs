//! What the special member functions of a class do, where libclang shows neither them nor their calls.

use crate::clang::{Cursor, Kind, Shape, Type};

/// Whether the class, or a base or member at any depth, passes the test.
fn any_part<'a>(ty: Type<'a>, test: &impl Fn(Type<'a>) -> bool) -> bool {
    match ty.shape() {
        Shape::Array(element, _) | Shape::VariableArray(element) => any_part(element, test),
        Shape::Record { .. } => {
            let bases = ty.bases().into_iter().map(|(base, _)| base);
            test(ty) || bases.chain(ty.members().into_iter().map(Cursor::ty)).any(|part| any_part(part, test))
        }
        _ => false,
    }
}

fn has_written<'a>(ty: Type<'a>, is_wanted: impl Fn(Cursor<'a>) -> bool) -> bool {
    ty.methods().into_iter().any(|method| is_wanted(method) && !method.is_defaulted() && !method.is_deleted())
}

/// Whether destroying it runs any code. A destructor with an empty body runs none.
pub fn has_destructor(ty: Type) -> bool {
    let is_empty = |destructor: Cursor| {
        let written = destructor.definition().or_else(|| destructor.template()?.definition());
        written
            .and_then(|it| it.children().pop())
            .is_some_and(|body| body.text().starts_with(b"{") && body.children().is_empty())
    };
    any_part(ty, &|part| has_written(part, |method| method.is_destructor() && !is_empty(method)))
}

/// Whether copying it is more than copying its bytes.
pub fn has_copier(ty: Type) -> bool {
    any_part(ty, &|part| has_written(part, Cursor::is_copier))
}

pub fn has_assigner(ty: Type) -> bool {
    let is_memberwise = |part: Type| part.standard_name().is_some_and(|name| name == "pair");
    any_part(ty, &|part| !is_memberwise(part) && has_written(part, Cursor::is_assigner))
}

/// Whether it is no aggregate. A pair counts as one, since its constructor does the same.
pub fn has_constructors(ty: Type) -> bool {
    (has_written(ty, Cursor::is_constructor) || has_hidden_constructors(ty))
        && ty.standard_name().is_none_or(|name| name != "pair")
}

/// Whether it has a constructor that is a template or takes a list, either of which may be the best for any arguments.
pub fn has_hidden_constructors(ty: Type) -> bool {
    let Some(class) = ty.tag() else { return false };
    let members = [Some(class), class.template()].into_iter().flatten().flat_map(Cursor::children);
    let takes_list = |member: &Cursor| member.parameters().iter().any(|it| it.ty().name().contains("initializer_list"));
    let is_constructor = |member: &Cursor| member.name().split('<').next() == Some(&class.name());
    members
        .filter(is_constructor)
        .any(|member| member.kind() == Kind::FunctionTemplate || member.is_constructor() && takes_list(&member))
}

pub fn has_allocator(ty: Type) -> bool {
    any_part(ty, &|part| {
        has_written(part, |it| it.name().starts_with("operator new") || it.name().starts_with("operator delete"))
    })
}

pub fn is_polymorphic(ty: Type) -> bool {
    any_part(ty, &|part| {
        part.methods().into_iter().any(Cursor::is_virtual) || part.bases().iter().any(|(_, offset)| offset.is_none())
    })
}

/// Whether making one with no arguments runs any code.
pub fn has_default_code(ty: Type) -> bool {
    match ty.shape() {
        Shape::Array(element, _) | Shape::VariableArray(element) => has_default_code(element),
        Shape::Complex(_) => ty.tag().is_some(),
        Shape::Record { .. } => {
            has_constructors(ty)
                || ty.bases().into_iter().any(|(base, _)| has_default_code(base))
                || (ty.tag().is_some_and(|class| class.is_standard())
                    && ty.standard_name().is_some_and(|name| name != "array"))
                || ty
                    .members()
                    .into_iter()
                    .any(|member| member_initializer(member).is_some() || has_default_code(member.ty()))
        }
        _ => false,
    }
}

/// The `= value` or `{value}` after a member's name.
pub fn member_initializer(member: Cursor) -> Option<Cursor> {
    let is_after_name = |value: &Cursor| {
        let before = member.text_between(member.position(), value.extent()[0]).trim_ascii_end();
        before.ends_with(b"=") || (!before.is_empty() && value.text().starts_with(b"{"))
    };
    member.operands().pop().filter(is_after_name)
}

/// The offset of a base class, or of the class itself.
pub fn base_offset<'a>(derived: Type<'a>, base: Type<'a>) -> Option<u64> {
    if derived.is_same(base) {
        return Some(0);
    }
    derived.bases().into_iter().find_map(|(direct, offset)| Some(offset? + base_offset(direct, base)?))
}
