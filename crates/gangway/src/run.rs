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
    if options.targets.is_empty() {
        flags.push(openacc_flag().into());
    }
    flags.extend(found.openmp_flag().map(OsString::from));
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
    let status = interrupt::run(Command::new(&program).args(arguments)).on("run", &program)?.status;
    let Some(signal) = status.signal() else { return Ok(status.code().unwrap_or(1) as u8) };
    if !matches!(signal, libc::SIGINT | libc::SIGPIPE) {
        let name = signal_hook::low_level::signal_name(signal).unwrap_or("a signal");
        console.error(&Error::Message(format!("the program was ended by {name}")));
    }
    Ok(128 + signal as u8)
}

/// Only what will run is built.
fn openacc_flag() -> &'static str {
    match env::var("ACC_DEVICE_TYPE").unwrap_or_default().trim().to_lowercase().as_str() {
        "emu" => "-acc=emu",
        "host" => "-acc=host",
        "multicore" => "-acc=multicore",
        "" if info::gpus().is_empty() => "-acc=multicore",
        _ => "-acc",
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
        let Some(directive) = ["#pragma", "!$", "c$", "*$"].iter().find_map(|start| squeezed.strip_prefix(start))
        else {
            return;
        };
        self.has_openacc |= directive.starts_with("acc");
        self.has_openmp |= directive.starts_with("omp");
        self.has_openmp_target |= directive.starts_with("omptarget");
    }

    /// A program that offloads in both models gets OpenACC's version alone.
    fn openmp_flag(&self) -> Option<&'static str> {
        match (self.has_openmp_target, self.has_openacc) {
            (true, true) => None,
            (true, false) => Some("-mp=gpu,multicore"),
            (false, _) => self.has_openmp.then_some("-fopenmp"),
        }
    }
}
