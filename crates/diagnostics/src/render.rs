use std::collections::HashSet;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Remark, Report, Severity, SourceMap, Span};

/// The message with an excerpt for each of its places. It ends in a newline.
pub fn render(report: &Report, sources: &SourceMap, colored: bool) -> String {
    let level = match report.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let mut group = Group::with_title(level.primary_title(&report.message).id(report.code));
    let labels = report.labels.iter().map(|(span, text)| (*span, AnnotationKind::Context, Some(text)));
    for (span, kind, label) in [(report.span, AnnotationKind::Primary, None)].into_iter().chain(labels) {
        let path = sources.path(span.file).to_string_lossy();
        group = match excerpt(sources, span) {
            Some((line, marked)) => {
                let snippet = Snippet::source(line).line_start(span.line as usize).path(path);
                group.element(snippet.annotation(kind.span(marked).label(label)))
            }
            None => group
                .element(Origin::path(path).line(span.line as usize))
                .elements(label.map(|text| Level::NOTE.message(text))),
        };
    }
    group = group.elements(report.help.iter().map(|text| Level::HELP.message(text)));
    let renderer = if colored { Renderer::styled() } else { Renderer::plain() };
    renderer.render(&[group]) + "\n"
}

/// One `file:line: text` line for each distinct remark, in the order of the source.
pub fn render_remarks(remarks: &[Remark], sources: &SourceMap) -> String {
    let line = |remark: &Remark| format!("{}: {}\n", sources.locate(remark.span), remark.text);
    distinct_in_source_order(remarks).into_iter().map(line).collect()
}

pub(crate) fn distinct_in_source_order(remarks: &[Remark]) -> Vec<&Remark> {
    let mut seen = HashSet::new();
    let is_new = |remark: &&Remark| seen.insert((remark.span.file, remark.span.line, remark.text.clone()));
    let mut distinct: Vec<&Remark> = remarks.iter().filter(is_new).collect();
    distinct.sort_by_key(|remark| (remark.span.file, remark.span.line));
    distinct
}

/// The span's line, and the part of it to underline.
fn excerpt(sources: &SourceMap, span: Span) -> Option<(String, Range<usize>)> {
    let file = std::fs::read(sources.path(span.file)).ok()?;
    let line = file.split(|&byte| byte == b'\n').nth(span.line.checked_sub(1)? as usize)?.trim_ascii_end();
    let (start, end) = match span.column as usize {
        column if (1..=line.len()).contains(&column) => {
            (column - 1, line.len().min(column - 1 + span.length.max(1) as usize))
        }
        _ => (line.len() - line.trim_ascii_start().len(), line.len()),
    };
    let [before, marked, after] = [&line[..start], &line[start..end], &line[end..]].map(String::from_utf8_lossy);
    Some((format!("{before}{marked}{after}"), before.len()..before.len() + marked.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render_in(text: &[u8], line: u32, column: u32, length: u32) -> String {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let mut sources = SourceMap::default();
        let span = Span { file: sources.intern(file.path()), line, column, length };
        let report = Report { code: "sample", ..Report::error(span, "wrong").help("mend it") };
        render(&report, &sources, false).replace(file.path().to_str().unwrap(), "FILE")
    }

    #[test]
    fn underlines_the_span_after_latin_1_text() {
        let shown = render_in(b"first\r\n\xe9 copyuot(a)\r\n", 2, 3, 7);
        assert!(shown.contains("FILE:2:3"), "{shown}");
        assert!(shown.contains("2 | \u{fffd} copyuot(a)\n  |   ^^^^^^^\n"), "{shown}");
        assert!(shown.contains("help: mend it"), "{shown}");
    }

    #[test]
    fn names_the_line_even_if_the_file_lacks_it() {
        assert!(render_in(b"only\n", 9, 0, 0).contains("FILE:9"));
    }
}
