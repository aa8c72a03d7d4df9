use gangway_ir::{Stage, verify};

use super::*;

const CALLER: &str = r#"source "main.c"
record cell size 16 align 8 {
  next: *cell at 0
  mass: f64 at 8
}
global gravity: f64 symbol "gravity"

launcher main "open" {  @4
  capture c: *cell array
  capture bytes: *u8 array
  serial {
    var weight: f64 = ::gravity
    call weigh(c, bytes) -> weight  @6
  }
}

launcher main#2 "closed" {  @9
  serial {
    call helper()
  }
}

routine helper "helper"() {  @1
}

routine weigh "weigh"(c: *cell, out: *u8) -> f64 external {  @2
}
"#;

/// Its records come in another order, and it has a `helper` of its own.
const CALLEE: &str = r#"source "weigh.c"
record unused size 4 align 4 {
  count: i32 at 0
}
record cell size 16 align 8 {
  next: *cell at 0
  mass: f64 at 8
}
global gravity: f64 symbol "gravity"

routine helper "helper"() {  @3
  call far()
}

routine weigh "weigh"(c: *cell, out: *f64) -> f64 {  @20
  call helper()
  out[] = c[].next[].mass * ::gravity  @21
  return out[]
}

routine far "far"() external {  @1
}
"#;

fn parse(text: &str) -> Module {
    text.parse().unwrap()
}

fn places(module: &Module) -> Vec<String> {
    let place = |function: &Function| format!("{} {}", function.name, module.sources.locate(function.span));
    module.functions.iter().map(|(_, function)| place(function)).collect()
}

#[test]
fn only_launchers_that_reach_another_file_wait() {
    let caller = parse(CALLER);
    assert_eq!(needs(&caller), Needs { launchers: vec!["open"], routines: ["weigh"].into() });
    assert_eq!(needs(&parse(CALLEE)), Needs::default());
    let closed = closed_part(&caller);
    verify(&closed, Stage::Lowered).unwrap();
    assert_eq!(places(&closed), ["main main.c:9", "helper main.c:1"]);
}

#[test]
fn bodies_come_with_their_places_and_share_records_and_globals() {
    let (caller, callee, mut diagnostics) = (parse(CALLER), parse(CALLEE), Diagnostics::default());
    let linked = open_part(&caller, &|symbol| (symbol == "weigh").then_some(&callee), &mut diagnostics);
    assert_eq!(diagnostics.reports(), []);
    verify(&linked, Stage::Lowered).unwrap();
    assert_eq!(places(&linked), ["main main.c:4", "weigh weigh.c:20", "helper weigh.c:3", "far weigh.c:1"]);
    assert_eq!((linked.records.len(), linked.globals.len()), (1, 1));
    assert_eq!(needs(&linked).routines, ["far"].into());
    assert!(linked.outline().contains("call weigh(c, bytes as *f64)"), "{}", linked.outline());
}

#[test]
fn a_call_that_differs_from_the_definition_is_an_error() {
    let caller = parse(CALLER);
    for (signature, difference) in [
        ("(c: *u8) -> f64", "it passes 2 values, and that takes 1"),
        ("(c: *u8, out: f64) -> f64", "the argument `out` has another type"),
        ("(c: *u8, out: *u8) -> f32", "the result has another type"),
    ] {
        let callee = parse(&format!("source \"w.c\"\nroutine weigh \"weigh\"{signature} {{  @7\n}}\n"));
        let mut diagnostics = Diagnostics::default();
        let linked = open_part(&caller, &|_| Some(&callee), &mut diagnostics);
        let [report] = diagnostics.reports() else { panic!("{:?}", diagnostics.reports()) };
        assert!(report.message.ends_with(difference), "{}", report.message);
        assert_eq!([report.span, report.labels[0].0].map(|span| linked.sources.locate(span)), ["main.c:6", "w.c:7"]);
    }
}
