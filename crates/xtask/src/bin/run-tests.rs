use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;
use gangway_harness::{Device, Folder, programs};

/// Runs and checks the test programs that `cargo xtask pack-tests` left in this folder.
#[derive(Parser)]
struct Options {
    /// `nvidia`, `multicore` or `emu`
    #[arg(long, default_value = "nvidia")]
    device: Device,
    /// Only the programs whose paths hold one of these
    names: Vec<String>,
}

fn main() -> Result<ExitCode> {
    let Options { device, names } = Options::parse();
    let folder = Folder::of_this_runner()?;
    let mut trials = Vec::new();
    for program in programs::find(&folder.sources(), &names)? {
        if program.runs_on(device)? {
            let folder = folder.clone();
            trials.push(programs::trial(program.name.clone(), move || program.run_packed(&folder, device)));
        }
    }
    ensure!(!trials.is_empty(), "none of these programs runs on {device}");
    Ok(libtest_mimic::run(&Default::default(), trials).exit_code())
}
