use std::ops::Range;

use gangway_diagnostics::{Diagnostics, Span};
use gangway_directives::*;
use gangway_ir::{Action, ComputeKind, ItemFlag, Level, LoopOrder, ReductionOp};

/// Leaves expressions and variables as text.
struct Verbatim<const IS_FORTRAN: bool>(&'static str);

impl<const IS_FORTRAN: bool> Language for Verbatim<IS_FORTRAN> {
    type Expr = &'static str;
    type Var = &'static str;
    const SYNTAX: Syntax = if IS_FORTRAN { Syntax::Fortran } else { Syntax::C };

    fn span(&self, range: Range<usize>) -> Span {
        Span { column: range.start as u32, length: range.len() as u32, ..Span::default() }
    }

    fn expr(&mut self, range: Range<usize>, _: &mut Diagnostics) -> Option<&'static str> {
        Some(&self.0[range])
    }

    fn var(&mut self, range: Range<usize>, _: &mut Diagnostics) -> Option<&'static str> {
        Some(&self.0[range])
    }
}

type Parsed = Directive<&'static str, &'static str>;

fn accepted<const IS_FORTRAN: bool>(text: &'static str) -> Parsed {
    let mut diagnostics = Diagnostics::default();
    let directive = parse(text.as_bytes(), &mut Verbatim::<IS_FORTRAN>(text), &mut diagnostics);
    assert_eq!(diagnostics.reports(), []);
    directive.unwrap()
}

const C: fn(&'static str) -> Parsed = accepted::<false>;
const FORTRAN: fn(&'static str) -> Parsed = accepted::<true>;

fn data(directive: &Parsed) -> Vec<(&str, Action)> {
    directive.data.iter().map(|data| (data.var, data.action)).collect()
}

#[test]
fn a_combined_construct_gives_private_and_reduction_to_its_loop() {
    let directive =
        C("parallel loop vector(length: 64), gang private(t) firstprivate(u) reduction(max: a, b[0:f(1, 2)])");
    let looping = directive.looping.unwrap();
    assert_eq!((directive.private, directive.firstprivate), (vec![], vec!["u"]));
    assert_eq!((looping.levels, looping.sizes.vector), (vec![Level::Gang, Level::Vector], Some("64")));
    assert_eq!(looping.private, ["t"]);
    assert_eq!(looping.reductions, [(ReductionOp::Max, "a"), (ReductionOp::Max, "b[0:f(1, 2)]")]);
}

#[test]
fn clauses_for_nvidia_replace_the_defaults() {
    let ours =
        C("parallel num_gangs(1) num_workers(2) dtype(*) num_workers(3) device_type(radeon, nvidia) num_gangs(4)");
    assert_eq!((ours.sizes.gangs, ours.sizes.workers), (vec!["4"], Some("2")));
    let others = C("parallel num_gangs(1) device_type(radeon) num_gangs(4) device_type(*) num_workers(3)");
    assert_eq!((others.sizes.gangs, others.sizes.workers), (vec!["1"], Some("3")));
}

#[test]
fn a_variable_named_twice_gets_the_joint_action() {
    let directive = C("data pcopyin(a[0:n], b) copyout(a[0 : n]) create(zero: c) copyout(c) copy(a[n:1])");
    let wanted = [("a[0:n]", Action::Copy), ("b", Action::CopyIn), ("c", Action::CopyOut), ("a[n:1]", Action::Copy)];
    assert_eq!(data(&directive), wanted);
    assert_eq!(directive.data[2].flags, [ItemFlag::Zero]);
    assert_eq!(data(&C("update self(a) device(a)")), [("a", Action::UpdateHost), ("a", Action::UpdateDevice)]);
}

#[test]
fn wait_takes_a_device_and_queues() {
    let directive = C("wait(devnum: k ? 1 : 0 : queues: 2, q) async");
    assert_eq!(directive.waits, [Wait { device: Some("k ? 1 : 0"), queues: vec!["2", "q"] }]);
    assert_eq!(directive.asynchronous, Some(None));
}

#[test]
fn fortran_has_end_forms_and_any_case() {
    let end = FORTRAN("ENDParallel Loop");
    assert!(end.is_end && end.name == Name::Combined(ComputeKind::Parallel));
    assert_eq!(
        data(&FORTRAN("EnterData COPYIN(/blk/, a(1:n, :))")),
        [("/blk/", Action::CopyIn), ("a(1:n, :)", Action::CopyIn)]
    );
    assert_eq!(FORTRAN("routine (Solve) WORKER").routine.names[0].text, "solve");
}

#[test]
fn pgi_spellings_are_normalised() {
    let directive = FORTRAN("region do parallel, kernel local(t)");
    assert_eq!((directive.name, data(&directive)), (Name::Combined(ComputeKind::Kernels), vec![("t", Action::Create)]));
    assert!(directive.looping.is_some_and(|looping| looping.is_kernel && looping.levels == [Level::Gang]));
    assert_eq!(data(&FORTRAN("reflected(a)")), [("a", Action::Present)]);
    assert_eq!(FORTRAN("do host").looping.unwrap().order, Some(LoopOrder::Seq));
}

#[test]
fn each_mistake_is_reported_at_its_words() {
    for (text, code, marked, help) in [
        ("kernel loop", "unknown-directive", "kernel", "`kernels loop`"),
        ("enter copyin(a)", "unknown-directive", "enter", "`enter data`"),
        ("end parallel", "unknown-directive", "end", ""),
        ("parallel lop", "unknown-clause", "lop", "`loop`"),
        ("exit data copyuot(a)", "unknown-clause", "copyuot", "`copyout`"),
        ("serial num_gangs(2)", "clause-not-allowed", "num_gangs", "section 2.5.2"),
        ("parallel device_type(host) copy(a)", "not-device-specific", "copy", ""),
        ("parallel if(a) if(a) if(b)", "conflicting-clauses", "if", ""),
        ("routine gang device_type(radeon) worker", "conflicting-clauses", "worker", ""),
        ("loop gang seq", "seq-overrides-level", "loop", ""),
        ("update async", "missing-clause", "update", ""),
        ("data copy(a", "directive-syntax", "(a", ""),
        ("data copy(a,)", "directive-syntax", "", ""),
        ("loop reduction(/:a)", "directive-syntax", "/", ""),
        ("loop device_type(radeon) independent(1)", "directive-syntax", "1", ""),
    ] {
        let mut diagnostics = Diagnostics::default();
        parse(text.as_bytes(), &mut Verbatim::<false>(text), &mut diagnostics);
        let [report] = diagnostics.reports() else { panic!("{text}: {:?}", diagnostics.reports()) };
        let at = &text[report.span.column as usize..][..report.span.length as usize];
        assert_eq!((report.code, at), (code, marked), "{text}");
        assert!(report.help.concat().contains(help), "{text}: {:?}", report.help);
    }
}
