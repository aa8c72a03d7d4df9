use gangway_diagnostics::{Diagnostics, SourceMap};
use proptest::prelude::*;

use crate::SourceForm::{self, Fixed, Free};
use crate::prescan::prescan;
use crate::syntax::{DeclarationKind, Expr, ExprKind, LoopControl, SourceFile, Statement, StatementKind, Unit};
use crate::testing::{request, seeded};

const EVERY_STATEMENT: &str = include_str!("every_statement.f90");

/// The tree, and each error as `line code`.
fn parse_bytes(source: &[u8], form: SourceForm) -> (SourceFile, Vec<String>) {
    let mut diagnostics = Diagnostics::default();
    let file = super::parse(&prescan(&request(source, form), &mut SourceMap::default()), &mut diagnostics);
    (file, diagnostics.reports().iter().map(|report| format!("{} {}", report.span.line, report.code)).collect())
}

fn parse(source: &str, form: SourceForm) -> SourceFile {
    let (file, errors) = parse_bytes(source.as_bytes(), form);
    assert_eq!(errors, [""; 0]);
    file
}

fn errors(source: &str) -> Vec<String> {
    parse_bytes(source.as_bytes(), Free).1
}

fn outline(source: &str, form: SourceForm) -> String {
    outline_block(&parse(source, form).units[0].body)
}

fn outline_block(block: &[Statement]) -> String {
    block.iter().map(outline_statement).collect::<Vec<_>>().join("; ")
}

fn outline_statement(statement: &Statement) -> String {
    let head = match &statement.kind {
        StatementKind::Assign(assignment) => format!("{}={}", assignment.target, assignment.value),
        StatementKind::Do(repeat) if let LoopControl::Counted(counter) = &repeat.control => {
            format!("do {}", counter.variable.text)
        }
        StatementKind::Construct(construct) => format!("!{}", construct.directive.parsed.name),
        StatementKind::Directive(directive) => {
            let variables: Vec<_> = directive.parsed.data.iter().map(|item| item.var.to_string()).collect();
            format!("!{} {}", directive.parsed.name, variables.join(" "))
        }
        other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect(),
    };
    let label = statement.label.map(|label| format!("{label} ")).unwrap_or_default();
    statement.blocks().into_iter().fold(label + &head, |text, block| format!("{text} {{{}}}", outline_block(block)))
}

fn grouped(expr: &Expr) -> String {
    match &expr.kind {
        ExprKind::Binary(op, left, right) => format!("({}{}{})", grouped(left), op.spelling(), grouped(right)),
        ExprKind::Unary(op, operand) => format!("({op:?} {})", grouped(operand)),
        _ => expr.to_string(),
    }
}

#[test]
fn operators_group_by_precedence() {
    for (text, expected) in [
        ("a - b - c * d / e", "((a-b)-((c*d)/e))"),
        ("-a ** b ** c * d + e", "((Minus ((a**(b**c))*d))+e)"),
        ("a ** -b * c", "((a**(Minus b))*c)"),
        (".not. a < b .and. c .or. d .xor. e", "((((Not (a<b)).and.c).or.d).neqv.e)"),
        ("1.eq.n.and.2.e1.GT.1.D-3_wp", "((1==n).and.(2.e1>1.d-3_wp))"),
        ("a .cross. .inv. b + c // d", "(a.cross.(((Defined(\"inv\") b)+c)//d))"),
        ("(/ (i / 2, i = 1, 9, 2), 4 /)", "[(i/2,i=1,9,2),4]"),
        ("[real(8) :: (1, 2)] + s%a(::2, n:, k=1)[1]", "([real(8)::(1,2)]+s%a(::2,n:,k=1)[1])"),
        ("'It''s ; ! &'(1:2) // k_\"\" // Z'Ff'", "(('It''s ; ! &'(1:2)//k_'')//z'ff')"),
    ] {
        let file = parse(&format!("x = {text}\nend"), Free);
        let StatementKind::Assign(assignment) = &file.units[0].body[0].kind else { panic!("{text}") };
        assert_eq!(grouped(&assignment.value), expected);
    }
}

#[test]
fn every_statement_parses_in_both_forms() {
    let in_fixed_form = EVERY_STATEMENT.lines().map(|line| {
        let (label, text) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
        let pieces: Vec<_> = text.as_bytes().chunks(66).map(String::from_utf8_lossy).collect();
        format!("{label:6}{}\n", pieces.join("\n     &"))
    });
    let files = [parse(EVERY_STATEMENT, Free), parse(&in_fixed_form.collect::<String>(), Fixed)];
    let outlines = files.map(|file| {
        assert!(file.unparsed().is_empty(), "{:?}", file.unparsed());
        let outline = |unit: &Unit| (unit.name.text.clone(), unit.declarations.len(), outline_block(&unit.body));
        file.units.iter().map(outline).collect::<Vec<_>>()
    });
    assert_eq!(outlines[0].iter().map(|(name, ..)| name).collect::<Vec<_>>(), ["shapes", "bodies", "old", "", "main"]);
    assert_eq!(outlines[0], outlines[1]);
}

#[test]
fn free_form_joins_and_splits_lines() {
    let source = "\u{feff}A = 1; b = 'x &\r\n ! comment\r\n  &y' // c&\r\n&d ! it's\r\n\
                  !$ACC UPDATE &\n\n!$acc& host(a, & ! why\n!$acc /blk/)\n!$ e = 2\n!$acceleration\n!@acc g = 4\n10\tf = 3\nend";
    assert_eq!(outline(source, Free), "a=1; b='x y'//cd; !update a /blk/; e=2; g=4; 10 f=3");
}

#[test]
fn fixed_form_ignores_blanks_and_far_columns() {
    let source = [
        "C     comment",
        &format!("{:72}SEQ00010", "      DO 1 0 I = 1. 5"),
        "      DO10J=1,",
        "*     comment",
        "     !  5",
        "\tK = 4HA'!; +",
        "\t1 2 ! comment",
        "D     K = 0",
        "c$acc update",
        "*$acc&host(k)",
        "c$    L = 1",
        " 1 0 0IF (I) = 1",
        "      END",
    ];
    assert_eq!(outline(&source.join("\n"), Fixed), "do10i=1.5; do j {k='A''!;'+2; !update k; l=1; 10 if(i)=1}");
}

#[test]
fn labels_end_loops_and_mark_landings() {
    let source = "do 1 i=1,2\n!$acc parallel loop\ndo 1 j=1,2\n1 a=1\ndo 2 k=1,2\nif (a) then\n3 end if\n2 end do\nend";
    assert_eq!(outline(source, Free), "do i {!parallel loop {do j {1 a=1}}}; do k {If {}; 3 Continue; 2 Continue}");
}

#[test]
fn directives_hold_what_they_govern() {
    let source = "!$acc data copy(a)\n!$acc kernels loop\ndo i=1,2\n!$acc atomic capture\na=1\nb=a\nc=b\nend do\n\
                  !$acc end kernels\n!$acc serial\n!$acc loop\ndo j=1,2\nenddo\n!$acc endserial\n!$acc end data\nend";
    assert_eq!(
        outline(source, Free),
        "!data {!kernels loop {do i {!atomic {a=1; b=a}; c=b}}; !serial {!loop {do j {}}}}"
    );
}

#[test]
fn statement_functions_differ_from_elements() {
    let count = |source: &str| {
        let is_function = |kind: &&DeclarationKind| matches!(kind, DeclarationKind::StatementFunction(_));
        parse(source, Free).units[0].declarations.iter().map(|each| &each.kind).filter(is_function).count()
    };
    assert_eq!(count("real a, g\ncommon a(3)\nf(x) = x\ng(x, y) = y\na(i) = 1\nend"), 2);
    assert_eq!(count("use m\nf(i) = 1\nend"), 0);
    assert_eq!(count("use m\nf(i) = 1\nreal y\nend"), 1);
}

#[test]
fn unknown_text_is_kept_in_its_place() {
    let source = "real, device :: gpu(3)\nif (a ?) then\n!$acc wait\nelse\nb = 1\nend if\ncall k<<<1, 2>>>\nc = 1\nend";
    assert_eq!(outline(source, Free), "Block {Unparsed; !wait ; b=1}; Unparsed; c=1");
    let file = parse(source, Free);
    let unparsed = file.unparsed();
    assert_eq!(unparsed[0].words, ["real", "device", "gpu"]);
    assert_eq!((unparsed[1].span.line, unparsed[1].span.column, unparsed[1].problem.as_str()), (2, 7, "expected `)`"));
}

#[test]
fn misplaced_directives_are_errors() {
    for (source, expected) in [
        ("!$acc parallel\na = 1\nend", "1 unclosed-construct"),
        ("do 1 i=1,2\n!$acc data copy(a)\ndo 1 j=1,2\n1 a=1\nend", "2 unclosed-construct"),
        ("a = 1\n!$acc end data\nend", "2 unmatched-end"),
        ("!$acc parallel loop\na = 1\n!$acc end parallel loop\nend", "1 nothing-to-govern"),
        ("!$acc update host(a) &\na = 1\nend", "1 broken-continuation"),
        ("a = &\n!$acc wait\n1\nend", "2 broken-continuation"),
        ("!$acc update host(a(1 2))\nend", "1 malformed-argument"),
        ("module m\n!$acc wait\nend", "2 misplaced-directive"),
    ] {
        assert_eq!(errors(source), [expected], "{source}");
    }
}

#[test]
fn includes_and_markers_give_the_users_lines() {
    let folder = tempfile::tempdir().unwrap();
    let included = folder.path().join("größe 1.inc");
    std::fs::write(&included, "\nb = 2\ninclude 'größe 1.inc'").unwrap();
    let source = "# 40 \"a \\\"b\\\".F90\" 2\na = 1\nINCLUDE \"größe 1.inc\" ! sizes\nc = 3\nend";
    let search_paths = &[folder.path().to_owned()];
    let request = crate::Request { search_paths, ..request(source.as_bytes(), Free) };
    let mut files = SourceMap::default();
    let file = super::parse(&prescan(&request, &mut files), &mut Diagnostics::default());
    let places: Vec<_> = file.units[0].body.iter().map(|statement| files.locate(statement.span)).collect();
    assert_eq!(places, ["a \"b\".F90:40", &format!("{}:2", included.display()), "a \"b\".F90:42"]);
    assert_eq!(file.unparsed().len(), 1, "the file includes itself");
}

#[test]
fn depth_is_limited_far_above_real_code() {
    let nested = |depth| {
        format!(
            "{}x={}1{}\n{}end",
            "do\n".repeat(depth),
            "f(".repeat(depth),
            ")".repeat(depth),
            "enddo\n".repeat(depth)
        )
    };
    assert!(parse(&nested(140), Free).unparsed().is_empty());
    assert_eq!(errors(&nested(10_000)), ["150 nested-too-deeply"]);
    for (start, repeated) in [("x=", "("), ("x=1", "+1"), ("x=a", "%a"), ("x=", "-"), ("", "if(a)"), ("", "procedure(")]
    {
        assert_eq!(parse(&format!("{start}{}x\nend", repeated.repeat(5000)), Free).unparsed().len(), 1, "{repeated}");
    }
}

#[test]
fn damaged_source_never_panics() {
    let directives =
        "!$acc parallel loop copy(a(1:n)) &\n!$acc& if(x)\nc$acc data\n     &\t4H;'\n!$acc end data\n!$omp do\n";
    let whole = format!("{directives}{EVERY_STATEMENT}").into_bytes();
    let splices = prop::collection::vec((0..whole.len(), 0..30usize, 0..whole.len() - 60, 0..60usize), 1..60);
    let result = seeded(150).run(&splices, |splices| {
        let mut source = whole.clone();
        for (at, removed, from, length) in splices {
            let range = at.min(source.len())..(at + removed).min(source.len());
            let from = if from % 3 == 0 { from % directives.len() } else { from };
            source.splice(range, whole[from..from + length].iter().copied());
        }
        let lines = source.split(|&byte| byte == b'\n').count() as u32;
        for form in [Free, Fixed] {
            let (file, _) = parse_bytes(&source, form);
            prop_assert!(file.unparsed().iter().all(|unparsed| (1..=lines).contains(&unparsed.span.line)));
        }
        Ok(())
    });
    result.unwrap();
}
