//! Fixed source form.

use std::ops::Range;

use super::text::Text;
use super::{ScannedKind, Sentinel, is_blank, position, sentinel, skip_blanks};
use crate::Request;

/// The columns before the statement's: five for a label and one for the continuation mark.
const MARGIN: usize = 6;

/// The parts of a line that is not a comment.
struct Fields {
    kind: ScannedKind,
    label: Range<usize>,
    is_continuation: bool,
    statement: Range<usize>,
    /// The blanks that would fill it to the line length.
    padding: usize,
}

pub fn scan<'a>(lines: impl Iterator<Item = (u32, &'a [u8])>, request: &Request, text: &mut Text) {
    // The end of the last line, and its padding.
    let (mut end, mut padding) = (position(0, 0), 0);
    for (index, line) in lines {
        let Some(fields) = split(line, request) else { continue };
        if fields.is_continuation && fields.kind == text.kind() {
            let blanks =
                if text.is_in_constant() { padding } else { usize::from(padding > 0 || request.line_length.is_none()) };
            (0..blanks).for_each(|_| text.push(b' ', end));
        } else if fields.kind == ScannedKind::Statement {
            text.end_statement();
            fields.label.for_each(|offset| text.push(line[offset], position(index, offset)));
        } else if !fields.is_continuation {
            text.start_directive(fields.kind, position(index, 0));
        } else {
            if fields.kind == ScannedKind::Directive(Sentinel::Acc) {
                text.broken_directive(position(index, 0));
            }
            continue;
        }
        (end, padding) = (position(index, fields.statement.end.saturating_sub(1)), fields.padding);
        for offset in fields.statement {
            if line[offset] == b'!' && !text.is_in_constant() {
                break;
            }
            text.push(line[offset], position(index, offset));
        }
    }
}

fn split(line: &[u8], request: &Request) -> Option<Fields> {
    let (kind, label_start) = classify(line, request)?;
    let margin = &line[..line.len().min(MARGIN)];
    // A tab in the margin stands for the rest of it, and a digit after that is a continuation mark.
    let (label_end, is_continuation, start) = match margin.iter().position(|&byte| byte == b'\t') {
        Some(tab) if matches!(line.get(tab + 1), Some(b'1'..=b'9')) => (tab, true, tab + 2),
        Some(tab) => (tab, false, tab + 1),
        None => {
            (margin.len().min(MARGIN - 1), !matches!(margin.get(MARGIN - 1), None | Some(b' ' | b'0')), margin.len())
        }
    };
    let label = label_start..label_end;
    let width = request.line_length.map(|length| length.saturating_sub(MARGIN));
    let statement = start..width.map_or(line.len(), |width| line.len().min(start + width));
    let is_label = line[label.clone()].iter().all(|&byte| byte.is_ascii_digit() || is_blank(byte));
    let is_empty = matches!(line[statement.clone()].trim_ascii_start(), [] | [b'!', ..]);
    let is_comment = !is_label || is_empty && !is_continuation && line[label.clone()].trim_ascii().is_empty();
    let padding = width.map_or(0, |width| width - statement.len());
    (!is_comment).then_some(Fields { kind, label, is_continuation, statement, padding })
}

/// What the line holds and where its label may start, or `None` for a comment.
fn classify(line: &[u8], request: &Request) -> Option<(ScannedKind, usize)> {
    match line {
        [b'!' | b'c' | b'C' | b'*', b'$', rest @ ..] => match sentinel(rest, request) {
            Some(model) => Some((ScannedKind::Directive(model), 5)),
            None => request.openmp.then_some((ScannedKind::Statement, 2)),
        },
        [b'd' | b'D', ..] => request.debug_lines.then_some((ScannedKind::Statement, 1)),
        _ => (skip_blanks(line, 0) < line.len()).then_some((ScannedKind::Statement, 0)),
    }
}
