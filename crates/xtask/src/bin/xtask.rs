use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser};
use gangway_harness::{Device, Folder, Toolchain, bench, programs, repository};
use xtask::{diagnostics_page, dist};

/// The project's chores. docs/testing.md describes them.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds the test programs into a folder that runs them on a machine with a GPU and no compilers
    PackTests {
        #[command(flatten)]
        build: Build,
        /// Only the programs whose paths hold one of these
        names: Vec<String>,
    },
    /// Builds the benchmarks into a folder that runs them on a machine with a GPU and nvcc
    PackBench(BenchOptions),
    /// Builds and runs the benchmarks, and prints each beside its baselines
    Bench {
        #[command(flatten)]
        bench: BenchOptions,
        /// Runs at small sizes, which checks the answers and says nothing of speed
        #[arg(long)]
        small: bool,
    },
    /// Writes docs/diagnostics.md from the comments in the source
    Docs,
    /// Builds the release archive, in target/dist
    Dist,
}

#[derive(Args)]
struct Build {
    /// Passed on as `-gpu=`. `cc90` makes machine code for that GPU alone
    #[arg(long)]
    gpu: Option<String>,
    /// Uses the debug build of Gangway and its runtime
    #[arg(long)]
    debug: bool,
}

#[derive(Args)]
struct BenchOptions {
    #[command(flatten)]
    build: Build,
    /// `nvidia` is compared with CUDA, `multicore` with host OpenMP, and `emu` with the serial program
    #[arg(long, default_value = "nvidia")]
    device: Device,
    /// The CPU that the baselines of `multicore` are built for, if another machine is to run them
    #[arg(long, default_value = "native")]
    march: String,
    /// Cases of bench/cases.txt, as NAME or NAME:ARGUMENT,...
    cases: Vec<String>,
}

fn main() -> Result<ExitCode> {
    let folder = match Task::parse() {
        Task::PackTests { build, names } => pack_tests(&build, &names)?,
        Task::PackBench(bench) => pack_bench(&bench)?,
        Task::Docs => {
            std::fs::write(diagnostics_page::path(), diagnostics_page::text()?)?;
            return Ok(ExitCode::SUCCESS);
        }
        Task::Dist => {
            let built = build_gangway(false)?;
            println!("{}", dist::pack(&built, &built.with_file_name("dist"))?.display());
            return Ok(ExitCode::SUCCESS);
        }
        Task::Bench { bench, small } => {
            let mut runner = Command::new(pack_bench(&bench)?.root().join("run"));
            let status = runner.args(small.then_some("--small")).args(&bench.cases).status()?;
            return Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
    };
    println!("Copy {} anywhere, and start `run` in it.", folder.root().display());
    Ok(ExitCode::SUCCESS)
}

fn pack_tests(build: &Build, names: &[String]) -> Result<Folder> {
    let programs = programs::find(&repository().join("tests/programs"), names)?;
    let (folder, toolchain) = prepare(build, "tests")?;
    let trials = programs.into_iter().map(|program| {
        let (folder, toolchain) = (folder.clone(), toolchain.clone());
        programs::trial(program.name.clone(), move || program.pack(&toolchain, &folder))
    });
    let conclusion = libtest_mimic::run(&Default::default(), trials.collect());
    ensure!(!conclusion.has_failed(), "{} lacks the programs that failed", folder.root().display());
    Ok(folder)
}

fn pack_bench(BenchOptions { build, device, march, cases }: &BenchOptions) -> Result<Folder> {
    let tree = repository().join("bench");
    let cases = bench::select(&tree, cases)?;
    let (folder, toolchain) = prepare(build, "bench")?;
    bench::pack(&tree, &cases, &toolchain, *device, march, &folder)?;
    Ok(folder)
}

/// Builds Gangway and the runner `run-KIND`, and starts the folder `packed/KIND`.
fn prepare(build: &Build, kind: &str) -> Result<(Folder, Toolchain)> {
    let built = build_gangway(build.debug)?;
    let runner = built.join(format!("run-{kind}"));
    let mut toolchain = Toolchain::beside(&runner);
    toolchain.flags.extend(build.gpu.iter().map(|gpu| format!("-gpu={gpu}")));
    let folder = Folder::at(built.with_file_name("packed").join(kind));
    let toolchain = folder.prepare(&toolchain, &runner)?;
    Ok((folder, toolchain))
}

/// Gives the folder of the commands.
fn build_gangway(debug: bool) -> Result<PathBuf> {
    // Before the build, which may replace this program.
    let target = target_folder()?;
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(repository()).args(["build", "--workspace", "--bins"]).args((!debug).then_some("--release"));
    ensure!(cargo.status().context("cannot run cargo")?.success(), "Gangway does not build");
    Ok(target.join(if debug { "debug" } else { "release" }))
}

fn target_folder() -> Result<PathBuf> {
    std::env::current_exe()?.ancestors().nth(2).map(Path::to_owned).context("this is not in cargo's target folder")
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_command_is_well_formed() {
        super::Task::command().debug_assert();
    }
}
