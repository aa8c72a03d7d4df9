//! The command line of `gwcc`, `gwcxx` and `gwfc`.

mod offload;
mod table;
#[cfg(test)]
mod tests;
mod vendor;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub use offload::{GpuOptions, Models, Remarks, Targets};
use table::Effect;

use crate::error::{Error, Result};
use crate::language::Input;

/// Where the command stops. With several such flags, the earliest stop wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    Help,
    Version,
    /// `-E`, and whatever else makes no code: GCC does it all.
    Preprocess,
    CheckSyntax,
    Assemble,
    Compile,
    #[default]
    Link,
}

impl Goal {
    /// The flag that stops GCC there, unless that is among the arguments already.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            Self::CheckSyntax => Some("-fsyntax-only"),
            Self::Assemble => Some("-S"),
            Self::Compile => Some("-c"),
            Self::Help | Self::Version | Self::Preprocess | Self::Link => None,
        }
    }
}

/// Which of GCC's runs get a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Those on the user's code, and the link.
    General,
    /// Also those on generated code.
    Everywhere,
    /// Only a preprocessor run that the user asked for: the flag would spoil the text that Gangway reads.
    PreprocessedText,
    /// The one run that writes the dependency file.
    Dependency,
    Link,
}

/// A flag for GCC.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// The table's name for it, or empty if the table has none.
    name: &'static str,
    /// What follows the name.
    value: OsString,
    pub words: Vec<OsString>,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    Flag(Flag),
    Input(Input),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub goal: Goal,
    pub output: Option<PathBuf>,
    /// In the user's order, which matters to the linker.
    pub arguments: Vec<Argument>,
    pub models: Models,
    /// What the models are compiled for. Empty if all are off.
    pub targets: Targets,
    pub gpu: GpuOptions,
    pub remarks: Remarks,
    /// As `-cudalib=` names them.
    pub cuda_libraries: Vec<String>,
    pub static_runtime: bool,
    /// Under `-stage-mpi`, MPI's compiler for C.
    pub staged_mpi: Option<OsString>,
    /// About the command line itself.
    pub warnings: Vec<String>,
    lists: offload::Lists,
    /// The `-x` in force.
    forced_language: Option<OsString>,
}

impl Options {
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut options = Self::default();
        options.read(words)?;
        offload::settle(&mut options);
        options.gpu.fast_math |= options.switch(&["-ffast-math", "-Ofast"], &["-fno-fast-math"]) == Some(true);
        Ok(options)
    }

    fn read(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Result<()> {
        let mut words = words.into_iter().map(Into::into);
        while let Some(word) = words.next() {
            if word.len() < 2 || !word.as_bytes().starts_with(b"-") {
                let input = Input { path: word.into(), forced: self.forced_language.clone() };
                self.arguments.push(Argument::Input(input));
                continue;
            }
            let (spec, joined) = table::find(&word);
            let (value, words) = match joined {
                Some(value) => (value.to_owned(), vec![word]),
                None => {
                    let missing = || Error::Message(format!("`{}` needs an argument", word.display()));
                    let value = words.next().ok_or_else(missing)?;
                    (value.clone(), vec![word, value])
                }
            };
            self.apply(spec.effect, Flag { name: spec.name, value, words, role: Role::General })?;
        }
        Ok(())
    }

    fn apply(&mut self, effect: Effect, flag: Flag) -> Result<()> {
        let spelled = || flag.words.join(OsStr::new(" ")).display().to_string();
        match effect {
            Effect::Forward(role) => self.arguments.push(Argument::Flag(Flag { role, ..flag })),
            Effect::Stop(goal) => self.goal = self.goal.min(goal),
            Effect::ForwardAndStop(goal) => {
                self.goal = self.goal.min(goal);
                self.arguments.push(Argument::Flag(flag));
            }
            Effect::Set(set) => set(self, &flag.value).map_err(|why| refusal(&spelled(), &why))?,
            Effect::Means(words) => self.read(words)?,
            Effect::Renames(name) => self.read([OsString::from_iter([OsStr::new(name), &flag.value])])?,
            Effect::Ignore => self.ignore(&spelled()),
            Effect::Refuse(why) => return Err(refusal(&spelled(), why)),
        }
        Ok(())
    }

    fn ignore(&mut self, flag: &str) {
        self.warn(&format!("`{flag}` has no meaning for Gangway, and is ignored"));
    }

    fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|earlier| earlier == warning) {
            self.warnings.push(warning.into());
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Input(input) => Some(input),
            Argument::Flag(_) => None,
        })
    }

    fn flags(&self) -> impl DoubleEndedIterator<Item = &Flag> {
        self.arguments.iter().filter_map(|argument| match argument {
            Argument::Flag(flag) => Some(flag),
            Argument::Input(_) => None,
        })
    }

    /// The words of the flags that have one of these roles.
    pub fn words<'a>(&'a self, roles: &'a [Role]) -> impl Iterator<Item = &'a OsString> {
        self.flags().filter(|flag| roles.contains(&flag.role)).flat_map(|flag| &flag.words)
    }

    /// What follows each use of a flag that the table knows by this name.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a OsStr> {
        self.flags().filter(move |flag| flag.name == name).map(|flag| flag.value.as_os_str())
    }

    pub fn has(&self, word: &str) -> bool {
        self.switch(&[word], &[]).is_some()
    }

    /// Whether the last of these flags is one that turns the matter on, or `None` if none is given.
    pub fn switch(&self, on: &[&str], off: &[&str]) -> Option<bool> {
        let mut words = self.flags().rev().filter_map(|flag| flag.words[0].to_str());
        words.find(|word| on.contains(word) || off.contains(word)).map(|word| on.contains(&word))
    }

    /// The flags that give the back end these options again, at link time.
    pub fn back_end_words(&self) -> Vec<OsString> {
        let switches = [
            (self.remarks == Remarks::Text, "-Minfo"),
            (self.remarks == Remarks::Json, "-Minfo=json"),
            (self.has("-w"), "-w"),
            (self.has_strict_warnings(), "-Werror"),
        ];
        let switches = switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, word)| word.into());
        let lists = [self.targets.flag().into(), self.gpu.flag().into()];
        lists.into_iter().chain(switches).chain(self.words(&[Role::Everywhere]).cloned()).collect()
    }

    pub fn has_strict_warnings(&self) -> bool {
        self.switch(&["-Werror"], &["-Wno-error"]) == Some(true)
    }

    pub fn has_openmp(&self) -> bool {
        self.switch(&["-fopenmp"], &["-fno-openmp"]) == Some(true)
    }
}

fn refusal(flag: &str, why: &str) -> Error {
    Error::Message(format!("`{flag}`: {why}"))
}
