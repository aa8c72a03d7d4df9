//! What the crate's unit tests share.

use std::path::Path;

use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{Request, SourceForm};

pub fn seeded(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(2008), failure_persistence: None, ..Config::default() })
}

/// With gfortran's default line lengths, and OpenMP on.
pub fn request(source: &[u8], form: SourceForm) -> Request<'_> {
    let line_length = Some(if form == SourceForm::Fixed { 72 } else { 132 });
    Request { line_length, openmp: true, ..Request::new(Path::new("user.f"), source, form) }
}
