//! The types that tell a template's instantiations apart, in words that g++ reads.

use super::NAMESPACE;
use crate::clang::{Cursor, Kind, Shape, TemplateArgument, Type};
use crate::host::HostSource;
use crate::program::Program;

/// One list of types, twice.
#[derive(Default)]
pub struct Key {
    /// As the template's own code says it.
    pub written: Vec<String>,
    /// As the end of the file says it, for one instance.
    pub spelled: Vec<String>,
}

pub struct Namer<'n, 'a> {
    pub program: &'n Program<'a>,
    /// The lambdas and local classes that have been spelled.
    pub unnamed: &'n mut Vec<Cursor<'a>>,
}

impl<'a> Namer<'_, 'a> {
    /// `None` if the function is in no template.
    pub fn key(&mut self, function: Cursor<'a>) -> Option<Key> {
        let class = function.parent().filter(|parent| parent.kind() == Kind::Class);
        let closure = class.filter(|class| class.is_closure());
        let outer = closure.and_then(|closure| self.key(closure.parent()?));
        let arguments = function.template_arguments();
        if !self.program.is_instance(function) || (closure.is_some() && arguments.is_empty()) {
            return outer;
        }
        let mut key = outer.unwrap_or_default();
        if let Some(class) = class.filter(|class| closure.is_none() && class.template().is_some()) {
            key.written.push(class.name());
            key.spelled.push(self.spell(class.ty()));
        }
        let pattern = self.program.pattern(function).map(Cursor::children).unwrap_or_default();
        let mut names = pattern.iter().filter(|child| child.is_template_parameter()).map(|parameter| parameter.name());
        let mut is_complete = !key.written.is_empty() || !arguments.is_empty();
        for argument in arguments {
            match (names.next().filter(|name| !name.is_empty() && !name.contains(':')), argument) {
                (Some(name), TemplateArgument::Type(ty)) => {
                    key.written.push(name);
                    key.spelled.push(self.spell(ty));
                }
                (Some(name), TemplateArgument::Integer(value)) => {
                    key.written.push(format!("::{NAMESPACE}::value<::{NAMESPACE}::bits({name})>"));
                    key.spelled.push(format!("::{NAMESPACE}::value<{value}ull>"));
                }
                _ => is_complete = false,
            }
        }
        // A pack and an `auto` parameter show in the types of the function's parameters.
        if !is_complete {
            let is_named = |parameter: &Cursor| parameter.kind() == Kind::Parameter && !parameter.name().is_empty();
            key.written.extend(pattern.into_iter().filter(is_named).map(|parameter| {
                format!("decltype({}){}", parameter.name(), if super::closure::is_pack(parameter) { "..." } else { "" })
            }));
            for parameter in function.parameters().into_iter().filter(is_named) {
                key.spelled.push(match parameter.ty().shape() {
                    Shape::Array(element, _) => format!("decltype(+*({} (*)[1]) 0)", self.spell(element)),
                    _ => self.spell(parameter.ty()),
                });
            }
        }
        Some(key)
    }

    fn spell(&mut self, ty: Type<'a>) -> String {
        if is_nameable(ty) {
            return plain_name(ty);
        }
        let name = match (ty.shape(), ty.tag()) {
            (Shape::Pointer(pointee), _) => self.spell(pointee) + " *",
            (Shape::Reference(referent), _) => {
                self.spell(referent) + if ty.is_rvalue_reference() { " &&" } else { " &" }
            }
            (_, Some(class)) if is_local(class) => {
                self.unnamed.push(class);
                self.origin(class).1
            }
            _ => {
                let (name, arguments) = (plain_name(ty.unqualified()), ty.template_arguments().into_iter().flatten());
                let arguments: Vec<String> = arguments.map(|argument| self.spell(argument)).collect();
                format!("{}<{} >", name.split('<').next().unwrap_or_default(), arguments.join(", "))
            }
        };
        if ty.is_const() { name + " const" } else { name }
    }

    /// The name that a lambda or a local class is given: as written at its definition, and as spelled.
    pub fn origin(&mut self, class: Cursor<'a>) -> (String, String) {
        let Key { written, spelled } = class.parent().and_then(|function| self.key(function)).unwrap_or_default();
        let name = |types| {
            format!("::{NAMESPACE}::origin<{} >", [vec![class.position().to_string()], types].concat().join(", "))
        };
        (name(written), name(spelled))
    }

    /// Has the host source give it that name.
    pub fn tag(&mut self, class: Cursor<'a>, host: &mut HostSource) {
        let (program, (origin, _)) = (self.program, self.origin(class));
        let kind = if class.is_closure() { Kind::Lambda } else { Kind::Declarations };
        let Some(range) = program.innermost(class, kind).and_then(Cursor::range) else { return };
        let end = program.source_offset(range.end - 1) + 1;
        if class.is_closure() {
            host.insert(program.source_offset(range.start), &format!(" ::{NAMESPACE}::named<{origin} >("));
            host.insert(end, ")");
        } else {
            host.insert(end, &format!(" (void) sizeof(::{NAMESPACE}::namer<{}, {origin} >);", class.name()));
        }
    }
}

fn is_local(class: Cursor) -> bool {
    class.is_closure() || class.ancestors().any(|around| around.kind() == Kind::Function)
}

/// Whether code at the end of the file can write the type.
pub fn is_nameable(ty: Type) -> bool {
    match (ty.shape(), ty.tag()) {
        (Shape::Pointer(inner) | Shape::Reference(inner) | Shape::Array(inner, _), _) => is_nameable(inner),
        (_, Some(class)) => {
            let outer = class.parent().filter(|parent| parent.kind() == Kind::Class);
            !is_local(class)
                && outer.is_none_or(|outer| is_nameable(outer.ty()))
                && ty.template_arguments().into_iter().flatten().all(is_nameable)
        }
        _ => true,
    }
}

pub fn plain_name(ty: Type) -> String {
    ty.name().replace("(anonymous namespace)::", "")
}
