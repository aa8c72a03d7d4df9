//! Builds, runs and checks the test programs and the benchmarks, as docs/testing.md describes.
//!
//! It sees Gangway as a user does, through the commands and what they print, and links none of its crates.

pub mod bench;
mod folder;
mod launch;
mod process;
pub mod programs;
pub mod random;
mod toolchain;

pub use folder::Folder;
pub use process::{Finished, run};
pub use toolchain::{Device, Language, Toolchain};

use std::path::Path;

/// The root of the source tree that this was built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in crates/")
}
