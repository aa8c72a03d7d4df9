//! What the rewritten source does when it runs is tested by the programs in `tests/programs/fortran`.

use super::*;
use crate::SourceForm::{self, Fixed, Free};
use crate::parse::parse;
use crate::prescan::prescan;
use crate::testing::request;

/// With each compute construct replaced by a call that has no words.
fn rewrite(text: &str, form: SourceForm, symbol: &str) -> (String, Diagnostics) {
    fn replace(block: &[Statement], host: &mut Rewriter, call: &Call) {
        for statement in block {
            match statement.kind {
                StatementKind::Construct(_) => host.replace_construct(statement, call),
                _ => statement.blocks().into_iter().for_each(|inner| replace(inner, host, call)),
            }
        }
    }
    let (mut files, mut diagnostics) = (SourceMap::default(), Diagnostics::default());
    let source = prescan(&request(text.as_bytes(), form), &mut files);
    let file = parse(&source, &mut diagnostics);
    let mut host = Rewriter::new(&source, &file);
    replace(&file.units[0].body, &mut host, &Call { symbol: symbol.to_owned(), words: Vec::new(), guard: None });
    (String::from_utf8(host.finish(&files, &mut diagnostics)).unwrap(), diagnostics)
}

/// The lines that have code, each after the number that gfortran gives it. Of the call's block, only the call.
fn numbered(text: &str) -> String {
    let (mut number, mut lines) = (0, Vec::new());
    for line in text.lines().map(str::trim) {
        if let Some(marker) = line.strip_prefix("# ") {
            number = marker.strip_suffix(" \"user.f\"").unwrap().parse().unwrap();
            continue;
        }
        if !line.is_empty() && !["gangway_", "block", "$acc"].iter().any(|hidden| line.contains(hidden))
            || line.starts_with("call")
        {
            lines.push(format!("{number}: {}", line.split_whitespace().collect::<Vec<_>>().join(" ")));
        }
        number += 1;
    }
    lines.join(" | ")
}

#[test]
fn labels_leave_the_dead_code() {
    let (text, _) = rewrite("do 1 i=1,2\n!$acc parallel loop\n5 do 1 j=1,2\n1 a=1; b=2\nend", Free, "k");
    let expected = "1: do 1 i=1,2 | 2: 5 continue | 2: call k(gangway_frame) | 2: if (.false.) then | 3: do j=1,2 | \
                    4: a=1 | 4: end do | 4: end if | 4: 1 continue | 4: b=2 | 5: end";
    assert_eq!(numbered(&text), expected);
}

#[test]
fn openacc_takes_the_loop_from_openmp() {
    let source = "!$omp parallel\n!$omp do &\n!$omp private(t)\n!$acc parallel loop\ndo i=1,2\nend do\n!$omp end do\n\
                  !$omp end parallel\nend";
    let expected = "1: !$omp parallel | 4: !$omp single | 4: continue | 4: call k(gangway_frame) | 4: !$omp end single | \
                    4: if (.false.) then | 5: do i=1,2 | 6: end do | 6: end if | 8: !$omp end parallel | 9: end";
    assert_eq!(numbered(&rewrite(source, Free, "k").0), expected);

    let source = "!$acc parallel loop\n!$omp target teams loop\ndo i=1,2\nend do\n!$omp target update to(a)\nend";
    let (text, diagnostics) = rewrite(source, Free, "k");
    assert!(!text.contains("teams") && !text.contains("single"), "{text}");
    let errors: Vec<_> = diagnostics.reports().iter().map(|report| (report.span.line, report.code)).collect();
    assert_eq!(errors, [(5, "openmp-offload")]);
}

#[test]
fn long_statements_are_continued_within_the_line_length() {
    let symbol = "k".repeat(63);
    for (form, length) in [(Fixed, 72), (Free, 132)] {
        let (text, _) = rewrite("!$acc serial\n      a=1\n!$acc end serial\n      end", form, &symbol);
        assert_eq!(text.lines().map(str::len).max(), Some(length));
        let again = prescan(&request(text.as_bytes(), form), &mut SourceMap::default());
        let file = parse(&again, &mut Diagnostics::default());
        let StatementKind::Block(_, body) = &file.units[0].body[0].kind else { panic!("{text}") };
        assert!(matches!(&body[1].kind, StatementKind::Call(callee, _) if callee.as_name() == Some(&symbol)));
    }
}
