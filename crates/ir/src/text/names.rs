//! How names and strings are spelled.

use std::collections::HashMap;

use crate::{Arena, Id};

/// A spelling for each name of one name space, no two alike.
#[derive(Default)]
pub(super) struct Spellings(Vec<String>);

impl Spellings {
    pub fn new<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let mut seen: HashMap<&str, usize> = HashMap::new();
        let unique = |name: &'a String| match *seen.entry(name).and_modify(|count| *count += 1).or_insert(1) {
            1 => spell(name),
            count => format!("{}#{count}", stem(name)),
        };
        Self(names.map(unique).collect())
    }

    pub fn of<T>(arena: &Arena<T>, name: impl Fn(&T) -> &String) -> Self {
        Self::new(arena.iter().map(|(_, item)| name(item)))
    }

    pub fn at(&self, index: usize) -> String {
        self.0.get(index).cloned().unwrap_or_else(|| format!("?{index}"))
    }

    pub fn get<T>(&self, id: Id<T>) -> String {
        self.at(id.index())
    }
}

/// The spelling of the first thing that has this name.
pub(super) fn spell(name: &str) -> String {
    let is_reserved =
        matches!(name, "" | "true" | "false" | "null" | "inf" | "nan") || super::scalar_type(name).is_some();
    stem(name) + if is_reserved { "#1" } else { "" }
}

fn stem(name: &str) -> String {
    let is_identifier = name.bytes().all(is_word_byte) && !name.starts_with(|first: char| first.is_ascii_digit());
    if is_identifier { name.to_owned() } else { format!("'{}'", name.as_bytes().escape_ascii()) }
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The name that a word spells.
pub(super) fn unspell(word: &str) -> Option<String> {
    match word.strip_prefix('\'') {
        Some(quoted) => String::from_utf8(unescape(quoted.rsplit_once('\'')?.0)?).ok(),
        None => word.split('#').next().map(str::to_owned),
    }
}

pub(super) fn quote(bytes: impl AsRef<[u8]>) -> String {
    format!("\"{}\"", bytes.as_ref().escape_ascii())
}

/// The reverse of `escape_ascii`.
pub(super) fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut bytes = text.bytes();
    let mut plain = Vec::new();
    while let Some(byte) = bytes.next() {
        plain.push(match (byte == b'\\').then(|| bytes.next()) {
            None => byte,
            Some(Some(b'n')) => b'\n',
            Some(Some(b'r')) => b'\r',
            Some(Some(b't')) => b'\t',
            Some(Some(b'x')) => u8::from_str_radix(str::from_utf8(&[bytes.next()?, bytes.next()?]).ok()?, 16).ok()?,
            Some(Some(escaped @ (b'\\' | b'\'' | b'"'))) => escaped,
            Some(_) => return None,
        });
    }
    Some(plain)
}
