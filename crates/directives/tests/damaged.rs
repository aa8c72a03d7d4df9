//! Whatever stands after the sentinel, the parser gives a directive or an error, at a place within the text.

use std::ops::Range;

use gangway_diagnostics::{Diagnostics, Span};
use gangway_directives::{Language, Syntax, parse};

const DIRECTIVES: [&str; 8] = [
    "parallel loop gang(dim:2) vector(length: 64), private(t) reduction(max: a, b[0:f(1, 2)]) if(c ? \"(\" : ')')",
    "kernels num_gangs(1, 2) device_type(radeon, *) async(1) wait(devnum: 1 : queues: 2, q) default(present)",
    "enter data copyin(readonly: a(1:n, :), /blk/) create(zero: s%v) attach(p->q)",
    "loop collapse(force: 2) tile(*, 8) seq independent",
    "routine (solve) worker bind(\"name\") nohost",
    "end atomic capture",
    "set device_type(nvidia) device_num(0) default_async(3)",
    "region do parallel, kernel cache(a[i:3]) local(é)",
];

/// Holds the length of the text.
struct Bounded<const IS_FORTRAN: bool>(usize);

impl<const IS_FORTRAN: bool> Language for Bounded<IS_FORTRAN> {
    type Expr = Span;
    type Var = Span;
    const SYNTAX: Syntax = if IS_FORTRAN { Syntax::Fortran } else { Syntax::C };

    fn span(&self, range: Range<usize>) -> Span {
        assert!(range.start <= range.end && range.end <= self.0, "{range:?} of {}", self.0);
        Span { column: range.start as u32, length: range.len() as u32, ..Span::default() }
    }

    fn expr(&mut self, range: Range<usize>, _: &mut Diagnostics) -> Option<Span> {
        Some(self.span(range))
    }

    fn var(&mut self, range: Range<usize>, _: &mut Diagnostics) -> Option<Span> {
        Some(self.span(range))
    }
}

fn is_read_or_refused<const IS_FORTRAN: bool>(text: &[u8]) -> bool {
    let mut diagnostics = Diagnostics::default();
    parse(text, &mut Bounded::<IS_FORTRAN>(text.len()), &mut diagnostics).is_some() || diagnostics.has_errors()
}

#[test]
fn damaged_directives_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(33);
    let all = DIRECTIVES.join(" ").into_bytes();
    for directive in DIRECTIVES.iter().cycle().take(4000) {
        let mut text = directive.as_bytes().to_vec();
        for _ in 0..random.usize(1..5) {
            let (at, from) = (random.usize(..=text.len()), random.usize(..all.len() - 12));
            text.splice(at..text.len().min(at + random.usize(..12)), all[from..from + random.usize(..12)].to_vec());
        }
        let holds =
            std::panic::catch_unwind(|| is_read_or_refused::<false>(&text) && is_read_or_refused::<true>(&text));
        assert!(holds.unwrap_or(false), "{}", text.escape_ascii());
    }
}
