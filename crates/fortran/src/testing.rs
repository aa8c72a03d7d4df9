//! What the crate's unit tests share.

use std::path::Path;

use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::{DefaultKinds, Request, SourceForm};

pub fn seeded(cases: u32) -> TestRunner {
    TestRunner::new(Config { cases, rng_seed: RngSeed::Fixed(2008), failure_persistence: None, ..Config::default() })
}

/// With gfortran's default line lengths, and OpenMP on.
pub fn request(source: &[u8], form: SourceForm) -> Request<'_> {
    Request {
        path: Path::new("user.f"),
        source,
        form,
        line_length: Some(if form == SourceForm::Fixed { 72 } else { 132 }),
        debug_lines: false,
        search_paths: &[],
        kinds: DefaultKinds::default(),
        openmp: true,
        deep_copy: false,
        unit: "0",
    }
}
