//! `gangway run`: builds in a temporary folder, and runs the program from there.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::{env, fs};

use crate::error::{Console, Error, OnPath, Result};
use crate::interrupt::{self, Scratch};
use crate::options::{Goal, Options};
use crate::{Language, build, info, response_file};

/// Gives the program's exit status, as a shell would.
pub fn run(console: Console, words: &[OsString]) -> Result<u8> {
    let mut halves = words.splitn(2, |word| word == "--");
    let words = response_file::expand(halves.next().unwrap_or_default().to_vec())?;
    let options = Options::parse(words.clone())?;
    if options.goal != Goal::Link || options.output.is_some() {
        return Err(Error::Message("`gangway run` keeps no output; for that, use gwcc, gwcxx or gwfc".into()));
    }
    let found = Survey::of(&options)?;
    let scratch = Scratch::new()?;
    let program = scratch.path().join(&found.name);

    let mut flags: Vec<OsString> = vec!["-O2".into()];
    flags.extend(found.flags(&options).into_iter().map(OsString::from));
    if found.languages.contains(&Language::Fortran) && options.values("-J").next().is_none() {
        flags.extend(["-J".into(), scratch.path().into()]);
    }
    flags.extend(words);
    flags.extend(["-o".into(), program.clone().into()]);
    let driver = [Language::Fortran, Language::Cxx].into_iter().find(|language| found.languages.contains(language));
    if driver == Some(Language::Fortran) && found.languages.contains(&Language::Cxx) {
        flags.push("-lstdc++".into());
    }
    build::build(driver.unwrap_or(Language::C), console, flags)?;

    let arguments = halves.next().unwrap_or_default();
    execute(console, Command::new(&program).args(arguments))
}

/// Gives the program's exit status, as a shell would.
pub fn execute(console: Console, command: &mut Command) -> Result<u8> {
    let status = interrupt::run(command).on("run", command.get_program())?.status;
    let Some(signal) = status.signal() else { return Ok(status.code().unwrap_or(1) as u8) };
    if !matches!(signal, libc::SIGINT | libc::SIGPIPE) {
        let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
        console.error(&Error::Message(format!("the program was ended by {name}")));
    }
    Ok(128 + signal as u8)
}

/// Only what will run is built.
fn default_targets() -> &'static str {
    match env::var("ACC_DEVICE_TYPE").unwrap_or_default().trim().to_lowercase().as_str() {
        "emu" => "emu",
        "host" => "host",
        "multicore" => "multicore",
        "" if info::gpus().is_empty() => "multicore",
        _ => "gpu,multicore",
    }
}

/// What the sources hold.
#[derive(Default)]
struct Survey {
    name: OsString,
    languages: Vec<Language>,
    has_openacc: bool,
    has_openmp: bool,
    has_openmp_target: bool,
    has_do_concurrent: bool,
}

impl Survey {
    fn of(options: &Options) -> Result<Self> {
        let first = options.inputs().next().ok_or_else(|| Error::Message("there is no file to run".into()))?;
        let mut survey = Self { name: first.path.file_stem().unwrap_or("program".as_ref()).into(), ..Self::default() };
        for (input, kind) in options.inputs().filter_map(|input| Some((input, input.kind(Language::C)?))) {
            survey.languages.push(kind.language);
            if !input.is_stdin() {
                let text = fs::read(&input.path).on("read", &input.path)?;
                String::from_utf8_lossy(&text).lines().for_each(|line| survey.read_line(line));
            }
        }
        Ok(survey)
    }

    fn read_line(&mut self, line: &str) {
        let squeezed = line.split_whitespace().collect::<String>().to_lowercase();
        self.has_do_concurrent |= squeezed.contains("doconcurrent(");
        let Some(directive) = ["#pragma", "!$", "c$", "*$"].iter().find_map(|start| squeezed.strip_prefix(start))
        else {
            return;
        };
        self.has_openacc |= directive.starts_with("acc");
        self.has_openmp |= directive.starts_with("omp");
        self.has_openmp_target |= directive.starts_with("omptarget");
    }

    /// The flags for the models that the sources use, unless the user has chosen. A program that offloads with both
    /// kinds of directive gets OpenACC's version alone.
    fn flags(&self, options: &Options) -> Vec<String> {
        let has_only_host_openmp = self.has_openmp && !self.has_openmp_target;
        let mut flags = Vec::from_iter(has_only_host_openmp.then(|| "-fopenmp".to_owned()));
        if options.targets.is_empty() {
            let targets = default_targets();
            let model = if self.has_openmp_target && !self.has_openacc { "-mp" } else { "-acc" };
            flags.push(format!("{model}={targets}"));
            flags.extend(self.has_do_concurrent.then(|| format!("-stdpar={targets}")));
        }
        flags
    }
}
