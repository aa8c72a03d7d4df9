//! `@FILE` arguments, in GCC's syntax: words apart by white space, with quotes and backslashes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use crate::error::{Error, Result};

const DEEPEST_NESTING: usize = 64;

/// Replaces each `@FILE` by the file's words. As in GCC, it stays a plain word if there is no such file.
pub fn expand(words: impl IntoIterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut expanded = vec![];
    words.into_iter().try_for_each(|word| expand_into(&mut expanded, word, 0))?;
    Ok(expanded)
}

fn expand_into(expanded: &mut Vec<OsString>, word: OsString, depth: usize) -> Result<()> {
    let text = word.as_bytes().strip_prefix(b"@").and_then(|path| std::fs::read(OsStr::from_bytes(path)).ok());
    match text {
        None => expanded.push(word),
        Some(_) if depth == DEEPEST_NESTING => {
            return Err(Error::Message(format!("the response file `{}` includes itself", word.display())));
        }
        Some(text) => split(&text).into_iter().try_for_each(|word| expand_into(expanded, word, depth + 1))?,
    }
    Ok(())
}

pub fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote) = (vec![], None::<Vec<u8>>, None);
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.get_or_insert_default().extend(bytes.next()),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => {
                word.get_or_insert_default();
                quote = Some(byte);
            }
            (_, None) if byte.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(byte),
        }
    }
    words.into_iter().chain(word).map(OsString::from_vec).collect()
}

/// The text of a response file that holds these words.
pub fn join(words: &[OsString]) -> Vec<u8> {
    let mut text = vec![];
    for word in words {
        text.push(b'"');
        for &byte in word.as_bytes() {
            if matches!(byte, b'"' | b'\\') {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.extend(b"\"\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splits_as_gcc_does() {
        let words = split(b"-c  'a b.c'\r\n-DS=\\\"x\\\" \"it's\"\t\"\" c\\ d");
        assert_eq!(words, ["-c", "a b.c", "-DS=\"x\"", "it's", "", "c d"]);
    }

    #[test]
    fn any_words_survive_a_response_file() {
        let words = ["", "a b", "\\", "\"'", "line\nbreak", "é"].map(OsString::from);
        assert_eq!(split(&join(&words)), words);
    }
}
