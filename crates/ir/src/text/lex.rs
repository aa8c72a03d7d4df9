use super::ParseError;
use super::names::is_word_byte;

/// A line that is not blank.
pub(super) struct Line<'t> {
    pub number: usize,
    /// Words, numbers, strings with their quotes, and punctuation. The first byte tells which.
    pub tokens: Vec<&'t str>,
    /// What follows the `@`.
    pub spans: &'t str,
}

const LONG_PUNCTUATION: [&str; 12] = ["..=", "..", "::", "->", "||", "&&", "==", "!=", "<=", ">=", "<<", ">>"];

pub(super) fn lines(text: &str) -> Result<Vec<Line<'_>>, ParseError> {
    let mut lines = Vec::new();
    for (text, number) in text.lines().zip(1..) {
        let mut tokens = Vec::new();
        let mut rest = text.trim_start();
        while !(rest.is_empty() || rest.starts_with("//") || rest.starts_with('@')) {
            let length = token_length(rest).ok_or(ParseError { line: number, message: "a quote is open".into() })?;
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
        let spans = rest.strip_prefix('@').and_then(|spans| spans.split("//").next()).unwrap_or_default();
        if !tokens.is_empty() {
            lines.push(Line { number, tokens, spans });
        }
    }
    Ok(lines)
}

pub(super) fn is_word(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_alphabetic() || matches!(first, '_' | '#' | '\''))
}

pub(super) fn is_number(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit())
}

fn token_length(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let skip = |from: usize, test: fn(u8) -> bool| from + bytes[from..].iter().take_while(|byte| test(**byte)).count();
    let digits = |from: usize| skip(from, |byte| byte.is_ascii_digit());
    if is_number(text) {
        let whole = digits(0);
        let fraction = if let [b'.', b'0'..=b'9', ..] = bytes[whole..] { digits(whole + 1) } else { whole };
        Some(if let [b'e', b'-' | b'0'..=b'9', ..] = bytes[fraction..] { digits(fraction + 2) } else { fraction })
    } else if is_word(text) {
        let stem = if bytes[0] == b'\'' { quoted_length(bytes)? } else { skip(0, is_word_byte) };
        Some(if bytes.get(stem) == Some(&b'#') { digits(stem + 1) } else { stem })
    } else if bytes[0] == b'"' {
        quoted_length(bytes)
    } else {
        let long = LONG_PUNCTUATION.iter().find(|long| text.starts_with(**long));
        Some(long.map_or(text.ceil_char_boundary(1), |long| long.len()))
    }
}

fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut end = 1;
    while *bytes.get(end)? != bytes[0] {
        end += if bytes[end] == b'\\' { 2 } else { 1 };
    }
    Some(end + 1)
}
