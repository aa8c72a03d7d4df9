//! The job plan of one command: which files Gangway compiles, and which go straight to GCC.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{self, Console, Error, Result};
use crate::gcc::Gcc;
use crate::interrupt::Scratch;
use crate::language::Input;
use crate::options::{Argument, Goal, Options, Remarks, Role};
use crate::relay::{self, Baton};
use crate::{Language, compile, cuda_libraries, guard, installation, link, response_file};

/// OpenACC 3.3.
const DEFINE_OPENACC: [&str; 2] = ["-U_OPENACC", "-D_OPENACC=202211"];

/// What all jobs of one command share.
pub struct Session {
    pub driver: Language,
    pub console: Console,
    pub options: Options,
}

pub fn build(driver: Language, console: Console, words: impl IntoIterator<Item = OsString>) -> Result<()> {
    let options = Options::parse(response_file::expand(words)?)?;
    options.warnings.iter().for_each(|warning| console.warning(warning));
    let session = Session { driver, console, options };
    let is_plain = session.options.targets.is_empty() || session.source_languages().is_empty();
    match session.options.goal {
        Goal::Help => error::print(
            include_str!("help.txt").replace("DRIVER", driver.driver()).replace("COMPILER", driver.compiler()),
        ),
        Goal::Version => session.print_version(),
        Goal::Preprocess => session.hand_to_gcc(&session.options.arguments),
        _ if is_plain => session.hand_to_gcc(&session.options.arguments),
        Goal::Link => session.compile_and_link(),
        Goal::CheckSyntax | Goal::Assemble | Goal::Compile => session.compile_each(),
    }
}

impl Session {
    /// GCC's lines follow ours, because build systems look for them.
    fn print_version(&self) -> Result<()> {
        error::print(format!("{} (Gangway) {}\n", self.driver.driver(), env!("CARGO_PKG_VERSION")))?;
        match Gcc::new(self.driver).arg("--version").run() {
            Err(missing @ Error::MissingCompiler { .. }) => self.console.warning(&missing.to_string()),
            result => result?,
        }
        Ok(())
    }

    fn source_languages(&self) -> Vec<Language> {
        self.options.inputs().filter_map(|input| Some(input.kind(self.driver)?.language)).collect()
    }

    /// One run of GCC, on files that Gangway has nothing more to do with.
    fn hand_to_gcc(&self, arguments: &[Argument]) -> Result<()> {
        let mut words: Vec<OsString> = vec![];
        let mut languages = vec![];
        for argument in arguments {
            match argument {
                Argument::Flag(flag) => words.extend_from_slice(&flag.words),
                Argument::Input(input) => {
                    words.extend(input.words());
                    languages.extend(input.kind(self.driver).map(|kind| kind.language));
                }
            }
        }
        let Options { goal, output, targets, .. } = &self.options;
        // Otherwise the macros in directives stay unexpanded, and lose their meaning.
        let expand = (*goal == Goal::Preprocess && !targets.is_empty()).then_some("-fopenacc");
        words.splice(..0, expand.iter().chain(self.definitions()).chain(&goal.flag()).map(Into::into));
        words.extend(self.line_length_flag(&languages).map(Into::into));
        words.extend(search_flags(&languages)?.into_iter().map(Into::into));
        words.extend(cuda_libraries::flags(&self.options)?);
        words.extend(output.iter().flat_map(|output| ["-o".into(), output.into()]));
        match goal {
            Goal::Link => link::link(self.driver, self.console, &self.options, words),
            _ => Gcc::new(self.driver).args(words).run(),
        }
    }

    pub fn definitions(&self) -> &'static [&'static str] {
        match (self.options.models.openacc, self.options.targets.is_empty()) {
            (true, _) => &DEFINE_OPENACC,
            // The preprocessor may get `-fopenacc` for another model's sake.
            (false, false) => &DEFINE_OPENACC[..1],
            (false, true) => &[],
        }
    }

    /// Code written for NVIDIA's compiler has lines past column 132, where gfortran before version 14 stops.
    pub fn line_length_flag(&self, languages: &[Language]) -> Option<&'static str> {
        let has_chosen = ["-ffree-line-length-", "-std="].iter().any(|flag| self.options.values(flag).next().is_some());
        let is_fortran = !languages.is_empty() && languages.iter().all(|&language| language == Language::Fortran);
        (is_fortran && !has_chosen).then_some("-ffree-line-length-none")
    }

    fn compile_each(&self) -> Result<()> {
        let Options { goal, output, arguments, .. } = &self.options;
        if output.is_some() && *goal != Goal::CheckSyntax && self.options.inputs().count() > 1 {
            return Err(Error::Message("`-o` cannot name the output of `-c` or `-S` for several files".into()));
        }
        let suffix = if *goal == Goal::Assemble { "s" } else { "o" };
        let flags = || arguments.iter().filter(|argument| matches!(argument, Argument::Flag(_))).cloned();
        keep_going(self.options.inputs(), |input, baton| match input.kind(self.driver) {
            Some(_) => self.compile(input, &output.clone().unwrap_or_else(|| input.sibling_name(suffix)), baton),
            None => self.hand_to_gcc(&flags().chain([Argument::Input(input.clone())]).collect::<Vec<_>>()),
        })
    }

    /// The sources are compiled in the user's order, so that each finds the modules of those before it.
    fn compile_and_link(&self) -> Result<()> {
        let scratch = Scratch::new()?;
        let mut arguments = self.options.arguments.clone();
        keep_going(arguments.iter_mut().enumerate(), |(index, argument), baton| match argument {
            Argument::Input(input) if input.kind(self.driver).is_some() => {
                let mut name = OsString::from(format!("{index}-"));
                name.push(input.sibling_name("o"));
                let object = Input { path: scratch.path().join(name), forced: None };
                let source = std::mem::replace(input, object);
                self.compile(&source, &input.path, baton)
            }
            _ => Ok(()),
        })?;
        arguments.retain(|argument| !matches!(argument, Argument::Flag(flag) if flag.role == Role::Dependency));
        self.hand_to_gcc(&arguments)
    }

    fn compile(&self, source: &Input, output: &Path, baton: Baton) -> Result<()> {
        let named_output = self.options.output.as_deref().unwrap_or(output);
        if is_same_file(&source.path, named_output) {
            return Err(Error::Message(format!("the output would overwrite the source {}", source.path.display())));
        }
        let mut baton = Some(baton);
        let early = baton.take_if(|_| self.may_finish_late(source));
        guard::guarded(&source.path, || compile::compile(self, source, output, early))
    }

    /// Not if its report would run into the next one's, or if another source has outputs of the same name.
    fn may_finish_late(&self, source: &Input) -> bool {
        let namesakes = self.options.inputs().filter(|other| other.path.file_stem() == source.path.file_stem());
        self.options.remarks == Remarks::Off && namesakes.count() == 1
    }
}

/// As GCC does, tells of the mistakes in every file before it stops.
fn keep_going<T: Send>(jobs: impl Iterator<Item = T>, run: impl Fn(T, Baton) -> Result<()> + Sync) -> Result<()> {
    let has_stopped = AtomicBool::new(false);
    let outcomes = relay::run(jobs, |job, baton| match has_stopped.load(Ordering::Relaxed) {
        true => Ok(()),
        false => run(job, baton).inspect_err(|error| _ = has_stopped.fetch_or(!error.is_reported(), Ordering::Relaxed)),
    });
    outcomes.into_iter().filter_map(Result::err).min_by_key(Error::is_reported).map_or(Ok(()), Err)
}

/// Lets GCC find Gangway's `openacc.h` and `openacc` module before its own.
pub fn search_flags(languages: &[Language]) -> Result<Vec<PathBuf>> {
    let mut flags = vec![];
    if languages.iter().any(|&language| language != Language::Fortran) {
        flags.extend(["-isystem".into(), installation::header_folder()?]);
    }
    if languages.contains(&Language::Fortran) {
        let modules = installation::module_folder()?;
        // gcc would warn of this flag.
        if flags.is_empty() {
            flags.extend(["-fintrinsic-modules-path".into(), modules.clone()]);
        }
        flags.extend(["-I".into(), modules, "-I".into(), installation::header_folder()?]);
    }
    Ok(flags)
}

fn is_same_file(one: &Path, other: &Path) -> bool {
    one.is_file() && one.canonicalize().ok() == other.canonicalize().ok()
}
