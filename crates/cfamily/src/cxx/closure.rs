//! What a lambda captures. libclang shows only unnamed members, each placed at a mention of what it holds.

use crate::clang::{Cursor, Kind};
use crate::lines::tokens;

/// The name of the member that holds `this` or `*this`.
pub const THIS: &str = "this";

pub struct Captured<'a> {
    pub field: Cursor<'a>,
    /// As the source says it, which for a pack is the same for each element.
    pub word: String,
    /// Which element of a pack it is.
    pub index: usize,
    /// The brackets do not list it.
    pub is_implicit: bool,
}

impl Captured<'_> {
    pub fn name(&self) -> String {
        member_name(&self.word, self.index)
    }
}

pub fn captures(closure: Cursor) -> Vec<Captured> {
    let body = closure.call_operator().and_then(|operator| operator.children().pop());
    let mut list: Vec<Captured> = Vec::new();
    for field in closure.ty().members() {
        let at = field.position();
        let is_implicit = body.is_some_and(|body| at >= body.extent()[0]);
        let word = tokens(field.text_between(at, u32::MAX)).next().unwrap_or_default();
        let is_variable =
            if is_implicit { body.and_then(|body| mentioned_at(body, field)).is_some() } else { word != b"*" };
        let word = if is_variable { String::from_utf8_lossy(word).into_owned() } else { THIS.into() };
        let index = list.iter().filter(|earlier| earlier.word == word).count();
        list.push(Captured { field, word, index, is_implicit });
    }
    list
}

/// The variable that `code` names at the place of a closure's member.
pub fn mentioned_at<'a>(code: Cursor<'a>, field: Cursor) -> Option<Cursor<'a>> {
    let mut found = None;
    code.any(&mut |node| {
        let is_there = matches!(node.kind(), Kind::Name | Kind::Capture) && node.position() == field.position();
        found = is_there
            .then(|| node.referenced())
            .flatten()
            .filter(|it| matches!(it.kind(), Kind::Variable | Kind::Parameter));
        found.is_some()
    });
    found
}

/// The member that would hold the variable.
pub fn member_for(variable: Cursor) -> String {
    member_name(&variable.name(), namesakes(variable).iter().position(|it| *it == variable).unwrap_or(0))
}

/// The elements of the pack that a parameter belongs to.
pub fn namesakes(variable: Cursor) -> Vec<Cursor> {
    let function = variable.parent().filter(|_| variable.kind() == Kind::Parameter);
    let mut parameters = function.map_or(vec![variable], Cursor::parameters);
    parameters.retain(|parameter| parameter.name() == variable.name());
    parameters
}

pub fn is_pack(variable: Cursor) -> bool {
    variable.text_between(variable.extent()[0], variable.position()).trim_ascii_end().ends_with(b"...")
}

/// The host's expression for the address of a pack's element, which holds for a shorter pack too.
pub fn pack_address(element: Cursor) -> String {
    let index = namesakes(element).iter().position(|it| *it == element).unwrap_or(0);
    format!("::{}::pack_element({index}, {}...)", super::NAMESPACE, element.name())
}

fn member_name(word: &str, index: usize) -> String {
    if index == 0 { word.into() } else { format!("{word}__{index}") }
}
