//! Free source form. Lines are not cut at the line length: the host compiler refuses a statement that is too long,
//! and a directive may have any length.

use super::text::Text;
use super::{ScannedKind, Sentinel, is_blank, position, sentinel, skip_blanks};
use crate::Request;
use crate::syntax::Position;

const ACC: ScannedKind = ScannedKind::Directive(Sentinel::Acc);

pub fn scan<'a>(lines: impl Iterator<Item = (u32, &'a [u8])>, request: &Request, text: &mut Text) {
    // The start of the last line, if that ended with `&`.
    let mut continued: Option<Position> = None;
    for (index, line) in lines {
        let first = skip_blanks(line, 0);
        let Some((kind, mut start)) = classify(line, first, request) else { continue };
        let here = position(index, first);
        match continued {
            Some(_) if kind == text.kind() => {
                let mark = skip_blanks(line, start);
                if line.get(mark) == Some(&b'&') {
                    start = mark + 1;
                } else {
                    start = mark;
                    if !text.is_in_constant() {
                        text.push(b' ', position(index, mark));
                    }
                }
            }
            // The other model's directive may stand between the lines of one.
            Some(_) if kind != ScannedKind::Statement => {
                if kind == ACC {
                    text.broken_directive(here);
                }
                continue;
            }
            Some(last) => {
                abandon(last, text);
            }
            None if kind == ScannedKind::Statement => text.end_statement(),
            None => text.start_directive(kind, here),
        }
        continued = push_line(index, line, start, text).then_some(here);
    }
    if let Some(last) = continued {
        abandon(last, text);
    }
}

/// Ends a statement whose last line, at `last`, promised another.
fn abandon(last: Position, text: &mut Text) {
    let was_directive = text.kind() == ACC;
    text.end_statement();
    if was_directive {
        text.broken_directive(last);
    }
}

/// What the line holds and where that starts, or `None` for a comment.
fn classify(line: &[u8], first: usize, request: &Request) -> Option<(ScannedKind, usize)> {
    let ends_sentinel = |at: usize| line.get(at).is_none_or(|&byte| is_blank(byte) || byte == b'&');
    let is_empty = |at: usize| matches!(line[at..].trim_ascii_start(), [] | [b'!', ..]);
    match &line[first..] {
        [b'!', b'$', rest @ ..] => match sentinel(rest, request) {
            Some(model) if ends_sentinel(first + 5) => {
                (!is_empty(first + 5)).then_some((ScannedKind::Directive(model), first + 5))
            }
            _ if request.openmp && ends_sentinel(first + 2) && !is_empty(first + 2) => {
                Some((ScannedKind::Statement, first + 2))
            }
            _ => None,
        },
        [] | [b'!' | b'#', ..] => None,
        _ => Some((ScannedKind::Statement, first)),
    }
}

/// Returns whether the next line continues it.
fn push_line(index: u32, line: &[u8], start: usize, text: &mut Text) -> bool {
    for (offset, &byte) in line.iter().enumerate().skip(start) {
        match byte {
            b'!' if !text.is_in_constant() => break,
            b'&' => match line[offset + 1..].trim_ascii_start() {
                [] => return true,
                [b'!', ..] if !text.is_in_constant() => return true,
                _ => {}
            },
            _ => {}
        }
        text.push(byte, position(index, offset));
    }
    false
}
