//! The four commands: `gwcc`, `gwcxx` and `gwfc`, which stand in for GCC's drivers, and `gangway`.
//!
//! [`options`] reads the command line, [`build`] plans the jobs, [`compile`] makes one object of one source, and
//! [`link`] adds the runtime that [`installation`] has written out.

mod back_end;
mod build;
mod cache;
mod compile;
mod cuda_libraries;
mod error;
mod explain;
mod gcc;
mod guard;
mod info;
mod installation;
mod interrupt;
mod language;
mod link;
mod options;
mod profile;
mod relay;
mod response_file;
mod run;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use error::{Console, OnPath, Result};
pub use language::Language;

/// `gwcc`, `gwcxx` or `gwfc`.
pub fn compiler_main(driver: Language) -> ExitCode {
    main_of(driver.driver(), |console| build::build(driver, console, std::env::args_os().skip(1)).map(|()| 0))
}

/// OpenACC for Fortran and C, on NVIDIA GPUs and CPU cores. The compilers themselves are gwfc, gwcc and gwcxx.
#[derive(Parser)]
#[command(name = "gangway", version)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build a program with its directives turned on, and run it on the best device
    #[command(override_usage = "gangway run [FLAGS] FILE... [-- ARGS...]")]
    Run {
        /// Sources, modules first, and any flags of the compilers; after `--`, the program's arguments
        #[arg(value_name = "FILE", required = true, allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    /// Run a program that Gangway built, and write its timeline and its annotated source as one HTML page
    Profile {
        /// The page to write
        #[arg(short, long, value_name = "FILE", default_value = "profile.html")]
        output: PathBuf,
        /// The program and its arguments
        #[arg(value_name = "PROGRAM", required = true, allow_hyphen_values = true, trailing_var_arg = true)]
        words: Vec<OsString>,
    },
    /// List the devices, and the tools that are found or missing
    Info {
        /// Print only the path of the runtime library, for copying beside a program
        #[arg(long)]
        runtime: bool,
    },
    /// Explain an error or a warning of the compilers
    Explain {
        /// What stands in the message's brackets, such as `unknown-clause`. Without it, all codes are listed
        code: Option<String>,
    },
}

pub fn gangway_main() -> ExitCode {
    let command = CommandLine::parse().command;
    main_of("gangway", |console| match command {
        Command::Run { words } => run::run(console, &words),
        Command::Profile { output, words } => profile::profile(console, &output, &words),
        Command::Info { runtime: true } => info::print_runtime().map(|()| 0),
        Command::Info { runtime: false } => info::print_all().map(|()| 0),
        Command::Explain { code } => explain::explain(code.as_deref()).map(|()| 0),
    })
}

fn main_of(command: &'static str, work: impl FnOnce(Console) -> Result<u8>) -> ExitCode {
    let console = Console::new(command);
    guard::capture_panics();
    let status = interrupt::watch_signals().on("watch for signals in", command).and_then(|()| work(console));
    ExitCode::from(status.unwrap_or_else(|error| {
        console.error(&error);
        error.status()
    }))
}
