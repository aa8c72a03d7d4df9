//! Users' names and text, made safe to stand in C.

use std::collections::HashMap;
use std::fmt::Write;

/// Gives names that end in `_` or `_N`, as no keyword, library function or name of the prelude does.
#[derive(Default)]
pub struct Namer {
    uses: HashMap<String, u32>,
}

impl Namer {
    pub fn fresh(&mut self, wanted: &str) -> String {
        let stem = identifier(wanted);
        let uses = self.uses.entry(stem.clone()).or_default();
        *uses += 1;
        if *uses == 1 { format!("{stem}_") } else { format!("{stem}_{uses}") }
    }
}

/// Letters and digits joined by single underscores, starting with a letter.
pub fn identifier(name: &str) -> String {
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    if joined.starts_with(|c: char| c.is_ascii_alphabetic()) { joined } else { format!("t{joined}") }
}

/// A C string literal that holds exactly these bytes.
pub fn quoted(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::from('"');
    for &byte in bytes.as_ref() {
        match byte {
            b'\n' => text.push_str("\\n"),
            // The question mark could start a trigraph.
            b'"' | b'\\' | b'?' => text.extend(['\\', char::from(byte)]),
            b' '..=b'~' => text.push(char::from(byte)),
            _ => drop(write!(text, "\\{byte:03o}")),
        }
    }
    text + "\""
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_apart() {
        let mut namer = Namer::default();
        let names = ["a", "a", "a_2", "_a", "int", "", "grid%cell", "2d"].map(|name| namer.fresh(name));
        assert_eq!(names, ["a_", "a_2", "a_2_", "a_3", "int_", "t_", "grid_cell_", "t2d_"]);
    }

    #[test]
    fn text_stays_text() {
        assert_eq!(quoted(b"\");\\\n??/\xe91"), r#""\");\\\n\?\?/\3511""#);
    }
}
