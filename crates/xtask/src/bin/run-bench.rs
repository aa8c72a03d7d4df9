use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::Parser;
use gangway_harness::{Folder, bench};

/// Runs the benchmarks that `cargo xtask pack-bench` left in this folder, and prints each beside its baselines.
#[derive(Parser)]
struct Options {
    /// Runs at small sizes, which checks the answers and says nothing of speed
    #[arg(long)]
    small: bool,
    /// Runs each case and its baselines so many times, and shows the round with the median ratio
    #[arg(long, default_value = "1")]
    rounds: NonZeroUsize,
    /// The compiler of the CUDA baselines
    #[arg(long, default_value = "nvcc")]
    nvcc: OsString,
    /// As NAME or NAME:ARGUMENT,...
    cases: Vec<String>,
}

fn main() -> anyhow::Result<()> {
    let Options { small, rounds, nvcc, cases } = Options::parse();
    let request = bench::Request { cases: &cases, small, rounds, nvcc: &nvcc };
    bench::measure(&Folder::of_this_runner()?, &request, &mut std::io::stdout())
}
