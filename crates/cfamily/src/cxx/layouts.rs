//! Holds g++ to the layouts that device code assumes, which are clang's.

use std::collections::HashMap;

use gangway_directives::Lowered;

use super::closure::{self, Captured};
use super::{NAMESPACE, keys};
use crate::clang::{Cursor, Kind, Shape, Type};
use crate::errors::Unsupported;
use crate::host::HostSource;
use crate::lines::tokens;
use crate::program::Program;

/// The two compilers order implicit captures differently, so each is written out. Returns the closures with members.
pub fn fix_closures<'a>(program: &Program<'a>, shared: &[Type<'a>], host: &mut HostSource) -> Lowered<Vec<Cursor<'a>>> {
    let (mut closures, mut lists) = (Vec::new(), HashMap::new());
    for class in shared.iter().filter_map(|ty| ty.tag()).filter(|class| class.is_closure()) {
        let Some(lambda) = program.innermost(class, Kind::Lambda).filter(|_| !program.is_in_compute(class)) else {
            continue;
        };
        let captures = closure::captures(class);
        closures.extend((!captures.is_empty()).then_some(class));
        let implicit = captures.iter().filter(|captured| captured.is_implicit && captured.index == 0);
        let list = implicit.map(|captured| written(class, captured)).collect::<Vec<_>>().join(", ");
        match lists.insert(class.position(), list.clone()) {
            None => write_captures(program, lambda, &list, host),
            Some(other) if other == list => {}
            Some(_) => {
                let what = "a lambda whose implicit captures differ between instantiations".into();
                return Err(Unsupported { span: program.span(class).unwrap_or_default(), what }.into());
            }
        }
    }
    Ok(closures)
}

fn written(class: Cursor, Captured { field, word, .. }: &Captured) -> String {
    let variable = class.call_operator().and_then(|operator| closure::mentioned_at(operator, *field));
    let dots = if variable.is_some_and(closure::is_pack) { "..." } else { "" };
    format!("{}{word}{dots}", if field.ty().is_reference() { "&" } else { "" })
}

/// Makes `[=, &a]` into `[&a, list]`.
fn write_captures(program: &Program, lambda: Cursor, list: &str, host: &mut HostSource) {
    let Some(range) = lambda.range() else { return };
    let text = program.text(range.clone());
    let offset = |token: &[u8]| program.source_offset(range.start + (token.as_ptr().addr() - text.as_ptr().addr()));
    let words: Vec<&[u8]> = tokens(text).collect();
    let mut depth = 0;
    let closing = words.iter().find(|word| {
        depth += i32::from(**word == b"[") - i32::from(**word == b"]");
        depth == 0
    });
    if let ([_, default @ (b"=" | b"&"), next @ (b"," | b"]"), ..], Some(closing)) = (&words[..], closing) {
        let has_more = *next == b",";
        for dropped in [Some(default), has_more.then_some(next)].into_iter().flatten() {
            host.replace(offset(dropped)..offset(dropped) + 1, " ");
        }
        host.insert(offset(closing), &format!("{}{list}", if has_more && !list.is_empty() { ", " } else { "" }));
    }
}

/// An explicit instantiation may name what is private.
pub fn assertions(shared: &[Type]) -> String {
    let mut facts = Vec::new();
    for ty in shared.iter().filter(|ty| keys::is_nameable(**ty)) {
        let (Shape::Record { declaration, is_union }, name) = (ty.shape(), keys::plain_name(*ty)) else { continue };
        // The names that start with an underscore are a library's own, and differ between the compilers.
        if name.contains('(') || declaration.name().starts_with('_') {
            continue;
        }
        let word = tokens(declaration.text_between(declaration.position(), u32::MAX)).next();
        let is_typedef = matches!(word, Some(b"struct" | b"union" | b"class"));
        let name = format!(
            "{} ::{name}",
            if is_typedef {
                ""
            } else if is_union {
                "union"
            } else {
                "struct"
            }
        );
        facts.extend(ty.bytes().map(|bytes| (format!("sizeof({name})"), bytes)));
        facts.extend(ty.alignment().map(|bytes| (format!("alignof({name})"), bytes)));
        let has_offset = |member: &Cursor| {
            member.range().is_some()
                && member.bit_width().is_none()
                && !member.ty().is_anonymous_record()
                && !member.ty().is_reference()
        };
        for member in ty.members().into_iter().filter(has_offset) {
            facts.extend(
                member.member_offset().map(|bits| (format!("__builtin_offsetof({name}, {})", member.name()), bits / 8)),
            );
        }
    }
    let assertion =
        |(number, (fact, bytes))| format!("template struct {NAMESPACE}::layout<{number}, {fact}, {bytes}>;\n");
    facts.into_iter().enumerate().map(assertion).collect()
}
