//! Calls gcc, g++ and gfortran. Words reach them as arguments, never through a shell.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::OnceLock;

use crate::error::{Error, OnPath, Result};
use crate::interrupt::{self, Scratch};
use crate::{Language, response_file};

/// Far below any system's limit on a command line.
const LONGEST_COMMAND_LINE: usize = 100_000;

#[derive(Debug)]
pub struct Gcc {
    language: Language,
    words: Vec<OsString>,
    folder: Option<PathBuf>,
}

impl Gcc {
    pub fn new(language: Language) -> Self {
        Self { language, words: vec![], folder: None }
    }

    pub fn program(language: Language) -> OsString {
        let named = std::env::var_os(language.compiler_variable()).filter(|name| !name.is_empty());
        named.unwrap_or_else(|| language.compiler().into())
    }

    pub fn arg(mut self, word: impl AsRef<OsStr>) -> Self {
        self.words.push(word.as_ref().to_owned());
        self
    }

    pub fn args(self, words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        words.into_iter().fold(self, Self::arg)
    }

    pub fn output(self, path: &Path) -> Self {
        self.arg("-o").arg(path)
    }

    pub fn in_folder(self, folder: &Path) -> Self {
        Self { folder: Some(folder.to_owned()), ..self }
    }

    /// Its messages go straight to the user.
    pub fn run(self) -> Result<()> {
        let output = self.execute(Stdio::inherit)?;
        if output.status.success() { Ok(()) } else { Err(Error::Reported) }
    }

    /// Its messages are kept, for the caller to judge.
    pub fn capture(self) -> Result<Output> {
        self.execute(Stdio::piped)
    }

    /// The first line of what a query such as `--version` prints.
    pub fn answer(self) -> Result<String> {
        let output = self.capture()?;
        Ok(String::from_utf8_lossy(&output.stdout).lines().next().unwrap_or_default().to_owned())
    }

    /// The first line of `--version`. GCC is asked once.
    pub fn version(language: Language) -> Result<&'static str> {
        static VERSIONS: [OnceLock<String>; Language::ALL.len()] = [const { OnceLock::new() }; Language::ALL.len()];
        let known = &VERSIONS[language as usize];
        if let Some(version) = known.get() {
            return Ok(version);
        }
        let version = Self::new(language).arg("--version").answer()?;
        Ok(known.get_or_init(|| version))
    }

    /// Compiles text that Gangway wrote for `source`, so that a failure is Gangway's own.
    pub fn run_on_generated(self, source: &Path) -> Result<()> {
        let (name, output) = (self.language.compiler(), self.capture()?);
        if output.status.success() {
            return Ok(());
        }
        let messages = String::from_utf8_lossy(&output.stderr);
        Err(Error::internal(source, format!("{name} failed on generated code:\n{}", messages.trim_end())))
    }

    /// Makes one object of several.
    pub fn merge(parts: &[PathBuf], output: &Path) -> Result<()> {
        Self::new(Language::C).args(["-r", "-nostdlib"]).args(parts).output(output).run()
    }

    fn execute(self, streams: fn() -> Stdio) -> Result<Output> {
        let program = Self::program(self.language);
        let name = program.to_string_lossy().into_owned();
        // GCC's own temporary files go where an interruption removes them.
        let scratch = Scratch::new()?;
        let mut command = Command::new(&program);
        command.env("TMPDIR", scratch.path()).stdout(streams()).stderr(streams());
        if self.words.iter().map(|word| word.len() + 1).sum::<usize>() > LONGEST_COMMAND_LINE {
            let file = scratch.write("arguments", response_file::join(&self.words))?;
            command.arg(OsString::from_iter([OsStr::new("@"), file.as_os_str()]));
        } else {
            command.args(&self.words);
        }
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        let output = match interrupt::run(&mut command) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(Error::MissingCompiler { language: self.language, command: name });
            }
            result => result.on("run", &program)?,
        };
        match output.status.signal() {
            None => Ok(output),
            Some(libc::SIGINT | libc::SIGPIPE) => Err(Error::Reported),
            Some(signal) => Err(Error::Message(format!("`{name}` was ended by signal {signal}"))),
        }
    }
}
